"""What happens in the session without our asking: output, stops, and other clients' commands."""

import asyncio
import contextlib
from collections.abc import Callable

from zxrepl.language.spec import Effect
from zxrepl.language.table import COMMANDS
from zxrepl.render.replies import render, render_event
from zxrepl.render.text import Json, counted, fit, join, muted, plain
from zxrepl.repl.link import LOST, Link
from zxrepl.repl.screen import Screen
from zxrepl.repl.status import Status
from zxrepl.repl.view import View

_LINES_OF_ANOTHERS_REPLY = 8
_CATCH_UP_SECONDS = 10
_PAST_ALL_OUTPUT = 10**15


class Feed:
    def __init__(self, link: Link, screen: Screen, status: Status, view: View) -> None:
        self._link = link
        self._screen = screen
        self._status = status
        self._view = view
        self._seq = 0
        self._output_end = 0  # how far the run's output has been shown, in bytes
        self._progress = asyncio.Condition()
        self._refreshing = asyncio.Lock()
        self._held: Json | None = None  # the latest stop or exit during a command of ours, whose reply may tell of it

    async def join(self) -> None:
        """Follow the session, starting its daemon if need be."""
        if not self._link.is_following:
            self._seq, self._view.last_stop = await self._link.follow(), None
            await self.refresh()

    async def refresh(self) -> None:
        async with self._refreshing:  # Or an older state might arrive last, and stay in the bar.
            self._status.learn(await self._link.ask("get-state"))

    async def catch_up(self) -> None:
        """Wait until all that has happened so far has been shown, since output comes on another connection."""
        await self.refresh()
        seq = 0 if "reproducer" in self._status.state else self._status.state.get("seq", 0)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._until(lambda: self._seq >= seq), _CATCH_UP_SECONDS)

    async def catch_up_with_output(self) -> None:
        """Output has no `seq`, so `catch_up` covers only what came before some event."""
        end = (await self._link.ask(f"output --from {_PAST_ALL_OUTPUT}")).get("end", 0)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._until(lambda: self._output_end >= end), _CATCH_UP_SECONDS)

    async def until_running(self) -> None:
        await self._until(lambda: self._status.running_since is not None)

    async def _until(self, condition: Callable[[], bool]) -> None:
        async with self._progress:
            await self._progress.wait_for(lambda: condition() or not self._link.is_following)

    async def release(self, reply: Json) -> None:
        """Show what was held back during a command, unless its reply has told of it."""
        held, self._held = self._held, None
        if held and not (self._is_shown(held) if held["event"] == "stopped" else reply.get("state") == "exited"):
            await self._show_halt(held)

    async def recover(self) -> None:
        """After a command that was given up on."""
        with self._view.showing_failures():
            await self.release({})
            await self.refresh()
        self._screen.refresh()

    def _is_shown(self, stop: Json) -> bool:
        return bool(stop["stop"] <= (self._view.last_stop or 0))

    async def run(self) -> None:
        while True:
            event = await self._link.next_event()
            with self._view.showing_failures():
                await self._take(event)
            self._seq = event.get("seq", self._seq)
            async with self._progress:
                self._progress.notify_all()
            if not self._status.is_moving:
                self._screen.refresh()
            await self._screen.drain()

    async def _take(self, event: Json) -> None:
        match event["event"]:
            case "output":
                if dropped := event.get("output_dropped"):
                    self._view.say(f"… {counted(dropped, 'byte')} skipped: `output --from {event['start'] - dropped}`")
                self._screen.stream(event["output"])
                self._output_end = event["start"] + len(event["output"].encode())
            case "command":
                self._screen.show(fit(line, self._screen.page.width) for line in render_event(event, self._screen.page))
            case "reply":
                self._show_reply(event)
            case "continued":
                await self._on_running()
            case "process" if event["reason"] == "started" and event["process"] == "p1":
                self._screen.recent_output.clear()
                self._held, self._output_end = None, 0
                await self._on_running()
            case "stopped" | "exited" | "detached":
                self._status.set_running(False)
                if self._status.is_moving:
                    self._held = event
                else:
                    await self._show_halt(event)
            case name if name == LOST:
                self._on_lost(event.get("failure"))

    async def _on_running(self) -> None:
        self._status.locals = {}
        self._status.set_running(True)
        if not self._status.is_moving:
            await self.refresh()

    async def _show_halt(self, event: Json) -> None:
        if event["event"] != "stopped":
            known = {"state": "exited", "detached": event["event"] == "detached", "note": event.get("message")}
            report = {"success": True, **event, **{key: each for key, each in known.items() if each}}
            self._screen.show(render(COMMANDS["wait"], report, self._screen.page))
        elif not self._is_shown(event):
            await self._view.show_present(event)
        await self.refresh()

    def _show_reply(self, event: Json) -> None:
        """A stop that another client causes is shown in full when it happens, so only the rest of its reply is."""
        command, reply = COMMANDS.get(event["command"]), event["reply"]
        if reply["success"] and command and command.effect is Effect.MOVES:
            reply = {"success": True, "state": "", **{key: reply[key] for key in ("columns", "rows") if key in reply}}
        elif command and command.name == "exec":
            reply = {key: each for key, each in reply.items() if key != "output"}
        lines = render_event({**event, "reply": reply}, self._screen.page)
        if (hidden := len(lines) - _LINES_OF_ANOTHERS_REPLY) > 1:
            lines[-hidden:] = [join(plain("│ ", "other"), muted(f"… {hidden} more lines"))]
        if lines:
            self._screen.show(fit(line, self._screen.page.width) for line in lines)

    def _on_lost(self, failure: Json | None) -> None:
        self._status.learn({})
        self._status.locals, self._held = {}, None
        if failure:
            self._screen.show(render(None, failure, self._screen.page))
        elif not (self._status.work and self._status.work.name == "shutdown"):
            self._view.say("The session has ended. The next command begins a new one.", "warning")
