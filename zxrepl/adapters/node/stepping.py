"""A step by line, from V8's steps by statement.

V8 stops several times on many a line, and forgets its step at any other pause, even one that the user never sees. So
after each pause the step looks at where the program is, and says what to send next.
"""

import asyncio
import contextlib
from typing import Literal

from zxrepl.adapters.node.inspector import Inspector, as_argument
from zxrepl.adapters.node.scripts import Scripts
from zxrepl.adapters.node.stack import Frame, is_top_level
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

Kind = Literal["stepOver", "stepInto", "stepOut"]
_RETURNED_GROUP = "returned"
# How many of V8's steps to spend looking for the user's code: when there is some to return to, and when there is none.
_SHORT_DETOUR = 40
_LONG_DETOUR = 500


class Step:
    """With no origin, it goes to the next of the user's code to run."""

    def __init__(
        self, inspector: Inspector, scripts: Scripts, kind: Kind, origin: Frame | None, *, keeps_to_own_code: bool
    ) -> None:
        self.keeps_to_own_code = keeps_to_own_code
        self.returned: Json | None = None
        self.traps: list[str] = []  # breakpoints of its own
        self._inspector = inspector
        self._scripts = scripts
        self._kind = kind
        self._place = origin.place if origin else None
        self._depth = origin.depth if origin else 0
        self._function = origin.raw.get("functionLocation") if origin and origin.raw else None
        self._seen: list[Json] = []  # locations on the first line: to meet one again is to have gone round a loop
        self._is_climbing = False
        self._has_returned = False
        self._detours = 0

    async def begin(self, stack: list[Json]) -> str:
        return await self.proceed(stack, cut_short=True) or self._kind

    async def proceed(self, stack: list[Json], *, cut_short: bool) -> str | None:
        """The `Debugger` method to call after a pause, or None if the step has ended."""
        is_adrift = cut_short or self._is_climbing or bool(self.traps)
        self._is_climbing = False
        top = stack[0]
        if is_adrift and self._kind != "stepInto" and not self._has_returned:
            if len(stack) > self._depth and self.is_origin(stack[-self._depth]):
                if self.is_origin(top):
                    self.clear_traps()  # Or every call of a recursive function would spring them.
                self._is_climbing = True
                return "stepOut"
            if cut_short and not self.is_origin(top):
                await self._set_traps()  # It has left the stack without returning, so it awaits.
                return "resume"
            if self._kind == "stepOut" and self.is_origin(top):
                return await self._run_to_return(top)
        self.clear_traps()
        return self._next_move(stack)

    def _next_move(self, stack: list[Json]) -> str | None:
        top = stack[0]
        location, script = top["location"], self._scripts.at(top["location"])
        place = self._scripts.place_of(top)
        is_over = "returnValue" in top and is_top_level(top)  # That is past the file's last line.
        if script.is_ours or is_over or (self.keeps_to_own_code and not place.is_own):
            return self._way_back(stack)
        is_same_call = len(stack) == self._depth or (self._kind == "stepOver" and "returnValue" not in top)
        if self._kind == "stepOut" or not (self.is_origin(top) and is_same_call) or self._has_returned:
            return None
        if place != self._place or location in self._seen:
            return None
        self._seen.append(location)
        self._has_returned = "returnValue" in top
        return self._kind

    def _way_back(self, stack: list[Json]) -> str:
        """V8 passes over most code that is not the user's, but not a compiler's helpers or all of Node's own."""
        self._detours += 1
        if not any(self._scripts.at(raw["location"]).is_own for raw in stack):
            return "stepInto" if self._detours < _LONG_DETOUR else "resume"
        if self._detours < _SHORT_DETOUR or self._scripts.at(stack[0]["location"]).is_own:
            return self._kind if self._detours < _LONG_DETOUR else "stepOut"
        return "stepOut"

    def is_origin(self, raw: Json) -> bool:
        return self._function is not None and raw.get("functionLocation") == self._function

    async def _run_to_return(self, top: Json) -> str:
        """V8 tells a function's value only while it is paused on the `return`."""
        if "returnValue" in top:
            self.clear_traps()
            self.returned, self._has_returned = await self._kept(top["returnValue"]), True
        else:
            await self._set_traps()
        return "stepOut"

    async def _kept(self, value: Json) -> Json:
        """What a pause has described is forgotten when it ends."""
        if "objectId" not in value:
            return value
        self._inspector.post("Runtime.releaseObjectGroup", objectGroup=_RETURNED_GROUP)
        answer = await self._inspector.call(
            "Runtime.callFunctionOn",
            functionDeclaration="(value) => value",
            objectId=value["objectId"],
            arguments=[as_argument(value)],
            objectGroup=_RETURNED_GROUP,
        )
        kept: Json = answer["result"]
        return kept

    async def _set_traps(self) -> None:
        """Break wherever the step could end in its function."""
        if self.traps:
            return
        with contextlib.suppress(Refused):
            found = await self._inspector.call(
                "Debugger.getPossibleBreakpoints", start=self._function, restrictToFunction=True
            )
            await self.trap([at for at in found["locations"] if self._kind != "stepOut" or at.get("type") == "return"])

    async def trap(self, locations: list[Json]) -> None:
        calls = (self._inspector.call("Debugger.setBreakpoint", location=each) for each in locations)
        answers = await asyncio.gather(*calls, return_exceptions=True)
        self.traps = [each["breakpointId"] for each in answers if isinstance(each, dict)]

    def clear_traps(self) -> None:
        while self.traps:
            self._inspector.post("Debugger.removeBreakpoint", breakpointId=self.traps.pop())
