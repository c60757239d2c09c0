"""Breakpoints and steps, in the scene `sum`."""

import os

from support.driver import pick

from conformance.language import Feature
from conformance.tour import PATIENCE, Tour, build, where


def test_stepping(tour):
    zx = tour.zx
    entry = tour.launch("sum", options="--stop-on-entry")
    assert pick(entry, "reason", "stop", "thread", "file") == ("entry", 1, 1, str(tour.source))
    reached = zx(f"until {tour.at('call')}")
    assert (reached["reason"], where(reached)) == ("step", tour.place("total", "call"))
    assert zx("breakpoints")["breakpoints"] == []
    if zx("next --until i == 2")["line"] != tour.line["call"]:  # Some debuggers stop on the loop's heading.
        zx("next")

    entered = zx("step")
    if entered["line"] == tour.line["square"] - 1:  # Some debuggers stop on a function's heading.
        entered = zx("next")
    assert where(entered) == tour.place("square", "square")
    assert zx("context")["callers"][0].startswith(f"{tour.language.function('total')} ")
    assert pick(zx("next"), "reason", "changed", "locals") == ("step", {"result": "4"}, None)
    finished = zx("finish")
    assert where(finished) in (tour.place("total", "call"), tour.place("total", "add"))
    assert finished.get("returned") == ("4" if tour.has(Feature.RETURNED) else None)

    assert zx("step --until-changed sum")["note"] == "sum changed from 1 to 5."
    before = zx(f"until {tour.at('call')}")["stop"]
    assert pick(zx("next 1"), "stop", "line") == (before + 1, tour.line["add"])
    assert zx("next 2")["stop"] == before + 2

    zx(f"until {tour.at('print')}")
    over_the_library = zx("step")
    assert (where(over_the_library), over_the_library["output"]) == (tour.place("total", "printed"), "sum 30\n")
    assert pick(zx("next 100"), "state", "exit_code") == ("exited", 0)
    assert zx("pause") == zx("wait") == {"success": True, "state": "exited", "exit_code": 0}
    zx.fails("next", "no_program")


def test_breakpoints(tour):
    zx = tour.zx
    assert zx(f"break {tour.at('never')}")["verified"] is False
    zx(f"tbreak {tour.at('begin')}")
    zx(f"break {tour.at('add')} --hit 2 if i >= 1")
    assert pick(tour.launch("sum"), "reason", "breakpoint", "line") == ("breakpoint", 2, tour.line["begin"])
    assert pick(zx("continue"), "breakpoint", "line") == (3, tour.line["add"])
    assert zx.value("i") == "2"
    assert zx("continue")["locals"]["i"] == "3"
    listed = zx("breakpoints")["breakpoints"]
    assert [pick(each, "id", "verified", "hits") for each in listed] == [(1, True, 0), (3, True, 3)]
    zx("disable 3")
    assert pick(zx("continue"), "state", "exit_code", "unhit", "output") == ("exited", 0, [1], "sum 30\n")

    zx("delete --all")
    zx(f"break {tour.at('begin')}")
    assert pick(zx(f"run {PATIENCE}"), "thread", "line") == (1, tour.line["begin"])
    zx.fails(f"break {tour.at('begin').replace(':', ':999')}", "not_found")
    moved = zx(f"break {tour.at('comment')}")
    assert pick(moved, "verified", "line", "requested_line") == (True, tour.line["call"], tour.line["comment"])
    assert zx("continue")["breakpoint"] == moved["id"]
    assert zx(f"clear {tour.at('call')}")["deleted"] == [moved["id"]]

    logging = zx(f"break {tour.at('square')} --log 'n is {{n}}'")
    assert pick(zx("next"), "reason", "line", "output") == ("step", tour.line["add"], "n is 0\n")
    zx(f"delete {logging['id']}")

    broken = zx(f"break {tour.at('add')} if nonesuch > 1")
    stop = zx("continue")
    assert (stop["breakpoint"], stop["locals"]["i"]) == (broken["id"], "1")
    assert "nonesuch" in stop["note"]
    zx(f"delete {broken['id']}")

    by_name = f"break {tour.language.function('square')} if n == 3"
    if tour.has(Feature.FUNCTION_BREAKPOINTS):
        number = zx(by_name)["id"]
        assert pick(zx("continue"), "breakpoint", "function") == (number, tour.language.function("square"))
        assert zx.value("n") == "3"
    else:
        zx.fails(by_name, "unsupported")

    first = zx("status")["processes"][0]["pid"]
    assert pick(zx(f"restart {PATIENCE}"), "thread", "line") == (1, tour.line["begin"])
    assert zx("status")["processes"][0]["pid"] != first
    assert pick(zx("kill"), "state", "signal") == ("exited", "SIGKILL")


def test_trace_and_display(tour):
    zx = tour.zx
    tour.launch("sum", "begin")
    zx("display count * 2")
    traced = zx(f"trace --hits 3 {tour.at('add')} i, sum + part, nonesuch")
    assert traced["columns"] == ["i", "sum + part", "nonesuch"]
    assert [row[:2] for row in traced["rows"]] == [["0", "0"], ["1", "1"], ["2", "5"]]
    assert all(row[2].startswith("<error: ") and "nonesuch" in row[2] for row in traced["rows"])
    assert pick(traced, "line", "displays") == (tour.line["add"], {"count * 2": "10"})
    zx("undisplay 1")
    assert pick(zx(f"trace {tour.at('square')} n"), "state", "rows") == ("exited", [["3"], ["4"]])
    stops = [each["event"] for each in zx("events")["events"] if each["event"] in ("stopped", "exited")]
    assert stops == ["stopped", "stopped", "exited"]


def test_through_a_symbolic_link(tour):
    zx, real, link = tour.zx, tour.zx.directory / "real", tour.zx.directory / "link"
    real.mkdir()
    os.symlink("real", link)
    linked = Tour(zx, tour.language, build(tour.language, link))
    resolved = Tour(zx, tour.language, linked.source.resolve())
    assert where(linked.launch("sum", options=f"-b {resolved.at('begin')}")) == tour.place("total", "begin")
    zx("delete --all")
    assert zx(f"break {linked.at('add')}")["verified"]
    assert pick(zx("continue"), "breakpoint", "line") == (2, tour.line["add"])
    zx("delete --all")
    assert pick(zx("continue"), "state", "exit_code") == ("exited", 0)
