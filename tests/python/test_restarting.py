"""From the second restart on, an interpreter is waiting. It must never show."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
from support.driver import pick
from support.processes import eventually

SHOW = """
    import os, sys, helper
    print(helper.WORD, getattr(sys, "marker", None), os.getenv("COLOUR"), os.listdir("data"), sys.argv)
    print(sys.stdout.line_buffering, os.tcgetpgrp(0) == os.getpid(), input())
"""


def spare_of(zx):
    """The pid of the waiting interpreter."""
    state = zx("status")
    daemon, programs = psutil.Process(state["daemon_pid"]), [each["pid"] for each in state["processes"]]

    def find():
        spares = [each for each in daemon.children() if each.pid not in programs and "spare" in each.cmdline()]
        return spares and spares[0].status() == psutil.STATUS_SLEEPING and spares[0].pid

    return eventually(find)


def run(zx, line):
    """The pid that the program had, and what it printed."""
    zx(line)
    pid = zx("status")["processes"][0]["pid"]
    zx("input typed")
    first, second = zx("continue")["output"].splitlines()
    assert second == "True True typed"
    return pid, first


def test_a_warm_interpreter_is_used_only_when_a_fresh_one_would_be_the_same(zx, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    hook = packages / "hook.pth"
    hook.write_text("import sys; sys.marker = 1")
    program = zx.write("show.py", SHOW)
    zx.write("helper.py", "WORD = 'old'")
    zx.write("place/data/a", "")
    launch = f"launch show.py --cwd place --python {tmp_path}/env/bin/python -b 2"
    assert run(zx, launch)[1] == run(zx, "run")[1] == f"old 1 None ['a'] {[str(program)]}"

    spare = spare_of(zx)
    zx.write("helper.py", "WORD = 'edited'")
    program.write_text(program.read_text().replace(", sys.argv", ""))
    assert run(zx, "run") == (spare, "edited 1 None ['a']")

    spare_of(zx)
    os.rename("place", "elsewhere")
    zx.write("place/data/b", "")
    assert run(zx, "run")[1] == "edited 1 None ['b']"

    spare_of(zx)
    hook.write_text("import sys; sys.marker = 2")
    assert run(zx, "run")[1] == "edited 2 None ['b']"

    spare = spare_of(zx)
    assert run(zx, f"{launch} --env COLOUR=red")[1] == "edited 2 red ['b']"
    assert not psutil.pid_exists(spare)


def test_a_warm_interpreter_reports_a_syntax_error_and_spares_the_live_program(orders):
    orders("restart")
    spare_of(orders)
    source = Path("orders.py").read_text()
    orders.write("orders.py", "x = (")
    assert "SyntaxError" in orders.fails("restart", "launch_failed")["message"]
    assert orders.value("subtotal") == "67.0"
    orders.write("orders.py", source)
    assert pick(orders("restart"), "reason", "line") == ("breakpoint", 26)
