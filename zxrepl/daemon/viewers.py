"""Open reproducers. Each is explored in a session of its own, so none of it reaches this session's journal."""

from collections.abc import Callable

from zxrepl.commands.dispatch import Dispatcher
from zxrepl.dap.framing import Json
from zxrepl.engine.outside import Outside, World
from zxrepl.engine.session import Session
from zxrepl.journal.writer import Journal
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.requests import Request
from zxrepl.language.spec import Effect

_LEAVE_A_REPRODUCER = frozenset({"reproducer close", "launch", "attach", "connect"})
_ALWAYS_LIVE = frozenset({"kill", "detach", "events", "wait-for-event"})


class Viewers:
    def __init__(self, live: Dispatcher, world: World) -> None:
        self._live = live
        self._world = world
        self._by_client: dict[str, Dispatcher] = {}

    def submit(self, request: Request, respond: Callable[[Json], None]) -> Callable[[], None]:
        """Pass a request to its client's reproducer, or else to the live session. Returns what abandons it."""
        viewer = self._by_client.get(request.client)
        name = _command_name(request) if viewer or "reproducer" in request.text else None
        if name == "reproducer open":
            chosen = viewer or self._new_viewer()
        else:
            chosen = self._live if not viewer or name in (None, *_LEAVE_A_REPRODUCER, *_ALWAYS_LIVE) else viewer

        def finish(reply: Json) -> None:
            if reply["success"] and name in ("reproducer open", *_LEAVE_A_REPRODUCER):
                self._by_client.pop(request.client, None)
            if reply["success"] and name == "reproducer open":
                self._by_client[request.client] = chosen
                if len(self._by_client) > limits.OPEN_REPRODUCERS:
                    del self._by_client[next(iter(self._by_client))]
            respond(reply)

        number = chosen.submit(request, (request.env or {}).get("HOME"), finish)
        return lambda: chosen.abandon(number)

    def _new_viewer(self) -> Dispatcher:
        session = Session(Outside(self._world, Journal()))
        session.events = self._live.session.events
        return Dispatcher(session)


def _command_name(request: Request) -> str | None:
    """None for a command that touches the host, which means the same anywhere; empty for a malformed one."""
    try:
        command = request.parse().command
    except Failure:
        return ""
    return None if command.effect is Effect.HOST else command.name
