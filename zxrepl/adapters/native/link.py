"""The link to gdb or lldb. The agent in inside/ answers most requests; DAP tells of each halt."""

import asyncio
import contextlib
import os
from abc import abstractmethod
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from zxrepl.adapters.native.last_words import explained
from zxrepl.adapters.standard import StandardLink
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language import limits

if TYPE_CHECKING:
    from zxrepl.adapters.native.debugger import NativeDebugger

_MOVES = ("continue", "next", "stepIn", "stepOut")
_READS = ("threads", "stackTrace", "scopes", "variables", "readMemory", "zxrepl.text", "zxrepl.function")
_EVALUATIONS = ("evaluate", "setExpression", "dataBreakpointInfo")
_SETTINGS = (
    "setBreakpoints",
    "setFunctionBreakpoints",
    "setExceptionBreakpoints",
    "setDataBreakpoints",
    "zxrepl.signals",
)
_AGENT_OFFERS = (
    "supportsConditionalBreakpoints",
    "supportsConsole",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsFindingFunctions",
    "supportsFunctionBreakpoints",
    "supportsReadMemoryRequest",
    "supportsSetExpression",
    "supportsSignals",
    "supportsSingleThreadExecutionRequests",
    "supportsSteppingGranularity",
)


class NativeLink(StandardLink):
    debugger: "NativeDebugger"

    def __init__(self, debugger: "NativeDebugger") -> None:
        super().__init__(debugger)
        self.own_capabilities: Json = {}
        self._threads: list[int] = []
        self._pausing: int | None = None
        self._first_stop: Json | None = None
        self._bound: dict[int, int | None] = {}
        self._halted = asyncio.Event()  # set while a halt has been heard of, and not yet told
        self._telling = asyncio.Lock()
        self._halts_told = 0
        self._has_shown_values = False
        self._foreseen: list[tuple[str, Json, Json]] = []
        self._news: list[str] = []  # for the next stop's note

    @abstractmethod
    async def take_hold(self, request: str, arguments: Json) -> None:
        """Start the agent, with the process halted before it has run any further."""

    @abstractmethod
    async def call_agent(self, command: str, arguments: Json) -> Json: ...

    @property
    def must_halt_to_set(self) -> bool:
        return False

    async def ask(self, command: str, **arguments: object) -> Json:
        answer = await self.call_agent(command, arguments)
        if "problem" in answer:
            raise Refused(answer["problem"])
        return answer

    async def begin(self, request: str, arguments: Json) -> None:
        target = self.debugger.target
        await self.take_hold(request, arguments)
        begun = await self.ask("begin", stop_on_entry=target.stop_on_entry, is_core=bool(target.core))
        self.name = self.name or begun["name"]
        self.pid = begun["pid"] if self.debugger.is_local else None
        self.own_capabilities = dict(self.capabilities)
        self.capabilities |= dict.fromkeys(_AGENT_OFFERS, True)
        self.capabilities |= {"exceptionBreakpointFilters": begun["filters"], "supportsExceptionInfoRequest": False}
        self._tell_threads(begun["threads"])
        if not begun["hasLines"] and (target.program or target.pid):
            target.notes.append(f"{self.name} has no debug information, so no lines or variables: build it with `-g`.")
        if target.core:
            self._first_stop = {"reason": "core", **begun.get("crash", {})}
        elif target.request != "launch":
            self._first_stop = {"reason": "incidental"}
        elif target.stop_on_entry and not begun["hasMain"]:
            self._first_stop = {"reason": "entry"}

    async def request(self, command: str, arguments: Json) -> Json:
        name = command.removeprefix("zxrepl.")
        if command in _READS:
            self._has_shown_values |= command == "variables"
            known = [answer for asked, given, answer in self._foreseen if (asked, given) == (command, arguments)]
            return known[0] if known else await self.ask(name, **arguments)
        self._foreseen = []
        if command in _MOVES:
            return await self._resume(command, arguments)
        if command in _EVALUATIONS:
            return await self._evaluate(command, arguments)
        if command in _SETTINGS:
            async with self.halted() if self.must_halt_to_set else contextlib.nullcontext():
                return await self.ask(name, **arguments)
        return await super().request(command, arguments)

    async def _resume(self, how: str, arguments: Json) -> Json:
        """The look comes first too, since lldb-dap dies of resuming a process that has gone."""
        try:
            if not self.debugger.notice_a_kill(is_held=True):
                await self.ask("resume", how=how, **arguments)
        except Refused:
            if not self.debugger.notice_a_kill(is_held=True):
                raise
        return {}

    async def _evaluate(self, command: str, arguments: Json) -> Json:
        told = self._halts_told
        answer = await self.ask(command, seconds=self.seconds, **arguments)
        if answer.pop("isRunning", False) and told == self._halts_told:
            self.tell("continued", {})
        elif arguments.get("context") == "repl":
            await self._tell_halts()  # So that a step typed to the debugger is known by the time of its reply.
        return answer

    async def do_configurationDone(self, arguments: Json) -> Json:
        if not self._first_stop:
            return await self._resume("continue", {"threadId": self._threads[0]})
        await self._tell_stop(self._first_stop)
        return {}

    async def do_pause(self, arguments: Json) -> Json:
        self._pausing = arguments["threadId"]
        return await self.ask("interrupt")

    async def do_modules(self, arguments: Json) -> Json:
        listed = (await self.connection.send("modules", arguments)).get("modules", [])
        real = (each for each in listed if "$__lldb" not in each.get("name", ""))  # Those hold its expressions' code.
        return {"modules": [each | {"name": os.path.basename(each.get("name", ""))} for each in real]}

    @contextlib.asynccontextmanager
    async def halted(self) -> AsyncIterator[None]:
        """The engine hears of this halt only afterwards, and then lets the program go on with what it was doing."""
        async with self._telling:
            if (await self.ask("interrupt"))["wasRunning"]:
                await self._halted.wait()
            yield

    def on_event(self, event: str, body: Json) -> None:
        if event in ("stopped", "exited") and self.is_open:
            self._halted.set()
        if event == "stopped" and self.is_open:
            self.debugger.background.run(self._tell_halts())
        elif event == "exited" and self.is_open:
            self.debugger.on_end(self, None)
        elif event == "breakpoint":
            self._on_breakpoint(body.get("breakpoint", {}))
        elif event in ("initialized", "output") or (event == "thread" and self.is_open):
            super().on_event(event, body)

    def _on_breakpoint(self, described: Json) -> None:
        """gdb says that a breakpoint has changed at each hit."""
        number, line = described.get("id", 0), described.get("line")
        if described.get("verified") and self._bound.get(number, 0) != line and self.is_open:
            self._bound[number] = line
            self.tell("breakpoint", {"breakpoint": described})

    async def _tell_halts(self) -> None:
        with contextlib.suppress(Closed):
            async with self._telling:
                self._halted.clear()
                try:
                    # Locals are wanted at each of a user's steps, and at no hit of a trace: expect what came last.
                    variables, self._has_shown_values = limits.SCOPE_VARIABLES * self._has_shown_values, False
                    halts = await self.ask("halts", levels=limits.STACK_FRAMES, variables=variables)
                except Refused as refusal:
                    halts = {
                        "stops": [{"reason": "pause", "note": f"The debugger cannot say why it stopped: {refusal}"}]
                    }
                if halts:
                    self._halts_told += 1
                    self._foreseen = halts.get("foreseen", [])
                    self._tell_threads(halts.get("threads"))
                    for event in halts.get("breakpoints", []):
                        self._news += [event["breakpoint"]["warning"]] if event["reason"] == "removed" else []
                        self.tell("breakpoint", event)
                    for stop in halts["stops"] or [{"reason": "incidental"}]:
                        await self._tell_stop(stop)

    async def _tell_stop(self, stop: Json) -> None:
        pausing, self._pausing = self._pausing, None
        stop.setdefault("threadId", pausing if pausing in self._threads else self._threads[0])
        if "exception" in stop:
            stop["exception"] = explained(stop["exception"], self.debugger.console.last_words())
        if stop["reason"] == "incidental" and (pausing is not None or stop is self._first_stop):
            threads = (await self.ask("threads"))["threads"]
            stop["blocked"] = any(each["blocked"] for each in threads if each["id"] == stop["threadId"])
        if self._news and (stop["reason"] != "incidental" or pausing is not None):
            stop["note"], self._news = " ".join(filter(None, [stop.get("note"), *self._news])), []
        self.tell("stopped", stop)

    def _tell_threads(self, threads: list[Json] | None) -> None:
        if threads is not None:
            before, self._threads = set(self._threads), [each["id"] for each in threads]
            for number in before.difference(self._threads):
                self.tell("thread", {"reason": "exited", "threadId": number})
            for each in threads:
                if each["id"] not in before:
                    self.tell("thread", {"reason": "started", "threadId": each["id"], "name": each["name"]})
