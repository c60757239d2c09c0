"""Driving a debug adapter with nothing of zxrepl's in between."""

import contextlib
import itertools
import json
import os
import socket
import subprocess

import psutil


@contextlib.contextmanager
def running(argv, **streams):
    process = subprocess.Popen(argv, **{"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **streams})
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.Error):
            for descendant in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    descendant.kill()
        process.kill()
        process.wait()


@contextlib.contextmanager
def adapter_on_stdio(*argv):
    ours, theirs = socket.socketpair()
    with ours, theirs, running(argv, stdin=theirs, stdout=theirs):
        yield Dap(ours)


class Dap:
    def __init__(self, stream):
        stream.settimeout(60)
        self._stream = stream
        self._reader = stream.makefile("rb")
        self._numbers = itertools.count(1)
        self._unclaimed = []
        self._thread = None

    def run_to(self, file, line, **launch):
        self._request("initialize", adapterID="bench", pathFormat="path", linesStartAt1=True, columnsStartAt1=True)
        self._send("launch", cwd=os.getcwd(), **launch)
        self._await("event", "initialized")
        self._request("setBreakpoints", source={"path": os.path.abspath(file)}, breakpoints=[{"line": line}])
        self._request("configurationDone")
        self._thread = self._await("event", "stopped")["threadId"]

    def without_breakpoints(self, file):
        self._request("setBreakpoints", source={"path": os.path.abspath(file)}, breakpoints=[])
        return self

    def step(self):
        """A step, and the least that it takes to report one: the stack and the locals."""
        self._request("next", threadId=self._thread)
        self._await("event", "stopped")
        top = self._request("stackTrace", threadId=self._thread, levels=20)["stackFrames"][0]
        for scope in self._request("scopes", frameId=top["id"])["scopes"]:
            if scope["name"].startswith(("Locals", "Arguments")):
                self._request("variables", variablesReference=scope["variablesReference"])
        self._unclaimed.clear()

    def _send(self, command, **arguments):
        number = next(self._numbers)
        body = json.dumps({"seq": number, "type": "request", "command": command, "arguments": arguments}).encode()
        self._stream.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        return number

    def _request(self, command, **arguments):
        return self._await("request_seq", self._send(command, **arguments))

    def _await(self, key, value):
        while not (found := [message for message in self._unclaimed if message.get(key) == value]):
            length = int(self._reader.readline().split()[1])
            self._unclaimed.append(json.loads(self._reader.read(length + 2)))
        self._unclaimed.remove(found[0])
        assert found[0].get("success", True), found[0]
        return found[0].get("body")
