"""The link to one JavaScript thread, a process's main one or a worker: DAP requests, answered from V8's inspector."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from zxrepl.adapters.base import Link, Observer
from zxrepl.adapters.link import request_as_typed
from zxrepl.adapters.node.breakpoints import Wanted
from zxrepl.adapters.node.control import Control
from zxrepl.adapters.node.inspector import Inspector
from zxrepl.adapters.node.scripts import Roots, Scripts
from zxrepl.adapters.node.stack import Frame
from zxrepl.adapters.node.stepping import Kind
from zxrepl.adapters.node.throws import FILTERS
from zxrepl.adapters.node.values import Values
from zxrepl.adapters.node.workers import Workers
from zxrepl.adapters.tasks import Background, first_of
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_CAPABILITIES = {
    "supportsConditionalBreakpoints": True,
    "supportsFunctionBreakpoints": True,
    "supportsDelayedStackTraceLoading": True,
    "supportsModulesRequest": True,
    "supportsSteppingFrames": True,
    "exceptionBreakpointFilters": FILTERS,
}
_ASYNC_DEPTH = 16
_BINDING_SECONDS = 1
_START_SECONDS = 5


class Options(NamedTuple):
    roots: Roots
    source_maps: bool
    async_stacks: bool
    children: bool
    # With `--stop-on-entry`: done at the first stop of any link. Under a tool such as npm, that is in a child.
    entry: asyncio.Future[None] | None


class NodeLink(Link):
    """A request `stackTrace` goes to the method `do_stackTrace`."""

    def __init__(self, inspector: Inspector, observer: Observer, options: Options, name: str, pid: int | None) -> None:
        self.capabilities = dict(_CAPABILITIES)
        self.inspector = inspector
        self.name = name
        self.pid = pid
        self.starts_paused = False  # as with `--inspect-brk`
        self._entry = options.entry
        self._observer = observer
        self._options = options
        self._background = Background()
        self._scripts = Scripts(options.roots, uses_maps=options.source_maps)
        self._control = Control(inspector, self._scripts, self._tell)
        self._values = Values(inspector)
        self.workers = Workers(inspector, self._adopt_worker)
        self._is_configured = asyncio.Event()
        self._is_worker = False
        self._has_stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        inspector.on_event = self._on_event
        inspector.closed.add_done_callback(lambda _: self._on_close())

    async def open(self) -> None:
        post = self.inspector.post
        if not self._is_worker:
            post("NodeRuntime.notifyWhenWaitingForDisconnect", enabled=True)
            self._control.before_exit = self.workers.before_exit if self._options.children else None
        enabled = self.inspector.call("Debugger.enable", maxScriptsCacheSize=0)
        if self._options.async_stacks:
            post("Debugger.setAsyncCallStackDepth", maxDepth=_ASYNC_DEPTH)
        await asyncio.gather(enabled, self._control.prepare())
        self._observer.opened(self)

    async def request(self, command: str, arguments: Json) -> Json:
        name = f"do_{command.replace('.', '_')}"
        handler: Callable[[Json], Awaitable[Json | None]] | None = getattr(self, name, None)
        if not handler:
            raise Failure("unsupported", f"Node's inspector has nothing for `{command}`.")
        if self.inspector.closed.done():
            raise Closed
        return await handler(arguments) or {}

    async def pass_through(self, command: str, arguments: Json) -> Json:
        """A name such as `Runtime.getHeapUsage` is the inspector's own."""
        if command[:1].isupper():
            return await self.inspector.call(command, **arguments)
        return await request_as_typed(self, command, arguments)

    def give_up(self) -> str | None:
        return "Node answers nothing while it is in a blocking call. If it stays stuck, `restart` starts afresh."

    def _tell(self, event: str, body: Json) -> None:
        if event == "stopped":
            self._values.forget()
            for awaited in (self._entry, self._has_stopped):
                if awaited and not awaited.done():
                    awaited.set_result(None)
        self._observer.event(self, event, body)

    def _on_event(self, method: str, params: Json) -> None:
        match method:
            case "Debugger.scriptParsed" if params["url"]:
                script = self._scripts.add(params["url"], params.get("sourceMapURL", ""), params["scriptId"])
                if self._control.breakpoints.may_be_in(script):
                    self._synchronise()
            case "Debugger.breakpointResolved":
                self._control.breakpoints.on_resolved(params["breakpointId"], params["location"])
            case "Debugger.paused":
                self._background.run(self._on_paused(params))
            case "Debugger.resumed":
                self._control.on_resumed()
            case "NodeRuntime.waitingForDisconnect":
                self.inspector.close()
            case _ if method.startswith("NodeWorker."):
                self.workers.on_event(method, params)

    async def _on_paused(self, paused: Json) -> None:
        await self._is_configured.wait()
        await self._control.on_paused(paused)

    def _adopt_worker(self, inspector: Inspector, info: Json) -> Control | None:
        script = self._scripts.named(info["url"])
        if script.is_ours or info["url"].startswith("node:"):
            return None
        name = f"worker {os.path.basename(script.path or '') or info['workerId']}"
        link = NodeLink(inspector, self._observer, self._options, name, self.pid)
        link._is_worker = True
        self._background.run(open_unless_closed(link))
        return link._control

    def _on_close(self) -> None:
        self._background.cancel()
        self.workers.close()
        self._observer.closed(self)

    async def do_configurationDone(self, arguments: Json) -> None:
        if self._control.before_exit:
            self.workers.enable()
        if self._entry and not self._entry.done():
            await self._control.stop_on_entry(is_wanted=True)
            self._entry.add_done_callback(lambda _: self._background.run(self._control.stop_on_entry(is_wanted=False)))
        self._control.heeds_start = self.starts_paused
        self._is_configured.set()
        self.inspector.post("Runtime.runIfWaitingForDebugger")
        self._tell("thread", {"reason": "started", "threadId": 1, "name": self._thread_name})

    @property
    def _thread_name(self) -> str:
        return self.name if self._is_worker else "main"

    async def do_setBreakpoints(self, arguments: Json) -> Json:
        lines = arguments.get("breakpoints", [])
        return await self._bound(self._control.breakpoints.want_lines(arguments["source"]["path"], lines))

    async def do_setFunctionBreakpoints(self, arguments: Json) -> Json:
        return await self._bound(self._control.breakpoints.want_functions(arguments["breakpoints"]))

    async def _bound(self, wanted: list[Wanted]) -> Json:
        """A process in a blocking call, such as a parent in `execSync`, must not hold up the others."""
        may_block = self._is_configured.is_set() and (self._control.frames is None or self._control.is_blocked)
        await first_of(self._synchronise(), seconds=_BINDING_SECONDS if may_block else None)
        return {"breakpoints": [each.described() for each in wanted]}

    def _synchronise(self) -> asyncio.Task[None]:
        async def synchronise() -> None:
            with contextlib.suppress(Closed):
                await self._control.breakpoints.synchronise()

        return self._background.run(synchronise())

    async def do_setExceptionBreakpoints(self, arguments: Json) -> None:
        self._control.throws.set_filters(arguments["filters"])

    async def do_threads(self, arguments: Json) -> Json:
        return {"threads": [{"id": 1, "name": self._thread_name, "blocked": self._control.is_blocked}]}

    async def do_modules(self, arguments: Json) -> Json:
        scripts = (each for each in self._scripts.by_path.values() if each.path and not each.is_ours)
        return {
            "modules": [
                {"id": each.url, "name": os.path.basename(each.path or ""), "path": each.path}
                | ({"symbolStatus": "source map"} if each.map_url else {})
                for each in scripts
            ]
        }

    async def do_continue(self, arguments: Json) -> None:
        await self._control.resume()

    async def do_next(self, arguments: Json) -> None:
        await self._step("stepOver", arguments)

    async def do_stepIn(self, arguments: Json) -> None:
        await self._step("stepInto", arguments)

    async def do_stepOut(self, arguments: Json) -> None:
        await self._step("stepOut", arguments)

    async def _step(self, kind: Kind, arguments: Json) -> None:
        await self._control.step(kind, self._frame(arguments), libraries=bool(arguments.get("libraries")))

    async def do_zxrepl_resumeStep(self, arguments: Json) -> None:
        await self._control.go_on()

    async def do_pause(self, arguments: Json) -> None:
        if self.starts_paused and not self._has_stopped.done():
            # With `--inspect-brk` a pause is on its way, and before it Node is not fit for another.
            await first_of(self._has_stopped, seconds=_START_SECONDS)
            self.starts_paused = False
            if self._has_stopped.done():
                return
        await self._control.halt()

    def _frames(self) -> list[Frame]:
        if self._control.frames is None:
            raise Refused("The program is running.")
        return self._control.frames

    def _frame(self, arguments: Json) -> Frame:
        frames, index = self._frames(), arguments.get("frameId", 0)
        if not 0 <= index < len(frames):
            raise Refused(f"There is no frame {index}.")
        return frames[index]

    async def do_stackTrace(self, arguments: Json) -> Json:
        frames, start = self._frames(), arguments.get("startFrame", 0)
        page = frames[start : start + (arguments.get("levels") or len(frames))]
        described = [frame.described(index) for index, frame in enumerate(page, start)]
        return {"stackFrames": described, "totalFrames": len(frames)}

    async def do_scopes(self, arguments: Json) -> Json:
        frame = self._frame(arguments)
        return {"scopes": self._values.scopes(frame, self._control.returned if frame is self._frames()[0] else None)}

    async def do_variables(self, arguments: Json) -> Json:
        paging = arguments.get("start", 0), arguments.get("count", 0)
        return await self._values.variables(arguments["variablesReference"], *paging)

    async def do_zxrepl_text(self, arguments: Json) -> Json:
        return {"text": await self._values.text(arguments["textReference"])}

    async def do_evaluate(self, arguments: Json) -> Json:
        source, are_statements = arguments["expression"], arguments.get("context") in ("exec", "repl")
        if arguments.get("asCondition"):
            source = f"!!({source}\n)"
        elif source.startswith("{") and not are_statements:
            source = f"({source}\n)"
        value = await self._values.evaluate(self._frame(arguments), self._control.top_frame_id, source, self.seconds)
        if are_statements and value["type"] == "undefined":
            return {"result": "", "variablesReference": 0}
        described = await self._values.describe(value)
        described.pop("name", None)
        return {"result": described.pop("value"), **described}


async def open_unless_closed(link: NodeLink) -> None:
    with contextlib.suppress(Closed):
        await link.open()
