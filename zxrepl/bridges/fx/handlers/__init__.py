"""Each command of `fx debug cli`, in terms of ours."""

from collections.abc import Callable
from typing import TypeVar

from zxrepl.bridges.fx.backend import Backend
from zxrepl.bridges.fx.requests import Request
from zxrepl.dap.framing import Json

Handler = Callable[[Backend, Request], Json | None]  # gives the `body`
_Handler = TypeVar("_Handler", bound=Handler)
HANDLERS: dict[str, Handler] = {}


def handles(*names: str) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def dap_response(command: str, body: Json | None = None) -> Json:
    """Where `fx debug cli` passes on zxdb's whole response. One of our commands may take several requests."""
    return {"seq": 0, "type": "response", "request_seq": 0, "success": True, "command": command, "body": body}
