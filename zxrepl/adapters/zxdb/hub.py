"""The one connection to zxdb, which carries every process; and the breakpoints, which apply to them all."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable

from zxrepl.adapters.base import Observer
from zxrepl.adapters.link import CLIENT, PromptConnection
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.adapters.zxdb.dialect import Dialect
from zxrepl.adapters.zxdb.roster import Roster
from zxrepl.adapters.zxdb.shared import ZxdbLink
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

ANSWER_SECONDS = 5
# If it could ask us to run a command, zxdb would do that in place of launching a component.
_DECLINED = ("supportsRunInTerminalRequest", "supportsStartDebuggingRequest", "supportsVariablePaging")
_ADDED = ("Console", "LeavingOne", "AsyncTasks", "SingleThreadExecutionRequests", "SteppingGranularity")


class Hub(ZxdbLink):
    is_hub = True

    def __init__(self, observer: Observer, begin: Callable[[], Awaitable[None]]) -> None:
        """`begin` attaches or launches. It is called once the breakpoints are set, since a new process runs at once."""
        loop = asyncio.get_running_loop()
        self.hub = self
        self.observer = observer
        self.connection = PromptConnection(self)
        self.send = self.connection.send
        self.dialect = Dialect(self.connection)
        self.background = Background()
        self.roster = Roster(self)
        self.capabilities = {}
        self.build_directory = ""
        self.ended: asyncio.Future[str | None] = loop.create_future()
        self.early_events: list[tuple[str, Json]] = []
        self.breakpoint_ids: set[int] = set()  # all that zxdb has ever given us; any other is its console's
        self.stops_on_entry = False
        self.entry_id: int | None = None
        self._begin = begin
        self._initialized: asyncio.Future[None] = loop.create_future()
        self._is_open = False

    async def initialize(self, seconds: float) -> None:
        client = {**CLIENT, **dict.fromkeys(_DECLINED, False), "adapterID": "zxdb"}
        self.capabilities = await self.connection.request("initialize", client, seconds)

    async def open_if_zxdb(self) -> bool:
        """Some other DAP servers die of a request that they do not know, so that test comes last."""
        if self.capabilities.get("supportsEvaluateForHovers"):
            return False
        await first_of(self._initialized, self.ended, seconds=ANSWER_SECONDS)
        if self._initialized.done():
            with contextlib.suppress(Refused, TimeoutError):
                self._open(await self.connection.request("zxdb.Process", {}, ANSWER_SECONDS))
        return self._is_open

    def _open(self, attached_already: Json) -> None:
        self.capabilities |= {f"supports{name}": True for name in _ADDED}
        self._is_open = True
        self.observer.opened(self)
        for process in attached_already.get("processes", []):
            self.roster.inherit(process)
        while self.early_events:
            self.on_event(*self.early_events.pop(0))

    async def catch_up(self) -> None:
        """Return once every event that zxdb has sent so far has been heard. Any answer comes behind them."""
        with contextlib.suppress(Refused):
            await self.send("zxdb.Process")

    def source_path(self, path: str) -> str:
        """A build names its sources from its own directory, as `../../src/main.cc`."""
        return os.path.normpath(os.path.join(self.build_directory, path))

    def on_event(self, event: str, body: Json) -> None:
        if event == "initialized" and not self._initialized.done():
            self._initialized.set_result(None)
        if not self._is_open:
            self.early_events.append((event, body))
        elif event == "breakpoint":
            self.observer.event(self, event, body)
        elif event == "zxdb.Tracepoint":
            self.observer.event(self, "zxrepl.notice", {"event": event, "body": body})
        else:
            self.roster.on_event(event, body)

    async def on_request(self, command: str, arguments: Json) -> Json:
        raise Refused(f"zxrepl does not answer `{command}`.")

    def on_close(self, problem: str | None) -> None:
        self.ended.set_result(problem)

    async def do_configurationDone(self, arguments: Json) -> Json:
        if self.stops_on_entry and self.entry_id is None:
            await self.do_setFunctionBreakpoints({"breakpoints": []})
        await self._begin()
        return {}

    async def do_setBreakpoints(self, arguments: Json) -> Json:
        return {"breakpoints": await self._set("setBreakpoints", arguments)}

    async def do_setDataBreakpoints(self, arguments: Json) -> Json:
        return {"breakpoints": await self._set("setDataBreakpoints", arguments)}

    async def do_setFunctionBreakpoints(self, arguments: Json) -> Json:
        entry = [{"name": "main"}] if self.stops_on_entry else []
        made = await self._set("setFunctionBreakpoints", {"breakpoints": [*arguments["breakpoints"], *entry]})
        if entry and made:
            self.entry_id = made.pop().get("id")
        return {"breakpoints": made}

    async def _set(self, request: str, arguments: Json) -> list[Json]:
        made: list[Json] = (await self.send(request, arguments)).get("breakpoints", [])
        self.breakpoint_ids |= {each["id"] for each in made if "id" in each}
        return made
