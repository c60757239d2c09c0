"""A session, from Python."""

import json
import os
from collections.abc import Iterator
from typing import Any, Self

from zxrepl.client import Connection, Unreachable
from zxrepl.oneshot import exchange

Reply = dict[str, Any]


class CommandError(Exception):
    """A command failed. `reply` is the whole failure; `code` is its `error`."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply["message"])
        self.reply = reply
        self.code: str = reply["error"]
        self.message: str = reply["message"]
        self.hint: str | None = reply.get("hint")

    def __reduce__(self) -> tuple[type[Self], tuple[Reply]]:
        """A process pool pickles what its workers raise, and by default only the message would be passed back in."""
        return type(self), (self.reply,)


class Session:
    """One connection, for one thread at a time. Requests carry this process's environment."""

    def __init__(
        self, session: str | None = None, client: str | None = None, *, cwd: str | None = None, capture: bool = False
    ) -> None:
        self._connection = Connection(session, client, cwd and os.path.abspath(cwd))
        self._extra = ',"capture":true' * capture
        self.name = self._connection.paths.session

    def run(self, line: str) -> Reply:
        """Run one command and return its reply, or raise `CommandError`."""
        reply = self.send(line)
        if not reply["success"]:
            raise CommandError(reply)
        return reply

    def send(self, line: str, *, quiet: bool = False) -> Reply:
        """Like `run`, but a failure is a reply too. A `quiet` command is not shown to those who follow the session."""
        try:
            reply: Reply = json.loads(exchange(self._connection, line, self._extra + ',"quiet":true' * quiet))
        except BaseException:
            self.close()  # Or the late reply would be taken for the next command's.
            raise
        if reply.get("event") == "following":
            self.close()
            return {"success": False, "error": "usage", "message": "Use `Session.follow()` to stream events."}
        return reply

    def follow(self, after: int | None = None) -> "Follower":
        """Events as they happen, from now or after a sequence number, on a connection of their own."""
        return Follower(Connection(self.name, self._connection.client, self._connection.cwd), after)

    def close(self) -> None:
        """Close the connection. The session and its program go on, and the next command connects again."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Follower:
    """Iterating ends when the daemon does, or when another thread calls `close`."""

    def __init__(self, connection: Connection, after: int | None) -> None:
        self._connection = connection
        line = "events --follow" + ("" if after is None else f" --after {after}")
        reply = json.loads(exchange(connection, line, ',"quiet":true'))
        if not reply["success"]:
            raise CommandError(reply)

    def __iter__(self) -> Iterator[Reply]:
        try:
            while True:
                yield json.loads(self._connection.receive())
        except Unreachable:
            return

    def close(self) -> None:
        self._connection.close()


def connect(session: str | None = None, client: str | None = None, *, cwd: str | None = None) -> Session:
    """Join a session, which starts with its first command.

    With no `client` name, the selection is the shell's. With no `cwd`, commands run from this process's directory.
    """
    return Session(session, client, cwd=cwd)
