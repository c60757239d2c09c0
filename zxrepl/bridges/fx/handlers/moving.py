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
    is_of_thread = request.pid is None
    scope = (
        f"--thread {backend.thread(request.thread_id).number}" if is_of_thread else backend.process(request.pid).scope
    )
    with backend.ledger() as ledger:
        ledger.is_pausing = True
    try:
        backend.run("pause", scope)
    finally:
        with backend.ledger() as ledger:
            ledger.is_pausing = False
    with backend.ledger() as ledger:
        if is_of_thread:
            ledger.add("stopped", reason="pause", thread_id=request.thread_id)
        else:
            process = backend.process(request.pid, fresh=True)
            threads = [each.koid for each in process.threads]
            ledger.add("processStopped", processId=process.koid, name=process.name, threads=threads)


@handles("continue")
def continue_(backend: Backend, request: Request) -> Json:
    thread, alone = backend.thread(request.thread_id), bool(request.single_thread)
    state = backend.state()
    if state["state"] == "stopped" and (thread.process.is_stopped or not alone):
        backend.run("continue", f"--thread {thread.number} --single-thread" * alone, _AT_ONCE)
    elif state["adapter"] == "zxdb":
        # It may be stopped all the same: since before we connected, or left behind by `--single-thread`.
        arguments = {"threadId": thread.koid, **({"singleThread": True} if alone else {})}
        with contextlib.suppress(CommandError):
            backend.dap("continue", arguments, thread.process, quiet=False)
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
