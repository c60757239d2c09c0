import functools
import os
import re
import shutil
import subprocess

import pytest
from support.driver import PROGRAMS
from support.processes import need

from zxrepl.adapters.registry import debugger_type
from zxrepl.config import AdapterConfig, Config

COMPILERS = {
    ".c": (["cc", "-w"], "apt install gcc"),
    ".cpp": (["c++", "-std=c++17"], "apt install g++"),
    ".rs": (["rustc"], "install Rust, as https://rustup.rs says"),
}


class Program:
    def __init__(self, source, path):
        self.source = source
        self.path = path
        lines = enumerate(source.read_text().splitlines(), 1)
        self.line = {mark[1]: number for number, text in lines if (mark := re.search(r"// @(\w+)$", text))}

    def __str__(self):
        return str(self.path)

    def at(self, mark):
        return f"{self.source}:{self.line[mark]}"


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """`build("edges.c")` compiles a file of tests/programs/native once, with `-g` unless given other flags."""
    env = dict(os.environ)

    @functools.cache
    def compiled(name, *flags):
        source = PROGRAMS / "native" / name
        command, install = COMPILERS[source.suffix]
        need(shutil.which(command[0]), install)
        path = tmp_path_factory.mktemp("built") / source.stem
        subprocess.run([*command, source, *(flags or ["-g"]), "-o", path], check=True, env=env)
        return Program(source, path)

    return compiled


@pytest.fixture(params=["gdb", "lldb"])
def adapter(request):
    kind = debugger_type(request.param, Config())
    need(kind.locate(dict(os.environ), AdapterConfig()), kind.install)
    return request.param


@pytest.fixture
def launch(zx, adapter):
    return lambda words: zx(f"launch --replace --timeout 120 --adapter {adapter} {words}")


@pytest.fixture
def start():
    """Runs a command outside the session, until the end of the test."""
    started = []

    def run(*command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        started.append(subprocess.Popen(list(map(str, command)), text=True, start_new_session=True, **pipes))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()
