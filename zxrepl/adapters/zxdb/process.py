"""One process on the device, made to stop and go as a whole.

zxdb itself stops one thread at an exception or a step, and every process at a breakpoint. It resumes one thread, or
every process. It never says that anything has resumed, so what is stopped is reckoned here.
"""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal

from zxrepl.adapters.link import page_of
from zxrepl.adapters.zxdb.shared import ZxdbLink
from zxrepl.adapters.zxdb.stops import FAILED_TEST, explained, is_in_assertion, is_unexplained
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json

if TYPE_CHECKING:
    from zxrepl.adapters.zxdb.hub import Hub

_HALT_SECONDS = 10
_LEAVING_SECONDS = 5


class Process(ZxdbLink):
    def __init__(self, hub: "Hub", koid: int, name: str) -> None:
        self.hub, self.name, self.capabilities = hub, name, hub.capabilities
        self.pid = self.koid = koid
        self.threads: set[int] = set()
        self.was_launched = False
        self.is_inherited = False  # and not yet halted by us, so a thread may have stopped unheard
        # As the engine has been told. "held" is for a breakpoint in another process.
        self.state: Literal["running", "stopped", "held", "gone"] = "running"
        self._parked: set[int] = set()  # the threads that are surely stopped
        self._failed: set[int] = set()  # those that are in a failed test or a fault
        self._stepping: int | None = None
        self._resumes_in_flight = 0
        self._is_being_moved = False  # by the console
        self._untold: list[Json] = []
        self._halted = asyncio.Event()
        self._tasks: dict[int, list[Json]] = {}

    def own_processes(self) -> list["Process"]:
        return [self]

    def _tell(self, event: str, body: Json) -> None:
        self.hub.observer.event(self, event, body)

    def _others(self) -> list["Process"]:
        return [each for each in self.hub.roster.processes() if each is not self]

    def on_event(self, event: str, body: Json) -> None:
        if event == "thread" and "threadId" in body:
            self.on_thread(body)
        elif event == "stopped":
            self._on_stopped(body)
        elif event == "processStopped":
            self._parked = set(self.threads)
            self._halted.set()
        elif event == "zxdb.updateAsyncBacktrace" and body.get("id") in self.threads:
            self._tasks[body["id"]] = body.get("tasks", [])

    def on_thread(self, body: Json) -> None:
        thread = body["threadId"]
        self._tell("thread", body)
        if body.get("reason") == "exited":
            self.threads.discard(thread)
            self._tasks.pop(thread, None)
            return
        self.threads.add(thread)
        if body.get("isStopped"):
            self._parked.add(thread)
            if self.state == "running":
                self._queue({"reason": "pause", "threadId": thread, "wasFound": True})

    def leave(self, exit_code: int | None) -> None:
        self.state = "gone"
        self._halted.set()
        if all(each.state != "stopped" for each in self._others()):
            self._release_the_held()
        self._tell("exited", {} if exit_code is None else {"exitCode": exit_code})
        self.hub.observer.closed(self)

    # Stopping

    def _on_stopped(self, body: Json) -> None:
        self._parked.add(body["threadId"])
        self.was_moved(True)
        if body.get("allThreadsStopped"):
            for process in self.hub.roster.processes():
                process._on_everything_stopped(is_bystander=process is not self)
        ends_step = self._stepping in (0, body["threadId"])
        self._queue({**body, "endsStep": ends_step})

    def _on_everything_stopped(self, *, is_bystander: bool) -> None:
        self.was_moved(True)
        if not self._resumes_in_flight:  # Else zxdb may be about to resume a thread again.
            self._parked = set(self.threads)
        if is_bystander and self.state == "running":
            self.state = "held"
            self._tell("held", {})
            if self.threads - self._parked:
                self.hub.background.run(self._halt())

    def _queue(self, stop: Json) -> None:
        self._stepping = None
        self._untold.append(stop)
        if len(self._untold) == 1:
            self.hub.background.run(self._tell_stops())

    async def _tell_stops(self) -> None:
        """All together, and only when no thread can add another, so that the engine resumes none unseen."""
        described: list[Json] = []
        try:
            # A thread that was found stopped may have siblings that zxdb has yet to announce.
            is_halted = await self._halt(anyway=bool(self._untold[0].get("wasFound")))
            while len(described) < len(self._untold):
                described.append(await self._describe(self._untold[len(described)]))
        except Closed:
            return
        finally:
            self._untold = []
        hits = [each for each in described if each.get("reason") != "pause"]
        if self.state != "gone" and (hits or is_halted):
            self.state, self.is_inherited = "stopped", False
            note = {} if is_halted else {"note": "zxdb did not stop the other threads."}
            for stop in hits or described[:1]:
                self._tell("stopped", {**stop, **note})

    async def _halt(self, *, anyway: bool = False) -> bool:
        if self.threads and self.threads <= self._parked and not anyway:
            return True
        self._halted.clear()
        with contextlib.suppress(Refused, TimeoutError):
            async with asyncio.timeout(_HALT_SECONDS):
                await self.hub.send("pause", {"threadId": 0, "processId": self.koid})
                await self._halted.wait()
        return self._halted.is_set()

    async def _describe(self, stop: Json) -> Json:
        named = [stop["threadId"]] if stop.get("threadId") in self.threads else []
        suspects = named if is_unexplained(stop) or stop.get("wasFound") else []
        for thread in suspects or (sorted(self.threads) if self.is_inherited and stop["reason"] == "pause" else []):
            with contextlib.suppress(Refused, TimeoutError):
                stack = await self.hub.connection.request("stackTrace", {"threadId": thread}, _HALT_SECONDS)
                if is_in_assertion(stack.get("stackFrames", [])):
                    self._failed.add(thread)
                    return {"reason": "exception", "threadId": thread, "exception": FAILED_TEST}
        if self.hub.stops_on_entry and self.hub.entry_id in stop.get("hitBreakpointIds", []):
            self.hub.stops_on_entry = False
            if len(stop["hitBreakpointIds"]) == 1:
                return {"reason": "entry", "threadId": stop["threadId"]}
        stop = explained(stop, self.hub.breakpoint_ids, ends_step=stop.get("endsStep", False))
        if stop.get("reason") == "exception":
            self._failed.update(named)
        return {**stop, "threadId": next(iter(named or sorted(self.threads)), 0)}

    async def do_pause(self, arguments: Json) -> Json:
        if self.state in ("running", "held") and not self._untold:
            self._queue({"reason": "pause", "threadId": arguments.get("threadId")})
        return {}

    # Going

    @contextlib.contextmanager
    def _letting_go(self, threads: Iterable[int]) -> Iterator[None]:
        """The reckoning changes before the request is sent, because the next stop may overtake its answer."""
        before = self.state, set(self._parked), set(self._failed)
        self.state = "running"
        self._parked = self._parked.difference(threads)
        self._failed &= self._parked
        try:
            yield
        except Refused:
            if self.state == "running":
                (self.state, self._parked, self._failed), self._stepping = before, None
            raise

    async def _resume_singly(self, threads: Iterable[int]) -> None:
        """One that has just exited is refused, and no matter."""
        self._resumes_in_flight += 1
        try:
            sent = [self.hub.send("continue", {"threadId": each, "singleThread": True}) for each in sorted(threads)]
            await asyncio.gather(*sent, return_exceptions=True)
        finally:
            self._resumes_in_flight -= 1

    def _release_the_held(self) -> None:
        for process in self._others():
            if process.state == "held":
                process._tell("continued", {})
                self.hub.background.run(process.do_continue({}))

    async def release_left_behind(self) -> None:
        """A process that runs may have threads that are stopped: since before we connected, or as one went on alone."""
        if self.state == "running" and not self._untold:
            threads = set(self.threads) if self.is_inherited else self._parked & self.threads
            with self._letting_go(threads):
                await self._resume_singly(threads)

    async def do_continue(self, arguments: Json) -> Json:
        if self._untold or not self.threads:
            return {}
        named = arguments.get("threadId")
        thread = named if named in self.threads else min(self.threads)
        others = self._others()
        if arguments.get("singleThread"):
            with self._letting_go([thread]):
                return await self.hub.send("continue", {"threadId": thread, "singleThread": True})
        with self._letting_go(self.threads):
            if not all(each.state == "held" and not each._untold for each in others):
                await self._resume_singly(self.threads)
                return {}
            with contextlib.ExitStack() as everyone:
                for process in others:
                    everyone.enter_context(process._letting_go(process.threads))
                    process._tell("continued", {})
                # An old zxdb takes `singleThread` to be true whenever it is there.
                return await self.hub.send("continue", {"threadId": thread})

    async def do_next(self, arguments: Json) -> Json:
        return await self._step("next", "nexti", arguments)

    async def do_stepIn(self, arguments: Json) -> Json:
        return await self._step("stepIn", "stepi", arguments)

    async def do_stepOut(self, arguments: Json) -> Json:
        return await self._step("stepOut", None, arguments)

    async def _step(self, request: str, instruction_verb: str | None, arguments: Json) -> Json:
        thread = arguments["threadId"]
        if thread in self._failed:
            raise Refused("A thread in a failed test or a fault cannot be stepped. `continue` lets it go on.")
        if self._untold:
            return {}
        verb = instruction_verb if arguments.get("granularity") == "instruction" else None
        stack = await self.hub.send("stackTrace", {"threadId": thread, "levels": 1}) if verb else {}
        with self._letting_go([thread]):
            self._stepping = thread
            if verb:
                await self.hub.dialect.console(verb, {"frameId": stack["stackFrames"][0]["id"]})
            else:
                await self.hub.send(request, {"threadId": thread})
        if self._stepping == thread and self.state == "running" and not arguments.get("singleThread"):
            # The step may well be waiting for one of them.
            self._release_the_held()
            rest, self._parked = self._parked - self._failed, self._parked & self._failed
            await self._resume_singly(rest & self.threads)
        return {}

    def expect_to_be_moved(self, *, is_step: bool) -> None:
        self._is_being_moved, self._stepping = True, 0 if is_step else None
        self._parked.clear()

    def was_moved(self, really: bool) -> None:
        if self._is_being_moved and really and self.state in ("stopped", "held"):
            self.state = "running"
            self._failed.clear()
            self._tell("continued", {})
        self._is_being_moved = False

    async def do_configurationDone(self, arguments: Json) -> Json:
        return {}

    async def do_zxrepl_detach(self, arguments: Json) -> Json:
        return await self._go("zxdb.Detach", {"pid": self.koid})

    async def do_zxrepl_kill(self, arguments: Json) -> Json:
        return await self._go("terminate", {"koid": self.koid})

    async def _go(self, request: str, arguments: Json) -> Json:
        await self.hub.send(request, arguments)
        await self.hub.roster.wait_until(lambda: self.state == "gone", _LEAVING_SECONDS)
        return {}

    # Looking

    async def do_threads(self, arguments: Json) -> Json:
        """KOIDs only ever grow, so the lowest is the main thread's."""
        listed = [each for each in (await self.hub.send("threads")).get("threads", []) if self._is_mine(each)]
        self.threads |= {each["id"] for each in listed}
        return {"threads": sorted(listed, key=lambda each: each["id"])}

    def _is_mine(self, thread: Json) -> bool:
        return thread.get("processId") == self.koid or thread["id"] in self.threads

    async def do_stackTrace(self, arguments: Json) -> Json:
        stack = await self.hub.send("stackTrace", arguments)
        for frame in stack.get("stackFrames", []):
            if path := frame.get("source", {}).get("path"):
                frame["source"]["path"] = self.hub.source_path(path)
        return stack

    async def do_variables(self, arguments: Json) -> Json:
        """With `start` or `count`, zxdb miscounts and aborts."""
        everything = await self.hub.send("variables", {"variablesReference": arguments["variablesReference"]})
        return page_of(everything.get("variables", []), arguments)

    async def do_zxrepl_tasks(self, arguments: Json) -> Json:
        def converted(task: Json) -> Json:
            name, children = task.get("name", ""), [converted(each) for each in task.get("children", [])]
            source = {"path": self.hub.source_path(task["file"])} if task.get("file") else None
            frames = [{"name": name, "source": source, "line": task.get("line")}] if source else []
            return {"name": name, "frames": frames, "children": children}

        if await self.hub.dialect.is_old():
            tasks = self._tasks.get(arguments["threadId"], [])
        else:
            tasks = (await self.hub.send("zxdb.AsyncBacktrace", arguments)).get("tasks", [])
        return {"tasks": [converted(each) for each in tasks]}
