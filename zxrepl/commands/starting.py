"""Starting and ending programs."""

import itertools
import re
from collections.abc import Awaitable, Callable
from typing import Any

from zxrepl.commands.breaking import describe_surprises
from zxrepl.commands.call import Call, handles, no_program
from zxrepl.commands.moving import continue_, pause_program
from zxrepl.commands.places import breakpoint_at
from zxrepl.commands.report import run_report
from zxrepl.commands.waiting import report_when_settled
from zxrepl.dap.framing import Json
from zxrepl.engine.breakpoints import Breakpoint
from zxrepl.engine.run import Run
from zxrepl.engine.session import Start
from zxrepl.language.arguments import misuse
from zxrepl.language.errors import Failure
from zxrepl.language.locations import split_condition
from zxrepl.language.replies import RunReport


@handles("launch")
async def launch(call: Call, capture: bool, **arguments: Any) -> RunReport:
    if not (arguments["program"] or arguments["module"] or arguments["config"]):
        raise misuse(call.invocation.command, "`launch` needs PROGRAM, `-m MODULE` or `--config NAME`.")
    was_capturing = call.session.is_capturing
    call.session.is_capturing |= capture
    try:
        return await _start_anew(call, **arguments)
    except Failure:
        call.session.is_capturing = was_capturing
        raise


@handles("attach")
@handles("connect")
async def _start_anew(
    call: Call, breaks: list[str], replace: bool, timeout: float, until_output: str | None, **arguments: Any
) -> RunReport:
    given = {name: value for name, value in arguments.items() if value}
    target = {"request": call.invocation.command.name, "caller": call.cwd, **given}
    live = call.session.live_run
    if live and live.attaches_many and target["request"] != "connect" and not replace:
        for each in await _breakpoints(call, live, breaks):
            call.session.add_breakpoint(each)
        await call.session.synchronise()
        await call.session.outside.ask("attach_more", call.env, run=live.number, target=target)
        return await report_when_settled(call, live, timeout if breaks else 0)
    if live and not replace:
        raise Failure("busy", f"{live.program} is live.", "Add `--replace`, or `kill` it, or use another session (-s).")
    return await _start(call, Start(target, call.env), breaks, timeout, until_output)


@handles("run")
async def run_(call: Call, timeout: float, until_output: str | None) -> RunReport:
    live = call.session.live_run
    if live and live.stop and live.stop.reason == "entry":
        return await continue_(call, False, timeout, until_output)
    if live:
        hint = "`continue` goes on, `restart` starts it afresh, and `finish` runs to the end of the function."
        raise Failure("busy", f"{live.program} is live already.", hint)
    return await _start(call, last_launch(call, stop_on_entry=False), [], timeout, until_output)


@handles("restart")
async def restart(call: Call, timeout: float, until_output: str | None) -> RunReport:
    return await _start(call, last_launch(call), [], timeout, until_output)


def last_launch(call: Call, **changes: Any) -> Start:
    last = call.session.last_start
    if last is None:
        raise no_program(call.session)
    if not call.session.can_start_again:
        raise Failure("unsupported", "The program was attached to, so it is not ours to start.", "`attach` joins one.")
    return Start(last.target | changes, call.env if last.env is None else last.env)


async def _start(call: Call, start: Start, breaks: list[str], timeout: float, until_output: str | None) -> RunReport:
    session = call.session
    run = await begin_run(call, start, lambda run: _breakpoints(call, run, breaks))
    if call.invocation.command.name == "launch":
        run.notes += _misplaced_breakpoints(start.target)
    if call.invocation.command.name != "run":
        # A launch.json configuration may turn out to attach.
        is_joined = run.attached and start.target["request"] == "launch"
        session.last_start = start._replace(target=start.target | {"request": "attach"}) if is_joined else start
    pauses = _stops_at_once(run, start) and run.live_processes()
    if pauses:
        await pause_program(call, run, timeout)
    waits = not run.attached or breaks or until_output or (pauses and run.live_processes())
    return await report_when_settled(call, run, timeout if waits else 0, until_output)


async def begin_run(call: Call, start: Start, place: Callable[[Run], Awaitable[list[Breakpoint]]]) -> Run:
    """`place` finds new breakpoints among the held program's sources. If anything fails, the session is as it was."""
    session = call.session
    assert start.env is not None
    run = await session.prepare(start.target, start.env, call.client_name)
    try:
        wanted = await place(run)
    except Failure:
        await session.abandon(run)
        raise
    added = [each for each in wanted if not each.on_hit and session.add_breakpoint(each) is each]
    expected = {each: each.line for each in session.breakpoints.listed()}
    run.pause_reason = "attach" if _stops_at_once(run, start) else None
    try:
        await session.adopt(run, [each for each in wanted if each.on_hit])
    except Failure:
        for each in added:
            session.remove_breakpoint(each)
        raise
    run.notes += describe_surprises(expected)
    return run


def _misplaced_breakpoints(target: Json) -> list[str]:
    """A module may well have a `-b` of its own, but not one that names a line of Python."""
    words = target.get("args", []) if "module" in target else []
    return [
        f"All that follows the module is its own: to stop there, put `{flag} {place}` before `-m`."
        for flag, place in itertools.pairwise(words)
        if flag in ("-b", "--break") and re.search(r"\.py:\d", place)
    ]


def _stops_at_once(run: Run, start: Start) -> bool:
    is_asked_for = start.target["request"] != "connect" and not start.target.get("no_stop")
    return run.attached and not run.attaches_many and is_asked_for


async def _breakpoints(call: Call, run: Run, texts: list[str]) -> list[Breakpoint]:
    found = []
    for location, condition in map(split_condition, texts):
        found.append(await breakpoint_at(call, location, run))
        found[-1].condition = condition
    return found


@handles("kill")
async def kill(call: Call) -> RunReport:
    session = call.session
    if session.starting:
        await session.starting.kill()
    if not session.live_run:
        return {"state": session.state}
    run = session.live_run
    await (_leave_one(call, "zxrepl.kill") if call.invocation.process else run.kill())
    return await run_report(call, run, ask=False)


@handles("detach")
async def detach(call: Call) -> RunReport:
    run = call.run()
    await (_leave_one(call, "zxrepl.detach") if call.invocation.process else run.detach())
    return await run_report(call, run, ask=False)


async def _leave_one(call: Call, request: str) -> None:
    process = call.process()
    process.require("supportsLeavingOne", "leave one process and keep the others", "Leave out `--process`.")
    await process.change(request, {})
    call.run().end_process(process)
