"""Stops as JSON, for a reproducer. What is read back comes from a stranger, so each field is checked."""

from typing import Any, TypeVar, cast

from zxrepl.dap.framing import Json
from zxrepl.engine.outside import Outside
from zxrepl.engine.past import Recording
from zxrepl.engine.processes import Process, Thread
from zxrepl.engine.sources import Sources
from zxrepl.engine.stops import Frame, Stack, Stop, Value
from zxrepl.language.errors import Failure
from zxrepl.language.replies import Raised, RunReport

_Field = TypeVar("_Field")
_DEEPEST = 100
# Each table has the fields that are stored as they are. Their names are part of the file format.
_VALUE = {"name": str, "text": str, "type": str, "role": str, "total": int, "items": int, "whole_text": str}
_FRAME: dict[str, type] = {"address": str, "origin": str}
_ENDING = {"exit_code": int, "signal": str, "output": str, "note": str}
_STOP = {
    "number": int,
    "run": int,
    "frame": int,
    "breakpoint": int,
    "test": str,
    "output": str,
    **dict.fromkeys(("post_mortem", "blocked", "names_process", "ends_finish", "is_captured"), bool),
}


def write_stop(stop: Stop) -> Json:
    threads = [_write_thread(thread, stop) for thread in stop.threads]
    described = {"reason": stop.reason, "thread": stop.thread.id, "exception": stop.exception, "notes": stop.notes}
    return _known({**_fields_of(stop, _STOP), **described, "threads": threads})


def _write_thread(thread: Thread, stop: Stop) -> Json:
    described: Json = {"id": thread.id, "name": thread.name, "state": stop.threads[thread]}
    described |= {"native_id": thread.native_id, "process": thread.process.number, "program": thread.process.name}
    if stack := stop.stacks.get(thread.id):
        described |= {"frames": [_write_frame(frame) for frame in stack.frames], "total": stack.total}
    return _known(described)


def _write_frame(frame: Frame) -> Json:
    place = {"function": frame.function, "path": frame.path, "line": frame.line, "is_own": frame.is_own}
    scopes = [_write_value(scope) for scope in frame.scopes or []]
    seen = {
        "scopes": scopes,
        "has_locals": frame.locals is not None,
        "evaluated": [_write_value(value) for value in frame.evaluated.values()] or None,
    }
    return _known({**place, **_fields_of(frame, _FRAME), **seen})


def _write_value(value: Value, depth: int = 0) -> Json:
    children = value.children.items() if depth < _DEEPEST else ()
    seen = {str(position): _write_value(child, depth + 1) for position, child in children}
    more = {"opens": bool(value.handle), "is_cut": bool(value.text_handle), "children": seen or None}
    return _known({**_fields_of(value, _VALUE), **more})


def _fields_of(owner: object, table: dict[str, type]) -> Json:
    return {name: getattr(owner, name) for name in table}


def _known(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None and value is not False and value != []}


def read_recording(outside: Outside, path: str, stored: Json) -> Recording:
    try:
        sources: dict[int, Sources] = {}
        for each in stored["sources"]:
            sources.setdefault(each["run"], Sources(None)).texts[_as(str, each["path"])] = each["text"]
        stops = [_read_stop(outside, each) for each in stored["stops"]]
        for previous, stop in zip([None, *stops], stops, strict=False):
            stop.sources = sources.get(stop.run) or Sources(None)
            stop.follow(previous)
        ending = None if stored["ending"] is None else {"state": "exited", **_read_fields(stored["ending"], _ENDING)}
        return Recording(path, _as(str, stored["directory"]), stops, cast(RunReport | None, ending), stored["output"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Failure("bad_file", f"{path} is corrupt: a recorded stop makes no sense ({error!r:.200}).") from None


def _read_stop(outside: Outside, stored: Json) -> Stop:
    processes: dict[int, Process] = {}
    threads: dict[int, Thread] = {}
    for each in stored["threads"]:
        number, name = _as(int, each["process"]), _as(str, each["program"])
        process = processes.setdefault(number, Process(outside, 0, number, name, None, {}))
        threads[each["id"]] = Thread(_as(int, each["id"]), _as(int, each["native_id"]), process, _as(str, each["name"]))
    stop = Stop(threads[stored["thread"]], cast(Any, _as(str, stored["reason"])), **_read_fields(stored, _STOP))
    if stop.frame < 0:
        raise ValueError("its frame is negative")
    stop.notes = [_as(str, note) for note in stored.get("notes", [])]
    if "exception" in stored:
        stop.exception = cast(Raised, _read_fields(stored["exception"], dict.fromkeys(Raised.__annotations__, str)))
    for each in stored["threads"]:
        thread = threads[each["id"]]
        stop.threads[thread] = cast(Any, _as(str, each["state"]))
        if "frames" in each or "total" in each:
            frames = [_read_frame(thread, index, frame) for index, frame in enumerate(each.get("frames", []))]
            stop.stacks[thread.id] = Stack(frames, **_read_fields(each, {"total": int}))
    return stop


def _read_frame(thread: Thread, index: int, stored: Json) -> Frame:
    place: Json = {"path": None, "line": None, **_read_fields(stored, {"path": str, "line": int, **_FRAME})}
    frame = Frame(thread, index, _as(str, stored["function"]), is_own=bool(stored.get("is_own")), **place)
    if "scopes" in stored or "has_locals" in stored:
        frame.scopes = [_read_value(each) for each in stored.get("scopes", [])]
    if "has_locals" in stored:
        frame.gather_locals()
    frame.evaluated = {value.name: value for value in map(_read_value, stored.get("evaluated", []))}
    return frame


def _read_value(stored: Json, depth: int = 0) -> Value:
    if depth > _DEEPEST:
        raise ValueError("a value is nested too deeply")
    value = Value(**_read_fields(stored, _VALUE), handle="opens" in stored, text_handle="is_cut" in stored)
    value.children = {int(at): _read_value(child, depth + 1) for at, child in stored.get("children", {}).items()}
    return value


def _read_fields(stored: Json, table: dict[str, type]) -> Json:
    return {name: _as(kind, stored[name]) for name, kind in table.items() if name in stored}


def _as(kind: type[_Field], value: Any) -> _Field:
    if type(value) is not kind:
        raise TypeError(f"{value!r:.40} is not of type {kind.__name__}")
    return value
