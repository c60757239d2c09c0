"""A prompt with no escapes, for TERM=dumb or piped output. The terminal's own driver edits and echoes the line."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import AsyncIterator, Iterable

from rich.text import Text

from zxrepl.render.theme import AS_ASCII
from zxrepl.repl.screen import PROMPT, Listener, Screen
from zxrepl.repl.status import Status


class Teletype(Screen):
    def __init__(self, status: Status, listener: Listener) -> None:
        super().__init__(status)
        self._listener = listener
        self._is_prompting = False
        self._unread = b""
        self._has_gone = asyncio.Event()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._on_interrupt)
        loop.add_reader(0, self._read)
        try:
            await self._has_gone.wait()
            raise BrokenPipeError
        finally:
            loop.remove_reader(0)
            self.show([])

    def _on_interrupt(self) -> None:
        self._is_prompting = False
        self._write("\n")
        self._listener.on_interrupt()

    def _read(self) -> None:
        try:
            data = os.read(0, 1 << 16)
        except OSError:
            data = b""
        if not data and not os.isatty(0):  # It has hung up, which is no wish to end the program.
            self._has_gone.set()
        elif not data:
            self._listener.on_end_of_input()
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._is_prompting = False
            self._listener.on_line(line.decode(errors="surrogateescape"))

    def show(self, lines: Iterable[Text], *, at_top: bool = False) -> None:
        self._write(self._end_line() + "".join(f"{line.plain}\n" for line in lines))

    def echo_command(self, line: str, *, is_repeat: bool = False) -> None:
        pass

    def echo_input(self, line: str) -> None:
        self._status.unfinished_line = ""

    def _write_output(self, fresh: str, finished_lines: str) -> None:
        self._write("\n" * self._is_prompting + fresh)
        self._is_prompting = False

    def _end_line(self) -> str:
        is_open = self._is_prompting or self._status.unfinished_line
        self._is_prompting, self._status.unfinished_line = False, ""
        return "\n" if is_open else ""

    def _write(self, text: str) -> None:
        try:
            sys.stdout.buffer.write(text.encode(sys.stdout.encoding, AS_ASCII))
            sys.stdout.buffer.flush()
        except OSError:  # Ctrl-C ends a `tee` at the far end of the pipe, for one.
            self._has_gone.set()

    async def drain(self) -> None:
        await asyncio.sleep(0)

    def refresh(self) -> None:
        if not (self._status.work or self._is_prompting):
            self._write(self._end_line() + PROMPT)
            self._is_prompting = True

    @contextlib.asynccontextmanager
    async def lent(self) -> AsyncIterator[None]:
        asyncio.get_running_loop().remove_reader(0)
        try:
            yield
        finally:
            asyncio.get_running_loop().add_reader(0, self._read)
