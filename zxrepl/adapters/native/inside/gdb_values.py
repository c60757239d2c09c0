"""gdb's values."""

from __future__ import annotations

import functools
import itertools
import re
from typing import Any, Iterator

import gdb

from .backend import Item, Items, Pointer, Record, Scalar, Shape, String, Value
from .names import last_name
from .spelling import character, real

_COUNT = re.compile(r"(?:of length|with|size=) ?(\d+)")
_REFERENCES = (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
_OPAQUE = (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC)


class GdbValue(Value):
    def __init__(self, value: Any, static_type: Any = None) -> None:
        """gdb narrows the type of a Rust enum to the variant that it holds. `static_type` is the type before that."""
        self._declared = value if isinstance(value, gdb.Value) else gdb.Value(value)
        is_reference = self._declared.type.strip_typedefs().code in _REFERENCES
        try:
            self._value = _referent(self._declared) if is_reference else self._declared
        except gdb.error:
            self._value = self._declared
        self._type = self._value.type.strip_typedefs()
        self._static_type = self._type if static_type is None or is_reference else static_type

    @functools.cached_property
    def type_name(self) -> str:
        return str(self._declared.type)

    @functools.cached_property
    def real_type_name(self) -> str:
        return str(self._type.unqualified())

    @property
    def address(self) -> int | None:
        address = self._value.address
        return None if address is None else int(address)

    @property
    def size(self) -> int:
        return int(self._type.sizeof)

    @property
    def alignment(self) -> int:
        return int(self._type.alignof)

    def store(self, number: float) -> None:
        self._value.assign(number)

    def at(self, address: int, parameter: int | None = None) -> Value:
        try:
            kind = self._static_type if parameter is None else self._type.template_argument(parameter)
        except RuntimeError as error:
            raise LookupError(parameter) from error
        return GdbValue(gdb.Value(address).cast(kind.pointer()).dereference(), kind)

    def layout(self) -> Shape:
        try:
            return self._layout()
        except gdb.MemoryError:
            return Scalar("<unreadable>")
        except gdb.error as error:
            return Scalar("<optimized out>" if "optimized out" in str(error) else f"<{error}>")

    def _layout(self) -> Shape:
        value, kind, code = self._value, self._type, self._type.code
        if code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
            return self._record()
        if code == gdb.TYPE_CODE_ARRAY:
            first, last = kind.range()
            total = last - first + 1
            if _is_char(kind.target()) and self.address:
                return String(self.address, capacity=total if total > 0 else None)
            return Items(
                total, lambda start: ((None, GdbValue(value[first + i], kind.target())) for i in range(start, total))
            )
        if code == gdb.TYPE_CODE_PTR:
            address, target = int(value), kind.target().strip_typedefs()
            if not address and "<synthetic pointer>" in str(value):
                return Scalar("<optimized out>")  # gdb knows only what it points to, and reads it as null.
            if _is_char(target) and address:
                return String(address)
            if target.code == gdb.TYPE_CODE_FUNC and address:
                return Scalar(str(value), address)
            return Pointer(address, None if target.code in _OPAQUE else GdbValue(_dynamic(value).dereference(), target))
        if code == gdb.TYPE_CODE_FLT:
            return real(float(value), kind.sizeof)
        if code == gdb.TYPE_CODE_CHAR or _is_char(kind):
            return character(int(value), kind.sizeof)
        if code == gdb.TYPE_CODE_INT:
            return Scalar(str(int(value)), int(value))
        if code in (gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_ENUM):
            return Scalar(str(value).rpartition("::")[2], int(value))
        return Scalar(str(value))

    def _record(self) -> Shape:
        if self._value.is_lazy and self._type.dynamic:
            self._value.fetch_lazy()
        kind = self._value.type.strip_typedefs()
        fields = [each for each in kind.fields() if hasattr(each, "bitpos") and not each.artificial]
        if len(fields) == 1 and (fields[0].type.name or "").endswith(f"{kind.name}::{fields[0].name}"):
            return GdbValue(self._value[fields[0]]).layout()  # A Rust enum, of which gdb shows the live variant.
        return Record(
            [
                ("" if each.is_base_class else each.name or "", GdbValue(self._value[each], each.type))
                for each in fields
            ],
            last_name(kind.name or ""),
        )

    def formatted(self) -> Shape | None:
        printer = gdb.default_visualizer(self._value)
        if printer is None:
            return None
        hint = printer.display_hint() if hasattr(printer, "display_hint") else None
        summary: Any = printer.to_string() if hasattr(printer, "to_string") else None
        if not hasattr(printer, "children"):
            if isinstance(summary, gdb.Value):
                return GdbValue(summary).formatted() or GdbValue(summary).layout()
            text = summary.value().format_string() if hasattr(summary, "encoding") else str(summary)
            return Scalar(f'"{text}"' if hint == "string" and isinstance(summary, str) else text)
        first = next(iter(printer.children()), None)
        if hint not in ("array", "map") and first and not re.fullmatch(r"\[?\d+\]?", first[0]):
            return Record([(name, GdbValue(each)) for name, each in itertools.islice(printer.children(), 1000)])
        count = _COUNT.search(summary) if isinstance(summary, str) else None

        def starting_at(start: int) -> Iterator[Item]:
            children = (each for _, each in printer.children())
            if hint == "map":
                return ((GdbValue(k), GdbValue(v)) for k, v in itertools.islice(zip(children, children), start, None))
            return ((None, GdbValue(each)) for each in itertools.islice(children, start, None))

        return Items(int(count[1]) if count else None if first else 0, starting_at, hint == "map")


def _is_char(kind: Any) -> bool:
    return bool(kind.strip_typedefs().unqualified().name == "char" and kind.sizeof == 1)


def _referent(reference: Any) -> Any:
    value = reference.referenced_value()
    is_class = value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT and value.address is not None
    return _dynamic(value.address).dereference() if is_class else value


def _dynamic(pointer: Any) -> Any:
    """A pointer to the class that the object really has."""
    try:
        return pointer.cast(pointer.dynamic_type) if pointer.dynamic_type != pointer.type else pointer
    except gdb.error:
        return pointer
