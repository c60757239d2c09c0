"""Scopes, variables and expressions, as DAP describes them."""

from __future__ import annotations

import itertools
import linecache
import re
from typing import Callable, Iterator

from .backend import Backend, Frame, Items, Json, Pointer, Problem, Record, Scalar, Shape, String, Value, Variable
from .shapes import shape_of
from .spelling import Effort, Speller

_LISTED = Effort(chars=400, values=64)
_PRINTED = Effort(chars=8192, values=256)
_WHOLE = Effort(chars=16 << 20, values=1 << 22, seconds=5)
_KEY = Effort(chars=80, values=16)
_SEARCHED_KEYS = 10_000
_PATH = re.compile(r"""([A-Za-z_]\w*)((?:(?:\.|->)\w+|\[(?:-?\d+|"[^"\\]*")\])*)(\.(?:size|len)\(\))?""")
_PATH_STEP = re.compile(r"""(?:\.|->)(\w+)|(\[(?:-?\d+|"[^"\\]*")\])""")
_LOOP = re.compile(r"\b(for|while)\b")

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
            if returned and not start:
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
        text, is_whole = self._speller(frame).spell(self._shape(value), _WHOLE)
        return text if is_whole else text + "…"

    def text(self, value: Value, frame: Frame) -> str:
        return self._speller(frame).spell(self._shape(value), _KEY)[0]

    def printed(self, value: Value | None, frame: Frame) -> Json:
        return self.describe(value, frame, "", _PRINTED) if value else {"value": ""}

    def describe(self, value: Value, frame: Frame, name: str, effort: Effort = _LISTED) -> Json:
        try:
            shape = self._shape(value)
            text, is_whole = self._speller(frame).spell(shape, effort)
        except Exception as error:  # A formatter may raise anything when it meets memory that is not yet initialised.
            return {"name": name, "value": f"<unreadable: {error}>", "type": value.type_name}
        described: Json = {"name": name, "value": text, "type": value.type_name}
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

    def evaluate(self, expression: str, frame: Frame, seconds: float) -> Value | None:
        """A plain path is followed here: that is quick, and finds its way into containers whose methods were inlined."""
        path = _PATH.fullmatch(expression.strip())
        found = self._follow(path[1], path[2], frame) if path else None
        if found and path and path[3]:
            shape = self._shape(found)
            size = shape.total if isinstance(shape, Items) else shape.length if isinstance(shape, String) else None
            return frame.evaluate(expression if size is None else str(size), seconds)
        return found or frame.evaluate(expression, seconds)

    def is_true(self, condition: str, frame: Frame, seconds: float) -> bool:
        value = self.evaluate(condition, frame, seconds)
        layout = value.layout() if value else None
        if isinstance(layout, (Pointer, String)):
            return bool(layout.address)
        if isinstance(layout, Scalar) and layout.number is not None:
            return bool(layout.number)
        raise Problem(f"{condition} is {self.text(value, frame) if value else 'void'}, neither true nor false.")

    def _follow(self, name: str, steps: str, frame: Frame) -> Value | None:
        value = next((each.value for each in reversed(frame.variables()) if each.name == name), None)
        for field, index in _PATH_STEP.findall(steps):
            shape = self._shape(value) if value else None
            if field and isinstance(shape, Pointer) and shape.target and self._backend.read(shape.address, 1):
                shape = self._shape(shape.target)
            if field and isinstance(shape, Record):
                value = next((each for name, each in self._children(shape, frame, 0) if name == field), None)
            elif index and isinstance(shape, Items):
                is_counted = not shape.is_keyed and index[1:-1].isdigit()
                children = self._children(shape, frame, int(index[1:-1]) if is_counted else 0)
                nearby = itertools.islice(children, 1 if is_counted else _SEARCHED_KEYS)
                value = next((each for name, each in nearby if name == index), None)
            else:
                return None
        return value

    def _page(self, value: Value, frame: Frame, start: int, count: int) -> list[Json]:
        children = itertools.islice(self._children(self._shape(value), frame, start), count)
        return [self.describe(child, frame, name) for name, child in children]

    def _children(self, shape: Shape, frame: Frame, start: int) -> Iterator[tuple[str, Value]]:
        if isinstance(shape, Pointer) and shape.target:
            inside = self._shape(shape.target)
            if isinstance(inside, (Record, Items)):
                yield from self._children(inside, frame, start)
            elif not start:
                yield "*", shape.target
        elif isinstance(shape, Record):
            for name, field in shape.fields[start:]:
                yield re.sub(r"^__(?=\d+$)", "", name) or field.type_name, field
        elif isinstance(shape, Items):
            for index, (key, item) in enumerate(shape.starting_at(start), start):
                yield f"[{self.text(key, frame) if key else index}]", item

    def _describe_all(self, variables: list[Variable], frame: Frame) -> list[Json]:
        return [self.describe(each.value, frame, each.name) for each in variables]

    def _fixed(self, texts: list[tuple[str, str]]) -> int:
        return self._handle(lambda start, count: [{"name": n, "value": v} for n, v in texts[start : start + count]])

    def _handle(self, page: Page) -> int:
        self._pages.append(page)
        return len(self._pages)

    def _shape(self, value: Value) -> Shape:
        return shape_of(value, self._backend.read)

    def _speller(self, frame: Frame) -> Speller:
        return Speller(self._backend.read, is_rust=(frame.place().path or "").endswith(".rs"))


def _has_children(shape: Shape) -> bool:
    if isinstance(shape, Pointer):
        return bool(shape.address and shape.target)
    return bool(shape.fields) if isinstance(shape, Record) else isinstance(shape, Items) and shape.total != 0


def _in_scope(frame: Frame) -> list[Variable]:
    """In order of declaration, except that a variable comes before any that it shadows."""
    place, variables = frame.place(), frame.variables()
    if place.path and place.line and not place.path.endswith(".rs"):
        # C and C++ put a variable in scope from the top of its block, when it holds only junk.
        last = place.line - (not _LOOP.search(linecache.getline(place.path, place.line)))
        variables = [each for each in variables if each.line <= last]
    namesakes: dict[str, list[Variable]] = {}
    for each in variables:
        namesakes.setdefault(each.name, []).append(each)
    return [namesakes[each.name].pop() for each in variables]
