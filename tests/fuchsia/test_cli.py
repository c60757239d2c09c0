"""`zxrepl-fx cli`, against the stand-in zxdb."""

import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.driver import pick

from zxrepl.adapters.standard import free_port

ZXREPL_FX = str(Path(sys.executable).with_name("zxrepl-fx"))


@pytest.fixture
def attached(fx, fuchsia):
    fx(f"start --connect --port {fuchsia.run_zxdb()}")
    fx("attach echo.cm")
    return fx


@pytest.fixture
def stopped(attached, fuchsia):
    """In `Twice`, on its first call."""
    attached("break -f Twice")
    fuchsia.act(["wake", 1002])
    attached.event("stopped")
    return attached


def test_start_attach_break_look_step_and_stop(zx, fx, fuchsia):
    port, source = free_port(), str(fuchsia.source)
    assert fx.send(f"start --port {port}") == {"success": True, "message": "Daemon started successfully"}
    assert fuchsia.log("calls")[-1][-1] == str(port)
    assert fx.send({"command": "start"})["message"] == "Connected to existing daemon"
    assert fx({"command": "hello", "version": 23}) == {"protocol_version": 23}
    assert "mismatch" in fx.fails({"command": "hello", "version": 22})
    assert fx("break src/echo.cc:11") == {
        "breakpoints": [{"id": 1, "verified": False, "line": 11, "source": {"path": source}}]
    }
    assert pick(fx("attach echo.cm -r"), "type", "command", "success") == ("response", "attach", True)
    assert fuchsia.sent("attach") == [{"process": "echo.cm", "recursive": True}]
    assert fx.send({"command": "getState", "last_seen_seq": 0, "unheard_of": 1}) == {
        "success": True,
        "message": None,
        "body": {
            "threads": [{"thread_id": 1002, "name": "initial-thread"}, {"thread_id": 1005, "name": "worker"}],
            "processes": {"1000": "echo.cm"},
            "breakpoints": {source: [11]},
            "function_breakpoints": None,
            "watchpoints": None,
            "tracepoints": None,
        },
        "events": [
            {
                "seq": 1,
                "type": "event",
                "event": "process",
                "body": {"name": "echo.cm", "systemProcessId": 1000, "startMethod": "attach", "isLocalProcess": False},
            },
            *(
                {"seq": seq, "type": "event", "event": "thread", "body": body}
                for seq, koid in ((2, 1002), (3, 1005))
                for body in [{"reason": "started", "thread_id": koid, "processId": 1000}]
            ),
        ],
    }
    assert fx("threads")["threads"][1] == {"thread_id": 1005, "name": "worker", "process_id": 1000}

    fuchsia.act(["wake", 1002])
    assert pick(fx.event("stopped"), "reason", "thread_id", "hitBreakpointIds") == ("breakpoint", 1002, [1])
    assert pick(zx("context"), "function", "line") == ("Serve", 11)
    assert fx("step-in 1002")["command"] == "stepIn"
    assert fx.event("stopped")["reason"] == "step"
    fx({"command": "stepOver", "threadId": 1002})
    fx.event("stopped")
    assert fuchsia.sent("continue") == []
    assert fx("locals -t 1002")["variables"] == [
        {"name": "doubled", "value": "0", "type": "int"},
        {"name": "n", "value": "0", "type": "int"},
    ]
    assert fx("print -t 1002 --frame-index 1 --count 5 total + 7") == {"result": "7", "type": "int"}
    assert fx("evaluate -t 1002 -- -n - 1")["result"] == "-1"
    assert "No variable 'nope'" in fx.fails("evaluate -t 1002 nope")
    assert fx.fails("variables -t 7") == "Thread 7 not found."
    assert fx("cmd -t 1002 --frame-index 1 -- print -- -i + 1") == {"output": "1\n"}
    fx("finish 1002")
    fx.event("stopped")
    assert fx({"command": "break", "file": source, "line": 11, "delete": True}) == {"breakpoints": []}
    assert fx("continue 1002")["body"] == {"allThreadsContinued": True}
    assert fx.event("exited") == {"exitCode": 3}
    assert fx("get-state")["processes"] == {}

    for _ in range(2):
        assert fx.send("stop") == {"success": True, "message": "Daemon stopped"}
    assert fuchsia.calls()[-1] == "ffx repository server stop"


def test_the_installed_command_and_its_exit_statuses(zx, fx, fuchsia):
    done = subprocess.run([ZXREPL_FX, "cli", "threads"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Daemon socket not found" in done.stderr
    for request, status, complaint in [
        ("", 1, "either --json or a command"),
        ("--json {} threads", 1, "not both"),
        ("--json nonsense", 1, "not JSON"),
        ("--json []", 1, "JSON object"),
        ({"command": ["schema"]}, 1, "no command"),
        ({"command": "schema"}, 1, "no command"),
        ({"command": "next"}, 1, "needs `thread_id`"),
        ({"command": "next", "thread_id": "main"}, 1, "whole number"),
        ({"command": "wait-for-event"}, 1, "needs `last_seen_seq`"),
        ({"command": "tracepoint", "function": "f", "capture": ["heap"]}, 1, "one of frame"),
        ("pause", 1, "exactly one of"),
        ("pause -t 1 -p 2", 1, "exactly one of"),
        ("break nowhere.cc:3", 1, "no file"),
        ("break Twice", 1, "not FILE:LINE"),
        ("console", 1, "needs `input`"),
        ("tracepoint --list --clear", 1, "one thing at a time"),
        ("c 1002", 2, "invalid choice"),
        ("next", 2, "required"),
        ("bt -t 1 --unwinder magic", 2, "one of cfi"),
    ]:
        found, out, err = fx.run(request)
        assert (found, out, complaint in err) == (status, "", True), f"{request}: {err}"
    document = json.loads(fx.run("schema --indent 2")[1])
    assert (document["version"], len(document["requests"])) == (23, 27)
    assert list(zx.runtime.glob("*.sock")) == []

    fuchsia.set(device="none")
    status, out, err = fx.run("start")
    assert (status, out, json.loads(err)["success"]) == (1, "", False)
    assert "No devices/emulators found" in err
    assert "Daemon socket not found" in fx.run("get-state")[2]


def test_connect_keeps_trying_until_zxdb_listens(fx, fuchsia):
    port = free_port()
    late = threading.Timer(0.5, fuchsia.run_zxdb, [port])
    late.start()
    fx(f"start --connect --port {port}")
    late.join()
    fx("attach 1000")
    fuchsia.act(["crash"])
    fx.event("terminated")
    assert "Not connected" in fx.fails("threads")


def test_events_are_numbered_acknowledged_and_pruned(attached, fuchsia):
    fx = attached
    fx.event("thread")
    assert [each["seq"] for each in fx.send("wait-for-event")["events"]] == [1, 2, 3]
    assert fx.fails("wait_for_event --last-seen-seq 3 --timeout 0") == "Timed out waiting for event"
    pruned = fx.send("--ack-seq 2 wait-for-event")
    assert pruned["message"] == "Warning: Some events were pruned from history"
    assert [each["seq"] for each in pruned["events"]] == [3]
    assert fx.send({"command": "threads", "ack_seq": 3, "last_seen_seq": 0})["events"] == []

    assert fx("pause -p 1000") is None
    assert fx("pause -t 1005") is None
    assert fx("detach 1000") is None
    assert [(each["event"], each["body"]) for each in fx.send("wait-for-event --last-seen-seq 3")["events"]] == [
        ("processStopped", {"processId": 1000, "name": "echo.cm", "threads": [1002, 1005]}),
        ("stopped", {"reason": "pause", "thread_id": 1005}),
        ("terminated", {}),
        ("detached", {"pid": 1000, "all": False}),
    ]

    fuchsia.act(*(["spawn", {"koid": 10 * koid, "name": "echo.cm"}] for koid in range(300, 340)))
    fx("attach 2000")
    events = fx.send({"command": "waitForEvent", "last_seen_seq": 7})["events"]
    assert [each["seq"] for each in events] == list(range(events[0]["seq"], events[0]["seq"] + 100))
    assert "give --pid" in fx.fails("abt")
    fx("detach --all")
    assert fuchsia.act()["attached"] == []


def test_a_failed_test_as_an_agent_sees_it(fx, fuchsia):
    port = fuchsia.run_zxdb()
    fuchsia.act(["filter", "tests"], ["spawn", {"koid": 3000, "name": "tests.cm", "program": "failing test"}])
    fx(f"start --connect --port {port}")
    fx("continue 3002")
    assert fx.event("exited") == {"exitCode": 1}

    fuchsia.act(["spawn", {"koid": 4000, "name": "tests.cm", "program": "failing test"}])
    assert pick(fx.event("stopped"), "reason", "thread_id", "hitBreakpointIds") == ("breakpoint", 4002, None)
    stack = fx("bt -t 4002 --force-remote-unwind --unwinder fp")
    assert fuchsia.sent("stackTrace")[-1] == {"threadId": 4002, "remoteUnwind": True, "unwinder": "fp"}
    assert stack["total_frames"] == 6
    assert [pick(each, "frame_index", "name", "presentation_hint", "trust") for each in stack["stack_frames"]] == [
        (0, "0…2 «Test assertion implementation» (-r expands)", "subtle", "Context"),
        (3, "Echo_Doubles_Test::TestBody", None, "CFI"),
        (4, "4…5 «libc startup» (-r expands)", "subtle", "CFI"),
    ]
    assert [len(each["stack_frames"]) for each in fx("stack-trace -p 4000 -r")["stacks"]] == [6, 2]
    assert fx("variables -t 4002 --frame-index 3")["variables"][0]["value"] == "4"
    assert "cannot be stepped" in fx.fails("next 4002")


def test_breakpoints_and_watchpoints(stopped, fuchsia, monkeypatch):
    fx = stopped
    assert fx("break -d -f Twice") == {"breakpoints": []}
    monkeypatch.setenv("FUCHSIA_DIR", str(fuchsia.root))
    monkeypatch.chdir(fuchsia.build)
    fx("b src/echo.cc:19")
    fx("break --file src/echo.cc --line 12 -c 'i == 0'")
    assert [each["line"] for each in fx("break src/echo.cc:12 -c 'i == 1'")["breakpoints"]] == [12, 19]
    assert fuchsia.sent("setBreakpoints")[-1]["breakpoints"] == [{"line": 19}, {"line": 12, "condition": "i == 1"}]
    assert "absolute" in fx.fails({"command": "break", "file": "src/echo.cc", "line": 3})
    fx("continue 1002")
    fx.event("stopped")

    watched = fx("watch total -t 1002 -a readWrite -c 'total > 2'")
    assert (watched["dataId"], len(watched["breakpoints"])) == ("1000:0x7f18:4", 1)
    assert fuchsia.sent("setDataBreakpoints")[-1]["breakpoints"][0]["accessType"] == "readWrite"
    assert fx("get-state")["watchpoints"]["1000:0x7f18:4"]["expression"] == "total"
    assert "cannot be watched" in fx.fails("watch nope -t 1002")
    fx("continue 1002 --single-thread")
    assert fx.event("stopped")["reason"] == "data breakpoint"
    assert fx("print -t 1002 total")["result"] == "6"
    fx("watch i -t 1002")
    assert "no watchpoint" in fx.fails("watch -d 1000:0x1:4")
    assert len(fx("watch -d 1000:0x7f18:4")["breakpoints"]) == 1
    assert fx({"command": "watch", "clear": True})["breakpoints"] == []


def test_tracepoints(stopped, fuchsia):
    fx = stopped

    def listed(request):
        return [pick(each, "id", "enabled", "hit_count") for each in fx(request)["tracepoints"]]

    [made] = fx("tp src/echo.cc:12 -e total -e i --locals --max-hits 2")["tracepoints"]
    assert pick(made, "location", "verified", "capture") == (f"{fuchsia.source}:12", True, ["frame", "locals"])
    assert fuchsia.sent("zxdb.SetTracepoints")[-1]["tracepoints"] == [
        {"id": 1, "file": str(fuchsia.source), "line": 12, "expressions": ["total", "i"]}
        | {"frame": True, "backtrace": False, "locals": True, "registers": False, "rawBacktrace": False}
        | {"maxHits": 2, "maxMatchingFrames": 10, "enabled": True}
    ]
    assert fx("trace -w total -t 1002 --frame-index 1")["tracepoints"][1]["data_id"] == "1000:0x7f18:4"
    assert "1, 2, 4 or 8" in fx.fails("tracepoint -w 0x1000 --size 3")
    assert listed("tracepoint --disable 2") == [(1, True, 0), (2, False, 0)]
    fx("break -d -f Twice")
    fx("continue 1002")
    assert fx.event("zxdb.Tracepoint")["capture"]["evaluations"] == {"total": "0", "i": "0"}
    fx.event("exited")
    assert listed("tracepoint --list") == [(1, False, 2), (2, False, 0)]
    assert listed("tracepoint Serve") == [(1, False, 2), (2, False, 0), (3, True, 0)]
    assert listed({"command": "tracepoint", "tracepoint_id": 1, "enabled": True})[0] == (1, True, 0)
    assert (
        listed("tracepoint -d -f Serve") == listed({"command": "tp", "list_all": True}) == [(1, True, 0), (2, False, 0)]
    )
    assert fx.fails("tracepoint -d --id 9") == "There is no such tracepoint."
    assert listed("tracepoint --clear") == []


def test_tasks_and_hangs(attached, fuchsia):
    fx = attached
    hang = fx("diagnose-hang")
    assert pick(hang, "pid", "auto_resumed", "summary") == (1000, True, ["port_wait: 2 of 2 threads"])
    assert pick(hang["threads"][0], "thread_id", "blocking_symbol") == (1002, "_zx_port_wait")
    assert hang["output"].startswith("handle of 1000")
    assert fuchsia.act()["stopped"] == []
    leaf = {"id": None, "name": "echo::serve", "file": str(fuchsia.source), "line": 11, "children": []}
    tasks = [{"id": "0x10", "name": "Task", "file": None, "line": None, "children": [leaf]}]
    assert hang["async_tasks"] == tasks
    assert fx({"command": "hang", "auto_resume": False})["auto_resumed"] is False
    assert fuchsia.act()["stopped"] == [1002, 1005]
    assert fx("tasks") == {"process_id": 1000, "tasks": tasks}


def test_what_only_the_console_and_ffx_can_tell(attached, fuchsia):
    fx = attached
    fx("attach 2000")
    assert fx("modules -p 2000 -r") == {"pid": 2000, "output": "libs --reload of 2000\nsym-stat of 2000\n"}
    assert fx("libs -p 1000 -f SYM")["output"] == "sym-stat of 1000\n"
    assert fx("as 0x1000 -p 2000")["output"] == "aspace 0x1000 of 2000\n"
    assert fx("handles -p 2000 -k 77")["output"] == "handle -k 77 of 2000\n"
    assert fx("handles -p 2000 --type channel --detail")["output"].split("\n") == [
        "handle -k 2011 of 2000",
        "",
        "handle -k 2012 of 2000",
        "",
    ]
    assert fx("x '&total' -s 8 -p 2000") == {"output": "mem-read --size=8 -- &total of 2000\n"}
    assert fuchsia.act()["stopped"] == []
    assert fx("mem-read 0x10 -t 1002")["output"].startswith("mem-read --size=64 -- 0x10")
    assert "is not in process" in fx.fails("mem-read 0x10 -t 1002 -p 2000")

    fuchsia.act(*(["spawn", {"koid": koid, "name": "driver_host.cm"}] for koid in (4000, 5000)))
    host = fx("attach --driver xhci --weak")
    assert pick(host, "driver_host_koid", "attach_mode", "transport_hazard") == (4000, "weak", True)
    assert pick(fx("attach -n sys.clock --wait"), "driver_host_koid", "hazard_warning") == (5000, None)
    assert "Several driver hosts" in fx.fails("attach -n dev.sys")
    assert "No driver host" in fx.fails("attach -d wlan")
    listing = fx("driver-hosts pci")
    assert [pick(each, "host_koid", "devices", "colocated", "attached") for each in listing["driver_hosts"]] == [
        (4000, ["dev.sys.pci.xhci"], True, True)
    ]
    assert "dev.sys.clock" in listing["output"]


@pytest.mark.parametrize("is_paused", [False, True])
def test_continue_resumes_a_thread_that_was_left_behind_in_another_process(attached, fuchsia, is_paused):
    attached("attach echo_client.cm")
    attached("pause -t 1002")
    attached("continue 1002 --single-thread")
    if is_paused:
        attached("pause -t 2002")
    assert 1005 in fuchsia.act()["stopped"]
    attached("continue 2002")
    assert fuchsia.act()["stopped"] == []


def test_pausing_a_paused_process_while_another_one_steps(attached, fuchsia):
    attached("attach echo_client.cm")
    for request in ("pause -t 1002", "pause -t 2002", "next 1002", "pause -p 2000"):
        attached(request)
    assert attached.event("processStopped")["processId"] == 2000
    assert fuchsia.act()["stopped"] == [1005, 2002, 2005]


def test_continue_resumes_a_paused_process_while_another_one_steps(attached, fuchsia):
    attached("attach echo_client.cm")
    for request in ("pause -t 1002", "pause -t 2002", "next 1002", "continue 1002"):
        attached(request)
    assert fuchsia.act()["stopped"] == []
