"""The primitives that each debugger supplies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Callable, Dict, Iterator, NamedTuple, Optional, Sequence, Tuple, Union

Json = Dict[str, Any]
Reader = Callable[[int, int], Optional[bytes]]  # as `Backend.read`


class Problem(Exception):
    """A request cannot be met. The message is for the user."""


class Scalar(NamedTuple):
    text: str
    number: float | None = None


class String(NamedTuple):
    address: int
    length: int | None = None  # in bytes; None if a zero ends it
    capacity: int | None = None  # of the array that holds it


class Pointer(NamedTuple):
    address: int
    target: Value | None  # None if it points to void, or to code
    is_owner: bool = False  # so that its target is part of whatever holds it


class Record(NamedTuple):
    fields: Sequence[tuple[str, Value]]
    name: str = ""  # what Rust writes before them: the type's, or the variant's


class Items(NamedTuple):
    total: int | None
    starting_at: Callable[[int], Iterator[Item]]
    is_keyed: bool = False


Item = Tuple[Optional["Value"], "Value"]  # a key, if there are keys, and its value
Shape = Union[Scalar, String, Pointer, Record, Items]


class Value(ABC):
    @property
    @abstractmethod
    def type_name(self) -> str:
        """As it was declared."""

    @property
    @abstractmethod
    def real_type_name(self) -> str:
        """With no typedef and no qualifier."""

    @property
    @abstractmethod
    def address(self) -> int | None: ...

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    @abstractmethod
    def alignment(self) -> int:
        """0 if it is not known."""

    @abstractmethod
    def layout(self) -> Shape:
        """What it is made of, with no formatter's help."""

    @abstractmethod
    def formatted(self) -> Shape | None:
        """What the debugger's formatter for its type makes of it, if there is one."""

    @abstractmethod
    def store(self, number: float) -> None: ...

    @abstractmethod
    def at(self, address: int, parameter: int | None = None) -> Value:
        """The value at `address` that has this one's type, or else the type of that one of its type's parameters."""


class Variable(NamedTuple):
    name: str
    value: Value
    line: int = 0  # where it is declared; 0 for an argument
    is_new: bool = False  # none of its block has run yet


class Place(NamedTuple):
    function: str | None
    path: str | None
    line: int | None
    address: int
    module: str | None


class Frame(ABC):
    thread: int
    index: int

    @property
    @abstractmethod
    def stack_pointer(self) -> int: ...

    @property
    @abstractmethod
    def function(self) -> str | None:
        """Much quicker than the whole of its place."""

    @abstractmethod
    def place(self) -> Place: ...

    @abstractmethod
    def variables(self) -> list[Variable]:
        """Arguments, and then the locals of each block in scope, from the outermost in."""

    @abstractmethod
    def globals(self) -> list[Variable]:
        """Those of its source file."""

    @abstractmethod
    def registers(self) -> dict[str, list[tuple[str, str]]]:
        """Names and texts by group, the general ones first."""

    @abstractmethod
    def evaluate(self, expression: str, seconds: float) -> Value | None:
        """None if it gives no value. A call runs this thread alone, and no breakpoint stops it."""

    @abstractmethod
    def argument(self, index: int) -> int:
        """An integer argument of a function that has only just been entered."""


class Thread(NamedTuple):
    id: int
    name: str
    system_id: int


class Halt(NamedTuple):
    """Why one thread has stopped. With neither breakpoints nor a signal, its step has ended."""

    thread: int
    breakpoints: tuple[int, ...] = ()
    signal: str | None = None
    fault_address: int | None = None


class Trap(ABC):
    """A breakpoint or a watchpoint."""

    id: int

    @abstractmethod
    def bound(self) -> tuple[str | None, int | None] | None:
        """Its file and line, so far as they are known; or None while it has no address."""

    @abstractmethod
    def addresses(self) -> list[int]: ...

    @abstractmethod
    def keep_first_in_each_function(self) -> None:
        """Disable its other addresses."""

    @abstractmethod
    def set_condition(self, condition: str | None) -> bool:
        """Returns whether the debugger took it."""

    @abstractmethod
    def delete(self) -> None: ...


class Backend(ABC):
    """Methods raise `Problem` where the debugger refuses."""

    @property
    @abstractmethod
    def pid(self) -> int: ...

    @property
    @abstractmethod
    def program(self) -> str | None: ...

    @property
    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def main_function(self) -> str | None:
        """The name of the user's `main`, if the program has one with a name."""

    @abstractmethod
    def find_function(self, name: str) -> tuple[str, int] | None:
        """Its file and line."""

    @abstractmethod
    def symbol_at(self, address: int) -> str | None: ...

    @abstractmethod
    def threads(self) -> list[Thread]: ...

    @abstractmethod
    def depth(self, thread: int, most: int) -> int:
        """How many frames it has, counting no further than `most`."""

    @abstractmethod
    def frame(self, thread: int, index: int) -> Frame | None: ...

    @abstractmethod
    def read(self, address: int, count: int) -> bytes | None:
        """All of those bytes, or None."""

    @abstractmethod
    def break_at_line(self, path: str, line: int) -> list[Trap]: ...

    @abstractmethod
    def break_at_function(self, name: str) -> list[Trap]: ...

    @abstractmethod
    def break_at_address(self, address: int) -> Trap: ...

    @abstractmethod
    def statements_of_line(self, address: int) -> list[int]:
        """In order, the addresses in the same function at which code of the same line begins."""

    @abstractmethod
    def instructions(self, address: int, count: int) -> list[str]: ...

    @abstractmethod
    def watch(self, value: Value, *, reads: bool) -> Trap: ...

    @abstractmethod
    def stop_on_signals(self, names: set[str]) -> None:
        """Stop on these alone. Whatever the signal, the program gets it when it goes on."""

    @abstractmethod
    def resume(self, how: str, thread: int, *, by_instruction: bool, alone: bool) -> None:
        """`how` is the name of the DAP request. This does not wait."""

    @abstractmethod
    def interrupt(self) -> None: ...

    @abstractmethod
    def new_halts(self) -> list[Halt] | None:
        """None unless the process has stopped since this was last asked."""

    @abstractmethod
    def returned(self) -> Value | None:
        """The result of the function that the last step has left."""

    @abstractmethod
    def ending(self) -> int | None:
        """The exit code, or minus the signal."""

    @abstractmethod
    def command(self, text: str, frame: Frame | None) -> str: ...

    @abstractmethod
    def leave(self, *, kill: bool) -> None: ...
