"""Writing a value as its language would, with a bound on the work."""

from __future__ import annotations

import codecs
import contextlib
import itertools
import math
import re
import struct
import time
from typing import Iterable, Iterator, NamedTuple

from .backend import Backend, Frame, Items, Pointer, Record, Scalar, Shape, String, Value
from .exceptions import thrown_at
from .shapes import shape_of

_DEEPEST = 8
_PAGE = 4096
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\r": "\\r", "\0": "\\0", "\\": "\\\\"}


class Effort(NamedTuple):
    chars: int
    values: int
    seconds: float = math.inf


class Speller:
    def __init__(self, backend: Backend, frame: Frame) -> None:
        self._read = backend.read
        self.is_rust = (frame.place().path or "").endswith(".rs")

    def shape(self, value: Value) -> Shape:
        shape = shape_of(value, self._read)
        # A Rust reference or box stands for what it points to. lldb cannot tell those from raw pointers.
        for _ in range(_DEEPEST if self.is_rust else 0):
            target = self.target_of(shape) if isinstance(shape, Pointer) else None
            if target is None:
                break
            shape = shape_of(target, self._read)
        return shape

    def target_of(self, pointer: Pointer) -> Value | None:
        return pointer.target if pointer.address and self._read(pointer.address, 1) else None

    def message_of(self, exception: Value) -> int | None:
        """The address that its `what()` gives, unless that is overridden."""
        with contextlib.suppress(LookupError):
            return thrown_at(exception.address, self._read).message_address
        return None

    def brief(self, value: Value, chars: int = 80) -> str:
        text, is_whole = self.spell(self.shape(value), Effort(chars, values=16))
        return text if is_whole else text + "…"

    def spell(self, shape: Shape, effort: Effort) -> tuple[str, bool]:
        """The text, or as much of its start as `effort` buys; and whether that is all of it."""
        text: list[str] = []
        size, values, give_up = 0, 0, time.monotonic() + effort.seconds
        for piece in self._pieces(shape, 0):
            values += piece is None
            if size > effort.chars or values > effort.values or time.monotonic() > give_up:
                return "".join(text)[: effort.chars], False
            text.append(piece or "")
            size += len(text[-1])
        return "".join(text)[: effort.chars], size <= effort.chars

    def _inner(self, value: Value, depth: int) -> Iterator[str | None]:
        """None marks each value that is read."""
        yield None
        yield from self._pieces(self.shape(value), depth + 1)

    def _pieces(self, shape: Shape, depth: int) -> Iterator[str | None]:
        if isinstance(shape, Scalar):
            yield shape.text
        elif isinstance(shape, String):
            yield from self._string(shape)
        elif isinstance(shape, Pointer):
            yield hex(shape.address)
            target = self.target_of(shape) if shape.is_owner or not depth else None
            if target:
                yield " -> "
                yield from self._inner(target, depth)
        elif depth > _DEEPEST:
            yield "{...}"
        elif isinstance(shape, Record):
            yield from self._record(shape, depth)
        else:
            yield from self._items(shape, depth)

    def _record(self, record: Record, depth: int) -> Iterator[str | None]:
        is_tuple = all(re.fullmatch(r"__\d+", name) for name, _ in record.fields)
        if not self.is_rust:
            opening, label, closing = "{", "{} = ", "}"
        elif not record.fields:
            opening, label, closing = record.name or "()", "", ""
        elif is_tuple:
            opening, label, closing = f"{record.name}(", "", ")"
        else:
            opening, label, closing = f"{record.name} {{ ", "{}: ", " }"
        fields = (
            itertools.chain([label.format(name) if name else ""], self._inner(field, depth))
            for name, field in record.fields
        )
        return _enclosed(opening, fields, closing)

    def _items(self, items: Items, depth: int) -> Iterator[str | None]:
        entries = (
            itertools.chain(*([self._inner(key, depth), [": "]] if key else []), self._inner(item, depth))
            for key, item in items.starting_at(0)
        )
        opening, closing = "[]" if self.is_rust and not items.is_keyed else "{}"
        return _enclosed(opening, entries, closing)

    def _string(self, string: String) -> Iterator[str]:
        if string.length != 0 and self._read(string.address, 1) is None:
            yield hex(string.address)
            return
        yield '"'
        decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        at, most = string.address, string.capacity if string.length is None else string.length
        end = math.inf if most is None else at + most
        while at < end:
            # Never across a page's end, as the next page may not be there.
            data = self._read(at, int(min(_PAGE - at % _PAGE, end - at))) or b""
            at += len(data)
            if not data or (string.length is None and b"\0" in data):
                data, end = data.partition(b"\0")[0], at
            yield escaped(decoder.decode(data, final=at >= end), '"')
        yield '"'


def _enclosed(opening: str, entries: Iterable[Iterable[str | None]], closing: str) -> Iterator[str | None]:
    yield opening
    for index, entry in enumerate(entries):
        if index:
            yield ", "
        yield from entry
    yield closing


def escaped(text: str, quote: str) -> str:
    if text.isprintable():
        return text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    return "".join("\\" + each if each == quote else _ESCAPES.get(each) or _visible(each) for each in text)


def _visible(character: str) -> str:
    code = ord(character)
    if character.isprintable():
        return character
    return f"\\x{code & 0xFF:02x}" if code < 0x80 or 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


def character(code: int, size: int) -> Scalar:
    if size == 1:
        text = bytes([code & 0xFF]).decode("ascii", "surrogateescape")
    else:
        text = chr(code) if 0 <= code < 0x110000 else "\ufffd"
    return Scalar("'" + escaped(text, "'") + "'", code)


def real(number: float, size: int) -> Scalar:
    """The shortest text that reads back as the same number."""
    if size == 4 and math.isfinite(number):
        exact = struct.pack("f", number)
        candidates = (float(f"{number:.{digits}g}") for digits in range(1, 10))
        fitting = (each for each in candidates if abs(each) < 3.4e38 and struct.pack("f", each) == exact)
        return Scalar(repr(next(fitting, number)), number)
    return Scalar(repr(number), number)
