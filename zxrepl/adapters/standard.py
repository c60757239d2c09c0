"""A debugger that is a DAP server: started by us on stdio, TCP or a socket, or already running."""

import asyncio
import contextlib
import logging
import os
import shlex
import signal
import socket
from collections.abc import Awaitable
from typing import TYPE_CHECKING, TypeVar

from zxrepl.adapters.base import Debugger, Observer, Target
from zxrepl.adapters.children import Child, Transcript, describe_status, exit_of, kill_descendants
from zxrepl.adapters.console import Console
from zxrepl.adapters.link import DapLink
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

if TYPE_CHECKING:
    import psutil

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_LAST_WORDS_SECONDS = 0.5
_EXIT_SECONDS = 2
_REDIAL_SECONDS = 0.02


class StandardLink(DapLink):
    debugger: "StandardDebugger"

    def __init__(self, debugger: "StandardDebugger") -> None:
        super().__init__(debugger)
        self.exit_code: int | None = None
        self.said_all: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._ends_awaited = {"exited", "terminated"}

    def on_event(self, event: str, body: Json) -> None:
        if event not in ("exited", "terminated"):
            super().on_event(event, body)
            if event == "process" and self.pid:
                self.debugger.adopt(self.pid)
        elif event in self._ends_awaited:
            self._ends_awaited.remove(event)
            if event == "exited" and type(body.get("exitCode")) is int:
                self.exit_code = body["exitCode"]
            if not self._ends_awaited:
                self.said_all.set_result(None)
            self.debugger.on_end(self, self.exit_code)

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
        self._children: list[Child] = []
        self._adopted: list[psutil.Process] = []
        self._ending = False
        self._detached = False

    async def connect(self, link: StandardLink) -> None:
        """Give `link` its connection, starting the server if this is the first."""
        raise NotImplementedError

    async def connect_child(self, link: StandardLink, arguments: Json) -> None:
        """The same for a process that the server has announced with `startDebugging`."""
        await self.connect(link)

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
        program = "" if self.links else os.path.basename(self.target.program or "")
        link.name = program or str(arguments.get("name", ""))
        link.pid = None if self.links else self.target.pid
        self.links.append(link)
        try:
            await (self.connect(link) if link is self.links[0] else self.connect_child(link, arguments))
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
        server = await Child.start(argv, self.target.cwd, self.target.env, stderr=self.transcript.fd, **streams)
        self._children.append(server)
        self.server = self.server or server  # On stdio each further process has a server of its own.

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
        if not self.server:
            raise Refused("zxrepl runs commands only for a debugger that it started itself.")
        match arguments:
            case {"args": [_, *_] as argv} if isinstance(env := arguments.get("env", {}), dict):
                changed = self.target.env | {name: str(value) for name, value in env.items()}
                cwd = str(arguments.get("cwd") or self.target.cwd)
                program = await self.console.spawn([str(word) for word in argv], cwd, changed)
            case _:
                raise Refused("`runInTerminal` needs `args`, a command.")
        self._children.append(program)
        self.program = self.program or program
        return {"processId": program.pid}

    async def start_child(self, arguments: Json) -> None:
        try:
            await self.open_link(arguments.get("request", "attach"), arguments.get("configuration", {}))
        except Failure as failure:
            log.warning("A child process goes undebugged: %s", failure.message)

    def adopt(self, pid: int) -> None:
        """See to it that a program which the server launched ends with the run, even if the server dies first."""
        import psutil

        with contextlib.suppress(psutil.Error, TypeError, ValueError):
            process = psutil.Process(pid)
            # The pid may be one in a container, or on another machine.
            if self.server and self.server.pid in [parent.pid for parent in process.parents()]:
                self._adopted.append(process)

    def on_end(self, link: StandardLink, exit_code: int | None) -> None:
        """The server says that a process has exited, or that it has finished with it."""
        if link is not self.links[0]:
            self.background.run(self._end_child(link))
        elif not self._ending:
            self._ending = True
            self.background.run(self._report_exit(exit_code))

    async def _hear_out(self, link: StandardLink) -> None:
        """`exited` and `terminated` come in either order with output in between, and either may never come."""
        await first_of(link.said_all, link.ended, seconds=_LAST_WORDS_SECONDS)

    async def _end_child(self, link: StandardLink) -> None:
        await self._hear_out(link)
        if link.exit_code is not None:
            link.tell("exited", {"exitCode": link.exit_code})
        await link.disconnect(terminate=False)

    async def _report_exit(self, exit_code: int | None) -> None:
        self._ending = True
        first = self.links[0]
        await self._hear_out(first)
        if owner := self.program or self.program_in_server():
            if not first.ended.done():
                # Some hold the process open until their client has gone.
                self.background.run(first.disconnect(terminate=False))
            with contextlib.suppress(TimeoutError):
                status = await asyncio.wait_for(owner.wait(), _EXIT_SECONDS)
                # What we started may be only a launcher, whose status is not the program's.
                if status < 0 or first.exit_code is None:
                    return self.observer.exited(*exit_of(status))
        # A first link with no process of its own is only the way to the second.
        known = [exit_code, first.exit_code, *(link.exit_code for link in self.links[1:2] if not first.pid)]
        return self.observer.exited(next((code for code in known if code is not None), None))

    def program_in_server(self) -> Child | None:
        """The server, if it is the program too, so that its exit status is the program's."""
        return None

    async def _watch_server(self, link: StandardLink) -> None:
        with contextlib.suppress(Closed):
            await self.while_server_lives(asyncio.shield(link.ended))
        # What it wrote just before it died may not have been read yet.
        await first_of(link.ended, seconds=_LAST_WORDS_SECONDS)
        problem = link.ended.result() if link.ended.done() else None
        if self._ending:
            return
        if self.program_in_server() and not problem:
            await self._report_exit(None)
        else:
            self.observer.lost(await self._obituary(problem))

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
        await self._let_go()

    async def _let_go(self) -> None:
        self._ending = self._detached = True
        await asyncio.gather(*(link.disconnect(terminate=False) for link in self.links))

    async def end(self) -> None:
        self._ending = True
        self.background.cancel()
        if self.target.request != "launch" and not self._detached:
            await self._let_go()
        for process in self._adopted:
            if process.is_running() and not self._detached:
                kill_descendants(process.pid)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process.pid, signal.SIGKILL)
        for child in filter(None, [self.server, self.program, *self._children]):
            await child.kill()
        for link in self.links:
            link.connection.close()
        self.transcript.close()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port
