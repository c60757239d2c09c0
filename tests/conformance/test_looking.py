"""Stacks and values."""

import re

import pytest
from support.driver import pick

from conformance.language import Feature
from conformance.tour import where


def test_stack_and_values(tour):
    zx, language = tour.zx, tour.language
    zx(f"break {tour.at('square')} if n == 3")
    stop = tour.launch("sum")
    assert (where(stop), stop["locals"]["n"]) == (tour.place("square", "square"), "3")
    assert stop["callers"][0] == f"{language.function('total')} {tour.source}:{tour.line['call']}"
    assert "n * n" in stop["code"]
    frames = zx("stack")["frames"]
    assert [where(each) for each in frames[1:3]] == [tour.place("total", "call"), tour.place("main", "total")]
    assert zx("threads")["threads"][0]["id"] == 1
    assert pick(zx("status"), "state", "adapter") == ("stopped", language.adapter)
    assert zx("list --count 1")["lines"][0].strip() == stop["code"]
    assert "square" in zx("ll")["lines"][0]

    zx.fails("print sum + count", "evaluation")
    assert where(zx("up")) == tour.place("total", "call")
    names = zx("locals")["locals"]
    assert pick(names, "count", "sum", "i") == ("5", "5", "3")
    assert re.fullmatch("['\"]zx['\"]", names["name"])
    assert re.search(r"x\W+3\W+y\W+4", names["point"]), "a struct shows its fields"
    assert zx("locals --frame 0")["locals"]["n"] == "3"
    assert zx("locals")["locals"] == names
    assert zx.value("sum + point.y * 2") == "13"
    assert "nonesuch" in zx.fails("print nonesuch", "evaluation")["message"]
    point = zx("print --depth 1 point")
    assert "Point" in point["type"]
    assert [pick(each, "name", "value") for each in point["children"]] == [("x", "3"), ("y", "4")]
    scoped = [each for scope in zx("scopes")["scopes"][:2] for each in zx(f"variables {scope['ref']}")["variables"]]
    assert {"count", "sum"} <= {each["name"] for each in scoped}

    assert zx("set point.x = count + 1")["value"] == "6"
    assert zx.value("point.x") == "6"
    zx.fails("set nonesuch.x = 1", "evaluation")
    zx("down")
    assert zx("set n = 10")["value"] == "10"
    if tour.has(Feature.CALLS):
        zx(f"break {tour.at('square')}")
        assert zx.value(language.call("square", "6")) == "36", "a breakpoint does not stop a call"
        assert pick(zx("status"), "state", "stop") == ("stopped", 1)
        assert zx.value("n") == "10"
    zx("next")
    zx.fails(f"variables {point['ref']}", "stale_ref")
    zx("delete --all")
    assert zx("continue")["output"] == "sum 121\n"


def test_huge_values_and_a_deep_stack(tour):
    zx = tour.zx
    stop = tour.launch("monsters", "bottom")
    assert stop["locals"]["small"] == "7"
    assert {"text", "numbers", "cycle"} <= zx("locals")["locals"].keys()
    text = zx("print text")
    assert "xxxxxxxx" in text["value"]
    assert text["truncated"]
    assert "xxxxxxxx" in zx(text["more"])["text"]
    page = zx(f"variables {zx('print numbers')['ref']} --start 500000 --count 2")
    assert [each["value"] for each in page["variables"]] == ["500000", "500001"]
    assert "500000" in page["variables"][0]["name"]
    assert page["total"] >= 1_000_000
    assert zx(page["more"])["variables"][0]["value"] == "500002"
    assert zx("print --depth 4 cycle")["children"]
    stack = zx("stack")
    assert len(stack["frames"]) == 20
    assert zx(stack["more"])["frames"][0]["index"] == 20
    assert zx("print --frame 4001 depth")["value"] == "4000"
    assert zx("finish")["function"] == tour.language.function("dive")


@pytest.mark.having(Feature.CALLS)
def test_a_call_that_never_returns(tour):
    zx = tour.zx
    tour.launch("sum", "print")
    failure = zx.fails(f"print --timeout 0.5 {tour.language.call('forever')}", "timeout")
    if tour.has(Feature.STUCK_CALLS):
        assert zx.value("sum") == "30"
        assert pick(zx("continue"), "exit_code", "output") == (0, "sum 30\n")
    else:
        assert "restart" in failure["hint"]
        assert zx("restart --timeout 120")["line"] == tour.line["print"]
