"""Answers the link's requests. A request `stackTrace` goes to `do_stackTrace`, and has DAP's meaning."""

from __future__ import annotations

import base64
import os
from typing import Any, Iterator

from . import signals
from .backend import Backend, Json, Problem
from .expressions import Evaluator
from .signals import Signals
from .spelling import Speller
from .stacks import Stacks
from .traps import FILTERS, Traps
from .values import Values

_PAGE_BYTES = 4096


class Agent:
    def __init__(self, backend: Backend, *, is_local: bool) -> None:
        self._backend = backend
        self._main = backend.main_function()
        self._stacks = Stacks(backend, self._main, is_local=is_local)
        self._signals = Signals(backend, is_local=is_local)
        self._values = Values(backend)
        self._traps = Traps(backend)
        self._threads: list[int] = []

    def answer(self, command: str, arguments: Json) -> Json:
        body: Json | None = getattr(self, f"do_{command}")(**arguments)
        return body or {}

    def do_begin(self, stop_on_entry: bool, is_core: bool) -> Json:
        """The process is held where the debugger first got it."""
        halts = self._backend.new_halts() or []
        if not is_core:
            self._signals.choose({})
        if stop_on_entry and self._main:
            self._traps.stop_at_entry(self._main)
        is_rust = "::" in (self._main or "")
        fatal = next((each for each in halts if each.signal not in (None, "SIGSTOP")), None) if is_core else None
        return {
            "pid": self._backend.pid,
            "name": os.path.basename(self._backend.program or ""),
            "hasMain": bool(self._main),
            "hasLines": bool(self._main and self._backend.find_function(self._main)),
            "threads": self._changed_threads(),
            "crash": fatal and {"threadId": fatal.thread, "exception": signals.describe(fatal)},
            "filters": [
                {"filter": name, "label": label, "default": name == "panic"}
                for name, (label, _) in FILTERS.items()
                if is_rust == (name == "panic")
            ],
        }

    def do_halts(self, levels: int, variables: int) -> Json | None:
        """The `stopped` events for the latest halt, unless it has been told already; and the threads, if they changed.

        `foreseen` holds the requests that follow every stop, each with its answer, to save their round trips.
        """
        halts = self._backend.new_halts()
        if halts is None:
            return None
        self._values = Values(self._backend)
        self._stacks.forget()
        stops, changes = [], self._traps.changes()
        for halt in halts:
            if halt.signal:
                stop = self._signals.judge(halt)
            else:
                stop = self._traps.judge(halt.thread, halt.breakpoints) if halt.breakpoints else {"reason": "step"}
            if stop:
                stops.append({**stop, "threadId": halt.thread})
        stops.sort(key=lambda stop: stop["reason"] != "step")
        foreseen = list(self._foresee(stops[0]["threadId"], levels, variables)) if stops else []
        return {"stops": stops, "threads": self._changed_threads(), "foreseen": foreseen, "breakpoints": changes}

    def _foresee(self, thread: int, levels: int, variables: int) -> Iterator[tuple[str, Json, Json]]:
        frames = {"threadId": thread, "startFrame": 0, "levels": levels}
        stack = self.do_stackTrace(**frames)
        yield "stackTrace", frames, stack
        for top in stack["stackFrames"][:1]:
            scopes = self.do_scopes(top["id"])
            yield "scopes", {"frameId": top["id"]}, scopes
            if variables:
                page = {"variablesReference": scopes["scopes"][0]["variablesReference"], "start": 0, "count": variables}
                yield "variables", page, self.do_variables(**page)

    def _changed_threads(self) -> list[Json] | None:
        before, self._threads = self._threads, [each.id for each in self._backend.threads()]
        return None if before == self._threads else self._stacks.threads()

    def do_ending(self) -> Json:
        return {"status": self._backend.ending()}

    def do_resume(self, how: str, threadId: int, granularity: str = "", singleThread: bool = False) -> None:
        self._backend.resume(how, threadId, by_instruction=granularity == "instruction", alone=singleThread)

    def do_interrupt(self) -> Json:
        was_running = self._backend.is_running
        self._signals.interrupt()
        return {"wasRunning": was_running}

    def do_leave(self, kill: bool) -> None:
        self._backend.leave(kill=kill)

    def do_threads(self) -> Json:
        return {"threads": self._stacks.threads()}

    def do_stackTrace(self, threadId: int, startFrame: int = 0, levels: int = 0) -> Json:
        return self._stacks.trace(threadId, startFrame, levels)

    def do_scopes(self, frameId: int) -> Json:
        frame = self._stacks.frame(frameId)
        return {"scopes": self._values.scopes(frame, None if frame.index else self._backend.returned())}

    def do_variables(self, variablesReference: int, start: int = 0, count: int = 0) -> Json:
        return {"variables": self._values.page(variablesReference, start, count or 1 << 30)}

    def do_text(self, textReference: int) -> Json:
        return {"text": self._values.whole_text(textReference)}

    def do_evaluate(
        self, expression: str, context: str, seconds: float, frameId: int | None = None, asCondition: bool = False
    ) -> Json:
        frame = None if frameId is None else self._stacks.frame(frameId)
        if context == "repl":
            return {"result": self._backend.command(expression, frame), "isRunning": self._backend.is_running}
        assert frame
        evaluator = Evaluator(frame, Speller(self._backend, frame), seconds)
        if asCondition:
            return {"result": "true" if evaluator.is_true(expression) else "false"}
        described = self._values.printed(evaluator.evaluate(expression), frame)
        return {"result": described.pop("value"), **described}

    def do_setExpression(self, expression: str, value: str, frameId: int, seconds: float) -> Json:
        frame = self._stacks.frame(frameId)
        assigned = Evaluator(frame, Speller(self._backend, frame), seconds).assign(expression, value)
        return self._values.printed(assigned, frame)

    def do_function(self, name: str, **_: Any) -> Json:
        found = self._backend.find_function(name)
        if not found:
            raise Problem(f"There is no function {name}.")
        return {"path": found[0], "line": found[1]}

    def do_readMemory(self, memoryReference: str, count: int) -> Json:
        start = at = int(memoryReference, 0)
        pages = []
        while at < start + count:
            pages.append(self._backend.read(at, min(_PAGE_BYTES - at % _PAGE_BYTES, start + count - at)) or b"")
            if not pages[-1]:
                break
            at += len(pages[-1])
        return {"address": hex(start), "data": base64.b64encode(b"".join(pages)).decode()}

    def do_setBreakpoints(self, source: Json, breakpoints: list[Json]) -> Json:
        return {"breakpoints": self._traps.set_lines(source["path"], breakpoints)}

    def do_setFunctionBreakpoints(self, breakpoints: list[Json]) -> Json:
        return {"breakpoints": self._traps.set_functions([each["name"] for each in breakpoints])}

    def do_setExceptionBreakpoints(self, filters: list[str]) -> None:
        self._traps.set_filters(filters)

    def do_dataBreakpointInfo(self, name: str, frameId: int, seconds: float) -> Json:
        try:
            return {"dataId": self._traps.prepare_watch(name, self._stacks.frame(frameId), seconds)}
        except Problem as problem:
            return {"description": str(problem)}

    def do_setDataBreakpoints(self, breakpoints: list[Json]) -> Json:
        wanted = [(each["dataId"], each["accessType"] == "readWrite") for each in breakpoints]
        return {"breakpoints": self._traps.set_watches(wanted)}

    def do_signals(self, stop: dict[str, bool]) -> None:
        self._signals.choose(stop)
