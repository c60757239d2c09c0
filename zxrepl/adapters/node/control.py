"""Running and halting one JavaScript thread: which of V8's pauses are stops, and how to go on from the rest."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from zxrepl.adapters.node.breakpoints import Breakpoints, break_on_call
from zxrepl.adapters.node.inspector import Inspector
from zxrepl.adapters.node.scripts import LIBRARY_PATTERNS, OUR_SCHEME, Script, Scripts
from zxrepl.adapters.node.stack import Frame, frames_of, name_of, nowhere
from zxrepl.adapters.node.stepping import Kind, Step
from zxrepl.adapters.node.throws import Throw, Throws
from zxrepl.adapters.tasks import first_of
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_THROWS = ("exception", "promiseRejection")
_IDLE_SECONDS = 0.05
_BLOCKED_SECONDS = 1.5
_EXIT_LISTENER = f"""process.listeners('exit').find((each) => each.name === 'zxrepl')
    ?? process.on('exit', function zxrepl() {{}}).listeners('exit').at(-1) //# sourceURL={OUR_SCHEME}exit"""
_IDLE = "None of the program's code is running: it waits for an event."
_BLOCKED = "The program is inside a blocking call, such as `execSync`. Node says nothing until that returns."


class Control:
    def __init__(self, inspector: Inspector, scripts: Scripts, tell: Callable[[str, Json], None]) -> None:
        self.breakpoints = Breakpoints(inspector, scripts, lambda bound: tell("breakpoint", {"breakpoint": bound}))
        self.throws = Throws(inspector, scripts)
        self.frames: list[Frame] | None = None  # of the stop, while there is one
        self.returned: Json | None = None
        self.is_blocked = False
        self.before_exit: Callable[[], Awaitable[None]] | None = None
        self.heeds_start = False  # Node pauses at the start for `--inspect-brk`, but also in every worker.
        self._inspector = inspector
        self._scripts = scripts
        self._tell = tell
        self._paused: Json | None = None  # V8's account of its present pause
        self._step: Step | None = None
        self._step_reason = "step"
        self._halting: asyncio.Future[None] | None = None
        self._unheard: Json | None = None
        self._skips_libraries = False
        self._wants_entry = False
        self._entering: tuple[Script, int] | None = None  # the first file to load, and how deep its loader is
        # A pause cannot be called off, and a step lives through a throw. Either may come when it is no longer wanted.
        self._is_pause_pending = False
        self._exit_gate: str | None = None

    @property
    def is_paused(self) -> bool:
        return self._paused is not None

    @property
    def is_stepping(self) -> bool:
        return self._step is not None

    @property
    def top_frame_id(self) -> str:
        if self.is_blocked or not self._paused:
            raise Failure("not_stopped", "The program is inside a blocking call.", "`next` waits for it to return.")
        return str(self._paused["callFrames"][0]["callFrameId"])

    async def prepare(self) -> None:
        await self.throws.prepare()
        if self.before_exit and not self._exit_gate:
            self._exit_gate = await break_on_call(self._inspector, _EXIT_LISTENER, "")
        await self.breakpoints.synchronise()

    async def stop_on_entry(self, *, is_wanted: bool) -> None:
        """Say whether to stop at the first of the user's code to run."""
        if is_wanted != self._wants_entry:
            self._wants_entry = self.breakpoints.gates_own_scripts = is_wanted
            with contextlib.suppress(Closed):
                await self.breakpoints.synchronise()

    async def on_paused(self, paused: Json) -> None:
        self._paused = paused
        if self.is_blocked:
            self._unheard = paused  # The engine has it stopped already, and hears of this when it lets it go.
            return
        with contextlib.suppress(Closed):
            try:
                await self._examine(paused)
            except Refused as refusal:
                self._stop({"reason": "pause", "note": f"V8 refused a request of ours: {refusal}"})

    def on_resumed(self) -> None:
        """Another client of the same inspector may have let the program go."""
        if self._paused and self.frames is not None:
            self._paused = self.frames = None
            self._tell("continued", {})

    async def _examine(self, paused: Json) -> None:
        reason, stack, native_ids = paused["reason"], paused["callFrames"], paused.get("hitBreakpoints", [])
        may_be_stray = self._is_pause_pending
        self._is_pause_pending &= reason in _THROWS or reason == "instrumentation"
        if reason == "instrumentation":
            return await self._admit_module(stack[0]["location"])
        if reason == "Break on start":
            await self.prepare()  # Until now, a program that waited for us had too little of Node loaded.
        if throw := await self._pass_gates(paused):
            return self._stop(throw.described(), throw.frames)
        if hit := self.breakpoints.hit(native_ids, name_of(stack[0])):
            return self._stop(await self.breakpoints.described_hit(hit, stack[0]["callFrameId"]))
        if self._halting or (reason == "Break on start" and self.heeds_start):
            return self._stop({"reason": "pause" if self._halting else "entry"})
        if self._entering:
            return self._approach_entry(*self._entering, len(stack))
        if native_ids or reason in (*_THROWS, "Break on start"):
            is_trap = self._step and not set(native_ids).isdisjoint(self._step.traps)
            return await self.go_on(cut_short=not is_trap)
        if not (self._step or may_be_stray):
            return self._stop({"reason": "breakpoint"})  # A `debugger` statement.
        return await self.go_on(cut_short=False)

    async def _admit_module(self, start: Json) -> None:
        """This is the one kind of pause that leaves a step as it was, and at which none can begin."""
        if self._wants_entry and self._scripts.at(start).is_own:
            await self._aim_at_own_code("entry").trap([start])
        await self.breakpoints.synchronise()
        self._send("resume")
        if self._halting:
            self._inspector.post("Debugger.pause")

    async def _pass_gates(self, paused: Json) -> Throw | None:
        """Do what a pause of our own making is for. Returns the exception to stop at, if there is one."""
        stack, native_ids = paused["callFrames"], paused.get("hitBreakpoints", [])
        if paused["reason"] in _THROWS:
            return await self.throws.on_throw(paused)
        if self.throws.fatal_gate in native_ids:
            return await self.throws.on_fatal(paused)
        if self._exit_gate in native_ids and self.before_exit:
            await self.before_exit()
        elif self.breakpoints.commonjs_gate in native_ids:
            script = await self.breakpoints.admit_commonjs(stack[0]["callFrameId"])
            self._entering = (script, len(stack)) if self._wants_entry and script.is_own else None
        return None

    def _approach_entry(self, script: Script, loaders_depth: int, depth: int) -> None:
        """Step over the compiling of a CommonJS file, which may be long, and then into the file."""
        if script.path and self._scripts.by_path[script.path].id:
            self._aim_at_own_code("entry")
            self._send("stepInto")
        elif depth >= loaders_depth:
            self._send("stepOver" if depth == loaders_depth else "stepOut")
        else:
            self._entering = None
            self._send("resume")

    async def _is_debugger_statement(self, paused: Json) -> bool:
        """Newer versions of V8 give the end of a step a reason of its own. Older ones must be asked."""
        location = paused["callFrames"][0]["location"]
        script = self._scripts.at(location)
        if paused["reason"] == "step" or script.url.startswith("node:") or script.is_ours:
            return False
        end = {**location, "columnNumber": location["columnNumber"] + 1}
        with contextlib.suppress(Refused):  # as it is for Node's built-in code
            found = await self._inspector.call("Debugger.getPossibleBreakpoints", start=location, end=end)
            return any(each.get("type") == "debuggerStatement" for each in found["locations"])
        return False

    async def go_on(self, *, cut_short: bool = True) -> None:
        """Leave a pause that was no stop, and carry on with the step if there is one."""
        assert self._paused
        step = self._step
        method = await step.proceed(self._paused["callFrames"], cut_short=cut_short) if step else "resume"
        is_plain_end = not method and step and step.is_origin(self._paused["callFrames"][0])
        if not (cut_short or is_plain_end) and await self._is_debugger_statement(self._paused):
            self._stop({"reason": "breakpoint"})
        elif self._halting:
            self._stop({"reason": "pause"})
        elif method:
            self._send(method)
        else:
            self.returned = step.returned if step else None
            self._stop({"reason": self._step_reason})

    def _stop(self, body: Json, frames: list[Frame] | None = None) -> None:
        if frames is None and self._paused:
            frames = frames_of(self._paused, self._scripts)
        if body["reason"] == "pause" and not any((each.place.path or "").startswith("/") for each in frames or []):
            frames = None
            body.setdefault("note", _IDLE)
        self.frames = frames or [nowhere("<blocked>" if self.is_blocked else "<event loop>")]
        if self._halting:
            self._halting.set_result(None)
            self._halting = None
        self._tell("stopped", {"threadId": 1, "allThreadsStopped": True, **body})

    def _send(self, method: str) -> None:
        self._paused = self.frames = self.returned = None
        self._is_pause_pending |= method != "resume"
        self._inspector.post(f"Debugger.{method}")

    async def resume(self) -> None:
        self._set_step(None)
        self.throws.renew()
        if self.is_blocked:
            await self._unblock()
        elif self._paused:
            self._send("resume")

    async def step(self, kind: Kind, frame: Frame, *, libraries: bool) -> None:
        if not (frame.raw and self._paused):
            self._aim_at_own_code("step")
            if self.is_blocked:
                await self._unblock()
            else:
                self._send("stepInto")
            return
        keeps_to_own_code = frame.place.is_own and not libraries
        step = Step(self._inspector, self._scripts, kind, frame, keeps_to_own_code=keeps_to_own_code)
        self._set_step(step)
        self._send(await step.begin(self._paused["callFrames"]))

    def _aim_at_own_code(self, reason: str) -> Step:
        step = Step(self._inspector, self._scripts, "stepInto", None, keeps_to_own_code=True)
        self._set_step(step)
        self._step_reason = reason
        return step

    def _set_step(self, step: Step | None) -> None:
        if self._step:
            self._step.clear_traps()
        self._step, self._step_reason, self._entering = step, "step", None
        # Only during a step: V8 would also pass over a pause, a throw or a `debugger` statement in these files.
        skips = bool(step and step.keeps_to_own_code)
        if skips != self._skips_libraries:
            self._skips_libraries = skips
            self._inspector.post("Debugger.setBlackboxPatterns", patterns=LIBRARY_PATTERNS if skips else [])

    async def _unblock(self) -> None:
        paused, self._unheard, self.is_blocked, self.frames = self._unheard, None, False, None
        self._is_pause_pending = True
        if paused:
            await self.on_paused(paused)

    async def halt(self) -> None:
        if self.frames is not None:
            return
        halting = self._halting = self._halting or asyncio.get_running_loop().create_future()
        self._set_step(None)
        if self._paused:
            return
        heard = self._inspector.call("Debugger.pause")
        await first_of(heard, halting, seconds=_BLOCKED_SECONDS)
        if heard.done():
            heard.result()
            await first_of(halting, seconds=_IDLE_SECONDS)
        else:
            heard.cancel()
        if halting.done() or self._paused:
            return
        if heard.cancelled():
            self.is_blocked = True
            self._stop({"reason": "pause", "blocked": True, "note": _BLOCKED})
        else:
            # V8 pauses only in JavaScript, so an idle program must be given some to run.
            self._inspector.post("Runtime.evaluate", expression=f"0 //# sourceURL={OUR_SCHEME}idle")
