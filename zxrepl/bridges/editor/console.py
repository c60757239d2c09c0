"""The debug console. It takes the program's language, as editors' users expect, and our commands after a mark."""

import contextlib

from zxrepl.bridges.editor.channel import Channel, Handlers
from zxrepl.bridges.editor.panes import Panes
from zxrepl.bridges.editor.position import Position
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

COMMAND_MARK = ">"  # No expression starts with it, in any of our languages.


def command_in(arguments: Json) -> str | None:
    typed: str = arguments["expression"].strip()
    is_command = arguments.get("context") == "repl" and typed.startswith(COMMAND_MARK)
    return typed.removeprefix(COMMAND_MARK).strip() if is_command else None


class Console:
    def __init__(self, channel: Channel, panes: Panes, position: Position) -> None:
        self._channel = channel
        self._panes = panes
        self._position = position
        self.handlers: Handlers = {"evaluate": self._evaluate}

    async def _evaluate(self, arguments: Json) -> Json:
        takes_statements = arguments.get("context") == "repl" and not self._position.is_past
        return await (self._panes.execute if takes_statements else self._panes.evaluate)(arguments)

    async def run(self, line: str, arguments: Json) -> Json:
        from zxrepl.render import replies, text  # Slow to import, and seldom wanted.

        with contextlib.suppress(Refused):  # Some editors go on naming a frame once the program runs.
            if scope := self._panes.scope_of(arguments):
                await self._channel.remote.send(f"frame {scope}", quiet=True)
        reply = await self._channel.do(line)
        await self._position.follow(reply)
        invocation = replies.invocation_of(line)
        lines = replies.render(invocation.command if invocation else None, reply, text.Page())
        return {"result": "\n".join(each.plain for each in lines), "variablesReference": 0}
