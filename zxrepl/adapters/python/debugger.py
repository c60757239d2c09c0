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
from zxrepl.adapters.children import Child, Transcript, describe_status, exit_of, kill_descendants
from zxrepl.adapters.console import Console
from zxrepl.adapters.python.interpreter import interpreter_for
from zxrepl.adapters.python.link import INSIDE, PythonLink
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_INJECTION_SECONDS = 30
_HANDSHAKE_SECONDS = 10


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
        self._injector: Child | None = None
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

    def _bootstrap(self, python: str, *role: str) -> list[str]:
        # Frozen modules have no file name, so breakpoints in `os` or `posixpath` would never be hit.
        script = str(INSIDE / "bootstrap.py")
        return [python, "-Xfrozen_modules=off", script, *role, self._socket_path, _debugpy_directory()]

    async def _launch(self) -> None:
        target = self.target
        python = interpreter_for(target)
        role = ("--module", "launch") if target.module else ("launch",)
        argv = [*self._bootstrap(python, *role), "--file", target.module or target.argv0 or "", *target.args]
        self._program = await self.console.spawn(argv, target.cwd, target.env)
        exiting = self._background.run(self._program.wait())
        await first_of(self._first, exiting)
        if not self._first.done():
            raise _start_failure(python, exiting.result(), self.console.last_words())
        self._background.run(self._watch_launched(self._program))

    async def _watch_launched(self, program: Child) -> None:
        self.observer.exited(*exit_of(await program.wait()))

    async def _inject(self, pid: int) -> None:
        transcript = Transcript()
        argv = [*self._bootstrap(sys.executable, "inject"), "--pid", str(pid)]
        try:
            self._injector = await Child.start(argv, "/", self.target.env, stdout=transcript.fd)
            exiting = self._background.run(self._injector.wait())
            await first_of(self._first, exiting, seconds=_INJECTION_SECONDS)
            await asyncio.wait([self._first], timeout=1)
            if not self._first.done():
                raise _injection_failure(pid, transcript.last_words())
            if self._first.result().has_agent:
                await exiting  # Until then gdb is still in the process. The public way holds it until we are ready.
        finally:
            transcript.close()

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
            if hello.get("taken"):
                message = f"Process {link.pid} has a debugger already."
                hint = "If it runs `debugpy --listen`, attach to that port. If another session has it, detach there."
                return self._first.set_exception(Failure("busy", message, hint))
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
        for child in filter(None, [self._program, self._injector]):
            await child.kill()
        for link in self._links:
            link.connection.close()

    def _stop_listening(self) -> None:
        while self._servers:
            self._servers.pop().close()


def _debugpy_directory() -> str:
    spec = importlib.util.find_spec("debugpy")
    if not spec or not spec.origin:
        raise Failure("launch_failed", "debugpy is not installed beside zxrepl.", "Install zxrepl again.")
    return os.path.dirname(spec.origin)


def _start_failure(python: str, status: int, last_words: str) -> Failure:
    if "No module named" in last_words:
        hint = f"It ran on {python}. Activate the right virtualenv, or give `--python`."
    elif str(INSIDE) in last_words:
        hint = f"debugpy needs Python 3.8 or newer, and this is {python}. Give `--python`."
    else:
        hint = "Correct that, and launch it again."
    return Failure("launch_failed", last_words or f"{python} {describe_status(status)} at start.", hint)


def _injection_failure(pid: int, last_words: str) -> Failure:
    if "ptrace" in last_words or "not permitted" in last_words:
        hint = "Allow it with `sysctl kernel.yama.ptrace_scope=0`, or start the program with `debugpy --listen`."
        return Failure("permission", f"The system does not let us attach to {pid}.", hint)
    hint = "Attaching to Python by pid needs gdb (lldb on macOS). `python -m debugpy --listen PORT` does not."
    return Failure("launch_failed", f"The debugger could not be loaded into {pid}.\n{last_words}".strip(), hint)
