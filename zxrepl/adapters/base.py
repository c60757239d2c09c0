"""What every debugger looks like to the engine.

A `Debugger` runs one program once. It opens a `Link` for each process, and over a link the engine speaks plain
DAP to what seems a faultless adapter. Making the real one seem so is the whole job of an adapter module:

- A link opens ready for breakpoints. The engine sets them, and then sends `configurationDone`.
- `stopped` means that every thread of the process has halted; `continued`, that all run again. Neither is sent for
  a call made by an evaluation. A fatal signal or a panic has the reason `exception`.
- `threads` lists the main thread first. The debugger's own threads, frames and variables are left out. A frame
  that is not the user's own code has `presentationHint: "subtle"`. `totalFrames` is exact or absent.
- Scopes that hold arguments and locals have the `presentationHint` "arguments" or "locals", innermost first;
  registers have "registers".
- `variables` honours `start` and `count`. `evaluate` takes an expression in the context "watch", statements in
  "exec", and a command of the debugger's own in "repl".
- The engine sends no optional request that `capabilities` does not offer. It provides hit counts, log points,
  temporary breakpoints, restart, and steps that stay in the user's code; and conditions where they are not offered.

A link may also use these additions, each announced by a capability or simply present:

- In `stopped`: `exception: {type, message}`, `postMortem`, `test`, `blocked` and `note`.
- After `stepOut`, a local whose `presentationHint.kind` is "returned" is the value that came back.
- `name` in a `thread` event; `blocked` in a thread; `total` in the answer to `variables`.
- `warning` in a breakpoint that is verified, yet deserves a word.
- A `breakpoint` event with the reason "removed" ends a watch whose variable is gone. No other kind is ever removed.
- In a value that the debugger cut short: `textReference`, which `zxrepl.text` exchanges for the whole `text`.
- `supportsSteppingFrames`: steps take a `frameId` to step in and stay in the user's code, unless given `libraries`;
  and `zxrepl.resumeStep` goes on with the step that the last stop cut short.
- `asCondition` in `evaluate` asks for the truth of the value, in a language where that is not plain from its text.
- `supportsSignals`: `zxrepl.signals {stop: {NAME: bool}}` says which signals stop the program.
- `supportsAsyncTasks`: `zxrepl.tasks {threadId}` gives `tasks: [{name, frames, children}]`.
- `supportsLeavingOne`: `zxrepl.detach` and `zxrepl.kill` concern just that link's process.
- An `exited` event gives the `exitCode` of a process whose link is about to close.
- Adjacent library frames with the same `source.origin` are shown folded into one.
- `held` says that the process was halted for another's stop: it can be looked at, but is no stop of its own.
- `zxrepl.notice {event, body}` puts an event of the debugger's own in the session's log.
- A `stopped` with the reason "incidental" is no stop, nor is an "attach" that nobody asked for: the engine goes on
  with whatever it was doing.
- `supportsGroupingStacks`: `zxrepl.alike {threadIds, levels}` gives `groups` of ids whose stacks are equal.
- `supportsConsole`: the debugger has a command language of its own.
- `supportsFindingFunctions`: `zxrepl.function {name, frameId}` gives its `path` and `line`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, Protocol

from zxrepl.adapters.console import Console
from zxrepl.config import AdapterConfig
from zxrepl.dap.framing import Json
from zxrepl.language import limits


@dataclass
class Target:
    """What to debug. Paths are absolute."""

    request: Literal["launch", "attach", "connect"]
    cwd: str
    env: dict[str, str]
    caller_env: dict[str, str] = field(default_factory=dict)  # without the program's own: for finding a debugger
    adapter: str | None = None
    program: str | None = None
    argv0: str | None = None  # the program as the user spelled it, if that still names it from `cwd`
    module: str | None = None
    args: list[str] = field(default_factory=list)
    python: str | None = None
    stdin: str | None = None
    tty: bool = True
    core: str | None = None
    stop_on_entry: bool = False
    pid: int | None = None
    address: tuple[str, int] | None = None
    name: str | None = None  # what was given, when that is neither a file nor an address
    options: Json = field(default_factory=dict)  # those that only some debuggers take, such as `class_path`
    settings: Json = field(default_factory=dict)  # raw arguments for the debugger, which win over ours
    notes: list[str] = field(default_factory=list)  # things to tell the user in the first run report


class Installation(NamedTuple):
    path: str
    version: str | None = None


class Link(ABC):
    """The way to one process."""

    capabilities: Json
    pid: int | None = None
    name: str = ""
    seconds: float = limits.REQUEST_SECONDS  # how long the latest request may take, for a debugger that must be told
    # A hub is the way to the debugger itself, and is opened first. Breakpoints are then set through it alone, for every
    # process present and to come, and it takes `raw` and `dap` while there is no process.
    is_hub: bool = False

    @abstractmethod
    async def request(self, command: str, arguments: Json) -> Json:
        """Raises `Refused`, `Closed` or a `Failure`. The caller sets the deadline."""

    async def pass_through(self, command: str, arguments: Json) -> Json:
        """A request that the user wrote. Refuse any that would harm this debugger."""
        return await self.request(command, arguments)

    @abstractmethod
    def give_up(self) -> str | None:
        """A request has passed its deadline. Free the debugger, or return a hint for the user if it cannot be."""


class Observer(Protocol):
    """Hears what becomes of a run."""

    def opened(self, link: Link) -> None: ...

    def event(self, link: Link, event: str, body: Json) -> None: ...

    def closed(self, link: Link) -> None:
        """That process has ended, or has been let go."""

    def exited(self, exit_code: int | None = None, signal: str | None = None) -> None:
        """The program has ended. What is not known for sure is left out. Only the first report of an end counts."""

    def lost(self, message: str) -> None:
        """The debugger has died."""


class Debugger(ABC):
    languages: ClassVar[str]
    install: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ()  # which of a target's `options` it takes
    # The requests for which it makes sense of `target.name` itself. Else that is a local process, or a mistake.
    reads_names: ClassVar[tuple[str, ...]] = ()
    # Whether one run can take any number of attaches. Then `start` need open no link, and links may come at any time.
    attaches_many: ClassVar[bool] = False

    def __init__(self, target: Target, config: AdapterConfig, console: Console, observer: Observer) -> None:
        self.target = target
        self.config = config
        self.console = console
        self.observer = observer

    @classmethod
    @abstractmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        """Where the debugger is installed. This may take its time: it runs in a thread, and only for `adapters`."""

    @abstractmethod
    async def start(self) -> None:
        """Open the first link, before the program has run any code of its own, or raise a `Failure`."""

    @abstractmethod
    async def end(self) -> None:
        """Leave nothing behind that we started. It is always called, also after a failed or cancelled start.

        A process that was attached to must be left running.
        """

    @abstractmethod
    async def kill(self) -> None:
        """End the program, also one that was attached to, even if the debugger is stuck. `end` follows."""

    @abstractmethod
    async def detach(self) -> None:
        """Let the program go on for good, or raise `unsupported`. `end` follows, and must then spare it."""

    async def attach_more(self, target: Target) -> None:
        raise NotImplementedError

    def source_roots(self) -> list[str]:
        """Where libraries' sources are, so that a file there can be named by the end of its path."""
        return []
