"""The run report: one reply that says where the program is, and what an agent would otherwise have to ask next."""

import os
import re
from typing import cast

from zxrepl.commands.budget import clip, cut, is_cut, largest, shown
from zxrepl.commands.call import Call
from zxrepl.engine.inspector import Inspector
from zxrepl.engine.past import find_value
from zxrepl.engine.run import Run
from zxrepl.engine.stops import Frame, Stop, Value
from zxrepl.engine.triage import error_cell
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.replies import RunReport


async def run_report(call: Call, run: Run, *, ask: bool = True) -> RunReport:
    """With `ask`, the caller holds the turn if the program is stopped. Without, only what is known is told."""
    report: RunReport = {"state": run.state}
    notes, run.notes = run.notes, []
    if run.inspector:
        report = await stop_report(call, run.inspector, run.inspector.stop.place, ask=ask)
    elif run.ending:
        report |= _ending(call, run)
    elif unbound := [each.key for each in call.session.breakpoints.listed() if each.enabled and not each.verified]:
        report["unbound"] = unbound
    if not run.ending and run.attaches_many and not run.live_processes():
        notes.append(_why_there_is_no_process(run))
    if run.last_step and (error := run.last_step.goal.last_error):
        notes.append(f"The expression last gave: {error}")
    add_notes(report, notes)
    return _with_output(call, run, report)


def _why_there_is_no_process(run: Run) -> str:
    if not run.last_to_leave:
        return "No process is attached yet."
    process, exit_code = run.last_to_leave
    fate = "is gone" if exit_code is None else f"exited with status {exit_code}"
    return f"{process.id} ({process.name}) {fate}. No process is attached now."


def add_notes(report: RunReport, notes: list[str]) -> None:
    if notes:
        report["note"] = " ".join(dict.fromkeys(filter(None, [report.get("note"), *notes])))


def _ending(call: Call, run: Run) -> RunReport:
    assert run.ending
    report: RunReport = {"state": run.state}
    if run.ending.exit_code is not None:
        report["exit_code"] = run.ending.exit_code
    if run.ending.signal:
        report["signal"] = run.ending.signal
    if not (run.ending.killed or run.ending.detached):
        missed = [each for each in call.session.breakpoints.listed() if each.enabled and not each.has_fired]
        if unhit := [each.key for each in missed if each.verified]:
            report["unhit"] = unhit
        if unbound := [each.key for each in missed if not each.verified]:
            report["unbound"] = unbound
    add_notes(report, [run.ending.lost] if run.ending.lost else [])
    return report


async def stop_report(
    call: Call, inspector: Inspector, frame: Frame | None, *, whole: bool = False, ask: bool = True
) -> RunReport:
    stop = inspector.stop
    report = _headline(call, stop, frame)
    notes = list(stop.notes)
    if frame:
        if ask:
            try:
                await inspector.locals(frame)
            except Failure as failure:
                notes.append(f"No locals: {failure.message}")
        run = None if call.is_in_past else call.session.live_run
        if (
            run
            and frame.path
            and "code" in report
            and call.session.outside.look("is_edited", run=run.number, path=frame.path)
        ):
            notes.append(f"{call.relative(frame.path)} has been edited since this run began.")
        displays = await _displays(call, inspector, frame) if ask else {}
        report = _with_frame(call, stop, frame, report, whole=whole)
        if displays:
            report["displays"] = displays
    add_notes(report, notes)
    return report


def _headline(call: Call, stop: Stop, frame: Frame | None) -> RunReport:
    thread = frame.thread if frame else stop.thread
    code = frame and call.sources.line(frame.path, frame.line)
    known = {
        "breakpoint": stop.breakpoint,
        "process": stop.names_process and thread.process.id,
        "thread": thread.id,
        "blocked": stop.blocked and thread is stop.thread,
        "frame": frame and frame.index,
        **(call.place(frame) if frame else {}),
        "code": code and clip(code.strip(), limits.SOURCE_LINE_CHARS),
        "exception": stop.exception,
        "post_mortem": stop.post_mortem,
        "test": stop.test,
    }
    headline = {"state": "stopped", "stop": stop.number, "reason": stop.reason}
    return cast(RunReport, headline | {key: value for key, value in known.items() if value})


def _with_frame(call: Call, stop: Stop, frame: Frame, report: RunReport, *, whole: bool) -> RunReport:
    """Add the callers and the locals; or, after a step that stayed in its frame, only what has changed."""
    before = stop.locals_before if frame is stop.place else None
    values = [value for value in frame.locals or [] if value.role != "returned"]
    changed = [value for value in values if before is not None and _differs(value, before.get(value.name))]
    for value in frame.locals or []:
        if value.role == "returned" and stop.ends_finish:
            report["returned"] = shown(value, limits.LISTED_VALUE_CHARS)
    is_brief = (
        stop.ends_step and before is not None and not whole and stop.reason != "exception" and "returned" not in report
    )
    has_more_callers = False
    if not is_brief:
        stack = stop.stacks[frame.thread.id]
        callers = [each for each in stack.frames[frame.index + 1 :] if each.is_own or not frame.is_own]
        report["callers"] = [_caller(call, each) for each in callers[: limits.REPORT_CALLERS]]
        has_more_callers = len(callers) > limits.REPORT_CALLERS
    elif unchecked := [value.name for value in values if value.text_handle and value not in changed]:
        report["unchecked"] = unchecked[: limits.REPORT_LOCALS]
    listed = changed if is_brief else values
    if len(listed) > limits.REPORT_LOCALS:
        on_this_line = set(re.findall(r"\w+", report.get("code", "")))
        listed = sorted(listed, key=lambda value: (value.name not in on_this_line, value not in changed))

    def with_first(count: int) -> RunReport:
        texts = {value.name: shown(value, limits.REPORT_VALUE_CHARS) for value in listed[:count]}
        filled = report.copy()
        if frame.locals is not None:
            filled["changed" if is_brief else "locals"] = texts
        if count < len(listed):
            filled["omitted"] = len(listed) - count
        if whole and before is not None:
            filled["changed"] = {value.name: texts[value.name] for value in changed if value.name in texts}
        if count < len(listed) or any(is_cut(value, limits.REPORT_VALUE_CHARS) for value in listed[:count]):
            return cut(filled, f"locals --thread {frame.thread.id} --frame {frame.index}")
        return cut(filled, f"stack {frame.thread.id}") if has_more_callers else filled

    return largest(with_first, min(len(listed), limits.REPORT_LOCALS), call.budget * 2 // 3)


def _differs(value: Value, before: Value | None) -> bool:
    return before is None or (value.text, value.items) != (before.text, before.items)


def _caller(call: Call, frame: Frame) -> str:
    if not frame.path:
        return clip(frame.function, limits.REPORT_VALUE_CHARS)
    file = call.relative(frame.path) if frame.is_own else os.path.basename(frame.path)
    return f"{clip(frame.function, limits.REPORT_VALUE_CHARS)} {file}:{frame.line}"


async def _displays(call: Call, inspector: Inspector, frame: Frame) -> dict[str, str]:
    wanted = [each for each in call.session.displays.values() if not call.is_in_past or find_value(frame, each)]
    return {expression: await cell(inspector, frame, expression) for expression in wanted}


async def cell(inspector: Inspector, frame: Frame, expression: str) -> str:
    """An expression's value in brief, or why it has none."""
    try:
        return shown(await inspector.evaluate(frame, expression), limits.REPORT_VALUE_CHARS)
    except Failure as failure:
        return error_cell(failure)


def unread_output(call: Call, run: Run) -> int:
    """Where in the run's output this client has got to."""
    return call.client.output_read if call.client.run == run.number else 0


def _with_output(call: Call, run: Run, report: RunReport) -> RunReport:
    if run is not call.session.run:
        return report
    start = unread_output(call, run)
    most = call.budget * limits.REPORT_OUTPUT_BYTES // limits.REPLY_BYTES
    read = call.session.outside.look("output", run=run.number, start=start, most=most, tail=True)
    call.client.run, call.client.output_read = run.number, read["end"]
    text: str = read["text"]
    if run.stop and run.stop.output is None:
        run.stop.output = printable(text)
        run.stop.weight += len(text)
    elif run.ending and run.last_output is None:
        run.last_output = printable(text)
    if read["end"] == start:
        return report

    def with_last(count: int) -> RunReport:
        kept = text[len(text) - count :]
        filled = report.copy()
        filled["output"] = printable(kept)
        if dropped := read["end"] - start - len(kept.encode(errors="surrogateescape")):
            filled["output_dropped"] = dropped
            filled["truncated"], filled["more"] = True, f"output --from {start}"
        return filled

    return largest(with_last, len(text), call.budget)


def printable(text: str) -> str:
    """Bytes that are not UTF-8 become `\\xff`."""
    return text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="backslashreplace")
