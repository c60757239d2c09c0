"""Delve's breakpoints. It allows one at an address, so all who want one on a line share it."""

import contextlib
from typing import NamedTuple

from zxrepl.adapters.go.rpc import RpcConnection
from zxrepl.adapters.go.sources import Sources
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

_LINES_AHEAD = 50
_ON_READ, _ON_WRITE = 1, 2


class Wish(NamedTuple):
    location: Json  # as `FindLocation` gives it
    condition: str = ""


async def find_function(rpc: RpcConnection, name: str) -> Json:
    """A bare name is the main package's, if that has one."""
    with contextlib.suppress(Refused):
        return await _find(rpc, f"main.{name}")
    return await _find(rpc, name)


async def find_statement(rpc: RpcConnection, file: str, line: int) -> Json:
    """The first at or after a line."""
    for candidate in range(line, line + _LINES_AHEAD):
        with contextlib.suppress(Refused):
            return await _find(rpc, f"{file}:{candidate}")
    raise Refused(f"There is no code at or just after line {line}.")


async def _find(rpc: RpcConnection, place: str) -> Json:
    found: list[Json] = (await rpc.send("FindLocation", {"Scope": {"GoroutineID": -1}, "Loc": place}))["Locations"]
    return found[0]


class Breakpoints:
    """An owner is a source file, or the name of a purpose. Each replaces its own breakpoints as a whole."""

    def __init__(self, rpc: RpcConnection, sources: Sources) -> None:
        self._rpc = rpc
        self._sources = sources
        self.fresh: dict[int, str] = {}  # the conditions of those put in since the program last moved, by address
        self._wishes: dict[str, list[Wish]] = {}
        self._set: dict[int, Json] = {}  # by address
        self._watchable: dict[str, Json] = {}  # a scope and an expression, by the engine's `dataId`
        self._watches: dict[tuple[str, bool], int] = {}  # Delve's ids, by `dataId` and whether reads stop too
        self._ended: set[str] = set()

    def owners(self, native_id: int) -> set[str]:
        return {
            owner
            for owner, wishes in self._wishes.items()
            if any(self._set.get(wish.location["pc"], {}).get("id") == native_id for wish in wishes)
        }

    async def set_lines(self, path: str, entries: list[Json]) -> list[Json]:
        compiled = self._sources.compiled_path(path)
        wanted: list[Wish | str] = []
        for entry in entries:
            try:
                if not compiled:
                    raise Refused("This file is not part of the program.")
                wanted.append(
                    Wish(await find_statement(self._rpc, compiled, entry["line"]), entry.get("condition", ""))
                )
            except Refused as refusal:
                wanted.append(str(refusal))
        return await self._answer(path, wanted)

    async def set_functions(self, owner: str, names: list[str]) -> list[Json]:
        wanted: list[Wish | str] = []
        for name in names:
            try:
                wanted.append(Wish(await find_function(self._rpc, name)))
            except Refused as refusal:
                wanted.append(str(refusal))
        return await self._answer(owner, wanted)

    async def _answer(self, owner: str, wanted: list[Wish | str]) -> list[Json]:
        problems = await self.replace(owner, [each for each in wanted if isinstance(each, Wish)])
        answers: list[Json] = []
        for each in wanted:
            if isinstance(each, str) or each.location["pc"] in problems:
                message = each if isinstance(each, str) else problems[each.location["pc"]]
                answers.append({"verified": False, "message": message})
            else:
                place = each.location
                source = {"path": self._sources.local_path(place["file"]) or place["file"]}
                known = {"id": self._set[place["pc"]]["id"], "line": place["line"], "source": source}
                answers.append({"verified": True, **known})
        return answers

    async def replace(self, owner: str, wishes: list[Wish]) -> dict[int, str]:
        """Returns what Delve refused, by address."""
        self._wishes[owner] = wishes
        shared: dict[int, Wish] = {}
        for wish in (wish for each in self._wishes.values() for wish in each):
            if shared.setdefault(wish.location["pc"], wish).condition != wish.condition:
                shared[wish.location["pc"]] = Wish(wish.location)
        problems = {}
        for address in self._set.keys() - shared.keys():
            self.fresh.pop(address, None)
            await self._rpc.send("ClearBreakpoint", {"Id": self._set.pop(address)["id"]})
        for address, (location, condition) in shared.items():
            try:
                if address not in self._set:
                    new = {"addrs": location.get("pcs") or [address], "Cond": condition}
                    self._set[address] = (await self._rpc.send("CreateBreakpoint", {"Breakpoint": new}))["Breakpoint"]
                elif self._set[address].get("Cond", "") != condition:
                    await self._rpc.send("AmendBreakpoint", {"Breakpoint": {**self._set[address], "Cond": condition}})
                else:
                    continue
                self.fresh[address] = self._set[address]["Cond"] = condition
            except Refused as refusal:
                problems[address] = f"The condition is not Go: {refusal}" if condition else str(refusal)
        return problems

    def prepare_watch(self, scope: Json, expression: str, address: int) -> str:
        """Returns its `dataId`."""
        data_id = hex(address)
        while data_id in self._ended:
            data_id += "'"  # The same address in a later call is another variable.
        self._watchable[data_id] = {"Scope": scope, "Expr": expression}
        return data_id

    async def set_watches(self, entries: list[Json]) -> list[Json]:
        wanted = [(each["dataId"], each["accessType"] == "readWrite") for each in entries]
        for gone in self._watches.keys() - {*wanted}:
            await self._rpc.send("ClearBreakpoint", {"Id": self._watches.pop(gone)})
        answers: list[Json] = []
        for data_id, reads in wanted:
            try:
                if data_id in self._ended:
                    raise Refused("it has ended")
                if (data_id, reads) not in self._watches:
                    watch = {**self._watchable[data_id], "Type": _ON_WRITE | _ON_READ * reads}
                    self._watches[data_id, reads] = (await self._rpc.send("CreateWatchpoint", watch))["id"]
                answers.append({"verified": True, "id": self._watches[data_id, reads]})
            except Refused as refusal:
                answers.append({"verified": False, "message": str(refusal)})
        return answers

    def end_watch(self, dropped: Json) -> Json:
        """Delve drops one on the stack when the top frame returns, whichever frame holds the value."""
        for key in [key for key, native_id in self._watches.items() if native_id == dropped["id"]]:
            del self._watches[key]
            self._ended.add(key[0])
        warning = f"The watch on {dropped['WatchExpr']} has ended with the call during which it was set."
        return {"id": dropped["id"], "verified": True, "warning": warning}

    async def clear(self) -> None:
        self._wishes.clear()
        await self.replace("", [])
        await self.set_watches([])

    async def toggle(self) -> None:
        """Switch them all off, or on again, around a call that must not stop."""
        for address, each in self._set.items():
            self.fresh[address] = each["Cond"]
            await self._rpc.send("ToggleBreakpoint", {"Id": each["id"]})
