"""Running the engine one input at a time.

An input is anything from outside: a command, an answer, an event, a deadline that expires. Everything that one input
wakes runs, in a fixed order, before the next is let in. So the engine's behaviour depends on the order of its inputs
and on nothing else, and a journal of them replays exactly. For that to hold, engine code awaits nothing but `until`.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

log = logging.getLogger(__name__)


class Sequencer:
    def __init__(self, on_idle: Callable[[], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_idle = on_idle
        self._inputs: deque[Callable[[], None]] = deque()
        self._unstarted: deque[tuple[str, Coroutine[Any, Any, None]]] = deque()
        self._waiting: dict[asyncio.Future[None], Callable[[], object]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._idle = asyncio.Event()
        self._idle.set()

    def post(self, deliver: Callable[[], None]) -> None:
        """Queue an input. This is the only method that code outside the engine calls."""
        self._inputs.append(deliver)
        if self._idle.is_set():
            self._idle.clear()
            self._loop.call_soon(self._advance)

    def spawn(self, name: str, work: Coroutine[Any, Any, None]) -> None:
        self._unstarted.append((name, work))

    async def until(self, ready: Callable[[], object]) -> None:
        while not ready():
            woken = self._loop.create_future()
            self._waiting[woken] = ready
            await woken

    async def settle(self) -> None:
        """Wait, from outside, until every input so far has had its whole effect."""
        await self._idle.wait()

    def close(self) -> None:
        self._waiting.clear()
        for task in self._tasks:
            task.cancel()

    def _advance(self) -> None:
        while not self._wake_one():
            if not self._inputs:
                self._idle.set()
                return self._on_idle()
            try:
                self._inputs.popleft()()
            except Exception:
                log.exception("An input could not be handled")
        # The task that was woken is ahead of this in the loop's queue, and runs until it waits again.
        self._loop.call_soon(self._advance)
        return None

    def _wake_one(self) -> bool:
        if self._unstarted:
            name, work = self._unstarted.popleft()
            task = self._loop.create_task(work, name=name)
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            return True
        for woken, ready in self._waiting.items():
            if ready():
                del self._waiting[woken]
                woken.set_result(None)
                return True
        return False


class Lock:
    """First come, first served."""

    def __init__(self, sequencer: Sequencer) -> None:
        self._sequencer = sequencer
        self._tickets: deque[object] = deque()

    @property
    def is_held(self) -> bool:
        return bool(self._tickets)

    async def __aenter__(self) -> None:
        ticket = object()
        self._tickets.append(ticket)
        await self._sequencer.until(lambda: self._tickets[0] is ticket)

    async def __aexit__(self, *_: object) -> None:
        self._tickets.popleft()
