"""A program on a terminal of its own, judged by what the screen shows."""

import os
import re
import termios
import time

import pexpect
import pyte

PROMPT = "zx›"
CTRL_C, CTRL_D, CTRL_R, CTRL_U, ESCAPE = "\x03", "\x04", "\x12", "\x15", "\x1b"
UP, RIGHT, F5, F10, F11 = "\x1b[A", "\x1b[C", "\x1b[15~", "\x1b[21~", "\x1b[23~"


class _Screen(pyte.Screen):
    """Keeps the lines that scroll away. pyte has no `dim`, so `italics`, which we never use, stands for it."""

    def __init__(self, *size):
        self.scrolled = []
        super().__init__(*size)

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrolled.append(self.row(0))
        super().index()

    def row(self, number):
        cells = self.buffer[number]
        return "".join(cells[column].data for column in range(max(cells, default=-1) + 1)).rstrip()

    def select_graphic_rendition(self, *codes, **_):
        spelled = re.sub(
            r"[34]8;5;\d+|\d+", lambda found: {"2": "3"}.get(found[0], found[0]), ";".join(map(str, codes))
        )
        super().select_graphic_rendition(*map(int, filter(None, spelled.split(";"))))


class Terminal:
    def __init__(self, argv, *, columns=80, rows=40, env=None, cwd=None):
        self.screen = _Screen(columns, rows)
        self.written = b""
        self._stream = pyte.ByteStream(self.screen)
        self._mark = 0
        self.ignored = b""  # A line of a flood, which pyte would take many seconds over.
        env = {**os.environ, "TERM": "xterm-256color", "LC_ALL": "C.UTF-8", **(env or {})}
        self.child = pexpect.spawn(argv[0], argv[1:], env=env, cwd=cwd, dimensions=(rows, columns))
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = 0.01
        self.screen.write_process_input = self.child.send

    @property
    def lines(self):
        """All that has been shown, scrolled away or not."""
        lines = [*self.screen.scrolled, *map(self.screen.row, range(self.screen.lines))]
        return "\n".join(lines).rstrip().split("\n")

    @property
    def fresh(self):
        """From the line where the last command was typed."""
        return "\n".join(self.lines[self._mark :])

    @property
    def cursor_line(self):
        return self.screen.row(self.screen.cursor.y)

    @property
    def bar(self):
        return self.lines[-1]

    def read(self, seconds):
        """Returns False once the program has closed the terminal."""
        try:
            data = self.child.read_nonblocking(1 << 16, seconds)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.written += data
        self._stream.feed(data.replace(self.ignored, b""))
        return True

    def until(self, condition, seconds=30):
        """Wait for a screen that is whole and meets the condition."""
        give_up = time.monotonic() + seconds
        while self._is_being_painted() or not condition():
            assert self.read(0.05) and time.monotonic() < give_up, "\n".join(["It never came:", *self.lines[-80:]])

    def _is_being_painted(self):
        """A repaint of the prompt alone has no marks around it, but hides the cursor while it lasts."""
        return self.screen.cursor.hidden or self.written.rfind(b"\x1b[?2026h") > self.written.rfind(b"\x1b[?2026l")

    def see(self, text):
        self.until(lambda: text in self.fresh)

    def see_at_cursor(self, text):
        self.until(lambda: self.cursor_line == text)

    def ready(self):
        self.see_at_cursor(PROMPT)

    def press(self, keys):
        self.child.send(keys)

    def enter(self, line, key="\r"):
        self._mark = len(self.screen.scrolled) + self.screen.cursor.y
        self.press(line + key)

    def __call__(self, line, key="\r"):
        """Run a command at the prompt, and return what it showed, from its echo on."""
        self.enter(line, key)
        self.until(lambda: self.cursor_line == PROMPT and self.fresh.count(PROMPT) > 1)
        return self.fresh.rpartition(f"\n{PROMPT}")[0]

    def cell(self, text):
        """The first cell of the last place on the screen that shows `text`."""
        row = max(number for number in range(self.screen.lines) if text in self.screen.row(number))
        return self.screen.buffer[row][self.screen.row(row).index(text)]

    def exit_status(self):
        """Wait for the program to end, having left the terminal as a shell needs it."""
        give_up = time.monotonic() + 60
        while self.read(0.05):
            assert time.monotonic() < give_up, "\n".join(["It did not end:", *self.lines[-80:]])
        wanted = termios.ECHO | termios.ICANON | termios.ISIG
        assert termios.tcgetattr(self.child.child_fd)[3] & wanted == wanted
        assert not self.screen.cursor.hidden
        assert self.written.rfind(b"\x1b[?2004h") <= self.written.rfind(b"\x1b[?2004l"), "bracketed paste is still on"
        return self.child.wait()

    def close(self):
        self.child.close(force=True)
