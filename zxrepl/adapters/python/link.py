"""The link to one Python process: to our agent inside it (see `inside`), or to a plain pydevd."""

import ast
import asyncio
import contextlib
import logging
import os
import signal
from collections.abc import Callable
from pathlib import Path

from zxrepl.adapters.base import Debugger
from zxrepl.adapters.link import DapLink
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json

log = logging.getLogger(__name__)

INSIDE = Path(__file__).with_name("inside")
HELLO = "zxrepl.hello"
_SLOW_REPR_SECONDS = 1
_DEAF_SECONDS = 0.5
_OPTIONS = {
    # Breakpoints must work in libraries; steps are kept out of them by the agent or the engine.
    "justMyCode": False,
    "breakOnSystemExit": [],
    "variablePresentation": {"all": "inline", "special": "hide", "function": "hide"},
}
_WITH_AGENT = {
    "supportsCancelRequest": True,
    "supportsSteppingFrames": True,
    "supportsSingleThreadExecutionRequests": True,
    "supportsAsyncTasks": True,
    "supportsFindingFunctions": True,
    "supportsGotoTargetsRequest": False,
    "supportsStepInTargetsRequest": False,
    "supportsCompletionsRequest": False,
    "supportsSetVariable": False,
    "supportsExceptionInfoRequest": False,
}
_LOAD_AGENT = """
import sys, types
package = sys.modules["_zxrepl"] = types.ModuleType("_zxrepl")
package.__path__ = []
for name, source in sources.items():
    module = sys.modules["_zxrepl." + name] = types.ModuleType("_zxrepl." + name)
    module.__package__ = "_zxrepl"
    exec(compile(source, "/<zxrepl>/" + name + ".py", "exec"), vars(module))
sys.modules["_zxrepl.agent"].install_in_running_debugger()
"""
# Each comes after those that it imports.
_AGENT_MODULES = (
    "pydevd_names",
    "values",
    "frames",
    "crashes",
    "tasks",
    "jobs",
    "breakpoints",
    "steps",
    "control",
    "tracers",
    "inspection",
    "agent",
)


class PythonLink(DapLink):
    def __init__(self, debugger: Debugger, on_child: Callable[[Json], None]) -> None:
        super().__init__(debugger)
        self.hello: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self.has_agent = False
        self._on_child = on_child

    async def prepare(self, options: Json, *, launched: bool = False) -> None:
        """Bring pydevd to where it takes breakpoints."""
        await self.initialize("debugpy")
        self.pid = self.pid or self.capabilities.get("pydevd", {}).get("processId")
        if self.hello.done() and not self.has_agent:
            # debugpy replaces the patterns below with its own, a moment after it connects.
            options = {"rules": [{"path": f"{INSIDE}/**", "include": False}], **options}
        await self.begin("launch" if launched else "attach", {**_OPTIONS, **options})
        properties = {
            "dontTraceStartPatterns": [f"{INSIDE}{os.sep}", "/<zxrepl>/"],
            "dontTraceEndPatterns": [],
            "skipSuspendOnBreakpointException": [],
        }
        await self.connection.send("setDebuggerProperty", properties)
        if not self.hello.done():
            await self._send_agent()
        if self.has_agent:
            self.capabilities |= _WITH_AGENT

    async def _send_agent(self) -> None:
        """Load the agent into a debugpy that someone else started, perhaps on another machine."""
        sources = {name: (INSIDE / f"{name}.py").read_text() for name in _AGENT_MODULES}
        try:
            await self.connection.send("evaluate", {"expression": f"exec({_LOAD_AGENT!r}, {{'sources': {sources!r}}})"})
            self.has_agent = True
        except Refused as refusal:
            log.warning("Going on without the agent: %s", refusal)

    def on_event(self, event: str, body: Json) -> None:
        if event == HELLO:
            self.pid, self.name, self.has_agent = body["pid"], body["name"], body["agent"]
            if not self.hello.done():  # It is cancelled when a `kill` crosses the start.
                self.hello.set_result(body)
        elif event == "process":
            self.pid = body.get("systemProcessId", self.pid)
            self.name = self.name or os.path.basename(body.get("name", ""))
        elif event == "debugpyAttach":
            self._on_child(body)
        elif event == "terminated":
            self.hang_up()
        elif event == "stopped" and not self.has_agent and body.get("text") == "SystemExit":
            self.connection.send("continue", {"threadId": body["threadId"]}).cancel()
        elif event == "thread" and self.has_agent and "name" not in body:
            return  # Sent before the agent took over, with ids of pydevd's own.
        else:
            super().on_event(event, body)

    def on_output(self, category: str, text: str) -> None:
        """The program writes to its own terminal. This is pydevd talking."""
        log.info("pydevd: %s", text.rstrip())

    async def on_request(self, command: str, arguments: Json) -> Json:
        if command != "startDebugging":
            return await super().on_request(command, arguments)
        self._on_child(arguments["configuration"])
        return {}

    def on_close(self, problem: str | None) -> None:
        if not self.hello.done():
            self.hello.set_exception(Closed(problem or ""))
            self.hello.exception()
        super().on_close(problem)

    def cancel_requests(self) -> None:
        super().cancel_requests()
        if self.has_agent and self.hello.done():
            probe = self.connection.send("cancel", {})
            asyncio.get_running_loop().call_later(_DEAF_SECONDS, self._signal_if_deaf, probe)

    def _signal_if_deaf(self, probe: asyncio.Future[Json]) -> None:
        """Code that keeps the interpreter's lock, as a regular expression does, keeps the agent from hearing us."""
        if probe.cancel() and self.pid:
            with contextlib.suppress(OSError):
                os.kill(self.pid, signal.SIGURG)  # See `jobs`. It is ignored unless one is running.
        elif not probe.cancelled():
            probe.exception()

    async def do_variables(self, arguments: Json) -> Json:
        if not self.has_agent:
            return await super().do_variables(arguments)
        answer = self.connection.send("variables", arguments)
        # One `__repr__` that never returns must not cost the other variables: cancelling skips just that type.
        while not (await asyncio.wait([answer], timeout=_SLOW_REPR_SECONDS))[0]:
            self.cancel_requests()
        return answer.result()

    async def do_setBreakpoints(self, arguments: Json) -> Json:
        wanted = arguments["breakpoints"]
        answers = (await self.connection.send("setBreakpoints", arguments))["breakpoints"]
        # The agent moves a breakpoint down to the next code. Where there is none, pydevd moves it up.
        pairs = list(zip(wanted, answers, strict=True))
        past_end = [each for each, bound in pairs if bound.get("line", each["line"]) < each["line"]]
        if past_end and self.has_agent:
            rest = [each for each in wanted if each not in past_end]
            others = iter((await self.do_setBreakpoints({**arguments, "breakpoints": rest}))["breakpoints"])
            unbound = {"verified": False, "message": "The file has no code at or after this line."}
            return {"breakpoints": [dict(unbound) if each in past_end else next(others) for each in wanted]}
        return {"breakpoints": [bound | _warning_about(each.get("condition", "")) for each, bound in pairs]}

    async def do_evaluate(self, arguments: Json) -> Json:
        return await (self.connection.send("evaluate", arguments) if self.has_agent else super().do_evaluate(arguments))

    async def do_stackTrace(self, arguments: Json) -> Json:
        body = await self.connection.send("stackTrace", arguments)
        if self.has_agent:
            return body
        return {"stackFrames": [each for each in body["stackFrames"] if not each["name"].startswith("[Chained Exc")]}


def _warning_about(condition: str) -> Json:
    try:
        ast.parse(condition.strip() or "True", mode="eval")
    except (SyntaxError, ValueError) as error:
        return {"warning": f"The condition is not Python, so every hit will stop: {error.args[0]}"}
    return {}
