"""A debug adapter that does as a test tells it, for what real ones do only rarely.

It runs in threads of the test, so a test can replace any handler, send any event and read all that was received. The
daemon reaches it through relay.py, a real process that can be frozen or killed. Left alone it is a sound adapter for
a program whose threads each run down the lines of `toy.txt`.
"""

import contextlib
import functools
import json
import os
import socket
import sys
import threading
from importlib.metadata import distribution
from pathlib import Path

import jsonschema

from support.processes import eventually
from zxrepl.dap.framing import Decoder, encode

LINES = 30
RELAY = [sys.executable, "-IS", str(Path(__file__).with_name("relay.py"))]


@functools.cache
def _validator(definition):
    schema = next(each for each in distribution("debugpy").files if each.name == "debugProtocol.json")
    definitions = json.loads(schema.read_text())["definitions"]
    return jsonschema.Draft4Validator({"$ref": f"#/definitions/{definition}", "definitions": definitions})


def protocol_errors(message):
    """How a message departs from the protocol's own schema."""
    name = message["command"][0].upper() + message["command"][1:]
    kind = "Request" if message["type"] == "request" else "Response"
    definition = name + kind if message.get("success", True) else "ErrorResponse"
    return [f"{error.message} in {message}" for error in _validator(definition).iter_errors(message)]


class Script:
    """The adapter's side of one connection. `on_NAME(request)` handles a request, and answers it or not."""

    def __init__(self, stream, handlers):
        self.stream = stream
        self.handlers = handlers
        self.received = []
        self.lock = threading.RLock()  # held while a request is handled
        self.capabilities = {"supportsConfigurationDoneRequest": True}
        self.path = None
        self.lines = {1: 0}  # where each thread is
        self.breakpoints = set()
        self.running = False
        self.seq = 0

    def serve(self):
        decoder = Decoder()
        with contextlib.suppress(OSError):
            while data := self.stream.recv(1 << 16):
                for message in decoder.feed(data):
                    with self.lock:
                        self.received.append(message)
                        if message["type"] == "request":
                            self.handlers.get(message["command"], Script.as_usual)(self, message)

    def as_usual(self, request):
        getattr(self, f"on_{request['command']}", self.refuse)(request)

    def requests(self, command):
        return [each for each in self.received if (each["type"], each["command"]) == ("request", command)]

    def write(self, data):
        with self.lock, contextlib.suppress(OSError):
            self.stream.sendall(data)

    def send(self, message):
        with self.lock:
            self.seq += 1
            self.write(encode({"seq": self.seq, **message}))

    def answer(self, request, **body):
        self.send({**_response_to(request), "success": True, "body": body})

    def refuse(self, request, message="Not here."):
        self.send({**_response_to(request), "success": False, "message": message})

    def event(self, event, **body):
        self.send({"type": "event", "event": event, "body": body})

    def ask(self, command, **arguments):
        """Send a reverse request from the test's own thread, and return the response."""
        with self.lock:
            self.send({"type": "request", "command": command, "arguments": arguments})
            number = self.seq
        return eventually(lambda: [each for each in self.received if each.get("request_seq") == number])[0]

    def hang_up(self):
        with contextlib.suppress(OSError):
            self.stream.shutdown(socket.SHUT_RDWR)

    def stop(self, reason, line=None, thread=1, **body):
        with self.lock:
            self.running, self.lines[thread] = False, line or self.lines[thread] or 1
            if reason == "breakpoint":
                body.setdefault("hitBreakpointIds", [line])
            self.event("stopped", **{"reason": reason, "threadId": thread, "allThreadsStopped": True, **body})

    def exit(self, code=0):
        self.running = False
        self.event("exited", exitCode=code)
        self.event("terminated")

    def run_on(self):
        """To the first thread's next breakpoint. With none, the program runs until the test says otherwise."""
        self.running = True
        if ahead := [line for line in self.breakpoints if line > self.lines[1]]:
            self.stop("breakpoint", min(ahead))

    def on_initialize(self, request):
        self.answer(request, **self.capabilities)

    def on_launch(self, request):
        self.path = request["arguments"].get("program")
        self.answer(request)
        self.event("initialized")

    on_attach = on_launch

    def on_setBreakpoints(self, request):
        self.path = request["arguments"]["source"]["path"]
        lines = [each["line"] for each in request["arguments"]["breakpoints"]]
        self.breakpoints = set(lines)
        self.answer(request, breakpoints=[{"id": line, "line": line, "verified": True} for line in lines])

    def on_configurationDone(self, request):
        self.answer(request)
        self.run_on()

    on_continue = on_configurationDone

    def on_next(self, request):
        thread = request["arguments"]["threadId"]
        self.answer(request)
        self.stop("step", self.lines[thread] % LINES + 1, thread)

    on_stepIn = on_stepOut = on_next

    def on_pause(self, request):
        self.answer(request)
        if self.running:
            self.stop("pause")

    def on_threads(self, request):
        self.answer(request, threads=[{"id": thread, "name": f"t{thread}"} for thread in self.lines])

    def on_stackTrace(self, request):
        thread = request["arguments"]["threadId"]
        if self.running or thread not in self.lines:
            return self.refuse(request, "That thread is not stopped.")
        frame = {"id": thread, "name": "toy", "line": self.lines[thread], "column": 1, "source": {"path": self.path}}
        return self.answer(request, stackFrames=[frame], totalFrames=1)

    def on_scopes(self, request):
        self.answer(request, scopes=[{"name": "Locals", "variablesReference": request["arguments"]["frameId"]}])

    def on_variables(self, request):
        line = self.lines.get(request["arguments"]["variablesReference"])
        self.answer(request, variables=[{"name": "line", "value": str(line), "variablesReference": 0}])

    def on_evaluate(self, request):
        self.answer(request, result=str(self.lines.get(request["arguments"].get("frameId"))), variablesReference=0)

    def on_disconnect(self, request):
        self.answer(request)


def _response_to(request):
    return {"type": "response", "request_seq": request["seq"], "command": request["command"]}


class ScriptedAdapter:
    """Makes `launch toy.txt` reach a `Script`. Each connection gets a new one; `script` is the latest."""

    def __init__(self, zx):
        self.handlers = {}
        self.scripts = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        zx.write("toy.txt", "".join(f"line {number}\n" for number in range(1, LINES + 1)))
        self.configure([*RELAY, str(self.port)])
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def script(self):
        return self.scripts[-1]

    def configure(self, command, rest=""):
        table = f'[adapters.toy]\ncommand = {json.dumps(command)}\nfiles = ["*.txt"]\n{rest}\n'
        Path(os.environ["ZXREPL_CONFIG"]).write_text(table)

    def on(self, command):
        """Decorates `handler(script, request)`, which replaces the usual one."""
        return lambda handler: self.handlers.__setitem__(command, handler)

    def close(self):
        """Returns what was wrong with the messages that the daemon sent."""
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        for script in self.scripts:
            script.hang_up()
            script.stream.close()
        distinct = {repr({**each, "seq": 1}): each for script in self.scripts for each in script.received}
        return [error for message in distinct.values() for error in protocol_errors(message)]

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                stream, _ = self._listener.accept()
                stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.scripts.append(Script(stream, self.handlers))
                threading.Thread(target=self.script.serve, daemon=True).start()
