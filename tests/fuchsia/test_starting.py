"""Starting zxdb and the package server, joining a zxdb that runs, and stopping only what we started."""

import shutil
import socket

import pytest
from support.driver import pick
from support.processes import eventually, started_under

from zxrepl.adapters.standard import free_port
from zxrepl.adapters.zxdb.debugger import Zxdb
from zxrepl.config import AdapterConfig

HELLO = "fuchsia-pkg://fuchsia.com/hello#meta/hello.cm"
STARTS = ["ffx config get repository.server.default_port", "ffx repository server start"]
CONNECTS = "ffx debug connect --new-agent"
STOPS = ["package server SIGTERM", "ffx repository server stop"]


def only_the_daemon_is_left(zx):
    return [each.pid for each in started_under(zx.runtime)] == [zx("get-state")["daemon_pid"]]


def test_attach_starts_both_and_shutdown_stops_both(zx, fuchsia):
    port = free_port()
    fuchsia.set(port=8090)
    assert zx(f"attach echo.cm --set port={port}") == {"success": True, "state": "running"}
    state = zx("get-state")
    assert pick(state, "adapter", "attached") == ("zxdb", True)
    assert fuchsia.log("calls")[-1][3:] == [
        *("ffx", "debug", "connect", "--new-agent", "--", "--enable-debug-adapter"),
        *(f"--signal-when-ready={state['daemon_pid']}", "--debug-adapter-port", str(port)),
    ]
    assert fuchsia.sent("initialize")[0]["adapterID"] == "zxdb"
    assert fuchsia.sent("attach") == [{"process": "echo.cm"}]
    assert Zxdb.find({"PWD": str(fuchsia.source.parent)}, AdapterConfig()).path == str(fuchsia.tools / "fx")
    zx("shutdown")
    assert [call for call in fuchsia.calls() if call != "zxdb client left"] == [
        *STARTS,
        CONNECTS,
        "zxdb SIGTERM",
        *STOPS,
    ]


def test_a_package_server_that_runs_already_is_left_alone(zx, fuchsia):
    (fuchsia.shared / "serving").touch()
    assert zx("attach")["note"] == "No process is attached yet."
    assert "echo_client.cm" in zx("raw ps")["output"]
    assert zx("detach")["state"] == "idle"
    assert [call for call in fuchsia.calls() if "zxdb" not in call] == [CONNECTS]
    assert only_the_daemon_is_left(zx)


@pytest.mark.parametrize(
    ("scenario", "last_words", "calls"),
    [
        ({"device": "none"}, "No devices/emulators found", [*STARTS, CONNECTS, *STOPS]),
        ({"device": "lost"}, "Debugger not connected to device", [*STARTS, CONNECTS, *STOPS]),
        ({"port_is_taken": True}, "Address already in use", [*STARTS, STOPS[1]]),
    ],
    ids=["no device", "a device that does not answer", "no package server"],
)
def test_a_failure_halfway_gives_the_tools_last_words_and_leaves_nothing(zx, fuchsia, scenario, last_words, calls):
    fuchsia.set(**scenario)
    assert last_words in zx.fails("attach echo.cm", "launch_failed")["message"]
    assert [call for call in fuchsia.calls() if not call.startswith("zxdb")] == calls
    assert zx("get-state")["state"] == "idle"
    assert only_the_daemon_is_left(zx)


def test_no_packages_no_build_and_no_fx(zx, fuchsia):
    fuchsia.trusted_root.unlink()
    assert "9.root.json is missing" in zx.fails("attach echo.cm", "launch_failed")["message"]
    (fuchsia.root / ".fx-build-dir").unlink()
    assert "Run `fx set`" in zx.fails("attach echo.cm", "launch_failed")["message"]
    shutil.rmtree(fuchsia.root / ".jiri_root")
    assert "no `fx`" in zx.fails("attach --adapter zxdb echo.cm", "launch_failed")["message"]
    assert fuchsia.calls() == ["fx get-build-dir"]


def test_mistakes_are_refused_before_anything_is_run(zx, fuchsia):
    zx.fails("attach echo.cm --set port=99999", "usage")
    zx.fails("attach echo.cm --set flags=--debug-mode", "usage")
    zx.fails(f"attach --adapter zxdb 127.0.0.1:{free_port()}", "usage")
    zx.fails("launch --adapter zxdb hello", "usage")
    zx.fails(f"launch {HELLO} argument", "unsupported")
    assert fuchsia.calls() == []


def test_kill_gives_up_a_start_that_hangs(zx, fuchsia):
    fuchsia.set(never_ready=True)
    with socket.socket(socket.AF_UNIX) as starter:
        starter.connect(zx("get-state")["socket"])
        starter.sendall(b'{"line":"attach echo.cm"}\n')
        eventually((fuchsia.shared / "control").exists)
        zx("kill")
        assert '"launch_failed"' in starter.makefile().readline()
    assert fuchsia.calls() == [*STARTS, CONNECTS, "zxdb SIGTERM", *STOPS]
    assert fuchsia.log("requests") == []


def test_a_zxdb_that_dies_ends_the_run_with_its_last_words(zx, fuchsia):
    zx("attach echo.cm")
    fuchsia.act(["crash"])
    eventually(lambda: zx("get-state")["state"] == "exited")
    assert "Lost the connection to the debug agent" in zx.fails("threads", "no_program")["message"]
    eventually(lambda: fuchsia.calls()[-2:] == STOPS)


def test_launch_a_component_and_restart_it_on_the_one_package_server(zx, fuchsia):
    stop = zx(f"launch {HELLO} --stop-on-entry -b Twice")
    assert pick(stop, "reason", "function", "line") == ("entry", "main", 17)
    assert fuchsia.sent("launch") == [{"process": HELLO, "launchCommand": ""}]
    assert pick(zx("continue"), "reason", "breakpoint", "function") == ("breakpoint", 1, "Twice")
    assert zx("restart")["reason"] == "entry"
    assert fuchsia.sent("terminate") == [{"koid": 7000}]
    assert (fuchsia.shared / "serving").exists()
    zx("delete 1")
    assert pick(zx("continue"), "state", "exit_code") == ("exited", 3)
    eventually(lambda: fuchsia.calls()[-2:] == STOPS)
    assert fuchsia.calls().count("ffx repository server start") == 1
    assert "Failed to resolve" in zx.fails(f"launch {HELLO.replace('hello', 'missing')}", "launch_failed")["message"]


def test_anothers_zxdb_is_joined_and_left_running(zx, fuchsia):
    port = fuchsia.run_zxdb()
    fuchsia.act(["attach", 2000])
    zx(f"connect 127.0.0.1:{port}")
    assert [pick(each, "id", "name", "pid") for each in zx("get-state")["processes"]] == [
        ("p1", "echo_client.cm", 2000)
    ]
    zx("pause")
    second = zx.another(session="second")
    assert "one client at a time" in second.fails(f"connect 127.0.0.1:{port}", "timeout")["hint"]
    zx("shutdown")
    assert fuchsia.sent("zxdb.Detach") == [{"all": True}]
    assert fuchsia.act() == {"alive": [1000, 2000], "attached": [], "stopped": []}
    assert [call for call in fuchsia.calls() if call != "zxdb client left"] == [CONNECTS]


def test_connect_where_nothing_listens(zx, fuchsia):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        failure = zx.fails(f"connect 127.0.0.1:{ours.getsockname()[1]}", "launch_failed")
    assert "--enable-debug-adapter" in failure["hint"]
