"""Watches on fields."""

from typing import NamedTuple

from zxrepl.adapters.java import events
from zxrepl.adapters.java.events import Event, Kind, Suspends
from zxrepl.adapters.java.jdwp import Value
from zxrepl.adapters.java.mirror import Member, Mirror
from zxrepl.adapters.java.values import Values
from zxrepl.dap.framing import Json

_FIRST_ID = 1_000_000  # far above those of breakpoints
_KINDS = {"write": [Kind.FIELD_WRITE], "readWrite": [Kind.FIELD_WRITE, Kind.FIELD_READ]}


class _Watch(NamedTuple):
    id: int
    expression: str
    holder: Value | None  # none for a static field
    field: Member


class Watches:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._values = Values(mirror)
        self._known: dict[str, _Watch] = {}
        self._requests: dict[tuple[str, Kind], int] = {}

    def prepare(self, expression: str, holder: Value | None, field: Member) -> str:
        data_id = f"{holder.data if holder else 'static'}/{field.owner}/{field.name}"
        self._known.setdefault(data_id, _Watch(_FIRST_ID + len(self._known), expression, holder, field))
        return data_id

    async def replace(self, entries: list[Json]) -> list[Json]:
        wanted = {(each["dataId"], kind) for each in entries for kind in _KINDS[each["accessType"]]}
        for data_id, kind in self._requests.keys() - wanted:
            events.clear(self._mirror, kind, self._requests.pop((data_id, kind)))
        for data_id, kind in wanted - self._requests.keys():
            which = events.of_field(self._known[data_id].holder, self._known[data_id].field)
            self._requests[data_id, kind] = await events.request(self._mirror, kind, Suspends.ALL, *which)
        return [{"id": self._known[each["dataId"]].id, "verified": True} for each in entries]

    async def stop_for(self, event: Event) -> Json | None:
        """If the event is that of a watch which is still set."""
        watch = next((self._known[key] for (key, _), each in self._requests.items() if each == event.request), None)
        if not watch:
            return None
        stop: Json = {"reason": "data breakpoint", "hitBreakpointIds": [watch.id]}
        [old], new = await self._mirror.values(watch.holder, [watch.field]), event.details[-1]
        if event.kind is Kind.FIELD_WRITE and old != new:
            before, after = await self._values.brief(old, 1), await self._values.brief(new, 1)
            stop["note"] = f"{watch.expression} changed from {before:.80} to {after:.80}."
        return stop
