"""What zxrepl adds to a step of each of the other debuggers."""

import contextlib
import itertools
import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from direct import Dap, adapter_on_stdio, running
from harness import Row, medians, ms, session, timed
from websockets.sync.client import connect

# Each has its loop's first statement on line 4.
_LOOPS = {
    "loop.c": "int main(void) {\n  long total = 0, last = 0;\n  for (long i = 0; ; i++) {\n    total += i;\n"
    "    last = total;\n  }\n}\n",
    "loop.go": "package main\nfunc main() {\n  for i, total, last := 0, 0, 0; ; i++ {\n    total += i + last\n"
    "    last = total % 7\n  }\n}\n",
    "loop.js": "function main() {\n  let total = 0, last = 0;\n  for (let i = 0; ; i++) {\n    total += i;\n"
    "    last = total;\n  }\n}\nmain();\n",
}
_BUILDS = {"loop.c": "cc -g -o loop loop.c", "loop.go": "go build -gcflags=all=-N -o loop loop.go", "loop.js": "true"}
_MOST_SECONDS = 0.003


def share():
    """A step of lldb, gdb, Delve and Node: through zxrepl, and with the debugger driven directly."""
    ways = {
        "lldb": ("loop.c", _lldb),
        "gdb": ("loop.c", _gdb),
        "delve": ("loop.go", _delve),
        "node": ("loop.js", _node),
    }
    with session() as ours:
        paths = {each["name"]: each.get("path") for each in ours.run("adapters")["adapters"]}
        for name, (source, directly) in ways.items():
            measure, build = f"Our share of a step: {name}", _BUILDS[source].split()
            if not (paths[name] and shutil.which(build[0])):
                yield Row(measure, "not installed", "", "+3 ms", False)
                continue
            Path(source).write_text(_LOOPS[source])
            subprocess.run(build, check=True)
            ours.run(f"launch {source if name == 'node' else './loop'} --adapter {name} -b {source}:4 --timeout 60")
            ours.run("delete --all")
            with directly(paths[name]) as direct:
                took = medians(200, ours=lambda: timed(ours.run, "next"), direct=lambda: timed(direct.step))
            ours.run("kill")
            added = took["ours"] - took["direct"]
            cells = f"{ms(took['ours'])} ({added * 1000:+.1f} ms)", f"driven directly {ms(took['direct'])}"
            yield Row(measure, *cells, "+3 ms", added <= _MOST_SECONDS)


@contextlib.contextmanager
def _lldb(path):
    with adapter_on_stdio(path) as adapter:
        adapter.run_to("loop.c", 4, program=os.path.abspath("loop"), disableASLR=False)
        yield adapter.without_breakpoints("loop.c")


@contextlib.contextmanager
def _gdb(path):
    with adapter_on_stdio(path, "-q", "-nx", "-i", "dap") as adapter:
        adapter.run_to("loop.c", 4, program=os.path.abspath("loop"))
        yield adapter.without_breakpoints("loop.c")


@contextlib.contextmanager
def _delve(path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        with running([path, "dap", f"--client-addr=127.0.0.1:{listener.getsockname()[1]}"], stdout=subprocess.DEVNULL):
            adapter = Dap(listener.accept()[0])
            adapter.run_to("loop.go", 4, program=os.path.abspath("loop"), mode="exec")
            yield adapter.without_breakpoints("loop.go")


@contextlib.contextmanager
def _node(path):
    with running([path, "--inspect-brk=127.0.0.1:0", "loop.js"], stderr=subprocess.PIPE, text=True) as node:
        address = re.search(r"ws://\S+", node.stderr.readline())[0]
        with connect(address, max_size=None, proxy=None, close_timeout=0) as channel:
            yield _Inspector(channel)


class _Inspector:
    """Node's own protocol, stopped in the loop."""

    def __init__(self, channel):
        self._channel = channel
        self._numbers = itertools.count(1)
        self._call("Debugger.enable")
        self._move("Runtime.runIfWaitingForDebugger")
        self._move("Debugger.stepInto")

    def step(self):
        for scope in self._move("Debugger.stepOver")["callFrames"][0]["scopeChain"]:
            if scope["type"] in ("block", "local"):
                self._call("Runtime.getProperties", objectId=scope["object"]["objectId"], ownProperties=True)

    def _move(self, method):
        self._send(method)
        return self._await("method", "Debugger.paused")["params"]

    def _call(self, method, **params):
        return self._await("id", self._send(method, **params))["result"]

    def _send(self, method, **params):
        number = next(self._numbers)
        self._channel.send(json.dumps({"id": number, "method": method, "params": params}))
        return number

    def _await(self, key, value):
        while True:
            # Or each answer would wait 40 ms for a delayed acknowledgement, which is no part of Node's work.
            if hasattr(socket, "TCP_QUICKACK"):
                self._channel.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            if (message := json.loads(self._channel.recv(60))).get(key) == value:
                return message
