"""From a command to the first breakpoint."""

import os
import sys
import time

import psutil
from direct import adapter_on_stdio
from harness import call, medians, one_shot, ratio_row, session

_LAUNCH = "launch orders.py -b orders.py:26"


def start():
    """A first launch, a later one, and restarts."""
    with session() as ours:

        def leave():
            ours.run("shutdown")
            ours.close()

        def cold():
            leave()
            return one_shot(_LAUNCH, line=26)

        def with_daemon():
            leave()
            ours.run("status")
            return one_shot(_LAUNCH, line=26)

        def first_restart():
            cold()
            return one_shot("restart", line=26)

        def later_restart():
            first_restart()
            _wait_until_idle(ours.run("status")["daemon_pid"])
            seconds = one_shot("restart", line=26)
            leave()  # Or the next interpreter would be warming up during someone else's turn.
            return seconds

        took = medians(5, stock=_stock, dbga=_dbga, cold=cold, up=with_daemon, first=first_restart, later=later_restart)
    stock = "stock debugpy", took["stock"]
    yield ratio_row("No daemon to first breakpoint", took["cold"], *stock, 0.6, took["dbga"])
    yield ratio_row("Launch with the daemon up", took["up"], *stock, 0.45)
    yield ratio_row("`restart`, the first", took["first"], *stock, 0.35)
    yield ratio_row("`restart`, later ones (a warm interpreter)", took["later"], *stock, 0.2)


def _stock():
    began = time.perf_counter()
    with adapter_on_stdio(sys.executable, "-m", "debugpy.adapter") as adapter:
        adapter.run_to("orders.py", 26, program=os.path.abspath("orders.py"), console="internalConsole")
        return time.perf_counter() - began


def _dbga():
    try:
        return call("dbga", "session", "start", "--break-at", "orders.py:26", "orders.py")[0]
    finally:
        call("dbga", "session", "release")


def _wait_until_idle(daemon_pid):
    """As long as it takes to read a reply."""
    spent = None
    while spent != (spent := [each.cpu_times() for each in psutil.Process(daemon_pid).children()]):
        time.sleep(0.1)
