"""`zxrepl-fx cli`: one request, answered in `fx debug cli`'s envelope and with its exit statuses."""

import json
import sys
import time

from zxrepl.api import CommandError
from zxrepl.bridges.fx import requests
from zxrepl.bridges.fx.backend import Backend, Unsuccessful
from zxrepl.bridges.fx.handlers import HANDLERS, breaking, drivers, hangs, looking, moving, system, tracepoints
from zxrepl.bridges.fx.ledger import Ledger
from zxrepl.bridges.fx.requests import Invalid, Request
from zxrepl.bridges.fx.schema import schema
from zxrepl.client import Unreachable
from zxrepl.dap.framing import Json

# Importing a topic binds its handlers.
TOPICS = (breaking, drivers, hangs, looking, moving, system, tracepoints)
_ZXDB_PORT = 15678
_CONNECT_TRIES = 20
# Some events are made by another client and not by the session, so a wait looks up now and then.
_LOOK_UP_SECONDS = 1


def main(argv: list[str]) -> int:
    try:
        request = requests.read(argv)
        if request.command == "schema":
            print(json.dumps(schema(), indent=request.indent))
        elif request.command in ("start", "stop"):
            return _start_or_stop(Backend(), request)
        else:
            print(json.dumps(_answer(Backend(), request)))
    except (Invalid, Unreachable) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


def _start_or_stop(backend: Backend, request: Request) -> int:
    try:
        message = _start(backend, request) if request.command == "start" else _stop(backend)
    except CommandError as error:
        message = "\n".join(filter(None, [error.message, error.hint]))
        print(json.dumps({"success": False, "message": message}), file=sys.stderr)
        return 1
    print(json.dumps({"success": True, "message": message}))
    return 0


def _start(backend: Backend, request: Request) -> str:
    had_daemon, state = backend.has_daemon(), backend.state()
    if state["state"] in ("running", "stopped"):
        return "Connected to existing daemon"
    with backend.ledger() as ledger:
        vars(ledger).update(vars(Ledger(cursor=ledger.cursor)))
    try:
        if request.connect:
            address = f"127.0.0.1:{request.port or _ZXDB_PORT}"
            backend.run("connect", "--adapter zxdb", f"--set tries={_CONNECT_TRIES}", address)
        else:
            backend.run("attach", "--adapter zxdb", f"--set port={request.port}" if request.port else "")
    except CommandError as error:
        if not had_daemon and error.code != "busy":
            backend.run("shutdown")
        raise
    return "Daemon started successfully"


def _stop(backend: Backend) -> str:
    backend.run("shutdown")
    return "Daemon stopped"


def _answer(backend: Backend, request: Request) -> Json:
    if not backend.has_daemon():
        raise Invalid(f"Daemon socket not found at {backend.paths.socket}. `zxrepl-fx cli start` starts it.")
    try:
        if request.ack_seq is not None:
            with backend.ledger() as ledger:
                ledger.history = ledger.after(request.ack_seq)
        if request.command == "wait-for-event":
            return _wait_for_event(backend, request)
        response = _perform(backend, request)
        if request.last_seen_seq is not None:
            with backend.ledger() as ledger:
                response["events"] = ledger.after(request.last_seen_seq)
    except (CommandError, FileNotFoundError) as error:
        raise Invalid(f"Lost the daemon: {error}") from None
    return response


def _response(success: bool, message: str | None = None, body: Json | None = None) -> Json:
    return {"success": success, "message": message, "body": body, "events": None}


def _perform(backend: Backend, request: Request) -> Json:
    try:
        return _response(True, body=HANDLERS[request.command](backend, request))
    except Unsuccessful as failure:
        return _response(False, str(failure))
    except CommandError as error:
        if error.code == "daemon":
            raise
        return _response(False, error.message)  # Its hint would name commands of ours.


def _wait_for_event(backend: Backend, request: Request) -> Json:
    give_up = time.monotonic() + request.timeout
    while True:
        with backend.ledger() as ledger:
            unseen, events = ledger.seq - request.last_seen_seq, ledger.after(request.last_seen_seq)
        if unseen > 0:
            gap = "Warning: Some events were pruned from history" if len(events) < unseen else None
            return _response(True, gap) | {"events": events}
        if (seconds := min(give_up - time.monotonic(), _LOOK_UP_SECONDS)) <= 0:
            return _response(False, "Timed out waiting for event")
        backend.run("events", f"--wait --after {ledger.cursor} --timeout {seconds:f}", quiet=True)
