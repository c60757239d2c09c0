"""The scopes and values of one stop, under the handles that DAP wants."""

from typing import NamedTuple

from zxrepl.adapters.go.rpc import RpcConnection
from zxrepl.adapters.go.values import COLLECTIONS, Flag, Kind, content, is_cut_string, is_nil, short_name, spell
from zxrepl.adapters.link import page_of
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json
from zxrepl.language import limits

PREVIEW = {
    "FollowPointers": True,
    "MaxVariableRecurse": 1,
    "MaxStringLen": 512,
    "MaxArrayValues": 16,
    "MaxStructFields": -1,
}
PRINTED = {**PREVIEW, "MaxVariableRecurse": 2, "MaxStringLen": 4096, "MaxArrayValues": 32}
WHOLE_TEXT = {**PREVIEW, "MaxStringLen": limits.LARGEST_REPLY_BYTES}


class _Handle(NamedTuple):
    scope: Json
    subject: Json | str  # a value, or the role of a scope
    expression: str | None = None  # for a value that is in no memory, and can be had again only this way


class Variables:
    def __init__(self, rpc: RpcConnection, returned: list[Json]) -> None:
        self._rpc = rpc
        self._returned = returned
        self._handles: list[_Handle] = []

    def scopes(self, scope: Json) -> list[Json]:
        return [
            {"name": role.title(), "presentationHint": role, "variablesReference": self._keep(_Handle(scope, role))}
            for role in ("locals", "registers")
        ]

    async def load(self, scope: Json, expression: str, how: Json = PRINTED) -> Json:
        variable: Json = (await self._rpc.send("Eval", {"Scope": scope, "Expr": expression, "Cfg": how}))["Variable"]
        return variable

    def describe(self, scope: Json, variable: Json, expression: str | None = None) -> Json:
        described = {"name": variable["name"], "value": spell(variable), "type": short_name(variable["type"])}
        inner = content(variable)
        if _has_address(inner):
            described["memoryReference"] = hex(inner.get("base") or inner["addr"])
        if is_cut_string(inner):
            described["value"] = described["value"].removesuffix('…"')
            described["textReference"] = self._keep(_Handle(scope, variable, expression))
        elif _opens(inner):
            described["variablesReference"] = self._keep(_Handle(scope, inner, expression))
            if inner["kind"] in COLLECTIONS:
                described["indexedVariables"] = inner["len"]
        return described

    def describe_results(self, scope: Json, results: list[Json]) -> Json:
        """What a function has returned, as one value."""
        if len(results) == 1:
            return self.describe(scope, results[0])
        return {"value": f"({', '.join(map(spell, results))})" if results else ""}

    async def text(self, reference: int) -> str:
        handle = self._find(reference)
        assert not isinstance(handle.subject, str)
        source = _source(handle)
        return spell(await self.load(handle.scope, source, WHOLE_TEXT) if source else handle.subject)

    async def children(self, arguments: Json) -> Json:
        handle = self._find(arguments["variablesReference"])
        scope, parent = handle.scope, handle.subject
        if isinstance(parent, str):
            return page_of(await (self._locals if parent == "locals" else self._registers)(scope), arguments)
        source = _source(handle)
        if source and parent["kind"] in COLLECTIONS:
            start = min(arguments.get("start", 0), parent["len"])
            how = {**PREVIEW, "MaxArrayValues": arguments.get("count") or parent["len"]}
            rest = (
                await self.load(scope, f"({source})[{start}:]", how)
                if start < parent["len"]
                else parent | {"children": []}
            )
            return {"variables": self._members(scope, rest, start), "total": parent["len"]}
        return page_of(
            self._members(scope, content(await self.load(scope, source)) if source else parent, 0), arguments
        )

    def _members(self, scope: Json, parent: Json, start: int) -> list[Json]:
        children = parent.get("children", [])
        if parent["kind"] == Kind.MAP:
            names, children = [spell(key, typed=False) for key in children[::2]], children[1::2]
        elif parent["kind"] in COLLECTIONS:
            names = [f"[{start + index}]" for index in range(len(children))]
        else:
            names = [each["name"] for each in children]
        return [self.describe(scope, each) | {"name": name} for name, each in zip(names, children, strict=False)]

    async def _locals(self, scope: Json) -> list[Json]:
        asked = {"Scope": scope, "Cfg": PREVIEW}
        arguments, others = self._rpc.send("ListFunctionArgs", asked), self._rpc.send("ListLocalVars", asked)
        try:
            found = (await arguments).get("Args", []) + (await others).get("Variables", [])
        finally:
            others.cancel()
        named = [each for each in found if not each["name"].startswith(("~", ".", "#"))]
        visible = [each for each in named if not each["flags"] & Flag.SHADOWED]
        listed = [self.describe(scope, each, each["name"]) for each in visible]
        listed += [self.describe(scope, each) for each in reversed(named) if each["flags"] & Flag.SHADOWED]
        if self._returned and scope["Frame"] == 0:
            returned = self.describe_results(scope, self._returned)
            listed.append(returned | {"name": "(returned)", "presentationHint": {"kind": "returned"}})
        return listed

    async def _registers(self, scope: Json) -> list[Json]:
        registers = (await self._rpc.send("ListRegisters", {"Scope": scope})).get("Regs", [])
        return [{"name": each["Name"].lower(), "value": " ".join(each["Value"].split())} for each in registers]

    def _keep(self, handle: _Handle) -> int:
        self._handles.append(handle)
        return len(self._handles)

    def _find(self, reference: int) -> _Handle:
        if not 0 < reference <= len(self._handles):
            raise Refused(f"There is no variable {reference} at this stop.")
        return self._handles[reference - 1]


def _has_address(variable: Json) -> bool:
    return bool(variable.get("addr")) and not variable.get("flags", 0) & Flag.IN_REGISTERS


def _opens(variable: Json) -> bool:
    if variable.get("unreadable") or is_nil(variable):
        return False
    if variable["kind"] in (Kind.STRUCT, *COLLECTIONS):
        return bool(variable.get("len") or variable.get("onlyAddr"))
    return bool(variable["kind"] == Kind.CHAN)


def _source(handle: _Handle) -> str | None:
    """An expression for a value that was loaded only in part."""
    variable = handle.subject
    assert not isinstance(variable, str)
    if _has_address(variable):
        return f'*(*"{variable["type"]}")({variable["addr"]:#x})'
    return handle.expression
