"""How soon the prompt is ready, and how soon a step is on the screen. Run it as `python tests/bench/repl.py`.

Each figure is a median, on a real terminal device, and takes turns with its yardstick so that load affects both alike.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pexpect

ZXREPL = str(Path(sys.executable).with_name("zxrepl"))
STARTS, STEPS = 21, 101
PROGRAM = """
def main():
    total, seen = 0, {}
    while True:
        total += 1
        seen[total % 5] = total


main()
"""
PAINTED = rb".*\x1b\[\?25h"  # A repaint ends by showing the cursor.
READY = "zx›".encode() + PAINTED  # The prompt appears once the session has been joined.


def python(code):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return time.perf_counter() - began


def wait_for(terminal, pattern):
    shown = b""
    while not re.search(pattern, shown, re.DOTALL):
        shown += terminal.read_nonblocking(1 << 16, 60)


def start(*, cold):
    if cold:
        subprocess.run([ZXREPL, "-c", "shutdown"], check=True)
    began = time.perf_counter()
    terminal = pexpect.spawn(ZXREPL, dimensions=(40, 100))
    wait_for(terminal, READY)
    seconds = time.perf_counter() - began
    terminal.send("quit\r")
    terminal.expect(pexpect.EOF)
    return seconds


def step(terminal):
    terminal.send("next")
    wait_for(terminal, PAINTED)
    yardstick = python("pass")
    began = time.perf_counter()
    terminal.send("\r")
    wait_for(terminal, "Step.*zx›".encode() + PAINTED)
    return time.perf_counter() - began, yardstick


def report(what, pairs, yardstick, target):
    ours, theirs = (statistics.median(column) * 1000 for column in zip(*pairs, strict=True))
    print(f"{what:<32}{ours:7.1f} ms  {ours / theirs:4.2f}x of {yardstick} ({theirs:.1f} ms); target {target}x")


def main():
    imports = "import prompt_toolkit, rich.console"
    with tempfile.TemporaryDirectory(dir="/tmp") as directory:
        os.chdir(directory)
        os.environ.update(ZXREPL_RUNTIME_DIR=directory, XDG_STATE_HOME=directory, ZXREPL_CONFIG=f"{directory}/none")
        os.environ.update(TERM="xterm-256color", VIRTUAL_ENV=sys.prefix)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        Path("loop.py").write_text(PROGRAM)
        try:
            for what, cold in (("prompt ready, daemon to start", True), ("prompt ready, daemon running", False)):
                report(what, [(start(cold=cold), python(imports)) for _ in range(STARTS)], f"`{imports}`", 1.5)
            subprocess.run([ZXREPL, "-c", "launch loop.py -b 5", "-c", "delete 1"], check=True, capture_output=True)
            terminal = pexpect.spawn(ZXREPL, dimensions=(40, 100))
            terminal.delaybeforesend = None
            wait_for(terminal, READY)
            report("`next` to a finished screen", [step(terminal) for _ in range(STEPS)], "`pass`", 4)
            terminal.close(force=True)
        finally:
            subprocess.run([ZXREPL, "-c", "shutdown"], check=True)


if __name__ == "__main__":
    main()
