"""Standard input and output as a transport. Editors give us pipes, sockets or files, and asyncio takes only some."""

import asyncio
import contextlib
import os
import sys
import threading


class _Stdout(asyncio.WriteTransport):
    def __init__(self, protocol: asyncio.Protocol) -> None:
        super().__init__()
        self._protocol = protocol
        self._is_closed = False

    def write(self, data: bytes | bytearray | memoryview) -> None:
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                stream.write(data)
        except OSError:
            self.close()

    def is_closing(self) -> bool:
        return self._is_closed

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            asyncio.get_running_loop().call_soon(self._protocol.connection_lost, None)


def connect_stdio(protocol: asyncio.Protocol) -> None:
    loop = asyncio.get_running_loop()

    def read() -> None:
        with contextlib.suppress(RuntimeError):  # The loop has ended first.
            with contextlib.suppress(OSError):
                while data := os.read(sys.stdin.fileno(), 1 << 16):
                    loop.call_soon_threadsafe(protocol.data_received, data)
            loop.call_soon_threadsafe(protocol.connection_lost, None)

    protocol.connection_made(_Stdout(protocol))
    threading.Thread(target=read, daemon=True).start()
