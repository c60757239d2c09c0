"""A stop, and all that has been seen at it. When the program moves on, this is its snapshot."""

from dataclasses import dataclass, field

from zxrepl.engine.processes import Thread
from zxrepl.language.replies import Raised, Reason


@dataclass(eq=False, slots=True)
class Value:
    """A variable, the result of an expression, or a scope."""

    name: str
    text: str = ""
    type: str | None = None
    role: str | None = None  # a scope's "locals", "arguments" or "registers"; a variable's "returned"
    total: int | None = None  # how many children, if known
    items: int | None = None  # how many of them are a collection's items
    handle: int = 0  # the debugger's, to its children
    text_handle: int = 0  # the debugger's, to the whole of a text that it cut
    address: str | None = None
    children: dict[int, "Value"] = field(default_factory=dict)  # those seen, by position
    whole_text: str | None = None
    ref: int = 0  # ours, once a reply has given one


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


@dataclass(slots=True)
class Stack:
    frames: list[Frame] = field(default_factory=list)
    total: int | None = None


@dataclass(eq=False)
class Stop:
    thread: Thread
    reason: Reason
    number: int = 0  # given when it is reported: many halts are never a stop to the user
    frame: int = 0  # the one to describe and select
    breakpoint: int | None = None
    exception: Raised | None = None
    post_mortem: bool = False
    test: str | None = None
    blocked: bool = False
    names_process: bool = False
    ends_step: bool = False
    notes: list[str] = field(default_factory=list)
    locals_before: dict[str, Value] | None = None  # at the previous stop, if that was in this frame
    threads: list[Thread] = field(default_factory=list)
    stacks: dict[int, Stack] = field(default_factory=dict)  # by thread id
    refs: dict[int, tuple[Frame, Value]] = field(default_factory=dict)

    @property
    def place(self) -> Frame | None:
        frames = self.stacks[self.thread.id].frames if self.thread.id in self.stacks else []
        return frames[self.frame] if self.frame < len(frames) else None
