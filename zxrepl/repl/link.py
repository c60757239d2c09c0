"""The session's socket, for the prompt: any number of requests at once, and the stream of events."""

import asyncio
import contextlib
import json
import threading

from zxrepl.bridges.remote import Remote, in_thread
from zxrepl.client import Connection, Unreachable, default_session
from zxrepl.language.errors import Failure
from zxrepl.oneshot import exchange
from zxrepl.render.text import Json

_EVENTS_AHEAD = 4
LOST = "lost"  # The last event of a stream. It has a `failure`, unless the session was shut down.


class Link:
    def __init__(self, session: str | None, *, capture: bool) -> None:
        self.name = session or default_session()
        remote = Remote.named_for("repl", self.name)._replace(capture=capture, starts_daemon=False)
        self.client, self.send = remote.client, remote.send
        self.is_following = False
        self._events: asyncio.Queue[Json] = asyncio.Queue()
        self._room = threading.Semaphore(_EVENTS_AHEAD)  # A terminal that falls behind holds the stream back.

    async def follow(self) -> int:
        """Only this starts a daemon. Returns the `seq` after which the events begin."""
        stream = Connection(self.name, self.client)
        try:
            reply = json.loads(await in_thread(lambda: exchange(stream, "events --follow", ',"quiet":true')))
            if not reply["success"]:
                raise Failure.from_reply(reply)
        except BaseException:
            stream.close()
            raise
        self.is_following = True
        threading.Thread(target=self._relay, args=[stream, asyncio.get_running_loop()], daemon=True).start()
        return int(reply["seq"])

    def _relay(self, stream: Connection, loop: asyncio.AbstractEventLoop) -> None:
        def put(event: Json) -> None:
            self._room.acquire()
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self._events.put_nowait, event)

        with contextlib.closing(stream):
            try:
                while (event := json.loads(stream.receive()))["event"] != "shutdown":
                    put(event)
                put({"event": LOST})
            except Unreachable as unreachable:
                put({"event": LOST, "failure": json.loads(unreachable.reply)})

    async def next_event(self) -> Json:
        event = await self._events.get()
        self._room.release()
        if event["event"] == LOST:
            self.is_following = False
        return event

    async def ask(self, line: str) -> Json:
        """A question of the prompt's own, which nobody else is shown. A failure gives nothing."""
        reply = await self.send(line, quiet=True)
        return reply if reply["success"] else {}
