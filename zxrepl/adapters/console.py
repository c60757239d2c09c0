"""The program's standard streams: a terminal that the daemon owns, or pipes."""

import asyncio
import contextlib
import fcntl
import os
import subprocess
import termios

from zxrepl.adapters.children import Child
from zxrepl.adapters.output import Output
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.textfiles import unreadable

_END_OF_FILE = b"\x04"
_LINE_BYTES = 1000  # A terminal drops what does not fit in its line buffer, which on macOS is 1,024 bytes.
_READ_BYTES = 1 << 16
_READS_AT_ONCE = 64


class Console:
    """Opened by the first use of `spawn` or `paths`. Until then output can only be added by hand."""

    def __init__(self, directory: str, *, tty: bool, stdin: str | None) -> None:
        self.output = Output()
        self.directory = directory  # private to this run, and short enough for sockets
        self._tty = tty
        self._stdin = stdin
        self._loop = asyncio.get_running_loop()
        self._paths: tuple[str, str] | None = None
        self._reader: int | None = None
        self._writer: int | None = None
        self._held: list[int] = []  # The program's ends, kept open so that ours never read as closed.
        self._unsent = bytearray()
        self._input_ended = False

    def paths(self) -> tuple[str, str]:
        """What to open as the program's input, and as its output and errors, for a debugger that starts it itself."""
        if self._paths is None:
            input_path, output_path = self._open_terminal() if self._tty else self._open_pipes()
            self._paths = self._stdin or input_path, output_path
            assert self._reader is not None
            self._loop.add_reader(self._reader, self.drain)
        return self._paths

    async def spawn(self, argv: list[str], cwd: str, env: dict[str, str]) -> Child:
        """Start a process on this console, as its controlling terminal if it is one."""
        with contextlib.ExitStack() as opened:
            try:
                stdin, stdout = (
                    opened.enter_context(open(path, mode, buffering=0, opener=_open_device))
                    for path, mode in zip(self.paths(), ("rb", "r+b" if self._tty else "wb"), strict=True)
                )
            except OSError as error:
                raise unreadable(error.filename, error) from None
            take_terminal = (lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0)) if self._tty else None
            return await Child.start(argv, cwd, env, stdin=stdin, stdout=stdout, before_exec=take_terminal, grace=0)

    def drain(self) -> None:
        """Take in what the program has written so far. A flood is taken in part, so that it holds nothing up."""
        chunks: list[bytes] = []
        with contextlib.suppress(OSError):
            while self._reader is not None and len(chunks) < _READS_AT_ONCE:
                chunks.append(os.read(self._reader, _READ_BYTES))
        if chunks:
            self.output.add(b"".join(chunks))

    def last_words(self) -> str:
        self.drain()
        return self.output.read(0, 1500, tail=True)[1].decode(errors="replace").strip()

    def question(self) -> str:
        """The line that the program has left unfinished."""
        self.drain()
        return self.output.read(0, _LINE_BYTES, tail=True)[1].rpartition(b"\n")[2].decode(errors="replace")

    def type(self, line: str | None, *, then_end: bool) -> None:
        if self._stdin:
            raise Failure("unsupported", f"The program reads its input from {self._stdin}.")
        if self._input_ended:
            raise Failure("unsupported", "The program's input has been closed.")
        if self._writer is None:
            raise Failure("unsupported", "The program's input is not ours to write to.", "Use its own terminal.")
        data = b"" if line is None else line.encode(errors="surrogateescape") + b"\n"
        if len(self._unsent) + len(data) > limits.INPUT_BYTES:
            raise Failure("too_large", "The program has not read the input that it was already given.")
        if self._tty:
            # In mid-line the end-of-file character only hands over what has been typed so far.
            pieces = (data[start : start + _LINE_BYTES] for start in range(0, len(data), _LINE_BYTES))
            data = b"".join(piece if piece.endswith(b"\n") else piece + _END_OF_FILE for piece in pieces)
            data += _END_OF_FILE * then_end
        else:
            self._input_ended = then_end
        self._unsent += data
        self._send()

    def close(self, *, program_lives: bool = False) -> None:
        self.drain()
        while self._held:
            os.close(self._held.pop())
        if self._reader is not None:
            self._loop.remove_reader(self._reader)
            if program_lives:
                # A program dies of writing to a terminal or pipe that nobody holds. `cat` holds it until then.
                os.set_blocking(self._reader, True)
                nowhere = subprocess.DEVNULL
                subprocess.Popen(["cat"], stdin=self._reader, stdout=nowhere, stderr=nowhere, start_new_session=True)
            os.close(self._reader)
            self._reader = None
        self._close_input()

    def _open_terminal(self) -> tuple[str, str]:
        self._reader, theirs = os.openpty()
        self._held.append(theirs)
        self._writer = os.dup(self._reader)
        os.set_blocking(self._reader, False)
        modes = termios.tcgetattr(theirs)
        modes[1] &= ~termios.OPOST
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
        termios.tcsetwinsize(theirs, (24, 80))
        return os.ttyname(theirs), os.ttyname(theirs)

    def _open_pipes(self) -> tuple[str, str]:
        input_path, output_path = (os.path.join(self.directory, name) for name in ("in", "out"))
        for path in (input_path, output_path):
            os.mkfifo(path, 0o600)
        self._writer = os.open(input_path, os.O_RDWR | os.O_NONBLOCK)
        self._reader = os.open(output_path, os.O_RDONLY | os.O_NONBLOCK)
        self._held.append(os.open(output_path, os.O_WRONLY))
        return input_path, output_path

    def _send(self) -> None:
        assert self._writer is not None
        with contextlib.suppress(BlockingIOError):
            del self._unsent[: os.write(self._writer, self._unsent[:_READ_BYTES])]
        if self._unsent:
            self._loop.add_writer(self._writer, self._send)
        elif self._input_ended:
            self._close_input()
        else:
            self._loop.remove_writer(self._writer)

    def _close_input(self) -> None:
        if self._writer is not None:
            self._loop.remove_writer(self._writer)
            os.close(self._writer)
            self._writer = None


def _open_device(path: str, flags: int) -> int:
    """Open without waiting for a pipe's other end, and without the daemon taking a terminal for its own."""
    fd = os.open(path, flags | os.O_NOCTTY | os.O_NONBLOCK)
    os.set_blocking(fd, True)
    return fd
