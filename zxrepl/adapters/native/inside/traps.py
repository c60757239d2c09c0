"""Breakpoints, watchpoints and exception filters, and what a hit of each means."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass
from typing import Any, Callable, NamedTuple

from .backend import Backend, Frame, Json, Problem, Trap, Value
from .expressions import Evaluator
from .rust_lines import break_at_rust_line
from .spelling import Speller

_CONDITION_SECONDS = 5
_CHANGES_SOMETHING = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)")
_WATCH_REGISTERS, _REGISTER_BYTES, _RED_ZONE_BYTES = 4, 8, 128
_SEARCHED_FRAMES = 1000
FILTERS = {
    "throw": ("C++ exceptions, when thrown", "__cxa_throw"),
    "catch": ("C++ exceptions, when caught", "__cxa_begin_catch"),
    "panic": ("Rust panics", "rust_panic"),
}


class _Call(NamedTuple):
    """One call of a function, as well as it can be told from the next."""

    thread: int
    stack_base: int
    return_address: int


@dataclass
class _Watch:
    expression: str
    speller: Speller
    value: Value
    text: str
    owner: _Call | None
    has_ended: bool = False


@dataclass
class _Entry:
    traps: list[Trap]  # The first stands for them all.
    condition: str | None = None
    is_delegated: bool = False  # the debugger tests the condition, which is much quicker
    watch: _Watch | None = None
    filter: str | None = None
    is_start: bool = False  # it is for `--stop-on-entry`
    is_placed: bool = False  # its line has been told

    @property
    def trap(self) -> Trap:
        return self.traps[0]

    def set_condition(self, condition: str | None) -> bool:
        return False not in [each.set_condition(condition) for each in self.traps]

    def delete(self) -> None:
        for each in self.traps:
            each.delete()

    def described(self) -> Json:
        bound = self.trap.bound()
        path, line = bound or (None, None)
        self.is_placed = bool(line)
        return {"id": self.trap.id, "verified": bool(bound), "source": {"path": path}, "line": line}


class Traps:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._groups: dict[str, dict[object, _Entry]] = {}
        self._watchable: dict[str, _Watch] = {}

    def set_lines(self, path: str, wanted: list[Json]) -> list[Json]:
        def create(line: int) -> _Entry:
            if path.endswith(".rs"):
                return _Entry(break_at_rust_line(self._backend, path, line))
            return _Entry(self._backend.break_at_line(path, line))

        return self._replace(path, {each["line"]: each.get("condition") for each in wanted}, create)

    def set_functions(self, names: list[str]) -> list[Json]:
        return self._replace(
            "functions", dict.fromkeys(names), lambda name: _Entry(self._backend.break_at_function(name))
        )

    def set_filters(self, names: list[str]) -> None:
        self._replace(
            "filters",
            dict.fromkeys(names),
            lambda name: _Entry(self._backend.break_at_function(FILTERS[name][1]), filter=name),
        )

    def set_watches(self, wanted: list[tuple[str, bool]]) -> list[Json]:
        """Each is a `dataId`, and whether reads stop too."""

        def create(key: tuple[str, bool]) -> _Entry:
            watch, reads = self._watchable[key[0]], key[1]
            if watch.has_ended:
                raise Problem("its function has returned")
            held = [each.value for _, each in self._live_watches()]
            if sum(-(-each.size // _REGISTER_BYTES) for each in [*held, watch.value]) > _WATCH_REGISTERS:
                raise Problem(f"the processor can watch only {_WATCH_REGISTERS * _REGISTER_BYTES} bytes in all")
            return _Entry([self._backend.watch(watch.value, reads=reads)], watch=watch)

        return self._replace("watches", dict.fromkeys(wanted), create)

    def prepare_watch(self, expression: str, frame: Frame, seconds: float) -> str:
        speller = Speller(self._backend, frame)
        value = Evaluator(frame, speller, seconds).evaluate(expression)
        if value is None or value.address is None:
            raise Problem("it has no address.")
        data_id, text = f"{value.address:#x}/{value.size}", speller.brief(value)
        owner = self._owner(frame.thread, value.address)
        while data_id in self._watchable and self._watchable[data_id].has_ended:
            data_id += "'"  # The same address in a later call is another variable.
        if all(each is not self._watchable.get(data_id) for _, each in self._live_watches()):
            self._watchable[data_id] = _Watch(expression, speller, value, text, owner)
        return data_id

    def changes(self) -> list[Json]:
        """`breakpoint` events: for function breakpoints that have found their line, and for watches that have ended."""
        unplaced = [each.described() for each in self._groups.get("functions", {}).values() if not each.is_placed]
        events = [{"reason": "changed", "breakpoint": each} for each in unplaced if each["line"]]
        for trap, watch in self._live_watches():
            if self._is_out_of_scope(watch):
                trap.delete()
                watch.has_ended = True
                warning = f"The watch on {watch.expression} has ended: its function returned."
                events.append(
                    {"reason": "removed", "breakpoint": {"id": trap.id, "verified": True, "warning": warning}}
                )
        return events

    def _live_watches(self) -> list[tuple[Trap, _Watch]]:
        entries = self._groups.get("watches", {}).values()
        return [(each.trap, each.watch) for each in entries if each.watch and not each.watch.has_ended]

    def stop_at_entry(self, function: str) -> None:
        self._groups["start"] = {function: _Entry(self._backend.break_at_function(function), is_start=True)}

    def judge(self, thread: int, ids: tuple[int, ...]) -> Json | None:
        """The `stopped` event for a hit of these, or None if none of them wants to stop after all."""
        frame = self._backend.frame(thread, 0)
        entries = {trap.id: each for group in self._groups.values() for each in group.values() for trap in each.traps}
        stop: Json = {}
        hits: list[int] = []
        for number in ids:
            entry = entries.get(number)
            if entry and entry.is_start:
                self._groups.pop("start", None)
                entry.delete()
                stop.setdefault("reason", "entry")
            elif entry is None or frame is None:
                stop["reason"] = "breakpoint"  # It was set with the debugger's own command.
            elif entry.filter:
                stop.update(reason="exception", exception=self._exception(entry.filter, frame))
            elif self._has_changed(entry.watch, stop) if entry.watch else self._holds(entry, frame, stop):
                stop["reason"] = "data breakpoint" if entry.watch else "breakpoint"
                hits.append(entry.trap.id)
        return {**stop, "hitBreakpointIds": [*dict.fromkeys(hits)]} if stop else None

    def _replace(self, name: str, wanted: dict[Any, str | None], create: Callable[[Any], _Entry]) -> list[Json]:
        group = self._groups.setdefault(name, {})
        for key in group.keys() - wanted.keys():
            group.pop(key).delete()
        answers: list[Json] = []
        for key, condition in wanted.items():
            try:
                entry = group[key] = group.get(key) or create(key)
            except Problem as problem:
                answers.append({"verified": False, "message": str(problem)})
                continue
            if condition != entry.condition:
                entry.condition, entry.is_delegated = condition, entry.set_condition(condition)
            answers.append(entry.described())
        return answers

    def _holds(self, entry: _Entry, frame: Frame, stop: Json) -> bool:
        """A debugger stops on a broken condition just as on a true one. Trying it again tells them apart."""
        if not entry.condition or (entry.is_delegated and _CHANGES_SOMETHING.search(entry.condition)):
            return True
        try:
            holds = Evaluator(frame, Speller(self._backend, frame), _CONDITION_SECONDS).is_true(entry.condition)
        except Problem as problem:
            stop["note"] = f"The condition failed: {problem}"
            return True
        if entry.is_delegated and not holds:
            # The debugger could not evaluate what we can, such as an index into a Rust vector.
            entry.is_delegated = not entry.set_condition(None)
        return holds

    def _is_out_of_scope(self, watch: _Watch) -> bool:
        assert watch.value.address is not None
        return bool(watch.owner and watch.owner != self._owner(watch.owner.thread, watch.value.address))

    def _has_changed(self, watch: _Watch, stop: Json) -> bool:
        assert watch.value.address is not None
        if watch.has_ended:
            return False  # Another function is using the stack.
        before, watch.text = watch.text, watch.speller.brief(watch.value.at(watch.value.address))
        if before != watch.text:
            stop["note"] = f"{watch.expression} changed from {before} to {watch.text}."
        return True

    def _owner(self, thread: int, address: int) -> _Call | None:
        """The frame whose part of the stack holds `address`, unless that is the outermost, which never returns."""
        with contextlib.suppress(Problem):
            owner = self._backend.frame(thread, 0)
            while owner and owner.index < _SEARCHED_FRAMES and address >= owner.stack_pointer - _RED_ZONE_BYTES:
                caller = self._backend.frame(thread, owner.index + 1)
                if caller and caller.stack_pointer > address:
                    return _Call(thread, caller.stack_pointer, caller.place().address)
                owner = caller
        return None

    def _exception(self, name: str, frame: Frame) -> Json:
        if name == "panic":
            return {"type": "panic", "message": ""}
        described = self._backend.symbol_at(frame.argument(1)) if name == "throw" else None
        thrown = (described or "").partition("typeinfo for ")[2].partition("@")[0]
        return {"type": thrown or "C++ exception", "message": "thrown" if name == "throw" else "caught"}
