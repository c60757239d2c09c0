"""The JVM's classes, objects and frames. What never changes is asked for once."""

import contextlib
from dataclasses import dataclass, field
from typing import NamedTuple

from zxrepl.adapters.java.jdwp import Command, Jdwp, Location, Value, pack
from zxrepl.dap.connection import Refused

_STATIC, _VARARGS = 0x8, 0x80
_INTERFACE = 2
PRIMITIVE_TAGS = {
    "boolean": "Z",
    "byte": "B",
    "char": "C",
    "short": "S",
    "int": "I",
    "long": "J",
    "float": "F",
    "double": "D",
    "void": "V",
}
_PRIMITIVE_NAMES = {tag: name for name, tag in PRIMITIVE_TAGS.items()}
JDK_PACKAGES = ("java.", "javax.", "jdk.", "sun.", "com.sun.")


def type_name(signature: str) -> str:
    """`[Ljava/lang/String;` is `java.lang.String[]`."""
    element = signature.lstrip("[")
    return (_PRIMITIVE_NAMES.get(element) or element[1:-1].replace("/", ".")) + "[]" * signature.count("[")


def short_name(name: str) -> str:
    return name.partition("$$Lambda")[0].rpartition(".")[2].replace("$", ".") + "$$Lambda" * ("$$Lambda" in name)


class Member(NamedTuple):
    """A field or a method."""

    owner: int
    id: int
    name: str
    signature: str
    modifiers: int

    @property
    def is_static(self) -> bool:
        return bool(self.modifiers & _STATIC)

    @property
    def takes_any_number(self) -> bool:
        return bool(self.modifiers & _VARARGS)


class Slot(NamedTuple):
    start: int
    name: str
    signature: str
    length: int
    number: int


@dataclass(eq=False)
class Type:
    id: int
    kind: int
    name: str
    source_file: str | None
    fields: list[Member]
    methods: list[Member]
    parents: list["Type"]  # the superclass first
    lines: dict[int, list[tuple[int, int]]] = field(default_factory=dict)  # offsets and lines, by method
    slots: dict[int, list[Slot] | None] = field(default_factory=dict)

    @property
    def is_interface(self) -> bool:
        return self.kind == _INTERFACE

    def lineage(self) -> list["Type"]:
        """Itself and all that it inherits from: classes, nearest first, and then interfaces."""
        every = dict.fromkeys([self, *(each for parent in self.parents for each in parent.lineage())])
        return sorted(every, key=lambda each: each is not self and each.is_interface)

    def every_field(self) -> list[Member]:
        return [member for each in self.lineage() for member in each.fields]

    def method(self, method_id: int) -> Member | None:
        return next((each for each in self.methods if each.id == method_id), None)


class Frame(NamedTuple):
    thread: int
    id: int  # good until the thread next runs, which a call makes it do
    location: Location


class Mirror:
    def __init__(self, jdwp: Jdwp) -> None:
        self.send = jdwp.send
        self._types: dict[int, Type] = {}

    async def type(self, kind: int, type_id: int) -> Type:
        if type_id not in self._types:
            name = type_name((await self.send(Command.SIGNATURE, type_id)).one("t"))
            source_file = None
            with contextlib.suppress(Refused):
                source_file = (await self.send(Command.SOURCE_FILE, type_id)).one("t")
            fields, methods = [
                [Member(type_id, *row) for row in (await self.send(command, type_id)).rows("qtti")]
                for command in (Command.FIELDS, Command.METHODS)
            ]
            parents = [(_INTERFACE, each) for each in (await self.send(Command.INTERFACES, type_id)).rows("q")]
            if kind == 1 and (superclass := (await self.send(Command.SUPERCLASS, type_id)).one("q")):
                parents.insert(0, (kind, superclass))
            inherited = [await self.type(*each) for each in parents]
            self._types.setdefault(type_id, Type(type_id, kind, name, source_file, fields, methods, inherited))
        return self._types[type_id]

    async def type_at(self, location: Location) -> Type:
        return await self.type(location.kind, location.type_id)

    async def type_of(self, value: Value) -> Type:
        return await self.type(*(await self.send(Command.TYPE_OF, value.data)).read("Bq"))

    async def type_named(self, name: str) -> Type | None:
        """If it has been loaded."""
        found = (await self.send(Command.CLASSES_BY_SIGNATURE, f"L{name.replace('.', '/')};")).rows("Bqi")
        return await self.type(*found[0][:2]) if found else None

    async def lines(self, owner: Type, method_id: int) -> list[tuple[int, int]]:
        if method_id not in owner.lines:
            table = []
            with contextlib.suppress(Refused):
                reply = await self.send(Command.LINE_TABLE, owner.id, method_id)
                reply.read("qq")
                table = sorted(map(tuple, reply.rows("qi")))
            owner.lines[method_id] = table
        return owner.lines[method_id]

    async def line_at(self, location: Location) -> int:
        table = await self.lines(await self.type_at(location), location.method_id)
        return next((line for offset, line in reversed(table) if offset <= location.offset), 0)

    async def frames(self, thread: int, start: int, count: int) -> list[Frame]:
        return [Frame(thread, *row) for row in (await self.send(Command.FRAMES, thread, start, count)).rows("ql")]

    async def slots(self, location: Location) -> list[Slot] | None:
        """The local variables that exist at a place, or None if the class does not say."""
        owner = await self.type_at(location)
        if location.method_id not in owner.slots:
            table = None
            with contextlib.suppress(Refused):
                reply = await self.send(Command.VARIABLE_TABLE, owner.id, location.method_id)
                reply.one("i")
                table = sorted((Slot(*row) for row in reply.rows("qttii")), key=lambda slot: slot.number)
            owner.slots[location.method_id] = table
        known = owner.slots[location.method_id]
        return known and [each for each in known if 0 <= location.offset - each.start < each.length]

    async def locals(self, frame: Frame, slots: list[Slot]) -> list[Value]:
        wanted = [pack("iB", each.number, ord(each.signature[0])) for each in slots]
        return (await self.send(Command.LOCAL_VALUES, frame.thread, frame.id, wanted)).rows("v") if slots else []

    async def values(self, holder: Value | None, fields: list[Member]) -> list[Value]:
        """Of an object's fields; or with no object, of static ones."""
        if not fields:
            return []
        command, subject = (Command.FIELD_VALUES, holder.data) if holder else (Command.STATIC_VALUES, fields[0].owner)
        return (await self.send(command, subject, [each.id for each in fields])).rows("v")

    async def fields(self, holder: Value) -> dict[str, Value]:
        """An object's own state. A field that a subclass hides is left out."""
        by_name: dict[str, Member] = {}
        for each in (await self.type_of(holder)).every_field():
            if not each.is_static:
                by_name.setdefault(each.name, each)
        return dict(zip(by_name, await self.values(holder, list(by_name.values())), strict=True))

    async def length(self, array: Value) -> int:
        length: int = (await self.send(Command.ARRAY_LENGTH, array.data)).one("i")
        return length

    async def items(self, array: Value, start: int, count: int) -> list[Value]:
        if count <= 0:
            return []
        reply = await self.send(Command.ARRAY_VALUES, array.data, start, count)
        tag = chr(reply.one("B"))
        return reply.rows("v") if Value(tag).is_object else [reply.untagged(tag) for _ in range(reply.one("i"))]

    async def text(self, string: Value) -> str:
        text: str = (await self.send(Command.STRING_VALUE, string.data)).one("t")
        return text

    async def new_string(self, text: str) -> Value:
        return Value("s", (await self.send(Command.CREATE_STRING, text)).one("q"))
