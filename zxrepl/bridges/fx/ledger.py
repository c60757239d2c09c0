"""What `fx debug cli`'s daemon would remember and ours does not: its numbering of events, acks and tracepoints.

It is a file among the daemon's own, so it lasts as long as that does. Whoever opens it first brings it up to date.
"""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from zxrepl.dap.framing import Json

_HISTORY = 100
_REASONS = {"watchpoint": "data breakpoint", "attach": "pause"}


@dataclass
class Ledger:
    cursor: int = 0  # the last of the session's own events that has been taken in
    seq: int = 0
    history: list[Json] = field(default_factory=list)
    pids: dict[str, int | None] = field(default_factory=dict)  # by our process id
    is_pausing: bool = False  # a client is, and will make the event for that itself
    tracepoints: list[Json] = field(default_factory=list)
    last_tracepoint: int = 0

    def add(self, event: str, **body: Any) -> None:
        self.seq += 1
        self.history = [*self.history, {"seq": self.seq, "type": "event", "event": event, "body": body}][-_HISTORY:]

    def after(self, seq: int) -> list[Json]:
        return [each for each in self.history if each["seq"] > seq]

    def take_in(self, event: Json) -> None:
        self.cursor = event["seq"]
        thread = event.get("native_id", event.get("thread"))
        match event:
            case {"event": "process", "reason": "started"}:
                pid = self.pids[event["process"]] = event.get("pid")
                self.add("process", name=event["name"], systemProcessId=pid, startMethod="attach", isLocalProcess=False)
            case {"event": "process" | "exited", "exit_code": exit_code}:
                self.add("exited", exitCode=exit_code)
            case {"event": "process"}:
                self.add("terminated")
            case {"event": "thread"}:
                self.add("thread", reason=event["reason"], thread_id=thread, processId=self.pids.get(event["process"]))
            case {"event": "stopped", "reason": "pause"} if self.is_pausing:
                self.is_pausing = False
            case {"event": "stopped"}:
                self.add("stopped", **_cause(event), thread_id=thread, allThreadsStopped=True)
            case {"event": "zxdb.Tracepoint", "body": hit}:
                self.add("zxdb.Tracepoint", **hit)
                for each in self.tracepoints:
                    if each["id"] == hit.get("tracepointId"):
                        each |= progress_of(each, hit)
        if (event["event"], event.get("reason")) == ("process", "exited"):
            self.pids.pop(event["process"], None)
        if event["event"] in ("exited", "detached"):
            self.tracepoints = []  # They went with the connection.


def progress_of(tracepoint: Json, told: Json) -> Json:
    """From a hit, or from zxdb's answer about a tracepoint."""
    is_spent = bool(told.get("autoDisabled"))
    return {
        "hit_count": told.get("hitCount", 0),
        "auto_disabled": is_spent,
        "enabled": tracepoint["enabled"] and not is_spent,
    }


def _cause(stop: Json) -> Json:
    raised, ours = stop.get("exception", {}), str(stop["reason"])
    # zxdb itself knows a failed test only as a trap.
    reason = "breakpoint" if raised.get("type") == "test failure" else _REASONS.get(ours, ours)
    description = ": ".join(filter(None, [raised.get("type"), raised.get("message")])) or reason.capitalize()
    hit = {"hitBreakpointIds": [stop["breakpoint"]]} if "breakpoint" in stop else {}
    return {"reason": reason, "description": description, **hit}


@contextlib.contextmanager
def opened(directory: str) -> Iterator[Ledger]:
    """Locked against other clients, and saved unless there is an exception."""
    path = os.path.join(directory, "fx.json")
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = "{}"
        with contextlib.suppress(FileNotFoundError), open(path) as file:
            before = file.read()
        ledger = Ledger(**json.loads(before))
        yield ledger
        if (after := json.dumps(vars(ledger))) != before:
            with open(f"{path}.new", "w") as file:
                file.write(after)
            os.replace(f"{path}.new", path)
