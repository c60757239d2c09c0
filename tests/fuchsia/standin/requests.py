"""What zxdb's DAP server answers, for one client. The method `on_zxdb_Process` takes the request `zxdb.Process`."""

import os

from fuchsia.standin import record
from fuchsia.standin.console import Console
from fuchsia.standin.system import Error, text_of, type_of

# A field with `?` may be absent. Any other that is missing, or any of the wrong type, makes a request undecodable.
FIELDS = {
    "initialize": {"adapterID": str},
    "attach": {"process": str, "recursive?": bool, "weak?": bool, "exact?": bool, "job_only?": bool},
    "launch": {"process": str, "launchCommand": str, "cwd?": str},
    "configurationDone": {},
    "setExceptionBreakpoints": {"filters": list},
    "threads": {},
    "pause": {"threadId": int, "processId?": int},
    "continue": {"threadId": int, "singleThread?": bool},
    "next": {"threadId": int},
    "stepIn": {"threadId": int},
    "stepOut": {"threadId": int},
    "stackTrace": {"threadId": int, "startFrame?": int, "levels?": int, "remoteUnwind?": bool, "unwinder?": str},
    "scopes": {"frameId": int},
    "variables": {"variablesReference": int},
    "evaluate": {"expression": str, "frameId?": int, "context?": str},
    "setBreakpoints": {"source": dict, "breakpoints?": list},
    "setFunctionBreakpoints": {"breakpoints": list},
    "dataBreakpointInfo": {"name": str, "frameId?": int},
    "setDataBreakpoints": {"breakpoints": list},
    "terminate": {"koid": int},
    "disconnect": {},
    "zxdb.Detach": {"pid?": int, "all?": bool},
    "zxdb.Process": {"pid?": int},
    "zxdb.ConsoleCommand": {"command": str, "frameId?": int},
    "zxdb.AsyncBacktrace": {"threadId": int},
    "zxdb.SetTracepoints": {"tracepoints": list},
}
ABSENT_WHEN_OLD = ("zxdb.ConsoleCommand", "zxdb.AsyncBacktrace", "zxdb.SetTracepoints")
CAPABILITIES = {
    "supportsConfigurationDoneRequest": True,
    "supportsFunctionBreakpoints": True,
    "supportsConditionalBreakpoints": True,
    "supportsDataBreakpoints": True,
    "supportsTerminateRequest": True,
    "supportsEvaluateForHovers": False,
}


class Requests:
    def __init__(self, system, scenario):
        self.system, self.scenario, self.is_old = system, scenario, scenario.get("old")
        self.console = Console(system)
        self.client = None
        self.frames, self.references, self.watchable = [None], [None], {}

    def understands(self, command, arguments):
        is_known = command in FIELDS and not (self.is_old and command in ABSENT_WHEN_OLD)
        return (
            is_known
            and (self.client is None) == (command == "initialize")
            and all(
                type(arguments[name]) is kind if (name := field.rstrip("?")) in arguments else name != field
                for field, kind in FIELDS[command].items()
            )
        )

    def on_initialize(self, arguments):
        if self.scenario.get("device") == "lost":
            raise Error("Debugger not connected to device")
        self.client = arguments
        self.system.emit("initialized", {})
        return CAPABILITIES

    def on_configurationDone(self, arguments):
        return {}

    on_setExceptionBreakpoints = on_disconnect = on_configurationDone

    def on_attach(self, arguments):
        system, pattern = self.system, arguments["process"]
        wanted = {"process": pattern} if self.is_old else arguments
        if pattern.isdigit() and not (wanted.get("exact") or wanted.get("job_only")):
            found = [each for each in system.processes.values() if each.koid == int(pattern)]
        else:
            system.filters.append(wanted)
            found = [each for each in system.processes.values() if each.matches(pattern, wanted.get("exact"))]
        for process in [] if wanted.get("job_only") else found:
            system.attach(process, weak=wanted.get("weak"))

    def on_launch(self, arguments):
        url = arguments["process"]
        if self.client.get("supportsRunInTerminalRequest"):
            return record("violations", "launch would have the client run `launchCommand`")
        if "://" not in url or not url.endswith(".cm"):
            raise Error("The first argument must be a component URL.")
        if "missing" in url:
            raise Error(f"Failed to resolve {url}")
        return self.system.spawn("launch", koid=7000, name=url.rpartition("/")[2], url=url, program="job")

    def on_threads(self, arguments):
        threads = reversed(self.system.threads())
        return {"threads": [{"id": each.koid, "name": each.name, "processId": each.process.koid} for each in threads]}

    def on_zxdb_Process(self, arguments):
        def describe(process):
            threads = [{"id": each.koid, "name": each.name} for each in process.threads]
            return {"id": process.koid, "name": process.name, "threads": threads}

        listed = [each for each in self.system.attached() if arguments.get("pid") in (None, each.koid)]
        return {"processes": [describe(each) for each in listed]}

    def _process(self, koid):
        for process in self.system.attached():
            if process.koid == koid:
                return process
        raise Error("Process not found")

    def on_pause(self, arguments):
        if arguments["threadId"] == 0 and "processId" in arguments:
            process = self._process(arguments["processId"])
            self.system.suspend(process.threads)
            threads = [thread.koid for thread in process.threads]
            self.system.emit("processStopped", {"processId": process.koid, "name": process.name, "threads": threads})
        else:
            self.system.suspend([self.system.thread(arguments["threadId"])])
            self.system.emit("stopped", {"reason": "pause", "threadId": arguments["threadId"]})

    def on_continue(self, arguments):
        thread = self.system.thread(arguments["threadId"])
        alone = "singleThread" in arguments if self.is_old else arguments.get("singleThread")
        self.system.resume([thread] if alone else self.system.threads())
        return {"allThreadsContinued": not alone}

    def on_next(self, arguments, kind="next"):
        self.system.step(self.system.thread(arguments["threadId"], stopped=True), kind)

    def on_stepIn(self, arguments):
        self.on_next(arguments, "stepIn")

    def on_stepOut(self, arguments):
        self.on_next(arguments, "stepOut")

    def on_stackTrace(self, arguments):
        thread, frames = self.system.thread(arguments["threadId"], stopped=True), []
        # As the build names it: from its own directory.
        directory, name = os.path.split(self.system.source)
        path = f"{directory}/../out/default/../../src/{name}"
        for index, frame in enumerate(reversed(thread.stack)):
            source = {"path": path} if frame.line else {"origin": frame.origin} if frame.origin else {}
            hint = {"presentationHint": "subtle"} if frame.origin else {}
            place = {"name": frame.name, "line": frame.line, "column": 0, "source": source}
            frames.append({"id": len(self.frames), **place, "trust": "CFI" if index else "Context", **hint})
            self.frames.append((thread, index))
        page = frames[arguments.get("startFrame", 0) :][: arguments.get("levels") or None]
        return {"stackFrames": page, "totalFrames": len(frames)}

    def _frame(self, arguments):
        if not 0 < arguments.get("frameId", 0) < len(self.frames):
            raise Error("Invalid frame ID" if "frameId" in arguments else "Frame ID is required")
        thread, index = self.frames[arguments["frameId"]]
        return thread, self.system.thread(thread.koid, stopped=True).stack[-1 - index]

    def _reference(self, values, is_child):
        self.references.append((values, is_child))
        return len(self.references) - 1

    def on_scopes(self, arguments):
        _, frame = self._frame(arguments)
        if not frame.has_symbols:
            raise Error("There is no symbol information for the frame.")
        scopes = {"Locals": frame.locals, "Arguments": frame.arguments, "Registers": {"pc": "0x2a10", "sp": "0x7f00"}}
        return {
            "scopes": [
                {"name": name, "variablesReference": self._reference(values, False), "expensive": False}
                for name, values in scopes.items()
            ]
        }

    def on_variables(self, arguments):
        if not 0 < arguments["variablesReference"] < len(self.references):
            raise Error("Invalid variable reference.")
        values, is_child = self.references[arguments["variablesReference"]]
        if "start" in arguments or "count" in arguments:
            record("violations", "variables with start or count")
            if is_child:
                os._exit(134)
        references = {name: self._reference(value, True) for name, value in values.items() if type(value) is dict}
        return {
            "variables": [
                {"name": name, "value": text_of(it), "type": type_of(it), "variablesReference": references.get(name, 0)}
                for name, it in values.items()
            ]
        }

    def on_evaluate(self, arguments):
        if self.is_old:
            if arguments.get("context") != "repl":
                raise Error("")
            try:
                output = self.on_zxdb_ConsoleCommand({**arguments, "command": arguments["expression"]})["output"]
            except Error as error:
                output = f"{error}\n"
            return {"result": output, "variablesReference": 0}
        if arguments.get("context") == "hover":
            raise Error("Hover evaluation is not supported.")
        value = self.system.evaluate(self._frame(arguments)[1], arguments["expression"])
        return {"result": text_of(value), "type": type_of(value), "variablesReference": 0}

    def on_zxdb_ConsoleCommand(self, arguments):
        if "frameId" in arguments:
            self.console.thread, self.console.frame = self._frame(arguments)
        output = self.console.run(arguments["command"])
        return {"output": output and output + "\n"}

    def _replace(self, group, places):
        made = [{**each, "id": next(self.system.ids)} for each in places]
        for each in made:
            each["verified"] = "dataId" in each or self.system.resolves(each)
        self.system.breakpoints[group] = made
        return {"breakpoints": [{key: each[key] for key in ("id", "verified", "line") if key in each} for each in made]}

    def on_setBreakpoints(self, arguments):
        path = arguments["source"].get("path", "")
        if not os.path.isabs(path):
            raise Error("Expected an absolute path.")
        return self._replace(path, [{**each, "path": path} for each in arguments.get("breakpoints", [])])

    def on_setFunctionBreakpoints(self, arguments):
        return self._replace("functions", [{"name": each["name"]} for each in arguments["breakpoints"]])

    def on_dataBreakpointInfo(self, arguments):
        (thread, frame), name = self._frame(arguments), arguments["name"]
        if name not in frame.locals:
            return {"dataId": None, "description": "It is not in memory."}
        data_id = f"{thread.process.koid}:{0x7F10 + 8 * list(frame.locals).index(name):#x}:4"
        self.watchable[data_id] = name
        return {"dataId": data_id, "description": f"{name} (4 bytes)", "accessTypes": ["write", "readWrite"]}

    def on_setDataBreakpoints(self, arguments):
        wanted = arguments["breakpoints"]
        if any("hitCondition" in each or each.get("accessType") not in ("write", "readWrite") for each in wanted):
            raise Error("That kind of data breakpoint is not supported.")
        return self._replace("data", [{**each, "variable": self.watchable[each["dataId"]]} for each in wanted])

    def on_terminate(self, arguments):
        self.system.end(self._process(arguments["koid"]), -1)

    def on_zxdb_Detach(self, arguments):
        everything = self.system.attached()
        for process in everything if arguments.get("all") else [self._process(arguments.get("pid"))]:
            self.system.detach(process)
        if not everything:
            raise Error("Failed to detach from all targets.")  # zxdb always has one target, if only an empty one.

    def on_zxdb_AsyncBacktrace(self, arguments):
        thread = self.system.thread(arguments["threadId"])
        if not all(each.stopped for each in thread.process.threads):
            raise Error("All threads must be stopped.")
        return {"tasks": self.system.tasks(thread)}

    def on_zxdb_SetTracepoints(self, arguments):
        before, made = {each["id"]: each for each in self.system.tracepoints}, []
        for wanted in arguments["tracepoints"]:
            fresh = {"hitCount": 0, "autoDisabled": False, "enabled": True}
            kept = fresh if wanted.get("enabled") else before.get(wanted["id"], fresh)
            each = {"maxHits": 20, **{key: kept[key] for key in fresh}, **wanted}
            each |= {"name": wanted.get("function"), "path": wanted.get("file")}
            if data_id := wanted.get("watch", {}).get("dataId"):
                each |= {"dataId": data_id, "variable": self.watchable[data_id]}
            each["verified"] = "watch" in each or self.system.resolves(each)
            if wanted.get("watch", {}).get("byteSize") not in (None, 1, 2, 4, 8):
                each |= {"verified": False, "message": "A watch is of 1, 2, 4 or 8 bytes."}
            made.append(each)
        self.system.tracepoints = made
        told = ("id", "verified", "hitCount", "autoDisabled", "message")
        return {"tracepoints": [{key: each[key] for key in told if key in each} for each in made]}
