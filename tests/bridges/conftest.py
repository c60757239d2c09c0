import pytest
from support.editor import Editor


@pytest.fixture
def new_editor(zx):
    editors = []

    def start():
        editors.append(Editor(zx.directory))
        return editors[-1]

    yield start
    for each in editors:
        each.close()
        assert (each.status or 0, each.stderr) == (0, "")


@pytest.fixture
def editor(new_editor):
    return new_editor()
