"""Evaluating a Java expression in a frame."""

import functools
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from zxrepl.adapters.java import arithmetic
from zxrepl.adapters.java.calls import CONSTRUCTOR, Calls
from zxrepl.adapters.java.jdwp import Command, Value
from zxrepl.adapters.java.mirror import PRIMITIVE_TAGS, Frame, Member, Mirror, Type, short_name
from zxrepl.adapters.java.syntax import Node
from zxrepl.dap.connection import Refused

_COMMON_PACKAGES = ("java.lang.", "java.util.")


class Place(NamedTuple):
    """A variable, a field or an item of an array."""

    value: Value
    signature: str
    store: Callable[[Value], Awaitable[Any]]
    field: tuple[Value | None, Member] | None = None  # with its object, unless it is static


class Evaluation:
    def __init__(self, mirror: Mirror, calls: Calls, thread: int, index: int) -> None:
        self._mirror = mirror
        self._calls = calls
        self._thread = thread
        self._index = index

    async def value(self, node: Node) -> Value:
        match node:
            case "constant", (value,):
                return Value(*value)
            case "string", (text,):
                return await self._mirror.new_string(text)
            case "unary", (symbol, operand):
                return arithmetic.unary(symbol, await self._primitive(operand))
            case "cast", (tag, operand):
                return arithmetic.cast(await self._primitive(operand), tag)
            case "binary", (("&&" | "||") as symbol, left, right):
                is_settled = await self._truth(left) == (symbol == "||")
                return Value("Z", symbol == "||" if is_settled else await self._truth(right))
            case "binary", (symbol, left, right):
                return await self._binary(symbol, await self.value(left), await self.value(right))
            case "choice", (condition, chosen, other):
                return await self.value(chosen if await self._truth(condition) else other)
            case "instanceof", (operand, name):
                return Value("Z", await self._is_instance(await self.value(operand), name))
            case "assign", (target, source, symbol):
                return await self.assign(target, source, symbol)
            case "call", (subject, name, arguments):
                return await self._call(subject, name, [await self.value(each) for each in arguments])
            case "new", (name, arguments):
                kind = await self._class(name) or await self._calls.loaded(name)
                return await self._calls.call(
                    self._thread, kind, CONSTRUCTOR, [await self.value(each) for each in arguments]
                )
        found = await self._resolve(node)
        if not isinstance(found, Place | Value):
            raise _no_value(found)
        return found.value if isinstance(found, Place) else found

    async def place(self, node: Node) -> Place:
        place = await self._resolve(node)
        if not isinstance(place, Place):
            raise _no_value(place) if isinstance(place, str) else Refused("That is not a variable, a field or an item.")
        return place

    async def assign(self, target: Node, source: Node, symbol: str = "") -> Value:
        """With a symbol it is `+=` or the like, which narrows its result to fit."""
        place, value = await self.place(target), await self.value(source)
        if symbol:
            value = await self._binary(symbol, place.value, value)
            value = arithmetic.cast(value, place.signature) if place.signature in arithmetic.BOXES else value
        if value.tag == "I" and place.signature in "BCS" and arithmetic.cast(value, place.signature).data == value.data:
            value = arithmetic.cast(value, place.signature)
        value = await self._calls.converted(self._thread, value, place.signature)
        await place.store(value)
        return value

    async def _frame(self) -> Frame:
        return (await self._mirror.frames(self._thread, self._index, 1))[0]

    async def _primitive(self, node: Node) -> Value:
        return await self._calls.unboxed(await self.value(node))

    async def _truth(self, node: Node) -> bool:
        return bool(arithmetic.cast(await self._primitive(node), "Z").data)

    async def _binary(self, symbol: str, left: Value, right: Value) -> Value:
        if symbol == "+" and "s" in (left.tag, right.tag):
            return await self._mirror.new_string(await self._text(left) + await self._text(right))
        if symbol in ("==", "!=") and left.is_object and right.is_object:
            is_same = left.data == right.data
            if left.tag == right.tag == "s" and not is_same:
                # A literal here is never the program's own copy of that text, so identity would always be false.
                is_same = await self._text(left) == await self._text(right)
            return Value("Z", is_same == (symbol == "=="))
        return arithmetic.binary(symbol, await self._calls.unboxed(left), await self._calls.unboxed(right))

    async def _text(self, value: Value) -> str:
        value = await self._calls.unboxed(value)
        if not value.is_object:
            return arithmetic.as_text(value)
        if value.data and value.tag != "s":
            value = await self._calls.call(self._thread, value, "toString", [])
        return await self._mirror.text(value) if value.data else "null"

    async def _is_instance(self, value: Value, name: str) -> bool:
        lineage = (await self._mirror.type_of(value)).lineage() if value.is_object and value.data else []
        return any(f".{each.name}".replace("$", ".").endswith(f".{name}") for each in lineage)

    async def _call(self, node: Node | None, name: str, arguments: list[Value]) -> Value:
        subject = await (self._subject(node, f"{name}()") if node else self._owner_of(name))
        if isinstance(subject, str):
            raise _no_value(subject)
        return await self._calls.call(self._thread, subject, name, arguments)

    async def _owner_of(self, method: str) -> Value | Type | str:
        for subject, kind in await self._surroundings():
            if any(member.name == method for each in kind.lineage() for member in each.methods):
                return subject
        raise Refused(f"There is no method {method} here.")

    async def _subject(self, node: Node, member: str) -> Value | Type | str:
        found = await self._resolve(node)
        subject = found.value if isinstance(found, Place) else found
        if isinstance(subject, Value) and not (subject.is_object and subject.data):
            raise Refused(f"{'null' if subject.is_object else 'A primitive value'} has no {member}.")
        return subject

    async def _resolve(self, node: Node) -> Place | Value | Type | str:
        """A text is a name that means nothing, unless it turns out to start that of a class."""
        match node:
            case "name", (name,):
                return await self._variable(name) or await self._class(name) or str(name)
            case "member", (owner, name):
                return await self._member(await self._subject(owner, name), name)
            case "index", (array, index):
                return await self._item(await self.value(array), await self._primitive(index))
        return await self.value(node)

    async def _member(self, subject: Value | Type | str, name: str) -> Place | Value | Type | str:
        if isinstance(subject, str):
            return await self._class(f"{subject}.{name}") or f"{subject}.{name}"
        if isinstance(subject, Value) and (subject.tag, name) == ("[", "length"):
            return Value("I", await self._mirror.length(subject))
        kind = subject if isinstance(subject, Type) else await self._mirror.type_of(subject)
        if field := await self._field(subject, kind, name):
            return field
        if kind is subject and (nested := await self._mirror.type_named(f"{kind.name}${name}")):
            return nested
        raise Refused(f"{short_name(kind.name)} has no field {name}.")

    async def _variable(self, name: str) -> Place | Value | None:
        frame = await self._frame()
        for slot in await self._mirror.slots(frame.location) or []:
            if slot.name == name != "this":

                async def store(value: Value, number: int = slot.number) -> None:
                    await self._mirror.send(Command.SET_LOCAL, self._thread, (await self._frame()).id, 1, number, value)

                return Place((await self._mirror.locals(frame, [slot]))[0], slot.signature, store)
        for subject, kind in await self._surroundings():
            if name == "this" and isinstance(subject, Value):
                return subject
            # An inner class holds the variables that it has captured under the second name.
            if found := await self._field(subject, kind, name) or await self._field(subject, kind, f"val${name}"):
                return found
        return None

    async def _surroundings(self) -> list[tuple[Value | Type, Type]]:
        """Whose members a bare name may be: `this` and the objects that enclose it, then this class and outer ones."""
        frame, found = await self._frame(), list[tuple[Value | Type, Type]]()
        holder = (await self._mirror.send(Command.THIS, frame.thread, frame.id)).one("v")
        while holder and holder.data:
            found.append((holder, await self._mirror.type_of(holder)))
            fields = await self._mirror.fields(holder)
            holder = next((value for name, value in fields.items() if name.startswith("this$")), None)
        kind: Type | None = await self._mirror.type_at(frame.location)
        while kind:
            found.append((kind, kind))
            kind = await self._mirror.type_named(kind.name.rpartition("$")[0]) if "$" in kind.name else None
        return found

    async def _field(self, subject: Value | Type, kind: Type, name: str) -> Place | None:
        fields = (each for each in kind.every_field() if each.name == name and (each.is_static or kind is not subject))
        field: Member | None = next(fields, None)
        if field is None:
            return None
        holder = subject if isinstance(subject, Value) and not field.is_static else None
        command, owner = (Command.SET_FIELD, holder.data) if holder else (Command.SET_STATIC, field.owner)
        [value] = await self._mirror.values(holder, [field])
        store = functools.partial(self._mirror.send, command, owner, 1, field.id)
        return Place(value, field.signature, store, (holder, field))

    async def _item(self, array: Value, index: Value) -> Place:
        if array.tag != "[" or not array.data or index.tag not in "BCSI":
            raise Refused("`[]` needs an array and an int. For a list or a map, use `get`.")
        length = await self._mirror.length(array)
        if not 0 <= index.data < length:
            raise Refused(f"Index {index.data} is out of bounds for length {length}.")
        element, *dimensions = (await self._mirror.type_of(array)).name.split("[]")[:-1]
        signature = "[" * len(dimensions) + PRIMITIVE_TAGS.get(element, f"L{element};")
        [value] = await self._mirror.items(array, index.data, 1)
        return Place(value, signature, lambda new: self._mirror.send(Command.SET_ITEM, array.data, index.data, 1, new))

    async def _class(self, name: str) -> Type | None:
        """Imports are not in the class file, so try the likely places, and then every loaded class."""
        here = (await self._mirror.type_at((await self._frame()).location)).name
        prefixes = (f"{here}$", f"{here.partition('$')[0]}$", here[: here.rfind(".") + 1], "", *_COMMON_PACKAGES)
        for prefix in dict.fromkeys(prefixes):
            if found := await self._mirror.type_named(prefix + name):
                return found
        if name[0].isupper():
            for kind, type_id, signature, _ in (await self._mirror.send(Command.ALL_CLASSES)).rows("Bqti"):
                if signature.startswith("L") and signature.endswith(f"/{name};"):
                    return await self._mirror.type(kind, type_id)
        return None


def _no_value(found: Type | str) -> Refused:
    if isinstance(found, Type):
        return Refused(f"{short_name(found.name)} is a class, not a value.")
    return Refused(f"There is no variable, field or loaded class called {found}.")
