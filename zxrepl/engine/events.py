"""The numbered log of what has happened in a session."""

import heapq
from collections import deque
from collections.abc import Callable
from typing import Any

from zxrepl.dap.framing import Json
from zxrepl.language import limits


class EventLog:
    def __init__(self) -> None:
        self.seq = 0
        self.listeners: list[Callable[[Json], None]] = []
        # Apart, so that a thousand threads starting cannot push out a stop.
        self._stops: deque[Json] = deque(maxlen=limits.EVENTS)
        self._chatter: deque[Json] = deque(maxlen=limits.EVENTS)

    def add(self, event: str, **details: Any) -> None:
        self.seq += 1
        entry = {"seq": self.seq, "event": event, **{key: value for key, value in details.items() if value is not None}}
        (self._stops if event in ("stopped", "exited") else self._chatter).append(entry)
        self.announce(entry)

    def announce(self, entry: Json) -> None:
        """Tell those who follow the session, and keep nothing."""
        for listener in tuple(self.listeners):
            listener(entry)

    def after(self, seq: int) -> list[Json]:
        merged = heapq.merge(self._stops, self._chatter, key=lambda entry: entry["seq"])
        return [entry for entry in merged if entry["seq"] > seq]
