"""Reading a stop that is over. It answers from what was seen then, and never guesses."""

import re
from dataclasses import dataclass

from zxrepl.engine.inspector import Inspector
from zxrepl.engine.processes import Thread
from zxrepl.engine.stops import Frame, Stack, Stop, Value
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.replies import RunReport

_NAME = r"[^\W\d][\w$]*|\$[\w$]*"
_ROOT = re.compile(rf"(?:{_NAME})(?:@\d+)?")
_STEP = re.compile(rf"""\s*(?:(?:\.|->)\s*({_NAME}|\d+)|\[\s*(\d+|'[^'\\]*'|"[^"\\]*")\s*\])""")
# A debugger may number the entries of these by position, which is not what a subscript means. A type with a bracket,
# such as `[]Asset` or `map[int]string`, is none of them.
_NOT_A_SEQUENCE = re.compile(r"(?![^<]*\[)[^<]*(?:map|set)", re.IGNORECASE)


@dataclass
class Recording:
    """What an open reproducer has to look at."""

    path: str
    directory: str
    stops: list[Stop]
    ending: RunReport | None
    output: str


class PastInspector(Inspector):
    async def stack(self, thread: Thread, count: int | None = limits.STACK_FRAMES) -> Stack:
        if thread.id not in self.stop.stacks:
            raise self.missing(f"The stack of thread {thread.id}")
        return self.stop.stacks[thread.id]

    async def frame(self, thread: Thread, index: int) -> Frame:
        stack = await self.stack(thread)
        if index >= len(stack.frames) != stack.total and (stack.total is None or index < stack.total):
            raise self.missing(f"Frame {index}")
        return await super().frame(thread, index)

    async def scopes(self, frame: Frame) -> list[Value]:
        if frame.scopes is None:
            raise self.missing(f"The data of frame {frame.index}")
        return frame.scopes

    async def locals(self, frame: Frame) -> list[Value]:
        if frame.locals is None:
            raise self.missing(f"The data of frame {frame.index}")
        return frame.locals

    async def children(self, frame: Frame, parent: Value, start: int, count: int) -> list[Value]:
        found: list[Value] = []
        while len(found) < count and start + len(found) in parent.children:
            found.append(parent.children[start + len(found)])
        if not found and parent.handle and (parent.total is None or start < parent.total):
            raise self.missing(f"What {parent.name} held" + (f" from item {start} on" if start else ""))
        return found

    async def evaluate(self, frame: Frame, expression: str, seconds: float = limits.REQUEST_SECONDS) -> Value:
        if value := find_value(frame, expression):
            return value
        raise self.missing(f"The value of {expression:.200}")

    async def whole_text(self, frame: Frame, value: Value) -> str:
        if value.text_handle and value.whole_text is None:
            raise self.missing(f"The rest of {value.name}")
        return value.whole_text or value.text

    def missing(self, what: str) -> Failure:
        hint = (
            f"A capture has variables and paths into them, such as items[0].qty, {limits.CAPTURE_DEPTH} levels deep."
            if self.stop.is_captured
            else "Only what somebody looked at is kept, and nothing is computed. `--capture` keeps every variable."
        )
        return Failure("not_captured", f"{what} was not recorded at stop {self.stop.number}.", hint)


def find_value(frame: Frame, expression: str) -> Value | None:
    """An expression that was evaluated in this frame, or a variable and a path from it."""
    expression = expression.strip()
    root = _ROOT.match(expression)
    value = root and _variable(frame, root[0])
    position = root.end() if root else 0
    while step := _STEP.match(expression, position):
        position = step.end()
        value = (value and _child(value, step[1], step[2])) or frame.evaluated.get(expression[:position])
    # A variable is read again after it is assigned to, so it is the fresher of the two.
    return (value if position == len(expression) else None) or frame.evaluated.get(expression)


def _variable(frame: Frame, name: str) -> Value | None:
    # Unless the locals are known, one of them may be what hides an outer variable of that name.
    outer = [] if frame.locals is None else [each for scope in frame.scopes or [] for each in scope.children.values()]
    found = next((each for each in (*(frame.locals or []), *outer) if each.name == name and not each.role), None)
    return found or frame.evaluated.get(name)


def _child(parent: Value, member: str | None, subscript: str | None) -> Value | None:
    if member:
        names = {member, f"__{member}"} if member.isdigit() else {member}
    elif subscript and subscript.isdigit():
        names = set() if _NOT_A_SEQUENCE.match(parent.type or "") else {subscript}
    else:
        # The keys of a JavaScript object are its members, and are listed without quotes.
        quotes = ("",) if parent.type == "Object" else ("'", '"')
        names = {f"{quote}{(subscript or '')[1:-1]}{quote}" for quote in quotes}
    children = list(parent.children.values())
    for child in children:
        if child.name in names or (subscript and child.name.removeprefix("[").removesuffix("]") in names):
            return child
    is_pointer = member and len(children) == 1 and children[0].name in ("", f"*{parent.name}")
    return _child(children[0], member, None) if is_pointer else None
