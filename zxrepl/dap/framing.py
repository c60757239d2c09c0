"""Messages to bytes and back, with no I/O."""

import json
import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

MESSAGE_BYTES = 128 * 1024 * 1024
HEADER_BYTES = 64 * 1024
_HEADER_END = b"\r\n\r\n"
_LENGTH = re.compile(rb"content-length:[ \t]*([0-9]{1,12})[ \t]*(?:\r\n|\Z)", re.IGNORECASE)


class FramingError(Exception):
    """The stream is not DAP, and there is no telling where the next message starts."""


def encode(message: Json) -> bytes:
    body = json.dumps(message, separators=(",", ":")).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Decoder:
    """Takes bytes as they come, in pieces of any size. Text before a header, such as a banner, is skipped."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._length: int | None = None

    def feed(self, data: bytes) -> Iterator[Json]:
        self._buffer += data
        while (body := self._next_body()) is not None:
            try:
                message = json.loads(body.decode(errors="replace"), strict=False)
            except (ValueError, RecursionError):
                message = None
            if not isinstance(message, dict):
                raise FramingError(f"a message is not a JSON object: {bytes(body[:80])!r}")
            yield message

    def _next_body(self) -> bytearray | None:
        while self._length is None:
            end = self._buffer.find(_HEADER_END)
            if end < 0:
                if len(self._buffer) > HEADER_BYTES:
                    raise FramingError(f"no header ends in {HEADER_BYTES} bytes: {bytes(self._buffer[:80])!r}")
                return None
            if found := _LENGTH.search(bytes(self._buffer[:end])):
                self._length = int(found[1])
                if self._length > MESSAGE_BYTES:
                    raise FramingError(f"a message of {self._length} bytes is over the limit of {MESSAGE_BYTES}")
            del self._buffer[: end + len(_HEADER_END)]
        if len(self._buffer) < self._length:
            return None
        body = self._buffer[: self._length]
        del self._buffer[: self._length]
        self._length = None
        return body
