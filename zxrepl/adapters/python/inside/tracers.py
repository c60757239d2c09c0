"""Making good what pydevd's two tracers miss: the one on `sys.settrace`, and from 3.12 the one on `sys.monitoring`."""

from __future__ import annotations

import atexit
import sys
import threading
from types import CodeType, FrameType
from typing import Any, cast

from . import frames
from .control import Control
from .pydevd_names import any_thread_stepping, pydevd

_FUNCTION_FIELDS = {"pydb_mtime", "bp_line_to_breakpoint", "plugin_line_breakpoint_found"}


class SettraceMender:
    def __init__(self, debugger: Any, control: Control) -> None:
        self._debugger = debugger
        self._control = control
        self._find_tracer = debugger.fix_top_level_trace_and_get_trace_func
        debugger.fix_top_level_trace_and_get_trace_func = self._known_tracer

    def remove(self) -> None:
        vars(self._debugger).pop("get_file_type", None)

    def on_function_breakpoints(self) -> None:
        self.remove()
        if self._control.function_breakpoints:
            self._debugger.get_file_type = self._notice_generator

    def _known_tracer(self, debugger: Any, frame: FrameType) -> Any:
        """After a step pydevd walks the whole stack for each frame that returns: 20 s at a depth of 5,000."""
        tracer = debugger.get_thread_local_trace_func()
        if tracer is debugger.trace_dispatch or frame.f_back is None:
            return self._find_tracer(debugger, frame)
        return tracer, False

    def _notice_generator(self, frame: FrameType, *rest: Any) -> Any:
        """pydevd has no function breakpoints in generators or coroutines, but asks this at each call."""
        code = frame.f_code
        if (
            frames.is_resumable(frame)
            and frame.f_lineno == code.co_firstlineno
            and code.co_name in self._debugger.function_breakpoint_name_to_breakpoint
            and rest
            and next(each for each in frames.outwards(sys._getframe()) if not frames.is_debuggers(each)) is frame
        ):
            self._control.enter_function(threading.current_thread(), frame)
        return pydevd.PyDB.get_file_type(self._debugger, frame, *rest)


class MonitoringMender:
    """A tool of its own beside pydevd's. It disables each event once that is handled, and pydevd restarts them all."""

    def __init__(self, debugger: Any, control: Control) -> None:
        self._debugger = debugger
        self._control = control
        self._monitoring: Any = sys.monitoring  # type: ignore[attr-defined, unused-ignore]
        # Only pydevd's uncompiled tracer can be patched. It is the one that a launch uses.
        self._tracer = cast(Any, sys.modules[pydevd.pydevd_sys_monitoring.restart_events.__module__])
        self._on_line = getattr(self._tracer, "_internal_line_event", None)
        if self._on_line and vars(getattr(self._tracer, "FuncCodeInfo", Exception)()).keys() >= _FUNCTION_FIELDS:
            self._tracer._internal_line_event = self._disable_idle_line
        # The ids that are not set aside for coverage, profilers and the optimiser. A forked child has ours already.
        self._tool = next((tool for tool in (4, 3) if self._monitoring.get_tool(tool) in (None, "zxrepl")), None)
        if self._tool is None:
            return
        if not self._monitoring.get_tool(self._tool):
            self._monitoring.use_tool_id(self._tool, "zxrepl")
        events = self._monitoring.events
        callbacks = {
            events.PY_RESUME: self._on_resume,
            events.PY_THROW: self._on_throw,
            events.PY_UNWIND: self._on_unwind,
            events.JUMP: self._on_jump,
        }
        for event, callback in callbacks.items():
            self._monitoring.register_callback(self._tool, event, callback)
        self._monitoring.set_events(self._tool, sum(callbacks))
        atexit.register(self.remove)  # Or the callbacks would outlast the modules that they use.

    def remove(self) -> None:
        if self._on_line:
            self._tracer._internal_line_event = self._on_line
        if self._tool is not None:
            self._monitoring.set_events(self._tool, 0)

    def on_function_breakpoints(self) -> None:
        pass

    def _disable_idle_line(self, function: Any, frame: FrameType, line: int) -> Any:
        """pydevd goes on watching every line of a function that has a breakpoint, which slows it a hundredfold."""
        assert self._on_line
        outcome = self._on_line(function, frame, line)
        is_current = function.pydb_mtime == self._debugger.mtime  # Breakpoints may have changed while it was stopped.
        is_idle = not (line in function.bp_line_to_breakpoint or function.plugin_line_breakpoint_found)
        return self._monitoring.DISABLE if is_current and is_idle and not any_thread_stepping() else outcome

    def _on_resume(self, code: CodeType, offset: int) -> Any:
        """pydevd looks at a generator or coroutine only as it starts, and so misses breakpoints set since."""
        pydevd.pydevd_sys_monitoring.enable_code_tracing(threading.get_ident(), code, sys._getframe(1))
        return None if any_thread_stepping() else self._monitoring.DISABLE

    def _on_throw(self, code: CodeType, offset: int, exception: BaseException) -> None:
        pydevd.pydevd_sys_monitoring.enable_code_tracing(threading.get_ident(), code, sys._getframe(1))

    def _on_unwind(self, code: CodeType, offset: int, exception: BaseException) -> None:
        """pydevd loses a step when an exception ends its frame."""
        self._control.on_unwinding(sys._getframe(1))

    def _on_jump(self, code: CodeType, origin: int, destination: int) -> Any:
        """A loop on one line never comes to another, where pydevd would halt its thread."""
        frame = sys._getframe(1)
        if destination > origin or not self._control.is_halting or self._debugger.get_file_type(frame) is not None:
            return self._monitoring.DISABLE
        lines = code.co_lines()  # type: ignore[attr-defined, unused-ignore]
        if not any(line == frame.f_lineno and start <= destination < end for start, end, line in lines):
            return self._monitoring.DISABLE
        return self._control.halt_in(frame)


def mend(debugger: Any, control: Control) -> SettraceMender | MonitoringMender:
    return (MonitoringMender if pydevd.PYDEVD_USE_SYS_MONITORING else SettraceMender)(debugger, control)
