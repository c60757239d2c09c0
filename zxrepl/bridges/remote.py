"""A session, for a front end that has an event loop and several commands under way at once."""

import asyncio
import contextlib
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple, Self, TypeVar

from zxrepl.api import CommandError, Reply
from zxrepl.client import Connection, Unreachable
from zxrepl.language.errors import Failure
from zxrepl.oneshot import exchange

_Result = TypeVar("_Result")


async def in_thread(work: Callable[[], _Result]) -> _Result:
    """Unlike `asyncio.to_thread`, it never queues behind other work, and work given up on does not hold up the exit."""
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
    def is_listening(self) -> bool:
        if not super().is_listening():
            raise Unreachable("The session has ended.", "Its daemon has gone.")
        return True


class Remote(NamedTuple):
    """Each command has a connection of its own, so `pause` is never stuck behind `continue`."""

    session: str | None
    client: str
    cwd: str | None = None
    capture: bool = False
    # Off for one that asks questions of its own accord, or they would bring back a daemon that was shut down.
    starts_daemon: bool = True

    @classmethod
    def named_for(cls, front_end: str, session: str | None) -> Self:
        return cls(session, f"{front_end}-{os.getpid()}")

    def connect(self) -> Connection:
        return (Connection if self.starts_daemon else _ToALiveDaemon)(self.session, self.client, self.cwd)

    async def send(self, line: str, *, quiet: bool = False) -> Reply:
        """Cancelling this ends the wait, and leaves the program alone. Nobody else is shown a `quiet` command."""
        extra = ',"capture":true' * self.capture + ',"quiet":true' * quiet
        with contextlib.closing(self.connect()) as connection:
            reply: Reply = json.loads(await in_thread(lambda: exchange(connection, line, extra)))
        if reply.get("event") == "following":
            return Failure("usage", "Events cannot be streamed here.", "`events --wait` gives the next one.").reply()
        return reply

    async def run(self, line: str, *, quiet: bool = False) -> Reply:
        reply = await self.send(line, quiet=quiet)
        if not reply["success"]:
            raise CommandError(reply)
        return reply
