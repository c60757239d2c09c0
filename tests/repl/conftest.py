import pytest
from support.driver import ZXREPL
from support.terminal import Terminal


@pytest.fixture
def prompt(zx):
    """Starts `zxrepl` on a terminal, in the test's session, and waits for its prompt."""
    started = []

    def start(*arguments, waits=True, **options):
        started.append(Terminal([ZXREPL, *arguments], **options))
        if waits:
            started[-1].ready()
        return started[-1]

    yield start
    for terminal in started:
        terminal.close()
        assert b"Traceback (most" not in terminal.written and b"a bug in zxrepl" not in terminal.written, "\n".join(
            terminal.lines
        )


@pytest.fixture
def configure(tmp_path):
    return (tmp_path / "config.toml").write_text
