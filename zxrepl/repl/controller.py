"""The prompt's loop: take a line, run it, show the reply."""

import asyncio
import contextlib
import dataclasses
import math
import shlex
import signal
from collections import deque
from collections.abc import Coroutine
from typing import Any

from zxrepl.client import default_session
from zxrepl.config import Config
from zxrepl.language import textfiles
from zxrepl.language.errors import Failure
from zxrepl.language.parser import expand_alias
from zxrepl.language.spec import Command, Effect, Invocation
from zxrepl.render.replies import invocation_of
from zxrepl.render.text import Json, counted
from zxrepl.render.theme import is_capable
from zxrepl.repl import local
from zxrepl.repl.completer import LineCompleter
from zxrepl.repl.feed import Feed
from zxrepl.repl.line import command_of, split_commands, with_option
from zxrepl.repl.link import Link
from zxrepl.repl.screen import Screen
from zxrepl.repl.status import Status, Work
from zxrepl.repl.table import PROMPT_COMMANDS, own_defaults
from zxrepl.repl.teletype import Teletype
from zxrepl.repl.terminal import Terminal
from zxrepl.repl.view import View

_STEPS = ("next", "step", "finish", "stepi", "nexti")
_REPEATED = (*_STEPS, "up", "down", "back", "forward")
_LAUNCHES = ("launch", "run", "restart")
_TICK_SECONDS = 0.1
_DEEPEST_SOURCE = 16


class _Leaving(BaseException):
    """`quit` or `shutdown` has done its work."""


class Repl:
    def __init__(self, session: str | None, config: Config, *, capture: bool) -> None:
        self._aliases = {word: line for word, line in config.aliases.items() if word not in PROMPT_COMMANDS}
        config = dataclasses.replace(config, aliases=self._aliases)
        self._link = Link(session, capture=capture)
        self._status = Status(self._link.name, work=Work("joining"))
        self._screen: Screen
        if is_capable(1):
            self._screen = Terminal(self._status, self, config, LineCompleter(self._link, self._status, config.aliases))
        else:
            self._screen = Teletype(self._status, self)
        self._view = View(self._link, self._screen, self._status, config)
        self._feed = Feed(self._link, self._screen, self._status, self._view)
        self._typed: deque[str] = deque()
        self._has_typed = asyncio.Event()
        self._repeat: str | None = None
        self._command: asyncio.Task[bool] | None = None  # the line that is being run and shown
        self._interrupts: list[asyncio.Task[None]] = []  # each Ctrl-C since that command was typed
        self._errands: set[asyncio.Task[None]] = set()
        self._input_turn = asyncio.Lock()

    async def run(self, first_line: str | None) -> int:
        """Returns the exit status. A signal ends the prompt alone: the session and its program go on."""
        loop = asyncio.get_running_loop()
        signals: asyncio.Queue[int] = asyncio.Queue()
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            loop.add_signal_handler(number, signals.put_nowait, number)
        jobs = (self._screen.run(), self._feed.run(), self._serve(first_line), signals.get())
        tasks: list[asyncio.Task[Any]] = [loop.create_task(job) for job in jobs]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, EOFError | OSError):  # The terminal has gone.
                return 128 + signal.SIGHUP
            if isinstance(outcome, Exception):
                raise outcome
            if isinstance(outcome, int):
                return 128 + outcome
        return 0

    async def _serve(self, first_line: str | None) -> None:
        with contextlib.suppress(_Leaving):
            await self._feed.join()
            await self._greet(first_line)
            while True:
                if not self._typed:
                    self._status.work = None
                    self._screen.refresh()
                    self._has_typed.clear()
                    await self._has_typed.wait()
                    continue
                line, self._interrupts = self._typed.popleft(), []
                repeat = None if line.strip() else self._repeat
                echo = "list" if repeat and repeat.startswith("list ") else repeat or line
                self._screen.echo_command(echo, is_repeat=bool(repeat))
                await self._attend(repeat or line)

    async def _greet(self, first_line: str | None) -> None:
        had_program = self._status.is_live
        kept = (await self._link.ask("breakpoints")).get("breakpoints")
        if kept and not had_program and not (first_line or "").startswith("reproducer"):
            self._view.say(f"This session has {counted(len(kept), 'breakpoint')} from before: see `breakpoints`.")
        if first_line and await self._attend(first_line):
            return
        if had_program and self._status.is_live:
            state = self._status.state
            self._view.say(f"Joined {state.get('program')}, which is {state['state']}. `quit` leaves it so.")
            await self._view.show_present()
        elif not first_line:
            self._view.say("`launch PROGRAM` starts a program; `help` lists the commands; Tab completes.")

    def on_line(self, text: str) -> None:
        if self._status.takes_input:
            for line in text.split("\n"):
                self._give_input(line)
        else:
            self._typed += split_commands(text)
            self._status.work = self._status.work or Work("")
            self._has_typed.set()

    def on_end_of_input(self) -> None:
        if self._status.takes_input:
            self._errand(self._tell("input --eof"))
        else:
            self.on_line("quit")

    def on_interrupt(self) -> None:
        self._typed.clear()
        work, has_begun = self._status.work, self._status.is_live or self._status.running_since is not None
        if self._command and work:
            if not self._interrupts and work.moves and has_begun:
                self._interrupts.append(self._errand(self._pause()))
            elif not self._interrupts and work.name in _LAUNCHES:
                self._interrupts.append(self._errand(self._tell("kill")))
            elif work.name != "edit":  # The key was meant for the editor.
                self._command.cancel()
        elif not work and self._status.running_since is not None:
            self._errand(self._tell("pause"))
        self._screen.refresh()

    async def _pause(self) -> None:
        await self._feed.until_running()  # Or it might overtake the command that it is meant to end.
        await self._link.send("pause")

    def _give_input(self, line: str) -> None:
        self._screen.echo_input(line)
        self._errand(self._tell(f"input -- {line}" if line else "input", quiet=True))

    async def _tell(self, line: str, *, quiet: bool = False) -> None:
        """Run a command beside the one that is being waited for, in order, and show only a failure."""
        async with self._input_turn:
            reply = await self._link.send(line, quiet=quiet)
        if not reply["success"]:
            await self._view.show(None, reply)

    def _errand(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)
        return task

    async def _attend(self, line: str) -> bool:
        """Run a line, with the spinner turning. The user may give up on any part of that, however the daemon fares."""
        command = self._command = asyncio.create_task(self._execute(line))
        try:
            while not (await asyncio.wait([command], timeout=_TICK_SECONDS))[0]:
                self._screen.refresh()
                # A line that was typed ahead and is no command can only be an answer to the program.
                while self._status.takes_input and self._typed and self._is_an_answer(self._typed[0]):
                    self._give_input(self._typed.popleft())
        finally:
            self._command = None
            for each in (command, *self._interrupts):
                each.cancel()
        if not command.cancelled():
            return command.result()
        self._status.work = Work("")
        self._view.say("Gave up waiting.", "warning")
        self._errand(self._feed.recover())
        return False

    async def _execute(self, line: str, depth: int = 0) -> bool:
        """Returns whether it went well, and was not interrupted."""
        line, self._repeat = expand_alias(line, self._aliases), None
        if not line.strip() or line.lstrip().startswith("#"):
            return True
        with self._view.showing_failures():
            if line.strip() == "more":
                line = self._rest()
            if (command := PROMPT_COMMANDS.get(line.split()[0])) is not None:
                self._status.work = Work(command.name)
                return await self._do_locally(command, local.operand(command, line), depth)
            return await self._do(line, invocation_of(line))
        return False

    def _rest(self) -> str:
        if not self._view.rest:
            raise Failure("usage", "The last reply was not cut short.", "`more` goes on with one that was.")
        return self._view.rest

    async def _do_locally(self, command: Command, operand: str | None, depth: int) -> bool:
        await self._feed.join()
        if command.name == "edit":
            await local.edit(self._link, self._screen, self._status, operand)
        elif command.name == "sticky":
            self._view.is_sticky = not self._view.is_sticky
            self._view.say("Each stop now repaints the screen." if self._view.is_sticky else "Stops now scroll.")
            if self._view.is_sticky:
                await self._view.show_present()
        elif command.name == "save":
            self._view.say(await local.save(self._link, operand or ""), "")
        else:
            return await self._source(operand or "", depth)
        return True

    async def _source(self, path: str, depth: int) -> bool:
        if depth >= _DEEPEST_SOURCE:
            raise Failure("bad_file", f"{path} is sourced {depth} levels deep.", "Does it source itself?")
        for line in textfiles.command_lines(textfiles.read_text(path).split("\n")):
            self._screen.echo_command(line, is_repeat=True)
            if not await self._execute(line, depth + 1):
                return False
        return True

    async def _do(self, line: str, invocation: Invocation | None) -> bool:
        if invocation and invocation.command.name == "help":
            page = local.explain(" ".join(invocation.arguments["words"]), self._aliases)
            await self._view.show(invocation, {"success": True, **page})
            return True
        if invocation and invocation.command.name == "quit":
            await self._part(keep=invocation.arguments["keep"])
            raise _Leaving
        work = self._status.work = _work_of(invocation)
        await self._feed.join()
        reply = await self._link.send(_for_a_person(line) if invocation else line)
        if work.name == "shutdown" and reply["success"]:
            raise _Leaving
        await self._feed.catch_up()
        if work.name == "exec" and "output" in reply:
            await self._feed.catch_up_with_output()
        if reply.get("error") != "daemon" or self._link.is_following:
            await self._view.show(invocation, reply)
        self._status.work = Work(work.name, began=work.began)
        await self._feed.release(reply)
        if invocation and reply["success"]:
            self._repeat = _repeat_of(invocation, line, reply)
        return bool(reply["success"]) and not self._interrupts

    def _is_an_answer(self, line: str) -> bool:
        return bool(line.strip()) and not command_of(expand_alias(line, self._aliases))

    async def _part(self, *, keep: bool) -> None:
        """End a program that this prompt launched, and leave any other alone."""
        self._status.work = Work("quit", moves=True)
        if "reproducer" in self._status.state:
            await self._link.ask("reproducer close")
        await self._feed.refresh()
        state = self._status.state
        if not self._status.is_live:
            return
        if state.get("launched_by") == self._link.client and not state.get("attached") and not keep:
            await self._link.send("kill")
        else:
            command = "zxrepl" if self._link.name == default_session() else f"zxrepl -s {shlex.quote(self._link.name)}"
            self._view.say(f"{state.get('program')} is still {state['state']}. `{command}` joins it again.")


def _for_a_person(line: str) -> str:
    command = command_of(line)
    defaults = own_defaults(command) if command else {}
    return with_option(line, " ".join(f"{flag} {value}" for flag, value in defaults.items())) if defaults else line


def _work_of(invocation: Invocation | None) -> Work:
    if not invocation or invocation.command.effect is not Effect.MOVES:
        return Work(invocation.command.name if invocation else "")
    name = invocation.command.name
    if name in ("pause", "kill", "detach"):
        return Work(name, moves=True)
    if invocation.arguments.get("stop_on_entry"):
        return Work(name, moves=True, grace=math.inf)
    return Work(name, moves=True, grace=1 if name in (*_STEPS, *_LAUNCHES, "attach", "connect") else _TICK_SECONDS)


def _repeat_of(invocation: Invocation, line: str, reply: Json) -> str | None:
    """What Enter does next."""
    if invocation.command.name == "list" and len(reply.get("lines", ())) == invocation.arguments["count"]:
        count = invocation.arguments["count"]
        start = reply["start"] + count
        return f"list {shlex.quote(reply['file'])}:{start} --start {start} --count {count}"
    return line if invocation.command.name in _REPEATED else None
