"""Floods of output, long sessions, and what recording them costs."""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
from harness import Row, call, medians, ms, ratio_row, session, timed

_STEPPING = "launch again.py -b orders.py:21"


def flood():
    """A program that prints 100 MB."""
    with session() as ours:
        ours.run("status")
        took = medians(2, plain=lambda: timed(_flood_a_terminal), ours=lambda: timed(_flood, ours))
    yield ratio_row("Program prints 100 MB", took["ours"], "to a drained terminal", took["plain"], 2)


def _flood(ours):
    reply = ours.run("launch flood.py --timeout 300")
    assert reply["output_dropped"] + len(reply["output"]) == 100_000_000
    assert len(json.dumps(reply, separators=(",", ":"))) <= 8192


def _flood_a_terminal():
    reader, terminal = os.openpty()
    with subprocess.Popen([sys.executable, "flood.py"], stdout=terminal), open(reader, "rb", buffering=0) as screen:
        os.close(terminal)
        with contextlib.suppress(OSError):
            while screen.read(1 << 16):
                pass


def memory():
    """The daemon's size, and the cost of a step, early and late in a session."""
    with session("old") as old, session("young") as young:
        old.run("launch orders.py -b 26")
        daemon = psutil.Process(old.run("status")["daemon_pid"])
        early = daemon.memory_info().rss / 1e6
        old.run("kill")
        old.run("delete --all")
        _flood(old)
        for each, steps in ((old, 10_000), (young, 100)):
            each.run(_STEPPING)
            _step(each, steps)
        late = daemon.memory_info().rss / 1e6
        took = medians(600, old=lambda: timed(_step, old), young=lambda: timed(_step, young))
    yield Row("Daemon memory at a stop", f"{early:.0f} MB", "", "35 MB", early <= 35)
    yield Row("Daemon memory after the flood and 10,000 steps", f"{late:.0f} MB", "", "60 MB", late < 60)
    yield ratio_row("Step 10,000, over the socket", took["old"], "step 100", took["young"], 1.1)


def _step(ours, steps=1):
    for _ in range(steps):
        assert ours.run("next")["state"] == "stopped"


def journal():
    """A step with the journal and without."""
    with session("on") as on, session("off") as off:
        on.run(_STEPPING)
        config = Path(os.environ["ZXREPL_CONFIG"])
        config.write_text("journal = false\n")
        off.run(_STEPPING)
        config.unlink()
        took = medians(2000, on=lambda: timed(_step, on), off=lambda: timed(_step, off))
    yield ratio_row("A step with the journal, over the socket", took["on"], "`journal = false`", took["off"], 1.05)


def reproducer():
    """The size of 1,000 steps, and the time to replay them."""
    with session() as ours:
        ran = timed(ours.run, _STEPPING) + timed(_step, ours, 1000)
        size = ours.run("reproducer generate steps.zxr")["bytes"] / 1000
    replayed = medians(3, replay=lambda: call("zxrepl", "--json", "--replay", "steps.zxr")[0])["replay"]
    yield Row("Reproducer of 1,000 steps", f"{size:.0f} KB", "", "300 KB", size < 300)
    yield Row("Replaying it", f"{ms(replayed)} ({replayed / ran:.2f}×)", f"the session {ms(ran)}", "1×", replayed < ran)
