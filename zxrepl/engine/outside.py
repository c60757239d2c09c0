"""The engine's one window on the world, and the one place where what comes through it is recorded."""

import asyncio
import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from zxrepl.dap.framing import Json
from zxrepl.engine.sequencer import Sequencer
from zxrepl.journal.writer import Journal
from zxrepl.language.errors import Failure

Outcome = Json  # {"result": ...}, or {"failure": a failed reply}


class Question(NamedTuple):
    topic: str
    details: Json
    epoch: int  # advances at each stop, resume and mutation, so that equal questions in one epoch have equal answers
    env: dict[str, str] | None = None  # the caller's environment, which is never recorded


class World(Protocol):
    """The machine that we run on, or a recording of one."""

    def look(self, question: Question) -> Outcome:
        """Answer at once."""

    def ask(self, question: Question, answer: Callable[[Outcome], None]) -> None:
        """Answer exactly once, sooner or later."""

    def set_alarm(self, seconds: float, ring: Callable[[], None]) -> Callable[[], None]:
        """Returns what cancels it."""


@dataclass
class Deadline:
    expired: bool = False


class Outside:
    def __init__(self, world: World, journal: Journal) -> None:
        self.journal = journal
        self.sequencer = Sequencer(on_idle=journal.flush_soon)
        self.until = self.sequencer.until
        self.epoch = 0
        self.on_news: Callable[[Json], None] = lambda news: None
        self._world = world
        self._numbers = itertools.count(1)
        self._deadlines: dict[str, Deadline] = {}

    def look(self, topic: str, **details: Any) -> Any:
        outcome = self._world.look(Question(topic, details, self.epoch))
        self.journal.add({"kind": "look", "epoch": self.epoch, "topic": topic, "details": details, **outcome})
        return _unwrapped(outcome)

    async def ask(self, topic: str, env: dict[str, str] | None = None, **details: Any) -> Any:
        number = next(self._numbers)
        outcomes: list[Outcome] = []

        def deliver(outcome: Outcome) -> None:
            self.journal.add({"kind": "answer", "id": number, **outcome})
            outcomes.append(outcome)

        self.journal.add({"kind": "ask", "id": number, "epoch": self.epoch, "topic": topic, "details": details})
        question = Question(topic, details, self.epoch, env)
        self._world.ask(question, lambda outcome: self.sequencer.post(lambda: deliver(outcome)))
        await self.until(lambda: outcomes)
        return _unwrapped(outcomes[0])

    def hear(self, news: Json) -> None:
        """For the world to call, when something happens unasked."""

        def deliver() -> None:
            self.journal.add({"kind": "news", "news": news})
            self.on_news(news)

        self.sequencer.post(deliver)

    @contextlib.contextmanager
    def deadline(self, purpose: str, seconds: float) -> Iterator[Deadline]:
        """A deadline is known by its task and purpose, so that a recording can say which one expired."""
        task = asyncio.current_task()
        name = f"{task.get_name() if task else ''}: {purpose}"
        deadline = self._deadlines[name] = Deadline(expired=seconds <= 0)
        cancel = self._world.set_alarm(seconds, lambda: self.expire(name, deadline)) if 0 < seconds < math.inf else None
        try:
            yield deadline
        finally:
            del self._deadlines[name]
            if cancel:
                cancel()

    async def within(self, purpose: str, seconds: float, ready: Callable[[], object]) -> bool:
        if not ready():
            with self.deadline(purpose, seconds) as deadline:
                await self.until(lambda: ready() or deadline.expired)
        return bool(ready())

    def expire(self, name: str, only: Deadline | None = None) -> None:
        def deliver() -> None:
            deadline = self._deadlines.get(name)
            if deadline and (only is None or only is deadline):
                self.journal.add({"kind": "expiry", "deadline": name})
                deadline.expired = True

        self.sequencer.post(deliver)


def _unwrapped(outcome: Outcome) -> Any:
    if "failure" in outcome:
        raise Failure.from_reply(outcome["failure"])
    return outcome.get("result")
