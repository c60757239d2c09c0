"""All that outlasts a run: breakpoints, displays, events, earlier stops and each client's place."""

import contextlib
import itertools
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import asdict, dataclass
from typing import NamedTuple

from zxrepl.dap.framing import Json
from zxrepl.engine import binding
from zxrepl.engine.breakpoints import Breakpoint, Breakpoints, Catches
from zxrepl.engine.events import EventLog
from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.outside import Outside
from zxrepl.engine.past import Recording
from zxrepl.engine.processes import Process
from zxrepl.engine.run import Ending, Run
from zxrepl.engine.sequencer import Lock
from zxrepl.engine.stops import Stop
from zxrepl.engine.triage import Triage
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.replies import State


class Start(NamedTuple):
    """How a program was started, so that it can be again."""

    target: Json
    env: dict[str, str] | None  # None when it comes from the session file, which holds no environment


@dataclass
class Client:
    """A selection holds only for the stop that it was made at, and a place in the output only for its run."""

    stop: int = 0
    thread: int = 0
    frame: int = 0
    run: int = 0
    output_read: int = 0
    last_trace: tuple[list[str], list[list[str]]] | None = None  # its columns and rows
    visiting: Stop | None = None  # an earlier stop that it is looking at
    recording: Recording | None = None  # its open reproducer; if it visits no stop, it is at the end of that

    def visit(self, stop: Stop | None) -> None:
        self.visiting, self.stop = stop, 0


class Session:
    def __init__(self, outside: Outside) -> None:
        self.outside = outside
        self.turn = Lock(outside.sequencer)  # held to talk to the debugger, never to wait for the program
        self.events = EventLog()
        self.breakpoints = Breakpoints()
        self.displays: dict[int, str] = {}
        self.last_display = 0
        self.run: Run | None = None
        self.starting: Run | None = None
        self.last_start: Start | None = None
        self.stops: deque[Stop] = deque()
        self.on_stop_over: Callable[[Stop], None] = lambda stop: None  # called when the next one comes
        self.is_capturing = False
        self.last_ref = 0
        self.was_lost = False  # an earlier daemon of this session died with a live program
        self._clients: dict[str, Client] = {}
        self._run_numbers = itertools.count(1)
        self._weight_of_past = 0
        outside.on_news = self._hear

    @property
    def state(self) -> State:
        return self.run.state if self.run else "idle"

    @property
    def live_run(self) -> Run | None:
        return self.run if self.run and not self.run.ending else None

    @property
    def can_start_again(self) -> bool:
        return bool(self.last_start and self.last_start.target["request"] == "launch")

    def client(self, name: str) -> Client:
        client = self._clients[name] = self._clients.pop(name, Client())
        if len(self._clients) > limits.CLIENTS:
            del self._clients[next(iter(self._clients))]
        return client

    @contextlib.asynccontextmanager
    async def turn_to_move(self) -> AsyncIterator[None]:
        """A turn that comes only after everyone who waited for the present stop has had their report of it."""

        def may_move() -> bool:
            return not (self.run and self.run.stop and self.run.awaited_by)

        while True:
            await self.outside.until(may_move)
            async with self.turn:
                if may_move():
                    yield
                    return

    async def prepare(self, target: Json, env: dict[str, str], client: str) -> Run:
        """Start a debugger, with the program held before its first line. The live program is not touched."""
        if self.starting:
            raise Failure("busy", "A program is being started already.", "`kill` gives that up.")
        run = self.starting = Run(next(self._run_numbers), self.outside, self.events, client)
        try:
            started = await self.outside.ask("start", env, run=run.number, target=target)
        except Failure:
            self.starting = None
            raise
        run.adapter, run.program, run.notes = started["adapter"], started["program"], list(started["notes"])
        run.attached, run.is_core = started["attached"], started["core"]
        run.attaches_many = started["many"]
        return run

    async def abandon(self, run: Run) -> None:
        try:
            await run.discard()
        finally:
            self.starting = None

    async def adopt(self, run: Run, own: list[Breakpoint]) -> None:
        """Make a prepared run the session's, in place of any other, and let it go, with a command's own breakpoints."""
        try:
            if self.run:
                await self.run.discard()
            if run.ending:
                raise Failure("launch_failed", run.ending.lost or "The program ended before it could start.")
            self.breakpoints.begin_run()
            for each in own:
                self.breakpoints.add(each)
            self.run, self.was_lost, run.is_adopted = run, False, True
        finally:
            self.starting = None
        self.outside.look("adopt", run=run.number)
        self.outside.sequencer.spawn(f"run {run.number}", Triage(self, run).work())
        for process in filter(None, [*run.live_processes(), run.hub]):
            try:
                await self._configure(process)
            except Failure as failure:
                if failure.code != "no_program":
                    await run.discard()
                    raise Failure("launch_failed", failure.message, failure.hint, state=run.state) from None

    async def _configure(self, process: Process) -> None:
        if not process.is_hub:
            self.events.add("process", reason="started", process=process.id, name=process.name, pid=process.pid)
        if self.run and process in self.run.breakpoint_holders():
            await binding.synchronise(process, self.breakpoints, self._on_bound)
        if process.state == "starting":
            process.state = "running"
        await process.request("configurationDone", seconds=limits.START_SECONDS)

    async def _configure_child(self, process: Process) -> None:
        with contextlib.suppress(Failure):
            await self._configure(process)

    async def synchronise(self) -> None:
        """Tell every process of a change to the breakpoints."""
        for process in self.live_run.breakpoint_holders() if self.live_run else []:
            try:
                await binding.synchronise(process, self.breakpoints, self._on_bound)
            except Failure as failure:
                if failure.code != "no_program":
                    raise

    def add_breakpoint(self, new: Breakpoint) -> Breakpoint:
        added = self.breakpoints.add(new)
        if added is new:
            self.log_breakpoint("added", added)
        return added

    def remove_breakpoint(self, gone: Breakpoint) -> None:
        self.breakpoints.remove(gone)
        self.log_breakpoint("removed", gone)

    def log_breakpoint(self, reason: str, breakpoint: Breakpoint) -> None:
        if breakpoint.key > 0:
            place = {"function": breakpoint.function, "file": breakpoint.path, "line": breakpoint.line}
            self.events.add("breakpoint", reason=reason, id=breakpoint.key, **place, verified=breakpoint.verified)

    def _on_bound(self, breakpoint: Breakpoint) -> None:
        self.log_breakpoint("changed", breakpoint)

    def publish(self, inspector: LiveInspector) -> None:
        """Make a halt the session's stop."""
        run, stop = self.live_run, inspector.stop
        assert run
        previous = self.stops[-1] if self.stops else None
        stop.number = previous.number + 1 if previous else 1
        stop.run, stop.sources, stop.names_process = run.number, run.sources, run.has_had_children
        stop.ends_finish = bool(stop.ends_step and run.step and run.step.kind == "stepOut")
        stop.note_threads(run.threads())
        stop.follow(previous)
        if run.step and not stop.ends_step and (stop.reason != "pause" or run.step.thread is not stop.thread):
            stop.notes.append(f"This came before the step in thread {run.step.thread.id} ended.")
        for own in [each for each in self.breakpoints.by_key.values() if each.on_hit]:
            self.breakpoints.remove(own)
        run.halts = deque(halt._replace(is_late=True) for halt in run.halts if halt.is_hit)
        run.inspector, run.step, run.pause_reason = inspector, None, None
        self._remember(stop)
        place = stop.place
        self.events.add(
            "stopped",
            stop=stop.number,
            reason=stop.reason,
            breakpoint=stop.breakpoint,
            process=stop.thread.process.id if stop.names_process else None,
            **stop.thread.ids,
            exception=stop.exception,
            **({"function": place.function, "file": place.path, "line": place.line} if place else {}),
        )

    def _remember(self, stop: Stop) -> None:
        if self.stops:
            self.on_stop_over(self.stops[-1])
            self._weight_of_past += self.stops[-1].weight
        self.stops.append(stop)
        while len(self.stops) > limits.SNAPSHOTS or (
            self._weight_of_past > limits.SNAPSHOT_BYTES and len(self.stops) > 2
        ):
            self._weight_of_past -= self.stops.popleft().weight
        for client in self._clients.values():
            if not client.recording:
                client.visiting = None

    def _hear(self, news: Json) -> None:
        if news["what"] == "restored":
            return self._restore(news["saved"])
        run = next((run for run in (self.run, self.starting) if run and run.number == news["run"]), None)
        if run is None or run.ending:
            return None
        process = run.hub if news.get("link") == 0 else run.processes.get(news.get("link", 0))
        match news["what"]:
            case "opened":
                process = run.add_process(news["link"], news["name"], news.get("pid"), news["capabilities"])
                if run.is_adopted:
                    self.outside.sequencer.spawn(f"run {run.number} {process.id}", self._configure_child(process))
            case "event" if process and process.state != "exited":
                self._on_event(run, process, news["event"], news["body"])
            case "closed" if process:
                run.end_process(process)
            case "matched":
                run.output_matches.add(news["watch"])
            case "exited" | "lost" if not run.is_being_killed:
                run.end(Ending(news.get("exit_code"), news.get("signal"), lost=news.get("message")))
        return None

    def _on_event(self, run: Run, process: Process, event: str, body: Json) -> None:
        match event, body:
            case "stopped", _:
                run.on_stopped(process, body)
            case "held", _:
                process.state = "stopped"
            case "zxrepl.notice", {"event": str(name), "body": dict(details)} if run.is_adopted:
                self.events.add(name, body=details)
            case "continued", _:
                run.on_continued(process)
            case "thread", {"reason": "exited", "threadId": native_id}:
                run.end_thread(process, native_id)
            case "thread", {"threadId": native_id}:
                run.add_thread(process, native_id, body.get("name"))
                process.has_unnamed_threads &= "name" not in body
            case "exited", _:
                run.end_process(process, body.get("exitCode"))
            case "process", {"systemProcessId": pid}:
                process.pid = pid
            case "breakpoint", {"reason": "removed", "breakpoint": {"id": native_id}}:
                named = process.bindings.keys_of(native_id)
                for ended in [each for each in self.breakpoints.listed() if each.watch and each.key in named]:
                    self.remove_breakpoint(ended)
            case "breakpoint", {"breakpoint": dict(described)} if run.is_adopted:
                binding.hear(process, self.breakpoints, described, self._on_bound)

    def saved(self) -> Json:
        """What a later daemon needs to carry on."""
        kept = [each for each in self.breakpoints.listed() if not each.watch]
        return {
            "start": self.last_start and self.last_start.target,
            "live": self.live_run is not None,
            "breakpoints": [{"key": each.key, "enabled": each.enabled, **each.settings()} for each in kept],
            "catches": asdict(self.breakpoints.catches),
            "displays": list(self.displays.items()),
        }

    def _restore(self, saved: Json) -> None:
        self.last_start = saved["start"] and Start(saved["start"], None)
        self.was_lost = saved["live"]
        self.breakpoints.by_key = {each["key"]: Breakpoint(**each) for each in saved["breakpoints"]}
        self.breakpoints.last_id = max(self.breakpoints.by_key, default=0)
        catches = saved["catches"]
        self.breakpoints.catches = Catches(dict(catches["filters"]), catches["others_off"], dict(catches["signals"]))
        self.displays = dict(saved["displays"])
        self.last_display = max(self.displays, default=0)
