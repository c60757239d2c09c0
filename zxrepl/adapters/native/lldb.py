"""lldb, through lldb-dap."""

import asyncio
import os
import re

from zxrepl.adapters.base import Installation
from zxrepl.adapters.link import DapLink
from zxrepl.adapters.native import INSTALL
from zxrepl.adapters.native.debugger import NativeDebugger, loading
from zxrepl.adapters.native.discovery import find_lldb, lldb_version
from zxrepl.adapters.native.link import NativeLink
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Connection, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_SETTINGS = (
    "settings set auto-confirm true",
    "settings set use-color false",
    "settings set target.process.thread.step-avoid-regexp ''",  # The engine decides what a step stays out of.
)
_FAILED = re.compile(r"^\(lldb\) (.*)\nerror: (.*)", re.MULTILINE)
_ECHO = re.compile(r"^(Running \w+Commands:|\(lldb\) .*)\n", re.MULTILINE)
# lldb-dap aborts on a request that it does not know. These it knows in every version, or when it offers that.
_ALWAYS_KNOWN = re.compile(
    "continue|next|step(In|Out)|pause|threads|stackTrace|scopes|variables|evaluate|setVariable|source|completions"
    "|exceptionInfo|modules|compileUnits|set(Exception|Function)?Breakpoints"
)
_KNOWN_IF_OFFERED = {
    "breakpointLocations": "supportsBreakpointLocationsRequest",
    "dataBreakpointInfo": "supportsDataBreakpoints",
    "disassemble": "supportsDisassembleRequest",
    "readMemory": "supportsReadMemoryRequest",
    "setDataBreakpoints": "supportsDataBreakpoints",
    "setInstructionBreakpoints": "supportsInstructionBreakpoints",
    "stepInTargets": "supportsStepInTargetsRequest",
    "writeMemory": "supportsWriteMemoryRequest",
}


class _Silent:
    """The agent sends nothing unasked, and its end is lldb-dap's."""

    def on_event(self, event: str, body: Json) -> None: ...

    async def on_request(self, command: str, arguments: Json) -> Json:
        raise Refused(command)

    def on_close(self, problem: str | None) -> None: ...


class LldbLink(NativeLink):
    debugger: "Lldb"

    def __init__(self, debugger: "Lldb") -> None:
        super().__init__(debugger)
        self._agent = Connection(_Silent())

    async def take_hold(self, request: str, arguments: Json) -> None:
        await DapLink.begin(self, request, self.debugger.with_own_commands(arguments))
        await DapLink.do_configurationDone(self, {})
        try:
            await asyncio.get_running_loop().create_unix_connection(lambda: self._agent, self.debugger.agent_address)
        except OSError:
            last_words = self.debugger.transcript.last_words()
            raise Refused(f"This lldb cannot run Python, which zxrepl needs.\n{last_words}") from None
        await self.ask("start", is_local=self.debugger.is_local)
        if self.debugger.target.address and await self._misreads_stub():
            self.debugger.target.notes.append("This lldb cannot use breakpoints with gdbserver: use `--adapter gdb`.")

    async def _misreads_stub(self) -> bool:
        """Unless it is offered `swbreak`, gdbserver reports a hit one byte late, and lldb takes that for a crash."""
        history = await self.ask("evaluate", expression="process plugin packet history", context="repl", seconds=0)
        return "QStartupWithShell+" in history["result"] and not re.search(r"qSupported:.*swbreak", history["result"])

    @property
    def must_halt_to_set(self) -> bool:
        """lldb can set a breakpoint in a running program, but now and then it never reports a hit afterwards."""
        return True

    async def call_agent(self, command: str, arguments: Json) -> Json:
        return await self._agent.send(command, arguments)

    async def pass_through(self, command: str, arguments: Json) -> Json:
        if not (_ALWAYS_KNOWN.fullmatch(command) or self.own_capabilities.get(_KNOWN_IF_OFFERED.get(command, ""))):
            raise Failure("unsupported", f"lldb-dap does not know `{command}`, and would abort on it.")
        return await super().pass_through(command, arguments)

    async def do_disassemble(self, arguments: Json) -> Json:
        listed = (await self.connection.send("disassemble", arguments)).get("instructions", [])
        for each in listed:
            if "symbol" in each:  # The first of a function has its name, mangled or not, as a label.
                each["instruction"] = each.get("instruction", "").split(": ", 1)[-1]
        return {"instructions": listed}

    def on_output(self, category: str, text: str) -> None:
        """Only a stub sends the program's output this way. The rest is lldb's own, whatever it is called."""
        if category == "stdout" and self.debugger.target.address:
            super().on_output(category, text)
        else:
            self.debugger.target.notes += [f"`{line}` failed: {error}" for line, error in _FAILED.findall(text)]
            super().on_output("console", _ECHO.sub("", text))

    def give_up(self) -> str | None:
        return None  # lldb was told the deadline, and ends a call by itself.


class Lldb(NativeDebugger):
    install = INSTALL["lldb"]
    link_type = LldbLink
    locate = staticmethod(find_lldb)

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        path = find_lldb(env, config)
        return Installation(path, lldb_version(path, env)) if path else None

    def options_of_server(self) -> list[str]:
        return []

    @property
    def agent_address(self) -> str:
        return os.path.join(self.console.directory, "agent")

    def start_request(self) -> tuple[str, Json]:
        target = self.target
        arguments: Json = {"program": target.program} if target.program else {}
        if target.core:
            return "attach", arguments | {"coreFile": target.core}
        if target.address:
            host, port = target.address
            connect = f"gdb-remote {f'[{host}]' if ':' in host else host}:{port}"
            # Unless the command waits for the stop, lldb-dap may look too soon, and give up on an "unloaded" process.
            commands = ["script lldb.debugger.SetAsync(False)", connect, "script lldb.debugger.SetAsync(True)"]
            return "attach", arguments | {"attachCommands": commands}
        if target.pid:
            return "attach", arguments | {"pid": target.pid}
        env = [f"{name}={value}" for name, value in self.program_env.items()]
        # Turning ASLR off fails in most containers, and lldb then refuses to launch.
        return "launch", arguments | {"args": target.args, "cwd": target.cwd, "env": env, "disableASLR": False}

    def with_own_commands(self, given: Json) -> Json:
        # `lldb.debugger` is emptied when the command ends, so the agent gets a handle of its own.
        listen = f"listen(lldb.SBDebugger(lldb.debugger), {self.agent_address!r})"
        commands = [*_SETTINGS, f"script {loading('lldb_server')} as server; server.{listen}"]
        if self.skips_system_symbols(given):
            commands.append("settings set symbols.enable-external-lookup false")
        if self.is_launch:
            source, sink = self.console.paths()
            streams = {"input": source, "output": sink, "error": sink}
            commands += [f"settings set target.{name}-path {path}" for name, path in streams.items()]
            commands.append(f"settings set target.disable-aslr {str(bool(given['disableASLR'])).lower()}")
            commands.append("settings set target.inherit-env false")
        else:
            # If the daemon dies, lldb-dap must outlive its next event, or its traps stay in the process.
            commands.append("script import signal; signal.signal(signal.SIGPIPE, signal.SIG_IGN)")
        return given | {"initCommands": [*commands, *given.get("initCommands", [])], "stopOnEntry": True}
