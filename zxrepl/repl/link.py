"""The session's socket, for an event loop: any number of requests at once, and the stream of events."""

import asyncio
import contextlib
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from zxrepl.api import CommandError, Follower, Session
from zxrepl.client import Connection, Unreachable
from zxrepl.language.errors import Failure
from zxrepl.render.text import Json

_Result = TypeVar("_Result")
_EVENTS_AHEAD = 4
LOST = "lost"  # The last event of a stream, whatever ended it.


async def in_thread(work: Callable[[], _Result]) -> _Result:
    """Unlike `asyncio.to_thread`, work that was given up on does not hold up the exit."""
    future: Future[_Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


class _ToALiveDaemon(Connection):
    """Only `Link.follow` starts a daemon, so that refreshing the status bar cannot bring back one that was ended."""

    def is_listening(self) -> bool:
        if not super().is_listening():
            raise Unreachable("The daemon has gone.", "The next command starts another.")
        return True


class Link:
    def __init__(self, session: str | None, *, capture: bool) -> None:
        self.client = f"repl-{os.getpid()}"
        self.is_following = False
        self._session = Session(session, self.client)
        self.name = self._session.name
        self._extra = ',"capture":true' * capture
        self._idle: list[Connection] = []
        self._events: asyncio.Queue[Json] = asyncio.Queue()
        self._room = threading.Semaphore(_EVENTS_AHEAD)  # A terminal that falls behind holds the stream back.

    async def follow(self) -> None:
        try:
            follower = await in_thread(self._session.follow)
        except CommandError as error:
            raise Failure.from_reply(error.reply) from None
        self.is_following = True
        threading.Thread(target=self._relay, args=[follower, asyncio.get_running_loop()], daemon=True).start()

    def _relay(self, follower: Follower, loop: asyncio.AbstractEventLoop) -> None:
        def put(event: Json) -> None:
            self._room.acquire()
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._events.put_nowait, event)

        was_told = False
        for event in follower:
            was_told = event["event"] == "shutdown"
            put(event)
        put({"event": LOST, "died": not was_told})

    async def next_event(self) -> Json:
        event = await self._events.get()
        self._room.release()
        if event["event"] == LOST:
            self.is_following = False
            while self._idle:
                self._idle.pop().close()
        return event

    async def send(self, line: str, *, quiet: bool = False) -> Json:
        """Cancelling this makes the daemon stop waiting. The program goes on."""
        connection = self._idle.pop() if self._idle else _ToALiveDaemon(self.name, self.client)
        extra = self._extra + ',"quiet":true' * quiet
        try:
            data = await in_thread(lambda: connection.send(line, extra))
        except Unreachable as unreachable:
            data = unreachable.reply
        except asyncio.CancelledError:
            connection.close()
            raise
        self._idle.append(connection)
        reply: Json = json.loads(data)
        return reply

    async def ask(self, line: str) -> Json:
        """A question of the prompt's own, which nobody else is shown. A failure gives nothing."""
        reply = await self.send(line, quiet=True)
        return reply if reply["success"] else {}
