"""The session's events, as the editor's."""

from zxrepl.api import Reply
from zxrepl.bridges.editor.breakpoints import Breakpoints
from zxrepl.bridges.editor.channel import Channel
from zxrepl.bridges.editor.position import Position


class News:
    def __init__(self, channel: Channel, breakpoints: Breakpoints, position: Position) -> None:
        self._channel = channel
        self._breakpoints = breakpoints
        self._position = position
        self.invalidates = False  # whether the editor can be told to read its variables again
        self.is_over = False

    async def hear(self, event: Reply) -> None:
        channel = self._channel
        match event:
            case _ if channel.in_reproducer:
                pass  # The session's own program is not what the editor is looking at.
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
            case {"event": "reply", "command": "set" | "exec" | "raw"} if self.invalidates:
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
        self.is_over = True
