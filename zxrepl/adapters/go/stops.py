"""From Delve's state after a move to `stopped` events: one for each goroutine that has something to report."""

import contextlib
import re

from zxrepl.adapters.go import goroutines
from zxrepl.adapters.go.breakpoints import Breakpoints
from zxrepl.adapters.go.rpc import RpcConnection
from zxrepl.adapters.go.values import Kind, content, spell
from zxrepl.adapters.go.variables import PRINTED, WHOLE_TEXT
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

FILTERS: list[Json] = [
    {"filter": "uncaught", "label": "Unrecovered panics and fatal errors", "default": True},
    {"filter": "raised", "label": "Every panic"},
    {"filter": "failures", "label": "Failing tests", "default": True},
]
# Delve keeps breakpoints of its own for the first filter. These are ours for the others.
FILTER_FUNCTIONS = {"raised": "runtime.gopanic", "failures": "testing.(*common).Fail"}
ENTRY = "entry"

_CRASHES = {"unrecovered-panic": ("panic", "(*msgs).arg"), "runtime-fatal-throw": ("fatal error", "s")}
_THIS_THREAD = -1
_LAST_LOG_ENTRY = re.compile(r".*^ +\S+\.go:\d+: (.*)", re.DOTALL | re.MULTILINE)


def is_only_a_watch(state: Json) -> bool:
    """Whether that is all that has cut a call short."""
    threads = state.get("Threads", [])
    is_hit = any(each.get("breakPoint", {}).get("WatchExpr") for each in threads)
    return is_hit and not any(each.get("CallReturn") for each in threads)


class Hits:
    def __init__(self, rpc: RpcConnection, breakpoints: Breakpoints) -> None:
        self.filters = {each["filter"] for each in FILTERS if each.get("default")}
        self._rpc = rpc
        self._breakpoints = breakpoints
        self._echo: tuple[int, int] | None = None

    async def before_moving(self, goroutine: int) -> None:
        """Delve hits a new breakpoint at once if a goroutine stands on it. The user has seen that place already."""
        fresh, self._breakpoints.fresh = self._breakpoints.fresh, {}
        threads = (await self._rpc.send("State"))["State"]["Threads"] if fresh else []
        for thread in threads:
            if thread["goroutineID"] == goroutine and thread["pc"] in fresh and "breakPoint" not in thread:
                condition = fresh[thread["pc"]]
                if not condition or await self._text(goroutine, condition) != "false":
                    self._echo = goroutine, thread["pc"]

    def is_echo(self, state: Json) -> bool:
        """Whether the move has got no further than that. The hit is then taken out of `state`."""
        for thread in state["Threads"]:
            if (thread["goroutineID"], thread["pc"]) == self._echo and thread.pop("breakPoint", None):
                self._echo = None
                return True
        return False

    async def among(self, state: Json) -> list[Json]:
        """Several threads may have reached breakpoints at once."""
        current = state.get("currentThread", {}).get("id")
        threads = sorted(state.get("Threads", []), key=lambda thread: thread["id"] != current)
        hits = [await self._hit(thread) for thread in threads if "breakPoint" in thread]
        return [hit for hit in hits if hit]

    async def _hit(self, thread: Json) -> Json | None:
        breakpoint, goroutine = thread["breakPoint"], thread["goroutineID"]
        owners = self._breakpoints.owners(breakpoint["id"])
        # A deadlock is found by a thread that runs no goroutine.
        stop: Json = {"threadId": goroutine or goroutines.MAIN}
        if breakpoint["name"] in _CRASHES or "raised" in owners:
            if not owners and "uncaught" not in self.filters:
                return None
            kind, expression = _CRASHES.get(breakpoint["name"], ("panic", "e"))
            # Delve cannot read an interface that is in registers, as `e` is, until it has read one in memory.
            await self._text(goroutine or _THIS_THREAD, "runtime.divideError")
            message = await self._text(goroutine or _THIS_THREAD, expression)
            return stop | {"reason": "exception", "exception": {"type": kind, "message": message}}
        if "failures" in owners:
            failure = await self._failing_test(goroutine)
            return failure and stop | failure
        if ENTRY in owners:
            await self._breakpoints.replace(ENTRY, [])
            if owners == {ENTRY}:
                return stop | {"reason": "entry"}
        if breakpoint["name"] == "hardcoded-breakpoint":
            return stop | {"reason": "breakpoint"}
        reason = "data breakpoint" if breakpoint.get("WatchExpr") else "breakpoint"
        return stop | {"reason": reason, "hitBreakpointIds": [breakpoint["id"]]}

    async def _failing_test(self, goroutine: int) -> Json | None:
        caller = goroutines.function_of((await goroutines.trace(self._rpc, goroutine, 2))[-1])
        if caller == FILTER_FUNCTIONS["failures"] or caller.startswith("testing.tRunner"):
            return None  # A subtest's failure on its way up; or a panic, which will stop by itself.
        logged = _LAST_LOG_ENTRY.match(await self._text(goroutine, "string(c.output)", WHOLE_TEXT))
        message = " ".join(logged[1].split()) if logged else ""
        exception = {"type": "test failure", "message": message[: PRINTED["MaxStringLen"]]}
        return {"reason": "exception", "exception": exception, "test": await self._text(goroutine, "c.name")}

    async def _text(self, goroutine: int, expression: str, how: Json = PRINTED) -> str:
        with contextlib.suppress(Refused):
            asked = {"Scope": {"GoroutineID": goroutine}, "Expr": expression, "Cfg": how}
            variable = (await self._rpc.send("Eval", asked))["Variable"]
            inner = content(variable)
            return str(inner["value"]) if inner["kind"] == Kind.STRING else spell(variable)
        return ""
