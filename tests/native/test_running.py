"""Signals, forks, late libraries and the like."""

import os
import shutil

from support.driver import PROGRAMS, pick
from support.processes import eventually


def test_signals_stop_if_they_are_fatal_or_asked_for(zx, launch, build, adapter):
    program = build("edges.c")
    launch(f"{program} -b {program.at('handled')} -- signals")
    assert pick(zx("next"), "reason", "line") == ("step", program.line["caught"])
    zx("catch signal RTMIN")  # gdb has another name for it.
    zx("catch signal USR1")
    caught = zx("continue")
    assert (caught["exception"]["type"], caught["line"]) == ("SIGUSR1", program.line["caught"])
    fatal = zx("continue")
    assert (fatal["exception"]["type"], fatal["line"], fatal["output"]) == (
        "SIGTERM",
        program.line["fatal"],
        "handled 2\n",
    )
    if adapter == "gdb":
        zx("raw generate-core-file core")
    assert pick(zx("continue"), "signal", "exit_code") == ("SIGTERM", None)
    if adapter == "gdb":
        assert launch(f"{program} --core core")["exception"]["type"] == "SIGTERM"


def test_a_stack_overflow(zx, launch, build):
    stop = launch(f"{build('edges.c')} -- overflow")
    assert (stop["exception"]["type"], stop["function"]) == ("SIGSEGV", "overflow")
    assert int(zx("print --frame 1 depth")["value"]) - int(zx("print --frame 31 depth")["value"]) == 30


def test_frames_watches_and_the_debuggers_own_commands(zx, launch, build):
    program = build("edges.c")
    launch(f"{program} -b {program.at('deepest')} -- calm")
    assert zx('print --frame 3 !strcmp(scene, "calm") + strlen(scene)')["value"] == "5", "no cast is needed"
    assert [zx(f"locals --frame {index}")["locals"]["n"] for index in (0, 1, 0, 2)] == ["1", "2", "1", "3"]
    old = zx("scopes")["scopes"][0]["ref"]
    zx("raw next")
    assert pick(zx("wait"), "stop", "reason", "line") == (2, "step", program.line["deepest"] + 2)
    zx.fails(f"variables {old}", "stale_ref")
    assert "bogus" in zx.fails("raw bogus", "adapter")["message"]

    zx(f"until {program.at('watched')}")
    zx.fails("watch cell + 1", "evaluation")
    zx("watch cell")
    zx("raw continue")
    assert pick(zx("wait"), "reason", "line", "note") == (
        "watchpoint",
        program.line["changed"],
        "cell changed from 1 to 2.",
    )
    assert zx("finish")["note"] == "The watch on cell has ended: its function returned."
    assert [each for each in zx("breakpoints")["breakpoints"] if "watch" in each] == []
    zx(f"until {program.at('changed')}")
    zx("watch --reads cell")
    assert pick(zx("continue"), "reason", "function", "note") == ("watchpoint", "fill", None)
    zx("delete --all")
    # 11 is also the number of SIGSEGV.
    assert pick(zx("continue"), "state", "exit_code", "signal") == ("exited", 11, None)


def test_a_condition_in_a_library_that_loads_late(zx, launch, build):
    program, plugin = build("edges.c"), build("plugin.c", "-g", "-shared", "-fPIC")
    assert not zx(f"break {plugin.at('triple')} if n == 3")["verified"]
    assert pick(launch(f"{program} -- plugin {plugin}"), "function", "locals") == ("triple", {"n": "3"})
    assert pick(zx("breakpoints")["breakpoints"][0], "verified", "hits") == (True, 1)
    assert "plugin" in [each["name"] for each in zx("modules")["modules"]]
    assert zx("continue")["exit_code"] == 0


def test_children_run_undebugged_and_an_exec_is_followed(zx, launch, build):
    program = build("edges.c")
    stop = launch(f"{program} -b fill -b {program.at('parent')} -- family")
    assert pick(stop, "breakpoint", "output") == (2, "child 2\nshell\n")
    assert pick(zx("continue"), "exit_code", "output") == (9, "parent 4\nreplaced\n")


def test_pausing_a_program_that_blocks_every_signal(zx, launch, build):
    program = build("edges.c")
    launch(f"{program} --until-output waiting -- deaf")
    reading = (True, program.line["reading"])
    eventually(lambda: zx("continue --timeout 0") and pick(zx("pause"), "blocked", "line") == reading)
    assert zx("next --timeout 0.05")["state"] == "running"
    zx("break factorial")
    zx("input x")
    assert pick(zx("wait"), "reason", "line") == ("step", program.line["read"])


def test_no_debug_information(zx, launch, build):
    stop = launch(f"{build('edges.c', '-g0')} -b fill -- calm")
    assert pick(stop, "function", "line", "callers") == ("fill", None, ["main"])
    assert "no debug information" in stop["note"]
    assert zx("disassemble --count 1")["instructions"][0]["address"] == stop["address"]
    assert "fill" not in zx("disassemble fill --count 1")["instructions"][0]["text"]
    zx.fails("disassemble 0x10", "evaluation")
    zx("delete --all")
    stripped = launch(f"{build('edges.c', '-s')} --stop-on-entry -- calm")
    assert (stripped["reason"], "no debug information" in stripped["note"]) == ("entry", True)
    assert zx("continue")["exit_code"] == 11


def test_the_program_has_its_callers_environment_and_no_more(zx, launch):
    """These variables would mislead the Python inside the debugger."""
    launch(f"{shutil.which('env')} --env PYTHONHOME=/nowhere --env SHELL=/no/shell --env 'ODD=a\nb'")
    seen = zx("output --max-bytes 1000000")["output"]
    assert all(f"\n{each}\n" in f"\n{seen}" for each in ("PYTHONHOME=/nowhere", "SHELL=/no/shell", "ODD=a\nb"))
    names = {line.partition("=")[0] for line in seen.splitlines()}
    assert f"PATH={os.environ['PATH']}\n" in seen
    assert not ({"LINES", "COLUMNS"} - os.environ.keys()) & names


def test_a_launch_that_fails(zx, launch, build, adapter):
    program = build("edges.c")
    launch(f"{program} -b fill -- calm")
    again = f"launch --replace --adapter {adapter}"
    zx.write("text", "words").chmod(0o755)
    assert "text" in zx.fails(f"{again} text", "launch_failed")["message"]
    shutil.copyfile(program.path, "copy")
    zx.fails(f"{again} copy", "permission")
    assert "not a core dump" in zx.fails(f"{again} {program} --core text", "launch_failed")["message"]
    for setting in ("sourceMap=3", "initCommands=help"):
        zx.fails(f"{again} {program} --set {setting}", "usage")
    assert zx.value("seed") == "1"
    mistaken = zx.send(f"""{again} {program} --timeout 120 --set 'initCommands=["bogus"]' -- calm""")
    assert "bogus" in mistaken.get("message", mistaken.get("note"))


def test_optimised_code_from_sources_that_have_moved(zx, launch, build):
    program = build("optimised.c", "-g", "-O2", f"-fdebug-prefix-map={PROGRAMS}=/built/here")
    stop = launch(f"""{program} --set 'sourceMap=[["/built/here", "{PROGRAMS}"]]' -b {program.at("print")}""")
    assert pick(stop, "file", "line") == (str(program.source), program.line["print"])
    assert stop["locals"]["name"] in ('"zx"', "<optimized out>", "<unreadable>"), "never a null that it is not"
