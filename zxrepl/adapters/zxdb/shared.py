"""What the hub and the links of its processes answer alike."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from zxrepl.adapters.base import Link
from zxrepl.adapters.zxdb.dialect import meaning_of
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

if TYPE_CHECKING:
    from zxrepl.adapters.zxdb.hub import Hub
    from zxrepl.adapters.zxdb.process import Process

_MOVING = ("continue", "next", "stepIn", "stepOut")
# Of DAP's own requests, zxdb answers these and is silent on the rest.
_ANSWERED = frozenset(
    {
        *_MOVING,
        *("attach", "launch", "terminate", "configurationDone", "threads", "pause"),
        *("stackTrace", "scopes", "variables", "evaluate", "dataBreakpointInfo"),
        *("setBreakpoints", "setFunctionBreakpoints", "setDataBreakpoints", "setExceptionBreakpoints"),
    }
)
_NEW = ("zxdb.ConsoleCommand", "zxdb.AsyncBacktrace", "zxdb.SetTracepoints")
_LEAVE_INSTEAD = "`detach` lets go of zxdb, and `shutdown` ends the session."


class ZxdbLink(Link):
    """A request `stackTrace` goes to the method `do_stackTrace` if there is one, and else straight to zxdb."""

    hub: "Hub"

    def own_processes(self) -> list["Process"]:
        """Those that a console command which concerns the current process would act on."""
        return []

    async def request(self, command: str, arguments: Json) -> Json:
        override: Callable[[Json], Awaitable[Json]] | None = getattr(self, f"do_{command.replace('.', '_')}", None)
        return await (override(arguments) if override else self.hub.send(command, arguments))

    async def pass_through(self, command: str, arguments: Json) -> Json:
        if command == "disconnect":
            raise Failure("unsupported", "`disconnect` would quit zxdb.", _LEAVE_INSTEAD)
        if command == "variables" and arguments.keys() & {"start", "count"}:
            raise Failure("unsupported", "`start` and `count` can crash zxdb.", "Our own `variables` pages safely.")
        if command == "zxdb.ReleaseLeftBehind":  # Ours. Its prefix keeps it from a server that is not zxdb.
            await asyncio.gather(*(each.release_left_behind() for each in self.hub.roster.processes()))
            return {}
        is_known = command in _ANSWERED or command.startswith("zxdb.")
        if not is_known or (command in _NEW and await self.hub.dialect.is_old()):
            raise Failure("unsupported", f"This zxdb would never answer `{command}`.")
        if command == "zxdb.ConsoleCommand" and isinstance(arguments.get("command"), str):
            return {"output": await self._console(arguments["command"], _frame(arguments))}
        if command in _MOVING and (process := self.hub.roster.owner_of(arguments.get("threadId"))):
            return await process.request(command, arguments)
        return await self.hub.send(command, arguments)

    def give_up(self) -> str | None:
        return "zxdb is silent on a request that it cannot decode, and slow while it loads symbols."

    async def do_evaluate(self, arguments: Json) -> Json:
        if arguments.get("context") == "repl":
            return {"result": await self._console(arguments["expression"], _frame(arguments))}
        return await self.hub.dialect.evaluate(arguments["expression"], _frame(arguments))

    async def _console(self, line: str, frame: Json) -> str:
        effect, is_scoped = meaning_of(line)
        everyone = self.hub.roster.processes()
        if effect == "quit":
            raise Failure("unsupported", "That would quit zxdb.", _LEAVE_INSTEAD)
        if effect and is_scoped and len(everyone) > 1:
            hint = "Use our own command, with `--process` or `--thread`."
            raise Failure("unsupported", "zxdb would not say which process that moves.", hint)
        moved = everyone if effect == "continue" else self.own_processes() if effect == "step" else []
        for process in moved:
            process.expect_to_be_moved(is_step=effect == "step")
        try:
            output = await self.hub.dialect.console(line, frame)
        except BaseException:
            for process in moved:
                process.was_moved(False)
            raise
        for process in moved:
            process.was_moved(True)
        for process in everyone:
            if effect == "pause" and process.state == "running":
                await process.do_pause({})
        return output


def _frame(arguments: Json) -> Json:
    return {"frameId": arguments["frameId"]} if "frameId" in arguments else {}
