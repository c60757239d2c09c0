"""Breakpoints, which bind class by class as the JVM loads them."""

import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from zxrepl.adapters.java import events
from zxrepl.adapters.java.events import Kind, Suspends
from zxrepl.adapters.java.jdwp import Command, Location
from zxrepl.adapters.java.mirror import JDK_PACKAGES, Mirror, Type, type_name
from zxrepl.adapters.java.sources import Sources, package_of
from zxrepl.dap.framing import Json

_PREPARED = 2
_BRIDGE = 0x40


@dataclass(eq=False)
class Breakpoint:
    """On a line of a file in a package; or on a method, of any class whose name has an ending."""

    id: int
    path: str | None = None
    package: str = ""
    line: int = 0
    owner: str = ""
    method: str = ""
    requests: dict[Location, int] = field(default_factory=dict)
    bound_path: str | None = None  # of a method
    is_removed: bool = False

    @property
    def pattern(self) -> str:
        """For the names of the classes that it may be in. If empty, any outside the JDK."""
        if self.path:
            return self.package and f"{self.package}.*"
        return self.owner and "*" + self.owner.rpartition(".")[2]

    def may_be_in(self, name: str) -> bool:
        if self.path:
            return package_of(name) == self.package
        if self.owner:
            return f".{name}".replace("$", ".").endswith(f".{self.owner}".replace("$", "."))
        return not name.startswith(JDK_PACKAGES)

    def described(self) -> Json:
        if not self.requests:
            return {"id": self.id, "verified": False, "message": "No class that is loaded so far has code there."}
        path = self.path or self.bound_path
        return {"id": self.id, "verified": True, "line": self.line, "source": {"path": path} if path else {}}


class Breakpoints:
    def __init__(self, mirror: Mirror, sources: Sources, on_bound: Callable[[Json], None]) -> None:
        self._mirror = mirror
        self._sources = sources
        self._on_bound = on_bound
        self._groups: dict[str, dict[int | str, Breakpoint]] = {}
        self._watches: dict[str, int] = {}  # requests to hear of new classes, by pattern
        self._ids = itertools.count(1)

    def hit(self, requests: list[int]) -> dict[int, str]:
        """The ids of the breakpoints that these requests were made for, each with its group."""
        return {
            each.id: group
            for group, members in self._groups.items()
            for each in members.values()
            if not set(requests).isdisjoint(each.requests.values())
        }

    async def set_lines(self, path: str, lines: list[int]) -> list[Json]:
        file = self._sources.learn(path)
        return await self._replace(
            path, {line: Breakpoint(next(self._ids), path, file.package, file.line_with_code(line)) for line in lines}
        )

    async def set_methods(self, group: str, names: list[str]) -> list[Json]:
        wanted: dict[int | str, Breakpoint] = {}
        for name in names:
            owner, _, method = name.rpartition(".")
            wanted[name] = Breakpoint(next(self._ids), owner=owner, method=method)
        return await self._replace(group, wanted)

    async def on_class(self, kind: int, type_id: int, signature: str) -> None:
        for each in self._all():
            was_bound = bool(each.requests)
            await self._bind(each, kind, type_id, signature)
            if each.requests and not was_bound:
                self._on_bound(each.described())

    def _all(self) -> list[Breakpoint]:
        return [each for members in self._groups.values() for each in members.values()]

    async def _replace(self, group: str, wanted: dict[int | str, Breakpoint]) -> list[Json]:
        before = self._groups.get(group, {})
        self._groups[group] = {key: before.get(key, each) for key, each in wanted.items()}
        for key in before.keys() - wanted.keys():
            before[key].is_removed = True
            for request in before[key].requests.values():
                events.clear(self._mirror, Kind.BREAKPOINT, request)
        await self._watch({each.pattern for each in self._all()})
        if new := [each for key, each in wanted.items() if key not in before]:
            for kind, type_id, signature, status in (await self._mirror.send(Command.ALL_CLASSES)).rows("Bqti"):
                for each in new if status & _PREPARED else []:
                    await self._bind(each, kind, type_id, signature)
        return [each.described() for each in self._groups[group].values()]

    async def _watch(self, patterns: set[str]) -> None:
        for pattern in self._watches.keys() - patterns:
            events.clear(self._mirror, Kind.CLASS_PREPARED, self._watches.pop(pattern))
        for pattern in patterns - self._watches.keys():
            filters = [events.in_classes_named(pattern)] if pattern else events.OUTSIDE_THE_JDK
            self._watches[pattern] = await events.request(
                self._mirror, Kind.CLASS_PREPARED, Suspends.ITS_THREAD, *filters
            )

    async def _bind(self, breakpoint: Breakpoint, kind: int, type_id: int, signature: str) -> None:
        if not signature.startswith("L") or not breakpoint.may_be_in(type_name(signature)):
            return
        owner = await self._mirror.type(kind, type_id)
        for location, line in await self._places(breakpoint, owner):
            if location not in breakpoint.requests:
                breakpoint.requests[location] = 0  # Taken, should the class be heard of twice.
                request = await events.request(self._mirror, Kind.BREAKPOINT, Suspends.ALL, events.at(location))
                breakpoint.requests[location] = request
                if breakpoint.is_removed:
                    events.clear(self._mirror, Kind.BREAKPOINT, request)
                elif not breakpoint.line:
                    breakpoint.line, breakpoint.bound_path = line, self._sources.path_of(owner)

    async def _places(self, breakpoint: Breakpoint, owner: Type) -> list[tuple[Location, int]]:
        """In each method that it is in, the first."""
        if breakpoint.path and owner.source_file != os.path.basename(breakpoint.path):
            return []
        places = []
        for method in owner.methods:
            if (breakpoint.path or method.name == breakpoint.method) and not method.modifiers & _BRIDGE:
                table = await self._mirror.lines(owner, method.id)
                for offset, line in [row for row in table if not breakpoint.path or row[1] == breakpoint.line][:1]:
                    places.append((Location(owner.kind, owner.id, method.id, offset), line))
        return places
