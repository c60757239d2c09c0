"""zxdb's DAP server: one client at a time, silent on what it does not understand, and gone after `disconnect`.

The test acts on the device through the socket `$STANDIN/control`: one JSON line in, and the device's state out.
"""

import argparse
import contextlib
import itertools
import json
import os
import select
import signal
import socket
import sys

from fuchsia.standin import record, scenario, shared
from fuchsia.standin.requests import Requests
from fuchsia.standin.system import Error, System


class Server:
    def __init__(self, port):
        self.scenario = scenario()
        self.listener = socket.create_server(("127.0.0.1", port))
        self.control = socket.create_server(shared("new control"), family=socket.AF_UNIX)
        os.replace(shared("new control"), shared("control"))  # Only now, since tests take it as the sign of readiness.
        self.client = self.requests = None
        self.unread, self.events, self.numbers = b"", [], itertools.count(1)
        self.system = System(self.scenario["source"], lambda event, body: self.events.append((event, body)))
        for description in self.scenario["processes"]:
            self.system.spawn(**description)
        self.system.run()

    def serve(self):
        while True:
            ready = select.select([self.client or self.listener, self.control], [], [])[0][0]
            if ready is self.listener:
                self.client, self.unread = self.listener.accept()[0], b""
                self.requests = Requests(self.system, self.scenario)
            elif ready is self.control:
                self._obey()
            else:
                self._read()

    def _read(self):
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self.client.recv(1 << 16)
        if not data:
            record("calls", ["zxdb", "client left"])
            self.client.close()
            self.client = None
            self.system.filters, self.system.tracepoints = [], []
            self.system.breakpoints = {"console": self.system.breakpoints.get("console", [])}
        self.unread += data
        while b"\r\n\r\n" in self.unread:
            header, _, rest = self.unread.partition(b"\r\n\r\n")
            length = int(header.removeprefix(b"Content-Length: "))
            if len(rest) < length:
                break
            self.unread = rest[length:]
            self._answer(json.loads(rest[:length]))

    def _answer(self, request):
        command, arguments = request["command"], request.get("arguments", {})
        record("requests", [command, arguments])
        self._settle()
        if not self.requests.understands(command, arguments):
            return record("violations", f"no answer to {command}")
        response = {"type": "response", "request_seq": request["seq"], "command": command}
        try:
            body = getattr(self.requests, f"on_{command.replace('.', '_')}")(arguments)
            self._send({**response, "success": True, "body": body or {}})
        except Error as error:
            self._send({**response, "success": False, "message": str(error)})
        if command == "disconnect":
            record("violations", "disconnect")
            sys.exit()
        # Nothing says that events arrive together. At worst, all but the first are just ahead of the next answer.
        return self._settle(most=1 if command == "attach" and self.scenario.get("straggling") else None)

    def _settle(self, most=None):
        self.system.run()
        events = self.events[:most]
        del self.events[:most]
        for event, body in events:
            self._send({"type": "event", "event": event, "body": body})

    def _send(self, message):
        if self.client and (self.requests.client or message["type"] == "response"):
            body = json.dumps({"seq": next(self.numbers), **message}).encode()
            with contextlib.suppress(ConnectionError):
                self.client.sendall(b"Content-Length: %d\r\n\r\n" % len(body))
                self.client.sendall(body)

    def _obey(self):
        system = self.system
        with self.control.accept()[0] as test:
            for order in json.loads(test.makefile().readline()):
                match order:
                    case ["spawn", description]:
                        system.spawn(**description)
                    case ["wake", koid]:
                        threads = [thread for each in system.processes.values() for thread in each.threads]
                        next(thread for thread in threads if thread.koid == koid).waiting = False
                    case ["end", koid, exit_code]:
                        system.end(system.processes[koid], exit_code)
                    case ["attach", koid]:
                        system.attach(system.processes[koid])
                    case ["suspend", koid]:
                        system.suspend(system.processes[koid].threads[:1])
                    case ["emit", event, body]:
                        system.emit(event, body)
                    case ["filter", pattern]:
                        system.filters.append({"process": pattern})
                    case ["crash"]:
                        sys.exit("[FATAL] Lost the connection to the debug agent.")
            self._settle()
            state = {
                "alive": list(system.processes),
                "attached": [process.koid for process in system.attached()],
                "stopped": [thread.koid for thread in system.threads() if thread.stopped],
            }
            test.sendall(json.dumps(state).encode())


def main(argv):
    parser = argparse.ArgumentParser("zxdb", allow_abbrev=False)
    parser.add_argument("--enable-debug-adapter", action="store_true", required=True)
    parser.add_argument("--signal-when-ready", type=int)
    parser.add_argument("--debug-adapter-port", type=int, required=True)
    options = parser.parse_args(argv)

    def leave(*_):
        record("calls", ["zxdb", "SIGTERM"])
        sys.exit()

    signal.signal(signal.SIGTERM, leave)
    # More than a pipe holds: whoever started it has to keep reading.
    print("Loading symbols...\n" * 5000, flush=True)
    server = Server(options.debug_adapter_port)
    if options.signal_when_ready and not server.scenario.get("never_ready"):
        os.kill(options.signal_when_ready, signal.SIGUSR1)
    server.serve()
