"""Breakpoints and watchpoints. They are the session's own, so a prompt that has joined it sees them."""

import os
import shlex

from zxrepl.bridges.fx.backend import Backend, Unsuccessful
from zxrepl.bridges.fx.handlers import handles
from zxrepl.bridges.fx.requests import Request
from zxrepl.dap.framing import Json


def _listed(backend: Backend) -> list[Json]:
    return [each for each in backend.read("breakpoints")["breakpoints"] if each.get("enabled", True)]


def _path(breakpoint: Json) -> str | None:
    return None if breakpoint.keys() & {"function", "watch"} else os.path.abspath(breakpoint["file"])


def _line(breakpoint: Json) -> int | None:
    return breakpoint.get("requested_line", breakpoint.get("line"))


def _as_dap(breakpoints: list[Json]) -> list[Json]:
    return [
        {
            **{key: each[key] for key in ("id", "verified", "line", "message") if key in each},
            **({"source": {"path": os.path.abspath(each["file"])}} if "file" in each else {}),
        }
        for each in breakpoints
    ]


def _delete(backend: Backend, doomed: list[Json]) -> None:
    if doomed:
        backend.run("delete", *(str(each["id"]) for each in doomed))


def summary(backend: Backend) -> Json:
    """For `get-state`."""
    listed = _listed(backend)
    lines: dict[str, list[int | None]] = {}
    for each in sorted(listed, key=lambda each: _line(each) or 0):
        if path := _path(each):
            lines.setdefault(path, []).append(_line(each))
    watchpoints = {
        each["native_id"]: {
            "data_id": each["native_id"],
            "expression": each["watch"],
            "access_type": "readWrite" if each.get("reads") else "write",
            "condition": each.get("condition"),
            "hit_condition": str(each["hit"]) if "hit" in each else None,
        }
        for each in listed
        if "watch" in each
    }
    functions = [each["function"] for each in listed if "function" in each]
    return {"breakpoints": lines, "function_breakpoints": functions, "watchpoints": watchpoints}


def absolute_file(request: Request) -> str:
    if not os.path.isabs(request.file):
        raise Unsuccessful(f"`file` must be an absolute path, and {request.file} is not.")
    return os.path.normpath(str(request.file))


@handles("break")
def break_(backend: Backend, request: Request) -> Json:
    """There is one breakpoint to a place, so a new condition replaces the old."""
    backend.live_state()
    path = request.file and absolute_file(request)

    def is_alike(each: Json) -> bool:
        own = _path(each)
        return os.path.realpath(own) == os.path.realpath(path) if own and path else "function" in each and not path

    def is_there(each: Json) -> bool:
        return is_alike(each) and (_line(each) == request.line if path else each["function"] == request.function)

    kept = None
    if not request.delete:
        place = shlex.quote(f"{path}:{request.line}" if path else request.function)
        kept = backend.run("break", place, f"if {request.condition}" if request.condition else "")["id"]
    _delete(backend, [each for each in _listed(backend) if is_there(each) and each["id"] != kept])
    return {"breakpoints": _as_dap(sorted(filter(is_alike, _listed(backend)), key=lambda each: _line(each) or 0))}


@handles("watch")
def watch(backend: Backend, request: Request) -> Json:
    def watches() -> list[Json]:
        return [each for each in _listed(backend) if "watch" in each]

    backend.live_state()
    data_id, description = request.name, None
    if request.clear or request.delete:
        doomed = [each for each in watches() if request.clear or each["native_id"] == data_id]
        if not (doomed or request.clear):
            raise Unsuccessful(f"There is no watchpoint {data_id}. `get-state` lists their data ids.")
    else:
        made = backend.run(
            "watch",
            backend.stopped_thread(request.thread_id).scope(request.frame_index),
            "--reads" * (request.access_type == "readWrite"),
            f"--if {shlex.quote(request.condition)}" if request.condition else "",
            f"--hit {shlex.quote(request.hit_condition)}" if request.hit_condition else "",
            *("--", request.name),
        )
        data_id, description = made["native_id"], made["watch"]
        doomed = [each for each in watches() if each["native_id"] == data_id and each["id"] != made["id"]]
    _delete(backend, doomed)
    return {"dataId": data_id, "description": description, "breakpoints": _as_dap(watches())}
