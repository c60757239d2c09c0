"""An interpreter that has imported the debugger already, kept for when the same program is started again.

It has read nothing of the program's. It is used only if a fresh one would be no different: the same command line,
environment and directory, and no change to any file that Python reads as it starts.
"""

import asyncio
import contextlib
import json
import os
import time
from collections.abc import AsyncIterator
from typing import NamedTuple

from zxrepl.adapters.children import Child
from zxrepl.adapters.console import Console
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.language.errors import Failure

_HEAD_START_SECONDS = 0.1  # for the run that has just begun
_FILE_CLOCK_LAG_SECONDS = 0.02


class Recipe(NamedTuple):
    argv: list[str]
    cwd: str
    env: dict[str, str]


class Spare:
    """Only a program that has been started twice in a row gets one, so nobody pays who does not restart."""

    def __init__(self) -> None:
        self._background = Background()
        self._recipe: Recipe | None = None
        self._warming: asyncio.Task[_Interpreter | None] | None = None

    @contextlib.asynccontextmanager
    async def taken_for(self, recipe: Recipe, address: str, terminal: str) -> AsyncIterator[Child | None]:
        """The spare, on its way to run the program on `terminal`; or None. The next one is made ready afterwards."""
        is_repeat, self._recipe = recipe == self._recipe, recipe
        warming, self._warming = self._warming, None
        interpreter = warming and await warming
        is_used = False
        try:
            if interpreter and is_repeat and await interpreter.is_as_new():
                is_used = True
                interpreter.console.type(json.dumps([address, terminal]), then_end=False)
            yield interpreter.child if interpreter and is_used else None
        finally:
            if interpreter:
                interpreter.console.close()
                if not is_used:
                    await interpreter.child.kill()
        if is_repeat and _is_executable(recipe.argv[0]):
            self._warming = self._background.run(_start(recipe))


class _Interpreter(NamedTuple):
    child: Child
    console: Console
    cwd: str
    cwd_then: os.stat_result
    started_at: float

    async def is_as_new(self) -> bool:
        try:
            has_read = json.loads(await self._first_line())  # Anything else that it printed, a fresh one must too.
            return os.path.samestat(self.cwd_then, os.stat(self.cwd)) and not any(map(self._has_changed, has_read))
        except (ValueError, TypeError, OSError):
            return False

    async def _first_line(self) -> bytes:
        output, grown = self.console.output, asyncio.Event()
        output.listeners.append(grown.set)
        while not (text := output.read(0, output.end)[1]).endswith(b"\n") and self.child.status is None:
            grown.clear()
            waits = asyncio.ensure_future(grown.wait()), asyncio.ensure_future(self.child.wait())
            try:
                await first_of(*waits)
            finally:
                for each in waits:
                    each.cancel()
        return text if self.child.status is None else b""

    def _has_changed(self, path: str) -> bool:
        """One that is missing may always have been. If it was removed, its directory has changed."""
        return os.path.exists(path) and os.stat(path).st_ctime >= self.started_at - _FILE_CLOCK_LAG_SECONDS


async def _start(recipe: Recipe) -> _Interpreter | None:
    await asyncio.sleep(_HEAD_START_SECONDS)
    # Python chooses its buffering as it starts, so it waits on a terminal. That must not be its controlling one.
    console, now = Console("", tty=True, stdin=None), time.time()
    try:
        with open(os.open(console.paths()[1], os.O_RDWR | os.O_NOCTTY), "r+b", buffering=0) as terminal:
            directory = os.stat(recipe.cwd)
            child = await Child.start(*recipe, stdin=terminal, stdout=terminal, grace=0)
    except (Failure, OSError):
        console.close()
        return None
    return _Interpreter(child, console, recipe.cwd, directory, now)


def _is_executable(python: str) -> bool:
    """A script, such as pyenv's shim, may choose another Python next time."""
    with contextlib.suppress(OSError), open(python, "rb") as file:
        return file.read(2) != b"#!"
    return False
