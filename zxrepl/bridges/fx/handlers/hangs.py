"""`diagnose-hang`: one short pause, and what every thread was waiting for."""

import contextlib
import time
from collections import Counter

from zxrepl.api import CommandError
from zxrepl.bridges.fx.backend import Backend, Thread, Unsuccessful
from zxrepl.bridges.fx.handlers import handles, looking, system
from zxrepl.bridges.fx.requests import Request
from zxrepl.dap.framing import Json

_TOP_FRAMES = 5
# By a part of the name of the call that blocks.
_WAITS = {
    "channel_call": ("channel_call", "waits for the reply to a synchronous FIDL call"),
    "futex_wait": ("futex_wait", "waits for a lock or a condition"),
    "interrupt_wait": ("interrupt_wait", "waits for an interrupt"),
    "port_wait": ("port_wait", "waits for work on a port"),
    "object_wait": ("object_wait", "waits for a signal on an object"),
    "nanosleep": ("sleep", "sleeps"),
}
_BUSY = "running", "is not in a known wait"


@handles("diagnose-hang")
def diagnose_hang(backend: Backend, request: Request) -> Json:
    before = backend.process(request.pid)
    resumes = not (before.is_stopped or request.no_auto_resume or request.auto_resume is False)
    began, tasks, output = time.monotonic(), [], None
    process = backend.stopped_process(before.koid)
    try:
        threads = [_diagnose(backend, thread) for thread in process.threads]
        with contextlib.suppress(CommandError):
            tasks = looking.tasks_of(backend, process)
    finally:
        # What stopped it may have been a breakpoint or a fault, which is not ours to pass over.
        state = backend.state()
        is_own_stop = state.get("thread") in [each.number for each in process.threads]
        resumes = resumes and not (is_own_stop and state["reason"] != "pause")
        if resumes:
            backend.run("continue", process.scope, "--timeout 0")
    dwell_ms = round((time.monotonic() - began) * 1000)
    with contextlib.suppress(CommandError, Unsuccessful):
        output = system.console_of(backend, process)("handle")
    counts = Counter(each["classification"] for each in threads)
    return {
        "pid": process.koid,
        "dwell_ms": dwell_ms,
        "auto_resumed": resumes,
        "summary": [f"{kind}: {count} of {len(threads)} threads" for kind, count in counts.most_common()],
        "threads": threads,
        "async_tasks": tasks,
        **dict.fromkeys(("interrupt_handles", "channel_handles", "port_handles")),
        "output": output,
    }


def _diagnose(backend: Backend, thread: Thread) -> Json:
    frames = looking.described(looking.frames_of(backend, thread)[:_TOP_FRAMES], raw=True)
    waits = ((each["name"], wait) for each in frames for call, wait in _WAITS.items() if call in each["name"])
    symbol, (classification, meaning) = next(waits, (None, _BUSY))
    return {
        "thread_id": thread.koid,
        "name": thread.name,
        "classification": classification,
        "blocking_symbol": symbol,
        "summary": f"Thread {thread.koid} {meaning}.",
        "top_frames": frames,
    }
