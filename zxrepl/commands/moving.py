"""Moving the program: continue, the steps, until and pause."""

import contextlib
from collections.abc import AsyncIterator
from typing import Literal

from zxrepl.commands.call import Call, handles
from zxrepl.commands.places import breakpoint_at
from zxrepl.commands.waiting import report_when_settled
from zxrepl.engine.breakpoints import Breakpoint
from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.run import Run
from zxrepl.engine.stepping import Goal, Step
from zxrepl.engine.stops import Frame
from zxrepl.language.errors import Failure
from zxrepl.language.replies import RunReport

Kind = Literal["next", "stepIn", "stepOut"]
_PAUSE_AGAIN_SECONDS = 1
_OTHER_PROCESSES_SECONDS = 2


@contextlib.asynccontextmanager
async def moving(call: Call) -> AsyncIterator[Run]:
    """The turn to move the program. If the debugger refuses, the stop stands."""
    async with call.session.turn_to_move():
        run = call.run()
        if run.is_core:
            raise Failure("unsupported", "A core dump cannot run.")
        inspector = run.inspector
        try:
            yield run
        except Failure as failure:
            if inspector is not run.inspector:
                if inspector and inspector.stop.thread.process.state == "stopped":
                    run.inspector, run.step = inspector, None
                failure.details["state"] = run.state
            raise


async def _let_go(call: Call, run: Run, *, single_thread: bool = False) -> None:
    thread = call.thread() if run.stop and (single_thread or call.invocation.thread) else run.stop and run.stop.thread
    if thread and single_thread:
        thread.process.require("supportsSingleThreadExecutionRequests", "run one thread alone")
    only = call.process() if call.invocation.process else thread.process if thread and single_thread else None
    if run.stop and only in (None, run.stop.thread.process):
        run.leave_stop()
        run.last_step = None
    for process in [only] if only else run.live_processes():
        if thread and thread.process is process:
            alone = {"singleThread": True} if single_thread else {}
            await run.resume(process, ("continue", {"threadId": thread.native_id, **alone}))
        else:
            await run.resume(process)


@handles("continue")
async def continue_(call: Call, single_thread: bool, timeout: float, until_output: str | None) -> RunReport:
    async with moving(call) as run:
        await _let_go(call, run, single_thread=single_thread)
    return await report_when_settled(call, run, timeout, until_output)


@handles("wait")
async def wait(call: Call, timeout: float, until_output: str | None) -> RunReport:
    run = call.session.run
    return await report_when_settled(call, run, timeout, until_output) if run else {"state": "idle"}


@handles("next")
@handles("step")
async def step(
    call: Call,
    times: int | None,
    single_thread: bool,
    timeout: float,
    until: str | None,
    until_changed: str | None,
    libraries: bool = False,
) -> RunReport:
    goal = Goal(times or (None if until or until_changed else 1), until, until_changed)
    kind: Kind = "next" if call.invocation.command.name == "next" else "stepIn"
    return await _step(call, kind, goal, timeout, single_thread=single_thread, libraries=libraries)


@handles("finish")
async def finish(call: Call, single_thread: bool, timeout: float) -> RunReport:
    return await _step(call, "stepOut", Goal(1), timeout, single_thread=single_thread)


@handles("stepi")
@handles("nexti")
async def step_instruction(call: Call, times: int | None, single_thread: bool, timeout: float) -> RunReport:
    call.process().require("supportsSteppingGranularity", "step by instruction")
    kind: Kind = "next" if call.invocation.command.name == "nexti" else "stepIn"
    return await _step(call, kind, Goal(times or 1), timeout, single_thread=single_thread, by_instruction=True)


async def _step(call: Call, kind: Kind, goal: Goal, timeout: float, **manner: bool) -> RunReport:
    async with moving(call) as run:
        inspector = call.live()
        frame = await call.frame()
        process = frame.thread.process
        if manner["single_thread"]:
            process.require("supportsSingleThreadExecutionRequests", "run one thread alone")
        if inspector.stop.post_mortem:
            await _let_go(call, run)
        else:
            step = Step(frame.thread, kind, goal, **manner)
            await goal.begin(inspector, frame)
            request = await step.begin(inspector, frame)
            run.step = run.last_step = step
            run.leave_stop()
            await run.resume(process, request)
    return await report_when_settled(call, run, timeout, goal=goal)


@handles("until")
async def until(call: Call, location: str, timeout: float) -> RunReport:
    async def stop_here(inspector: LiveInspector, frame: Frame) -> bool:
        return True

    async with moving(call) as run:
        goal = await breakpoint_at(call, location)
        goal.on_hit = stop_here
        await run_to(call, run, goal)
    return await report_when_settled(call, run, timeout)


async def run_to(call: Call, run: Run, own: Breakpoint) -> None:
    """Go on with a breakpoint of the command's own, which the next stop removes."""
    call.session.add_breakpoint(own)
    try:
        await call.session.synchronise()
        await _let_go(call, run)
    except Failure:
        call.session.remove_breakpoint(own)
        with contextlib.suppress(Failure):
            await call.session.synchronise()
        raise


@handles("pause")
async def pause(call: Call, timeout: float) -> RunReport:
    run = call.session.run
    if not run:
        return {"state": "idle"}
    if not run.ending:
        await pause_program(call, run, timeout)
    return await report_when_settled(call, run, 0 if run.state == "running" else timeout)


async def pause_program(call: Call, run: Run, timeout: float) -> None:
    """Halt every process, or the one that is named. The stop is that of the first."""
    outside = call.session.outside
    thread = call.find_thread(call.invocation.thread) if call.invocation.thread else None
    named = thread.process if thread else call.process() if call.invocation.process else None
    with outside.deadline("pause", timeout) as deadline:
        # Asked again and again, because a pause that crosses a resume can be lost.
        while run.state == "running" and run.live_processes() and not call.is_abandoned:
            run.pause_reason = run.pause_reason or "pause"
            running = [each for each in run.live_processes() if each.state == "running"]
            await run.interrupt(named or next(iter(running or run.live_processes())), thread)
            await outside.within("again", _PAUSE_AGAIN_SECONDS, lambda: run.state != "running" or deadline.expired)
            if deadline.expired:
                break
    others = [named] if named else run.live_processes()
    if run.stop:
        for process in others:
            await run.interrupt(process)
        await outside.within(
            "others", _OTHER_PROCESSES_SECONDS, lambda: all(each.state != "running" for each in others)
        )
    elif timeout and run.state == "running" and run.live_processes():
        raise Failure("timeout", f"The program did not stop within {timeout:g} s.", "`kill` ends it.", state="running")
