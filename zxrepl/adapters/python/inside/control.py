"""Halting and resuming threads.

pydevd calls `set_suspend` and then `do_wait_suspend` on a thread that has a reason to stop. The first thread to get
there claims the stop and marks all others, which park at their next line. A thread in a blocking call has no next
line, so it stays `blocked`. A second thread with a reason of its own is owed a stop, and gets it instead of the next
resume. So a stop is only ever announced to a client that believes the process to be running.
"""

from __future__ import annotations

import collections
import contextlib
import contextvars
import queue
import sys
import threading
import time
from types import FrameType
from typing import Any, Callable, Dict

from . import breakpoints, crashes, frames
from .jobs import Interrupted, Job
from .pydevd_names import (
    EXCEPTION_TYPE_UNHANDLED,
    STATE_RUN,
    STATE_SUSPEND,
    commands,
    internal_run_thread,
    mark_thread_suspended,
    program_threads,
    suspend_all_threads,
    thread_info,
)
from .steps import Step, aim

Json = Dict[str, Any]
Thread = threading.Thread

# A thread that runs Python code parks within a few switches of the interpreter lock.
_PARKING_SECONDS = 0.05


class Parking:
    """A thread that waits in our hands, and runs jobs meanwhile."""

    def __init__(self, stack: frames.Stack, exception: BaseException | None = None) -> None:
        self.stack = stack
        self.exception = exception
        self.returned: list[Any] = []  # one value, after a `finish`
        self.jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._latest_job: Job | None = None
        self.context = contextvars.copy_context()

    @property
    def is_busy(self) -> bool:
        return self._latest_job is not None and not self._latest_job.done

    def take(self, job: Job) -> bool:
        if self.is_busy:
            return False
        self._latest_job = job
        self.jobs.put(job)
        return True


class Control:
    def __init__(self, debugger: Any, announce: Callable[[Thread, Json], None]) -> None:
        self.function_breakpoints: dict[str, int] = {}
        self.parked: dict[Thread, Parking] = {}
        self._debugger = debugger
        self._announce = announce
        self._changed = threading.Condition()
        self._stopped_at: float | None = None
        self._sole_runner: Thread | None = None
        self._owed: collections.deque[tuple[Thread, Json]] = collections.deque()
        self._reasons: dict[Thread, int] = {}
        self._steps: dict[Thread, Step] = {}
        self._seeking_entry = False
        self._cut_step: tuple[Thread, Step] | None = None
        self._entered: dict[Thread, tuple[FrameType, list[int]]] = {}
        self._hosting: set[Thread] = set()
        self._seen_blocked: set[Thread] = set()
        self._last_uncaught: BaseException | None = None

    def is_own(self, frame: FrameType) -> bool:
        return bool(self._debugger.in_project_scope(frame))

    def set_suspend(self, thread: Thread, stop_reason: int, *_: Any, original_step_cmd: int = -1, **__: Any) -> None:
        # `debugpy.breakpoint()` is a step to the next line in disguise.
        self._reasons[thread] = original_step_cmd if original_step_cmd == commands.CMD_SET_BREAK else stop_reason
        thread_info(thread).pydev_state = STATE_SUSPEND

    def do_wait_suspend(
        self, thread: Thread, frame: FrameType, event: str, arg: Any, exception_type: Any = None
    ) -> None:
        reason = self._reasons.get(thread)
        if thread in self._hosting:
            self._pass(thread)
        elif event == "exception" and reason is not None:
            self.stop_at_exception(arg[1], arg[2], {"postMortem": exception_type == EXCEPTION_TYPE_UNHANDLED})
        elif reason == commands.CMD_SET_FUNCTION_BREAK:
            self.enter_function(thread, frame)
            self._pass(thread)
        elif (reason is None and event != "line") or frames.is_launcher(frame):
            self._pass(thread)
        else:
            stop = self._breakpoint_hit(thread, frame, reason) or self._step_end(thread, frame, event, reason)
            parking = Parking(frames.stack_from(frame) if stop or self._must_wait(thread) else [])
            step = self._steps.get(thread)
            if step and step.kind == "stepOut" and event == "return" and frames.has_returned(step.frame):
                parking.returned.append(arg)
            self._park(thread, frame, parking, stop)

    def stop_at_exception(self, exception: BaseException, traceback: Any, details: Json) -> None:
        thread = threading.current_thread()
        repeated = details["postMortem"] and exception is self._last_uncaught
        is_plain_exit = isinstance(exception, SystemExit) and "test" not in details
        if repeated or thread in self._hosting or is_plain_exit:
            return self._pass(thread)
        if details["postMortem"]:
            self._last_uncaught = exception
        stack, stop = crashes.explain(exception, traceback, details)
        return self._park(thread, None, Parking(stack, exception), stop)

    def stop_in(self, frame: FrameType) -> None:
        """The program has asked for a stop."""
        thread = threading.current_thread()
        if thread not in self._hosting:
            self._park(thread, frame, Parking([]), {"reason": "breakpoint", "hitBreakpointIds": []})

    def halt_in(self, frame: FrameType) -> None:
        """Park the current thread in mid-line, if it has been told to halt."""
        thread = threading.current_thread()
        if thread not in self._hosting and thread_info(thread).pydev_state == STATE_SUSPEND:
            self._park(thread, frame, Parking([]), None)

    def on_unwinding(self, frame: FrameType) -> None:
        if self._steps and (step := self._steps.get(threading.current_thread())):
            step.on_leaving(frame)

    def enter_function(self, thread: Thread, frame: FrameType) -> None:
        """A function breakpoint stops on the first line of the body, so step there."""
        ids = [number for name, number in self.function_breakpoints.items() if breakpoints.names_function(name, frame)]
        if ids and thread not in self._hosting:
            self._entered[thread] = frame, ids
            aim(self._debugger, thread, commands.CMD_STEP_OVER, frame)

    def stop_at_entry(self) -> None:
        self._seeking_entry = True
        aim(self._debugger, threading.current_thread(), commands.CMD_STEP_INTO, None)

    def _breakpoint_hit(self, thread: Thread, frame: FrameType, reason: int | None) -> Json | None:
        ids = self._entered.pop(thread)[1] if self._entered.get(thread, (None,))[0] is frame else []
        info = thread_info(thread)
        found = breakpoints.at_line(self._debugger, frame) if reason in (None, commands.CMD_SET_BREAK) else None
        # With no reason, the thread was marked to halt, and pydevd has not looked for a breakpoint at all.
        if found and (reason or not found.condition or breakpoints.condition_holds(info, found, frame)):
            ids.append(found.breakpoint_id)
        if not ids and reason != commands.CMD_SET_BREAK:
            return None
        stop: Json = {"reason": "breakpoint", "hitBreakpointIds": ids}
        if info.conditional_breakpoint_exception:
            stop["note"] = f"The condition failed: {info.conditional_breakpoint_exception[0]}"
            info.conditional_breakpoint_exception = None
        return stop

    def _step_end(self, thread: Thread, frame: FrameType, event: str, reason: int | None) -> Json | None:
        if reason in (None, commands.CMD_THREAD_SUSPEND):
            return None
        if self._seeking_entry and frame.f_globals.get("__name__") == "__main__":
            return {"reason": "entry"}
        return {"reason": "step"} if thread in self._steps and self._steps[thread].ends_at(frame, event) else None

    def _must_wait(self, thread: Thread) -> bool:
        return self._stopped_at is not None or self._sole_runner not in (None, thread)

    def _pass(self, thread: Thread) -> None:
        """Let a thread go on as it was going: it has no stop here."""
        with self._changed:
            self._reasons.pop(thread, None)
            waits = self._must_wait(thread) and thread not in self._hosting
            thread_info(thread).pydev_state = STATE_SUSPEND if waits else STATE_RUN

    def _park(self, thread: Thread, frame: FrameType | None, parking: Parking, stop: Json | None) -> None:
        with self._changed:
            if not stop and not self._must_wait(thread):
                return self._pass(thread)
            self._reasons.pop(thread, None)
            parking.stack = parking.stack or frames.stack_from(frame)
            self.parked[thread] = parking
            self._hosting.add(thread)
            if stop and not self._must_wait(thread):
                self._halt_all(but=thread)
                self._announce(thread, stop)
            elif stop and stop["reason"] != "step":
                self._owed.append((thread, stop))
            self._changed.notify_all()
        if isinstance(getattr(sys.getprofile(), "__self__", None), Step):
            sys.setprofile(None)
        try:
            while True:
                # An interruption can land just after its job has ended.
                with contextlib.suppress(Interrupted):
                    if (job := parking.jobs.get()) is None:
                        return None
                    job.run()
        finally:
            if (step := self._steps.get(thread)) and step.needs_watching and not sys.getprofile():
                sys.setprofile(step.watch)
            self._hosting.discard(thread)

    def _halt_all(self, but: Thread | None) -> None:
        self._stopped_at, self._sole_runner = time.monotonic(), None
        self._cut_step = self._steps.popitem() if self._steps else None
        self._seeking_entry = False
        suspend_all_threads(self._debugger, except_thread=but)

    def pause(self, preferred: Thread) -> None:
        with self._changed:
            if self._stopped_at is None:
                running = [thread for thread in program_threads() if thread not in self.parked]
                self._halt_all(but=None)
                self.is_blocked(preferred)
                thread = next((each for each in (preferred, *running) if each in self.parked), preferred)
                owed = next((each for each in self._owed if each[0] is thread), None)
                if owed:
                    self._owed.remove(owed)
                self._announce(thread, owed[1] if owed else {"reason": "pause", "blocked": thread not in self.parked})

    def is_blocked(self, thread: Thread) -> bool:
        with self._changed:
            patience = (self._stopped_at or 0) + _PARKING_SECONDS - time.monotonic()
            return not self._changed.wait_for(lambda: thread in self.parked, max(patience, 0))

    @property
    def is_stopped(self) -> bool:
        return self._stopped_at is not None

    @property
    def is_halting(self) -> bool:
        """Whether any thread is meant to be halted."""
        return self.is_stopped or self._sole_runner is not None

    def stack(self, thread: Thread) -> frames.Stack:
        if self.is_blocked(thread):
            self._seen_blocked.add(thread)
            return frames.stack_from(sys._current_frames().get(thread.ident or 0))
        return self.parked[thread].stack

    def resume(self, thread: Thread | None, *, alone: bool, step: Step | None = None) -> None:
        with self._changed:
            if self._owed and not alone:
                self._cut_step = (thread, step) if thread and step else None
                return self._announce(*self._owed.popleft())
            if thread and step and thread in self._seen_blocked and thread in self.parked:
                # Its call has returned since the client saw it, which may be all that the step would have done.
                self._seen_blocked.discard(thread)
                if step.would_end_on(self.parked[thread].stack):
                    return self._announce(thread, {"reason": "step"})
            self._seen_blocked.clear()
            self._owed = collections.deque(owed for owed in self._owed if owed[0] is not thread)
            self._stopped_at, self._sole_runner = None, thread if alone else None
            threads = [thread] if thread and alone else {*program_threads(), *self.parked}
            for each in threads:
                # One that has found its own reason to stop is on its way here.
                if each not in self._reasons:
                    internal_run_thread(each, thread_info)
                if each in self._entered:
                    aim(self._debugger, each, commands.CMD_STEP_OVER, self._entered[each][0])
            if thread and step:
                self._steps[thread] = step
                step.take(thread)
            for each in threads:
                if each in self.parked:
                    self.parked.pop(each).jobs.put(None)
            return None

    def resume_step(self, *, alone: bool) -> None:
        """Go on with the step that the last stop cut short, unless its thread has arrived in the meantime."""
        with self._changed:
            if not self._cut_step:
                return self.resume(None, alone=False)
            thread, step = self._cut_step
            if not self.is_blocked(thread) and step.has_ended(self.parked[thread].stack):
                return self._announce(thread, {"reason": "step"})
            return self.resume(thread, alone=alone, step=step)

    def thread_started(self, thread: Thread) -> None:
        with self._changed:
            if self._must_wait(thread) and not self._is_evaluating():
                mark_thread_suspended(thread, commands.CMD_THREAD_SUSPEND, main_suspend=False)

    def _is_evaluating(self) -> bool:
        """An expression that starts a thread would wait for it for ever if that thread were halted."""
        return any(parking.is_busy for parking in self.parked.values())

    def thread_ended(self, thread: Thread) -> None:
        self._steps.pop(thread, None)
        if thread is self._sole_runner:
            self._stopped_at = time.monotonic()
            self.resume(None, alone=False)

    def release_all(self) -> None:
        with self._changed:
            self._owed.clear()
            self._entered.clear()
            self.resume(None, alone=False)
