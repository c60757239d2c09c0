"""Starting a JVM with its debugging agent, or reaching the agent of one that is running."""

import asyncio
import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
from typing import ClassVar

from zxrepl.adapters.base import Debugger, Installation, Observer, Target
from zxrepl.adapters.children import Child, describe_status, exit_of
from zxrepl.adapters.console import Console
from zxrepl.adapters.java import launching
from zxrepl.adapters.java.jdwp import Command
from zxrepl.adapters.java.link import JavaLink
from zxrepl.adapters.java.sources import Sources
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.language.errors import Failure

_AGENT = "-agentlib:jdwp=transport=dt_socket"
_LISTENING = f"Start it with `java {_AGENT},server=y,suspend=n,address=127.0.0.1:5005`."
_SETTINGS = ("vmArgs", "sourcePaths")
_OPTIONS_VARIABLES = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")
_GREETING_SECONDS = 10
_LEAVING_SECONDS = 3
_REDIAL_SECONDS = 0.02
_KILLED = 128 + signal.SIGKILL


class Java(Debugger):
    languages = "Java"
    install = launching.INSTALL
    options = ("class_path",)
    reads_names = ("launch",)
    _visited: ClassVar[set[tuple[str, int]]] = set()

    def __init__(self, target: Target, config: AdapterConfig, console: Console, observer: Observer) -> None:
        super().__init__(target, config, console, observer)
        self._background = Background()
        self._program: Child | None = None
        self._settings = (config.launch if target.request == "launch" else config.attach) | target.settings
        near = [os.path.join(target.cwd, each) for each in self._words("sourcePaths")]
        beside = [os.path.dirname(target.program or ""), *target.options.get("class_path", [])]
        self._sources = Sources([*near, target.cwd, *filter(os.path.isdir, beside)])
        self._link = JavaLink(self, self._sources, self._background)

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        java = _java(env, config)
        if not java:
            return None
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run([java, "-version"], env=env, capture_output=True, text=True, timeout=20).stderr
            if version := re.search(r'version "(.+?)"', said):
                return Installation(java, version[1])
        return None  # macOS has a `java` that only says that there is none.

    async def start(self) -> None:
        target, link = self.target, self._link
        if target.core:
            raise Failure("unsupported", "The Java debugger cannot open a core dump.")
        if unknown := sorted(self._settings.keys() - _SETTINGS):
            target.notes.append(f"Java has no use for {', '.join(unknown)}; it takes {' and '.join(_SETTINGS)}.")
        await (self._launch() if target.request == "launch" else self._attach())
        await first_of(link.jdwp.greeted, link.jdwp.ended, seconds=_GREETING_SECONDS)
        try:
            sizes = (await link.jdwp.send(Command.ID_SIZES)).read("iiiii") if link.jdwp.greeted.done() else None
        except Closed:
            sizes = None
        if not sizes:
            raise Failure("launch_failed", "What answers there is not a JVM's debugging agent, or it is busy.")
        if set(sizes) != {8}:
            raise Failure("unsupported", "This JVM's agent has ids of a size that zxrepl does not handle.")
        link.name = os.path.basename(target.argv0 or "java")
        link.pid = self._program.pid if self._program else target.pid
        self.observer.opened(link)
        self._background.run(self._await_end())

    async def _launch(self) -> None:
        target, loop = self.target, asyncio.get_running_loop()
        java = _java(target.caller_env, self.config)
        if not java:
            raise Failure("launch_failed", "Java is not installed.", f"Install {self.install}.")
        subject = await launching.subject(target, os.path.join(self.console.directory, "classes"))
        if target.program and target.program.endswith(".java"):
            self._sources.learn(target.program)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setblocking(False)
            agent = f"{_AGENT},server=n,suspend=y,address=127.0.0.1:{listener.getsockname()[1]}"
            argv = [java, *self.config.command[1:], agent, *self._words("vmArgs"), *subject, *target.args]
            self._program = await self.console.spawn(argv, target.cwd, target.env)
            accepting, dying = (
                self._background.run(loop.sock_accept(listener)),
                self._background.run(self._program.wait()),
            )
            try:
                await first_of(accepting, dying)
            finally:
                accepting.cancel()
            if dying.done():
                raise Failure("launch_failed", f"Java {describe_status(dying.result())}.\n{self.console.last_words()}")
        stream = accepting.result()[0]
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await loop.connect_accepted_socket(lambda: self._link.jdwp, stream)

    async def _attach(self) -> None:
        host, port = address = self.target.address or _agent_of(self.target.pid or 0)
        loop = asyncio.get_running_loop()
        # An agent listens again only some time after its debugger has left.
        give_up = loop.time() + _LEAVING_SECONDS * (address in self._visited)
        while True:
            try:
                await loop.create_connection(lambda: self._link.jdwp, host, port)
                return self._visited.add(address)
            except OSError as error:
                if loop.time() >= give_up:
                    raise Failure("launch_failed", f"Cannot connect to {host}:{port}: {error}.", _LISTENING) from None
            await asyncio.sleep(_REDIAL_SECONDS)

    def _words(self, setting: str) -> list[str]:
        given = self._settings.get(setting, [])
        try:
            return [str(word) for word in given] if isinstance(given, list) else shlex.split(str(given))
        except ValueError as error:
            raise Failure("usage", f"The setting `{setting}` cannot be split into words: {error}.") from None

    async def _await_end(self) -> None:
        if self._program:
            self.observer.exited(*exit_of(await self._program.wait()))
        else:
            await asyncio.shield(self._link.jdwp.ended)
            self.observer.exited()

    async def kill(self) -> None:
        if self.target.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.target.pid, signal.SIGKILL)
        elif not self._program:
            await self._leave(Command.EXIT, _KILLED)

    async def detach(self) -> None:
        await self._leave(Command.DISPOSE)
        if self._program:
            self._program.release()

    async def _leave(self, command: Command, *arguments: int) -> None:
        self._background.cancel()
        with contextlib.suppress(Refused, Closed, TimeoutError):
            await asyncio.wait_for(self._link.jdwp.send(command, *arguments), _LEAVING_SECONDS)

    async def end(self) -> None:
        """An agent whose connection closes takes its breakpoints out, and lets the program go."""
        self._background.cancel()
        if self._program:
            await self._program.kill()
        self._link.jdwp.close()

    def source_roots(self) -> list[str]:
        return self._sources.roots


def _java(env: dict[str, str], config: AdapterConfig) -> str | None:
    return launching.find_tool(config.command[0] if config.command else "java", env)


def _agent_of(pid: int) -> tuple[str, int]:
    """Where a process's agent listens. None can be added to a JVM that is running."""
    import psutil

    with contextlib.suppress(psutil.Error):
        process = psutil.Process(pid)
        options = " ".join([*process.cmdline(), *(process.environ().get(name, "") for name in _OPTIONS_VARIABLES)])
        if found := re.search(r"jdwp\S*\baddress=(?:([\w.*]+):)?([1-9][0-9]*)", options):
            return found[1] if found[1] not in (None, "*", "0.0.0.0") else "127.0.0.1", int(found[2])
    raise Failure("unsupported", f"Process {pid} was not started with a debugging agent on a fixed port.", _LISTENING)
