"""Breakpoints, watchpoints and catches."""

import signal
from typing import cast

from zxrepl.commands.budget import clip
from zxrepl.commands.call import Call, handles
from zxrepl.commands.places import breakpoint_at, find_file
from zxrepl.engine.breakpoints import Breakpoint
from zxrepl.language import limits, replies
from zxrepl.language.arguments import misuse
from zxrepl.language.errors import Failure
from zxrepl.language.locations import parse_location, split_condition


def describe(call: Call, breakpoint: Breakpoint, *, with_code: bool = False) -> replies.Breakpoint:
    path, line = breakpoint.path or breakpoint.bound_path, breakpoint.line
    code = call.sources.line(path, line) if with_code else None
    described = {
        "id": breakpoint.key,
        "function": breakpoint.function,
        "watch": breakpoint.watch,
        "reads": breakpoint.reads or None,
        "native_id": breakpoint.data and breakpoint.data[1],
        "file": path and call.relative(path),
        "line": line,
        "requested_line": breakpoint.requested_line if breakpoint.requested_line != line else None,
        "code": code and clip(code.strip(), limits.SOURCE_LINE_CHARS),
        "verified": breakpoint.verified,
        "hits": None if with_code else breakpoint.hits,
        "condition": breakpoint.condition,
        "hit": breakpoint.from_hit,
        "log": breakpoint.log,
        "temporary": breakpoint.temporary or None,
        "enabled": None if breakpoint.enabled else False,
        "message": breakpoint.message,
    }
    return cast(replies.Breakpoint, {key: value for key, value in described.items() if value is not None})


def describe_surprises(expected: dict[Breakpoint, int | None]) -> list[str]:
    """For breakpoints that get no reply of their own, given the line where each was thought to be."""
    moved = [
        each for each, line in expected.items() if each.requested_line and each.line not in (line, each.requested_line)
    ]
    return [f"Breakpoint {each.key} moved from line {each.requested_line} to {each.line}." for each in moved]


async def _install(call: Call, new: Breakpoint) -> replies.Breakpoint:
    breakpoint = call.session.add_breakpoint(new)
    try:
        await call.session.synchronise()
    except Failure:
        if breakpoint is new:
            call.session.remove_breakpoint(new)
        raise
    return describe(call, breakpoint, with_code=True)


@handles("break")
@handles("tbreak")
async def break_(
    call: Call, location: str, condition: str | None, hit: int | None, log: str | None
) -> replies.Breakpoint:
    new = await breakpoint_at(call, location)
    if new.function and call.session.live_run and call.run().live_processes():
        call.process().require("supportsFunctionBreakpoints", "break on a function by name", "Give FILE:LINE.")
    new.condition, new.from_hit, new.log = condition and condition.strip(), hit, log
    new.temporary = call.invocation.command.name == "tbreak"
    return await _install(call, new)


@handles("watch")
async def watch(call: Call, expression: str, reads: bool, condition: str | None, hit: int | None) -> replies.Breakpoint:
    if not condition:
        expression, condition = split_condition(expression)
    call.live()
    frame = await call.frame()
    process = frame.thread.process
    process.require("supportsDataBreakpoints", "watch data", f"`step --until-changed {expression}` finds the change.")
    found = await process.request("dataBreakpointInfo", {"name": expression, "frameId": frame.native_id})
    if not found.get("dataId"):
        raise Failure("evaluation", f"{expression} cannot be watched: {found.get('description', 'it has no address')}")
    new = Breakpoint(watch=expression, data=(process.number, found["dataId"]), reads=reads)
    new.condition, new.from_hit = condition, hit
    described = await _install(call, new)
    if not described["verified"]:
        await _remove(call, [new])
        raise Failure("adapter", f"The watch was refused: {new.message or 'no watch register may be free'}.")
    return described


@handles("breakpoints")
async def breakpoints(call: Call) -> replies.Breakpoints:
    return {"breakpoints": [describe(call, each) for each in call.session.breakpoints.listed()]}


async def _remove(call: Call, doomed: list[Breakpoint]) -> replies.Deleted:
    for each in doomed:
        call.session.remove_breakpoint(each)
    await call.session.synchronise()
    return {"deleted": [each.key for each in doomed]}


@handles("delete")
async def delete(call: Call, ids: list[int], everything: bool) -> replies.Deleted:
    if bool(ids) == everything:
        raise misuse(call.invocation.command, "`delete` needs either ids or `--all`.")
    table = call.session.breakpoints
    return await _remove(call, table.listed() if everything else [table.find(each) for each in dict.fromkeys(ids)])


@handles("clear")
async def clear(call: Call, location: str) -> replies.Deleted:
    file, line, function = parse_location(location)
    listed = call.session.breakpoints.listed()
    if function:
        doomed = [each for each in listed if each.function == function]
    else:
        on_line = [each for each in listed if each.path and line in (each.line, each.requested_line)]
        # By name first, since the file may be gone.
        doomed = [each for each in on_line if each.path in (file, f"{call.cwd}/{file}")]
        if not doomed:
            path = await find_file(call, file)
            doomed = [each for each in on_line if call.sources.is_same_file(each.path, path)]
    if not doomed:
        raise Failure(
            "not_found", f"There is no breakpoint at {location}.", "`breakpoints` lists them; `delete ID` takes an id."
        )
    return await _remove(call, doomed)


@handles("enable")
@handles("disable")
async def switch(call: Call, ids: list[int]) -> replies.Breakpoints:
    chosen = [call.session.breakpoints.find(each) for each in ids]
    for each in chosen:
        each.enabled = call.invocation.command.name == "enable"
        call.session.log_breakpoint("enabled" if each.enabled else "disabled", each)
    await call.session.synchronise()
    return {"breakpoints": [describe(call, each) for each in chosen]}


@handles("catch")
async def catch(call: Call, filters: list[str], ignore: bool) -> replies.Catches:
    catches, run = call.session.breakpoints.catches, call.session.live_run
    process = call.process() if run and run.live_processes() else None
    if filters[:1] == ["signal"]:
        if len(filters) < 2:
            raise misuse(call.invocation.command, "`catch signal` needs the signal's name.")
        if process:
            process.require("supportsSignals", "stop on a signal")
        catches.signals |= {_signal_name(name): not ignore for name in filters[1:]}
    elif filters in (["none"], ["default"]):
        catches.filters, catches.others_off = {}, filters == ["none"]
    elif filters:
        offered = [each["filter"] for each, _ in catches.states(process)] if process else filters
        if unknown := [name for name in filters if name not in offered]:
            raise Failure(
                "not_found", f"There is no filter `{unknown[0]}`.", f"There are: {', '.join(offered) or 'none'}."
            )
        catches.filters |= dict.fromkeys(filters, not ignore)
    await call.session.synchronise()
    states = catches.states(process) if process else (({"filter": name}, on) for name, on in catches.filters.items())
    reply: replies.Catches = {
        "filters": [
            {"name": each["filter"], "label": str(each.get("label", each["filter"])), "enabled": on}
            for each, on in states
        ]
    }
    if catches.signals:
        reply["signals"] = dict(catches.signals)
    if not process:
        reply["note"] = "A debugger's filters can be listed and checked only once it runs."
    return reply


def _signal_name(typed: str) -> str:
    name = "SIG" + typed.upper().removeprefix("SIG")
    if name not in signal.Signals.__members__:
        raise Failure("not_found", f"There is no signal {typed}.", "Name it as in `SIGUSR1`.")
    return name
