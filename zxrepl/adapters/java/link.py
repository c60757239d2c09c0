"""DAP for the engine, from a JVM's debugging agent.

The JVM counts suspensions: each event that halts it must be answered by one resume. Several threads may each cause
such an event at once. So the count is brought back to one as they come, and they are reported one for each move.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable

from zxrepl.adapters.base import Debugger, Link
from zxrepl.adapters.java import events
from zxrepl.adapters.java.breakpoints import Breakpoints
from zxrepl.adapters.java.calls import Calls
from zxrepl.adapters.java.events import Event, Kind, Suspends
from zxrepl.adapters.java.exceptions import exception_stop
from zxrepl.adapters.java.inspection import Inspection
from zxrepl.adapters.java.jdwp import Command, Jdwp, Reader, Value
from zxrepl.adapters.java.mirror import Mirror
from zxrepl.adapters.java.sources import Sources
from zxrepl.adapters.java.syntax import parse
from zxrepl.adapters.java.watches import Watches
from zxrepl.adapters.link import request_as_typed
from zxrepl.adapters.tasks import Background
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_CAPABILITIES = {
    "exceptionBreakpointFilters": [
        {"filter": "uncaught", "label": "Uncaught exceptions", "default": True},
        {"filter": "raised", "label": "Every exception that your code throws or catches"},
    ],
    "supportsDataBreakpoints": True,
    "supportsDelayedStackTraceLoading": True,
    "supportsFunctionBreakpoints": True,
    "supportsSetExpression": True,
}
_ENTRY = "entry"
_MOVES = ("continue", "next", "stepIn", "stepOut")
_SEEN_THROUGH = (*_MOVES, "pause", *(f"set{kind}Breakpoints" for kind in ("", "Function", "Data", "Exception")))


class JavaLink(Link):
    def __init__(self, debugger: Debugger, sources: Sources, background: Background) -> None:
        self.capabilities = dict(_CAPABILITIES)
        self.jdwp = Jdwp(self._on_events)
        self._debugger = debugger
        self._background = background
        self._mirror = Mirror(self.jdwp)
        self._calls = Calls(self._mirror)
        self._inspection = Inspection(self._mirror, self._calls, sources)
        self._breakpoints = Breakpoints(self._mirror, sources, self._on_bound)
        self._watches = Watches(self._mirror)
        self._turn = asyncio.Lock()
        self._is_suspended = False
        self._engine_waits = False  # for a stop
        self._unreported: deque[list[Event]] = deque()
        self._step: dict[tuple[Kind, int], int] = {}  # the requests of the step in progress, by kind and thread
        self._writing: dict[int, Json] = {}  # threads about to write a watched field, each with its stop for after
        self._returned: Value | None = None
        self._catching = 0  # the request for exceptions

    async def request(self, command: str, arguments: Json) -> Json:
        answering = self._answer(command, arguments)
        # Given up halfway, as when the JVM is frozen, these would leave it at odds with the engine for good.
        return await (asyncio.shield(answering) if command in _SEEN_THROUGH else answering)

    async def _answer(self, command: str, arguments: Json) -> Json:
        name = f"do_{command.replace('.', '_')}"
        handler: Callable[[Json], Awaitable[Json]] | None = getattr(self, name, getattr(self._inspection, name, None))
        async with self._turn:
            if command in _MOVES:
                return await self._move(command, arguments["threadId"])
            if not handler:
                raise Refused(f"The Java debugger has no request `{command}`.")
            return await handler(arguments)

    async def pass_through(self, command: str, arguments: Json) -> Json:
        return await request_as_typed(self, command, arguments)

    def give_up(self) -> str | None:
        self._in_turn(self._calls.interrupt)
        return None

    async def do_setBreakpoints(self, arguments: Json) -> Json:
        lines = [each["line"] for each in arguments["breakpoints"]]
        return {"breakpoints": await self._breakpoints.set_lines(arguments["source"]["path"], lines)}

    async def do_setFunctionBreakpoints(self, arguments: Json) -> Json:
        names = [each["name"] for each in arguments["breakpoints"]]
        return {"breakpoints": await self._breakpoints.set_methods("methods", names)}

    async def do_dataBreakpointInfo(self, arguments: Json) -> Json:
        expression = arguments["name"]
        try:
            place = await self._inspection.evaluation(arguments).place(parse(expression))
        except Refused as refusal:
            return {"description": str(refusal)}
        if not place.field:
            hint = f"`step --until-changed {expression}` finds the change."
            raise Failure("unsupported", "The JVM watches only fields, not local variables or items of arrays.", hint)
        return {"dataId": self._watches.prepare(expression, *place.field)}

    async def do_setDataBreakpoints(self, arguments: Json) -> Json:
        return {"breakpoints": await self._watches.replace(arguments["breakpoints"])}

    async def do_setExceptionBreakpoints(self, arguments: Json) -> Json:
        events.clear(self._mirror, Kind.EXCEPTION, self._catching)
        self._catching = 0
        if filters := arguments["filters"]:
            which = events.exceptions(caught="raised" in filters)
            self._catching = await events.request(self._mirror, Kind.EXCEPTION, Suspends.ALL, which)
        return {}

    async def do_configurationDone(self, arguments: Json) -> Json:
        if self._debugger.target.stop_on_entry:
            await self._breakpoints.set_methods(_ENTRY, ["main"])
        self._engine_waits = True
        await self._report()
        return {}

    async def do_pause(self, arguments: Json) -> Json:
        if self._engine_waits:
            if not self._is_suspended:  # If it is, that may be for an event that will prove to be no stop.
                self._is_suspended = True
                await self.jdwp.send(Command.SUSPEND)
            threads = [each["id"] for each in (await self._inspection.do_threads({}))["threads"]]
            thread = arguments["threadId"] if arguments["threadId"] in threads or not threads else threads[0]
            self._tell_stop(
                {"reason": "pause", "threadId": thread, "blocked": await self._inspection.is_blocked(thread)}
            )
        return {}

    async def _move(self, command: str, thread: int) -> Json:
        if self._calls.running:
            raise Refused("A call that was given up is still running. `restart` starts afresh.")
        if command != "continue" and not self._writing:  # Else a stop is due at once, which would end the step.
            if command == "stepOut":
                [frame] = await self._mirror.frames(thread, 0, 1)
                where = events.in_thread(thread), events.in_class(frame.location.type_id)
                await self._add_to_step(Kind.RETURN, thread, *where)
            await self._add_to_step(Kind.STEP, thread, events.line_step(thread, command), *events.OUTSIDE_THE_JDK)
        self._engine_waits, self._returned = True, None
        await self._report()
        return {}

    async def _add_to_step(self, kind: Kind, thread: int, *filters: bytes) -> None:
        suspends = Suspends.ALL if kind is Kind.STEP else Suspends.NOTHING
        self._step[kind, thread] = await events.request(self._mirror, kind, suspends, *filters)

    def _end_step(self) -> None:
        while self._step:
            (kind, _), request = self._step.popitem()
            events.clear(self._mirror, kind, request)

    async def _report(self) -> None:
        """Give the engine the stop that it waits for, if there is one; else let the program go."""
        while self._engine_waits:
            if self._unreported:
                together = self._unreported.popleft()
                try:
                    stop = await self._stop_for(together)
                except Refused as refusal:
                    stop = {"reason": "pause", "note": str(refusal)}
                if stop:
                    self._tell_stop({"threadId": together[0].thread, **stop})
            elif writer := next((each for each in self._writing if (Kind.STEP, each) not in self._step), None):
                await self._add_to_step(Kind.STEP, writer, *events.one_instruction(writer))
            else:
                break
        if self._engine_waits and self._is_suspended:
            self._is_suspended = False
            self.jdwp.send(Command.RESUME).cancel()

    async def _stop_for(self, together: list[Event]) -> Json | None:
        """Events that come together are of one thread, at one place."""
        first, by_kind = together[0], {each.kind: each for each in together}
        watched = self._writing.pop(first.thread, None) or await self._watches.stop_for(first)
        if watched and first.kind is Kind.FIELD_WRITE and first.details[0].offset >= 0:
            # The JVM halts before a write, but a condition must see the new value. Native code cannot be stepped.
            self._end_step()
            self._writing[first.thread] = watched
            return None
        if Kind.EXCEPTION in by_kind:
            return await exception_stop(self._mirror, self._calls, first) if self._catching else None
        hit = self._breakpoints.hit([each.request for each in together if each.kind is Kind.BREAKPOINT])
        if _ENTRY in hit.values():
            await self._breakpoints.set_methods(_ENTRY, [])
        ids = [number for number, group in hit.items() if group != _ENTRY]
        if watched:
            return watched | {"hitBreakpointIds": watched["hitBreakpointIds"] + ids}
        if hit:
            return {"reason": "breakpoint", "hitBreakpointIds": ids} if ids else {"reason": "entry"}
        if Kind.STEP in by_kind and by_kind[Kind.STEP].request == self._step.get((Kind.STEP, first.thread)):
            return {"reason": "step"}
        if Kind.START in by_kind and self._debugger.target.request != "launch":
            return {"reason": "attach"}
        return None

    def _tell_stop(self, stop: Json) -> None:
        self._engine_waits = False
        self._inspection.stopped_thread = stop["threadId"]
        self._inspection.returned = self._returned if stop["reason"] == "step" else None
        self._end_step()
        self._debugger.observer.event(self, "stopped", stop)

    def _on_bound(self, breakpoint: Json) -> None:
        self._debugger.observer.event(self, "breakpoint", {"reason": "changed", "breakpoint": breakpoint})

    def _on_events(self, packet: Reader) -> None:
        suspends, together = events.read_events(packet)
        first = together[0]
        if first.kind is Kind.CLASS_PREPARED:
            self._background.run(self._bind_in_new_class(first, suspends))
            return
        stirred = self._calls.stirred
        if first.kind is Kind.STEP and stirred and not stirred.done():
            stirred.set_result(None)
        for each in together:
            if each.kind is Kind.RETURN:  # The last before the step ends is that of the frame that it leaves.
                self._returned = each.details[1] if each.details[1].tag != "V" else None
        if suspends is Suspends.ALL:
            if self._is_suspended:
                self.jdwp.send(Command.RESUME).cancel()
            self._is_suspended = True
            if first.thread not in self._calls.running:
                self._unreported.append(together)
                self._in_turn(self._report)

    async def _bind_in_new_class(self, event: Event, suspends: Suspends) -> None:
        with contextlib.suppress(Refused, Closed):
            try:
                await self._breakpoints.on_class(*event.details[:3])
            finally:
                if suspends is Suspends.ALL:
                    await self.jdwp.send(Command.RESUME)
                else:
                    await self.jdwp.send(Command.RESUME_THREAD, event.thread)

    def _in_turn(self, work: Callable[[], Awaitable[None]]) -> None:
        async def take_turn() -> None:
            with contextlib.suppress(Refused, Closed):
                async with self._turn:
                    await work()

        self._background.run(take_turn())
