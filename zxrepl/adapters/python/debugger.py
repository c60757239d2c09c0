"""Starting a Python program under pydevd, or getting pydevd into one that runs.

There is no adapter or launcher process in between: each Python process dials a socket in the run's owner-only
directory, and its exit status and terminal are ours.
"""

import asyncio
import contextlib
import importlib.util
import os
import signal
import socket
import sys

from zxrepl.adapters.base import Debugger, Installation, Observer, Target
from zxrepl.adapters.children import Child, describe_status, exit_of, kill_descendants
from zxrepl.adapters.console import Console
from zxrepl.adapters.python.injection import Injection
from zxrepl.adapters.python.interpreter import interpreter_for
from zxrepl.adapters.python.link import INSIDE, PythonLink
from zxrepl.adapters.python.spare import Recipe, Spare
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_INJECTION_SECONDS = 30
_HANDSHAKE_SECONDS = 10
_TOO_OLD = ("-X is reserved", "future feature annotations", "This Python is too old")  # from 2.7, 3.6 and 3.7
_SPARE = Spare()  # It outlasts the run that it was made after.


class Debugpy(Debugger):
    languages = "Python"
    install = "pip install debugpy"

    def __init__(self, target: Target, config: AdapterConfig, console: Console, observer: Observer) -> None:
        super().__init__(target, config, console, observer)
        self._background = Background()
        self._socket_path = os.path.join(console.directory, "py")
        self._servers: list[asyncio.AbstractServer] = []
        self._links: list[PythonLink] = []
        self._first: asyncio.Future[PythonLink] = asyncio.get_running_loop().create_future()
        self._program: Child | None = None
        self._roots: list[str] = []
        self._leaving = False

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        from importlib.metadata import version

        return Installation(_debugpy_directory(), version("debugpy"))

    def source_roots(self) -> list[str]:
        return self._roots

    async def start(self) -> None:
        if self.target.core:
            raise Failure("unsupported", "debugpy cannot open a core dump.", "Try `--adapter gdb` on the interpreter.")
        if self.target.address:
            await self._join_listener(self.target.address, {})
        else:
            loop = asyncio.get_running_loop()
            self._servers.append(await loop.create_unix_server(self._accept, self._socket_path))
            await (self._inject(self.target.pid) if self.target.pid else self._launch())
        if not self._program:
            self._background.run(self._watch_attached(await self._first))

    async def _launch(self) -> None:
        target = self.target
        python = interpreter_for(target)

        def command(role: str, address: str) -> list[str]:
            program = ["--file", target.module or target.argv0 or "", *target.args]
            return _bootstrap(python, role, address, program, is_module=bool(target.module))

        async with contextlib.AsyncExitStack() as until_connected:
            if target.tty and not target.stdin:
                recipe = Recipe(command("spare", "-"), target.cwd, target.env)
                taking = _SPARE.taken_for(recipe, self._socket_path, self.console.paths()[1])
                self._program = await until_connected.enter_async_context(taking)
            if not self._program:
                self._program = await self.console.spawn(command("launch", self._socket_path), target.cwd, target.env)
            exiting = self._background.run(self._program.wait())
            await first_of(self._first, exiting)
        if not self._first.done():
            raise _start_failure(python, exiting.result(), self.console.last_words())
        if "coverage" in (target.module, os.path.basename(target.program or "")):
            target.notes.append("Before Python 3.12, coverage takes the one tracing hook, and no breakpoint fires.")
        self._background.run(self._watch_launched(self._program))

    async def _watch_launched(self, program: Child) -> None:
        self.observer.exited(*exit_of(await program.wait()))

    async def _inject(self, pid: int) -> None:
        injection = Injection(pid, self._socket_path)
        argv = _bootstrap(sys.executable, "inject", self._socket_path, ["--pid", str(pid)])
        injecting = asyncio.ensure_future(injection.run(argv, self.target.env))
        try:
            await first_of(self._first, injecting, seconds=_INJECTION_SECONDS)
            if injecting.done():
                injecting.result()
                await first_of(self._first, seconds=_HANDSHAKE_SECONDS if self._links else 0.2)
            if not self._first.done():
                raise injection.failure(has_ended=injecting.done())
            if self._first.result().has_agent:
                await injecting  # Until then gdb is still in the process. The public way holds it until we are ready.
        finally:
            injecting.cancel()

    async def _join_listener(self, address: tuple[str, int], configuration: Json) -> None:
        link = self._new_link()
        await link.dial(*address)
        try:
            async with asyncio.timeout(_HANDSHAKE_SECONDS):
                await self._open(link, {"connect": {"host": address[0], "port": address[1]}, **configuration})
        except (Refused, Closed, TimeoutError) as error:
            message = f"{address[0]}:{address[1]} did not answer as `debugpy --listen` does. {error}".strip()
            raise Failure("launch_failed", message, "For another kind of stub, give `--adapter`.") from None

    def _new_link(self) -> PythonLink:
        self._links = [link for link in self._links if not link.ended.done()]
        self._links.append(PythonLink(self, self._on_listening_child))
        return self._links[-1]

    def _on_listening_child(self, configuration: Json) -> None:
        assert self.target.address
        self._background.run(self._join_listener(self.target.address, configuration))

    def _accept(self) -> asyncio.Protocol:
        link = self._new_link()
        self._background.run(self._greet(link))
        return link.connection

    async def _greet(self, link: PythonLink) -> None:
        with contextlib.suppress(Closed):
            hello = await link.hello
            self._roots = self._roots or hello["path"]
            await self._open(link if link.has_agent else await self._public_link(link), {})

    async def _public_link(self, herald: PythonLink) -> PythonLink:
        """This debugpy lacks what the agent needs, so have it connect the public way: over TCP, proved by a token."""
        token = os.urandom(16).hex()
        loop = asyncio.get_running_loop()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setblocking(False)
            herald.connection.send_event("zxrepl.connect", {"port": listener.getsockname()[1], "token": token})
            while True:
                link = self._new_link()
                link.on_event("zxrepl.hello", herald.hello.result())
                await link.use((await loop.sock_accept(listener))[0])
                with contextlib.suppress(Refused, Closed, TimeoutError):
                    proof = await link.connection.request("pydevdAuthorize", {}, seconds=2)
                    if proof.get("clientAccessToken") == token:
                        self.target.notes.append("This debugpy is driven the slow, public way; see docs/python.md.")
                        return link
                link.connection.close()

    async def _open(self, link: PythonLink, options: Json) -> None:
        launched = self.target.request == "launch" and not self._first.done()
        defaults = self.config.launch if self.target.request == "launch" else self.config.attach
        options = {**options, "stopOnEntry": launched and self.target.stop_on_entry}
        await link.prepare({**options, **defaults, **self.target.settings}, launched=launched)
        link.open()
        if not self._first.done():
            self._first.set_result(link)

    async def _watch_attached(self, link: PythonLink) -> None:
        await asyncio.shield(link.ended)
        if not self._leaving:
            self.observer.exited()

    async def kill(self) -> None:
        self._leaving = True
        if self.target.pid:
            kill_descendants(self.target.pid)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.target.pid, signal.SIGKILL)
        elif self.target.address:
            await asyncio.gather(*(link.disconnect(terminate=True) for link in self._links))
        elif self._program:
            await self._program.kill()

    async def detach(self) -> None:
        self._leaving = True
        self._stop_listening()
        await asyncio.gather(*(link.disconnect(terminate=False) for link in self._links))
        if self._program:
            self._program.release()

    async def end(self) -> None:
        self._stop_listening()
        self._background.cancel()
        if self.target.request != "launch" and not self._leaving:
            await self.detach()
        if self._program:
            await self._program.kill()
        for link in self._links:
            link.connection.close()

    def _stop_listening(self) -> None:
        while self._servers:
            self._servers.pop().close()


def _bootstrap(python: str, role: str, address: str, subject: list[str], *, is_module: bool = False) -> list[str]:
    # Frozen modules have no file name, so breakpoints in `os` or `posixpath` would never be hit.
    script = [python, "-Xfrozen_modules=off", str(INSIDE / "bootstrap.py"), *["--module"] * is_module]
    return [*script, role, address, _debugpy_directory(), *subject]


def _debugpy_directory() -> str:
    spec = importlib.util.find_spec("debugpy")
    if not spec or not spec.origin:
        raise Failure("launch_failed", "debugpy is not installed beside zxrepl.", "Install zxrepl again.")
    return os.path.dirname(spec.origin)


def _start_failure(python: str, status: int, last_words: str) -> Failure:
    if any(words in last_words for words in _TOO_OLD):
        return Failure("launch_failed", f"debugpy needs Python 3.8 or newer, and {python} is not.", "Give `--python`.")
    if "No module named" in last_words:
        hint = f"It ran on {python}. Activate the right virtualenv, or give `--python`."
    else:
        hint = "Correct that, and launch it again."
    return Failure("launch_failed", last_words or f"{python} {describe_status(status)} at start.", hint)
