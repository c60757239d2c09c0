"""Tracepoints. zxdb takes only the whole set at once and cannot list it, so the ledger keeps it."""

import re

from zxrepl.bridges.fx.backend import Backend, Unsuccessful
from zxrepl.bridges.fx.handlers import breaking, handles, looking
from zxrepl.bridges.fx.ledger import Ledger, progress_of
from zxrepl.bridges.fx.requests import Request
from zxrepl.dap.framing import Json

_CAPTURES = ("frame", "backtrace", "locals", "registers")
_PLACE = ("file", "line", "function", "watch")
_SETTINGS = ("condition", "max_hits", "max_matching_frames", "size")
_ADDRESS = re.compile(r"0[xX][0-9a-fA-F]{1,16}")


@handles("tracepoint")
def tracepoint(backend: Backend, request: Request) -> Json:
    if backend.live_state()["adapter"] != "zxdb":
        raise Unsuccessful("Only zxdb has tracepoints. zxrepl's own `trace` works with any debugger.")
    enabled = request.enabled if request.enabled is not None else request.enable or (False if request.disable else None)
    request.file = request.file and breaking.absolute_file(request)
    is_new = not (request.list_all or request.clear or request.delete) and enabled is None
    new = _from_request(backend, request) if is_new else None
    with backend.ledger() as ledger:
        if new:
            _add(backend, ledger, new, request.tracepoint_id)
        elif request.clear:
            _send(backend, ledger, [])
        elif request.delete:
            doomed = _find(ledger, request)
            _send(backend, ledger, [each for each in ledger.tracepoints if each is not doomed])
        elif enabled is not None:
            switched = _find(ledger, request)
            switched |= {"enabled": enabled, "auto_disabled": False}
            _send(backend, ledger, ledger.tracepoints, armed=switched if enabled else None)
        return {"tracepoints": ledger.tracepoints}


def _from_request(backend: Backend, request: Request) -> Json:
    fields = vars(request)
    wanted = {*(request.capture or ["frame"]), *(name for name in _CAPTURES if fields.get(name))}
    wanted |= {"backtrace"} if request.raw_backtrace else set()
    return {
        "location": request.function
        or (f"watch:{request.watch}" if request.watch else f"{request.file}:{request.line}"),
        **{name: fields[name] for name in (*_PLACE, *_SETTINGS)},
        "data_id": _data_id(backend, request) if request.watch and not _ADDRESS.fullmatch(request.watch) else None,
        "access_type": request.access_type if request.watch else None,
        "expressions": request.expressions or [],
        "capture": [name for name in _CAPTURES if name in wanted],
        "raw_backtrace": bool(request.raw_backtrace),
        "enabled": True,
        "auto_disabled": False,
    }


def _data_id(backend: Backend, request: Request) -> str:
    if request.thread_id is None:
        raise Unsuccessful("Watching an expression needs `thread_id`.")
    thread = backend.stopped_thread(request.thread_id)
    frames = looking.frames_of(backend, thread)
    if request.frame_index >= len(frames):
        raise Unsuccessful(f"Thread {thread.koid} has no frame {request.frame_index}.")
    asked = {"name": request.watch, "frameId": frames[request.frame_index]["id"]}
    found = backend.dap("dataBreakpointInfo", asked, thread.process)
    if not found.get("dataId"):
        raise Unsuccessful(f"{request.watch} cannot be watched: {found.get('description', 'it has no address')}")
    return str(found["dataId"])


def _find(ledger: Ledger, request: Request) -> Json:
    wanted = {"id": request.tracepoint_id} if request.tracepoint_id else {name: vars(request)[name] for name in _PLACE}
    found = [each for each in ledger.tracepoints if wanted.items() <= each.items()]
    if len(found) != 1:
        raise Unsuccessful("Several tracepoints match, so give --id." if found else "There is no such tracepoint.")
    return found[0]


def _add(backend: Backend, ledger: Ledger, new: Json, number: int | None) -> None:
    """It replaces the one at its place, or the one with its id."""
    before = ledger.tracepoints
    twin = next((each["id"] for each in before if all(each[key] == new[key] for key in (*_PLACE, "data_id"))), None)
    if twin and number not in (None, twin):
        raise Unsuccessful(f"Tracepoint {twin} is at {new['location']} already.")
    new = {"id": number or twin or ledger.last_tracepoint + 1, **new}
    others = [each for each in before if each["id"] != new["id"]]
    _send(backend, ledger, sorted([*others, new], key=lambda each: each["id"]), armed=new)
    if new["message"] and not new["verified"]:
        _send(backend, ledger, before)
        raise Unsuccessful(new["message"])
    ledger.last_tracepoint = max(ledger.last_tracepoint, new["id"])


def _send(backend: Backend, ledger: Ledger, tracepoints: list[Json], armed: Json | None = None) -> None:
    wanted = [_for_zxdb(each, is_armed=each is armed) for each in tracepoints]
    answer = backend.dap("zxdb.SetTracepoints", {"tracepoints": wanted}, quiet=False)
    answers = {each.get("id"): each for each in answer.get("tracepoints", [])}
    for each in tracepoints:
        told = answers.get(each["id"], {})
        each |= {"verified": bool(told.get("verified")), "message": told.get("message"), **progress_of(each, told)}
    ledger.tracepoints = tracepoints


def _for_zxdb(tracepoint: Json, *, is_armed: bool) -> Json:
    def known(**fields: object) -> Json:
        return {name: value for name, value in fields.items() if value is not None}

    data = tracepoint["watch"] and known(
        dataId=tracepoint["data_id"],
        address=None if tracepoint["data_id"] else int(tracepoint["watch"], 16),
        byteSize=tracepoint["size"],
        accessType=tracepoint["access_type"],
    )
    is_switched_off = not (tracepoint["enabled"] or tracepoint["auto_disabled"])
    return known(
        **{name: tracepoint[name] for name in ("id", "file", "line", "function", "condition", "expressions")},
        **{name: name in tracepoint["capture"] for name in _CAPTURES},
        watch=data,
        rawBacktrace=tracepoint["raw_backtrace"],
        maxHits=tracepoint["max_hits"],
        maxMatchingFrames=tracepoint["max_matching_frames"],
        # Left out otherwise, or one that has just used up its hits would be switched on again.
        enabled=True if is_armed else False if is_switched_off else None,
    )
