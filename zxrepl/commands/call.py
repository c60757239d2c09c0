"""One command in progress: who asked, and which stop, thread and frame they mean."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from zxrepl.engine.inspector import Inspector, LiveInspector
from zxrepl.engine.past import PastInspector
from zxrepl.engine.processes import Process, Thread
from zxrepl.engine.run import Run
from zxrepl.engine.session import Client, Session
from zxrepl.engine.sources import Sources
from zxrepl.engine.stops import Frame, Value
from zxrepl.language.errors import Failure
from zxrepl.language.replies import Place, ThreadState
from zxrepl.language.spec import Invocation

Handler = Callable[..., Awaitable[Mapping[str, Any]]]
_Handler = TypeVar("_Handler", bound=Handler)
HANDLERS: dict[str, Handler] = {}


def handles(name: str) -> Callable[[_Handler], _Handler]:
    """The handler takes a `Call`, and then each of the command's parameters by keyword."""

    def register(handler: _Handler) -> _Handler:
        HANDLERS[name] = handler
        return handler

    return register


@dataclass
class Call:
    session: Session
    invocation: Invocation
    client_name: str
    cwd: str
    env: dict[str, str]
    budget: int
    is_abandoned: bool = False  # its client has gone, so waiting is of no use

    @property
    def client(self) -> Client:
        return self.session.client(self.client_name)

    @property
    def is_in_past(self) -> bool:
        return bool(self.client.visiting or self.client.recording)

    @property
    def sources(self) -> Sources:
        """Those of the run that is being looked at. With none, there is no version to be true to but the disk's."""
        if recording := self.client.recording:
            stop = self.client.visiting or next(reversed(recording.stops), None)
            return stop.sources if stop else Sources(None)
        owner = self.client.visiting or self.session.live_run
        return owner.sources if owner else self._sources_on_disk

    @cached_property
    def _sources_on_disk(self) -> Sources:
        return Sources(self.session.outside)

    def relative(self, path: str) -> str:
        recording = self.client.recording
        return relative_to(recording.directory if recording else self.cwd, path)

    def place(self, frame: Frame) -> Place:
        place: Place = {"function": frame.function}
        if frame.path:
            place["file"] = self.relative(frame.path)
        if frame.line:
            place["line"] = frame.line
        elif frame.address:
            place["address"] = frame.address
        return place

    def run(self) -> Run:
        if run := self.session.live_run:
            return run
        raise no_program(self.session)

    def live(self) -> LiveInspector:
        """The present stop."""
        if self.is_in_past:
            raise needs_the_present(self)
        if inspector := self.run().inspector:
            return inspector
        if self.run().attaches_many and not self.run().live_processes():
            raise Failure("not_stopped", "No process is attached yet.", "`attach` adds one; `wait` waits for a stop.")
        raise Failure("not_stopped", "The program is running.", "`pause` stops it; `wait` waits until it stops.")

    def inspector(self) -> Inspector:
        """The stop that this client is looking at."""
        if stop := self.client.visiting:
            return PastInspector(stop)
        if self.client.recording:
            raise Failure("no_program", "The recorded program has ended.", "`back` goes to its last stop.")
        return self.live()

    def process(self) -> Process:
        """The process that is meant, whether or not it is stopped."""
        run = self.run()
        if self.invocation.process is None and run.stop:
            return (run.stop.thread if self.is_in_past else self.thread()).process
        processes = {process.number: process for process in run.live_processes()}
        if run.hub and not processes and self.invocation.process is None:
            return run.hub
        number = self.invocation.process or next(iter(processes), 1)
        if number not in processes:
            raise Failure("not_found", f"There is no live process p{number}.", "`get-state` lists them.")
        return processes[number]

    def threads(self) -> list[Thread]:
        return list(self.inspector().stop.threads) if self.is_in_past else self.run().threads()

    def state_of(self, thread: Thread) -> ThreadState:
        return self.inspector().stop.threads[thread] if self.is_in_past else thread.state

    def find_thread(self, number: int) -> Thread:
        for thread in self.threads():
            if thread.id == number and self.invocation.process in (None, thread.process.number):
                return thread
        where = f" in p{self.invocation.process}" if self.invocation.process else ""
        raise Failure("not_found", f"There is no thread {number}{where}.", "`threads` lists them.")

    def thread(self) -> Thread:
        stop, client, wanted = self.inspector().stop, self.client, self.invocation
        if wanted.thread is not None:
            return self.find_thread(wanted.thread)
        has_chosen = client.stop == stop.number and client.thread != stop.thread.id
        selected = self.find_thread(client.thread) if has_chosen and wanted.process is None else stop.thread
        if wanted.process in (None, selected.process.number):
            return selected
        threads = [thread for thread in self.threads() if thread.process.number == wanted.process]
        if not threads:
            raise Failure("not_found", f"There is no live process p{wanted.process}.", "`get-state` lists them.")
        return next((thread for thread in threads if has_chosen and thread.id == client.thread), threads[0])

    async def frame(self, thread: Thread | None = None) -> Frame:
        """The frame that is given; else the selected one; else the thread's nearest in the user's own code."""
        inspector, thread, client = self.inspector(), thread or self.thread(), self.client
        if self.invocation.frame is not None:
            return await inspector.frame(thread, self.invocation.frame)
        if (client.stop, client.thread) == (inspector.stop.number, thread.id):
            return await inspector.frame(thread, client.frame)
        if thread is inspector.stop.thread:
            return await inspector.frame(thread, inspector.stop.frame)
        return await inspector.nearest_own_frame(thread) or await inspector.frame(thread, 0)

    def select(self, frame: Frame) -> None:
        client = self.client
        client.stop, client.thread, client.frame = self.inspector().stop.number, frame.thread.id, frame.index

    def ref(self, frame: Frame, value: Value) -> int:
        """Refs are never used twice in a session, so an old one cannot be taken for a new one."""
        if not value.ref:
            value.ref = self.session.last_ref = self.session.last_ref + 1
            self.inspector().stop.refs[value.ref] = frame, value
        return value.ref

    def referent(self, ref: int) -> tuple[Frame, Value]:
        is_known = ref <= self.session.last_ref
        is_running = self.session.state == "running" and not self.is_in_past
        if not is_known:
            self.inspector()  # With no stop to look at, that is the thing to say.
            raise Failure("not_found", f"There is no ref {ref}.", "`scopes` and `print` give refs.")
        if is_running or ref not in self.inspector().stop.refs:
            raise Failure("stale_ref", f"Ref {ref} belongs to another stop.", "`scopes` and `print` give new ones.")
        return self.inspector().stop.refs[ref]


def relative_to(directory: str, path: str) -> str:
    return path.removeprefix(directory + "/")


def needs_the_present(call: Call) -> Failure:
    name = call.invocation.command.name
    if call.client.recording:
        return Failure(
            "not_captured", f"`{name}` needs a live program, not a reproducer.", "`reproducer close` leaves it."
        )
    return Failure("not_captured", f"`{name}` needs the program as it is now.", "`wait` returns to the present.")


def no_program(session: Session) -> Failure:
    ending = session.run.ending if session.run else None
    hint = (
        "`run` starts it again." if session.can_start_again else "`launch PROGRAM` starts one; `attach PID` joins one."
    )
    if ending is None:
        message = (
            "This session's daemon died, and its program was lost." if session.was_lost else "No program is running."
        )
    elif ending.detached:
        message = "The program was detached."
    elif ending.signal:
        message = f"The program was ended by {ending.signal}."
    elif ending.exit_code is not None:
        message = f"The program exited with status {ending.exit_code}."
    else:
        message = ending.lost or "The program has ended."
    return Failure("no_program", message, hint)
