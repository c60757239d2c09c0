"""Asking the JVM for events, and reading those that come."""

from enum import IntEnum
from typing import Any, NamedTuple

from zxrepl.adapters.java.jdwp import Command, Location, Reader, Value, pack
from zxrepl.adapters.java.mirror import JDK_PACKAGES, Member, Mirror


class Kind(IntEnum):
    STEP = 1
    BREAKPOINT = 2
    EXCEPTION = 4
    CLASS_PREPARED = 8
    FIELD_READ = 20
    FIELD_WRITE = 21
    RETURN = 42
    START = 90
    DEATH = 99


class Suspends(IntEnum):
    NOTHING = 0
    ITS_THREAD = 1
    ALL = 2


class Event(NamedTuple):
    kind: Kind
    request: int
    thread: int
    details: list[Any]


_LAYOUTS = {
    Kind.STEP: "ql",
    Kind.BREAKPOINT: "ql",
    Kind.EXCEPTION: "qlvl",  # where it was thrown, what, and where it will be caught
    Kind.CLASS_PREPARED: "qBqti",
    Kind.FIELD_READ: "qlBqqv",
    Kind.FIELD_WRITE: "qlBqqvv",  # The last is the new value.
    Kind.RETURN: "qlv",
    Kind.START: "q",
    Kind.DEATH: "",
}
OUTSIDE_THE_JDK = [pack("Bt", 6, f"{package}*") for package in JDK_PACKAGES]


def read_events(packet: Reader) -> tuple[Suspends, list[Event]]:
    suspends, events = Suspends(packet.one("B")), []
    for _ in range(packet.one("i")):
        kind, request = Kind(packet.one("B")), packet.one("i")
        thread, *details = packet.read(_LAYOUTS[kind]) or [0]
        events.append(Event(kind, request, thread, details))
    return suspends, events


async def request(mirror: Mirror, kind: Kind, suspends: Suspends, *filters: bytes) -> int:
    number: int = (await mirror.send(Command.REQUEST_EVENT, kind, suspends, filters)).one("i")
    return number


def clear(mirror: Mirror, kind: Kind, number: int) -> None:
    mirror.send(Command.CLEAR_EVENT, kind, number).cancel()


def in_thread(thread: int) -> bytes:
    return pack("Bq", 3, thread)


def in_class(type_id: int) -> bytes:
    return pack("Bq", 4, type_id)


def in_classes_named(pattern: str) -> bytes:
    return pack("Bt", 5, pattern)


def at(location: Location) -> bytes:
    return pack("Bl", 7, location)


def of_field(holder: Value | None, field: Member) -> list[bytes]:
    return [pack("Bqq", 9, field.owner, field.id), *([pack("Bq", 11, holder.data)] if holder else [])]


def exceptions(*, caught: bool) -> bytes:
    return pack("Bq??", 8, 0, caught, True)


def line_step(thread: int, command: str) -> bytes:
    return pack("Bqii", 10, thread, 1, ("stepIn", "next", "stepOut").index(command))


def one_instruction(thread: int) -> tuple[bytes, bytes]:
    return pack("Bqii", 10, thread, 0, 0), pack("Bi", 1, 1)
