"""How a program starts, talks and ends."""

import contextlib
import re
import shlex

import psutil
import pytest
from support.driver import pick
from support.processes import eventually, is_alive, started_by

from conformance.language import Feature
from conformance.tour import PATIENCE, where
from zxrepl.adapters.standard import free_port

AWKWARD = ["", "two words", "it's", '"', "*", "$HOME", "--json", "a\\b", ">out", "é"]


def test_arguments_environment_and_exit_code(tour):
    elsewhere = tour.zx.directory / "else where"
    elsewhere.mkdir()
    ended = tour.launch("portrait", options="--cwd 'else where' --env 'TOUR_WORD=a= b'", arguments=AWKWARD)
    expected = "".join(f"[{each}]\n" for each in AWKWARD) + f"a= b {elsewhere}\nto stderr\n"
    assert pick(ended, "state", "exit_code", "signal", "output") == ("exited", 3, None, expected)
    assert tour.zx("output")["output"] == expected
    assert pick(tour.launch("killed"), "state", "exit_code", "signal") == ("exited", None, "SIGKILL")


def check_typed_input(tour, options):
    zx = tour.zx
    assert pick(tour.launch("echo", options=f"{options} --until-output Name"), "state", "output") == (
        "running",
        "Name? ",
    )
    zx("input Ada 'the' -x")
    assert zx("wait --until-output 'Hello.*\\n'")["output"] == "Hello Ada 'the' -x\n"
    zx("input --eof last")
    assert pick(zx("wait"), "exit_code", "output") == (0, "1 more\n")


def test_input_and_output(tour):
    check_typed_input(tour, "")
    check_typed_input(tour, "--no-tty")
    tour.zx.write("some lines", "Bo\none\ntwo\n")
    assert tour.launch("echo", options="--stdin 'some lines'")["output"] == "Name? Hello Bo\n2 more\n"
    report = tour.launch("noise")
    assert report["output"].endswith(f"line 2999\nred {tour.language.broken_byte}\n")
    whole = tour.zx("output --max-bytes 100000")["output"]
    assert whole.startswith("".join(f"line {n}\n" for n in range(3000)))


def test_a_crash_and_its_core_dump_stop_in_the_users_frame(tour):
    stop = tour.launch("crash")
    assert (stop["reason"], where(stop), stop["locals"]["code"]) == ("exception", tour.place("crash", "crash"), "7")
    assert re.search(tour.language.crash_type, stop["exception"]["type"])
    assert stop["exception"]["message"]
    assert tour.zx.value("code + 1") == "8"
    ended = tour.zx("continue")
    key, value = tour.language.crash_ending
    assert (ended["state"], ended.get(key)) == ("exited", value)
    check_core_dump(tour)


def check_core_dump(tour):
    zx = tour.zx
    if not tour.has(Feature.CORE):
        zx.write("core", "")
        zx.fails(tour.launch_line("crash", "--core core"), "unsupported")
        return
    core = tour.language.dump_core(tour.source, zx.directory)
    stop = tour.launch("crash", options=f"--core {shlex.quote(str(core))}")
    assert (stop["reason"], where(stop), stop["locals"]["code"]) == ("core", tour.place("crash", "crash"), "7")
    assert zx.value("code + 1") == "8"
    zx.fails("continue", "unsupported")
    assert zx("kill")["state"] == "exited"


def test_a_running_program(tour):
    zx = tour.zx
    assert pick(tour.launch("spin", options="--until-output 'spinning\\n'"), "state", "output") == (
        "running",
        "spinning\n",
    )
    zx.fails("next", "not_stopped")
    zx.fails("print 1", "not_stopped")
    assert zx("threads")["threads"][0]["state"] == "running"
    paused = zx("pause")
    assert pick(paused, "state", "reason", "thread") == ("stopped", "pause", 1)
    assert zx("pause")["stop"] == zx("wait")["stop"] == paused["stop"]
    assert zx("continue --timeout 0.05")["state"] == "running"
    assert zx(f"break {tour.at('tick')}")["verified"]
    assert (zx("wait")["reason"], where(zx("wait"))) == ("breakpoint", tour.place("tick", "tick"))

    state = zx("status")
    if not tour.has(Feature.DETACH_LAUNCHED):
        zx.fails("detach", "unsupported")
        assert zx("continue")["line"] == tour.line["tick"]
        return
    program = psutil.Process(state["processes"][0]["pid"])
    try:
        assert zx("detach")["state"] == "idle"
        zx("shutdown")
        eventually(lambda: not is_alive(state["daemon_pid"]))
        tour.assert_ticking()
    finally:
        program.kill()


def test_when_the_program_or_its_debugger_is_killed(tour):
    zx = tour.zx
    tour.launch("spin", "tick")
    state = zx("status")
    psutil.Process(state["processes"][0]["pid"]).kill()
    zx.send("continue")
    assert pick(zx("wait"), "state", "exit_code") == ("exited", None)

    assert zx(f"run {PATIENCE}")["line"] == tour.line["tick"]
    program = zx("status")["processes"][0]["pid"]
    for child in started_by(state["daemon_pid"]):
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.ppid() == state["daemon_pid"]:
                child.kill()
    eventually(lambda: zx("status")["state"] == "exited")
    assert pick(zx("status"), "note", "signal") != (None, None), "it says what died"
    eventually(lambda: not is_alive(program))

    assert zx(f"run {PATIENCE}")["line"] == tour.line["tick"]
    program = zx("status")["processes"][0]["pid"]
    psutil.Process(state["daemon_pid"]).kill()
    eventually(lambda: not is_alive(program))
    assert zx.another()(f"run {PATIENCE}")["line"] == tour.line["tick"]


@pytest.mark.having(Feature.ATTACH_PID)
def test_attaching_to_a_process(tour):
    zx = tour.zx
    process = tour.start(tour.language.command(tour.source), "spin")
    tour.assert_ticking()
    attach = f"attach {process.pid} --adapter {tour.language.adapter} {PATIENCE}"
    assert pick(zx(attach), "state", "reason", "thread") == ("stopped", "attach", 1)
    zx(f"break {tour.at('tick')}")
    assert where(zx("continue")) == tour.place("tick", "tick")
    zx.fails("restart", "unsupported")
    assert zx("detach")["state"] == "idle"
    tour.assert_ticking()
    zx(f"{attach} --no-stop")
    assert pick(zx("wait"), "reason", "line") == ("breakpoint", tour.line["tick"])
    zx("shutdown")
    tour.assert_ticking()


@pytest.mark.having(Feature.ATTACH_STUB)
def test_attaching_to_a_stub(tour):
    zx = tour.zx
    port = free_port()
    attach = f"attach 127.0.0.1:{port} {PATIENCE} {shlex.join(map(str, tour.language.attach_words(tour.source)))}"
    zx.fails(attach, "launch_failed")
    stub = tour.start(tour.language.stub_command(tour.source, port), "spin")
    eventually(
        lambda: any(each.laddr.port == port and each.status == "LISTEN" for each in psutil.net_connections()), 60
    )
    assert pick(zx(attach), "state", "reason") == ("stopped", "attach")
    assert where(zx(f"until {tour.at('tick')}")) == tour.place("tick", "tick")
    assert zx.value("n - n") == "0"
    assert zx("kill")["state"] == "exited"
    stub.wait(timeout=20)
