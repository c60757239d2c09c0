import pytest
from support.scripted import ScriptedAdapter


@pytest.fixture
def adapter(zx):
    """The scripted adapter. Every message that it is sent must fit the protocol's schema."""
    scripted = ScriptedAdapter(zx)
    yield scripted
    assert scripted.close() == []


@pytest.fixture
def toy(zx, adapter):
    """The adapter's side of a program that is stopped at line 3."""
    assert zx("launch toy.txt -b toy.txt:3")["line"] == 3
    return adapter.script
