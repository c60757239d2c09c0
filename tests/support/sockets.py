"""A client that is not ours."""

import json
import socket


class RawClient:
    def __init__(self, zx):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(zx("get-state")["socket"])
        self._lines = self.socket.makefile("rb")

    def write(self, request):
        self.socket.sendall((request if isinstance(request, bytes) else json.dumps(request).encode()) + b"\n")

    def read(self):
        line = self._lines.readline()
        return json.loads(line) if line else None

    def __call__(self, request):
        self.write(request)
        return self.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._lines.close()
        self.socket.close()
