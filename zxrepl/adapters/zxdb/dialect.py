"""Expressions, console commands and tasks, which a zxdb from before mid-2026 wants to be asked for in another way.

That one has no `zxdb.ConsoleCommand`, and would never answer it. Its `evaluate` takes only the context "repl", runs
the text in the console, and calls every outcome a success.
"""

import re
from typing import NamedTuple

from zxrepl.dap.connection import Connection, Refused
from zxrepl.dap.framing import Json

_LINE = re.compile(r"\s*((?:(?:process|pr|thread|t|frame|f)\s+(?:[0-9]+\s+)?)*)(\S*)")
_VERBS = {
    "continue": "continue cont c",
    "step": "next n step s finish fi until u stepi si nexti ni steps ss",
    "pause": "pause pa",
    "quit": "quit q exit",
}


class Meaning(NamedTuple):
    """What a console command does to the program, which zxdb will not say."""

    effect: str | None
    is_scoped: bool  # by a process or a thread, which it names by an index that only the console knows


def meaning_of(line: str) -> Meaning:
    found = _LINE.match(line)
    assert found
    effect = next((effect for effect, verbs in _VERBS.items() if found[2] in verbs.split()), None)
    return Meaning(effect, bool({"process", "pr", "thread", "t"} & set(found[1].split())))


class Dialect:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._is_old: bool | None = None

    async def is_old(self) -> bool:
        """Both answer this question at once: a new one refuses to evaluate without a frame."""
        if self._is_old is None:
            try:
                await self._connection.send("evaluate", {"expression": "print 1", "context": "repl"})
                self._is_old = True
            except Refused:
                self._is_old = False
        return self._is_old

    async def console(self, line: str, frame: Json) -> str:
        """`frame` has a `frameId`, or is empty."""
        if await self.is_old():
            body = await self._connection.send("evaluate", {"expression": line, "context": "repl", **frame})
        else:
            body = await self._connection.send("zxdb.ConsoleCommand", {"command": line, **frame})
        return str(body.get("output", body.get("result", "")))

    async def evaluate(self, expression: str, frame: Json) -> Json:
        if not await self.is_old():
            return await self._connection.send("evaluate", {"expression": expression, "context": "watch", **frame})
        not_a_switch = "-- " if expression.startswith("-") else ""
        return {"result": (await self.console(f"print {not_a_switch}{expression}", frame)).rstrip("\n")}
