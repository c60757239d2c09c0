"""A link over a real DAP connection. An adapter module subclasses it and overrides whatever its debugger gets wrong."""

import asyncio
import contextlib
import socket
import struct
from collections.abc import Awaitable, Callable
from typing import Any

from zxrepl.adapters.base import Debugger, Link
from zxrepl.dap.connection import Closed, Connection, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

CLIENT = {
    "clientID": "zxrepl",
    "clientName": "zxrepl",
    "pathFormat": "path",
    "linesStartAt1": True,
    "columnsStartAt1": True,
    "supportsVariableType": True,
    "supportsVariablePaging": True,
    "supportsMemoryReferences": True,
    "supportsRunInTerminalRequest": True,
    "supportsStartDebuggingRequest": True,
}
_FAREWELL_SECONDS = 3


class PromptConnection(Connection):
    """Acknowledges TCP data at once.

    A peer that writes a header and a body separately holds the body back until the header is acknowledged, which
    Linux otherwise delays by 40 ms. The option lasts for one read.
    """

    def data_received(self, data: bytes) -> None:
        if hasattr(socket, "TCP_QUICKACK") and self.socket.family != socket.AF_UNIX:
            with contextlib.suppress(OSError):
                self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        super().data_received(data)


class DapLink(Link):
    """A request `stackTrace` goes to the method `do_stackTrace` if there is one, and else straight to the adapter."""

    def __init__(self, debugger: Debugger) -> None:
        self.debugger = debugger
        self.connection: Connection = PromptConnection(self)
        self.capabilities = {}
        self.is_open = False
        self._is_leaving = False
        self.ended: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        self._initialized: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._started: asyncio.Future[Json] | None = None
        self._early_events: list[tuple[str, Json]] = []

    async def use(self, stream: socket.socket) -> None:
        await asyncio.get_running_loop().connect_accepted_socket(lambda: self.connection, stream)

    async def dial(self, host: str, port: int) -> None:
        try:
            await asyncio.get_running_loop().create_connection(lambda: self.connection, host, port)
        except OSError as error:
            raise Failure("launch_failed", f"Cannot connect to {host}:{port}: {error}.", "Is it listening?") from None

    async def initialize(self, adapter_id: str) -> None:
        self.capabilities |= await self.connection.send("initialize", {**CLIENT, "adapterID": adapter_id})

    async def begin(self, request: str, arguments: Json) -> None:
        """Send `launch` or `attach`, and wait until breakpoints can be set.

        Adapters send `initialized` before the request, after its response, or in between; some withhold the response
        until `configurationDone`; and one that fails may never send the event.
        """
        self._started = self.connection.send(request, arguments)
        self._started.add_done_callback(lambda started: started.cancelled() or started.exception())
        waiting: set[asyncio.Future[Any]] = {self._started, self._initialized, self.ended}
        while not self._initialized.done():
            _, waiting = await asyncio.wait(waiting, return_when=asyncio.FIRST_COMPLETED)
            if self._started.done():
                self._started.result()
            if self.ended.done():
                raise Closed(self.ended.result() or "")

    def open(self) -> None:
        """Hand the link to the engine, with the events that came before."""
        self.is_open = True
        self.debugger.observer.opened(self)
        while self._early_events:
            self.tell(*self._early_events.pop(0))
        if self.ended.done():
            self.debugger.observer.closed(self)

    def tell(self, event: str, body: Json) -> None:
        """Pass an event to the engine."""
        if self.is_open:
            self.debugger.observer.event(self, event, body)
        else:
            self._early_events.append((event, body))

    async def disconnect(self, *, terminate: bool, seconds: float = _FAREWELL_SECONDS) -> None:
        self._is_leaving = True
        if self.connection.socket:
            with contextlib.suppress(Refused, Closed, TimeoutError):
                await self.connection.request("disconnect", {"terminateDebuggee": terminate}, seconds)
        self.connection.close()

    def hang_up(self) -> None:
        """After `terminated`. That may precede the answer to `disconnect`, and debugpy dies if it cannot give one."""
        if not self._is_leaving:
            self.connection.close()

    async def request(self, command: str, arguments: Json) -> Json:
        override: Callable[[Json], Awaitable[Json]] | None = getattr(self, f"do_{command.replace('.', '_')}", None)
        return await (override(arguments) if override else self.connection.send(command, arguments))

    async def pass_through(self, command: str, arguments: Json) -> Json:
        return await self.connection.send(command, arguments)

    def give_up(self) -> str | None:
        if not self.capabilities.get("supportsCancelRequest"):
            return "This debugger cannot cancel a request. If it stays stuck, `restart` starts afresh."
        self.cancel_requests()
        return None

    def cancel_requests(self) -> None:
        for number in self.connection.unanswered:
            self.connection.send("cancel", {"requestId": number}).cancel()

    async def do_configurationDone(self, arguments: Json) -> Json:
        if self.capabilities.get("supportsConfigurationDoneRequest"):
            done = self.connection.send("configurationDone", arguments)
            await asyncio.gather(done, *filter(None, [self._started]))
        elif self._started:
            await self._started
        return {}

    async def do_evaluate(self, arguments: Json) -> Json:
        context = "repl" if arguments.get("context") == "exec" else arguments.get("context")
        standard: Json = {key: arguments[key] for key in ("expression", "frameId") if key in arguments}
        return await self.connection.send("evaluate", {**standard, "context": context})

    async def do_variables(self, arguments: Json) -> Json:
        """Many adapters ignore paging, and nothing in their answer says so: fetch all, and cut the page here."""
        everything = await self.connection.send("variables", {"variablesReference": arguments["variablesReference"]})
        return page_of(everything.get("variables", []), arguments)

    def on_event(self, event: str, body: Json) -> None:
        if event == "initialized":
            if not self._initialized.done():
                self._initialized.set_result(None)
        elif event == "capabilities":
            self.capabilities |= body.get("capabilities", {})
        elif event == "output":
            self.on_output(body.get("category", "console"), str(body.get("output", "")))
        elif event == "process":
            self.pid = body.get("systemProcessId", self.pid)
            self.tell(event, body)
        elif event in ("stopped", "continued", "thread", "breakpoint"):
            self.tell(event, body)

    def on_output(self, category: str, text: str) -> None:
        if category in ("stdout", "stderr"):
            self.debugger.console.output.add(text.encode(errors="replace"))

    async def on_request(self, command: str, arguments: Json) -> Json:
        raise Refused(f"zxrepl does not answer `{command}`.")

    def on_close(self, problem: str | None) -> None:
        self.ended.set_result(problem)
        if self.is_open:
            self.debugger.observer.closed(self)


def page_of(variables: list[Json], arguments: Json) -> Json:
    """The answer to a `variables` request, from all the children."""
    start = arguments.get("start", 0)
    return {"variables": variables[start : start + (arguments.get("count") or len(variables))], "total": len(variables)}


async def request_as_typed(link: Link, command: str, arguments: Json) -> Json:
    """For a link that answers requests itself, and otherwise trusts their arguments."""
    try:
        return await link.request(command, arguments)
    except (LookupError, TypeError, ValueError, AttributeError, struct.error) as error:
        raise Refused(f"The arguments of `{command}` are wrong or missing: {error}.") from None
