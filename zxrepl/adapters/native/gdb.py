"""gdb 14 and later, through `gdb -i dap`."""

import contextlib
import os
import re
import shlex
import signal

from zxrepl.adapters.base import Installation
from zxrepl.adapters.native import INSTALL
from zxrepl.adapters.native.debugger import NativeDebugger, loading
from zxrepl.adapters.native.discovery import find_gdb, version_of
from zxrepl.adapters.native.link import NativeLink
from zxrepl.config import AdapterConfig
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_SETTINGS = (
    "set confirm off",
    "set width 0",
    "set style enabled off",
    "set suppress-cli-notifications on",
    "set print thread-events off",
    "set print inferior-events off",
    "set unwindonsignal on",
    "set max-value-size unlimited",
    "set tcp auto-retry off",
    # A gdb that is not the system's own would miss the formatters for the system's C++ library.
    "add-auto-load-scripts-directory /usr/share/gdb/auto-load",
    "add-auto-load-safe-path /usr/share/gdb/auto-load",
)
_ARGUMENTS = ("initCommands", "preRunCommands", "sourceMap", "disableASLR")


class GdbLink(NativeLink):
    debugger: "Gdb"
    _is_calling = False  # whether the request that has no answer yet may be running the program's code

    async def take_hold(self, request: str, arguments: Json) -> None:
        # Not by `-ex`, since gdb 14 answers requests before it has run those.
        install = f"python {loading('gdb_backend')} as backend; backend.install()"
        await self.connection.send("evaluate", {"expression": install, "context": "repl"})
        await self.ask("start", **self.debugger.start_arguments(arguments))

    async def call_agent(self, command: str, arguments: Json) -> Json:
        if not self.connection.unanswered:
            self._is_calling = "(" in arguments.get("expression", "") or arguments.get("context") == "repl"
        return await self.connection.send("zxrepl", {"command": command, "arguments": arguments})

    @property
    def must_halt_to_set(self) -> bool:
        return not self.debugger.is_local

    def give_up(self) -> str | None:
        """A signal ends a call in any version, and gdb then puts the thread back as it was."""
        if self.pid and self._is_calling:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGSTOP)
            return None
        return super().give_up()

    def on_output(self, category: str, text: str) -> None:
        self.debugger.transcript.add(text.encode(errors="replace"))  # gdb calls its own messages "stdout".


class Gdb(NativeDebugger):
    install = INSTALL["gdb"]
    link_type = GdbLink
    locate = staticmethod(find_gdb)

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        path = find_gdb(env, config)
        return Installation(path, version_of(path, env)) if path else None

    def options_of_server(self) -> list[str]:
        return ["-q", "-nx", "-i", "dap"]

    @property
    def title(self) -> str:
        return "gdb"

    def start_request(self) -> tuple[str, Json]:
        return self.target.request, {}

    def start_arguments(self, given: Json) -> Json:
        """gdb is given no `launch`, so it takes the few arguments that lldb-dap has for the same jobs."""
        target = self.target
        commands = [*_SETTINGS, *["set debug-file-directory"] * self.skips_system_symbols(given)]
        if unknown := sorted(given.keys() - {*_ARGUMENTS}):
            raise Failure(
                "usage", f"gdb takes no `{unknown[0]}`.", f"It takes {', '.join(_ARGUMENTS)} and systemSymbols."
            )
        commands.append(f"set disable-randomization {'on' if given.get('disableASLR') else 'off'}")
        commands += [f"set substitute-path {_quoted(old)} {_quoted(new)}" for old, new in given.get("sourceMap", [])]
        commands += given.get("initCommands", [])
        commands += [f"file {_quoted(target.program)}"] if target.program else []
        commands += given.get("preRunCommands", [])
        arguments: Json = {"commands": commands, "environment": None, "line": "", "is_local": self.is_local}
        if target.core:
            # Versions differ on whether this command takes quotes, so it gets a name that needs none.
            os.symlink(target.core, alias := os.path.join(self.console.directory, "core"))
            commands.append(f"core-file {alias}")
        elif target.address:
            host, port = target.address
            commands += ["set sysroot /"] * (host in ("127.0.0.1", "localhost", "::1"))
            commands.append(f"target remote {f'[{host}]' if ':' in host else host}:{port}")
        elif target.pid:
            commands.append(f"attach {target.pid}")
        else:
            source, sink = self.console.paths()
            commands += [f"set inferior-tty {sink}"] * target.tty + ["starti"]
            line = f"{shlex.join(target.args)} <{shlex.quote(source)} >{shlex.quote(sink)} 2>&1"
            arguments |= {"environment": self.program_env, "line": line}
        return arguments


def _quoted(path: str) -> str:
    return re.sub(r"""[\s\\'"]""", r"\\\g<0>", path)
