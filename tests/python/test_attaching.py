import shutil
import subprocess

import pytest
from support.driver import pick
from support.processes import eventually, need

from zxrepl.adapters.standard import free_port

TICKER = """
    import pathlib, time
    def tick(n):
        pathlib.Path("ticks").write_text(str(n))
        time.sleep(0.005)
    for n in range(10**9):
        tick(n)
"""


@pytest.fixture
def start_ticker(zx, python):
    started = []

    def start(name, *before):
        zx.write(name, TICKER)
        started.append(subprocess.Popen([python, *before, name], stderr=subprocess.DEVNULL))
        assert_ticking(zx)
        return started[-1]

    yield start
    for each in started:
        each.kill()
        each.wait()


def assert_ticking(zx):
    ticks = zx.directory / "ticks"
    for _ in range(2):
        ticks.unlink(missing_ok=True)
        eventually(ticks.exists)


def test_by_pid_and_by_name(zx, start_ticker):
    need(shutil.which("gdb"), "apt install gdb")
    name = f"ticker_{zx.runtime.name}.py"
    ticker = start_ticker(name)
    assert pick(zx(f"attach {ticker.pid} --timeout 60"), "reason", "file") == ("attach", name)
    zx("break 4")
    assert zx("continue")["function"] == "tick"
    zx.fails("restart", "unsupported")
    zx.another(session="other").fails(f"attach {ticker.pid}", "busy")
    zx("detach")
    assert_ticking(zx)
    assert zx(f"attach {name} --no-stop")["state"] in ("running", "stopped")
    assert zx("wait")["line"] == 4
    zx("shutdown")
    assert_ticking(zx)


def test_to_a_listening_debugpy(zx, start_ticker):
    port = free_port()
    zx.fails(f"attach 127.0.0.1:{port}", "launch_failed")
    ticker = start_ticker("ticker.py", "-m", "debugpy", "--listen", str(port))
    assert pick(zx(f"attach 127.0.0.1:{port}"), "reason", "thread", "file") == ("attach", 1, "ticker.py")
    zx("until 4")
    assert zx("stack")["frames"][-1]["function"] == "<module>"
    assert zx(f"variables {zx('p list(range(10**6))')['ref']} --start 500000")["variables"][0]["value"] == "500000"
    zx("detach")
    assert_ticking(zx)
    assert zx(f"attach :{port}")["state"] == "stopped"
    assert zx("kill")["state"] == "exited"
    ticker.wait(timeout=20)


def test_by_pid_without_gdb(zx, start_ticker, monkeypatch):
    ticker = start_ticker("ticker.py")
    monkeypatch.setenv("PATH", str(zx.directory))
    assert "by pid needs" in zx.fails(f"attach {ticker.pid}", "launch_failed")["message"]


def test_to_nothing(zx):
    zx.fails("attach 99999999", "not_found")
    zx.fails("attach no-such-program-anywhere", "not_found")
    assert zx("status")["state"] == "idle"
