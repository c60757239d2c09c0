"""Which processes zxdb is attached to, and which of them each event is about."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from zxrepl.adapters.zxdb.process import Process
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json

if TYPE_CHECKING:
    from zxrepl.adapters.zxdb.hub import Hub


class Roster:
    def __init__(self, hub: "Hub") -> None:
        self.on_exit: Callable[[Process, int | None], None] = lambda process, exit_code: None
        self._hub = hub
        self._by_koid: dict[int, Process] = {}
        self._endings: list[tuple[str, int | None]] = []  # events that name no process, until we know which has gone
        self._changed = asyncio.Event()

    def processes(self) -> list[Process]:
        return list(self._by_koid.values())

    def owner_of(self, thread: object) -> Process | None:
        return next((each for each in self.processes() if isinstance(thread, int) and thread in each.threads), None)

    async def wait_until(self, holds: Callable[[], object], seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not holds():
                    self._changed.clear()
                    await self._changed.wait()
        return bool(holds())

    def inherit(self, described: Json) -> None:
        """A process that was attached before we connected is never announced."""
        process = self._add(described["id"], described.get("name", ""))
        process.is_inherited = True
        for thread in sorted(described.get("threads", []), key=lambda thread: thread["id"]):
            process.on_thread({"reason": "started", "threadId": thread["id"], "name": thread.get("name", "")})

    def on_event(self, event: str, body: Json) -> None:
        process = self._by_koid.get(body.get("processId", 0)) or self.owner_of(body.get("threadId"))
        if event == "process" and "systemProcessId" in body:
            self._add(body["systemProcessId"], body.get("name", "")).was_launched |= body.get("startMethod") == "launch"
        elif event in ("exited", "terminated"):
            self._endings.append((event, body.get("exitCode")))
            if len(self._endings) == 1:
                self._hub.background.run(self._find_the_missing())
        elif event == "stopped" and not process:
            self._hub.background.run(self._find_the_owner(body))
        elif process:
            process.on_event(event, body)

    def _add(self, koid: int, name: str) -> Process:
        if koid not in self._by_koid:
            self._by_koid[koid] = Process(self._hub, koid, name)
            self._hub.observer.opened(self._by_koid[koid])
            self._changed.set()
        return self._by_koid[koid]

    async def _find_the_owner(self, stop: Json) -> None:
        """Of a thread that was never announced."""
        with contextlib.suppress(Closed):
            for process in self.processes():
                await process.do_threads({})
        if owner := self.owner_of(stop.get("threadId")):
            owner.on_event("stopped", stop)

    async def _find_the_missing(self) -> None:
        while self._endings:
            known, heard = self.processes(), len(self._endings)
            try:
                listed = {each["id"] for each in (await self._hub.send("zxdb.Process")).get("processes", [])}
            except (Refused, Closed):
                return self._endings.clear()
            gone = [each for each in known if each.koid not in listed]
            count = max(heard, len(gone))
            endings, self._endings = set(self._endings[:count]), self._endings[count:]
            # When several went at once and in different ways, nothing says which went how.
            exit_code = next(iter(endings))[1] if len(endings) == 1 else None
            for process in gone:
                del self._by_koid[process.koid]
            for process in gone:
                if any(event == "exited" for event, _ in endings):
                    self.on_exit(process, exit_code)
                process.leave(exit_code)
            self._changed.set()
        return None
