"""Where the editor believes the program to be: moving it, and keeping that belief true when others move it."""

from collections.abc import Iterator

from zxrepl.api import Reply
from zxrepl.bridges.editor.channel import Channel, Handlers
from zxrepl.bridges.editor.panes import Panes
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

_REASONS = {"watchpoint": "data breakpoint", "attach": "pause", "core": "exception"}


class Position:
    def __init__(self, channel: Channel, panes: Panes) -> None:
        self._channel = channel
        self._panes = panes
        self._shown: Reply = {}  # the report of the stop that the editor shows
        self.handlers: Handlers = {
            "continue": self._continue,
            "next": lambda arguments: self._step("next", arguments),
            "stepIn": lambda arguments: self._step("step", arguments),
            "stepOut": lambda arguments: self._step("finish", arguments),
            "pause": self._pause,
            "stepBack": lambda arguments: self._look_at("back"),
            "reverseContinue": self._rewind,
            "restart": lambda arguments: self._move("restart --timeout 0"),
            "exceptionInfo": self._exception,
        }

    @property
    def is_past(self) -> bool:
        return bool(self._shown.get("past"))

    def show(self, report: Reply) -> None:
        self.on_resumed()  # nvim-dap resumes a thread that stops while it believes another to be stopped.
        self._shown = report
        raised = report.get("exception")
        for remark in _remarks(report):
            self._channel.say(remark)
        self._channel.tell(
            "stopped",
            reason=_REASONS.get(report["reason"], report["reason"]),
            description=f"Looking back at stop {report['stop']}" if self.is_past else None,
            text=raised and raised["type"],
            threadId=report["thread"],
            allThreadsStopped=True,
            hitBreakpointIds=[report["breakpoint"]] if "breakpoint" in report else None,
        )

    async def catch_up(self, stop: int | None = None) -> None:
        """Show the session's stop. If that is no longer `stop`, later events are on their way and will."""
        if stop is None or stop != self._shown.get("stop"):
            report = await self._channel.remote.send("context", quiet=True)
            if report["success"] and stop in (None, report["stop"]):
                self.show(report)

    async def follow(self, reply: Reply) -> None:
        """Looking back is one client's affair, so no event tells of it."""
        is_report = "state" in reply and "processes" not in reply
        if is_report and (reply.get("past") or self.is_past) and reply.get("stop") != self._shown.get("stop"):
            await self.arrive(reply)

    async def arrive(self, report: Reply) -> None:
        """Go where a report says, when nothing has run."""
        if report.get("past") and "output" in report:
            self._channel.tell("output", category="stdout", output=report["output"])
        if report["state"] == "stopped":
            self.show(report)
        elif report.get("past"):
            # The editor would close at an exit, and there would be no stepping back from it.
            status = report.get("signal", report.get("exit_code", "unknown"))
            self._channel.say(f"The recording ends here: the program exited with status {status}.")
            self.show(await self._channel.do("back"))
        else:
            self.on_resumed()

    def on_resumed(self, stop: int | None = None) -> None:
        if self._shown and (stop is None or stop >= self._shown["stop"]):
            self._channel.tell("continued", threadId=self._shown["thread"], allThreadsContinued=True)
            self._shown = {}
            self._panes.forget()

    async def _move(self, line: str) -> Json:
        report = await self._channel.do(line)
        if report.get("past"):
            await self.arrive(report)
        else:
            self.on_resumed()
        return {}

    async def _look_at(self, line: str) -> Json:
        await self.arrive(await self._channel.do(line))
        return {}

    async def _pause(self, arguments: Json) -> Json:
        await self._channel.do("pause")
        return {}

    async def _continue(self, arguments: Json) -> Json:
        await self._move("continue --timeout 0")
        return {"allThreadsContinued": True}

    async def _step(self, command: str, arguments: Json) -> Json:
        if self.is_past:
            return await self._look_at("forward")
        # Named, because a command in the console may have selected another frame.
        thread = arguments["threadId"]
        frame = self._shown.get("frame", 0) if thread == self._shown.get("thread") else 0
        return await self._move(f"{command} --thread {thread:d} --frame {frame} --timeout 0")

    async def _rewind(self, arguments: Json) -> Json:
        first = (await self._channel.look("history", "--start 1"))["stops"][:1]
        return await self._look_at(f"visit {first[0]['stop']}" if first else "back")

    async def _exception(self, arguments: Json) -> Json:
        if "exception" not in self._shown:
            raise Refused("This stop has no exception.")
        raised = self._shown["exception"]
        mode = "unhandled" if self._shown.get("post_mortem") else "always"
        return {"exceptionId": raised["type"], "description": raised["message"], "breakMode": mode}


def _remarks(report: Reply) -> Iterator[str]:
    """What a report says that an editor has no pane for."""
    if "returned" in report:
        yield f"Returned {report['returned']}"
    if "test" in report:
        yield f"{report['test']} failed."
    if "exception" in report:
        yield "{type}: {message}".format_map(report["exception"])
    if "note" in report:
        yield report["note"]
