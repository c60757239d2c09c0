"""A session, for a front end that has several commands under way at once."""

import asyncio
import os
from typing import NamedTuple, Self

from zxrepl.api import CommandError, Reply, Session


class Remote(NamedTuple):
    """Each command has a connection of its own, so `pause` is never stuck behind `continue`."""

    session: str | None
    client: str
    cwd: str | None = None

    @classmethod
    def for_bridge(cls, bridge: str, session: str | None) -> Self:
        return cls(session, f"{bridge}-{os.getpid()}")

    def connect(self) -> Session:
        return Session(self.session, self.client, cwd=self.cwd)

    async def send(self, line: str, *, quiet: bool = False) -> Reply:
        """Cancelling this ends the wait, and leaves the program alone."""
        with self.connect() as session:
            return await asyncio.to_thread(session.send, line, quiet=quiet)

    async def run(self, line: str, *, quiet: bool = False) -> Reply:
        reply = await self.send(line, quiet=quiet)
        if not reply["success"]:
            raise CommandError(reply)
        return reply
