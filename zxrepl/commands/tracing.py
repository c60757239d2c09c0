"""A table of values over many hits, in one call."""

from typing import cast

from zxrepl.commands.budget import page
from zxrepl.commands.call import Call, handles
from zxrepl.commands.moving import moving, run_to
from zxrepl.commands.places import breakpoint_at
from zxrepl.commands.report import add_notes, cell
from zxrepl.commands.starting import begin_run, last_launch
from zxrepl.commands.waiting import report_when_settled
from zxrepl.engine.breakpoints import Breakpoint, OnHit
from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.run import Run
from zxrepl.engine.stops import Frame
from zxrepl.language import limits
from zxrepl.language.arguments import misuse
from zxrepl.language.errors import Failure
from zxrepl.language.replies import RunReport, TraceReport
from zxrepl.language.words import split_expressions

_FROM_THE_START = "`trace --restart` traces from the start."


@handles("trace")
async def trace(
    call: Call,
    location: str | None,
    expressions: str | None,
    hits: int,
    restart: bool,
    start: int | None,
    timeout: float,
) -> TraceReport:
    session = call.session
    if start is not None and location is None:
        if call.client.last_trace is None:
            raise Failure("not_found", "There has been no trace.")
        return _with_table(call, {"state": session.state}, *call.client.last_trace, start)
    columns = split_expressions(expressions or "")
    rows: list[list[str]] = []
    if not (location and columns) or start is not None:
        raise misuse(call.invocation.command, "`trace` needs either LOC and expressions, or `--start`.")
    if hits > limits.TRACE_ROWS:
        raise Failure("too_large", f"A trace has at most {limits.TRACE_ROWS} hits.")

    async def add_row(inspector: LiveInspector, frame: Frame) -> bool:
        rows.append([await cell(inspector, frame, expression) for expression in columns])
        return len(rows) >= hits

    run, probe = await (_from_the_start if restart else _from_here)(call, location, add_row)
    call.client.last_trace = columns, rows
    budget, call.budget = call.budget, call.budget // 2
    try:
        report = await report_when_settled(call, run, timeout)
    finally:
        call.budget = budget
        if timeout and run.state == "running":
            session.remove_breakpoint(probe)
            await session.synchronise()
    if not rows and not probe.verified:
        add_notes(report, [f"{location} never bound.", probe.message or ""])
    elif not rows and run.ending and not (restart or run.attached):
        add_notes(report, [f"{location} was not reached again.", _FROM_THE_START])
    return _with_table(call, report, columns, rows, 0)


async def _from_here(call: Call, location: str, on_hit: OnHit) -> tuple[Run, Breakpoint]:
    try:
        async with moving(call) as run:
            probe = await breakpoint_at(call, location)
            probe.on_hit = on_hit
            await run_to(call, run, probe)
    except Failure as failure:
        if failure.code == "no_program" and call.session.can_start_again:
            failure.hint = _FROM_THE_START
        raise
    return run, probe


async def _from_the_start(call: Call, location: str, on_hit: OnHit) -> tuple[Run, Breakpoint]:
    probes: list[Breakpoint] = []

    async def place(run: Run) -> list[Breakpoint]:
        probes.append(await breakpoint_at(call, location, run))
        probes[0].on_hit = on_hit
        return probes

    return await begin_run(call, last_launch(call, stop_on_entry=False), place), probes[0]


def _with_table(call: Call, report: RunReport, columns: list[str], rows: list[list[str]], start: int) -> TraceReport:
    def build(some: list[list[str]]) -> TraceReport:
        total = {"total": len(rows)} if len(some) < len(rows) else {}
        return cast(TraceReport, {**report, "columns": columns, "rows": some, **total})

    return page(build, rows[start:], call.budget, lambda count: f"trace --start {start + count}")
