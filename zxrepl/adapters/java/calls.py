"""Calling methods in the program. The JVM checks no types for a debugger, and crashes on wrong ones, so we must."""

import asyncio
import re
from typing import Any

from zxrepl.adapters.java import events
from zxrepl.adapters.java.arithmetic import BOXES, WIDENINGS, cast
from zxrepl.adapters.java.events import Kind, Suspends
from zxrepl.adapters.java.jdwp import Command, Reader, Value
from zxrepl.adapters.java.mirror import Member, Mirror, Type, short_name, type_name
from zxrepl.adapters.tasks import first_of
from zxrepl.dap.connection import Refused

_PARAMETER = re.compile(r"\[*(?:L[^;]+;|\w)")
_ONLY_THIS_THREAD = 1
_BOXING = 100  # A method that needs it is chosen only if no other fits.
_PACKING = 10_000  # And one that takes any number of arguments, after even that.
_UNWINDING_SECONDS = 2
CONSTRUCTOR = "<init>"


class Calls:
    def __init__(self, mirror: Mirror) -> None:
        self.running: dict[int, asyncio.Future[Reader]] = {}  # by thread
        self.stirred: asyncio.Future[None] | None = None  # for the link to set when a thread in a call steps
        self._mirror = mirror
        self._interruption: Value | None = None

    async def call(self, thread: int, subject: Value | Type, name: str, arguments: list[Value]) -> Value:
        """A method of an object, or a static method or a constructor of a class."""
        if not self._interruption:
            # Made now, since making it takes the very thread that may get stuck.
            error = await self.loaded("java.lang.Error")
            self._interruption = await self._call(thread, error, CONSTRUCTOR, [])
            await self._mirror.send(Command.KEEP_ALIVE, self._interruption.data)
        return await self._call(thread, subject, name, arguments)

    async def loaded(self, name: str) -> Type:
        found = await self._mirror.type_named(name)
        if not found:
            raise Refused(f"{name} has not been loaded.")
        return found

    async def interrupt(self) -> None:
        """End any call that was given up, by throwing an error in it."""
        for thread, reply in list(self.running.items()):
            # The agent puts off a throw until the thread next leaves an event, which would be after the call, in the
            # program's own code. So make it pass through one first.
            stirred = self.stirred = asyncio.get_running_loop().create_future()
            step = await events.request(self._mirror, Kind.STEP, Suspends.NOTHING, *events.one_instruction(thread))
            await first_of(reply, stirred, seconds=_UNWINDING_SECONDS)
            events.clear(self._mirror, Kind.STEP, step)
            if stirred.done() and self._interruption and not reply.done():
                await self._mirror.send(Command.THROW_IN_THREAD, thread, self._interruption.data)
                await first_of(reply, seconds=_UNWINDING_SECONDS)

    async def unboxed(self, value: Value) -> Value:
        if value.is_object and value.data and (await self._mirror.type_of(value)).name in BOXES.values():
            return (await self._mirror.fields(value))["value"]
        return value

    async def converted(self, thread: int, value: Value, signature: str) -> Value:
        if await self._distance(value, signature) is None:
            raise Refused(f"{await self._type_name(value)} does not fit {short_name(type_name(signature))}.")
        if signature in BOXES:
            return cast(await self.unboxed(value), signature)
        if value.is_object:
            return value
        return await self.call(thread, await self.loaded(BOXES[value.tag]), "valueOf", [value])

    async def _call(self, thread: int, subject: Value | Type, name: str, arguments: list[Value]) -> Value:
        kind = subject if isinstance(subject, Type) else await self._mirror.type_of(subject)
        owner, method = await self._choose(kind, name, arguments, only_static=kind is subject)
        if await self._cost(arguments, _parameters(method)) is None:
            arguments = await self._with_rest_packed(thread, arguments, _parameters(method))
        passed = [await self.converted(thread, *each) for each in zip(arguments, _parameters(method), strict=True)]
        target: tuple[Any, ...] = owner.id, thread
        if name == CONSTRUCTOR:
            command = Command.NEW_INSTANCE
        elif isinstance(subject, Type) or method.is_static:
            command = Command.INVOKE_INTERFACE_STATIC if owner.is_interface else Command.INVOKE_STATIC
        else:
            command, target = Command.INVOKE, (subject.data, thread, owner.id)
        if thread in self.running:
            raise Refused("That thread is still in an earlier call. `restart` starts afresh.")
        reply = self.running[thread] = self._mirror.send(command, *target, method.id, passed, _ONLY_THIS_THREAD)
        reply.add_done_callback(lambda _: (self.running.pop(thread), reply.exception()))
        result, thrown = (await asyncio.shield(reply)).read("vv")
        if thrown.data:
            message = (await self._mirror.fields(thrown))["detailMessage"]
            said = f": {await self._mirror.text(message)}" if message.data else ""
            raise Refused((await self._mirror.type_of(thrown)).name + said)
        return Value(*result)

    async def _choose(self, kind: Type, name: str, arguments: list[Value], only_static: bool) -> tuple[Type, Member]:
        owners = [kind] if name == CONSTRUCTOR else kind.lineage()
        if kind.name.endswith("[]"):
            owners = [await self.loaded("java.lang.Object")]
        fitting = []
        for owner, method in [(each, member) for each in owners for member in each.methods]:
            is_callable = method.is_static or name == CONSTRUCTOR or not only_static
            if method.name == name and is_callable:
                parameters = _parameters(method)
                if (cost := await self._cost(arguments, parameters)) is not None:
                    fitting.append((cost, owner, method))
                elif method.takes_any_number:
                    spread = parameters[:-1] + [parameters[-1][1:]] * (len(arguments) - len(parameters) + 1)
                    if (cost := await self._cost(arguments, spread)) is not None:
                        fitting.append((cost + _PACKING, owner, method))
        if not fitting:
            types = ", ".join([await self._type_name(each) for each in arguments])
            what = "constructor " if name == CONSTRUCTOR else f"{'static ' * only_static}method {name}"
            raise Refused(f"{short_name(kind.name)} has no {what}({types}).")
        return min(fitting, key=lambda each: each[0])[1:]

    async def _cost(self, arguments: list[Value], parameters: list[str]) -> int | None:
        if len(arguments) != len(parameters):
            return None
        costs = [await self._distance(*each) for each in zip(arguments, parameters, strict=True)]
        return None if None in costs else sum(filter(None, costs))

    async def _with_rest_packed(self, thread: int, arguments: list[Value], parameters: list[str]) -> list[Value]:
        fixed, signature = len(parameters) - 1, parameters[-1]
        found = (await self._mirror.send(Command.CLASSES_BY_SIGNATURE, signature)).rows("Bqi")
        if not found:
            raise Refused(f"{type_name(signature)} has not been loaded.")
        items = [await self.converted(thread, each, signature[1:]) for each in arguments[fixed:]]
        array = (await self._mirror.send(Command.NEW_ARRAY, found[0][1], len(items))).one("v")
        for index, item in enumerate(items):
            await self._mirror.send(Command.SET_ITEM, array.data, index, 1, item)
        return [*arguments[:fixed], array]

    async def _distance(self, value: Value, signature: str) -> int | None:
        """How far a value is from being of a type, or None if it cannot be made one."""
        if signature in BOXES:
            plain = await self.unboxed(value)
            steps = WIDENINGS.get(plain.tag, "").find(signature)
            return None if steps < 0 else steps + _BOXING * value.is_object
        if value.tag == "V":
            return None
        if value.is_object and not value.data:
            return 0
        kind = await (self._mirror.type_of(value) if value.is_object else self.loaded(BOXES[value.tag]))
        names = [each.name for each in kind.lineage() if each.name != "java.lang.Object"]
        names += ["java.lang.Object[]"] * ("." in kind.name and kind.name.endswith("[]")) + ["java.lang.Object"]
        if type_name(signature) not in names:
            return None
        return names.index(type_name(signature)) + _BOXING * (not value.is_object)

    async def _type_name(self, value: Value) -> str:
        if not value.is_object:
            return type_name(value.tag)
        return short_name((await self._mirror.type_of(value)).name) if value.data else "null"


def _parameters(method: Member) -> list[str]:
    return _PARAMETER.findall(method.signature.partition(")")[0])
