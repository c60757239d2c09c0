"""Reading a C++ exception from memory, as the Itanium ABI lays it out.

A program seldom has debug information for the standard exceptions, so neither debugger can say what one holds.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from .backend import Reader

TYPES = r"std::(exception|(logic|runtime|domain|length|range|overflow|underflow)_error|invalid_argument|out_of_range)$"
_WORD = 8
_HOLD_A_MESSAGE = ("St11logic_error", "St13runtime_error")
_LONGEST_TEXT = 1024
_MOST_ANCESTORS = 32


class Thrown(NamedTuple):
    type_name: str
    message_address: int | None


def thrown_at(address: int | None, read: Reader) -> Thrown:
    """Raises `LookupError` if there is no exception there."""

    def word(at: int) -> int:
        if (data := read(at, _WORD)) is None:
            raise LookupError(at)
        return int.from_bytes(data, "little")

    def type_of(instance: int) -> int:
        return word(word(instance) - _WORD)

    def name_of(type_info: int) -> str:
        return text_at(word(type_info + _WORD), read)

    if not address:
        raise LookupError(address)
    ancestor = type_of(address)
    name = _demangled(name_of(ancestor))
    for _ in range(_MOST_ANCESTORS):
        if name_of(ancestor) in _HOLD_A_MESSAGE:
            return Thrown(name, word(address + _WORD))
        if "__si_class_type_info" not in name_of(type_of(ancestor)):
            break  # It has no base, or several.
        ancestor = word(ancestor + 2 * _WORD)
    return Thrown(name, None)


def text_at(address: int, read: Reader) -> str:
    data = b""
    while b"\0" not in data and len(data) < _LONGEST_TEXT:
        at = address + len(data)
        data += read(at, 256 - at % 256) or b"\0"  # Never across a page's end.
    return data.partition(b"\0")[0].decode(errors="replace") + "…" * (b"\0" not in data)


def _demangled(name: str) -> str:
    """The names and scopes of a type, without any template arguments."""
    rest = name.lstrip("*N")
    parts, rest = (["std"], rest[2:]) if rest.startswith("St") else ([], rest)
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts, rest = [*parts, rest[length.end() : end]], rest[end:]
    return "::".join(parts) or "exception"
