"""One run of one program: its processes, and whether it runs, is stopped or has ended."""

import contextlib
import itertools
from collections import deque
from typing import NamedTuple

from zxrepl.dap.framing import Json
from zxrepl.engine.events import EventLog
from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.outside import Outside
from zxrepl.engine.processes import Process, Thread
from zxrepl.engine.sources import Sources
from zxrepl.engine.stepping import Resume, Step
from zxrepl.engine.stops import Stop
from zxrepl.language.errors import Failure
from zxrepl.language.replies import Reason, State

_REMEMBERED_EXITS = 20


class Halt(NamedTuple):
    """A debugger's `stopped` event. Whether it is a stop to the user remains to be seen."""

    process: Process
    body: Json
    is_late: bool = False  # it waited behind another stop, and the user may have changed things since

    @property
    def is_hit(self) -> bool:
        """Whether it must be reported even when it comes together with another."""
        return self.body.get("reason") not in ("step", "pause", "entry", "attach", "incidental", None)


class Ending(NamedTuple):
    exit_code: int | None = None
    signal: str | None = None
    detached: bool = False
    killed: bool = False
    lost: str | None = None  # what became of the debugger, if that is what ended the run


class Run:
    def __init__(self, number: int, outside: Outside, events: EventLog, client: str) -> None:
        self.number = number
        self.launched_by = client
        self.adapter = ""
        self.program = ""
        self.attached = False
        self.is_core = False
        self.attaches_many = False
        self.is_adopted = False  # it has become the session's, and may run
        self.sources = Sources(outside)
        self.processes: dict[int, Process] = {}
        self.hub: Process | None = None  # not a process but the debugger, where its breakpoints are for all of them
        self.last_to_leave: tuple[Process, int | None] | None = None  # with its exit code
        self.has_had_children = False
        self.halts: deque[Halt] = deque()
        self.inspector: LiveInspector | None = None
        self.step: Step | None = None
        self.last_step: Step | None = None  # the latest move, if it was a step, even once it is over
        self.pause_reason: Reason | None = None  # set while a pause is wanted
        self.ending: Ending | None = None
        self.last_output: str | None = None  # as the first report of its end gave it
        self.is_being_killed = False
        self.awaited_by = 0  # commands that will report its next stop
        self.notes: list[str] = []  # for the next run report
        self.output_matches: set[int] = set()
        self.last_watch = 0
        self.halts_heard = 0
        self._outside = outside
        self._events = events
        self._thread_ids = itertools.count(1)

    @property
    def stop(self) -> Stop | None:
        return self.inspector.stop if self.inspector else None

    @property
    def state(self) -> State:
        if self.ending:
            return "idle" if self.ending.detached else "exited"
        return "stopped" if self.inspector else "running"

    def live_processes(self) -> list[Process]:
        return [process for process in self.processes.values() if process.state != "exited"]

    def threads(self) -> list[Thread]:
        return [thread for process in self.processes.values() for thread in process.threads.values()]

    def add_process(self, number: int, name: str, pid: int | None, capabilities: Json) -> Process:
        process = Process(self._outside, self.number, number, name, pid, capabilities)
        if process.is_hub:
            self.hub = process
            return process
        if self.hub:
            process.bindings = self.hub.bindings
        self.has_had_children = bool(self.processes)
        self.processes[number] = process
        return process

    def breakpoint_holders(self) -> list[Process]:
        return [self.hub] if self.hub else self.live_processes()

    def end_process(self, process: Process, exit_code: int | None = None) -> None:
        if process.state == "exited":
            return
        process.state = "exited"
        process.threads = {}
        self.last_to_leave = process, exit_code
        self.halts = deque(halt for halt in self.halts if halt.process is not process)
        if self.stop and self.stop.thread.process is process:
            self.inspector = None
            halted = [each for each in self.live_processes() if each.state == "stopped"]
            if halted and not self.halts:
                self.halts.append(Halt(halted[0], {"reason": "pause"}))
        if self.step and self.step.thread.process is process:
            self.step = None
        self._log("process", reason="exited", process=process.id, pid=process.pid, exit_code=exit_code)
        for old in [each for each in self.processes.values() if each.state == "exited"][1:-_REMEMBERED_EXITS]:
            del self.processes[old.number]

    def add_thread(self, process: Process, native_id: int, name: str | None) -> Thread:
        thread = process.threads.get(native_id)
        if thread is None:
            thread = process.threads[native_id] = Thread(next(self._thread_ids), native_id, process)
            process.has_unnamed_threads |= name is None
            self._log("thread", reason="started", **thread.ids, name=name, process=process.id)
        thread.name = name or thread.name
        return thread

    def end_thread(self, process: Process, native_id: int) -> None:
        if thread := process.threads.pop(native_id, None):
            self._log("thread", reason="exited", **thread.ids, process=process.id)

    async def refresh_threads(self, process: Process) -> None:
        before = set(process.threads)
        try:
            listed = (await process.request("threads")).get("threads", [])
        except Failure as failure:
            # Some debuggers cannot say while the program runs. What their events have told us will do.
            if failure.code in ("adapter", "no_program"):
                return
            raise
        if process.state == "exited":
            return
        for native_id in before - {each["id"] for each in listed}:
            self.end_thread(process, native_id)
        for each in listed:
            if each["id"] in process.threads or each["id"] not in before:
                self.add_thread(process, each["id"], each.get("name", "")).blocked = bool(each.get("blocked"))
        process.has_unnamed_threads = False

    def on_stopped(self, process: Process, body: Json) -> None:
        self._outside.epoch += 1
        self.halts_heard += 1
        halt = Halt(process, body, is_late=self.stop is not None)
        stop, process.state = self.stop, "stopped"
        is_same_thread = stop and stop.thread.process is process and body.get("threadId") == stop.thread.native_id
        if is_same_thread and body.get("reason") != "pause":
            # It has moved without us, by a command typed to the debugger itself.
            self.inspector = None
            self.halts.appendleft(halt._replace(is_late=False))
        elif not stop or halt.is_hit:
            self.halts.append(halt)

    def on_continued(self, process: Process) -> None:
        if process.state == "stopped":
            process.state = "running"
            self.halts = deque(halt for halt in self.halts if halt.process is not process)
            if self.stop and self.stop.thread.process is process:
                self.leave_stop()

    def leave_stop(self) -> None:
        if self.stop:
            self._log("continued", stop=self.stop.number)
        self.inspector = None

    def has_halts(self, process: Process) -> bool:
        return any(halt.process is process for halt in self.halts)

    async def resume(self, process: Process, request: Resume | None = None) -> None:
        """Let a halted process go, unless it has another hit to report first."""
        if process.state != "stopped" or self.has_halts(process):
            return
        # Before the request, so that a stop which overtakes the answer is not overwritten by it.
        process.state = "running"
        for thread in process.threads.values():
            thread.blocked = False
        try:
            await process.change(*(request or ("continue", {"threadId": next(iter(process.threads), 0)})))
        except Failure as failure:
            if failure.code == "adapter" and process.state == "running":
                process.state = "stopped"
            if failure.code != "no_program":
                raise

    async def interrupt(self, process: Process, preferred: Thread | None = None) -> None:
        if process.state == "running":
            thread = preferred if preferred and preferred.process is process else None
            native_id = thread.native_id if thread else next(iter(process.threads), 0)
            try:
                await process.request("pause", {"threadId": native_id})
            except Failure as failure:
                # It may have halted or ended by itself just now.
                if failure.code not in ("adapter", "no_program"):
                    raise

    def end(self, ending: Ending) -> None:
        if self.ending:
            return
        for process in self.live_processes():
            self.end_process(process)
        self.ending = ending
        if self.is_adopted:
            self.sources.close()
        name = "detached" if ending.detached else "exited"
        self._log(name, exit_code=ending.exit_code, signal=ending.signal, message=ending.lost)

    async def kill(self) -> None:
        if not self.ending:
            self.is_being_killed = True
            with contextlib.suppress(Failure):
                await self._outside.ask("kill", run=self.number)
            self.end(Ending(signal="SIGKILL" if not self.is_core else None, killed=True))

    async def detach(self) -> None:
        await self._outside.ask("detach", run=self.number)
        self.end(Ending(detached=True))

    async def discard(self) -> None:
        """End a launched program, and let an attached one go."""
        if not self.ending:
            await (self.detach() if self.attached else self.kill())

    def _log(self, event: str, **details: object) -> None:
        if self.is_adopted:
            self._events.add(event, **details)
