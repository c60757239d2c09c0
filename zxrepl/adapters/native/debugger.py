"""What running gdb and running lldb have in common."""

import asyncio
import contextlib
import dataclasses
import os
import re
import signal
import socket
from abc import abstractmethod
from pathlib import Path
from typing import cast

from zxrepl.adapters.base import Observer, Target
from zxrepl.adapters.children import exit_of
from zxrepl.adapters.console import Console
from zxrepl.adapters.detection import elf_sections, is_core_dump
from zxrepl.adapters.native import cargo
from zxrepl.adapters.native.link import NativeLink
from zxrepl.adapters.standard import StandardDebugger, StandardLink
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_LEAVING_SECONDS = 5
_POLL_SECONDS = 0.5
_POLLS_FOR_THE_DEBUGGER_TO_SPEAK = 5
_PERMISSION_HINT = (
    "Another debugger may have it. Else, on Linux, see /proc/sys/kernel/yama/ptrace_scope; "
    "a container needs `--cap-add SYS_PTRACE`."
)


def loading(module: str) -> str:
    """A line of Python that imports a module of inside/, without touching the import path."""
    package = str(Path(__file__).with_name("inside") / "__init__.py")
    return (
        f"import importlib.util as u, sys; spec = u.spec_from_file_location('_zxrepl', {package!r}); "
        f"sys.modules['_zxrepl'] = u.module_from_spec(spec); import _zxrepl.{module}"
    )


class NativeDebugger(StandardDebugger):
    languages = "C, C++, Rust"

    def __init__(self, target: Target, config: AdapterConfig, console: Console, observer: Observer) -> None:
        self.program_env = target.env
        self.path = self.locate(target.caller_env, config)
        super().__init__(dataclasses.replace(target, env=self._own_env(target.caller_env)), config, console, observer)

    @staticmethod
    @abstractmethod
    def locate(env: dict[str, str], config: AdapterConfig) -> str | None: ...

    @abstractmethod
    def options_of_server(self) -> list[str]: ...

    def _own_env(self, callers: dict[str, str]) -> dict[str, str]:
        """The debugger embeds a Python, which the caller's variables, or a virtualenv on the PATH, would mislead."""
        env = {name: value for name, value in callers.items() if not name.startswith("PYTHON")}
        directories = [os.path.dirname(self.path or "/"), "/usr/bin", env.get("PATH", os.defpath)]
        return env | {"PATH": os.pathsep.join(directories), "SHELL": "/bin/sh"}

    @property
    def link(self) -> NativeLink:
        return cast(NativeLink, self.links[0])

    @property
    def is_local(self) -> bool:
        return not (self.target.address or self.target.core)

    @property
    def is_launch(self) -> bool:
        return self.target.request == "launch" and not self.target.core

    def skips_system_symbols(self, arguments: Json) -> bool:
        """The C library's debug package takes most of a start to read, and makes lldb 19 cut some stacks short."""
        program = self.target.program or f"/proc/{self.target.pid}/exe"
        return not arguments.pop("systemSymbols", False) and ".debug_info" in (elf_sections(program) or ())

    async def start(self) -> None:
        program = self.target.program or ""
        if not self.path:
            raise Failure("launch_failed", f"{self.target.adapter} was not found.", f"To get it, {self.install}.")
        if (
            self.target.module
            or self.target.python
            or (self.target.request == "launch" and not os.path.isfile(program))
        ):
            raise Failure("unsupported", f"{self.target.adapter} launches an executable file.")
        if self.is_launch and not os.access(program, os.X_OK):
            raise Failure("permission", f"{self.target.argv0} is not executable.", "`chmod +x` makes it so.")
        if self.target.core and not is_core_dump(self.target.core):
            raise Failure("launch_failed", f"{self.target.core} is not a core dump.")
        _check_lists({**self.config.launch, **self.config.attach, **self.target.settings})
        is_vacant = await asyncio.to_thread(_is_vacant, self.target.address) if self.target.address else False
        if is_vacant:
            raise self.launch_failure("Connection refused.")
        if self.is_launch and cargo.is_cargo(self.target):
            built = await cargo.built(dataclasses.replace(self.target, env=self.program_env), self.console.directory)
            self.target, self.program_env = dataclasses.replace(built, env=self.target.env), built.env
        self.program_env = cargo.settings_for_tests(self.target.program or "") | self.program_env
        await super().start()
        if self.is_launch and self.link.pid:
            self.adopt(self.link.pid)
        if self.link.pid:
            self.background.run(self._watch_program(self.link.pid))

    def notice_a_kill(self, *, is_held: bool) -> bool:
        """Neither debugger notices the end of a process that it holds, which only SIGKILL can bring about."""
        pid = self.link.pid
        is_killed = bool(pid and (_was_sent_sigkill(pid) or (is_held and _is_gone(pid))))
        if is_killed and not self._ending:
            self.observer.exited(signal="SIGKILL")
        return is_killed

    async def _watch_program(self, pid: int) -> None:
        """For when no command comes; and gdb may also miss a kill while it is busy with the process."""
        silences = 0
        while not (self._ending or self.notice_a_kill(is_held=False)):
            silences += _is_gone(pid)
            if silences > _POLLS_FOR_THE_DEBUGGER_TO_SPEAK:
                return self.observer.exited()
            await asyncio.sleep(_POLL_SECONDS)
        return None

    async def connect(self, link: StandardLink) -> None:
        assert self.path
        await self.connect_stdio(link, [self.path, *self.config.command[1:], *self.options_of_server()])

    def launch_failure(self, message: str) -> Failure:
        # lldb's helper dies when it is refused, and lldb then says only that the connection was lost.
        if self.target.pid and re.search("not permitted|ptrace|lost connection", message):
            return Failure("permission", f"Cannot attach to {self.target.pid}: {message}", _PERMISSION_HINT)
        if self.target.address:
            host, port = self.target.address
            return Failure("launch_failed", f"Cannot attach to {host}:{port}: {message}", "Is a stub listening there?")
        return Failure("launch_failed", "\n".join(filter(None, [message, self.console.last_words()])))

    async def _report_exit(self, exit_code: int | None) -> None:
        status = None
        with contextlib.suppress(Refused, Closed):
            status = (await self.link.ask("ending")).get("status")
        self.observer.exited(*(() if status is None else exit_of(status)))

    async def kill(self) -> None:
        self._ending = True
        if self.link.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.link.pid, signal.SIGKILL)
        elif self.target.address:
            await self._leave(kill=True)
        self._detached = self.target.request != "launch"  # There is nothing left to let go.

    async def detach(self) -> None:
        await self._let_go()

    async def _let_go(self) -> None:
        self._ending = self._detached = True
        if self.links and self.link.is_open and not self.target.core:
            await self._leave(kill=False)
        if self.server and self.server.status is None:
            # Now, while a program that it launched is still its descendant, and would be ended with it.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.server.pid, signal.SIGKILL)
            await self.server.wait()

    async def _leave(self, *, kill: bool) -> None:
        with contextlib.suppress(Refused, Closed, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS), self.link.halted():
                await self.link.ask("leave", kill=kill)


def _was_sent_sigkill(pid: int) -> bool:
    """Linux lists the signal as pending from the moment that it is sent until the process is collected."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/status", "rb") as status:
        return any(
            int(line.split()[1], 16) >> (signal.SIGKILL - 1) & 1 for line in status if line.startswith(b"ShdPnd")
        )
    return False


def _is_gone(pid: int) -> bool:
    import psutil

    return not psutil.pid_exists(pid)


def _is_vacant(stub: tuple[str, int]) -> bool:
    """Whether that is a port of this machine's that nobody holds.

    lldb would keep trying it for seconds. Dialling it here would use up the one connection that a stub accepts.
    """
    try:
        for family, kind, _, _, address in socket.getaddrinfo(*stub, type=socket.SOCK_STREAM):
            with socket.socket(family, kind) as probe:
                probe.bind(address)
    except (OSError, UnicodeError):
        return False
    return True


def _check_lists(arguments: Json) -> None:
    def is_words(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(each, str) for each in value)

    for name in ("initCommands", "preRunCommands"):
        if not is_words(arguments.get(name, [])):
            raise Failure("usage", f"`{name}` must be a list of commands.", f"""Write `--set '{name}=["COMMAND"]'`.""")
    pairs = arguments.get("sourceMap", [])
    if not (isinstance(pairs, list) and all(is_words(each) and len(each) == 2 for each in pairs)):
        hint = """Write `--set 'sourceMap=[["/built/in", "/is/now/in"]]'`."""
        raise Failure("usage", "`sourceMap` must be a list of pairs of directories.", hint)
