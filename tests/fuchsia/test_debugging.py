"""zxdb's ways, which the adapter must absorb."""

import pytest
from support.driver import pick
from support.processes import eventually

EVERY_THREAD = [1002, 1005, 2002, 2005]


@pytest.fixture
def join(zx, fuchsia):
    def join(*orders, **scenario):
        fuchsia.set(**scenario)
        port = fuchsia.run_zxdb()
        fuchsia.act(*orders)
        return zx(f"connect 127.0.0.1:{port}")

    return join


def states(zx):
    return {each["pid"]: each["state"] for each in zx("get-state")["processes"]}


def exits(zx):
    ended = [each for each in zx("events")["events"] if pick(each, "event", "reason") == ("process", "exited")]
    return {each["pid"]: each.get("exit_code") for each in ended}


def test_a_session_with_one_process(zx, fuchsia, join):
    join(straggling=True)
    assert zx("break echo.cc:11")["verified"] is False
    zx("attach echo.cm")
    assert zx("breakpoints")["breakpoints"][0]["verified"]
    assert zx("threads")["threads"] == [
        {"id": 1, "name": "initial-thread", "state": "running", "native_id": 1002},
        {"id": 2, "name": "worker", "state": "running", "native_id": 1005},
    ]
    fuchsia.act(["wake", 1002])
    assert zx("wait") == {
        "success": True,
        "state": "stopped",
        "stop": 1,
        "reason": "breakpoint",
        "breakpoint": 1,
        "thread": 1,
        "function": "Serve",
        "file": "src/echo.cc",
        "line": 11,
        "code": "total += Twice(i);",
        "callers": ["main src/echo.cc:18"],
        "locals": {"origin": "{x = 1, y = 2}", "total": "0", "i": "0"},
    }
    assert fuchsia.sent("pause") == []

    assert zx("stack")["frames"][2] == {
        "index": 2,
        "function": "__libc_start_main",
        "library": True,
        "folded": 2,
        "origin": "libc startup",
    }
    assert len(zx("stack --raw")["frames"]) == 4
    assert pick(zx("print total + 2"), "value", "type") == ("2", "int")
    assert "No variable 'nope' found" in zx.fails("print nope", "evaluation")["message"]
    assert zx("set total = 40")["value"] == "40"
    origin = zx(f"variables {zx('scopes')['scopes'][0]['ref']}")["variables"][0]
    assert zx(f"variables {origin['ref']} --start 1 --count 1")["variables"][0]["name"] == "y"
    assert zx("registers")["registers"]["pc"] == "0x2a10"
    assert zx("abt")["tasks"] == [
        {
            "name": "Task",
            "children": [{"name": "echo::serve", "function": "echo::serve", "file": "src/echo.cc", "line": 11}],
        }
    ]

    assert pick(zx("step"), "function", "locals") == ("Twice", {"n": "0"})
    assert fuchsia.act()["stopped"] == [1002, 1005]
    assert pick(zx("finish"), "function", "line") == ("Serve", 11)
    assert zx("next")["line"] == 12
    zx("delete 1")
    zx("watch total")
    assert pick(zx("continue"), "reason", "line") == ("watchpoint", 12)
    assert zx.value("total") == "42"
    assert pick(zx("stepi 2"), "function", "line") == ("Twice", 3)
    zx("delete --all")
    assert zx("continue")["note"] == "p1 (echo.cm) exited with status 3. No process is attached now."
    assert exits(zx) == {1000: 3}


def test_a_breakpoint_is_in_place_before_the_process_that_a_filter_catches(zx, fuchsia, join):
    join()
    assert zx("attach later.cm -b 'Twice if n == 2' --timeout 0")["note"] == "No process is attached yet."
    zx("break echo.cc:12 --log 'total is {total}'")
    fuchsia.act(["spawn", {"koid": 3000, "name": "later.cm", "program": "job"}])
    assert pick(zx("wait"), "function", "locals", "output") == ("Twice", {"n": "2"}, "total is 0\ntotal is 2\n")


def test_filters(zx, fuchsia, join):
    join()
    zx("attach echo --exact")
    zx("attach /core/echo --recursive --job-only")
    assert states(zx) == {}
    zx("attach core/echo_client --weak")
    assert zx("break Twice")["verified"] is False
    zx("attach 1000")
    assert states(zx) == {2000: "running", 1000: "running"}
    assert fuchsia.sent("attach") == [
        {"process": "echo", "exact": True},
        {"process": "/core/echo", "recursive": True, "job_only": True},
        {"process": "core/echo_client", "weak": True},
        {"process": "1000"},
    ]
    assert "did not attach to 4242" in zx.fails("attach 4242", "not_found")["message"]
    zx.fails("launch src/echo.cc", "busy")


def test_a_hit_holds_every_process_and_continue_frees_them(zx, fuchsia, join):
    join(["attach", 1000], ["attach", 2000])
    zx("break echo.cc:18")
    assert len(fuchsia.sent("setBreakpoints")) == 1
    fuchsia.act(["wake", 2002])
    assert pick(zx("wait"), "process", "thread", "line") == ("p2", 3, 18)
    assert states(zx) == {1000: "stopped", 2000: "stopped"}
    assert zx("process 1")["function"] == "main"

    zx("continue --process 1 --timeout 0")
    assert fuchsia.act()["stopped"] == [2002, 2005]
    fuchsia.act(["wake", 1002])
    eventually(lambda: states(zx)[1000] == "stopped")
    assert zx("get-state")["stop"] == 1
    assert pick(zx("continue"), "stop", "process") == (2, "p1")
    eventually(lambda: exits(zx) == {2000: 3})


def test_the_others_run_during_a_step_unless_it_is_of_a_single_thread(zx, fuchsia, join):
    join(["attach", 1000], ["attach", 2000])
    zx("break Twice")
    fuchsia.act(["wake", 1002])
    zx("wait")
    assert zx("next --single-thread")["line"] == 4
    assert (fuchsia.sent("continue"), fuchsia.act()["stopped"]) == ([], EVERY_THREAD)
    assert zx("continue")["locals"] == {"n": "1"}
    assert fuchsia.sent("continue")[0] == {"threadId": 1002}

    zx("delete 1")
    zx("break main")
    zx("attach late.cm")
    fuchsia.act(["spawn", {"koid": 3000, "name": "late.cm"}])
    assert pick(zx("continue --process 1"), "process", "line") == ("p3", 17)
    assert zx("next --timeout 0")["state"] == "running"
    eventually(lambda: fuchsia.act()["stopped"] == [])
    fuchsia.act(["wake", 3002])
    assert pick(zx("wait"), "reason", "line") == ("step", 18)
    assert fuchsia.act()["stopped"] == [3002, 3005]


def test_pause_is_of_a_whole_process(zx, fuchsia, join):
    join(["attach", 1000], ["attach", 2000])
    stop = zx("pause --process 2")
    assert pick(stop, "reason", "process", "frame", "function") == ("pause", "p2", 1, "main")
    assert fuchsia.sent("pause") == [{"threadId": 0, "processId": 2000}]
    assert states(zx) == {1000: "running", 2000: "stopped"}
    assert "no symbol information" in zx.fails("frame 0 locals", "adapter")["message"]
    zx("pause")
    assert fuchsia.act()["stopped"] == EVERY_THREAD
    zx("continue --timeout 0")
    assert fuchsia.act()["stopped"] == []


def test_exited_and_terminated_concern_one_process(zx, fuchsia, join):
    processes = [{"koid": koid, "name": f"echo{koid}.cm"} for koid in range(1000, 8000, 1000)]
    join(processes=processes, straggling=True)
    zx("attach echo")
    assert len(states(zx)) == 7
    fuchsia.act(["end", 2000, 7])
    eventually(lambda: exits(zx) == {2000: 7})
    zx("detach --process 3")
    zx("kill --process 1")
    assert exits(zx) == {2000: 7, 3000: None, 1000: -1}
    fuchsia.act(["end", 4000, 0], ["end", 5000, 1])
    eventually(lambda: len(exits(zx)) == 5)
    assert (exits(zx)[4000], exits(zx)[5000]) == (None, None)
    assert fuchsia.act() == {"alive": [3000, 6000, 7000], "attached": [6000, 7000], "stopped": []}
    assert zx("kill")["state"] == "exited"
    assert fuchsia.act()["alive"] == [3000]


def test_a_failed_test_shows_its_own_frame(zx, fuchsia, join):
    join(["filter", "tests"])
    zx("attach tests --weak --recursive")
    fuchsia.act(["spawn", {"koid": 3000, "name": "tests.cm", "program": "failing test"}])
    stop = zx("wait")
    assert pick(stop, "reason", "frame", "code", "locals") == ("exception", 3, "ASSERT_EQ(got, 5);", {"got": "4"})
    assert stop["exception"]["type"] == "test failure"
    assert fuchsia.act()["stopped"] == [3002, 3005]
    assert pick(zx("stack")["frames"][0], "folded", "origin") == (3, "Test assertion implementation")
    assert "cannot be stepped" in zx.fails("next", "adapter")["message"]
    assert zx.value("got") == "4"
    zx("continue")
    assert exits(zx) == {3000: 1}

    fuchsia.act(["spawn", {"koid": 4000, "name": "tests.cm", "program": "crash"}])
    stop = zx("wait")
    assert (stop["exception"]["type"], stop["code"]) == ("Page fault", "point->x = 1;")


def test_pause_finds_a_test_that_failed_before_we_came(zx, fuchsia, join):
    join(["filter", "tests"], ["spawn", {"koid": 3000, "name": "tests.cm", "program": "failing test"}])
    assert pick(zx("pause"), "reason", "line") == ("exception", 24)


def test_a_process_that_is_found_stopped_and_a_fault_that_zxdb_has_no_name_for(zx, fuchsia, join):
    join(["suspend", 1000])
    zx("attach 1000")
    assert pick(zx("wait"), "reason", "thread") == ("pause", 1)
    assert fuchsia.act()["stopped"] == [1002, 1005]
    zx("continue --timeout 0")
    fuchsia.act(["suspend", 1000], ["emit", "stopped", {"threadId": 1002, "reason": "unknown"}])
    assert pick(zx("wait"), "reason", "function") == ("exception", "main")


def test_two_hits_at_once_are_both_reported(zx, fuchsia, join):
    join(["attach", 1000], ["attach", 2000])
    zx("break echo.cc:18")
    other = {"threadId": 2002, "reason": "exception", "description": "Policy error"}
    fuchsia.act(["suspend", 2000], ["emit", "stopped", other], ["wake", 1002])
    first = zx("wait")
    eventually(lambda: fuchsia.act()["stopped"] == EVERY_THREAD)
    second = zx("continue")
    assert {pick(each, "process", "reason") for each in (first, second)} == {("p1", "breakpoint"), ("p2", "exception")}


def test_requests_that_must_never_be_sent(zx, fuchsia, join):
    join(["attach", 1000])
    zx("pause")
    for line in (
        "dap disconnect",
        'dap variables {"variablesReference": 1, "count": 1}',
        'dap source {"sourceReference": 1}',
        "dap exceptionInfo",
        "dap unheardOf",
        "raw quit",
        'dap zxdb.ConsoleCommand {"command": "q"}',
        "memory 0x1000",
        "disassemble",
        "modules",
    ):
        zx.fails(line, "unsupported")
    assert zx("dap zxdb.Process")["body"]["processes"][0]["id"] == 1000


def test_the_console_moves_the_program_without_our_losing_track(zx, fuchsia, join):
    join(["attach", 1000])
    assert "is not a valid verb" in zx.fails("raw nonsense", "adapter")["message"]
    zx("raw break Twice")
    fuchsia.act(["wake", 1002])
    stop = zx("wait")
    assert pick(stop, "reason", "breakpoint", "function") == ("breakpoint", None, "Twice")
    assert "zxdb's own console" in stop["note"]
    assert zx("frame 1 raw print total")["output"] == "0\n"
    zx("raw next")
    assert pick(zx("wait"), "stop", "line") == (2, 4)
    zx("raw continue")
    assert pick(zx("wait"), "stop", "locals") == (3, {"n": "1"})
    zx("attach 2000")
    zx.fails("raw process 2 continue", "unsupported")
    zx("raw pause")
    eventually(lambda: states(zx)[2000] == "stopped")


def test_an_old_zxdb(zx, fuchsia, join):
    join(old=True)
    assert "too old for --weak" in zx.fails("attach echo.cm --weak", "unsupported")["message"]
    zx("attach echo.cm")
    assert "echo_client.cm" in zx("raw ps")["output"]
    zx("break echo.cc:12 if i == 1")
    fuchsia.act(["wake", 1002])
    assert zx("wait")["locals"]["total"] == "2"
    assert (zx.value("total * 2"), zx.value("-total")) == ("4", "-2")
    assert zx("abt")["tasks"][0]["children"][0]["line"] == 11
    zx.fails('dap zxdb.SetTracepoints {"tracepoints": []}', "unsupported")
    zx("continue")
    assert exits(zx) == {1000: 3}
