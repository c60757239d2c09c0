"""A stop, and all that has been seen at it. When the program moves on, this is its snapshot."""

from collections import Counter
from dataclasses import dataclass, field, replace

from zxrepl.engine.processes import Thread
from zxrepl.engine.sources import Sources
from zxrepl.language.replies import Raised, Reason, ThreadState


@dataclass(eq=False, slots=True)
class Value:
    """A variable, the result of an expression, or a scope."""

    name: str
    text: str = ""
    type: str | None = None
    role: str | None = None  # a scope's "locals", "arguments", "registers" or "expensive"; a variable's "returned"
    total: int | None = None  # how many children, if known
    items: int | None = None  # how many of them are a collection's items
    handle: int = 0  # the debugger's, to its children
    text_handle: int = 0  # the debugger's, to the whole of a text that it cut
    address: str | None = None
    children: dict[int, "Value"] = field(default_factory=dict)  # those seen, by position
    whole_text: str | None = None
    ref: int = 0  # ours, once a reply has given one

    def inherit(self, earlier: "Value | None") -> None:
        """Reading a value again must not lose what was seen inside it."""
        if earlier and (earlier.name, earlier.text) == (self.name, self.text):
            self.children, self.total = earlier.children, self.total or earlier.total


@dataclass(eq=False, slots=True)
class Frame:
    thread: Thread
    index: int
    function: str
    path: str | None
    line: int | None
    is_own: bool
    native_id: int = 0
    address: str | None = None
    origin: str | None = None  # a label that adjacent library frames are folded under
    scopes: list[Value] | None = None
    locals: list[Value] | None = None
    evaluated: dict[str, Value] = field(default_factory=dict)

    @property
    def local_scopes(self) -> list[Value]:
        scopes = self.scopes or []
        named = [scope for scope in scopes if scope.role in ("arguments", "locals")]
        return named or [scope for scope in scopes[:1] if scope.role != "registers"]

    def gather_locals(self) -> list[Value]:
        """Take the locals from the scopes, giving each a name of its own."""
        self.locals = []
        seen: Counter[str] = Counter()
        for scope in self.local_scopes:
            for value in scope.children.values():
                seen[value.name] += 1
                is_shadowed = seen[value.name] > 1
                self.locals.append(replace(value, name=f"{value.name}@{seen[value.name]}") if is_shadowed else value)
        return self.locals


@dataclass(slots=True)
class Stack:
    frames: list[Frame] = field(default_factory=list)
    total: int | None = None


@dataclass(eq=False)
class Stop:
    thread: Thread
    reason: Reason
    number: int = 0  # given when it is reported: many halts are never a stop to the user
    run: int = 0
    frame: int = 0  # the one to describe and select
    breakpoint: int | None = None
    exception: Raised | None = None
    post_mortem: bool = False
    test: str | None = None
    blocked: bool = False
    names_process: bool = False
    ends_step: bool = False
    ends_finish: bool = False
    is_captured: bool = False
    output: str | None = None  # as its first report gave it
    weight: int = 0  # roughly, the bytes of memory that it holds
    sources: Sources = field(default_factory=lambda: Sources(None))
    notes: list[str] = field(default_factory=list)
    locals_before: dict[str, Value] | None = None  # at the previous stop, if that was in this frame
    threads: dict[Thread, ThreadState] = field(default_factory=dict)
    stacks: dict[int, Stack] = field(default_factory=dict)  # by thread id
    refs: dict[int, tuple[Frame, Value]] = field(default_factory=dict)

    @property
    def place(self) -> Frame | None:
        frames = self.stacks[self.thread.id].frames if self.thread.id in self.stacks else []
        return frames[self.frame] if self.frame < len(frames) else None

    def note_threads(self, threads: list[Thread]) -> None:
        self.weight += 50 * max(len(threads) - len(self.threads), 0)
        self.threads = {thread: thread.state for thread in (*threads, self.thread)}

    def follow(self, previous: "Stop | None") -> None:
        before = previous and previous.run == self.run and self._same_frame(previous)
        if before and before.locals is not None:
            self.locals_before = {value.name: value for value in before.locals}

    def _same_frame(self, previous: "Stop") -> Frame | None:
        """The previous stop's frame that this one is in. Nothing names a frame, so go by its function and callers."""
        here, stack, before = self.place, self.stacks.get(self.thread.id), previous.stacks.get(self.thread.id)
        if not (here and stack and before):
            return None
        index = here.index + (before.total - stack.total if before.total and stack.total else 0)
        if not 0 <= index < len(before.frames) or before.frames[index].function != here.function:
            return None
        callers = zip(before.frames[index + 1 :], stack.frames[here.index + 1 :], strict=False)
        is_same = all((one.function, one.line) == (other.function, other.line) for one, other in callers)
        return before.frames[index] if is_same else None
