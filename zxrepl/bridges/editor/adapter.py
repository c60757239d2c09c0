"""One editor's debugging session, from `initialize` to `disconnect`."""

import asyncio
import contextlib
import logging

from zxrepl.api import CommandError, Follower, Reply
from zxrepl.bridges.editor import configuration
from zxrepl.bridges.editor.breakpoints import FIRST_FILTERS, Breakpoints
from zxrepl.bridges.editor.channel import Channel, Handlers
from zxrepl.bridges.editor.panes import Panes
from zxrepl.bridges.editor.position import Position
from zxrepl.bridges.remote import Remote
from zxrepl.dap.connection import Connection, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.wire import to_json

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
_COMMAND_MARK = ">"  # No expression starts with it, in any of our languages.
_LIVE = ("running", "stopped")


class Adapter:
    """Requests and the session's events take turns, so that the editor hears of things in the order they happened."""

    def __init__(self, session: str | None) -> None:
        self.connection = Connection(self)
        self._channel = channel = Channel(Remote.for_bridge("editor", session), self.connection)
        self._breakpoints, self._panes = Breakpoints(channel), Panes(channel)
        self._position = Position(channel, self._panes)
        self._in_turn = self._breakpoints.handlers | self._panes.handlers | self._position.handlers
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
        self._takes_invalidations = False

    async def serve(self) -> None:
        following = asyncio.create_task(self._follow())
        await self._finished.wait()
        following.cancel()
        await self._leave()

    async def on_request(self, command: str, arguments: Json) -> Json:
        try:
            if command in self._out_of_turn:
                return await self._out_of_turn[command](arguments)
            if command not in self._in_turn:
                raise Refused(f"zxrepl does not offer `{command}`.")
            if not self._follower:
                raise Refused(f"`{command}` needs a session: send `launch` or `attach` first.")
            async with self._turn:
                return await self._in_turn[command](arguments)
        except CommandError as error:
            raise Refused(error.message if command == "evaluate" else _with_hint(error.reply)) from None
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            log.exception("%s failed", command)
            raise Refused(f"The arguments of `{command}` made no sense: {error!r}.") from None

    def on_event(self, event: str, body: Json) -> None:
        """Editors send none."""

    def on_close(self, problem: str | None) -> None:
        if problem:
            log.error("zxrepl --dap is for an editor to run, and its input is wrong: %s", problem)
        self._finished.set()

    async def _initialize(self, arguments: Json) -> Json:
        if not arguments.get("linesStartAt1", True) or arguments.get("pathFormat", "path") != "path":
            raise Refused("zxrepl needs plain paths, and lines that start at 1.")
        self._takes_invalidations = bool(arguments.get("supportsInvalidatedEvent"))
        return {**dict.fromkeys(_CAPABILITIES, True), "exceptionBreakpointFilters": FIRST_FILTERS}

    async def _launch(self, arguments: Json) -> Json:
        return await self._start(arguments, configuration.launch_line(arguments), "kill")

    async def _attach(self, arguments: Json) -> Json:
        line = configuration.attach_line(arguments)
        return await self._start(
            arguments, line, line and ("detach" if line.startswith("attach") else "reproducer close")
        )

    async def _start(self, arguments: Json, line: str | None, farewell: str | None) -> Json:
        """The configuration names the session, so only now can the editor be asked for its breakpoints."""
        if self._follower:
            raise Refused("This adapter has a session already.")
        channel = self._channel
        session = configuration.text(arguments, "session") or channel.remote.session
        channel.remote = channel.remote._replace(session=session, cwd=configuration.directory(arguments))
        state = await channel.look("get-state")
        _check_state(state, joins=line is None, replaces=bool(arguments.get("replace") or arguments.get("reproducer")))
        self._follower = channel.remote.connect().follow(state["seq"])
        channel.tell("initialized")
        await self._configured.wait()
        async with self._turn:
            try:
                self._farewell = farewell
                report = await channel.do(line) if line else {}
            except CommandError:
                self._farewell = None
                raise
            channel.say(f"In zxrepl session {state['session']}. Start a line with {_COMMAND_MARK} to run a command.")
            if "note" in report and report["state"] != "stopped":
                channel.say(report["note"])
            await self._breakpoints.offer_filters()
            await self._breakpoints.refresh()
            if not line or report.get("past"):
                await self._position.catch_up()
            self._started.set()
        return {}

    async def _finish_configuring(self, arguments: Json) -> Json:
        self._configured.set()
        return {}

    async def _evaluate(self, arguments: Json) -> Json:
        typed, is_console = arguments["expression"].strip(), arguments.get("context") == "repl"
        if not self._follower:
            raise Refused("There is no session yet.")
        if is_console and typed.startswith(_COMMAND_MARK):
            return await self._run_command(typed.removeprefix(_COMMAND_MARK).strip(), arguments)
        async with self._turn:
            evaluate = self._panes.execute if is_console and not self._position.is_past else self._in_turn["evaluate"]
            return await evaluate(arguments)

    async def _run_command(self, line: str, arguments: Json) -> Json:
        remote = self._channel.remote
        with contextlib.suppress(Refused):
            if scope := self._panes.scope_of(arguments):
                await remote.send(f"frame {scope}", quiet=True)
        reply = await remote.send(line)
        if not reply.pop("success"):
            raise Refused(_with_hint(reply))
        if "reason" in reply and "processes" not in reply and (reply.get("past") or self._position.is_past):
            self._position.show(reply)
        return {"result": to_json(reply), "variablesReference": 0}

    async def _terminate(self, arguments: Json) -> Json:
        if self._follower:
            await self._channel.do("kill")
        return {}

    async def _disconnect(self, arguments: Json) -> Json:
        wish = arguments.get("terminateDebuggee")
        if wish and self._started.is_set() and self._farewell != "reproducer close":
            self._farewell = "kill"
        elif wish is False and self._farewell == "kill":
            self._farewell = None  # It stays in the session, for whoever else is there.
        await self._leave()
        self._finished.set()
        return {}

    async def _leave(self) -> None:
        follower, self._follower = self._follower, None
        if follower:
            try:
                with contextlib.suppress(CommandError):
                    await self._breakpoints.withdraw()
                if self._farewell:
                    await self._channel.remote.send(self._farewell)
            finally:
                follower.close()

    async def _follow(self) -> None:
        await self._started.wait()
        events = iter(self._follower or ())
        while (event := await asyncio.to_thread(next, events, None)) and event["event"] != "shutdown":
            async with self._turn:
                with contextlib.suppress(CommandError):
                    await self._hear(event)
                if not self._started.is_set():
                    return
        if self._follower:
            self._follower.close()
            self._follower = None  # Any further command would start a new daemon.
            self._channel.say("The session was shut down." if event else "The session's daemon died.")
            self._end()

    async def _hear(self, event: Reply) -> None:
        channel = self._channel
        match event:
            case {"event": "output", "output": text}:
                if "output_dropped" in event:
                    channel.say(f"[{event['output_dropped']} bytes of output skipped]")
                channel.tell("output", category="stdout", output=text)
            case {"event": "stopped", "stop": stop}:
                await self._position.catch_up(stop)
            case {"event": "continued"}:
                self._position.on_resumed(event.get("stop"))
            case {"event": "thread", "reason": reason, "thread": thread}:
                channel.tell("thread", reason=reason, threadId=thread)
            case {"event": "breakpoint"}:
                await self._breakpoints.refresh()
            case {"event": "command", "client": client, "line": line}:
                channel.say(f"{client}> {line}")
            case {"event": "reply", "command": "set" | "exec" | "raw"} if self._takes_invalidations:
                channel.tell("invalidated", areas=["variables"])
            case {"event": "exited" | "detached"}:
                await self._on_ending(event)

    async def _on_ending(self, event: Reply) -> None:
        later = (await self._channel.look("events", f"--after {event['seq']}"))["events"]
        if any(each["event"] == "process" and each["reason"] == "started" for each in later):
            self._position.on_resumed()  # Somebody has restarted it, and the editor stays.
            return
        if "exit_code" in event:
            self._channel.tell("exited", exitCode=event["exit_code"])
        elif "signal" in event:
            self._channel.say(f"The program was ended by {event['signal']}.")
        if "message" in event:
            self._channel.say(event["message"])
        self._end()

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


def _with_hint(failure: Reply) -> str:
    return f"{failure['message']} {failure.get('hint', '')}".strip()
