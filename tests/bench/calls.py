"""What one command costs."""

import re
from pathlib import Path

from harness import Row, call, medians, ms, one_shot, ratio_row, session, timed

_REPL_FIGURE = re.compile(r"(.+?) +([\d.]+) ms .* of (.+) \(([\d.]+) ms\); target ([\d.]+)x")
_DEADLOCK = """\
import threading
lock = threading.Lock()
lock.acquire()
for _ in range(200):
    threading.Thread(target=lambda: lock.acquire()).start()
print("stuck", flush=True); lock.acquire()
"""


def calls():
    """One-shot `print`, `stack` and `next`."""

    def dbga(*arguments):
        return lambda: call("dbga", "session", *arguments)[0]

    def floor():
        return call("python", "-c", "pass")[0]

    with session() as ours:
        ours.run("launch again.py -b orders.py:26")
        dbga("start", "--break-at", "orders.py:26", "again.py")()
        try:
            looks = medians(
                31,
                floor=floor,
                print=lambda: one_shot("print subtotal", value="67.0"),
                stack=lambda: one_shot("stack", thread=1),
                dbga_print=dbga("eval", "--expr", "subtotal"),
                dbga_stack=dbga("inspect"),
            )
            steps = medians(31, floor=floor, next=lambda: one_shot("next", state="stopped"), dbga_next=dbga("step"))
        finally:
            dbga("release")()
    for name, took, most in (("print", looks, 1.25), ("stack", looks, 1.25), ("next", steps, 1.5)):
        yield ratio_row(f"One-shot `{name}`", took[name], "`python -c pass`", took["floor"], most, took[f"dbga_{name}"])


def prompt():
    """The REPL's start, and a step on its screen."""
    for line in call("python", Path(__file__).with_name("repl.py"))[1].decode().splitlines():
        what, ours, name, theirs, most = _REPL_FIGURE.fullmatch(line).groups()
        yield ratio_row(f"REPL: {what}", float(ours) / 1000, name, float(theirs) / 1000, float(most))


def trace():
    """Two expressions at each turn of a loop."""
    hits = 1000
    with session() as ours:
        ours.run("launch count.py --stop-on-entry")

        def table():
            assert ours.run(f"trace --hits {hits} --timeout 120 3 i, total")["total"] == hits

        rate = hits / medians(3, table=lambda: timed(table))["table"]
    yield Row("`trace`, two expressions", f"{rate:,.0f} hits/s", "", "300 hits/s", rate >= 300)


def hang():
    """Explaining a deadlock."""
    Path("deadlock.py").write_text(_DEADLOCK)
    with session() as ours:
        ours.run("launch deadlock.py --until-output stuck --timeout 60")

        def explain():
            seconds = timed(lambda: [ours.run(line) for line in ("pause", "stack --all")])
            ours.run("continue --timeout 0")
            return seconds

        seconds = medians(5, explain=explain)["explain"]
    yield Row("`pause` and `stack --all`, 200 threads in a lock", ms(seconds), "", "1 s", seconds <= 1)
