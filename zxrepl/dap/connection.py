"""One DAP conversation: requests matched to responses, events, and the other side's own requests."""

import asyncio
import itertools
import logging
import re
from typing import Any, Protocol, cast

from zxrepl.dap.framing import Decoder, FramingError, Json, encode

log = logging.getLogger(__name__)


class Refused(Exception):
    """The other side answered a request with a failure."""


class Closed(Exception):
    """The connection ended before the answer came."""


class Peer(Protocol):
    """Whoever handles what the other side sends unasked."""

    def on_event(self, event: str, body: Json) -> None: ...

    async def on_request(self, command: str, arguments: Json) -> Json:
        """Answer a reverse request, or raise `Refused`."""

    def on_close(self, problem: str | None) -> None: ...


class Connection(asyncio.Protocol):
    """Real adapters bend the protocol, so whatever is odd but harmless is logged and passed over."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.closed = False
        self._transport: asyncio.Transport | None = None
        self._decoder = Decoder()
        self._numbers = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Json]] = {}
        self._answering: set[asyncio.Task[None]] = set()
        self._problem: str | None = None

    def send(self, command: str, arguments: Json | None = None) -> asyncio.Future[Json]:
        """Send a request now, and return the future body of its response."""
        response: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        if self.closed:
            response.set_exception(Closed(self._problem or ""))
        else:
            self._pending[self._write({"type": "request", "command": command, "arguments": arguments or {}})] = response
        return response

    async def request(self, command: str, arguments: Json | None = None, seconds: float | None = None) -> Json:
        """Raises `Refused`, `Closed`, or `TimeoutError` after `seconds`."""
        async with asyncio.timeout(seconds):
            return await self.send(command, arguments)

    def send_event(self, event: str, body: Json | None = None) -> None:
        self._write({"type": "event", "event": event, "body": body or {}})

    @property
    def unanswered(self) -> list[int]:
        """The sequence numbers of the requests that have had no response, including any that were given up on."""
        return list(self._pending)

    @property
    def socket(self) -> Any:
        return self._transport and self._transport.get_extra_info("socket")

    def close(self) -> None:
        if self._transport:
            self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            for message in self._decoder.feed(data):
                log.debug("<- %s", message)
                self._receive(message)
        except FramingError as error:
            self._problem = f"it does not speak DAP: {error}"
            self.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed = True
        for response in self._pending.values():
            if not response.done():
                response.set_exception(Closed(self._problem or ""))
        self._pending.clear()
        self.peer.on_close(self._problem)

    def _write(self, message: Json) -> int:
        number = next(self._numbers)
        log.debug("-> %s", message)
        if self._transport and not self._transport.is_closing():
            self._transport.write(encode({"seq": number, **message}))
        return number

    def _receive(self, message: Json) -> None:
        match message:
            case {"type": "response", "request_seq": int(number)} if number in self._pending:
                response = self._pending.pop(number)
                if response.done():
                    return
                if message.get("success"):
                    response.set_result(_fields(message.get("body")))
                else:
                    response.set_exception(Refused(_reason(message)))
            case {"type": "event", "event": str(event)}:
                self.peer.on_event(event, _fields(message.get("body")))
            case {"type": "request", "command": str()}:
                task = asyncio.create_task(self._answer(message))
                self._answering.add(task)
                task.add_done_callback(self._answering.discard)
            case _:
                log.info("Passing over %.200s", message)

    async def _answer(self, request: Json) -> None:
        response = {"type": "response", "request_seq": request.get("seq", 0), "command": request["command"]}
        try:
            body = await self.peer.on_request(request["command"], _fields(request.get("arguments")))
        except Refused as refusal:
            self._write({**response, "success": False, "message": str(refusal), "body": {}})
        else:
            self._write({**response, "success": True, **({"body": body} if body else {})})


def _fields(body: object) -> Json:
    """An object's fields. A null one counts as absent, at any depth."""
    return cast(Json, _without_nulls(body)) if isinstance(body, dict) else {}


def _without_nulls(value: Any) -> Any:
    if type(value) is dict:
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if type(value) is list else value


def _reason(response: Json) -> str:
    """Some adapters put only a heading in `message`, and the cause in a structured error."""
    error = _fields(_fields(response.get("body")).get("error"))
    variables = _fields(error.get("variables"))
    detail = re.sub(r"\{(\w+)\}", lambda name: str(variables.get(name[1], name[0])), str(error.get("format", "")))
    return (detail or str(response.get("message") or f"`{response.get('command')}` failed")).strip()
