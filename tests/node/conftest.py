import shutil

import pytest
from support.processes import need


@pytest.fixture(autouse=True)
def _node(monkeypatch):
    need(shutil.which("node"), "Node.js 20 or newer")
    monkeypatch.delenv("NODE_OPTIONS", raising=False)
