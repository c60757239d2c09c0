"""Starting and ending programs."""

import re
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
from zxrepl.language.replies import RunReport


@handles("launch")
async def launch(call: Call, capture: bool, **arguments: Any) -> RunReport:
    if not arguments["config"]:
        _skip_interpreter(arguments)
    if bool(arguments["module"]) == bool(arguments["program"] or arguments["config"]):
        raise misuse(call.invocation.command, "`launch` needs exactly one of PROGRAM, `-m MODULE` and `--config NAME`.")
    was_capturing = call.session.is_capturing
    call.session.is_capturing |= capture
    try:
        return await _start_anew(call, **arguments)
    except Failure:
        call.session.is_capturing = was_capturing
        raise


def _skip_interpreter(arguments: dict[str, Any]) -> None:
    """`launch python app.py` means the script, not the interpreter's own C code, unless a debugger is named."""
    program, args = arguments["program"] or "", arguments["args"]
    script = args[0] if args and not arguments["module"] else ""
    if arguments["adapter"] or arguments["python"]:
        return
    if re.fullmatch(r"(.*/)?python[\d.]*", program) and (arguments["module"] or script.endswith(".py")):
        arguments["python"] = program
    elif not (program == "node" and script.endswith((".js", ".mjs", ".cjs", ".ts"))):
        if program.rpartition("/")[2] == "node":
            arguments["adapter"] = "node"
        return
    arguments["program"], arguments["args"] = (script, args[1:]) if script else (None, args)


@handles("attach")
@handles("connect")
async def _start_anew(
    call: Call, breaks: list[str], replace: bool, timeout: float, until_output: str | None, **arguments: Any
) -> RunReport:
    given = {name: value for name, value in arguments.items() if value}
    target = {"request": call.invocation.command.name, "caller": call.cwd, **given}
    live = call.session.live_run
    if live and live.attaches_many and target["request"] != "connect" and not replace:
        for text in breaks:
            call.session.add_breakpoint(await _breakpoint(call, live, text))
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
    assert start.env is not None
    run = await session.prepare(start.target, start.env, call.client_name)
    try:
        wanted = [await _breakpoint(call, run, text) for text in breaks]
    except Failure:
        await session.abandon(run)
        raise
    added = [each for each in wanted if session.add_breakpoint(each) is each]
    expected = {each: each.line for each in session.breakpoints.listed()}
    stops_at_once = run.attached and not run.attaches_many and _stops_after_attaching(start.target)
    run.pause_reason = "attach" if stops_at_once else None
    try:
        await session.adopt(run)
    except Failure:
        for each in added:
            session.remove_breakpoint(each)
        raise
    if call.invocation.command.name != "run":
        # A launch.json configuration may turn out to attach.
        is_joined = run.attached and start.target["request"] == "launch"
        session.last_start = start._replace(target=start.target | {"request": "attach"}) if is_joined else start
    if stops_at_once and run.live_processes():
        await pause_program(call, run, timeout)
    run.notes += describe_surprises(expected)
    waits = not run.attached or breaks or until_output or (stops_at_once and run.live_processes())
    return await report_when_settled(call, run, timeout if waits else 0, until_output)


def _stops_after_attaching(target: Json) -> bool:
    return target["request"] != "connect" and not target.get("no_stop")


async def _breakpoint(call: Call, run: Run, text: str) -> Breakpoint:
    location, *condition = re.split(r"\s+if\s+", text, maxsplit=1)
    breakpoint = await breakpoint_at(call, location, run)
    breakpoint.condition = condition[0] if condition else None
    return breakpoint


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
