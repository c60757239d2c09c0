"""With ZXREPL_TEST_VENV, the programs run on that virtualenv's Python.

It needs debugpy, pyte, pytest-cov and pytest-xdist.
"""

import os
import sys

import pytest

_VENV = os.environ.get("ZXREPL_TEST_VENV", sys.prefix)


@pytest.fixture
def zx(zx, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", _VENV)
    return zx


@pytest.fixture
def python():
    """The Python that programs run on."""
    return os.path.join(_VENV, "bin", "python")
