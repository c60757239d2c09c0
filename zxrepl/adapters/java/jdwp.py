"""The Java Debug Wire Protocol: packets, and a connection that matches replies to commands."""

import asyncio
import itertools
import struct
from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple, cast

from zxrepl.dap.connection import Closed, Refused

_HANDSHAKE = b"JDWP-Handshake"
_HEADER = struct.Struct(">IIBH")
_REPLY = 0x80
# A value's tag is the first letter of its type's signature; objects have several.
_PRIMITIVES = {"Z": "?", "B": "b", "C": "H", "S": "h", "I": "i", "J": "q", "F": "f", "D": "d", "V": ""}
_ERRORS = {
    10: "That thread has ended, or did not stop where Java lets a debugger run code",
    13: "That thread is running. If a call is stuck in it, `restart` starts afresh",
    20: "That object has been collected",
    30: "That frame has ended",
    32: "That frame is native",
    101: "The class was compiled without `-g`",
    502: "That thread is still in an earlier call",
}


class Command(Enum):
    """Each with its command set, its number there, and the layout of its arguments (see `pack`)."""

    CLASSES_BY_SIGNATURE = 1, 2, "t"
    ALL_CLASSES = 1, 3, ""
    ALL_THREADS = 1, 4, ""
    DISPOSE = 1, 6, ""
    ID_SIZES = 1, 7, ""
    SUSPEND = 1, 8, ""
    RESUME = 1, 9, ""
    EXIT = 1, 10, "i"
    CREATE_STRING = 1, 11, "t"
    SIGNATURE = 2, 1, "q"
    FIELDS = 2, 4, "q"
    METHODS = 2, 5, "q"
    STATIC_VALUES = 2, 6, "q[q"
    SOURCE_FILE = 2, 7, "q"
    INTERFACES = 2, 10, "q"
    SUPERCLASS = 3, 1, "q"
    SET_STATIC = 3, 2, "qiqu"
    INVOKE_STATIC = 3, 3, "qqq[vi"
    NEW_INSTANCE = 3, 4, "qqq[vi"
    INVOKE_INTERFACE_STATIC = 5, 1, "qqq[vi"
    NEW_ARRAY = 4, 1, "qi"
    LINE_TABLE = 6, 1, "qq"
    VARIABLE_TABLE = 6, 2, "qq"
    TYPE_OF = 9, 1, "q"
    FIELD_VALUES = 9, 2, "q[q"
    SET_FIELD = 9, 3, "qiqu"
    INVOKE = 9, 6, "qqqq[vi"
    KEEP_ALIVE = 9, 7, "q"
    STRING_VALUE = 10, 1, "q"
    THREAD_NAME = 11, 1, "q"
    RESUME_THREAD = 11, 3, "q"
    THREAD_STATUS = 11, 4, "q"
    THREAD_GROUP = 11, 5, "q"
    FRAMES = 11, 6, "qii"
    FRAME_COUNT = 11, 7, "q"
    THROW_IN_THREAD = 11, 10, "qq"
    GROUP_NAME = 12, 1, "q"
    ARRAY_LENGTH = 13, 1, "q"
    ARRAY_VALUES = 13, 2, "qii"
    SET_ITEM = 13, 3, "qiiu"
    REQUEST_EVENT = 15, 1, "BB[r"
    CLEAR_EVENT = 15, 2, "Bi"
    LOCAL_VALUES = 16, 1, "qq[r"
    SET_LOCAL = 16, 2, "qqiiv"
    THIS = 16, 3, "qq"


class Value(NamedTuple):
    tag: str
    data: Any = None  # a number or a truth; or an object's id, which is 0 for null

    @property
    def is_object(self) -> bool:
        return self.tag not in _PRIMITIVES


class Location(NamedTuple):
    kind: int
    type_id: int
    method_id: int
    offset: int


NULL = Value("L", 0)


def pack(layout: str, *arguments: Any) -> bytes:
    """Letters are as for `struct`, and: t a text, l a location, v a value, u one untagged, r raw bytes, [ a list of."""
    packed, letters = bytearray(), iter(layout)
    for letter, argument in zip(letters, arguments, strict=True):
        if letter == "[":
            packed += pack("i" + next(letters) * len(argument), len(argument), *argument)
        elif letter == "t":
            text = argument.encode(errors="surrogatepass")
            packed += pack("ir", len(text), text)
        elif letter in "vu":
            form = _PRIMITIVES.get(argument.tag, "q")
            packed += argument.tag.encode() * (letter == "v") + pack(form, argument.data)
        elif letter == "l":
            packed += pack("Bqqq", *argument)
        else:
            packed += argument if letter == "r" else struct.pack(">" + letter, argument)
    return bytes(packed)


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def one(self, letter: str) -> Any:
        """The letters are those of `pack`."""
        if letter == "t":
            return self.raw(self.one("i")).decode(errors="replace")
        if letter == "v":
            return self.untagged(chr(self.one("B")))
        if letter == "l":
            return Location(*self.read("Bqqq"))
        return struct.unpack(">" + letter, self.raw(struct.calcsize(">" + letter)))[0]

    def read(self, layout: str) -> list[Any]:
        return [self.one(letter) for letter in layout]

    def rows(self, layout: str) -> list[Any]:
        """A count, and then that many. Those of one letter are not wrapped."""
        return [self.read(layout) if len(layout) > 1 else self.one(layout) for _ in range(self.one("i"))]

    def untagged(self, tag: str) -> Value:
        return Value(tag) if tag == "V" else Value(tag, self.one(_PRIMITIVES.get(tag, "q")))

    def raw(self, size: int) -> bytes:
        self._position += size
        return self._data[self._position - size : self._position]


class Jdwp(asyncio.Protocol):
    def __init__(self, on_events: Callable[[Reader], None]) -> None:
        loop = asyncio.get_running_loop()
        self.greeted: asyncio.Future[None] = loop.create_future()
        self.ended: asyncio.Future[None] = loop.create_future()
        self._on_events = on_events
        self._transport: asyncio.Transport | None = None
        self._buffer = bytearray()
        self._numbers = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Reader]] = {}

    def send(self, command: Command, *arguments: Any) -> asyncio.Future[Reader]:
        """Sends now. The future raises `Refused` or `Closed`; cancel it if the reply is of no interest."""
        reply: asyncio.Future[Reader] = asyncio.get_running_loop().create_future()
        if not self._transport or self._transport.is_closing():
            reply.set_exception(Closed())
            reply.exception()
            return reply
        group, number, layout = command.value
        body, serial = pack(layout, *arguments), next(self._numbers)
        self._transport.write(_HEADER.pack(_HEADER.size + len(body), serial, 0, group << 8 | number) + body)
        self._pending[serial] = reply
        return reply

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.write(_HANDSHAKE)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if not self.greeted.done():
            if not self._buffer.startswith(_HANDSHAKE):
                if not _HANDSHAKE.startswith(self._buffer):
                    self.close()
                return
            del self._buffer[: len(_HANDSHAKE)]
            self.greeted.set_result(None)
        while len(self._buffer) >= _HEADER.size:
            size, serial, flags, error = _HEADER.unpack_from(self._buffer)
            if len(self._buffer) < size:
                return
            body = Reader(bytes(self._buffer[_HEADER.size : size]))
            del self._buffer[: max(size, _HEADER.size)]
            if not flags & _REPLY:
                self._on_events(body)
            elif (reply := self._pending.pop(serial, None)) and not reply.done():
                if error:
                    reply.set_exception(Refused(_ERRORS.get(error, f"The JVM refused, with JDWP error {error}") + "."))
                else:
                    reply.set_result(body)

    def connection_lost(self, exc: Exception | None) -> None:
        for reply in self._pending.values():
            if not reply.done():
                reply.set_exception(Closed())
        self._pending.clear()
        self.ended.set_result(None)
