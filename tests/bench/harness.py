"""A scratch directory to measure in, and ways to time things fairly on a machine that is doing other work too."""

import contextlib
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import zxrepl

BIN = Path(sys.executable).parent
PROGRAMS = Path(__file__).parents[1] / "programs"
_SOURCES = {
    "again.py": "import orders\nwhile True:\n    orders.main()\n",
    "count.py": "total = 0\nfor i in range(10**9):\n    total += i\n",
    "flood.py": "line = 'x' * 99\nfor _ in range(1_000_000):\n    print(line)\n",
}


class Row(NamedTuple):
    measure: str
    ours: str
    against: str
    target: str
    is_met: bool


@contextlib.contextmanager
def scratch():
    """Work in an empty directory, with sessions and a config of our own, and with the programs to debug."""
    with tempfile.TemporaryDirectory(prefix="zxb", dir="/tmp") as directory, contextlib.chdir(directory):
        os.mkdir("run", 0o700)
        shutil.copy(PROGRAMS / "orders.py", ".")
        for name, text in _SOURCES.items():
            Path(name).write_text(text)
        for name in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "ZXREPL_SESSION"):
            os.environ.pop(name, None)
        os.environ.update(
            PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}",
            VIRTUAL_ENV=sys.prefix,
            ZXREPL_RUNTIME_DIR=f"{directory}/run",
            ZXREPL_CONFIG=f"{directory}/config.toml",
        )
        yield


@contextlib.contextmanager
def session(name="default"):
    with zxrepl.connect(name) as connected:
        try:
            yield connected
        finally:
            connected.send("shutdown")


def call(program, *arguments):
    """Run an installed command, as cheaply as a shell would. Returns the seconds it took, and its output."""
    reader, writer = os.pipe()
    argv, env = [BIN / program, *arguments], dict(os.environ)
    with open(reader, "rb", buffering=0) as output:
        began = time.perf_counter()
        pid = os.posix_spawn(argv[0], argv, env, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
        os.close(writer)
        text = output.read()
        status = os.waitpid(pid, 0)[1]
        seconds = time.perf_counter() - began
    assert status == 0, f"{argv}: {text}"
    return seconds, text


def one_shot(command, **expected):
    """The seconds that `zxrepl --json -c COMMAND` takes to give the expected reply."""
    seconds, text = call("zxrepl", "--json", "-c", command)
    assert json.loads(text).items() >= expected.items(), text
    return seconds


def timed(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def medians(rounds, **contenders):
    """Each contender returns a time. They take turns, so that load falls on all alike. The first is not counted."""
    samples = {name: [] for name in contenders}
    for number in range(rounds + 1):
        names = list(contenders)
        for name in names[number % len(names) :] + names[: number % len(names)]:
            samples[name].append(contenders[name]())
    return {name: statistics.median(taken[1:]) for name, taken in samples.items()}


def ms(seconds):
    return f"{seconds * 1000:.{0 if seconds >= 0.1 else 1 if seconds >= 0.01 else 2}f} ms"


def ratio_row(measure, seconds, base_name, base, most, peer=None):
    against = f"{base_name} {ms(base)}" + (f"; dbga {ms(peer)} ({peer / base:.2f}×)" if peer else "")
    return Row(measure, f"{ms(seconds)} ({seconds / base:.2f}×)", against, f"{most:g}×", seconds <= most * base)
