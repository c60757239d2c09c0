"""The state of the session, threads, stacks and values."""

import itertools

from zxrepl.bridges.fx.backend import Backend, Process, Thread, Unsuccessful, unless_unsupported
from zxrepl.bridges.fx.handlers import breaking, handles
from zxrepl.bridges.fx.requests import Request
from zxrepl.bridges.fx.table import PROTOCOL_VERSION
from zxrepl.dap.framing import Json

_EVERY_VARIABLE = "--count 1000000"


@handles("hello")
def hello(backend: Backend, request: Request) -> Json:
    if request.version != PROTOCOL_VERSION:
        raise Unsuccessful(f"Protocol version mismatch: the client has {request.version}, and we {PROTOCOL_VERSION}.")
    return {"protocol_version": PROTOCOL_VERSION}


@handles("get-state")
def get_state(backend: Backend, request: Request) -> Json:
    processes = backend.processes(fresh=True)
    with backend.ledger() as ledger:
        placed = {**breaking.summary(backend), "tracepoints": ledger.tracepoints}
    return {
        "threads": [{"thread_id": each.koid, "name": each.name} for process in processes for each in process.threads],
        "processes": {str(each.koid): each.name for each in processes},
        **{kind: listed or None for kind, listed in placed.items()},
    }


@handles("threads")
def threads(backend: Backend, request: Request) -> Json:
    everyone = [thread for process in backend.processes(fresh=True) for thread in process.threads]
    return {
        "threads": [{"thread_id": each.koid, "name": each.name, "process_id": each.process.koid} for each in everyone]
    }


@handles("stack-trace")
def stack_trace(backend: Backend, request: Request) -> Json:
    how = {"remoteUnwind": request.force_remote_unwind, "unwinder": request.unwinder}

    def stack_of(thread: Thread) -> Json:
        frames = frames_of(backend, thread, **{key: value for key, value in how.items() if value})
        return {"thread_id": thread.koid, "stack_frames": described(frames, request.raw), "total_frames": len(frames)}

    if request.pid is None:
        return stack_of(backend.stopped_thread(request.thread_id))
    process = backend.stopped_process(request.pid)
    return {"process_id": process.koid, "stacks": [stack_of(each) for each in process.threads]}


def frames_of(backend: Backend, thread: Thread, **how: object) -> list[Json]:
    """As the debugger gives them, since our own `stack` has no columns, hints or trust."""
    frames: list[Json] = backend.dap("stackTrace", {"threadId": thread.koid, **how}, thread.process)["stackFrames"]
    return frames


def described(frames: list[Json], raw: bool) -> list[Json]:
    def label(frame: Json) -> str | None:
        return None if raw or frame["presentation_hint"] != "subtle" else (frame["source"] or {}).get("origin")

    plain = [
        {
            "frame_index": index,
            **{key: frame.get(key) for key in ("name", "line", "column", "source")},
            "presentation_hint": frame.get("presentationHint"),
            "trust": frame.get("trust"),
        }
        for index, frame in enumerate(frames)
    ]
    shown = []
    for origin, group in itertools.groupby(plain, label):
        first, *rest = group
        if origin and rest:
            shown.append(first | {"name": f"{first['frame_index']}…{rest[-1]['frame_index']} «{origin}» (-r expands)"})
        else:
            shown += [first, *rest]
    return shown


@handles("variables")
def variables(backend: Backend, request: Request) -> Json:
    scopes = backend.read("scopes", backend.stopped_thread(request.thread_id).scope(request.frame_index))["scopes"]
    refs = [each["ref"] for wanted in ("local", "arg") for each in scopes if each["name"].lower().startswith(wanted)]
    found = [each for ref in refs for each in backend.read("variables", str(ref), _EVERY_VARIABLE)["variables"]]
    return {
        "variables": [{"name": each["name"], "value": _text(backend, each), "type": each.get("type")} for each in found]
    }


def _text(backend: Backend, value: Json) -> str:
    """A list holds only the start of a long value, and a command for the rest."""
    if not value.get("more", "").startswith("value "):
        return str(value["value"])
    return str(backend.read("value", value["more"].split()[1])["text"])


@handles("evaluate")
def evaluate(backend: Backend, request: Request) -> Json:
    scope = backend.stopped_thread(request.thread_id).scope(request.frame_index)
    value = backend.read("print", scope, "--", request.expression, quiet=False)
    return {"result": value["value"], "type": value.get("type")}


@handles("console")
def console(backend: Backend, request: Request) -> Json:
    backend.live_state()
    scope = "" if request.thread_id is None else backend.stopped_thread(request.thread_id).scope(request.frame_index)
    return {"output": backend.read("raw", scope, "--", request.input, quiet=False)["output"]}


@handles("async-backtrace")
def async_backtrace(backend: Backend, request: Request) -> Json:
    process = backend.stopped_process(request.pid)
    return {"process_id": process.koid, "tasks": tasks_of(backend, process)}


def tasks_of(backend: Backend, process: Process) -> list[Json]:
    def converted(tasks: list[Json]) -> list[Json]:
        return [
            {
                **{key: task.get(key) for key in ("id", "name", "file", "line")},
                "children": converted(task.get("children", [])),
            }
            for task in tasks
            for _ in range(task.get("count", 1))
        ]

    if backend.state()["adapter"] == "zxdb":
        with unless_unsupported():  # This way keeps the ids, which our own command has no use for.
            answers = [backend.dap("zxdb.AsyncBacktrace", {"threadId": each.koid}, process) for each in process.threads]
            return converted([task for answer in answers for task in answer.get("tasks", [])])
    answers = [backend.read("async-backtrace", f"--thread {each.number}") for each in process.threads]
    return converted([task for answer in answers for task in answer["tasks"]])
