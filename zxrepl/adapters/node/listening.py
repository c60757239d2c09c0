"""Reaching an inspector that listens on a port: `node --inspect`, or a process that has been sent SIGUSR1."""

import asyncio
import contextlib
import json
import os
import re
import signal
import socket
from urllib.parse import urlsplit

import psutil
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from zxrepl.adapters.node.inspector import Inspector
from zxrepl.adapters.tasks import Background
from zxrepl.language.errors import Failure

Address = tuple[str, int]
_ANSWER_SECONDS = 10
_OPENING_SECONDS = 10
_POLL_SECONDS = 0.01
_DEFAULT_PORT = 9229


class _PromptConnection(ClientConnection):
    """Node holds a message back until its last is acknowledged, which Linux otherwise delays by 40 ms."""

    def data_received(self, data: bytes) -> None:
        if hasattr(socket, "TCP_QUICKACK"):
            with contextlib.suppress(OSError):
                self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        super().data_received(data)


async def dial(address: Address, url: str | None, background: Background) -> Inspector:
    """Only the path of `url` is used, or of the one that the inspector gives: we go nowhere but to `address`."""
    try:
        async with asyncio.timeout(_ANSWER_SECONDS):
            path = urlsplit(url or await _published_url(address)).path
            # With a socket of our own no proxy is used. Node refuses any host name but "localhost".
            stream = await asyncio.to_thread(socket.create_connection, address, _ANSWER_SECONDS)
            connection = await connect(
                f"ws://localhost{path}",
                sock=stream,
                create_connection=_PromptConnection,
                compression=None,
                max_size=None,
                ping_interval=None,
            )
    except (TimeoutError, EOFError, ValueError, LookupError, TypeError, WebSocketException, asyncio.LimitOverrunError):
        hint = "If it hides its URL, give that: `--set websocketAddress=ws://...`."
        raise Failure("launch_failed", f"{_text(address)} did not answer as `node --inspect` does.", hint) from None
    except OSError as error:
        raise Failure("launch_failed", f"Cannot connect to {_text(address)}: {error}.", "Is it listening?") from None
    outbox: asyncio.Queue[str] = asyncio.Queue()
    inspector = Inspector(outbox.put_nowait, connection.transport.close)

    async def send() -> None:
        with contextlib.suppress(WebSocketException):
            while True:
                await connection.send(await outbox.get())

    async def receive() -> None:
        with contextlib.suppress(WebSocketException, ValueError):
            async for message in connection:
                inspector.receive(message)
        inspector.close()

    background.run(send())
    background.run(receive())
    return inspector


def _text(address: Address) -> str:
    return f"{address[0]}:{address[1]}"


async def _published_url(address: Address) -> str:
    reader, writer = await asyncio.open_connection(*address)
    with contextlib.closing(writer):
        writer.write(b"GET /json/list HTTP/1.1\r\nHost: localhost\r\n\r\n")
        length = re.findall(rb"(?i)content-length: *(\d{1,6})\r", await reader.readuntil(b"\r\n\r\n"))[0]
        return str(json.loads(await reader.readexactly(int(length)))[0]["webSocketDebuggerUrl"])


async def inspector_of(pid: int) -> tuple[Address, bool]:
    """Where that process's inspector listens, and whether we have had it start to. No other process is dialled."""
    try:
        process = psutil.Process(pid)
        if not re.match("node", os.path.basename(process.exe())):
            raise Failure("unsupported", f"Process {pid} is not Node, and the signal that asks for that would end it.")
        words = " ".join([process.environ().get("NODE_OPTIONS", ""), *process.cmdline()])
        before = _listeners(process)
        ports = re.findall(r"--(?:inspect(?:-brk|-wait|-port)?|debug-port)[= ](?:\S*:)?(\d+)\b", words)
        port = int(ports[-1]) if ports else _DEFAULT_PORT
        has_flag = re.search(r"--inspect(-brk|-wait)?(=|\s|$)", words)
        for address in before:
            if address[1] == port or (has_flag and not port and len(before) == 1):
                return address, False
        process.send_signal(signal.SIGUSR1)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_OPENING_SECONDS):
                while not (opened := [each for each in _listeners(process) - before if port in (0, each[1])]):
                    await asyncio.sleep(_POLL_SECONDS)
                return opened[0], True
    except psutil.AccessDenied:
        raise Failure("permission", f"Process {pid} belongs to another user.") from None
    except psutil.Error:
        raise Failure("not_found", f"There is no process {pid}.") from None
    hint = f"It may be in a blocking call, handle SIGUSR1 itself, or find port {port} taken. Or attach to HOST:PORT."
    raise Failure("launch_failed", f"Process {pid} did not open its inspector.", hint)


def _listeners(process: psutil.Process) -> set[Address]:
    found = (each.laddr for each in process.net_connections("tcp") if each.status == psutil.CONN_LISTEN)
    return {({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(each[0], each[0]), each[1]) for each in found if each}
