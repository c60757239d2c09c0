"""One editor's debugging session, from `initialize` to `disconnect`."""

import asyncio
import contextlib
import logging
import shlex

from zxrepl.api import CommandError, Follower, Reply
from zxrepl.bridges.editor import configuration
from zxrepl.bridges.editor.breakpoints import FIRST_FILTERS, Breakpoints
from zxrepl.bridges.editor.channel import Channel, Handlers
from zxrepl.bridges.editor.console import COMMAND_MARK, Console, command_in
from zxrepl.bridges.editor.news import News
from zxrepl.bridges.editor.panes import Panes
from zxrepl.bridges.editor.position import Position
from zxrepl.bridges.remote import Remote
from zxrepl.dap.connection import Connection, Refused
from zxrepl.dap.framing import Json

log = logging.getLogger(__name__)

_CAPABILITIES = (
    "supportsConfigurationDoneRequest",
    "supportsConditionalBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsLogPoints",
    "supportsFunctionBreakpoints",
    "supportsDataBreakpoints",
    "supportsDelayedStackTraceLoading",
    "supportsEvaluateForHovers",
    "supportsClipboardContext",
    "supportsSetVariable",
    "supportsSetExpression",
    "supportsExceptionInfoRequest",
    "supportsStepBack",
    "supportsRestartRequest",
    "supportsTerminateRequest",
    "supportTerminateDebuggee",
)
_LIVE = ("running", "stopped")


class Adapter:
    """Requests and the session's events take turns, so that the editor hears of things in the order they happened."""

    def __init__(self, session: str | None) -> None:
        self.connection = Connection(self)
        self._channel = channel = Channel(Remote.named_for("editor", session), self.connection)
        self._breakpoints, panes = Breakpoints(channel), Panes(channel)
        self._position = Position(channel, panes)
        self._console = Console(channel, panes, self._position)
        self._news = News(channel, self._breakpoints, self._position)
        self._in_turn = self._breakpoints.handlers | panes.handlers | self._position.handlers | self._console.handlers
        # These wait for a long time, or must get through while another does.
        self._out_of_turn: Handlers = {
            "initialize": self._initialize,
            "launch": self._launch,
            "attach": self._attach,
            "configurationDone": self._finish_configuring,
            "evaluate": self._evaluate,
            "terminate": self._terminate,
            "disconnect": self._disconnect,
        }
        self._turn = asyncio.Lock()
        self._configured, self._started, self._finished = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._follower: Follower | None = None
        self._farewell: str | None = None  # the command that undoes what the editor started

    async def serve(self) -> None:
        following = asyncio.create_task(self._follow())
        await self._finished.wait()
        following.cancel()
        await self._leave()

    async def on_request(self, command: str, arguments: Json) -> Json:
        try:
            if command in self._out_of_turn:
                return await self._out_of_turn[command](arguments)
            return await self._take_turn(command, arguments)
        except CommandError as error:
            is_enough = error.code == "evaluation" or not error.hint  # A failed watch has only one line.
            raise Refused(error.message if is_enough else f"{error.message} {error.hint}") from None
        except Refused:
            raise
        except Exception as error:  # An editor would wait for ever for its response.
            log.exception("%s failed", command)
            raise Refused(f"`{command}` is malformed, or has met a bug in zxrepl: {error!r}.") from None

    async def _take_turn(self, command: str, arguments: Json) -> Json:
        if command not in self._in_turn:
            raise Refused(f"zxrepl does not offer `{command}`.")
        async with self._turn:
            if not self._follower:
                raise Refused(f"`{command}` needs a session, which `launch` or `attach` gives.")
            return await self._in_turn[command](arguments)

    def on_event(self, event: str, body: Json) -> None:
        """Editors send none."""

    def on_close(self, problem: str | None) -> None:
        if problem:
            log.error("zxrepl --dap is for an editor to run, and its input is wrong: %s", problem)
        self._finished.set()

    async def _initialize(self, arguments: Json) -> Json:
        if not arguments.get("linesStartAt1", True) or arguments.get("pathFormat", "path") != "path":
            raise Refused("zxrepl needs plain paths, and lines that start at 1.")
        self._news.invalidates = bool(arguments.get("supportsInvalidatedEvent"))
        return {**dict.fromkeys(_CAPABILITIES, True), "exceptionBreakpointFilters": FIRST_FILTERS}

    async def _launch(self, arguments: Json) -> Json:
        return await self._start(arguments, configuration.launch_line(arguments), "kill")

    async def _attach(self, arguments: Json) -> Json:
        if file := configuration.text(arguments, "reproducer"):
            return await self._open(arguments, file)
        line = configuration.attach_line(arguments)
        return await self._start(arguments, line, line and "detach")

    async def _start(self, arguments: Json, line: str | None, farewell: str | None) -> Json:
        channel, state = self._channel, await self._find_session(arguments)
        _check_state(state, joins=line is None, replaces=bool(arguments.get("replace")))
        await self._configure(state)
        async with self._turn:
            try:
                self._farewell = farewell
                report = await channel.do(line) if line else {}
            except CommandError:
                self._farewell = None
                raise
            channel.say(f"In zxrepl session {state['session']}. Start a line with {COMMAND_MARK} to run a command.")
            if "note" in report and report["state"] != "stopped":
                channel.say(report["note"])
            await self._breakpoints.offer_filters()
            await self._breakpoints.refresh()
            if not line:
                await self._position.catch_up()
            self._started.set()
        return {}

    async def _open(self, arguments: Json, file: str) -> Json:
        """It is opened first, so that the editor's breakpoints do not reach any program that the session has."""
        state = await self._find_session(arguments)
        report = await self._channel.do(f"reproducer open -- {shlex.quote(file)}")
        if report["state"] != "stopped":
            raise Refused(f"{file} has no stop to look at. `zxrepl --replay` shows its commands.")
        self._channel.in_reproducer, self._farewell = True, "reproducer close"
        await self._configure(state)
        await self._position.arrive(report)
        self._started.set()
        return {}

    async def _find_session(self, arguments: Json) -> Reply:
        if self._follower:
            raise Refused("This adapter has a session already.")
        session = configuration.text(arguments, "session") or self._channel.remote.session
        remote = Remote(session, self._channel.remote.client, configuration.directory(arguments))
        self._channel.remote = remote._replace(starts_daemon=False)
        return await remote.run("get-state", quiet=True)

    async def _configure(self, state: Reply) -> None:
        """The configuration names the session, so only now can the editor be asked for its breakpoints."""
        self._follower = Follower(self._channel.remote.connect(), state["seq"])
        self._channel.tell("initialized")
        await self._configured.wait()

    async def _finish_configuring(self, arguments: Json) -> Json:
        self._configured.set()
        return {}

    async def _evaluate(self, arguments: Json) -> Json:
        if self._follower and (line := command_in(arguments)) is not None:
            return await self._console.run(line, arguments)
        return await self._take_turn("evaluate", arguments)

    async def _terminate(self, arguments: Json) -> Json:
        if self._channel.in_reproducer:
            self._channel.tell("terminated")
        elif self._follower:
            await self._channel.do("kill")
        return {}

    async def _disconnect(self, arguments: Json) -> Json:
        wish = arguments.get("terminateDebuggee")
        if wish and self._started.is_set() and not self._channel.in_reproducer:
            self._farewell = "kill"
        elif wish is False and self._farewell == "kill":
            self._farewell = None  # It stays in the session, for whoever else is there.
        await self._leave()
        self._finished.set()
        return {}

    async def _leave(self) -> None:
        follower, self._follower = self._follower, None
        if follower:
            with contextlib.closing(follower), contextlib.suppress(CommandError):
                if self._farewell:
                    await self._channel.remote.send(self._farewell)
                await self._breakpoints.withdraw()

    async def _follow(self) -> None:
        await self._started.wait()
        events = iter(self._follower or ())
        while (event := await asyncio.to_thread(next, events, None)) and event["event"] != "shutdown":
            async with self._turn:
                with contextlib.suppress(CommandError):
                    await self._news.hear(event)
                if self._news.is_over:
                    return self._end()
        if self._follower:
            self._follower.close()
            self._follower = None
            self._channel.say("The session was shut down." if event else "The session's daemon died, or is suspended.")
            self._end()
        return None

    def _end(self) -> None:
        """Whatever the session runs from now on is not the editor's to end."""
        self._farewell = None
        self._started.clear()
        self._channel.tell("terminated")


def _check_state(state: Reply, *, joins: bool, replaces: bool) -> None:
    """Before the editor's breakpoints can disturb a program that is not meant."""
    if joins and state["state"] not in _LIVE:
        raise Refused(
            f"Session {state['session']} has no program to join. `zxrepl -c sessions` lists the sessions; name one as "
            "`session`, or give `to` or `reproducer`."
        )
    if not joins and not replaces and state["state"] in _LIVE:
        raise Refused(
            f"Session {state['session']} is debugging {state.get('program', 'a program')} already. Attach to join it, "
            "set `replace` to end it, or name another `session`."
        )
