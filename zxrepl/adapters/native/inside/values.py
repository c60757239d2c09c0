"""Scopes, variables and expressions, as DAP describes them."""

from __future__ import annotations

import functools
import itertools
import linecache
import re
from typing import Callable, Iterator

from .backend import Backend, Frame, Items, Json, Pointer, Problem, Record, Shape, String, Value, Variable
from .names import plain_type_name
from .spelling import Effort, Speller

_LISTED = Effort(chars=400, values=64)
_PRINTED = Effort(chars=8192, values=256)
_WHOLE = Effort(chars=16 << 20, values=1 << 22, seconds=5)
_BYTES_IN_REGISTERS = 16
_MADE_BY_THE_COMPILER = re.compile(r"__(func__|FUNCTION__|PRETTY_FUNCTION__|closure$|for_|(range|begin|end)\d)")

Page = Callable[[int, int], "list[Json]"]


class Values:
    """Handles are good until the program next runs."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._pages: list[Page] = []
        self._cut: list[tuple[Value, Frame]] = []

    def scopes(self, frame: Frame, returned: Value | None) -> list[Json]:
        def locals_(start: int, count: int) -> list[Json]:
            listed = self._describe_all(_in_scope(frame)[start : start + count], frame)
            if returned and not start and _is_rightly_read(returned, Speller(self._backend, frame)):
                described = self.describe(returned, frame, "returned")
                listed.append({**described, "presentationHint": {"kind": "returned"}})
            return listed

        def globals_(start: int, count: int) -> list[Json]:
            return self._describe_all(frame.globals()[start : start + count], frame)

        def register_groups(start: int, count: int) -> list[Json]:
            groups = list(frame.registers().items())[start : start + count]
            return [{"name": name, "variablesReference": self._fixed(texts)} for name, texts in groups]

        pages = {"Locals": locals_, "Globals": globals_, "Registers": register_groups}
        return [
            {"name": name, "presentationHint": name.lower(), "variablesReference": self._handle(page)}
            for name, page in pages.items()
        ]

    def page(self, handle: int, start: int, count: int) -> list[Json]:
        if not 0 < handle <= len(self._pages):
            raise Problem("That value belongs to an earlier stop.")
        return self._pages[handle - 1](start, count)

    def whole_text(self, handle: int) -> str:
        value, frame = self._cut[handle - 1]
        speller = Speller(self._backend, frame)
        text, is_whole = speller.spell(speller.shape(value), _WHOLE)
        return text if is_whole else text + "…"

    def printed(self, value: Value | None, frame: Frame) -> Json:
        return self.describe(value, frame, "", _PRINTED) if value else {"value": ""}

    def describe(self, value: Value, frame: Frame, name: str, effort: Effort = _LISTED) -> Json:
        speller, kind = Speller(self._backend, frame), plain_type_name(value.type_name)
        try:
            shape = speller.shape(value)
            text, is_whole = speller.spell(shape, effort)
        except Exception as error:  # A formatter may raise anything when it meets memory that is not yet initialised.
            return {"name": name, "value": f"<unreadable: {error}>", "type": kind}
        described: Json = {"name": name, "value": text, "type": kind}
        if not is_whole:
            self._cut.append((value, frame))
            described["textReference"] = len(self._cut)
        address = shape.address if isinstance(shape, (Pointer, String)) else value.address
        if address is not None:
            described["memoryReference"] = hex(address)
        if isinstance(shape, Items) and shape.total is not None:
            described["indexedVariables"] = shape.total
        if _has_children(shape):
            described["variablesReference"] = self._handle(lambda start, count: self._page(value, frame, start, count))
        return described

    def _page(self, value: Value, frame: Frame, start: int, count: int) -> list[Json]:
        children = itertools.islice(_children(value, Speller(self._backend, frame), start), count)
        return [self.describe(child, frame, name) for name, child in children]

    def _describe_all(self, variables: list[Variable], frame: Frame) -> list[Json]:
        return [self.describe(each.value, frame, each.name) for each in variables]

    def _fixed(self, texts: list[tuple[str, str]]) -> int:
        return self._handle(lambda start, count: [{"name": n, "value": v} for n, v in texts[start : start + count]])

    def _handle(self, page: Page) -> int:
        self._pages.append(page)
        return len(self._pages)


def _children(value: Value, speller: Speller, start: int) -> Iterator[tuple[str, Value]]:
    shape = speller.shape(value)
    if isinstance(shape, Pointer) and shape.target:
        if isinstance(speller.shape(shape.target), (Record, Items)):
            yield from _children(shape.target, speller, start)
        elif not start:
            yield "*", shape.target
    elif isinstance(shape, Record):
        for name, field in shape.fields[start:]:
            yield re.sub(r"^__(?=\d+$)", "", name) or plain_type_name(field.type_name), field
    elif isinstance(shape, Items):
        for index, (key, item) in enumerate(shape.starting_at(start), start):
            yield f"[{speller.brief(key) if key else index}]", item


def _is_rightly_read(returned: Value, speller: Speller) -> bool:
    """Both debuggers look for a result where C would put it. Rust spreads a small compound over other registers."""
    if not speller.is_rust or returned.size > _BYTES_IN_REGISTERS:
        return True
    return returned.type_name.startswith("&") or not isinstance(returned.layout(), (Record, Items))


def _has_children(shape: Shape) -> bool:
    if isinstance(shape, Pointer):
        return bool(shape.address and shape.target)
    return bool(shape.fields) if isinstance(shape, Record) else isinstance(shape, Items) and shape.total != 0


def _in_scope(frame: Frame) -> list[Variable]:
    """In order of declaration, except that a variable comes before any that it shadows."""
    place, variables = frame.place(), frame.variables()
    if place.path and place.line and not place.path.endswith(".rs"):
        # C and C++ put a variable in scope from the top of its block, when it holds only junk.
        is_loop = _opens_loop(place.path, place.line)
        variables = [
            each
            for each in variables
            if each.line < place.line + (is_loop and not each.is_new) and not _MADE_BY_THE_COMPILER.match(each.name)
        ]
    elif place.path:
        # Rust's `for` keeps its iterator in a variable that the program cannot name.
        variables = [each for each in variables if each.name != "iter" or not _opens_loop(place.path, each.line)]
    namesakes: dict[str, list[Variable]] = {}
    for each in variables:
        namesakes.setdefault(each.name, []).append(each)
    return [namesakes[each.name].pop() for each in variables]


@functools.lru_cache(maxsize=4096)
def _opens_loop(path: str, line: int) -> bool:
    return bool(re.search(r"\b(for|while)\b", linecache.getline(path, line)))
