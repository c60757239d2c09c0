"""Running lines one after another and copying their replies out. Like `client`, this imports next to nothing."""

import os

from zxrepl.client import Connection, Unreachable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

# No daemon is started for these.
NEED_NO_DAEMON = frozenset({"help", "h", "?", "schema", "skill", "quit", "q", "exit", "sessions", "shutdown"})
_USAGE = (b'{"success":false,"error":"usage"', b'{"success":false,"error":"unknown_command"')


def exchange(connection: Connection, line: str, extra: str = "") -> bytes:
    """The reply to a line. Not reaching the daemon is a failed reply too."""
    try:
        if next(iter(line.split(maxsplit=1)), "") in NEED_NO_DAEMON and not connection.is_listening():
            from zxrepl.language.wire import encode
            from zxrepl.sessions import answer_without_daemon

            return encode(answer_without_daemon(line, connection.paths))
        return connection.send(line, extra)
    except Unreachable as unreachable:
        return unreachable.reply


def exit_status(reply: bytes) -> int:
    return 0 if reply.startswith(b'{"success":true') else 2 if reply.startswith(_USAGE) else 1


def write_json(line: str, reply: bytes) -> None:
    while reply:
        try:
            reply = reply[os.write(1, reply) :]
        except BlockingIOError:
            import select

            select.select([], [1], [])


def run_lines(
    connection: Connection, lines: "Iterable[str]", show: "Callable[[str, bytes], None]", keep_going: bool, extra: str
) -> int:
    """Returns the exit status: that of the first failure."""
    status = 0
    for line in lines:
        reply = exchange(connection, line, extra)
        show(line, reply)
        status = status or exit_status(reply)
        if (status and not keep_going) or reply.startswith(b'{"success":true,"quit":true'):
            break
        if reply.startswith(b'{"success":true,"event":"following"'):
            return status or _follow(connection, line, show)
    return status


def _follow(connection: Connection, line: str, show: "Callable[[str, bytes], None]") -> int:
    try:
        while not (event := connection.receive()).startswith(b'{"event":"shutdown"'):
            show(line, event)
    except Unreachable as unreachable:
        show(line, unreachable.reply)
        return 1
    show(line, event)
    return 0
