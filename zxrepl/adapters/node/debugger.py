"""Starting a Node program, or joining one that runs.

Each Node process of a launched program dials a socket in the run's owner-only directory (see inside/preload.cjs), and
the program's exit status and terminal are ours. Only an attach goes through a port.
"""

import asyncio
import contextlib
import json
import os
import shutil
import signal
from typing import Any

from zxrepl.adapters.base import Debugger, Installation, Observer, Target
from zxrepl.adapters.children import Child, describe_status, exit_of, kill_descendants
from zxrepl.adapters.console import Console
from zxrepl.adapters.node import program
from zxrepl.adapters.node.inspector import Inspector, Relay, result_of
from zxrepl.adapters.node.link import NodeLink, Options, open_unless_closed
from zxrepl.adapters.node.scripts import Roots
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

# Each with its default. The names are those of VS Code's debugger.
SETTINGS: Json = {
    "runtimeExecutable": "",
    "runtimeArgs": [],
    "sourceMaps": True,
    "showAsyncStacks": True,
    "autoAttachChildProcesses": True,
    "localRoot": "",
    "remoteRoot": "",
    "websocketAddress": "",
}
_RELAY_SECONDS = 5
# A program that waits for a debugger has not read its command line yet.
_ABOUT = "globalThis.process?.execArgv ? { pid: process.pid, argv: process.argv } : { argv: ['node'], waits: true }"
_CLOSE_PORT = "process._debugEnd()"
_PORT_IS_OPEN = "Its inspector's port is open to every local user until you detach."


class Node(Debugger):
    languages = "JavaScript, TypeScript"
    install = program.INSTALL

    def __init__(self, target: Target, config: AdapterConfig, console: Console, observer: Observer) -> None:
        super().__init__(target, config, console, observer)
        self._settings = _checked((config.launch if target.request == "launch" else config.attach) | target.settings)
        self._background = Background()
        self._socket_path = os.path.join(console.directory, "js")
        self._server: asyncio.AbstractServer | None = None
        self._links: list[NodeLink] = []
        self._first: asyncio.Future[NodeLink] = asyncio.get_running_loop().create_future()
        self._program: Child | None = None
        self._opened_port: Inspector | None = None  # the way in through a port that we must close again
        self._entry = asyncio.get_running_loop().create_future() if target.stop_on_entry else None
        self._leaving = False

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        path = shutil.which(config.command[0] if config.command else "node", path=env.get("PATH"))
        return Installation(path, (program.ask(path, env, "--version") or "").lstrip("v") or None) if path else None

    def source_roots(self) -> list[str]:
        return [os.path.join(self.target.cwd, "node_modules")]

    async def start(self) -> None:
        if self.target.core:
            raise Failure("unsupported", "Node's inspector cannot open a core dump.", "Try `--adapter gdb` on `node`.")
        if self.target.request == "launch":
            return await self._launch()
        try:
            await self._attach()
        except (Refused, Closed) as error:
            raise Failure("launch_failed", f"The inspector did not let us in. {error}".strip()) from None
        self._background.run(self._watch_attached(await self._first))
        return None

    async def _listen(self) -> None:
        def on_hello(inspector: Inspector, hello: Json) -> None:
            self._background.run(self._open(inspector, hello))

        loop = asyncio.get_running_loop()
        self._server = await loop.create_unix_server(lambda: Relay(on_hello), self._socket_path)

    async def _launch(self) -> None:
        target, settings = self.target, self._settings
        if not target.program:
            raise Failure("usage", "Node needs a file to run; `-m` is for Python.")
        runtime = [settings["runtimeExecutable"]] if settings["runtimeExecutable"] else self.config.command
        argv = await asyncio.to_thread(program.command_line, target, runtime, settings["runtimeArgs"])
        await self._listen()
        env = program.environment(target.env, self._socket_path, children=settings["autoAttachChildProcesses"])
        self._program = await self.console.spawn(argv, target.cwd, env)
        exiting = self._background.run(self._program.wait())
        await first_of(self._first, exiting)
        if not self._first.done():
            ending = f"{argv[0]} {describe_status(exiting.result())} before any Node process could be debugged."
            raise Failure("launch_failed", f"{ending}\n{self.console.last_words()}".strip())
        self._background.run(self._watch_launched(self._program))

    async def _watch_launched(self, child: Child) -> None:
        self.observer.exited(*exit_of(await child.wait()))

    async def _attach(self) -> None:
        from zxrepl.adapters.node import listening

        if self.target.pid:
            address, is_our_doing = await listening.inspector_of(self.target.pid)
        else:
            assert self.target.address
            address, is_our_doing = self.target.address, False
        inspector = await listening.dial(address, self._settings["websocketAddress"], self._background)
        if is_our_doing:
            self._opened_port = inspector
            if await self._move_to_relay(inspector):
                return
            self.target.notes.append(_PORT_IS_OPEN)
        about = await inspector.call("Runtime.evaluate", expression=_ABOUT, returnByValue=True)
        await self._open(inspector, result_of(about)["value"])
        if not self._first.done():
            raise Closed

    async def _move_to_relay(self, inspector: Inspector) -> bool:
        """Any local user can use the port, so close it as soon as the process has found the private way to us."""
        await self._listen()
        start = f"void require({json.dumps(program.PRELOAD)}).startRelay({json.dumps(self._socket_path)})"
        if "exceptionDetails" not in await inspector.call(
            "Runtime.evaluate", expression=start, includeCommandLineAPI=True
        ):
            await first_of(self._first, seconds=_RELAY_SECONDS)
        self._stop_listening()
        if self._first.done():
            await self._close_port()
        return self._first.done()

    async def _close_port(self) -> None:
        inspector, self._opened_port = self._opened_port, None
        if inspector:
            inspector.post("Runtime.evaluate", expression=_CLOSE_PORT)
            await first_of(inspector.closed, seconds=_RELAY_SECONDS)
            inspector.close()

    async def _open(self, inspector: Inspector, about: Json) -> None:
        settings = self._settings
        local_root = os.path.realpath(os.path.join(self.target.cwd, settings["localRoot"]))
        options = Options(
            Roots(local_root, settings["remoteRoot"]),
            settings["sourceMaps"],
            settings["showAsyncStacks"],
            settings["autoAttachChildProcesses"],
            self._entry,
        )
        name = os.path.basename(about["argv"][:2][-1])
        link = NodeLink(inspector, self.observer, options, name, about.get("pid", self.target.pid))
        link.starts_paused = about.get("waits", False)
        self._links = [*(each for each in self._links if not each.inspector.closed.done()), link]
        await open_unless_closed(link)
        if not self._first.done() and not inspector.closed.done():
            self._first.set_result(link)

    async def _watch_attached(self, link: NodeLink) -> None:
        await asyncio.shield(link.inspector.closed)
        if not self._leaving:
            self.observer.exited()

    async def kill(self) -> None:
        self._leaving = True
        if self._program:
            await self._program.kill()
        elif self.target.pid:
            kill_descendants(self.target.pid)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.target.pid, signal.SIGKILL)
        else:
            with contextlib.suppress(Refused, Closed):
                await self._links[0].inspector.call("Runtime.evaluate", expression="process.kill(process.pid, 9)")

    async def detach(self) -> None:
        if self._program:
            self._program.release()

    async def end(self) -> None:
        self._leaving = True
        self._stop_listening()
        if self._program:
            await self._program.kill()
        await self._close_port()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(link.workers.leave() for link in self._links)), _RELAY_SECONDS)
        # V8 drops a client's breakpoints when it leaves, and lets the program go on.
        for link in self._links:
            link.inspector.close()
        self._background.cancel()

    def _stop_listening(self) -> None:
        if self._server:
            self._server.close()


def _checked(given: Json) -> Json:
    for name, value in given.items():
        if name not in SETTINGS:
            raise Failure("usage", f"Node has no setting `{name}`.", f"It has: {', '.join(SETTINGS)}.")
        if not _is_like(value, SETTINGS[name]):
            kind = {str: "a string", bool: "true or false", list: "a list of strings"}[type(SETTINGS[name])]
            raise Failure("usage", f"The setting `{name}` must be {kind}.")
    return SETTINGS | given


def _is_like(value: Any, default: object) -> bool:
    return type(value) is type(default) and (type(value) is not list or all(type(each) is str for each in value))
