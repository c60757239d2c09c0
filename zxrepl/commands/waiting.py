"""Waiting for the program, without holding anyone else up."""

import contextlib
from collections.abc import Iterator

from zxrepl.commands.call import Call
from zxrepl.commands.report import run_report, unread_output
from zxrepl.engine.run import Run
from zxrepl.engine.stepping import Goal
from zxrepl.language.errors import Failure
from zxrepl.language.replies import RunReport

# A run of steps that is out of time still gets this long to finish the step that it is in.
_LAST_STEP_SECONDS = 1


async def report_when_settled(
    call: Call, run: Run, timeout: float, until_output: str | None = None, goal: Goal | None = None
) -> RunReport:
    """`goal` is that of the steps which this very call began."""
    session, outside = call.session, call.session.outside
    was_running = run.state == "running"
    left_before = run.last_to_leave
    run.awaited_by += 1
    try:
        with _watching_output(call, run, until_output) as watch:

            def is_settled() -> bool:
                # A hub's run outlives its last process, but whoever waits for that one wants to know.
                if run.hub and run.last_to_leave is not left_before and not run.live_processes():
                    return True
                return run.state != "running" or call.is_abandoned or watch in run.output_matches

            if not await outside.within("wait", timeout, is_settled) and timeout and goal and goal.is_a_run:
                goal.given_up = True
                await outside.within("last step", _LAST_STEP_SECONDS, is_settled)
        if call.is_abandoned:
            # A report would use up output that nobody has seen.
            raise Failure("timeout", "The client stopped waiting.", state=run.state)
        if was_running and run.ending and run.ending.lost:
            raise Failure("adapter", run.ending.lost, "`run` starts the program again.", state=run.state)
        if not run.stop or (session.turn.is_held and not was_running):
            return await run_report(call, run, ask=False)
        async with session.turn:
            return await run_report(call, run)
    finally:
        run.awaited_by -= 1


@contextlib.contextmanager
def _watching_output(call: Call, run: Run, pattern: str | None) -> Iterator[int | None]:
    if pattern is None or run.state != "running":
        yield None
        return
    watch = run.last_watch = run.last_watch + 1
    call.session.outside.look(
        "watch_output", run=run.number, watch=watch, pattern=pattern, start=unread_output(call, run)
    )
    try:
        yield watch
    finally:
        run.output_matches.discard(watch)
        call.session.outside.look("unwatch_output", run=run.number, watch=watch)
