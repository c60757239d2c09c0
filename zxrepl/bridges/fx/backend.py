"""The session behind `zxrepl-fx cli`, reached by KOIDs."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zxrepl.api import CommandError, Reply, Session
from zxrepl.bridges.fx import ledger
from zxrepl.client import Connection, default_session, working_directory
from zxrepl.dap.framing import Json
from zxrepl.language import limits


class Unsuccessful(Exception):
    """Becomes `success: false`, with status 0."""


class Process(NamedTuple):
    number: int
    koid: int
    name: str
    is_stopped: bool
    threads: list["Thread"]

    @property
    def scope(self) -> str:
        return f"--process {self.number}"


class Thread(NamedTuple):
    number: int
    koid: int
    name: str
    process: Process

    def scope(self, frame: int) -> str:
        return f"--thread {self.number} --frame {frame}"


def session_name() -> str:
    """That of the Fuchsia tree's root, since one tree holds many git work trees and a script may move among them."""
    here = Path(working_directory())
    roots = [str(each) for each in (here, *here.parents) if (each / ".jiri_root").is_dir()]
    named = os.environ.get("FUCHSIA_DIR")
    return default_session(roots[0] if roots else named and os.path.realpath(named))


class Backend:
    def __init__(self) -> None:
        name = session_name()
        self._probe = Connection(name)
        self.paths = self._probe.paths
        self._session = Session(name, "fx")

    def has_daemon(self) -> bool:
        with contextlib.closing(self._probe):
            return self._probe.is_listening()

    def run(self, verb: str, *arguments: str, quiet: bool = False) -> Reply:
        """Raises `CommandError`. What is not `quiet` is shown at any prompt that has joined the session."""
        words = [verb, *filter(None, arguments)]
        reply = self._session.send(" ".join(words), quiet=quiet)
        if not reply["success"]:
            raise CommandError(reply)
        return reply

    def read(self, verb: str, *arguments: str, quiet: bool = True) -> Reply:
        """The whole of a reply, since `fx debug cli` has no way to ask for more."""
        return self.run(verb, f"--max-bytes {limits.LARGEST_REPLY_BYTES}", *arguments, quiet=quiet)

    def dap(self, request: str, arguments: Json, process: Process | None = None, *, quiet: bool = True) -> Json:
        body: Json = self.read("dap", process.scope if process else "", request, json.dumps(arguments), quiet=quiet)[
            "body"
        ]
        return body

    def state(self) -> Reply:
        return self.read("get-state")

    def live_state(self) -> Reply:
        state = self.state()
        if state["state"] not in ("running", "stopped"):
            raise Unsuccessful(f"Not connected to zxdb DAP server. {state.get('note', '`start` connects.')}")
        return state

    def processes(self, *, fresh: bool = False) -> list[Process]:
        """With `fresh`, the debugger is asked for its threads and their names."""
        if fresh:
            self.live_state()
            self.read("threads")
        found = []
        for each in self.live_state()["processes"]:
            if each["state"] != "exited":
                number = int(each["id"].removeprefix("p"))
                process = Process(number, each.get("pid", number), each["name"], each["state"] == "stopped", [])
                process.threads.extend(
                    Thread(thread["id"], thread.get("native_id", thread["id"]), thread["name"], process)
                    for thread in each["threads"]
                )
                found.append(process)
        return found

    def process(self, koid: int | None, *, fresh: bool = False) -> Process:
        found = [each for each in self.processes(fresh=fresh) if koid in (None, each.koid)]
        if len(found) > 1:
            raise Unsuccessful(f"Several processes are attached, so give --pid: {[each.koid for each in found]}.")
        if not found:
            raise Unsuccessful("No process is attached." if koid is None else f"Process {koid} is not attached.")
        return found[0]

    def thread(self, koid: int) -> Thread:
        for fresh in (False, True):
            for process in self.processes(fresh=fresh):
                for thread in process.threads:
                    if thread.koid == koid:
                        return thread
        raise Unsuccessful(f"Thread {koid} not found.")

    def stopped_thread(self, koid: int) -> Thread:
        """Looking pauses a thread, and leaves it paused."""
        thread = self.thread(koid)
        if not thread.process.is_stopped:
            self.run("pause", f"--thread {thread.number}")
        return thread

    def stopped_process(self, koid: int | None) -> Process:
        process = self.process(koid)
        if not process.is_stopped:
            self.run("pause", process.scope)
        return self.process(process.koid, fresh=True)

    @contextlib.contextmanager
    def ledger(self) -> Iterator[ledger.Ledger]:
        if not os.path.isdir(self.paths.scratch):
            self.state()  # A new daemon makes it before it answers.
        with ledger.opened(self.paths.scratch) as kept:
            for event in self.read("events", f"--after {kept.cursor}")["events"]:
                kept.take_in(event)
            yield kept


@contextlib.contextmanager
def unless_unsupported() -> Iterator[None]:
    """Go on to what follows, if this debugger cannot do it."""
    try:
        yield
    except CommandError as error:
        if error.code != "unsupported":
            raise
