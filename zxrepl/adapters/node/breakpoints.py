"""Keeping V8's breakpoints equal to the engine's, as scripts come and with them source maps and functions.

A line of a plain file can be asked for before the file loads. A line behind a source map, or a function, can be placed
only once its script is known, and by then the script may have run. So while any is wanted, gates hold each script
that could matter, just before its first statement.
"""

import asyncio
import contextlib
import itertools
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from zxrepl.adapters.node import functions
from zxrepl.adapters.node.inspector import Inspector, result_of
from zxrepl.adapters.node.scripts import Place, Script, Scripts, is_library, url_pattern
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

_FAILURE = "globalThis[Symbol.for('zxrepl.failure')]"
_TAKE_FAILURE = f"(failure => (delete {_FAILURE}, failure))({_FAILURE})"
_MAP_URL = r"/.*\/\/[#@] sourceMappingURL=(\S+)/s.exec(arguments[0])?.[1] ?? ''"


@dataclass(eq=False)
class Wanted:
    id: int
    path: str | None = None
    line: int = 0
    function: str | None = None
    condition: str | None = None
    bound: Place | None = None

    def described(self) -> Json:
        if self.bound:
            return {"id": self.id, "verified": True, "line": self.bound.line, "source": {"path": self.bound.path}}
        message = "No function of that name has been loaded yet." if self.function else "It has not been loaded yet."
        return {"id": self.id, "verified": False, "message": message}


class _Spot(NamedTuple):
    path: str
    line: int
    column: int


@dataclass
class _Placed:
    id: str
    condition: str
    wanted: list[Wanted]
    location: Json | None


class Breakpoints:
    def __init__(self, inspector: Inspector, scripts: Scripts, on_bound: Callable[[Json], None]) -> None:
        self.commonjs_gate: str | None = None
        self.gates_own_scripts = False  # even if no breakpoint needs that
        self._inspector = inspector
        self._scripts = scripts
        self._on_bound = on_bound
        self._ids = itertools.count(1)
        self._wanted: dict[str, list[Wanted]] = {}  # by file; functions are under ""
        self._placed: dict[_Spot, _Placed] = {}
        self._early: dict[str, Json] = {}  # news of a breakpoint that overtook the answer with its id
        self._gates: list[str] = []
        self._gated: tuple[bool, bool, bool] = False, False, False
        self._lock = asyncio.Lock()

    def want_lines(self, path: str, entries: list[Json]) -> list[Wanted]:
        real = os.path.realpath(path)
        return self._want(real, [Wanted(0, real, each["line"], None, each.get("condition")) for each in entries])

    def want_functions(self, entries: list[Json]) -> list[Wanted]:
        return self._want("", [Wanted(0, function=each["name"]) for each in entries])

    def _want(self, key: str, wanted: list[Wanted]) -> list[Wanted]:
        ids = {(each.line, each.function): each.id for each in self._wanted.get(key, [])}
        for each in wanted:
            each.id = ids.get((each.line, each.function)) or next(self._ids)
        self._wanted[key] = wanted
        return wanted

    def may_be_in(self, script: Script) -> bool:
        """Whether the arrival of this script can change where breakpoints belong."""
        has_functions, has_lines, has_library_lines = self._needs()
        has_map = bool(script.map_url) and has_lines and (script.is_own or has_library_lines)
        return has_map or (has_functions and script.is_own)

    def _needs(self) -> tuple[bool, bool, bool]:
        paths = [path for path, wanted in self._wanted.items() if path and wanted and self._scripts.uses_maps]
        return bool(self._wanted.get("")) or self.gates_own_scripts, bool(paths), any(map(is_library, paths))

    async def synchronise(self) -> None:
        async with self._lock:
            await self._set_gates()
            for script in list(self._scripts.by_path.values()) if self._wanted.get("") else []:
                if script.is_own and script.source is None and script.id:
                    script.source = await self._source(script.id)
            spots: dict[_Spot, list[Wanted]] = {}
            for wanted in itertools.chain(*self._wanted.values()):
                for spot in self._spots(wanted):
                    spots.setdefault(spot, []).append(wanted)
            for spot, placed in list(self._placed.items()):
                if spot not in spots or placed.condition != _condition(spots[spot]):
                    self._inspector.post("Debugger.removeBreakpoint", breakpointId=self._placed.pop(spot).id)
            await asyncio.gather(*(self._place(spot, wanted) for spot, wanted in spots.items()))
            self._early.clear()

    async def _source(self, script_id: str) -> str:
        with contextlib.suppress(Refused):  # It may have been collected.
            return str((await self._inspector.call("Debugger.getScriptSource", scriptId=script_id))["scriptSource"])
        return ""

    def _spots(self, wanted: Wanted) -> Iterator[_Spot]:
        for path, script in self._scripts.by_path.items():
            if wanted.function and script.is_own:
                yield from (_Spot(path, *at) for at in script.definitions(wanted.function))
            elif wanted.path and (script.is_own or is_library(wanted.path)) and script.map:
                at = wanted.path in script.map.sources and script.map.generated(wanted.path, wanted.line - 1)
                yield from [_Spot(path, *at)] if at else []
        if wanted.path:
            same_name = self._scripts.by_path.get(wanted.path)
            if not (same_name and same_name.is_compiled_in_place):
                yield _Spot(wanted.path, wanted.line - 1, 0)

    async def _place(self, spot: _Spot, wanted: list[Wanted]) -> None:
        if spot not in self._placed:
            answer = await self._inspector.call(
                "Debugger.setBreakpointByUrl",
                urlRegex=url_pattern(self._scripts.roots.to_remote(spot.path)) + "(?:$|[?#])",
                lineNumber=spot.line,
                columnNumber=spot.column,
                condition=_condition(wanted),
            )
            location = self._early.pop(answer["breakpointId"], next(iter(answer["locations"]), None))
            self._placed[spot] = _Placed(answer["breakpointId"], _condition(wanted), wanted, location)
        self._placed[spot].wanted = wanted
        self._bind(spot)

    def on_resolved(self, native_id: str, location: Json) -> None:
        spot = next((spot for spot, placed in self._placed.items() if placed.id == native_id), None)
        if spot:
            self._placed[spot].location = location
            self._bind(spot)
        elif self._lock.locked():
            self._early[native_id] = location

    def _bind(self, spot: _Spot) -> None:
        location = self._placed[spot].location
        for wanted in self._placed[spot].wanted:
            # A spot that was chosen before its script proved to be compiled text is about to be given up.
            if location and not wanted.bound and spot in self._spots(wanted):
                script = self._scripts.at(location)
                wanted.bound = script.place(location)
                if wanted.path == script.path != wanted.bound.path:
                    wanted.bound = Place(script.path, location["lineNumber"] + 1, script.is_own)
                self._on_bound(wanted.described())

    def hit(self, native_ids: list[str], function: str) -> list[Wanted]:
        found = (each for placed in self._placed.values() if placed.id in native_ids for each in placed.wanted)
        return [each for each in found if not each.function or functions.is_named(each.function, function)]

    async def described_hit(self, hit: list[Wanted], frame_id: str) -> Json:
        body: Json = {"reason": "breakpoint", "hitBreakpointIds": [each.id for each in hit]}
        if any(each.condition for each in hit):
            where = {"callFrameId": frame_id, "expression": _TAKE_FAILURE}
            if failure := (await self._inspector.call("Debugger.evaluateOnCallFrame", **where))["result"].get("value"):
                body["note"] = f"The condition failed: {failure}"
        return body

    async def _set_gates(self) -> None:
        if self._gated == self._needs() and (self.commonjs_gate or not self._gates):
            return
        has_functions, has_lines, has_library_lines = self._gated = self._needs()
        while self._gates:
            self._inspector.post("Debugger.removeBreakpoint", breakpointId=self._gates.pop())
        if not (has_functions or has_lines):
            return
        kind = "beforeScriptExecution" if has_functions else "beforeScriptWithSourceMapExecution"
        modules = await self._inspector.call("Debugger.setInstrumentationBreakpoint", instrumentation=kind)
        # That one misses CommonJS files, which V8 compiles as functions.
        is_own = "!String(arguments[1]).includes('/node_modules/')"
        has_map = "String(arguments[0]).includes('sourceMappingURL=')"
        cases = [is_own] * has_functions + [has_map if has_library_lines else f"{is_own} && {has_map}"] * has_lines
        compile_file = "(process.getBuiltinModule ?? require)('module').prototype._compile"
        self.commonjs_gate = await break_on_call(self._inspector, compile_file, " || ".join(cases))
        self._gates = [modules["breakpointId"], *filter(None, [self.commonjs_gate])]

    async def admit_commonjs(self, frame_id: str) -> Script:
        """Node is about to compile a file."""
        source = "arguments[0]" if self._wanted.get("") else "null"
        answer = await self._inspector.call(
            "Debugger.evaluateOnCallFrame",
            callFrameId=frame_id,
            expression=f"[arguments[1], {_MAP_URL}, {source}]",
            returnByValue=True,
        )
        path, map_url, text = result_of(answer)["value"]
        script = self._scripts.add(path, map_url)
        script.source = text
        await self.synchronise()
        return script


def _condition(wanted: list[Wanted]) -> str:
    """V8 takes a condition that throws for false. This one stops instead, and leaves word of why."""
    if not all(each.condition for each in wanted):
        return ""
    either = " || ".join(f"eval({json.dumps(each.condition)})" for each in wanted)
    return f"try {{ !!({either}) }} catch (error) {{ {_FAILURE} = String(error); true }}"


async def break_on_call(inspector: Inspector, function: str, condition: str) -> str | None:
    """Break on entry to one of Node's own functions, if this version has it."""
    with contextlib.suppress(Refused, KeyError):
        found = await inspector.call(
            "Runtime.evaluate", expression=function, includeCommandLineAPI=True, disableBreaks=True, silent=True
        )
        answer = await inspector.call(
            "Debugger.setBreakpointOnFunctionCall", objectId=result_of(found)["objectId"], condition=condition
        )
        return str(answer["breakpointId"])
    return None
