"""zxdb behind its DAP server: filters, breakpoints, and running the device's threads."""

import itertools

from fuchsia.standin.device import Process


class Error(Exception):
    """Becomes a failed response."""


class System:
    def __init__(self, source, emit):
        self.source, self.emit = source, emit
        self.processes = {}
        self.filters = []
        self.breakpoints = {}  # by the file, or the kind, whose set a request replaces
        self.tracepoints = []
        self.ids = itertools.count(1)
        self._ordinals = itertools.count(1)

    def attached(self):
        return [process for process in self.processes.values() if process.ordinal]

    def threads(self):
        return [thread for process in self.attached() for thread in process.threads]

    def thread(self, koid, stopped=False):
        thread = next((each for each in self.threads() if each.koid == koid), None)
        if not thread:
            raise Error("Invalid thread ID")
        if stopped and not thread.stopped:
            raise Error("Thread should be suspended but thread is Running.")
        return thread

    def spawn(self, method="attach", **description):
        """A filter catches a new process, which then runs at once."""
        process = self.processes[description["koid"]] = Process(**description)
        matching = [each for each in self.filters if process.matches(each["process"], each.get("exact"))]
        if matching or method == "launch":
            self.attach(process, weak=any(each.get("weak") for each in matching), method=method)

    def attach(self, process, weak=False, method="attach"):
        if process.ordinal:
            return
        process.ordinal = next(self._ordinals)
        described = {"name": process.name, "systemProcessId": process.koid}
        self.emit("process", {**described, "startMethod": method, "isLocalProcess": False})
        for thread in process.threads:
            self._tell_thread(thread, "started", isStopped=thread.stopped)
        if not weak:
            self.load_symbols(process)

    def load_symbols(self, process):
        process.has_symbols = True
        for name, group in self.breakpoints.items():
            for each in group:
                if not each["verified"] and name != "console" and self.resolves(each):
                    each["verified"] = True
                    self.emit("breakpoint", {"reason": "changed", "breakpoint": {"id": each["id"], "verified": True}})

    def resolves(self, breakpoint):
        is_known = breakpoint.get("path") == self.source or breakpoint.get("name") in ("main", "Serve", "Twice")
        return is_known and any(process.has_symbols for process in self.attached())

    def detach(self, process):
        process.ordinal, process.has_symbols = None, False
        self.resume(process.threads)
        self.emit("terminated", {})

    def end(self, process, exit_code):
        del self.processes[process.koid]
        if process.ordinal:
            for thread in process.threads:
                self._tell_thread(thread, "exited")
            self.emit("exited", {"exitCode": exit_code})

    def _tell_thread(self, thread, reason, **more):
        ids = {"threadId": thread.koid, "processId": thread.process.koid}
        self.emit("thread", {"reason": reason, **ids, **more})
        self.tell_tasks(thread, None if reason == "exited" else [])

    def tell_tasks(self, thread, tasks):
        if thread.process.ordinal:
            body = {"id": thread.koid, "name": thread.name, "processId": thread.process.koid}
            self.emit("zxdb.updateAsyncBacktrace", body if tasks is None else {**body, "tasks": tasks})

    def tasks(self, thread):
        if thread is not thread.process.threads[0]:
            return []
        leaf = {"name": "echo::serve", "file": self.source, "line": 11, "children": []}
        return [{"id": "0x10", "name": "Task", "children": [leaf]}]

    def suspend(self, threads):
        for thread in threads:
            thread.stopped, thread.step = True, None
            self.tell_tasks(thread, self.tasks(thread))

    def resume(self, threads):
        for thread in threads:
            thread.stopped, thread.exception = False, None
            self.tell_tasks(thread, [])

    def step(self, thread, kind):
        if thread.exception:
            raise Error("Cannot step a thread that is in an exception.")
        thread.step = kind, len(thread.stack)
        self.resume([thread])

    def run(self):
        """Until every thread is stopped or blocked."""
        while thread := next(self._runnable(), None):
            before = dict(thread.stack[-1].locals) if thread.stack else {}
            try:
                self._arrive(thread, next(thread.program), before)
            except StopIteration as end:
                if thread is thread.process.threads[0]:
                    self.end(thread.process, end.value)
                else:
                    thread.process.threads.remove(thread)
                    if thread.process.ordinal:
                        self._tell_thread(thread, "exited")

    def _runnable(self):
        threads = [thread for process in self.processes.values() for thread in process.threads]
        return (thread for thread in threads if not (thread.stopped or thread.waiting))

    def _arrive(self, thread, what, before):
        if what == "wait":
            thread.waiting = True
        elif not thread.process.ordinal:
            return
        elif what in ("trap", "page fault"):
            self.load_symbols(thread.process)
            thread.exception = what
            self._stop(thread, *(("breakpoint", "Breakpoint hit") if what == "trap" else ("exception", "Page fault")))
        elif hit := self._hits(thread, what, before):
            self.suspend(self.threads())
            reason = "data breakpoint" if "dataId" in hit[0] else "breakpoint"
            ids = [each["id"] for each in hit]
            self._stop(thread, reason, "Breakpoint hit", hitBreakpointIds=ids, allThreadsStopped=True)
        elif thread.step:
            kind, rise = thread.step[0], thread.step[1] - len(thread.stack)
            if rise > 0 or (what == "line" and (kind == "stepIn" or (kind == "next" and rise == 0))):
                self._stop(thread, "step", "Step")

    def _stop(self, thread, reason, description, **more):
        self.suspend([thread])
        self.emit("stopped", {"threadId": thread.koid, "reason": reason, "description": description, **more})

    def _hits(self, thread, what, before):
        frame = thread.stack[-1]

        def is_here(place):
            if "dataId" in place:
                name = place["variable"]
                return name in before and before[name] != frame.locals.get(name, before[name])
            entry = {"main": 17, "Serve": 8, "Twice": 3}.get(place.get("name"))
            return what == "line" and frame.line == (entry or (place.get("path") == self.source and place["line"]))

        def holds(place):
            return is_here(place) and self.evaluate(frame, place.get("condition") or "1")

        if not thread.process.has_symbols:
            return []
        for tracepoint in self.tracepoints:
            if tracepoint["enabled"] and holds(tracepoint):
                self._trace(thread, tracepoint)
        return [each for group in self.breakpoints.values() for each in group if holds(each)]

    def _trace(self, thread, tracepoint):
        tracepoint["hitCount"] += 1
        tracepoint["autoDisabled"] = tracepoint["hitCount"] >= tracepoint["maxHits"]
        tracepoint["enabled"] = not tracepoint["autoDisabled"]
        frame = thread.stack[-1]
        values = {each: text_of(self.evaluate(frame, each)) for each in tracepoint.get("expressions", [])}
        counts = {key: tracepoint[key] for key in ("hitCount", "maxHits", "autoDisabled")}
        where = {"tracepointId": tracepoint["id"], "location": frame.name, "threadKoid": thread.koid}
        capture = {"matched": True, "evaluations": values}
        self.emit("zxdb.Tracepoint", {**where, **counts, "truncated": False, "dwellMs": 1, "capture": capture})

    @staticmethod
    def evaluate(frame, expression):
        name, assigns, value = expression.partition(" = ")
        try:
            result = eval(value if assigns else expression, {"__builtins__": {}}, frame.arguments | frame.locals)
        except NameError as error:
            raise Error(f"No variable '{error.name}' found.") from None
        except (SyntaxError, TypeError):
            raise Error("Unexpected input, did you forget an operator?") from None
        if assigns:
            (frame.arguments if name in frame.arguments else frame.locals)[name] = result
        return result


def text_of(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {item}" for name, item in value.items()) + "}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def type_of(value):
    return "Point" if isinstance(value, dict) else type(value).__name__
