"""Connecting this process, and those that it starts, to the daemon's socket, without pydevd's fixed waits."""

from __future__ import annotations

import atexit
import functools
import itertools
import os
import socket
import sys
import threading
import time
import types
from typing import Any, Callable

from . import agent, breakpoints, frames, insulation
from .pydevd_names import pydev_log, pydev_monkey, pydevd, pydevd_command_line_handling

_BOOTSTRAP = os.path.join(os.path.dirname(__file__), "bootstrap.py")
_settrace_forked = pydevd.settrace_forked
_log_critical = pydev_log.critical
_threading_globals = vars(threading)  # Taken before `insulation` puts a copy in the module's place.


def start(stream: socket.socket, debugpy_directory: str, hello: Callable[[], dict[str, Any]], *, wait: bool) -> None:
    """With `wait`, this returns when the daemon has set its breakpoints."""
    address = stream.getpeername()
    streams = [stream]

    def connect(debugger: Any, *_: Any) -> None:
        pydevd.time = types.SimpleNamespace(sleep=lambda _: None)
        try:
            debugger.initialize_network(streams[-1])
        finally:
            pydevd.time = time
        # The daemon sees the exit for itself. pydevd would poll for it, and hold it up by half a second.
        debugger.start_auxiliary_daemon_threads = lambda: None
        atexit.unregister(pydevd.stoptrace)
        atexit.register(_stop_tracing, debugger)
        agent.Agent(debugger).send_event("zxrepl.hello", hello())

    def settrace_forked(setup_tracing: bool = True) -> None:
        if agent.current:
            agent.current.abandon()
        if (parents := streams[-1].detach()) >= 0:
            os.close(parents)
        streams[-1] = socket.socket(socket.AF_UNIX)
        _settrace_forked(setup_tracing and streams[-1].connect_ex(address) == 0)

    pydevd.set_global_debugger(None)  # One that has detached may still be winding down.
    pydevd.PyDB.connect = connect
    pydevd.settrace_forked = settrace_forked
    pydev_log.critical = _log_unless_harmless
    pydevd.TIMEOUT_FAST = 0.002
    _route_children(["child", address, debugpy_directory])
    _watch_multiprocessing()
    breakpoints.trace_whole_library()
    pydevd.settrace(
        "zxrepl", port=1, suspend=False, patch_multiprocessing=True, notify_stdin=False, wait_for_ready_to_run=wait
    )
    insulation.insulate_debugger()


def _log_unless_harmless(message: str, *arguments: Any) -> None:
    """At a halt, pydevd complains in the program's output of each thread that is just starting."""
    if not str(message).startswith("thread._ident is None"):
        _log_critical(message, *arguments)


def _stop_tracing(debugger: Any) -> None:
    """Or the tracer would outlast the modules that it uses, and complain in the program's output."""
    debugger.pydb_disposed = True
    if pydevd.PYDEVD_USE_SYS_MONITORING:
        pydevd.pydevd_sys_monitoring.stop_monitoring(all_threads=True)


def _route_children(arguments: list[str]) -> None:
    """pydevd rewrites the command line of each Python child. Have it name our bootstrap, not its own."""

    def with_code(host: Any, port: Any, code: str | bytes, *_: Any) -> str | bytes:
        text = os.fsdecode(code)
        if "multiprocessing.resource_tracker" in text:
            return code
        routed = (
            f"_zxrepl_child = {_BOOTSTRAP!r}; __import__('sys').argv[1:1] = {[*arguments, '--code', text]!r}; "
            "exec(compile(__import__('_io').FileIO(_zxrepl_child).readall(), _zxrepl_child, 'exec'),"
            " {'__name__': '__main__', '__file__': _zxrepl_child})"
        )
        return os.fsencode(routed) if isinstance(code, bytes) else routed

    pydev_monkey._get_python_c_args = with_code
    pydevd_command_line_handling.setup_to_argv = lambda *_, **__: [_BOOTSTRAP, *arguments]


def _watch_multiprocessing() -> None:
    """A `Process` catches the exception that ends it, only to print it. There is no hook but that printing."""
    traceback = sys.modules["traceback"]
    print_exc = traceback.print_exc

    @functools.wraps(print_exc)
    def stop_and_print(*arguments: Any, **options: Any) -> Any:
        if sys._getframe(1).f_globals.get("__name__") == "multiprocessing.process" and (error := sys.exc_info()[1]):
            _stop_at_uncaught(error)
        return print_exc(*arguments, **options)

    vars(traceback)["print_exc"] = stop_and_print


def before_first_line(module: str | None) -> None:
    _threading_globals["_counter"] = itertools.count(1).__next__  # pydevd's threads have used up Thread-1.
    if agent.current and agent.current.wants_entry_stop:
        if module and (package := _package_to_import(module)):
            __import__(package)  # Not under the line-by-line tracing that looks for the first line.
        agent.current.control.stop_at_entry()


def _package_to_import(module: str) -> str | None:
    from importlib.util import find_spec

    spec = find_spec(module)
    return module if spec and spec.submodule_search_locations is not None else None


def _stop_at_uncaught(error: BaseException) -> None:
    frames.blame_program(error)
    if agent.current and agent.current.debugger.break_on_uncaught_exceptions and type(error) is not KeyboardInterrupt:
        agent.current.control.stop_at_exception(error, error.__traceback__, {"postMortem": True})


def after_uncaught(error: BaseException) -> None:
    _stop_at_uncaught(error)
    if agent.current:
        agent.current.debugger.disable_tracing()  # Else pydevd would report it again, as it leaves our frames.
