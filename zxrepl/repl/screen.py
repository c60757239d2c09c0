"""What the prompt needs of a terminal."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from rich.text import Text

from zxrepl.render.text import Page, visible_stream
from zxrepl.repl.status import Status

PROMPT = "zx› "
_RECENT_LINES = 5
_LONGEST_UNFINISHED = 1000


class Listener(Protocol):
    def on_line(self, text: str) -> None: ...
    def on_interrupt(self) -> None: ...
    def on_end_of_input(self) -> None: ...


class Screen(ABC):
    def __init__(self, status: Status) -> None:
        self.recent_output: deque[str] = deque(maxlen=_RECENT_LINES)
        self._status = status

    @property
    def page(self) -> Page:
        return Page(os.get_terminal_size(1).columns or 80 if os.isatty(1) else None)

    @property
    def height(self) -> int:
        return (os.get_terminal_size(1).lines if os.isatty(1) else 0) or 24

    def stream(self, output: str) -> None:
        """The program's output, which may end in mid-line."""
        fresh = visible_stream(output)
        finished, newline, rest = (self._status.unfinished_line + fresh).rpartition("\n")
        if len(rest) > _LONGEST_UNFINISHED:
            finished, newline, rest = finished + newline + rest, "\n", ""
        if newline:
            self.recent_output.extend(finished.rsplit("\n", _RECENT_LINES))
        self._status.unfinished_line = rest
        self._write_output(fresh, finished + newline)

    @abstractmethod
    def _write_output(self, fresh: str, finished_lines: str) -> None: ...

    @abstractmethod
    async def run(self) -> None:
        """Read what is typed, until cancelled. The terminal is then as it was found."""

    @abstractmethod
    def show(self, lines: Iterable[Text], *, at_top: bool = False) -> None: ...

    @abstractmethod
    def echo_command(self, line: str, *, is_repeat: bool = False) -> None: ...

    @abstractmethod
    def echo_input(self, line: str) -> None:
        """Finish the program's question with its answer."""

    @abstractmethod
    def refresh(self) -> None:
        """The status has changed."""

    @abstractmethod
    async def drain(self) -> None:
        """Wait, if the terminal is far behind."""

    @abstractmethod
    def lent(self) -> AbstractAsyncContextManager[None]:
        """Leave the terminal to another program for a while."""
