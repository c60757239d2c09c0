"""One client's connection: lines in, replies out in the same order, or a stream of events."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from zxrepl.adapters.output import Output
from zxrepl.commands.streams import FOLLOWING, event_for
from zxrepl.dap.framing import Json
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.requests import Request, read_request
from zxrepl.language.wire import encode

if TYPE_CHECKING:
    from zxrepl.daemon.daemon import Daemon

_STREAMED_BYTES = 64 * limits.KIB


class Leaving(Failure):
    """Tells our client that its request was not run, and that a new daemon will take it."""

    def __init__(self) -> None:
        super().__init__("daemon", "This daemon is leaving.", "Connect again.")

    def reply(self) -> Json:
        return {"success": False, "error": "daemon", "retry": True, **super().reply()}


class Peer(asyncio.Protocol):
    """A client that does not read its replies is simply not read from, so it holds nobody up."""

    def __init__(self, daemon: "Daemon") -> None:
        self._daemon = daemon
        self._transport: asyncio.Transport
        self._unread = bytearray()
        self._abandon_running: Callable[[], None] | None = None  # set while a command runs
        self._is_skipping = False  # through the rest of an oversized line
        self._is_choked = False
        self._is_our_client = False
        self._has_finished_asking = False
        self._follower: Request | None = None
        self._streamed: tuple[Output, int] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._daemon.peers.add(self)

    def data_received(self, data: bytes) -> None:
        if not self._follower:
            self._unread += data
            self._proceed()

    def eof_received(self) -> bool:
        self._has_finished_asking = True
        self._unread += b"\n"
        if self._abandon_running and self._has_gone():
            self._abandon_running()
        self._proceed()
        return not (self._follower and self._has_gone())

    def connection_lost(self, exc: Exception | None) -> None:
        if self._abandon_running:
            self._abandon_running()
        if self._follower:
            self._daemon.session.events.listeners.remove(self._stream_event)
        self._daemon.on_peer_lost(self)

    def pause_writing(self) -> None:
        self._is_choked = True

    def resume_writing(self) -> None:
        self._is_choked = False
        self._proceed()
        if self._streamed:
            self.stream_output(self._streamed[0])

    def _has_gone(self) -> bool:
        """A client may close its sending side and still wait for replies. An empty write tells the two apart."""
        try:
            with self._transport.get_extra_info("socket").dup() as stream:
                stream.send(b"")
        except OSError:
            return True
        return False

    def _proceed(self) -> None:
        while not (self._abandon_running or self._is_choked or self._follower or self._transport.is_closing()):
            end = self._unread.find(b"\n")
            if (len(self._unread) if end < 0 else end) > limits.REQUEST_BYTES and not self._is_skipping:
                self._is_skipping = True
                self.send(Failure("too_large", f"A request is at most {limits.REQUEST_BYTES} bytes.").reply())
            if end < 0:
                if self._is_skipping:
                    self._unread.clear()
                if self._has_finished_asking:
                    self._transport.close()
                break
            line, was_skipped, self._is_skipping = self._unread[:end], self._is_skipping, False
            del self._unread[: end + 1]
            if line.strip() and not was_skipped:
                self._take(line)
        if len(self._unread) > limits.REQUEST_BYTES:
            self._transport.pause_reading()
        elif not self._has_finished_asking:
            self._transport.resume_reading()

    def _take(self, line: bytearray) -> None:
        try:
            request = read_request(line.decode("utf-8-sig", errors="surrogateescape"))
            self._is_our_client = request.version is not None
            # Our own client waits for its reply. If it has given up, on a frozen daemon say, it has told its user so.
            if not (self._is_our_client and self._has_gone()):
                request = self._daemon.admit(request)
                self._abandon_running = self._daemon.submit(request, lambda reply: self._respond(request, reply))
        except Failure as failure:
            self.send(failure.reply())

    def _respond(self, request: Request, reply: Json) -> None:
        self._abandon_running = None
        self.send(reply)
        if reply.get("event") == FOLLOWING and not self._transport.is_closing():
            self._follow(request, reply["seq"])
        asyncio.get_running_loop().call_soon(self._proceed)

    def send(self, message: Json) -> None:
        if not self._transport.is_closing():
            self._transport.write(encode(message))

    def _follow(self, request: Request, after: int) -> None:
        self._follower = request
        log, current = self._daemon.session.events, self._daemon.world.current
        for entry in log.after(after):
            self._stream_event(entry)
        log.listeners.append(self._stream_event)
        if current:
            self._streamed = current.console.output, current.console.output.end

    def _stream_event(self, entry: Json) -> None:
        assert self._follower
        if self._transport.get_write_buffer_size() > 16 * limits.FOLLOWER_BYTES:
            self._transport.abort()
        elif entry.get("client") != self._follower.client or self._follower.client == "cli":
            if self._streamed:
                self.stream_output(self._streamed[0], before_event=True)
            self.send(dict(event_for(self._follower.cwd or "/", entry)))

    def stream_output(self, output: Output, *, before_event: bool = False) -> None:
        """Send what is new. A follower that cannot keep up gets the latest, and is told how much it missed."""
        if not self._follower:
            return
        start = self._streamed[1] if self._streamed and self._streamed[0] is output else 0
        self._streamed = output, start
        if self._is_choked and not (before_event and self._transport.get_write_buffer_size() < limits.FOLLOWER_BYTES):
            return
        begin, data = output.read(start, _STREAMED_BYTES, tail=True)
        if data:
            self._streamed = output, begin + len(data)
            dropped = {"output_dropped": begin - start} if begin > start else {}
            self.send({"event": "output", "output": data.decode(errors="backslashreplace"), "start": begin, **dropped})

    def say_goodbye(self) -> None:
        if self._follower:
            self.send({"event": "shutdown"})
        elif self._abandon_running:
            self.send(Failure("daemon", "The session was shut down meanwhile.").reply())
        elif self._is_our_client:
            self.send(Leaving().reply())  # For a request that is on its way.
        self._transport.close()
