"""Attaching, detaching, pausing and resuming."""

import contextlib
import shlex

from zxrepl.api import CommandError
from zxrepl.bridges.fx.backend import Backend, unless_unsupported
from zxrepl.bridges.fx.handlers import dap_response, drivers, handles
from zxrepl.bridges.fx.requests import Request
from zxrepl.dap.framing import Json

_AT_ONCE = "--timeout 0"
_STEPS = {"step-in": ("step --libraries", "stepIn"), "next": ("next", "next"), "finish": ("finish", "stepOut")}


@handles("attach")
def attach(backend: Backend, request: Request) -> Json:
    backend.live_state()
    host = drivers.find_host(request) if request.filter is None else None
    wanted = str(host["host_koid"]) if host else request.filter
    options = [
        f"--{name}" for name in ("exact", "weak", "recursive", "job-only") if vars(request)[name.replace("-", "_")]
    ]
    backend.run("attach", *options, "--", shlex.quote(wanted))
    return dap_response("attach") | (drivers.describe_attachment(host, weak=request.weak) if host else {})


@handles("detach")
def detach(backend: Backend, request: Request) -> None:
    leaving = backend.processes() if request.all else [backend.process(request.pid)]
    try:
        for process in leaving:
            backend.run("detach", process.scope)
    except CommandError as error:
        if error.code != "unsupported" or len(leaving) < len(backend.processes()):
            raise
        backend.run("detach")  # Other debuggers leave everything or nothing.
    with backend.ledger() as ledger:
        ledger.add("detached", pid=request.pid, all=bool(request.all))


@handles("pause")
def pause(backend: Backend, request: Request) -> None:
    """It always makes an event, even if the session was stopped already, because a script waits for one."""
    thread = backend.thread(request.thread_id) if request.pid is None else None
    process = thread.process if thread else backend.process(request.pid)
    if not process.is_stopped:
        with backend.ledger() as ledger:
            ledger.is_pausing = True
        try:
            backend.run("pause", f"--thread {thread.number}" if thread else process.scope)
        finally:
            with backend.ledger() as ledger:
                ledger.is_pausing = False
    with backend.ledger() as ledger:
        if thread:
            ledger.add("stopped", reason="pause", thread_id=request.thread_id)
        else:
            process = backend.process(request.pid, fresh=True)
            threads = [each.koid for each in process.threads]
            ledger.add("processStopped", processId=process.koid, name=process.name, threads=threads)


@handles("continue")
def continue_(backend: Backend, request: Request) -> Json:
    thread, alone = backend.thread(request.thread_id), bool(request.single_thread)
    processes, state = backend.processes(), backend.state()
    is_at_a_stop, is_zxdb = state["state"] == "stopped", state["adapter"] == "zxdb"
    if not alone:
        # While one process is in a step, another may be paused without being the session's stop.
        scopes = [""] if is_at_a_stop else [each.scope for each in processes if each.is_stopped]
        if is_zxdb:
            with unless_unsupported():
                backend.dap("zxdb.ReleaseLeftBehind", {})
        for scope in scopes:
            backend.run("continue", scope, _AT_ONCE)
    elif is_at_a_stop and thread.process.is_stopped:
        backend.run("continue", f"--thread {thread.number} --single-thread", _AT_ONCE)
    elif is_zxdb:
        # It may be stopped all the same: since before we connected, or left behind by `--single-thread`.
        with contextlib.suppress(CommandError):
            backend.dap("continue", {"threadId": thread.koid, "singleThread": True}, thread.process, quiet=False)
    return dap_response("continue", {"allThreadsContinued": not alone})


@handles(*_STEPS)
def step(backend: Backend, request: Request) -> Json:
    """zxdb moves only that thread, so do likewise where the debugger can."""
    verb, dap_command = _STEPS[request.command]
    scope = backend.thread(request.thread_id).scope(0)
    with unless_unsupported():
        backend.run(verb, scope, "--single-thread", _AT_ONCE)
        return dap_response(dap_command)
    backend.run(verb, scope, _AT_ONCE)
    return dap_response(dap_command)
