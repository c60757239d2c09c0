"""The debugger, the program or the daemon is killed or frozen at an awkward moment."""

import contextlib
import os
import random
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.driver import pick
from support.processes import eventually, freeze, is_alive, started_by

from conformance.language import Feature
from conformance.tour import PATIENCE

ROUNDS = int(os.environ.get("ZXREPL_TEST_ROUNDS", "2"))


def test_when_everything_is_frozen(tour):
    zx = tour.zx
    tour.launch("spin", "tick")
    state = zx("status")
    for process in started_by(state["daemon_pid"]):
        freeze(process)
    assert "`evaluate`" in zx.fails("print --timeout 0.2 n", "timeout")["message"]
    assert zx("status")["state"] == "stopped"
    assert zx("kill")["state"] == "exited"
    eventually(lambda: not is_alive(state["processes"][0]["pid"]))
    assert zx(f"run {PATIENCE}")["line"] == tour.line["tick"]


def test_killed_at_any_moment(tour):
    zx, chance = tour.zx, random.Random(8)
    tour.launch("spin", "tick")
    daemon, journal = zx("status")["daemon_pid"], zx("reproducer status")["journal"]
    lines = [f"restart {PATIENCE}", "next", "finish", "stack", "continue", "locals"]
    for _ in range(ROUNDS):
        moment = os.path.getsize(journal) + chance.randrange(1, 6000)
        with ThreadPoolExecutor() as threads:
            replies = threads.submit(lambda: [zx.send(line) for line in lines])
            eventually(lambda: os.path.getsize(journal) > moment or replies.done())  # noqa: B023
            if victims := started_by(daemon):
                with contextlib.suppress(psutil.NoSuchProcess):
                    chance.choice(victims).kill()
            assert all(reply.get("error") != "timeout" for reply in replies.result()), replies.result()
        assert pick(zx(f"restart {PATIENCE}"), "reason", "line") == ("breakpoint", tour.line["tick"])


@pytest.mark.having(Feature.ATTACH_PID)
def test_an_attached_process_survives_the_daemon(tour):
    zx = tour.zx
    process = tour.start(tour.language.command(tour.source), "spin")
    tour.assert_ticking()
    zx(f"attach {process.pid} --adapter {tour.language.adapter} {PATIENCE} -b {tour.at('tick')}")
    assert zx("continue")["line"] == tour.line["tick"]
    daemon = zx("status")["daemon_pid"]
    debuggers = started_by(daemon)
    psutil.Process(daemon).kill()
    eventually(lambda: not any(is_alive(each.pid) for each in debuggers))
    tour.assert_ticking()
    assert process.poll() is None
