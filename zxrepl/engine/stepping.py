"""A step as the user means it, which may take a debugger several.

A debugger forgets its step at any halt, even one that the user never sees, such as a log point's. And most step into
library code. So after each halt the step looks at where its thread is, and says what to send next.
"""

from dataclasses import dataclass
from typing import Literal

from zxrepl.dap.framing import Json
from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.processes import Thread
from zxrepl.engine.stops import Frame
from zxrepl.language.errors import Failure

Resume = tuple[str, Json]
_MOST_DETOURS = 500
_NOTED_CHARS = 80


@dataclass
class Goal:
    """When a run of steps is over."""

    steps_left: int | None
    condition: str | None = None
    expression: str | None = None
    first_value: str | None = None
    given_up: bool = False
    last_error: str | None = None

    _home: tuple[str, int] | None = None  # the function and the depth at which `expression` had its first value

    @property
    def is_a_run(self) -> bool:
        """Whether more steps may follow the one in progress."""
        return self.steps_left != 1

    async def begin(self, inspector: LiveInspector, frame: Frame) -> None:
        if self.expression:
            self.first_value = await self._value(inspector, frame)
        if self.first_value is not None:
            self._home = frame.function, await inspector.depth(frame.thread) - frame.index

    async def is_reached(self, inspector: LiveInspector, frame: Frame) -> bool:
        """A name may well not exist at each step, so an expression that fails has just not come true yet."""
        if self.expression and (value := await self._value(inspector, frame)) not in (None, self.first_value):
            inspector.stop.notes.append(f"{self.expression} changed {_change(self.first_value, value or '')}.")
            return True
        try:
            if self.condition and await inspector.is_true(frame, self.condition):
                return True
            self.last_error = None if self.condition else self.last_error
        except Failure as failure:
            self._note_error(failure)
        if self.steps_left is not None:
            self.steps_left -= 1
        if self.given_up and self.steps_left != 0:
            inspector.stop.notes.append("The time ran out before the steps did.")
        return self.given_up or self.steps_left == 0

    async def _value(self, inspector: LiveInspector, frame: Frame) -> str | None:
        assert self.expression
        frame = await self._home_frame(inspector, frame)
        try:
            value = await inspector.evaluate(frame, self.expression)
        except Failure as failure:
            self._note_error(failure)
            return None
        self.last_error = None
        return await inspector.whole_text(frame, value)

    async def _home_frame(self, inspector: LiveInspector, top: Frame) -> Frame:
        """In a function that the steps have entered, the same name is another variable, or none."""
        if not self._home:
            return top
        function, depth = self._home
        index = await inspector.depth(top.thread) - depth
        callers = (await inspector.stack(top.thread, index + 1)).frames[index : index + 1] if index > 0 else []
        return next((each for each in callers if each.function == function), top)

    def _note_error(self, failure: Failure) -> None:
        if failure.code != "evaluation":
            raise failure
        self.last_error = failure.message


def _change(before: str | None, after: str) -> str:
    """Of long values, the parts that differ."""
    pairs = enumerate(zip(before or "", after, strict=False))
    same = next((index for index, (old, new) in pairs if old != new), min(len(before or ""), len(after)))
    start = same - _NOTED_CHARS // 4 if same > _NOTED_CHARS * 3 // 4 else 0

    def part(text: str) -> str:
        end = start + _NOTED_CHARS
        return "…" * bool(start) + text[start:end] + "…" * (len(text) > end)

    return f"to {part(after)}" if before is None else f"from {part(before)} to {part(after)}"


@dataclass
class Step:
    thread: Thread
    kind: Literal["next", "stepIn", "stepOut"]
    goal: Goal
    by_instruction: bool = False
    single_thread: bool = False
    libraries: bool = False

    _depth: int = 0
    _line: int | None = None
    _keeps_to_own_code: bool = False
    _returning: bool = False  # the last request was a `stepOut` of our own
    _detours: int = 0

    async def begin(self, inspector: LiveInspector, frame: Frame) -> Resume:
        top = await inspector.frame(self.thread, 0)
        if self.by_instruction or (self.kind == "stepIn" and top.is_own):
            frame = top
        self._detours = 0
        if self._is_native:
            return self._request(self.kind, frameId=frame.native_id, libraries=self.libraries)
        self._depth, self._line = await inspector.depth(self.thread) - frame.index, frame.line
        self._keeps_to_own_code = frame.is_own and not (self.libraries or self.by_instruction)
        self._returning = frame.index > 0
        return self._request("stepOut" if self._returning else self.kind)

    async def proceed(self, inspector: LiveInspector, *, cut_short: bool) -> Resume | None:
        """What to send after a halt, or None if the step has ended."""
        if self._is_native:
            return self._request("zxrepl.resumeStep") if cut_short else None
        frames = (await inspector.stack(self.thread)).frames
        self._detours += not cut_short
        if not frames or self._detours > _MOST_DETOURS:
            return None
        depth, was_returning = await inspector.depth(self.thread), self._returning
        self._returning = True
        if (cut_short or was_returning) and self.kind != "stepIn" and depth > self._depth - (self.kind == "stepOut"):
            return self._request("stepOut")
        if self._keeps_to_own_code and not frames[0].is_own:
            return self._request("stepOut" if await inspector.nearest_own_frame(self.thread) else "continue")
        self._returning = False
        in_mid_line = was_returning or cut_short or inspector.stop.thread is not self.thread
        if in_mid_line and (depth, frames[0].line) == (self._depth, self._line) and not self.by_instruction:
            return self._request(self.kind)
        return None

    @property
    def _is_native(self) -> bool:
        return self.thread.process.offers("supportsSteppingFrames")

    def _request(self, command: str, **arguments: object) -> Resume:
        if self.by_instruction and command == self.kind:
            arguments["granularity"] = "instruction"
        if self.single_thread:
            arguments["singleThread"] = True
        return command, {"threadId": self.thread.native_id, **arguments}
