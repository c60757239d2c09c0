import re
import shutil

import psutil
import pytest
from support.driver import pick
from support.processes import eventually, freeze, is_alive, need


def start_waiting(start, path):
    """The program, blocked on its input."""
    process = start(path, "deaf")
    eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
    return process


def test_by_name_and_outliving_the_daemon(zx, start, build, adapter):
    program, name = build("edges.c"), f"e{zx.runtime.name}"
    process = start_waiting(start, shutil.copy(program.path, zx.directory / name))
    stop = zx(f"attach {name} --adapter {adapter} --timeout 120")
    assert pick(stop, "reason", "blocked", "line") == ("attach", True, program.line["reading"])
    assert zx.another(session="second").send(f"attach {process.pid} --adapter {adapter}")["error"] == "permission"
    zx(f"break {program.at('read')}")
    zx("watch handled")
    zx("continue --timeout 0")

    daemon = psutil.Process(zx("status")["daemon_pid"])
    helpers = daemon.children(recursive=True)
    daemon.kill()
    eventually(lambda: not any(is_alive(each.pid) for each in helpers))
    assert process.communicate("x\n", timeout=60)[0] == "waiting\nread\n", "its traps were taken out"
    assert process.returncode == 0


@pytest.mark.parametrize("adapter", ["lldb"], indirect=True)
def test_detaching_takes_a_watch_out(zx, start, build, adapter):
    process = start_waiting(start, build("edges.c"))
    zx(f"attach {process.pid} --adapter lldb --timeout 120")
    zx("watch handled")
    zx("detach")
    assert process.communicate("x\n", timeout=60)[0] == "waiting\nread\n"


def attach_to_gdbserver(zx, start, program, scene, options):
    stub = start(need(shutil.which("gdbserver"), "apt install gdbserver"), "--once", "127.0.0.1:0", program, scene)
    port = next(found[1] for line in stub.stdout if (found := re.match(r"Listening on port (\d+)", line)))
    return stub, zx(f"attach 127.0.0.1:{port} --program {program} --timeout 120 {options}")


@pytest.mark.parametrize("adapter", ["gdb"], indirect=True)
def test_gdbserver_while_its_program_runs(zx, start, build, adapter):
    attach_to_gdbserver(zx, start, build("edges.c"), "calm", "--adapter gdb")
    assert zx("until fill")["locals"] == {"seed": "1"}
    assert zx("continue")["exit_code"] == 11

    stub, _ = attach_to_gdbserver(zx, start, build("edges.c"), "ticking", "--adapter gdb --no-stop")
    program = psutil.Process(int(next(line for line in stub.stdout if line.strip().isdigit())))
    try:
        assert zx("pause")["reason"] == "pause"
        zx("continue --timeout 0")
        assert zx("threads")["threads"][0]["state"] == "running"
        assert zx("tbreak fill")["verified"]
        assert zx("wait")["function"] == "fill"
        zx("continue --timeout 0")
        zx("detach")
        eventually(lambda: program.status() == psutil.STATUS_SLEEPING)
    finally:
        program.kill()


@pytest.mark.parametrize("adapter", ["lldb"], indirect=True)
def test_lldb_works_with_gdbserver_or_says_that_it_cannot(zx, start, build, adapter):
    _, attached = attach_to_gdbserver(zx, start, build("edges.c"), "calm", "--adapter lldb")
    assert "--adapter gdb" in attached.get("note", "") or zx("until fill")["locals"] == {"seed": "1"}
    zx("kill")


def test_a_frozen_debugger_and_a_killed_program(zx, launch, build):
    launch(f"{build('edges.c')} -b fill -- calm")
    state = zx("status")
    for child in psutil.Process(state["daemon_pid"]).children():
        if "zxrepl-watchdog" not in child.cmdline():
            freeze(child)
    zx.fails("print --timeout 0.1 seed", "timeout")
    assert zx("kill")["state"] == "exited"
    eventually(lambda: not is_alive(state["processes"][0]["pid"]))

    zx("run --timeout 120")
    psutil.Process(zx("status")["processes"][0]["pid"]).kill()
    zx.send("next")  # It is refused if the kill has been noticed already.
    assert pick(zx("wait"), "state", "note") == ("exited", None), "the debugger is not blamed"
