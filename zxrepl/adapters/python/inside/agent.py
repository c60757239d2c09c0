"""Stands between the socket and pydevd: answers some requests itself, and passes on the rest."""

from __future__ import annotations

import bisect
import itertools
import json
import os
import socket
import sys
import threading
from typing import Any, Callable

from . import breakpoints, tracers
from .control import Control, Json
from .inspection import Inspection, modules
from .jobs import Interrupted, Job, Refusal, explain
from .pydevd_names import NetCommand, PyDevJsonCommandProcessor, commands, get_thread_id, program_threads, pydevd
from .steps import Step
from .values import Speller

current: Agent | None = None


def install_in_running_debugger() -> None:
    debugger = pydevd.get_global_debugger()
    if debugger.writer.sock.family != socket.AF_UNIX:
        # pydevd writes a header and a body separately, and the body would wait 40 ms for the header's acknowledgement.
        debugger.writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    breakpoints.trace_whole_library()
    debugger.clear_dont_trace_start_end_patterns_caches()
    Agent(debugger)


def _stop_in_caller(*arguments: Any, **options: Any) -> Any:
    """`breakpoint()` stops on its own line, on every Python, as it does in pdb from 3.13 on."""
    if current is None or os.environ.get("PYTHONBREAKPOINT"):
        return sys.__breakpointhook__(*arguments, **options)
    return current.control.stop_in(sys._getframe(1))


class Agent:
    def __init__(self, debugger: Any) -> None:
        global current
        current = self
        self.debugger = debugger
        self.control = Control(debugger, self._announce)
        self.wants_entry_stop = False
        self._inspection = Inspection(self.control)
        self._mender = tracers.mend(debugger, self.control)
        self._jobs: dict[int, Job] = {}
        self._spellers: dict[int, Speller] = {}
        self._numbers = itertools.count(1)
        self._threads: dict[str, tuple[int, threading.Thread]] = {}
        self._pass_on = debugger.reader.process_net_command_json
        self._overrides: dict[str, Any] = {
            "set_suspend": self.control.set_suspend,
            "do_wait_suspend": self.control.do_wait_suspend,
            "handle_breakpoint_condition": breakpoints.condition_holds,
            # We learn of a new process when it connects. pydevd would hold up an `exec` for 5 s to tell us.
            "send_process_about_to_be_replaced": lambda: None,
            "notify_thread_created": self._thread_started,
            "notify_thread_not_alive": self._thread_ended,
            "dispose_and_kill_all_pydevd_threads": self._dispose,
        }
        vars(debugger).update(self._overrides)
        debugger.reader.process_net_command_json = self._receive
        self._number(threading.main_thread())
        sys.breakpointhook = _stop_in_caller

    def _uninstall(self) -> None:
        global current
        current = None
        self.debugger.reader.process_net_command_json = self._pass_on
        self.debugger.breakpoints.clear()
        self.control.release_all()
        self._mender.remove()
        for name in self._overrides:
            vars(self.debugger).pop(name, None)

    def abandon(self) -> None:
        """In a forked child, where none of the debugger's threads exists, and any lock may be held."""
        global current
        current, self.debugger.pydb_disposed = None, True
        self._mender.remove()

    def _dispose(self, *arguments: Any, **options: Any) -> None:
        self._uninstall()
        self.debugger.dispose_and_kill_all_pydevd_threads(*arguments, **options)

    def send_event(self, event: str, body: Json) -> None:
        self._send({"type": "event", "event": event, "body": body})

    def _send(self, message: Json) -> None:
        self.debugger.writer.add_command(NetCommand(commands.CMD_RETURN, 0, message, is_json=True))

    def _respond(self, request: Json, body: Json | None, error: BaseException | None = None) -> None:
        response = {"type": "response", "request_seq": request["seq"], "command": request["command"]}
        outcome = {"success": False, "message": explain(error)} if error else {"success": True}
        self._send({**response, **outcome, "body": body or {}})

    def _receive(self, debugger: Any, contents: bytes, *rest: Any) -> None:
        request = json.loads(contents)
        command = request.get("command", "")
        handler = getattr(self, f"_on_{command.replace('.', '_')}", None)
        try:
            if handler:
                body = handler(request, request.setdefault("arguments", {}))
                if body is not None:
                    self._respond(request, body)
            elif hasattr(PyDevJsonCommandProcessor, f"on_{command.lower()}_request"):
                self._pass_on(debugger, contents, *rest)
            else:
                raise Refusal(f"debugpy has no request `{command}`.")
        except Exception as error:
            self._respond(request, None, error)

    def _forward(self, request: Json, *, respond: bool = True) -> None:
        self._pass_on(self.debugger, json.dumps(request).encode(), respond)

    def _number(self, thread: threading.Thread) -> int:
        key = get_thread_id(thread)
        if key not in self._threads:
            self._threads[key] = next(self._numbers), thread
        return self._threads[key][0]

    def _thread(self, arguments: Json) -> threading.Thread:
        # The stock adapter, where there is one, sends "*" for the thread of a `pause` or a `continue`.
        if arguments.get("threadId") == "*":
            return threading.main_thread()
        for number, thread in list(self._threads.values()):
            if number == arguments.get("threadId"):
                return thread
        raise Refusal("That thread has ended.")

    def _thread_started(self, key: str, thread: threading.Thread, use_lock: bool = True) -> None:
        pydevd.PyDB.notify_thread_created(self.debugger, key, thread, use_lock)
        if key not in self._threads:
            self.send_event("thread", {"reason": "started", "threadId": self._number(thread), "name": thread.name})
            self.control.thread_started(thread)

    def _thread_ended(self, key: str, use_lock: bool = True) -> None:
        pydevd.PyDB.notify_thread_not_alive(self.debugger, key, use_lock)
        # The main thread passes for dead while it waits for the others to end.
        if key in self._threads and self._threads[key][1] is not threading.main_thread():
            number, thread = self._threads.pop(key)
            self.send_event("thread", {"reason": "exited", "threadId": number, "name": thread.name})
            self.control.thread_ended(thread)

    def _announce(self, thread: threading.Thread, stop: Json) -> None:
        self.send_event("stopped", {**stop, "threadId": self._number(thread), "allThreadsStopped": True})

    def _on_launch(self, request: Json, arguments: Json) -> None:
        self.wants_entry_stop = arguments.pop("stopOnEntry", False)
        self._forward(request)

    def _on_configurationDone(self, request: Json, arguments: Json) -> None:
        for thread in (threading.main_thread(), *program_threads()):
            self.send_event("thread", {"reason": "started", "threadId": self._number(thread), "name": thread.name})
        self._forward(request)

    def _on_disconnect(self, request: Json, arguments: Json) -> None:
        self._forward(request)
        if not arguments.get("terminateDebuggee"):
            self._uninstall()

    def _on_setBreakpoints(self, request: Json, arguments: Json) -> Json | None:
        path, wanted = arguments["source"]["path"], arguments["breakpoints"]
        if breakpoints.is_untraceable(path):
            return {"breakpoints": [{"verified": False, "message": "debugpy cannot stop in this file."}] * len(wanted)}
        # pydevd moves a breakpoint on a blank line up, to code that has already run by then.
        lines = breakpoints.code_lines(pydevd.pydevd_file_utils.map_file_to_server(path)) if wanted else []
        for each in wanted:
            each["line"] = next(iter(lines[bisect.bisect_left(lines, each["line"]) :]), each["line"])
        self._forward(request)
        return None

    def _on_setFunctionBreakpoints(self, request: Json, arguments: Json) -> Json:
        names = [each["name"] for each in arguments["breakpoints"]]
        is_new = set(names).difference(self.control.function_breakpoints) if self.debugger.is_attached() else set()
        unknown = breakpoints.undefined_functions(is_new)
        # Negative, so that they cannot meet the ids that pydevd gives to line breakpoints.
        self.control.function_breakpoints = {name: -next(self._numbers) for name in names}
        arguments["breakpoints"] = [{"name": name.rpartition(".")[2]} for name in names]
        self._forward(request, respond=False)
        self._mender.on_function_breakpoints()
        answers: Json = {name: {"verified": True, "id": self.control.function_breakpoints[name]} for name in names}
        for name in unknown:
            answers[name]["warning"] = "No function of that name has been loaded yet."
        return {"breakpoints": [answers[name] for name in names]}

    def _on_setExceptionBreakpoints(self, request: Json, arguments: Json) -> None:
        self._forward(request)
        for caught in self.debugger.break_on_caught_exceptions.values():
            # Once, in the user's nearest frame; not in each frame that it unwinds, nor for a library's own affairs.
            caught.ignore_libraries, caught.notify_on_first_raise_only = 1, 2
        for escaping in self.debugger.break_on_user_uncaught_exceptions.values():
            escaping.ignore_libraries = 1

    def _on_threads(self, request: Json, arguments: Json) -> Json:
        control = self.control
        threads = sorted(program_threads(), key=self._number)
        return {
            "threads": [
                {
                    "id": self._number(each),
                    "name": each.name,
                    "blocked": control.is_stopped and control.is_blocked(each),
                }
                for each in threads
                if each.ident
            ]
        }

    def _on_pause(self, request: Json, arguments: Json) -> Json:
        self.control.pause(self._thread(arguments))
        return {}

    def _on_continue(self, request: Json, arguments: Json) -> Json:
        alone = arguments.get("singleThread", False)
        self._inspection.forget()
        self.control.resume(self._thread(arguments) if alone else None, alone=alone)
        return {"allThreadsContinued": not alone}

    def _on_next(self, request: Json, arguments: Json) -> Json:
        thread = self._thread(arguments)
        if "frameId" in arguments:
            frame = self._inspection.held(arguments["frameId"])[1]
        else:
            frame = self.control.stack(thread)[0][0]
        step = Step(self.debugger, request["command"], frame, libraries=arguments.get("libraries", False))
        self._inspection.forget()
        self.control.resume(thread, alone=arguments.get("singleThread", False), step=step)
        return {}

    _on_stepIn = _on_stepOut = _on_next

    def _on_zxrepl_resumeStep(self, request: Json, arguments: Json) -> Json:
        self._inspection.forget()
        self.control.resume_step(alone=arguments.get("singleThread", False))
        return {}

    def _on_stackTrace(self, request: Json, arguments: Json) -> Json:
        return self._inspection.stack_trace(self._thread(arguments), arguments)

    def _on_scopes(self, request: Json, arguments: Json) -> Json:
        return self._inspection.scopes(arguments)

    def _on_modules(self, request: Json, arguments: Json) -> Json:
        return modules()

    def _on_zxrepl_tasks(self, request: Json, arguments: Json) -> Json:
        return self._inspection.tasks()

    def _on_variables(self, request: Json, arguments: Json) -> None:
        speller = self._spellers[request["seq"]] = self._inspection.lister()
        self._delegate(request, "variablesReference", lambda _: self._inspection.variables(arguments, speller))

    def _on_evaluate(self, request: Json, arguments: Json) -> None:
        self._delegate(request, "frameId", self._inspection.evaluate)

    def _on_setExpression(self, request: Json, arguments: Json) -> None:
        self._delegate(request, "frameId", self._inspection.set_expression)

    def _on_zxrepl_text(self, request: Json, arguments: Json) -> None:
        self._delegate(request, "textReference", self._inspection.text)

    def _on_zxrepl_function(self, request: Json, arguments: Json) -> None:
        self._delegate(request, "frameId", self._inspection.function)

    def _on_cancel(self, request: Json, arguments: Json) -> Json:
        """A listing is not given up. It starts again, without the `__repr__` that held it up."""
        number = arguments.get("requestId", 0)
        job, speller = self._jobs.get(number), self._spellers.get(number)
        if job and not speller:
            job.interrupt()
        elif job and speller and speller.slow_types() and job.abandon():
            self._list_again(job.request)
        return {}

    def _list_again(self, request: Json) -> None:
        self._inspection.slow_types |= self._spellers[request["seq"]].slow_types()
        self._on_variables(request, request["arguments"])

    def _delegate(self, request: Json, key: str, work: Callable[[Json], Json]) -> None:
        """Run the program's code on the thread that it belongs to, where thread-local state is right, if it is free.

        Only the main thread can be got out of a blocking call, so no other is risked on a mere listing.
        """

        def finish(body: Json | None, error: BaseException | None) -> None:
            if isinstance(error, Interrupted) and request["seq"] in self._spellers:
                return self._list_again(request)
            self._jobs.pop(request["seq"], None)
            self._spellers.pop(request["seq"], None)
            return self._respond(request, body, error)

        thread = self._inspection.held(request["arguments"].get(key))[0]
        parking = self.control.parked.get(thread)
        job = self._jobs[request["seq"]] = Job(request, work, finish)
        is_safe = request["command"] != "variables" or thread is threading.main_thread()
        if parking and is_safe and parking.take(job):
            return
        try:
            job.run_aside(parking.context if parking else None)
        except RuntimeError:  # Python 3.12 starts no thread once the main one has reached its end.
            if not (parking and parking.take(job)):
                job.run()
