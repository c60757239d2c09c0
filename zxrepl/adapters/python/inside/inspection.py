"""The requests that look at a stopped process. Frame ids and references last until it resumes."""

from __future__ import annotations

import contextlib
import inspect
import itertools
import os
import sys
import threading
from types import FrameType
from typing import Any, Callable, NamedTuple

from . import frames, values
from .control import Control, Json
from .jobs import Refusal
from .tasks import task_tree
from .values import Speller

_LISTED_CHARS = 400
_EVALUATED_CHARS = 8192
_WHOLE_CHARS = 16 * 1024 * 1024


class Scope(NamedTuple):
    frame: FrameType
    read: Callable[[FrameType], list[tuple[str, Any]]]


class Inspection:
    def __init__(self, control: Control) -> None:
        self._control = control
        self._numbers = itertools.count(1)
        self._held: dict[int, tuple[threading.Thread, Any]] = {}
        self.slow_types: set[type] = set()

    def forget(self) -> None:
        self._held.clear()

    def held(self, number: Any) -> tuple[threading.Thread, Any]:
        """The frame, scope or value behind a number, and the thread that it belongs to."""
        if number not in self._held:
            raise Refusal("That frame or value is not part of this stop.")
        return self._held[number]

    def _hold(self, thread: threading.Thread, thing: Any) -> int:
        number = next(self._numbers)
        self._held[number] = thread, thing
        return number

    def stack_trace(self, thread: threading.Thread, arguments: Json) -> Json:
        stack = self._control.stack(thread)
        start = arguments.get("startFrame", 0)
        page = stack[start : start + (arguments.get("levels") or len(stack))]
        described = [{"id": self._hold(thread, frame), **self._place(frame, line)} for frame, line in page]
        return {"stackFrames": described, "totalFrames": len(stack)}

    def _place(self, frame: FrameType, line: int) -> Json:
        code = frame.f_code
        path = code.co_filename if code.co_filename.startswith("<") else os.path.abspath(code.co_filename)
        place = {"name": code.co_name, "source": {"path": path}, "line": line, "column": 1}
        if self._control.is_own(frame):
            return place
        package = str(frame.f_globals.get("__name__", "")).partition(".")[0]
        return {**place, "source": {"path": path, "origin": package}, "presentationHint": "subtle"}

    def tasks(self) -> Json:
        return {"tasks": task_tree(lambda stack: [self._place(*at) for at in stack if not frames.is_debuggers(at[0])])}

    def scopes(self, arguments: Json) -> Json:
        thread, frame = self.held(arguments.get("frameId"))
        local_scope = self._hold(thread, Scope(frame, frames.local_variables))
        global_scope = self._hold(thread, Scope(frame, frames.global_variables))
        return {
            "scopes": [
                {"name": "Locals", "variablesReference": local_scope, "presentationHint": "locals", "expensive": False},
                {"name": "Globals", "variablesReference": global_scope, "expensive": False},
            ]
        }

    def lister(self) -> Speller:
        return Speller(_LISTED_CHARS, self.slow_types)

    def variables(self, arguments: Json, speller: Speller) -> Json:
        thread, parent = self.held(arguments["variablesReference"])
        is_scope = type(parent) is Scope
        named = parent.read(parent.frame) if is_scope else values.attributes(parent)
        total = len(named) + (0 if is_scope else values.item_count(parent))
        start = arguments.get("start", 0)
        stop = start + (arguments.get("count") or total)
        children = named[start:stop]
        if not is_scope:
            children.extend(values.items(parent, max(start - len(named), 0), max(stop - len(named), 0), speller))
        listed = [{"name": name, **self._describe(thread, value, speller)} for name, value in children]
        parking = self._control.parked.get(thread)
        if parking and is_scope and parent == (parking.stack[0][0], frames.local_variables):
            hint = {"name": "(returned)", "presentationHint": {"kind": "returned"}}
            listed += [{**hint, **self._describe(thread, value, speller)} for value in parking.returned]
        return {"variables": listed, "total": total}

    def _describe(self, thread: threading.Thread, value: Any, speller: Speller) -> Json:
        kind = type(value)
        try:
            text, cut = speller.spell(value)
        except RuntimeError:  # A thread that is not halted has changed it, or we are too deep in the stack.
            text, cut = f"<{kind.__name__}>", False
        count, named = values.item_count(value), len(values.attributes(value))
        reference = self._hold(thread, value) if cut or count or named else 0
        described = {"value": text, "type": kind.__name__, "variablesReference": reference if count or named else 0}
        sizes = {"indexedVariables": count, "namedVariables": named, "textReference": cut and reference}
        return {**described, **{key: size for key, size in sizes.items() if size}}

    def text(self, arguments: Json) -> Json:
        return {"text": Speller(_WHOLE_CHARS).spell(self.held(arguments["textReference"])[1])[0]}

    def _run(self, arguments: Json, source: str, *, statements: bool) -> tuple[bool, Any]:
        thread, frame = self.held(arguments.get("frameId"))
        parking = self._control.parked.get(thread)
        extra = {"__exception__": parking.exception} if parking and parking.exception else {}
        try:
            return frames.evaluate(frame, source, statements=statements, extra=extra)
        finally:
            # Only a plain file is safe to flush from here: anything else may want a lock that a halted thread holds.
            if statements and len(self._control.parked) == 1 and sys.__stdout__:
                with contextlib.suppress(Exception):
                    sys.__stdout__.flush()

    def evaluate(self, arguments: Json) -> Json:
        statements = arguments.get("context") in ("exec", "repl")
        has_value, value = self._run(arguments, arguments["expression"], statements=statements)
        if arguments.get("asCondition"):
            value = bool(value)
        if not has_value or (statements and value is None):
            return {"result": "", "variablesReference": 0}
        described = self._describe(self.held(arguments["frameId"])[0], value, Speller(_EVALUATED_CHARS))
        described["result"] = described.pop("value")
        return described

    def set_expression(self, arguments: Json) -> Json:
        self._run(arguments, f"{arguments['expression']} = {arguments['value']}", statements=True)
        value = self._run(arguments, arguments["expression"], statements=False)[1]
        return self._describe(self.held(arguments["frameId"])[0], value, Speller(_EVALUATED_CHARS))

    def function(self, arguments: Json) -> Json:
        name = arguments["name"]
        if not all(part.isidentifier() for part in name.split(".")):
            raise Refusal(f"{name} is not a name.")
        found = inspect.unwrap(self._run(arguments, name, statements=False)[1])
        return {"path": os.path.abspath(inspect.getfile(found)), "line": inspect.getsourcelines(found)[1] or 1}


def modules() -> Json:
    files = ((name, getattr(module, "__dict__", {}).get("__file__")) for name, module in list(sys.modules.items()))
    ours = ("_zxrepl", "_pydev", "pydev", "debugpy")
    found = [{"id": name, "name": name, "path": path} for name, path in files if path and not name.startswith(ours)]
    return {"modules": sorted(found, key=lambda module: module["name"])}
