"""An adapter that dies, freezes or falls silent, at any moment."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.driver import pick
from support.processes import eventually, freeze, is_alive
from support.scripted import RELAY

SESSION = ["launch toy.txt -b toy.txt:3", "print line", "next", "break toy.txt:2", "continue --timeout 0", "pause"]
MOMENTS = [
    *("initialize", "launch", "setBreakpoints", "configurationDone", "threads", "stackTrace", "scopes", "variables"),
    *("evaluate", "next", "continue", "pause"),
]


def relay_of(zx):
    children = psutil.Process(zx("status")["daemon_pid"]).children()
    [relay] = [each for each in children if is_alive(each.pid) and RELAY[-1] in each.cmdline()]
    return relay


def test_death_during_each_request(zx, adapter):
    for moment in MOMENTS:
        adapter.handlers[moment] = lambda script, request: script.hang_up()
        told = []
        for line in SESSION:
            told.append(zx.send(line))
            if not told[-1]["success"] or told[-1].get("state") == "exited":
                break
        assert "exited with status 1.\\nThe script hung up." in repr(told[-1]), (moment, told)
        assert zx("status")["state"] in ("idle", "exited")
        adapter.handlers.clear()
        zx("delete --all")


def test_after_a_death_run_starts_again(zx, adapter, toy):
    relay_of(zx).kill()
    eventually(lambda: zx("status")["state"] == "exited")
    assert "killed by SIGKILL" in zx.fails("next", "no_program")["message"]
    assert pick(zx("run"), "breakpoint", "line") == (1, 3)


@pytest.mark.parametrize("way_out", ["kill", "shutdown"])
def test_silence_during_each_request_holds_up_neither_status_nor_the_way_out(zx, adapter, way_out):
    def run_session(driver):
        for line in SESSION:
            if not driver.send(line)["success"]:
                return

    adapter.handlers["disconnect"] = lambda script, request: script.hang_up()
    for moment in MOMENTS if way_out == "kill" else ["launch", "evaluate"]:
        silent = []
        adapter.handlers[moment] = lambda script, request, silent=silent: silent.append(request)
        with ThreadPoolExecutor() as pool:
            stuck = pool.submit(run_session, zx.another())
            eventually(lambda silent=silent: silent)
            relay, other = relay_of(zx.another()), zx.another()
            other(way_out)
            eventually(lambda relay=relay: not is_alive(relay.pid))
            assert stuck.exception(timeout=5) is None or way_out == "shutdown", moment
        del adapter.handlers[moment]
        zx.another()("delete --all")


def test_a_frozen_adapter(zx, toy):
    relay = relay_of(zx)
    freeze(relay)
    assert "restart" in zx.fails("print --timeout 0.1 line", "timeout")["hint"]
    assert pick(zx("status"), "state", "stop") == ("stopped", 1)
    relay.resume()
    assert zx("next")["line"] == 4, "the late answer is taken for no other"
    freeze(relay)
    assert zx("restart")["line"] == 3
    assert not is_alive(relay.pid)


def test_a_request_that_is_given_up_is_cancelled(zx, adapter):
    @adapter.on("initialize")
    def _(script, request):
        script.capabilities["supportsCancelRequest"] = True
        script.as_usual(request)

    adapter.handlers["evaluate"] = lambda script, request: None
    zx("launch toy.txt -b toy.txt:3")
    zx.fails("print --timeout 0.1 line", "timeout")
    [cancel] = eventually(lambda: adapter.script.requests("cancel"))
    assert cancel["arguments"] == {"requestId": adapter.script.requests("evaluate")[0]["seq"]}


def test_a_pause_that_is_ignored(zx, adapter, toy):
    adapter.handlers["pause"] = lambda script, request: script.answer(request)
    zx("continue --timeout 0")
    assert pick(zx.fails("pause --timeout 0.1", "timeout"), "state", "hint") == ("running", "`kill` ends it.")


def test_a_program_does_not_outlive_the_adapter_that_launched_it(zx, adapter):
    """It is in a process group of its own, as debuggers put it, so nothing but its pid leads to it."""
    start = "import subprocess; print(subprocess.Popen(['sleep', '600'], process_group=0).pid, file=open('pid', 'w'))"
    wrapper = f"{start}; import sys, runpy; sys.argv = sys.argv[1:]; runpy.run_path(sys.argv[0])"
    adapter.configure([*RELAY[:2], "-c", wrapper, RELAY[-1], str(adapter.port)])
    zx("launch toy.txt -b toy.txt:3")
    program = int((zx.directory / "pid").read_text())
    with subprocess.Popen(["sleep", "600"]) as bystander:
        try:
            for pid in (bystander.pid, program):
                adapter.script.event("process", name="toy", systemProcessId=pid)
            eventually(lambda: zx("status")["processes"][0].get("pid") == program)
            relay_of(zx).kill()
            eventually(lambda: not is_alive(program))
            assert bystander.poll() is None, "a pid that is not the adapter's child is not ours to end"
        finally:
            bystander.kill()
