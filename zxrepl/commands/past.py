"""Looking back: at this session's earlier stops, or at those of an open reproducer."""

import contextlib
import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from zxrepl.commands.budget import cut, largest, page, shown
from zxrepl.commands.call import Call, handles, needs_the_present
from zxrepl.commands.report import run_report, stop_report
from zxrepl.engine.past import PastInspector, find_value
from zxrepl.engine.snapshots import read_recording
from zxrepl.engine.stops import Stop, Value
from zxrepl.language import limits, replies
from zxrepl.language.errors import Failure
from zxrepl.language.spec import Effect

_PAST_BYTES = len(',"past":true')
_SHOW_THE_STOP = frozenset(
    "context threads process thread frame up down stack backtrace list ll locals print scopes variables value "  # noqa: SIM905
    "display undisplay get-state".split()
)
_NEED_NO_PROGRAM = frozenset({"history", "back", "forward", "visit", "reproducer open", "output", "breakpoints"})
_NEED_THE_PRESENT = frozenset({"registers", "modules", "raw", "dap"})


async def perform(call: Call, handle: Callable[[Call], Awaitable[Mapping[str, Any]]]) -> Mapping[str, Any]:
    """Run any command for a client that is looking at the past."""
    command, client = call.invocation.command, call.client
    if command.name in _SHOW_THE_STOP:
        call.budget -= _PAST_BYTES
        reply = await handle(call)
        return {**reply, "past": True} if call.is_in_past else reply
    if command.effect is Effect.MOVES and client.recording:
        return await _play(call)
    if command.effect is Effect.MOVES:
        return await _in_the_present(call, handle)
    if command.name in _NEED_THE_PRESENT or (client.recording and command.name not in _NEED_NO_PROGRAM):
        raise needs_the_present(call)
    return await handle(call)


async def _in_the_present(call: Call, handle: Callable[[Call], Awaitable[Mapping[str, Any]]]) -> Mapping[str, Any]:
    client, before, seq = call.client, replace(call.client), call.session.events.seq
    client.visit(None)
    try:
        return await handle(call)
    except Failure:
        if call.session.events.seq == seq:
            vars(client).update(vars(before))
        raise


async def _play(call: Call) -> replies.RunReport:
    """What a command that would move the program means in a reproducer."""
    name, arguments, here = call.invocation.command.name, call.invocation.arguments, call.client.visiting
    later = _stops(call)[_position(call) + 1 :]
    if name in ("wait", "pause"):
        return await _show(call, here)
    if name in ("next", "step", "nexti", "stepi") and not (arguments.get("until") or arguments.get("until_changed")):
        return await forward(call, arguments["times"] or 1)
    if name == "continue":
        later = [stop for stop in later if stop.reason != "step"]
    elif name == "finish" and here:
        later = [stop for stop in later if stop.thread.id == here.thread.id and _depth(stop) < _depth(here)]
    else:
        raise needs_the_present(call)
    return await (_show(call, later[0]) if later else forward(call, len(_stops(call))))


def _depth(stop: Stop) -> int:
    stack = stop.stacks.get(stop.thread.id)
    return stack.total or len(stack.frames) if stack else 0


def _stops(call: Call) -> list[Stop]:
    return call.client.recording.stops if call.client.recording else list(call.session.stops)


def _present_stop(call: Call) -> Stop | None:
    return call.session.run.stop if call.session.run and not call.client.recording else None


def _position(call: Call) -> int:
    """The index of the stop that is being looked at; one beyond the last if the program has gone on since."""
    stops, stop = _stops(call), call.client.visiting or _present_stop(call)
    if stop is None:
        return len(stops)
    return stops.index(stop) if stop in stops else -1


async def _show(call: Call, stop: Stop | None) -> replies.RunReport:
    """Look at a stop; or with none, at whatever came after the last."""
    client, run = call.client, call.session.run
    is_present = not client.recording and stop in (None, _present_stop(call))
    client.visit(None if is_present else stop)
    if is_present:
        if run and run.inspector:
            return await stop_report(call, run.inspector, run.inspector.stop.place, whole=True)
        return await run_report(call, run, ask=False) if run else {"state": "idle"}
    if stop is None:
        assert client.recording and client.recording.ending
        return {**client.recording.ending, "past": True}
    report = await stop_report(call, PastInspector(stop), stop.place, whole=True)
    if stop.output and client.recording:
        report["output"] = stop.output
    return {**report, "past": True}


@handles("back")
async def back(call: Call, count: int) -> replies.RunReport:
    stops, position = _stops(call), _position(call)
    if position <= 0:
        is_forgotten = stops and stops[0].number > 1
        raise _forgotten(stops) if is_forgotten else Failure("not_found", "There is no earlier stop.")
    return await _show(call, stops[max(position - count, 0)])


@handles("forward")
async def forward(call: Call, count: int) -> replies.RunReport:
    stops, position, recording = _stops(call), _position(call), call.client.recording
    has_an_after = recording.ending is not None if recording else _present_stop(call) is None
    last = len(stops) - (not has_an_after)
    if position >= last:
        if recording:
            raise Failure("not_captured", "The recording ends here.", "`back` and `visit` go to its earlier stops.")
        raise Failure("not_found", "This is the present.", "`next` and `continue` move the program on.")
    wanted = min(position + count, last)
    return await _show(call, stops[wanted] if wanted < len(stops) else None)


@handles("visit")
async def visit(call: Call, number: int) -> replies.RunReport:
    stops = _stops(call)
    for stop in stops:
        if stop.number == number:
            return await _show(call, stop)
    if stops and number < stops[0].number:
        raise _forgotten(stops)
    raise Failure("not_found", f"There is no stop {number}.", "`history` lists them.")


def _forgotten(stops: list[Stop]) -> Failure:
    message = f"Stops before {stops[0].number} are no longer kept."
    return Failure("not_captured", message, "`reproducer generate` and `reproducer open` reach all in the journal.")


@handles("history")
async def history(call: Call, expression: str | None, start: int | None) -> replies.History:
    present, now = _present_stop(call), None
    if expression and present and present.place and call.session.run and call.session.run.inspector:
        with contextlib.suppress(Failure):
            now = await call.session.run.inspector.evaluate(present.place, expression.strip())
    stops = [stop for stop in _stops(call) if stop.number >= (start or 0)]
    listed = [_describe(call, stop, expression, now if stop is present else None) for stop in stops]

    def again(first: int) -> str:
        return f"history --start {first}" + (f" -- {expression.strip()}" if expression else "")

    def latest(count: int) -> replies.History:
        reply = replies.History(stops=listed[len(listed) - count :])
        return cut(reply, again(listed[0]["stop"])) if count < len(listed) else reply

    if start is None:
        return largest(latest, len(listed), call.budget)
    return page(
        lambda some: replies.History(stops=some), listed, call.budget, lambda count: again(listed[count]["stop"])
    )


def _describe(call: Call, stop: Stop, expression: str | None, now: Value | None) -> replies.PastStop:
    frame = stop.place
    described = cast(replies.PastStop, {"stop": stop.number, **(call.place(frame) if frame else {})})
    if expression and frame and (value := now or find_value(frame, expression)):
        described["value"] = shown(value, limits.REPORT_VALUE_CHARS)
    return described


@handles("reproducer open")
async def open_reproducer(call: Call, file: str) -> replies.RunReport:
    path, outside = os.path.normpath(os.path.join(call.cwd, file)), call.session.outside
    recording = read_recording(outside, path, await outside.ask("reproducer", path=path))
    if not (recording.stops or recording.ending):
        raise Failure("not_captured", f"{file} has no stop to look at.", "`zxrepl --replay` shows its commands.")
    call.client.recording = recording
    return await _show(call, next(iter(recording.stops), None))


@handles("reproducer close")
async def close_reproducer(call: Call) -> replies.RunReport:
    """The daemon has let the reproducer go already, so this says what the client has come back to."""
    call.client.visit(None)
    return await run_report(call, call.session.run, ask=False) if call.session.run else {"state": "idle"}
