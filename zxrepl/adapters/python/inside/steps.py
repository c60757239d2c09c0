"""Telling pydevd's tracer where a thread should stop next."""

from __future__ import annotations

import inspect
import sys
import threading
from types import FrameType
from typing import Any

from . import frames
from .pydevd_names import commands, pydevd, thread_info

_COMMANDS = {
    ("stepIn", False): commands.CMD_STEP_INTO,
    ("stepIn", True): commands.CMD_STEP_INTO_MY_CODE,
    ("next", False): commands.CMD_STEP_OVER,
    ("next", True): commands.CMD_STEP_OVER_MY_CODE,
    ("stepOut", False): commands.CMD_STEP_RETURN,
    ("stepOut", True): commands.CMD_STEP_RETURN_MY_CODE,
}


class Step:
    """A step belongs to a frame, not to a depth, so it follows a coroutine across an `await`."""

    def __init__(self, debugger: Any, kind: str, frame: FrameType, *, libraries: bool) -> None:
        self._debugger = debugger
        # Nothing fires in a file that pydevd does not trace, so from there any step goes back to the nearest that is.
        self.frame = next((each for each in frames.outwards(frame) if debugger.get_file_type(each) is None), frame)
        self.kind = kind if self.frame is frame else "next"
        self._own_only = debugger.in_project_scope(self.frame) and not libraries
        self._follows_coroutine = self.kind == "stepIn" and bool(self.frame.f_code.co_flags & inspect.CO_COROUTINE)
        self._taken = False
        self._has_left = False

    def may_end_in(self, frame: FrameType) -> bool:
        return not self._own_only or bool(self._debugger.in_project_scope(frame))

    def ends_at(self, frame: FrameType, event: str) -> bool:
        """pydevd would also end a step into an `await` when a library call returns, or in some other task."""
        if not self.may_end_in(frame) or not self._follows_coroutine:
            return self.may_end_in(frame)
        if frame is self.frame:
            return event == "line"
        stack = list(frames.outwards(frame))
        return self.frame in stack or self._is_over(stack)

    def take(self, thread: threading.Thread) -> None:
        running = frames.outwards(sys._current_frames().get(thread.ident or 0))
        kind = "stepIn" if self._taken and self._is_over(list(running)) else self.kind
        command, frame = _COMMANDS[kind, bool(self._own_only)], self.frame
        if self.kind == "stepIn":
            thread_info(thread).step_in_initial_location = frame, frame.f_lineno
            if self._follows_coroutine and not self._has_left:
                command = commands.CMD_STEP_INTO_COROUTINE
        while kind == "stepOut" and frame.f_back and not self.may_end_in(frame.f_back):
            frame = frame.f_back
        self._taken = True
        aim(self._debugger, thread, command, frame)

    def has_ended(self, stack: frames.Stack) -> bool:
        """Whether a thread that was halted on this stack for another reason is where the step would have ended."""
        return self._taken and self.would_end_on(stack)

    def would_end_on(self, stack: frames.Stack) -> bool:
        here = stack[0][0]
        arrived = self.kind == "stepIn" or (self.kind == "next" and here is self.frame)
        return self.may_end_in(here) and (arrived or self._is_over([frame for frame, _ in stack]))

    def _is_over(self, stack: list[FrameType]) -> bool:
        may_come_back = frames.is_resumable(self.frame) and not (self._has_left or frames.has_returned(self.frame))
        return self.frame not in stack and not may_come_back

    def on_leaving(self, frame: FrameType) -> None:
        """The current thread leaves `frame` for good. If the step was in it, the next line that may end it does."""
        if frame is self.frame:
            self._has_left = True
            command = _COMMANDS["stepIn", bool(self._own_only)]
            aim(self._debugger, threading.current_thread(), command, frame.f_back)

    @property
    def needs_watching(self) -> bool:
        """Before 3.12, pydevd loses a step in a generator or coroutine that raises, or that ends its task."""
        return not pydevd.PYDEVD_USE_SYS_MONITORING and frames.is_resumable(self.frame) and not self._has_left

    def watch(self, frame: FrameType, event: str, value: Any) -> None:
        """A hook for `sys.setprofile`."""
        if frame is self.frame and event == "return" and not frames.is_yielding(frame):
            sys.setprofile(None)
            self.on_leaving(frame)


def aim(debugger: Any, thread: threading.Thread, command: int, frame: FrameType | None) -> None:
    info = thread_info(thread)
    info.pydev_step_cmd = info.pydev_original_step_cmd = command
    info.pydev_step_stop = None if command in (commands.CMD_STEP_INTO, commands.CMD_STEP_INTO_MY_CODE) else frame
    info.update_stepping_info()
    if pydevd.PYDEVD_USE_SYS_MONITORING:
        pydevd.pydevd_sys_monitoring.update_monitor_events(suspend_requested=True)
        pydevd.pydevd_sys_monitoring.restart_events()
    debugger.set_trace_for_frame_and_parents(thread.ident, frame)
