"""One run on this machine: a debugger with its links and its console, reporting to the engine."""

import asyncio
import contextlib
import itertools
import re
import shutil
import time
from collections.abc import Awaitable, Callable

from zxrepl.adapters.base import Debugger, Link, Target
from zxrepl.adapters.console import Console
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language import limits
from zxrepl.language.errors import Failure

_LONGEST_MATCH = 64 * limits.KIB
_LEAVING_SECONDS = 8
_LAST_WORD_SECONDS = 2


class Debuggee:
    """Implements `Observer`."""

    def __init__(
        self, kind: type[Debugger], target: Target, config: AdapterConfig, directory: str, tell: Callable[[Json], None]
    ) -> None:
        self.target = target
        self.started_at = time.time()
        self.console = Console(directory, tty=target.tty, stdin=target.stdin)
        self.debugger = kind(target, config, self.console, self)
        self._tell = tell
        self._links: dict[int, Link] = {}
        self._numbers: dict[Link, int] = {}
        self._next_number = itertools.count(1)
        self._watches: dict[int, Callable[[], None]] = {}
        self._last_word: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._starting: asyncio.Task[None] | None = None
        self._ending: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self._starting = asyncio.create_task(self.debugger.start())
        await asyncio.wait([self._starting], timeout=limits.START_SECONDS)
        try:
            if not self._starting.done():
                raise Failure("timeout", f"The debugger did not start within {limits.START_SECONDS:g} s.")
            if self._starting.cancelled():
                raise Failure("launch_failed", "The start was given up.")
            self._starting.result()
        except Exception:
            await self.end()
            raise

    async def request(self, link: int, command: str, arguments: Json, seconds: float, raw: bool) -> Json:
        if link not in self._links:
            raise Failure("no_program", f"Process p{link} has ended.")
        way = self._links[link]
        way.seconds = seconds
        try:
            async with asyncio.timeout(seconds):
                return await (way.pass_through if raw else way.request)(command, arguments)
        except Refused as refusal:
            raise Failure("adapter", str(refusal)) from None
        except Closed:
            if link == 1 and not self._ending:  # How the run ended is known a moment later.
                await asyncio.wait([self._last_word], timeout=_LAST_WORD_SECONDS)
            lost = self._last_word.result().get("message") if self._last_word.done() else None
            message = lost or f"Process p{link} or its debugger ended meanwhile."
            raise Failure("no_program", message, "`wait` says how.") from None
        except TimeoutError:
            hint = way.give_up() or "It was told to give up. If it stays stuck, `restart` starts afresh."
            raise Failure("timeout", f"The debugger did not answer `{command}` within {seconds:g} s.", hint) from None

    def watch_output(self, watch: int, pattern: str, start: int) -> None:
        wanted, output = re.compile(pattern.encode(errors="replace"), re.MULTILINE), self.console.output
        searched = start

        def search() -> None:
            nonlocal searched
            _, text = output.read(max(start, searched - _LONGEST_MATCH), limits.OUTPUT_BYTES)
            searched = output.end
            if wanted.search(text):
                self.unwatch_output(watch)
                self._tell({"what": "matched", "watch": watch})

        self._watches[watch] = search
        output.listeners.append(search)
        search()

    def unwatch_output(self, watch: int) -> None:
        if watch in self._watches:
            self.console.output.listeners.remove(self._watches.pop(watch))

    async def kill(self) -> None:
        await self._leave(self.debugger.kill)
        await self.end()

    async def detach(self) -> None:
        await self._leave(self.debugger.detach)
        await self.end(program_lives=True)

    async def _leave(self, how: Callable[[], Awaitable[None]]) -> None:
        if self._starting and self._starting.done() and not self._ending:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LEAVING_SECONDS):
                    await how()

    async def end(self, *, program_lives: bool = False) -> None:
        self._ending = self._ending or asyncio.create_task(self._end(program_lives))
        await asyncio.shield(self._ending)

    async def _end(self, program_lives: bool) -> None:
        if self._starting and self._starting.cancel():
            await asyncio.wait([self._starting])
        try:
            await self.debugger.end()
        finally:
            self.console.close(program_lives=program_lives)
            shutil.rmtree(self.console.directory, ignore_errors=True)

    def opened(self, link: Link) -> None:
        number = self._numbers[link] = 0 if link.is_hub else next(self._next_number)
        self._links[number] = link
        described = {"name": link.name, "pid": link.pid, "capabilities": dict(link.capabilities)}
        self._tell({"what": "opened", "link": number, **described})

    def event(self, link: Link, event: str, body: Json) -> None:
        if link in self._numbers:
            self.console.drain()
            self._tell({"what": "event", "link": self._numbers[link], "event": event, "body": body})

    def closed(self, link: Link) -> None:
        if link in self._numbers:
            del self._links[self._numbers[link]]
            self._tell({"what": "closed", "link": self._numbers.pop(link)})

    def exited(self, exit_code: int | None = None, signal: str | None = None) -> None:
        self._report_end({"what": "exited", "exit_code": exit_code, "signal": signal})

    def lost(self, message: str) -> None:
        self._report_end({"what": "lost", "message": message})

    def _report_end(self, news: Json) -> None:
        if not self._ending:
            self.console.drain()
            self._tell(news)
            self._last_word.set_result(news)
            self._ending = asyncio.create_task(self._end(program_lives=False))
