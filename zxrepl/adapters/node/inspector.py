"""One conversation with a V8 inspector, over whatever carries its messages."""

import asyncio
import itertools
import json
import re
from collections.abc import Callable
from typing import Any, cast

from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json


class Inspector:
    def __init__(self, write: Callable[[str], object], hang_up: Callable[[], object]) -> None:
        self.on_event: Callable[[str, Json], None] = lambda method, params: None
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._write = write
        self._hang_up = hang_up
        self._numbers = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Json]] = {}

    def call(self, method: str, /, **params: Any) -> asyncio.Future[Json]:
        """Send a request now. Its future result may raise `Refused` or `Closed`."""
        result: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        if self.closed.done():
            result.set_exception(Closed())
        else:
            number = next(self._numbers)
            self._pending[number] = result
            self._write(json.dumps({"id": number, "method": method, "params": params}))
        return result

    def post(self, method: str, /, **params: Any) -> None:
        """Send a request whose answer does not matter. Requests are carried out in order."""
        self.call(method, **params).add_done_callback(asyncio.Future.exception)

    def receive(self, text: str | bytes | bytearray) -> None:
        message = json.loads(text)
        if "method" in message:
            self.on_event(message["method"], message.get("params", {}))
        elif (result := self._pending.pop(message.get("id"), None)) and not result.done():
            if "error" in message:
                result.set_exception(Refused(message["error"].get("message", "")))
            else:
                result.set_result(message.get("result", {}))

    def close(self) -> None:
        if self.closed.done():
            return
        self.closed.set_result(None)
        self._hang_up()
        for result in self._pending.values():
            if not result.done():
                result.set_exception(Closed())
        self._pending.clear()


class Relay(asyncio.Protocol):
    """Our end of inside/relay.cjs, whose first message says which process it is in."""

    def __init__(self, on_hello: Callable[[Inspector, Json], None]) -> None:
        self._on_hello = on_hello
        self._unfinished = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        stream = cast(asyncio.Transport, transport)

        def write(text: str) -> None:
            if not stream.is_closing():
                stream.write(f"{text}\n".encode())

        self._inspector = Inspector(write, stream.close)
        self._inspector.on_event = lambda _, hello: self._on_hello(self._inspector, hello)

    def data_received(self, data: bytes) -> None:
        self._unfinished += data
        if b"\n" in data:
            *lines, self._unfinished = self._unfinished.split(b"\n")
            for line in lines:
                self._inspector.receive(line)

    def connection_lost(self, exc: Exception | None) -> None:
        self._inspector.close()


def as_argument(remote: Json) -> Json:
    """A value that the inspector has described, in the form in which it takes one back."""
    return next(({key: remote[key]} for key in ("objectId", "unserializableValue", "value") if key in remote), {})


def context_of(object_id: str) -> int:
    """Objects of different contexts (`vm`, Jest) cannot meet in one call. An id reads ISOLATE.CONTEXT.NUMBER."""
    return int(object_id.split(".")[1])


def headline(thrown: Json) -> tuple[str, str]:
    """The type and the message of what was thrown."""
    text = str(thrown.get("description", thrown.get("value", thrown["type"])))
    if thrown.get("subtype") != "error":
        return str(thrown.get("className", thrown["type"])), text
    # An error describes itself by its `stack`, above which Node may have put the offending line and a caret.
    text = re.sub(r"\A.*:\d+\n.*\n.*\n\n", "", text.partition("\n    at ")[0])
    return thrown["className"], text.partition(": ")[2]


def result_of(answer: Json) -> Json:
    """The value of an evaluation; or `Refused`, with what it threw."""
    if "exceptionDetails" in answer:
        kind, message = headline(answer["exceptionDetails"].get("exception", answer["result"]))
        raise Refused(f"{kind}: {message}" if message else kind)
    result: Json = answer["result"]
    return result
