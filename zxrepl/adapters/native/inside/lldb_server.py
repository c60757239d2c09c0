"""Serves the agent from a thread inside lldb-dap, on a socket of its own.

lldb-dap cannot be taught a request, and a command written in Python costs lldb several times what a step does.
"""

from __future__ import annotations

import json
import socket
import threading
from typing import Any

from .agent import Agent
from .backend import Json, Problem
from .lldb_backend import LldbBackend


def listen(debugger: Any, path: str) -> None:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    listener.listen(1)
    threading.stack_size(16 << 20)  # lldb's parsers recurse deeply, and a thread's usual stack on macOS is small.
    threading.Thread(target=_serve, args=(debugger, listener), daemon=True).start()


def _serve(debugger: Any, listener: socket.socket) -> None:
    with listener:
        stream, _ = listener.accept()
    agent: Agent | None = None
    reader = stream.makefile("rb")
    while heading := reader.readline():
        reader.readline()
        request = json.loads(reader.read(int(heading.partition(b":")[2])))
        body: Json = {}
        try:
            if agent:
                body = agent.answer(request["command"], request["arguments"])
            else:
                agent = Agent(LldbBackend(debugger), **request["arguments"])
        except Exception as error:
            body = {"problem": str(error) if isinstance(error, Problem) else repr(error)}
        data = json.dumps({"type": "response", "request_seq": request["seq"], "success": True, "body": body}).encode()
        stream.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
