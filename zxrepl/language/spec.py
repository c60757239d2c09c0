"""The vocabulary in which a command is declared."""

from enum import Enum
from typing import Any, NamedTuple


class Effect(Enum):
    """What running a command does to the world."""

    NONE = "needs no session"
    READS = "reads"
    CHANGES = "changes the session or the program's data"
    MOVES = "moves the program"
    HOST = "touches the host"


class Kind(Enum):
    """What an argument is. This decides how it is checked, completed and described in the schema."""

    FLAG = "flag"
    WORD = "word"
    COUNT = "count"  # 1 or more
    INDEX = "index"  # 0 or more
    SECONDS = "seconds"
    REGEX = "regex"
    PAIR = "pair"  # KEY=VALUE
    PATH = "path"
    DIRECTORY = "directory"
    REPRODUCER = "reproducer"
    LOCATION = "location"
    ADAPTER = "adapter"
    COMMAND = "command"
    PROCESS = "process"
    THREAD = "thread"
    FRAME = "frame"
    BREAKPOINT = "breakpoint"
    TARGET = "target"  # the left side of an assignment, up to its `=`
    EXPRESSION = "expression"  # free text, in the program's language
    TEXT = "text"  # free text


FREE_TEXT = (Kind.EXPRESSION, Kind.TEXT)
FROM_ONE = (Kind.COUNT, Kind.PROCESS, Kind.THREAD, Kind.BREAKPOINT)
FROM_ZERO = (Kind.INDEX, Kind.FRAME)


class Parameter(NamedTuple):
    """One argument. `name` is its key in a JSON request and the keyword that its handler takes."""

    name: str
    kind: Kind
    metavar: str
    help: str
    flags: tuple[str, ...] = ()
    required: bool = False
    repeated: bool = False
    default: Any = None
    ends_options: bool = False

    @property
    def absent(self) -> Any:
        """The value that a handler gets when the argument is not given."""
        if self.repeated:
            return []
        return False if self.kind is Kind.FLAG else self.default

    @property
    def label(self) -> str:
        """How a message names it."""
        return self.flags[-1] if self.flags else self.metavar

    @property
    def spelling(self) -> str:
        """How help shows it: `-b, --break LOC`."""
        return f"{', '.join(self.flags)} {self.metavar}".strip()


def argument(name: str, kind: Kind, metavar: str, help: str, *, required: bool = True, **traits: Any) -> Parameter:
    return Parameter(name, kind, metavar, help, required=required, **traits)


def option(spelling: str, kind: Kind, help: str, *, name: str | None = None, **traits: Any) -> Parameter:
    """An option, from its spelling: `-b --break LOC`. A keyword such as `if` is an option with no dashes."""
    words = spelling.split()
    flags, metavar = (words, "") if kind is Kind.FLAG else (words[:-1], words[-1])
    return Parameter(name or flags[-1].lstrip("-").replace("-", "_"), kind, metavar, help, tuple(flags), **traits)


def flag(spelling: str, help: str, *, name: str | None = None) -> Parameter:
    return option(spelling, Kind.FLAG, help, name=name)


MAX_BYTES = option("--max-bytes N", Kind.COUNT, "The most that the reply may take.")
SCOPE = (
    option("--process N", Kind.PROCESS, "Use this process, without selecting it."),
    option("--thread N", Kind.THREAD, "Use this thread, without selecting it."),
    option("--frame N", Kind.FRAME, "Use this frame, without selecting it."),
)


class Command(NamedTuple):
    name: str
    summary: str
    effect: Effect
    reply: type
    example: str
    parameters: tuple[Parameter, ...] = ()
    aliases: tuple[str, ...] = ()
    details: str = ""
    scoped: bool = False  # takes --process, --thread and --frame
    queues: bool = True  # waits for its turn at the debugger; one that waits for the program takes turns by itself

    @property
    def common(self) -> tuple[Parameter, ...]:
        """The options that it shares with other commands, which its handler does not see."""
        return (*SCOPE, MAX_BYTES) if self.scoped else (MAX_BYTES,)

    @property
    def usage(self) -> str:
        words = [self.name]
        if any(parameter.label.startswith("-") for parameter in self.parameters):
            words.append("[OPTION...]")
        for parameter in self.parameters:
            if not parameter.label.startswith("-"):
                word = parameter.spelling + "..." * parameter.repeated + " =" * (parameter.kind is Kind.TARGET)
                words.append(word if parameter.required else f"[{word}]")
        return " ".join(words)


class Invocation(NamedTuple):
    """A command with checked arguments: what both a line and a JSON request become."""

    command: Command
    arguments: dict[str, Any]
    process: int | None = None
    thread: int | None = None
    frame: int | None = None
    max_bytes: int | None = None
