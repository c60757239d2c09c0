"""Spelling values as Java prints them, and handing out the references that DAP opens them by."""

import json
from typing import NamedTuple

from zxrepl.adapters.java.arithmetic import BOXES, as_text
from zxrepl.adapters.java.containers import container
from zxrepl.adapters.java.everyday import everyday_text
from zxrepl.adapters.java.jdwp import Value
from zxrepl.adapters.java.mirror import Mirror, short_name, type_name
from zxrepl.adapters.link import page_of
from zxrepl.dap.framing import Json

_STRING_CHARS = 1024
_ITEMS = 10
_DEPTH = 2
_BUILDERS = ("java.lang.StringBuilder", "java.lang.StringBuffer")


class Spelled(NamedTuple):
    text: str
    type: str
    opens: bool = False
    items: int | None = None
    is_cut: bool = False  # a string, of which `text` is the start


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class Values:
    """A reference is the object's own id."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror

    async def describe(self, name: str, value: Value) -> Json:
        spelled = await self._spell(value, _DEPTH)
        described: Json = {"name": name, "value": spelled.text, "type": spelled.type}
        described["variablesReference"] = value.data if spelled.opens else 0
        if spelled.items:
            described["indexedVariables"] = spelled.items
        if spelled.is_cut:
            described["textReference"] = value.data
        return described

    async def children(self, arguments: Json) -> Json:
        parent, start = Value("L", arguments["variablesReference"]), arguments.get("start", 0)
        found = await container(self._mirror, parent, await self._mirror.type_of(parent))
        if found is None:
            fields = await self._mirror.fields(parent)
            return page_of([await self.describe(name, each) for name, each in fields.items()], arguments)
        entries = enumerate(await found.page(start, arguments.get("count") or found.size), start)
        listed = [
            await self.describe(await self.brief(key, 1) if key else f"[{at}]", item) for at, (key, item) in entries
        ]
        return {"variables": listed, "total": found.size}

    async def brief(self, value: Value, depth: int) -> str:
        spelled = await self._spell(value, depth)
        return spelled.text + '…"' * spelled.is_cut

    async def _spell(self, value: Value, depth: int) -> Spelled:
        if not value.is_object:
            return Spelled(_character(value) if value.tag == "C" else as_text(value), type_name(value.tag))
        if not value.data:
            return Spelled("null", "")
        kind = await self._mirror.type_of(value)
        name = short_name(kind.name)
        if found := await container(self._mirror, value, kind):
            parts, is_map = [], any(each.name == "java.util.Map" for each in kind.lineage())
            for key, item in await found.page(0, _ITEMS) if depth else []:
                parts.append(
                    (f"{await self.brief(key, depth - 1)}=" if key else "") + await self.brief(item, depth - 1)
                )
            return Spelled(_enclosed("{}" if is_map else "[]", parts, found.size), name, found.size > 0, found.size)
        fields = await self._mirror.fields(value)
        if kind.name == "java.lang.String":
            text, is_cut = await self._start_of(fields, None)
            return Spelled(quoted(text)[:-1] if is_cut else quoted(text), name, is_cut=is_cut)
        if kind.name in _BUILDERS:
            text, is_cut = await self._start_of(fields, fields["count"].data)
            return Spelled(quoted(text + "…" * is_cut), name, opens=True)
        if kind.name in BOXES.values():
            return Spelled(await self.brief(fields["value"], 0), name)
        if (everyday := await everyday_text(self._mirror, kind.name, fields)) is not None:
            return Spelled(everyday, name, opens=True)
        if kind.name == "java.util.Optional":
            held = fields["value"]
            return Spelled(
                f"{name}[{await self.brief(held, max(depth - 1, 0))}]" if held.data else f"{name}.empty",
                name,
                bool(held.data),
            )
        if any(each.name == "java.lang.Enum" for each in kind.lineage()):
            return Spelled(await self._mirror.text(fields["name"]), name, opens=True)
        if any(each.name == "java.lang.Throwable" for each in kind.lineage()):
            message = fields["detailMessage"]
            return Spelled(f"{name}({await self.brief(message, 0) if message.data else ''})", name, opens=True)
        shown = [(field, each) for field, each in fields.items() if not field.startswith("this$")]
        parts = [f"{field}={await self.brief(each, depth - 1)}" for field, each in shown[: _ITEMS if depth else 0]]
        return Spelled(name + _enclosed("{}", parts, len(shown)), name, bool(fields))

    async def _start_of(self, fields: dict[str, Value], length: int | None) -> tuple[str, bool]:
        """A string's first characters, and whether more follow. Asking for its text would fetch all of it."""
        array, is_wide = fields["value"], "coder" in fields and bool(fields["coder"].data)
        units = length << is_wide if length is not None else await self._mirror.length(array)
        items = await self._mirror.items(array, 0, min(units, _STRING_CHARS << is_wide))
        if "coder" in fields:
            data = bytes(each.data & 0xFF for each in items)
        else:  # Before Java 9 it is an array of `char`.
            data, is_wide = b"".join(each.data.to_bytes(2, "little") for each in items), True
        return data.decode("utf-16-le" if is_wide else "latin-1", errors="replace"), len(items) < units


def _character(value: Value) -> str:
    text = as_text(value)
    return "'" + {"'": "\\'", '"': '"'}.get(text, text if len(text) > 1 else quoted(text)[1:-1]) + "'"


def _enclosed(brackets: str, parts: list[str], total: int) -> str:
    rest = [f"…{total - len(parts)} more" if parts else "…"] if total > len(parts) else []
    return brackets[0] + ", ".join(parts + rest) + brackets[1]
