"""DAP for the engine, from Delve's JSON-RPC API.

Delve has a DAP server too, but it lists only 1,024 goroutines, drops all but one of the hits that come together, and
gives no exit status, returned value, memory or watchpoint.

While the program moves, Delve holds back every call but `halt`, and with it all later ones. So requests take turns
here, and one that comes during a move either halts the program for a moment or is refused.
"""

import asyncio
import contextlib
import re
import signal
from collections.abc import AsyncIterator
from typing import NamedTuple

from zxrepl.adapters.go import goroutines, stops
from zxrepl.adapters.go.breakpoints import Breakpoints, Wish, find_function, find_statement
from zxrepl.adapters.go.inspection import Inspection
from zxrepl.adapters.go.rpc import RpcConnection
from zxrepl.adapters.go.sources import Sources
from zxrepl.adapters.go.variables import PRINTED
from zxrepl.adapters.link import request_as_typed
from zxrepl.adapters.standard import StandardDebugger, StandardLink
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json

_CAPABILITIES = {
    "exceptionBreakpointFilters": stops.FILTERS,
    "supportsConditionalBreakpoints": True,
    "supportsDataBreakpoints": True,
    "supportsDelayedStackTraceLoading": True,
    "supportsDisassembleRequest": True,
    "supportsFindingFunctions": True,
    "supportsFunctionBreakpoints": True,
    "supportsGroupingStacks": True,
    "supportsModulesRequest": True,
    "supportsReadMemoryRequest": True,
    "supportsSetExpression": True,
    "supportsSteppingGranularity": True,
}
_MOVES = {"continue": "continue", "next": "next", "stepIn": "step", "stepOut": "stepOut"}
_BY_INSTRUCTION = {"next": "nextInstruction", "stepIn": "stepInstruction"}
_WORTH_A_HALT = re.compile(r"set\w*Breakpoints|threads|modules")
_EXITED = re.compile(r"has exited with status (-?\d+)")
_TEST_FUNCTIONS = r"\.(Test|Benchmark|Fuzz|Example)[^.a-z]?[^.]*$"
_BLOCKING = re.compile(r"runtime\.gopark|.*[sS]yscall\d*$")
_HALT_AGAIN_SECONDS = 0.2
_STUCK_CALL = "Delve cannot recover from a stuck call: its goroutine stays in it. `restart` starts afresh."


class _Move(NamedTuple):
    name: str
    goroutine: int
    answer: asyncio.Future[Json]


class DelveLink(StandardLink):
    connection: RpcConnection

    def __init__(self, debugger: StandardDebugger) -> None:
        super().__init__(debugger)
        self.connection = RpcConnection(self)
        self.capabilities = dict(_CAPABILITIES)
        self.exit_status: int | None = None  # minus the signal, if one ended it
        self.is_shared = False  # its server takes other clients too, and outlives us
        self.can_detach = False
        self._turn = asyncio.Lock()
        self._move: _Move | None = None
        self._call: asyncio.Future[Json] | None = None
        self._was_halted = False
        self._paused_goroutine: int | None = None

    async def initialize(self, adapter_id: str) -> None:
        send = self.connection.send
        await send("SetApiVersion", {"APIVersion": 2})
        self.is_shared = (await send("IsMulticlient"))["IsMulticlient"]
        if (await send("State", {"NonBlocking": True}))["State"]["Running"]:
            await send("Command", {"name": "halt"})
        self.can_detach = self.is_shared or (await send("AttachedToExistingProcess"))["Answer"]
        self.pid = (await send("ProcessPid"))["Pid"]

    async def begin(self, request: str, arguments: Json) -> None:
        target = self.debugger.target
        self.debugger.adopt(self.pid or 0)
        try:
            self._main = await find_function(self.connection, "main")
        except Refused:
            self._main = {}
        if self._main.get("function", {}).get("optimized"):
            target.notes.append("The program is optimised, so values may be missing. Build with -gcflags='all=-N -l'.")
        compiled = (await self.connection.send("ListSources")).get("Sources", [])
        self.sources = Sources(compiled, self._main.get("file", ""), arguments["near"])
        self._breakpoints = Breakpoints(self.connection, self.sources)
        self._hits = stops.Hits(self.connection, self._breakpoints)
        self._inspection = Inspection(self.connection, self.sources, self._run_call)

    async def request(self, command: str, arguments: Json) -> Json:
        if command == "pause":
            return self._pause(arguments)
        name = f"do_{command.replace('.', '_')}"
        async with self._turn:
            try:
                if self._call:
                    raise Refused(_STUCK_CALL)
                if self._move and not _WORTH_A_HALT.fullmatch(command):
                    raise Refused("The program is running.")
                if command in _MOVES:
                    return await self._start_move(command, arguments)
                if not (handler := getattr(self._inspection, name, None) or getattr(self, name, None)):
                    raise Refused(f"Delve has no request `{command}`.")
                async with self._halted():
                    answer: Json = await handler(arguments)
                    return answer
            except Refused as refusal:
                if self._notice_exit(str(refusal)):
                    raise Closed from None
                raise

    async def pass_through(self, command: str, arguments: Json) -> Json:
        return await request_as_typed(self, command, arguments)

    def give_up(self) -> str | None:
        return _STUCK_CALL if self._call else "Delve is busy or stuck. `restart` starts afresh."

    async def disconnect(self, *, terminate: bool, seconds: float = 3) -> None:
        if self.is_open:
            with contextlib.suppress(Refused, Closed, TimeoutError):
                await asyncio.wait_for(self._take_leave(terminate), seconds)
        self.connection.close()

    async def _take_leave(self, terminate: bool) -> None:
        move, self._move = self._move, None
        if moving := self._call or (move and move.answer):
            await self._halt(moving)
        if self.is_shared and not terminate:
            await self._breakpoints.clear()
            self.connection.send("Command", {"name": "continue"}).cancel()
        else:
            await self.connection.send("Detach", {"Kill": terminate})

    async def do_setBreakpoints(self, arguments: Json) -> Json:
        return {"breakpoints": await self._breakpoints.set_lines(arguments["source"]["path"], arguments["breakpoints"])}

    async def do_setFunctionBreakpoints(self, arguments: Json) -> Json:
        names = [each["name"] for each in arguments["breakpoints"]]
        return {"breakpoints": await self._breakpoints.set_functions("functions", names)}

    async def do_setExceptionBreakpoints(self, arguments: Json) -> Json:
        self._hits.filters = set(arguments["filters"])
        for name, function in stops.FILTER_FUNCTIONS.items():
            await self._breakpoints.set_functions(name, [function] if name in self._hits.filters else [])
        return {}

    async def do_dataBreakpointInfo(self, arguments: Json) -> Json:
        scope, expression = goroutines.scope_of(arguments["frameId"]), arguments["name"]
        address = await self._inspection.address_of(scope, expression)
        return {"dataId": self._breakpoints.prepare_watch(scope, expression, address) if address else None}

    async def do_setDataBreakpoints(self, arguments: Json) -> Json:
        return {"breakpoints": await self._breakpoints.set_watches(arguments["breakpoints"])}

    async def do_configurationDone(self, arguments: Json) -> Json:
        target = self.debugger.target
        if target.request == "launch" and not target.core:
            if target.stop_on_entry:
                await self._breakpoints.replace(stops.ENTRY, await self._entries())
            self._begin_move("continue", 0)
        else:
            crashed = (await self._state()).get("currentGoroutine", {}).get("id") if target.core else None
            await self._tell_halt("core" if target.core else "attach", crashed or goroutines.MAIN)
        return {}

    async def _entries(self) -> list[Wish]:
        """The first statement of `main`, or of each test."""
        functions = [self._main] if self._main else []
        if self._main.get("file", "").endswith("_testmain.go"):
            names = (await self.connection.send("ListFunctions", {"Filter": _TEST_FUNCTIONS})).get("Funcs", [])
            functions = [await find_function(self.connection, name) for name in names]
            functions = [each for each in functions if each["file"].endswith("_test.go")]
        entries = []
        for each in functions:
            with contextlib.suppress(Refused):
                first = await find_statement(self.connection, each["file"], each["line"] + 1)
                each = first if goroutines.function_of(first) == goroutines.function_of(each) else each
            entries.append(Wish(each))
        return entries

    async def _start_move(self, command: str, arguments: Json) -> Json:
        goroutine = 0 if command == "continue" else arguments["threadId"]
        if goroutine:
            await self.connection.send("Command", {"name": "switchGoroutine", "goroutineID": goroutine})
        by_instruction = arguments.get("granularity") == "instruction"
        if not by_instruction:
            await self._hits.before_moving(arguments["threadId"])
        self._begin_move((by_instruction and _BY_INSTRUCTION.get(command)) or _MOVES[command], goroutine)
        return {}

    def _begin_move(self, name: str, goroutine: int) -> None:
        self._was_halted = False
        answer = self.connection.send("Command", {"name": name, "ReturnInfoLoadConfig": PRINTED})
        self._move = _Move(name, goroutine, answer)
        self.debugger.background.run(self._await_stop(self._move))

    async def _await_stop(self, move: _Move) -> None:
        await asyncio.wait([move.answer])
        move.answer.exception()  # Dealt with below, or by whoever has taken the move over.
        async with self._turn:
            if self._move is move:
                with contextlib.suppress(Closed):
                    if not await self._report(move) and self.exit_status is None:
                        await self._go_on(move)

    async def _report(self, move: _Move) -> bool:
        """Tell the engine how a move has ended. Returns whether there was anything to tell."""
        self._move, note = None, {}
        try:
            try:
                state = move.answer.result()["State"]
            except Refused as refusal:
                if self._notice_exit(str(refusal)):
                    return True
                state, note = await self._state(), {"note": f"Delve says: {refusal}"}
            if state.get("exited"):
                return self._notice_exit(f"has exited with status {state['exitStatus']}")
            is_echo = self._hits.is_echo(state)
            found = await self._hits.among(state)
            if is_echo and not found:
                note = {}
                if not self._was_halted:
                    self._begin_move("continue", move.goroutine)  # This goes on with a step too.
                    return True
            if state["NextInProgress"]:
                await self.connection.send("CancelNext")
        except Refused as refusal:
            return self._notice_exit(str(refusal)) or await self._tell_halt("pause", goroutines.MAIN, str(refusal))
        stepped = move.goroutine and not (state["NextInProgress"] or self._was_halted)
        if stepped and all(each["threadId"] != move.goroutine for each in found):
            found.insert(0, {"reason": "step", "threadId": move.goroutine})
        for ended in map(self._breakpoints.end_watch, state.get("WatchOutOfScope", [])):
            self.tell("breakpoint", {"reason": "removed", "breakpoint": ended})
            note = {"note": f"{note.get('note', '')} {ended['warning']}".lstrip()}
        self._inspection.begin_stop(state.get("currentThread", {}).get("ReturnValues", []) if stepped else [])
        paused, self._paused_goroutine = self._paused_goroutine, None
        here = state.get("currentGoroutine", {}).get("id", goroutines.MAIN)
        if not found and (paused or note):
            return await self._tell_halt("pause", here if note else paused or here, note.get("note"))
        for each in found:
            self.tell("stopped", {**each, **note})
        return bool(found)

    async def _go_on(self, move: _Move) -> None:
        """After a halt that is nobody's business. Delve has forgotten any step, which the engine must take up."""
        if move.goroutine:
            await self._tell_halt("attach", move.goroutine)
        else:
            self._begin_move("continue", 0)

    async def _tell_halt(self, reason: str, goroutine: int, note: str | None = None) -> bool:
        body: Json = {"reason": reason, "threadId": goroutine, **({"note": note} if note else {})}
        try:
            top = await goroutines.trace(self.connection, goroutine, 1)
            body["blocked"] = bool(top and _BLOCKING.match(goroutines.function_of(top[0])))
        except Refused:
            body["threadId"] = goroutines.MAIN
        self.tell("stopped", body)
        return True

    @contextlib.asynccontextmanager
    async def _halted(self) -> AsyncIterator[None]:
        move = self._move
        if move:
            await self._halt(move.answer)
        goes_on = move and not await self._report(move)
        try:
            yield
        finally:
            if move and goes_on:
                await self._go_on(move)

    def _pause(self, arguments: Json) -> Json:
        if self._move:
            self._paused_goroutine = arguments.get("threadId") or goroutines.MAIN
            self.debugger.background.run(self._halt(self._move.answer))
        return {}

    async def _halt(self, moving: asyncio.Future[Json]) -> None:
        """Asked until it works, since Delve forgets a halt that comes just as the program starts to move."""
        while not moving.done():
            self._was_halted = True
            self.connection.send("Command", {"name": "halt"}).cancel()
            await asyncio.wait([moving], timeout=_HALT_AGAIN_SECONDS)

    async def _run_call(self, goroutine: int, expression: str) -> list[Json]:
        """Evaluate by running code in the program, which lets every goroutine run meanwhile."""
        call = self._call = asyncio.create_task(self._call_unhindered(goroutine, expression))
        try:
            await asyncio.wait([call])
        except asyncio.CancelledError:
            self.tell("continued", {})
            self.debugger.background.run(self._abandon_call(call, goroutine))
            raise
        self._call, state = None, call.result()
        if state.get("exited"):
            raise Refused(f"The program has exited with status {state['exitStatus']}")
        for thread in state["Threads"]:
            if thread.get("CallReturn"):
                return list(thread.get("ReturnValues", []))
        raise Refused("The program stopped before the call returned. `stack --all` shows where.")

    async def _call_unhindered(self, goroutine: int, expression: str) -> Json:
        call = {"name": "call", "goroutineID": goroutine, "expr": expression, "ReturnInfoLoadConfig": PRINTED}
        await self._breakpoints.toggle()
        try:
            state: Json = (await self.connection.send("Command", call))["State"]
            while stops.is_only_a_watch(state):  # Those cannot be switched off.
                state = (await self.connection.send("Command", call | {"name": "continue"}))["State"]
            return state
        finally:
            await self._breakpoints.toggle()

    async def _abandon_call(self, call: asyncio.Future[Json], goroutine: int) -> None:
        """The call cannot be unwound; but halted, it can be looked at, and so can everything else."""
        async with self._turn:
            await self._halt(call)
            self._call = None
            call.exception()
            self._inspection.begin_stop([])
            with contextlib.suppress(Refused, Closed):
                await self._tell_halt(
                    "pause", await goroutines.running_a_call(self.connection) or goroutine, _STUCK_CALL
                )

    async def _state(self) -> Json:
        state: Json = (await self.connection.send("State"))["State"]
        return state

    def _notice_exit(self, message: str) -> bool:
        if found := _EXITED.search(message):
            self.exit_status = int(found[1])
        elif "no such process" in message:
            self.exit_status = -signal.SIGKILL  # Nothing else ends a process that a debugger holds.
        else:
            return False
        self.debugger.on_end(self, None)
        return True
