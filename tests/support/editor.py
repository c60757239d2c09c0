"""An editor, played by VS Code's test client. Every message of the adapter's is held against the DAP schema."""

import functools
import itertools
import json
import shutil
import subprocess
from pathlib import Path

import debugpy
import jsonschema

from support.driver import ROOT, ZXREPL
from support.processes import need


@functools.cache
def _definitions():
    path = next(Path(debugpy.__file__).parent.rglob("debugProtocol.json"))
    return json.loads(path.read_text())["definitions"]


def check_message(message):
    name = message["event"] if message["type"] == "event" else message["command"] if message["success"] else "error"
    definition = name[0].upper() + name[1:] + message["type"].title()
    schema = {"$ref": f"#/definitions/{definition}", "definitions": _definitions()}
    jsonschema.Draft4Validator(schema).validate(message)


class Editor:
    """`editor("threads")` gives the response's body, and fails the test if the request fails."""

    def __init__(self, directory):
        has_client = (ROOT / "tests/npm/node_modules/@vscode/debugadapter-testsupport").exists()
        node = need(has_client and shutil.which("node"), "Node.js, and `npm install --prefix tests/npm`")
        script = Path(__file__).with_name("editor_client.js")
        self._node = subprocess.Popen([node, script, ZXREPL], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.directory = directory
        self.messages = []
        self.stderr = ""
        self.status = None
        self._unclaimed = []
        self._outcomes = {}
        self._calls = itertools.count(1)

    def begin(self, method, *args):
        """Call a method of the client, without waiting."""
        call = next(self._calls)
        print(json.dumps({"call": call, "method": method, "args": args}), file=self._node.stdin, flush=True)
        return call

    def outcome(self, call):
        while call not in self._outcomes:
            assert self._read(), f"The adapter has gone: {self.stderr}"
        return self._outcomes.pop(call)

    def __call__(self, command, **arguments):
        outcome = self.outcome(self.begin("send", command, arguments))
        assert "error" not in outcome, f"{command}: {outcome}"
        return outcome["result"].get("body")

    def fails(self, command, **arguments):
        return self.outcome(self.begin("send", command, arguments))["error"]

    def event(self, name, **wanted):
        """The body of the first such event that no earlier call has returned."""
        while True:
            for event in self._unclaimed:
                if event["event"] == name and wanted.items() <= event["body"].items():
                    self._unclaimed.remove(event)
                    return event["body"]
            assert self._read(), f"No {name} event came: {self._unclaimed} {self.stderr}"

    def start(self, request, breakpoints=None, **configuration):
        """The handshake as editors do it. `breakpoints` maps files to lines. Returns the failure, if there is one."""
        self("initialize", adapterID="zxrepl", linesStartAt1=True, supportsInvalidatedEvent=True)
        own = {"type": "zxrepl", "name": "a test", "request": request, "cwd": str(self.directory)}
        call = self.begin("send", request, own | configuration)
        while call not in self._outcomes and "initialized" not in self.events():
            assert self._read(), self.stderr
        if call not in self._outcomes:
            for file, lines in (breakpoints or {}).items():
                self.set_breakpoints(file, *lines)
            self("setExceptionBreakpoints", filters=["uncaught"])
            self("configurationDone")
        return self.outcome(call).get("error")

    def set_breakpoints(self, file, *wanted):
        breakpoints = [{"line": each} if isinstance(each, int) else each for each in wanted]
        return self("setBreakpoints", source={"path": str(self.directory / file)}, breakpoints=breakpoints)[
            "breakpoints"
        ]

    def stop(self, reason):
        """Wait for the next stop, and return its top frame."""
        stopped = self.event("stopped")
        assert stopped["reason"] == reason
        return self("stackTrace", threadId=stopped["threadId"], levels=1)["stackFrames"][0]

    def variables(self, parent):
        """By name: the children of a value, or the locals of a frame."""
        parent = parent if "variablesReference" in parent else self("scopes", frameId=parent["id"])["scopes"][0]
        listed = self("variables", variablesReference=parent["variablesReference"])["variables"]
        return {each["name"]: each for each in listed}

    def events(self):
        return [each["event"] for each in self.messages if each["type"] == "event"]

    def output(self, category):
        bodies = [each["body"] for each in self.messages if each.get("event") == "output"]
        return "".join(each["output"] for each in bodies if each["category"] == category)

    def close(self):
        """As when the editor quits without a word. It returns once the adapter has cleaned up."""
        self._node.stdin.close()
        while self._read():
            pass
        self._node.wait()

    def _read(self):
        line = self._node.stdout.readline()
        match json.loads(line or "null"):
            case {"message": message}:
                check_message(message)
                self.messages.append(message)
                self._unclaimed += [message] * (message["type"] == "event")
            case {"call": call, **outcome}:
                self._outcomes[call] = outcome
            case {"stderr": text}:
                self.stderr += text
            case {"status": status}:
                self.status = status
        return bool(line)
