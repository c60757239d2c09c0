import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support.driver import Driver  # noqa: E402
from support.processes import eventually, started_under  # noqa: E402
from support.replaying import save_and_replay  # noqa: E402

import zxrepl  # noqa: E402
from zxrepl.sessions import session_names  # noqa: E402


def pytest_configure():
    # A shell starts a background job with SIGINT ignored, and every process under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def zx(tmp_path, monkeypatch):
    """A session of the test's own, in an empty directory.

    Afterwards nothing that it started may be left, and its reproducer must replay and open.
    """
    runtime = Path(tempfile.mkdtemp(prefix="zx", dir="/tmp"))  # Short, for the sockets.
    work = tmp_path / "work"
    work.mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("ZXREPL_RUNTIME_DIR", str(runtime))
    monkeypatch.setenv("ZXREPL_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    for name in ("ZXREPL_SESSION", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    driver = Driver(work, runtime)
    yield driver
    for each in (driver, *driver.others):
        each.session.close()
    monkeypatch.setenv("ZXREPL_RUNTIME_DIR", str(runtime))
    logs = "".join(log.read_text() for log in runtime.glob("*.log"))
    journals = [shutil.copy(journal, tmp_path) for journal in runtime.glob("*.journal*")]
    for name in session_names():
        with zxrepl.connect(name) as session:
            session.send("shutdown")
    survivors = _wait_for_the_end_of(runtime)
    shutil.rmtree(runtime)
    assert survivors == []
    assert "Traceback" not in logs, logs
    for journal in journals:
        save_and_replay(journal)


@pytest.fixture
def orders(zx):
    """orders.py, stopped at line 26, where the tax is worked out."""
    zx.copy("orders.py")
    zx("launch orders.py -b orders.py:26")
    return zx


def _wait_for_the_end_of(runtime):
    try:
        eventually(lambda: not started_under(runtime), seconds=10)
    except AssertionError:
        survivors = started_under(runtime)
        described = [process.as_dict(["pid", "cmdline"]) for process in survivors]
        for process in survivors:
            process.kill()
        return described
    return []
