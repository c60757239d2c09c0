"""A debugger that is a DAP server: started by us on stdio, TCP or a socket, or already running."""

import asyncio
import contextlib
import os
import shlex
import signal
import socket
from collections.abc import Awaitable
from typing import TypeVar

from zxrepl.adapters.base import Debugger, Observer, Target
from zxrepl.adapters.children import Child, Transcript, describe_status, exit_of
from zxrepl.adapters.console import Console
from zxrepl.adapters.link import DapLink
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_Result = TypeVar("_Result")
_LAST_WORDS_SECONDS = 0.3
_REDIAL_SECONDS = 0.02


class StandardLink(DapLink):
    debugger: "StandardDebugger"

    def on_event(self, event: str, body: Json) -> None:
        if event in ("exited", "terminated"):
            self.debugger.on_end(self, body.get("exitCode") if event == "exited" else None)
        else:
            super().on_event(event, body)

    def on_output(self, category: str, text: str) -> None:
        if category in ("console", "important"):
            self.debugger.transcript.add(text.encode(errors="replace"))
        super().on_output(category, text)

    async def on_request(self, command: str, arguments: Json) -> Json:
        try:
            if command == "runInTerminal":
                return await self.debugger.run_in_terminal(arguments)
            if command == "startDebugging":
                self.debugger.background.run(self.debugger.start_child(arguments))
                return {}
        except Failure as failure:
            raise Refused(failure.message) from None
        return await super().on_request(command, arguments)


class StandardDebugger(Debugger):
    """A subclass says how to reach its server (`connect`) and what to ask of it (`start_request`)."""

    link_type: type[StandardLink] = StandardLink

    def __init__(self, target: Target, config: AdapterConfig, console: Console, observer: Observer) -> None:
        super().__init__(target, config, console, observer)
        self.background = Background()
        self.transcript = Transcript()
        self.links: list[StandardLink] = []
        self.server: Child | None = None
        self.program: Child | None = None  # only if the server had us start it
        self.server_argv: list[str] = []
        self.server_address: tuple[str, int] | str | None = None
        self._ending = False
        self._detached = False

    async def connect(self, link: StandardLink) -> None:
        """Give `link` its connection, starting the server if this is the first."""
        raise NotImplementedError

    def start_request(self) -> tuple[str, Json]:
        """`launch` or `attach`, with its arguments."""
        raise NotImplementedError

    @property
    def title(self) -> str:
        return f"`{shlex.join(self.server_argv):.200}`" if self.server_argv else "The DAP server"

    async def start(self) -> None:
        request, arguments = self.start_request()
        defaults = self.config.launch if self.target.request == "launch" else self.config.attach
        link = await self.open_link(request, {**arguments, **self.filled(defaults), **self.target.settings})
        self.background.run(self._watch_server(link))

    def filled(self, defaults: Json) -> Json:
        """The config's default arguments, as they are to be sent."""
        return defaults

    async def open_link(self, request: str, arguments: Json) -> StandardLink:
        link = self.link_type(self)
        link.name = os.path.basename(self.target.program or "") or str(arguments.get("name", ""))
        link.pid = None if self.links else self.target.pid
        self.links.append(link)
        try:
            await self.connect(link)
            await self.while_server_lives(link.initialize(str(arguments.get("type", self.target.adapter))))
            await self.while_server_lives(link.begin(request, arguments))
        except Refused as refusal:
            raise self.launch_failure(str(refusal)) from None
        except Closed as closed:
            raise self.launch_failure(await self._obituary(str(closed))) from None
        link.open()
        return link

    def launch_failure(self, message: str) -> Failure:
        """Override this to explain a debugger's known complaints."""
        return Failure("launch_failed", message)

    async def start_server(self, argv: list[str], *, stdio: socket.socket | None = None) -> None:
        self.server_argv = argv
        streams = {"stdin": stdio, "stdout": stdio} if stdio else {"stdout": self.transcript.fd}
        self.server = await Child.start(argv, self.target.cwd, self.target.env, stderr=self.transcript.fd, **streams)

    async def connect_stdio(self, link: StandardLink, argv: list[str]) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            await link.use(ours)
            await self.start_server(argv, stdio=theirs)

    async def connect_when_listening(self, link: StandardLink, address: tuple[str, int] | str) -> None:
        """Dial a server that we have just started. It gives no sign of being ready, so try for as long as it lives."""
        self.server_address = address

        async def keep_dialling() -> None:
            while True:
                stream = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
                if stream.connect_ex(address) == 0:
                    return await link.use(stream)
                stream.close()
                await asyncio.sleep(_REDIAL_SECONDS)

        await self.while_server_lives(keep_dialling())

    async def while_server_lives(self, work: Awaitable[_Result]) -> _Result:
        if not self.server:
            return await work
        working, dying = asyncio.ensure_future(work), asyncio.ensure_future(self.server.wait())
        try:
            await first_of(working, dying)
            if working.done():
                return working.result()
            raise Closed
        finally:
            working.cancel()
            dying.cancel()

    async def run_in_terminal(self, arguments: Json) -> Json:
        changed = {**self.target.env, **arguments.get("env", {})}
        cwd = arguments.get("cwd") or self.target.cwd
        self.program = await self.console.spawn(arguments.get("args", []), cwd, changed)
        return {"processId": self.program.pid}

    async def start_child(self, arguments: Json) -> None:
        await self.open_link(arguments.get("request", "attach"), arguments.get("configuration", {}))

    def on_end(self, link: StandardLink, exit_code: int | None) -> None:
        """The server says that a process has exited, or that it has finished with it."""
        if link is not self.links[0]:
            if exit_code is None:
                link.connection.close()
            elif not self.links[0].pid:
                self.background.run(self._report_exit(exit_code))  # The first link was only a way to reach this one.
        else:
            self.background.run(self._report_exit(exit_code))

    async def _report_exit(self, exit_code: int | None) -> None:
        # Output and the exit code may both follow `terminated`, and nothing marks the last of them.
        self._ending = True
        owner = self.program or self.program_in_server()
        if owner:
            with contextlib.suppress(TimeoutError):
                return self.observer.exited(*exit_of(await asyncio.wait_for(owner.wait(), 2)))
        if exit_code is None:
            await asyncio.sleep(_LAST_WORDS_SECONDS)
        return self.observer.exited(exit_code)

    def program_in_server(self) -> Child | None:
        """The server, if it is the program too, so that its exit status is the program's."""
        return None

    async def _watch_server(self, link: StandardLink) -> None:
        with contextlib.suppress(Closed):
            await self.while_server_lives(asyncio.shield(link.ended))
        if self.program_in_server():
            await self._report_exit(None)
        if not self._ending:
            self.observer.lost(await self._obituary(link.ended.result() if link.ended.done() else None))

    async def _obituary(self, problem: str | None) -> str:
        if self.server and not problem:
            with contextlib.suppress(TimeoutError):
                problem = f"it {describe_status(await asyncio.wait_for(self.server.wait(), 1))}"
        words = self.transcript.last_words() or (self.console.last_words() if self.program_in_server() else "")
        return f"{self.title} is gone: {problem or 'it closed the connection'}." + (f"\n{words}" if words else "")

    async def kill(self) -> None:
        self._ending = True
        if self.target.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.target.pid, signal.SIGKILL)
        elif self.target.request != "launch":
            await self.links[0].disconnect(terminate=True)

    async def detach(self) -> None:
        if self.target.request == "launch":
            raise Failure("unsupported", "This debugger ends a program that it launched when it leaves.")
        self._ending = self._detached = True
        await asyncio.gather(*(link.disconnect(terminate=False) for link in self.links))

    async def end(self) -> None:
        self._ending = True
        self.background.cancel()
        if self.target.request != "launch" and not self._detached:
            await self.detach()
        for child in filter(None, [self.server, self.program]):
            await child.kill()
        for link in self.links:
            link.connection.close()
        self.transcript.close()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port
