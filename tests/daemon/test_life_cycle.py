import os
import select
import signal
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.driver import ZXREPL, pick
from support.processes import eventually, freeze, is_alive, kill_daemon
from support.sockets import RawClient

from zxrepl.client import Paths


def test_twenty_cold_starts_make_one_daemon(zx):
    with ThreadPoolExecutor(20) as threads:
        results = list(threads.map(lambda _: zx.shell_json("-c", "get-state"), range(20)))
    assert len({(status, replies[0]["daemon_pid"]) for status, replies in results}) == 1


def test_the_daemon_inherits_no_pipe(zx):
    reader, writer = os.pipe()
    assert zx.shell_json("-c", "get-state", pass_fds=[writer])[0] == 0
    os.close(writer)
    assert select.select([reader], [], [], 20)[0]
    assert os.read(reader, 1) == b""
    os.close(reader)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_run_starts_again_after_the_daemons_death(orders, how):
    orders("display subtotal")
    orders("break orders.py:17 if rate > 0")
    kill_daemon(orders, how)
    assert "daemon died" in orders.fails("stack", "no_program")["message"]
    assert pick(orders("run"), "line", "breakpoint") == (17, 2)
    orders("disable 2")
    assert pick(orders("continue"), "breakpoint", "displays") == (1, {"subtotal": "67.0"})


def test_a_call_in_progress_says_that_the_daemon_died(zx):
    zx.write("ask.py", "input()\n")
    zx("launch ask.py --timeout 0")
    follower = zx.another("watcher").session.follow()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(zx.another("other").send, "wait --timeout inf")
        next(each for each in follower if each["event"] == "command")
        kill_daemon(zx)
        assert pick(waiting.result(), "error", "message") == ("daemon", "The daemon died.")


def test_a_request_that_a_dying_daemon_never_read_goes_to_the_next(zx):
    with socket.socket(socket.AF_UNIX) as dying, ThreadPoolExecutor() as threads:
        dying.bind(Paths().socket)
        dying.listen()
        waiting = threads.submit(zx, "get-state")
        with dying.accept()[0] as peer:
            peer.recv(1, socket.MSG_PEEK)
            dying.close()
        assert waiting.result()["state"] == "idle"


def test_a_frozen_daemon_is_reported_and_left_alone(orders):
    daemon = psutil.Process(orders("get-state")["daemon_pid"])
    freeze(daemon)
    try:
        status, (reply,) = orders.shell_json("-c", "next")
    finally:
        daemon.resume()
    assert (status, reply["error"]) == (1, "timeout")
    assert str(daemon.pid) in reply["message"]
    assert pick(orders("get-state"), "daemon_pid", "stop") == (daemon.pid, 1)


def test_an_idle_daemon_leaves_and_its_session_carries_on(zx, tmp_path):
    (tmp_path / "config.toml").write_text("idle_timeout = 0.1\n")
    zx.copy("orders.py")
    pid = zx.shell_json("-c", "launch orders.py -b orders.py:26", "-c", "continue", "-c", "status")[1][-1]["daemon_pid"]
    eventually(lambda: not is_alive(pid))
    assert zx("run")["line"] == 26


def test_another_version_replaces_only_an_idle_daemon(orders):
    pid = orders("get-state")["daemon_pid"]
    with RawClient(orders) as raw:
        assert "shutdown" in raw({"line": "next", "version": "99"})["hint"]
        assert raw({"line": "kill", "version": "99"})["state"] == "exited"
        assert raw({"line": "run", "version": "99"})["retry"]
    assert orders("run")["line"] == 26
    assert orders("get-state")["daemon_pid"] != pid


def test_sessions_are_apart_and_listed(orders):
    other = orders.another(session="other / " + "long" * 100)
    assert other("get-state")["state"] == "idle"
    listed = {each["name"]: each for each in orders("sessions")["sessions"]}
    assert pick(listed[orders.session.name], "state", "program", "current") == ("stopped", "orders.py", True)
    assert listed[other.session.name]["state"] == "idle"
    pid = other("get-state")["daemon_pid"]
    other("shutdown")
    eventually(lambda: not is_alive(pid))
    assert len(orders.shell_json("-s", "unused", "-c", "sessions")[1][0]["sessions"]) == 1


def test_a_session_for_each_git_work_tree(zx, monkeypatch):
    for name in ("one/.git", "one/src", "two/.git"):
        (zx.directory / name).mkdir(parents=True)

    def session(directory, *options):
        return zx.shell_json(*options, "-c", "status", cwd=zx.directory / directory)[1][0]["session"]

    assert session("one") == session("one/src") != session("two")
    monkeypatch.setenv("ZXREPL_SESSION", "named")
    assert (session("one"), session("one", "--session=given")) == ("named", "given")


def test_a_command_right_after_shutdown_starts_a_new_daemon(zx):
    other = zx.another("other")
    for _ in range(3):
        before = other("get-state")["daemon_pid"]
        zx("shutdown")
        assert zx("get-state")["daemon_pid"] == other("get-state")["daemon_pid"] != before


def test_shutdown_leaves_no_file_and_help_starts_no_daemon(orders):
    files = [orders.runtime, *orders.runtime.iterdir()]
    assert len(files) > 5
    assert [path for path in files if stat.S_IMODE(path.lstat().st_mode) & 0o077] == []
    orders("shutdown")
    assert orders.shell_json("-c", "help", "-c", "schema", "-c", "sessions", "-c", "shutdown")[0] == 0
    assert list(orders.runtime.iterdir()) == []


def test_a_deep_runtime_directory(zx, tmp_path, monkeypatch):
    monkeypatch.setenv("ZXREPL_RUNTIME_DIR", str(tmp_path / ("deep" * 40)))
    zx.copy("orders.py")
    status, replies = zx.shell_json("--keep-going", "-c", "launch orders.py -b orders.py:26", "-c", "shutdown")
    assert (status, replies[0]["line"]) == (0, 26)


def test_a_runtime_directory_that_others_control_is_refused(zx, tmp_path, monkeypatch):
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o777)
    if os.getuid() == 0:
        theirs = tmp_path / "theirs"
        theirs.mkdir(0o700)
        os.chown(theirs, 12345, 12345)
    else:
        theirs = "/"
    for directory, cause in ((shared, "can write"), (theirs, "another user")):
        monkeypatch.setenv("ZXREPL_RUNTIME_DIR", str(directory))
        status, (reply,) = zx.shell_json("-c", "status")
        assert (status, reply["error"]) == (1, "permission")
        assert cause in reply["message"]


def test_a_broken_config_is_named_and_leaves_a_way_out(orders, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text("\n[aliases]\nsub = 'print subtotal'\n")
    assert orders.session.run("sub")["value"] == "67.0"
    config.write_text("\njournal = maybe\n")
    assert "line 2" in orders.fails("next", "bad_file")["message"]
    assert orders("kill")["state"] == "exited"


def test_ctrl_c_ends_the_call_and_not_the_program(zx):
    zx.write("ask.py", "print('asking', flush=True)\nprint(input())\n")
    follower = zx.another("watcher").session.follow()
    argv = [ZXREPL, "--json", "-c", "launch ask.py --timeout inf"]
    call = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    next(each for each in follower if each["event"] == "output")
    call.send_signal(signal.SIGINT)
    assert (call.communicate()[0], call.returncode) == (b"", 130)
    zx("input hello")
    assert zx("wait")["output"] == "asking\nhello\n"
