"""Deciding what a halt means: a stop to report, or only a moment in a step, a log point or an uncounted hit."""

import contextlib
import logging
import re
from typing import TYPE_CHECKING

from zxrepl.engine.breakpoints import Breakpoint
from zxrepl.engine.capture import capture
from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.processes import Thread
from zxrepl.engine.run import Halt, Run
from zxrepl.engine.stops import Frame, Stop
from zxrepl.language.errors import Failure
from zxrepl.language.replies import Raised, Reason

if TYPE_CHECKING:
    from zxrepl.engine.session import Session

log = logging.getLogger(__name__)

_REASONS: dict[str, Reason] = {
    "entry": "entry",
    "step": "step",
    "goto": "step",
    "breakpoint": "breakpoint",
    "function breakpoint": "breakpoint",
    "instruction breakpoint": "breakpoint",
    "data breakpoint": "watchpoint",
    "exception": "exception",
    "signal": "exception",
    "attach": "attach",
    "core": "core",
}
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{((?:[^{}]|\{[^{}]*\})+)\}")
# How long a step may take before a hit in another process is reported instead of it.
_FOCUS_SECONDS = 0.5


class Triage:
    def __init__(self, session: "Session", run: Run) -> None:
        self._session = session
        self._run = run

    async def work(self) -> None:
        run, outside = self._run, self._session.outside
        while True:
            await outside.until(lambda: run.ending or (run.halts and not run.stop))
            if run.ending:
                return
            if run.step:
                await outside.within("focus", _FOCUS_SECONDS, lambda: not run.step or self._steppers_halt())
            async with self._session.turn:
                if run.halts and not run.stop:
                    halt = self._steppers_halt() or run.halts[0]
                    run.halts.remove(halt)
                    await self._handle(halt)

    def _steppers_halt(self) -> Halt | None:
        step = self._run.step
        own = [halt for halt in self._run.halts if step and halt.process is step.thread.process]
        return next((halt for halt in own if not (step and step.single_thread and halt.is_late)), None)

    async def _handle(self, halt: Halt) -> None:
        """Whatever goes wrong on the way, the program is halted, and the user must be told so."""
        reason = _REASONS.get(halt.body.get("reason", ""), "pause")
        inspector = LiveInspector(Stop(self._thread_of(halt), reason))
        try:
            if not await self._examine(halt, inspector):
                return
            await self._complete(halt, inspector)
            if self._session.is_capturing:
                await capture(inspector, self._run)
            elif not self._run.awaited_by and inspector.stop.place:
                with contextlib.suppress(Failure):  # No report may ever ask for them, yet `back` and `history` will.
                    await inspector.locals(inspector.stop.place)
        except Failure as failure:
            inspector.stop.notes.append(failure.message)
        except Exception as error:
            log.exception("A stop could not be examined")
            inspector.stop.notes.append(f"The debugger's account of this stop made no sense: {error!r}")
        if halt.process.state == "stopped" and not self._run.ending:
            self._session.publish(inspector)

    def _thread_of(self, halt: Halt) -> Thread:
        """A stand-in if the thread is new, so that real ids are given in the debugger's order, main thread first."""
        threads = halt.process.threads
        native_id = halt.body.get("threadId", next(iter(threads), 0))
        return threads.get(native_id) or Thread(0, native_id, halt.process)

    async def _examine(self, halt: Halt, inspector: LiveInspector) -> bool:
        """Returns whether this is a stop. If not, the program has been sent on its way."""
        run, stop, process = self._run, inspector.stop, halt.process
        if not stop.thread.id or process.has_unnamed_threads:
            try:
                await run.refresh_threads(process)
            finally:
                stop.thread = run.add_thread(process, self._thread_of(halt).native_id, None)
        frames = (await inspector.stack(stop.thread)).frames
        step = run.step if run.step and run.step.thread.process is process else None
        if stop.reason in ("breakpoint", "watchpoint"):
            is_wanted = not frames or await self._count_hits(halt, inspector, frames[0])
        else:
            is_unasked_for = stop.reason == "attach" and run.pause_reason is None
            is_wanted = not is_unasked_for and halt.body.get("reason") != "incidental"
        if is_wanted and not (step and stop.reason == "step" and stop.thread is step.thread and not stop.ends_step):
            stop.ends_step = bool(step and stop.thread is step.thread and not halt.is_late)
            return True
        if run.pause_reason:
            stop.reason = "pause"
            return True
        if run.has_halts(process) and not is_wanted:
            return False
        if not step:
            await run.resume(process, ("continue", {"threadId": stop.thread.native_id}))
            return False
        request = await step.proceed(inspector, cut_short=not is_wanted)
        if not request:
            stop.thread, stop.reason, stop.ends_step = step.thread, "step", True
            frames = (await inspector.stack(step.thread)).frames
            if not frames or await step.goal.is_reached(inspector, frames[0]):
                return True
            request = await step.begin(inspector, frames[0])
        await run.resume(process, request)
        return False

    async def _count_hits(self, halt: Halt, inspector: LiveInspector, frame: Frame) -> bool:
        """Returns whether any breakpoint wants to stop here."""
        stop, bindings = inspector.stop, halt.process.bindings
        named = {key for native_id in halt.body.get("hitBreakpointIds", []) for key in bindings.keys_of(native_id)}
        hit = self._breakpoints_hit(named, frame)
        if not hit:
            # With no id at all it is the program's own doing, such as `breakpoint()`; else one since deleted.
            return not (halt.body.get("hitBreakpointIds") or halt.is_late)
        stopping = []
        for each in hit:
            if each.function and not each.bound_path:
                each.bind({"verified": True, "line": frame.line, "source": {"path": frame.path}})
            was_checked = each.key in bindings.conditions_checked and (each.key in named or not halt.is_late)
            if was_checked or await self._holds(each, inspector, frame):
                each.hits += 1
                if each.hits >= (each.from_hit or 0) and await self._fire(each, inspector, frame):
                    stopping.append(each)
        if listed := [each for each in stopping if each.key > 0]:
            stop.breakpoint, stop.reason = listed[0].key, "watchpoint" if listed[0].watch else "breakpoint"
        elif stopping:
            stop.reason, stop.ends_step = "step", True
        for each in stopping:
            if each.temporary:
                self._session.remove_breakpoint(each)
        return bool(stopping)

    def _breakpoints_hit(self, named: set[int], frame: Frame) -> list[Breakpoint]:
        """Not every debugger says which, and an id lapses when its file's breakpoints are sent again."""
        active, is_same_file = self._session.breakpoints.active(), self._run.sources.is_same_file
        hit = [each for each in active if each.key in named]
        if all(each.function for each in hit):
            hit += [each for each in active if each.line == frame.line and is_same_file(each.path, frame.path)]
        return hit or [
            each for each in active if each.function and _last_name(each.function) == _last_name(frame.function)
        ]

    async def _holds(self, breakpoint: Breakpoint, inspector: LiveInspector, frame: Frame) -> bool:
        try:
            return not breakpoint.condition or await inspector.is_true(frame, breakpoint.condition)
        except Failure as failure:
            inspector.stop.notes.append(f"The condition failed: {failure.message}")
            return True

    async def _fire(self, breakpoint: Breakpoint, inspector: LiveInspector, frame: Frame) -> bool:
        breakpoint.has_fired = True
        if breakpoint.on_hit:
            return await breakpoint.on_hit(inspector, frame)
        if breakpoint.log is None:
            return True
        filled = {"{{": "{", "}}": "}"}
        for found in _PLACEHOLDER.finditer(breakpoint.log):
            if found[0] not in filled:
                filled[found[0]] = await text_or_error(inspector, frame, found[1])
        line = _PLACEHOLDER.sub(lambda found: filled[found[0]], breakpoint.log)
        self._session.outside.look("add_output", run=self._run.number, text=line + "\n")
        return False

    async def _complete(self, halt: Halt, inspector: LiveInspector) -> None:
        """Fill in what the report of a real stop needs."""
        stop, body = inspector.stop, halt.body
        stop.post_mortem, stop.test = bool(body.get("postMortem")), body.get("test")
        stop.blocked = stop.thread.blocked = bool(body.get("blocked"))
        stop.notes += filter(None, [body.get("note")])
        if stop.reason in ("pause", "entry") and self._run.pause_reason:
            stop.reason = self._run.pause_reason
        frames = (await inspector.stack(stop.thread)).frames
        if not frames:
            stop.notes.append("The debugger gave no stack for this stop.")
        if stop.reason == "exception" or "exception" in body:
            stop.exception = await self._exception(halt, stop.thread)
            if frames and not frames[0].function.startswith("??"):
                stop.exception["function"] = frames[0].function
        if (stop.reason not in ("step", "entry") and stop.breakpoint is None) or stop.reason == "watchpoint":
            own = await inspector.nearest_own_frame(stop.thread)
            stop.frame = own.index if own else 0
        await self._session.synchronise()

    async def _exception(self, halt: Halt, thread: Thread) -> Raised:
        body = halt.body
        if "exception" in body:
            return {"type": body["exception"].get("type", ""), "message": body["exception"].get("message", "")}
        raised: Raised = {"type": body.get("text") or "exception", "message": body.get("description", "")}
        if halt.process.offers("supportsExceptionInfoRequest"):
            with contextlib.suppress(Failure):
                info = await halt.process.request("exceptionInfo", {"threadId": thread.native_id})
                raised = {"type": info.get("exceptionId", raised["type"]), "message": info.get("description", "")}
        return raised


async def text_or_error(inspector: LiveInspector, frame: Frame, expression: str) -> str:
    try:
        return (await inspector.evaluate(frame, expression)).text
    except Failure as failure:
        return error_cell(failure)


def error_cell(failure: Failure) -> str:
    """What stands in for a value where one failure must not fail the whole command."""
    return f"<error: {failure.message.splitlines()[0] if failure.message else failure.code:.100}>"


def _last_name(function: str) -> str:
    return re.split(r"\.|::", function.partition("(")[0] or function)[-1]
