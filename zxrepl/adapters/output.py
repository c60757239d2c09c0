"""What a program has written, as plain text in a bounded buffer."""

import re
from collections.abc import Callable

from zxrepl.language import limits

_ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[]P^_X][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])?")
_UNFINISHED = re.compile(rb"(?:\x1b(?:\[[0-?]*[ -/]*|[]P^_X][^\x07\x1b\n]*\x1b?|[ -/]*))\Z")
_LONGEST_ESCAPE = 2048
_LINE_END = re.compile(rb"\r+\n?")


class Output:
    """Offsets count bytes of the cleaned stream from the start of the run, whether or not they are still kept."""

    def __init__(self) -> None:
        self.end = 0
        self.listeners: list[Callable[[], None]] = []
        self._kept = bytearray()
        self._unfinished = b""
        self._after_return = False

    def add(self, data: bytes) -> None:
        data = self._cleaned(data)
        self._kept += data
        self.end += len(data)
        del self._kept[: -limits.OUTPUT_BYTES]
        for listener in tuple(self.listeners):
            listener()

    def read(self, start: int, most: int, *, tail: bool = False) -> tuple[int, bytes]:
        """Up to `most` bytes of what follows `start`, the first or the last, in whole characters; and their offset."""
        first = self.end - len(self._kept)
        begin = min(max(start, first, self.end - most if tail else 0), self.end) - first
        stop = min(begin + most, len(self._kept))
        if begin + first > start:
            newline = self._kept.find(b"\n", begin, min(begin + 200, stop - 1)) if tail else -1
            begin = newline + 1 if newline >= 0 else self._boundary(begin, 1)
        return begin + first, bytes(self._kept[begin : max(begin, self._boundary(stop, -1))])

    def _boundary(self, index: int, direction: int) -> int:
        """The nearest index in that direction which is not inside a UTF-8 character."""
        for candidate in range(index, index + 4 * direction, direction):
            if not 0 <= candidate < len(self._kept) or self._kept[candidate] & 0xC0 != 0x80:
                return max(candidate, 0)
        return index

    def _cleaned(self, data: bytes) -> bytes:
        data, self._unfinished = self._unfinished + data, b""
        if b"\x1b" in data:
            if unfinished := _UNFINISHED.search(data, max(0, len(data) - _LONGEST_ESCAPE)):
                data, self._unfinished = data[: unfinished.start()], unfinished[0]
            data = _ESCAPE.sub(b"", data)
        if not data:
            return data
        follows_return, self._after_return = self._after_return, data.endswith(b"\r")
        if follows_return:
            data = data.lstrip(b"\r").removeprefix(b"\n")
        return _LINE_END.sub(b"\n", data) if b"\r" in data else data
