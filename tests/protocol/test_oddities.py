"""Adapters that bend the protocol: odd orders, rubbish and floods."""

import json
import sys

import pytest
from support.driver import pick
from support.processes import eventually
from support.scripted import RELAY

from zxrepl.dap.framing import encode


def test_unknown_and_malformed_messages_are_passed_over(zx, adapter, toy):
    toy.write(b"A banner, and then an empty header\r\n\r\n")
    toy.event("vendorSockets", ports=[None])
    toy.send({"type": "event", "event": "thread", "body": None})
    toy.send({"type": "response", "request_seq": 9999, "success": True})
    toy.send({"type": "news"})
    for event in ("thread", "breakpoint", "process", "capabilities", "output", "module"):
        toy.event(event, threadId="x", breakpoint=3, systemProcessId=[], capabilities=1, output=None, category=[])
    toy.event("breakpoint", reason="changed", breakpoint={"id": 3, "line": "three", "source": 1})
    assert not toy.ask("vendorQuestion")["success"]
    toy.received.pop()  # The schema has no name for the response.

    @adapter.on("evaluate")
    def _(script, request):
        response = {"seq": 0, "type": "response", "request_seq": request["seq"], "success": True}
        text = json.dumps({**response, "body": {"result": "größe €", "type": None}}, ensure_ascii=False).encode()
        for byte in b"content-length: %d\r\nX-Other: 1\r\n\r\n%s" % (len(text), text):
            script.write(bytes([byte]))
        script.answer(request, result="a second answer")

    assert zx.value("x") == "größe €"
    assert pick(zx("next"), "stop", "line") == (2, 4)


RUBBISH = [None, 7, "text", [None, 7, [], {}], [{"id": "x", "name": 1, "source": [], "line": {}}]]
RUBBISH += [[{"id": 1, "name": "n", "source": {"path": 1}, "variablesReference": "2", "presentationHint": "odd"}]]


@pytest.mark.parametrize(
    ("command", "field"),
    [
        ("threads", "threads"),
        ("stackTrace", "stackFrames"),
        ("scopes", "scopes"),
        ("variables", "variables"),
        ("setBreakpoints", "breakpoints"),
        ("evaluate", "result"),
    ],
)
def test_rubbish_in_an_answer_is_never_an_internal_error(zx, adapter, toy, command, field):
    for line, rubbish in enumerate(RUBBISH, 20):
        adapter.handlers[command] = lambda script, request, rubbish=rubbish: script.answer(request, **{field: rubbish})
        for typed in ("next", "threads", "stack --all", "locals", "print x", "raw x", f"break toy.txt:{line}"):
            zx.send(typed)
    adapter.handlers.clear()
    assert zx("restart")["line"] == 3


def test_a_stop_with_no_thread_and_no_frames(zx, adapter):
    adapter.handlers["configurationDone"] = lambda script, request: (
        script.answer(request),
        script.event("stopped", reason="entry"),
    )
    adapter.handlers["stackTrace"] = lambda script, request: script.refuse(request, "Unable to produce stack trace")
    stop = zx("launch toy.txt")
    assert pick(stop, "state", "reason", "thread", "note") == ("stopped", "entry", 1, "Unable to produce stack trace")
    frame = {"id": 1, "name": "_start", "line": 0, "column": 0, "instructionPointerReference": "0x10"}
    adapter.handlers["stackTrace"] = lambda script, request: script.answer(request, stackFrames=[frame])
    zx("continue --timeout 0")
    assert pick(zx("pause"), "function", "file", "address") == ("_start", None, "0x10")


def test_a_late_answer_never_overwrites_a_newer_stop(zx, adapter, toy):
    @adapter.on("continue")
    def _(script, request):
        script.event("continued", threadId=1)
        script.stop("breakpoint", 3)
        script.answer(request)

    assert pick(zx("continue"), "state", "stop") == ("stopped", 2)
    assert zx("status")["state"] == "stopped"

    @adapter.on("continue")
    def _(script, request):
        script.running = True
        stopped = {"type": "event", "event": "stopped", "body": {"reason": "pause", "threadId": 1}}
        script.write(encode(stopped) + encode({"type": "event", "event": "continued", "body": {"threadId": 1}}))
        script.answer(request)

    assert zx("continue --timeout 0")["state"] == "running"
    assert pick(zx("pause"), "reason", "stop") == ("pause", 3)


def test_a_pause_that_is_called_a_signal(zx, adapter, toy):
    adapter.handlers["pause"] = lambda script, request: (
        script.stop("exception", description="signal SIGSTOP"),
        script.answer(request),
    )
    zx("continue --timeout 0")
    assert pick(zx("pause"), "reason", "exception") == ("pause", None)


def test_a_refused_move_leaves_the_stop_standing(zx, adapter, toy):
    for move in ("continue", "next"):
        adapter.handlers[move] = lambda script, request: script.refuse(request, "Not now.")
        assert pick(zx.fails(move, "adapter"), "message", "state") == ("Not now.", "stopped")
        assert zx.value("line") == "3"


def test_a_move_made_behind_our_back_is_a_new_stop(zx, adapter, toy):
    ref = zx("scopes")["scopes"][0]["ref"]

    @adapter.on("evaluate")
    def _(script, request):
        script.stop("step", 9)
        script.answer(request, result="stepped", variablesReference=0)

    assert zx("raw step")["output"] == "stepped"
    assert pick(zx("wait"), "stop", "line") == (2, 9)
    zx.fails(f"variables {ref}", "stale_ref")


def test_threads_that_stop_and_go_one_by_one(zx, adapter, toy):
    adapter.handlers["continue"] = lambda script, request: script.answer(request, allThreadsContinued=False)
    zx("continue --timeout 0")
    for thread in (1, 2):
        toy.stop("breakpoint", 3, thread, allThreadsStopped=False)
    toy.event("continued", threadId=7, allThreadsContinued=False)
    toy.ask("runInTerminal")  # Once this is answered, all before it has been heard.
    assert [zx("wait")["thread"], zx("continue")["thread"], zx("continue --timeout 0")["state"]] == [1, 2, "running"]
    assert sorted(each["arguments"]["threadId"] for each in toy.requests("continue")[1:]) == [1, 2]


@pytest.mark.parametrize("pages", [True, False], ids=["pages", "ignores paging"])
def test_collections(zx, adapter, toy, pages):
    items = [{"name": str(index), "value": str(index)} for index in range(120)]
    named = [{"name": "length", "value": "120"}]
    adapter.handlers["evaluate"] = lambda script, request: script.answer(
        request, result="[…]", variablesReference=50, indexedVariables=120, namedVariables=1
    )

    @adapter.on("variables")
    def _(script, request):
        asked = request["arguments"]
        page = named if asked["filter"] == "named" else items[asked["start"] :][: asked["count"]]
        script.answer(request, variables=page if pages else items + named)

    reply, seen = {"more": f"variables {zx('print list')['ref']}"}, []
    while "more" in reply:
        reply = zx(reply["more"])
        seen += reply["variables"]
    assert seen == items + named


@pytest.mark.parametrize(
    "order",
    ["terminated output exited", "exited output terminated", "terminated output", "output exited hang_up"],
)
def test_the_end_in_any_order(zx, toy, order):
    zx("continue --timeout 0")
    for step in order.split():
        bodies = {"output": {"category": "stdout", "output": "last\n"}, "exited": {"exitCode": 5}}
        toy.hang_up() if step == "hang_up" else toy.event(step, **bodies.get(step, {}))
    code = 5 if "exited" in order else None
    assert pick(zx("wait"), "state", "exit_code", "output", "note") == ("exited", code, "last\n", None)


def test_floods(zx, adapter):
    shout = f"{sys.executable} -IS -c \"import os; [os.write(2, b'x' * 5000) for _ in range(1000)]\""
    adapter.configure(["sh", "-c", f'{shout}; exec "$@"', "sh", *RELAY, str(adapter.port)])
    assert zx("launch toy.txt -b toy.txt:3")["line"] == 3
    script = adapter.script
    zx("continue --timeout 0")
    for _ in range(100):
        script.event("output", category="stdout", output="y" * 99_999 + "\n")
    for thread in range(100, 1600):
        script.event("thread", reason="started", threadId=thread)
        script.event("thread", reason="exited", threadId=thread)
    script.stop("breakpoint", 3)
    stop = zx("wait")
    assert (stop["line"], stop["output_dropped"] + len(stop["output"])) == (3, 10_000_000)
    assert len(zx("threads")["threads"]) == 1
    assert "stopped" in [each["event"] for each in zx("events")["events"][:3]]

    huge = "z" * 5_000_000
    adapter.handlers["evaluate"] = lambda script, request: script.answer(request, result=huge)
    assert zx("print x")["truncated"]
    script.write(b"Content-Length: 999999999999\r\n\r\n")
    eventually(lambda: zx("status")["state"] == "exited")
    assert "over the limit" in zx.fails("print x", "no_program")["message"]
