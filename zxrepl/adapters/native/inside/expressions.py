"""Evaluating what a user types, where it reaches into a container.

Neither debugger can index a Rust vector, or call a C++ method that the compiler never emitted. So a path such as
`orders[i].name` is followed here, which is also much quicker than lldb's compiler.
"""

from __future__ import annotations

import contextlib
import itertools
import re

from .backend import Frame, Items, Pointer, Problem, Record, Scalar, String, Value
from .spelling import Speller

_SEARCHED_KEYS = 10_000
_LITERAL = r'"(?:[^"\\]|\\.)*"'
_PATH = (
    r"(?<![\w.>:$])([A-Za-z_]\w*)((?:(?:\.|->)\w+\b(?!\()|\[[^][]+\])*)(?:\.(size|len|length|empty|is_empty|what)\(\))?"
)
_VARIANT = r"(?:\w+::)*[A-Z]\w*[a-z]\w*\b(?!\s*[({:.])"
_PATH_IN_TEXT = re.compile(rf"{_LITERAL}|{_PATH}(?:\s*([=!]=)\s*({_LITERAL}|{_VARIANT}))?")
# The C library seldom has debug information, and neither debugger then knows what these return.
_STRING_FUNCTION = re.compile(rf"{_LITERAL}|(?<![\w.>:])(?:(strn?(?:case)?cmp|memcmp)|(strlen)|(strstr|strr?chr))\(")
_CASTS: dict[int | None, str] = {1: "(int) ", 2: "(unsigned long) ", 3: "(char *) "}
_STEP = re.compile(r"(?:\.|->)(\w+)|\[([^][]+)\]")


def _truth(holds: bool) -> str:
    return "(1 == 1)" if holds else "(1 == 0)"


class Evaluator:
    def __init__(self, frame: Frame, speller: Speller, seconds: float) -> None:
        self._frame = frame
        self._speller = speller
        self._seconds = seconds

    def evaluate(self, expression: str) -> Value | None:
        path = re.fullmatch(_PATH, expression.strip())
        found = self._follow(path[1], path[2]) if path and not path[3] else None
        if found:
            return found
        try:
            return self._frame.evaluate(expression, self._seconds)
        except Problem as problem:
            has_run = re.search("interrupted|signaled", str(problem))
            simpler = expression if has_run else _PATH_IN_TEXT.sub(self._as_literal, expression)
            if "unknown return type" in str(problem):
                simpler = _STRING_FUNCTION.sub(lambda found: _CASTS.get(found.lastindex, "") + found[0], simpler)
            if simpler == expression:
                raise
        return self._frame.evaluate(simpler, self._seconds)

    def assign(self, target: str, expression: str) -> Value | None:
        path = re.fullmatch(_PATH, target.strip())
        try:
            self._frame.evaluate(f"{target} = ({expression})", self._seconds)
        except Problem:
            place, source = path and self._follow(path[1], path[2]), self.evaluate(expression)
            number = source and source.layout()
            if not (place and isinstance(place.layout(), Scalar) and isinstance(number, Scalar)):
                raise
            if number.number is None:
                raise
            place.store(number.number)
        return self.evaluate(target)

    def is_true(self, condition: str) -> bool:
        value = self.evaluate(condition)
        layout = value.layout() if value else None
        if isinstance(layout, (Pointer, String)):
            return bool(layout.address)
        if isinstance(layout, Scalar) and layout.number is not None:
            return bool(layout.number)
        raise Problem(f"{condition} is {self._speller.brief(value) if value else 'void'}, neither true nor false.")

    def _as_literal(self, found: re.Match[str]) -> str:
        """A number from a container, what a common method would give, or whether a value equals a literal."""
        name, steps, method, comparison, literal = found.groups()
        value = (
            self._follow(name, steps, is_container=bool(method or literal))
            if name and (steps or method or literal)
            else None
        )
        if value is None:
            return found[0]
        shape = self._speller.shape(value)
        if literal and not method and (isinstance(shape, String) if literal[0] == '"' else self._speller.is_rust):
            text = literal if literal[0] == '"' else literal.rpartition("::")[2]
            return _truth((self._speller.brief(value, len(text) + 1) == text) == (comparison == "=="))
        rest = f" {comparison} {literal}" if literal else ""
        if method == "what":
            message = self._speller.message_of(value)
            return f"((const char *) {message}){rest}" if message else found[0]
        if method:
            number = shape.total if isinstance(shape, Items) else shape.length if isinstance(shape, String) else None
            return found[0] if number is None else (_truth(not number) if "empty" in method else str(number)) + rest
        return f"({shape.text}){rest}" if isinstance(shape, Scalar) else found[0]

    def _follow(self, name: str, steps: str, *, is_container: bool = False) -> Value | None:
        named = {each.name: each.value for each in self._frame.variables()}
        value = named.get(name)
        if value is None and "this" in named:
            value = self._walk(named["this"], f"->{name}")
        if value is None and (is_container or "[" in steps):
            value = next((each.value for each in self._frame.globals() if each.name == name), None)
            with contextlib.suppress(Problem):
                value = value or self._frame.evaluate(name, self._seconds)  # It may be another file's.
        return self._walk(value, steps)

    def _walk(self, value: Value | None, steps: str) -> Value | None:
        for field, index in _STEP.findall(steps):
            shape = value and self._speller.shape(value)
            if field and isinstance(shape, Pointer):
                target = self._speller.target_of(shape)
                shape = target and self._speller.shape(target)
            if field and isinstance(shape, Record):
                value = next((each for name, each in reversed(shape.fields) if name in (field, f"__{field}")), None)
            elif index and value and isinstance(shape, Items):
                # C programs index past the end of an array on purpose.
                value = self._item(shape, index.strip(), is_bounded=not isinstance(value.layout(), Items))
            else:
                return None
        return value

    def _item(self, items: Items, index: str, *, is_bounded: bool) -> Value | None:
        if re.search(r"[(=]|\+\+|--", index):
            return None  # It may do something, so must be evaluated only once.
        index = index.lstrip("&") if items.is_keyed and self._speller.is_rust else index
        computed = None if re.fullmatch(rf"\d+|{_LITERAL}", index) else self.evaluate(index)
        text = self._speller.brief(computed) if computed else index
        if items.is_keyed:
            for key, item in itertools.islice(items.starting_at(0), _SEARCHED_KEYS):
                if key and self._speller.brief(key, len(text) + 1) == text:
                    return item
            if items.total is not None and items.total <= _SEARCHED_KEYS:
                raise Problem(f"There is no key {text}.")  # C++ would add it.
            return None
        if not text.isdigit():
            return None
        if is_bounded and items.total is not None and int(text) >= items.total:
            raise Problem(f"Index {text} is past the end: there are {items.total} items.")
        return next((item for _, item in items.starting_at(int(text))), None)
