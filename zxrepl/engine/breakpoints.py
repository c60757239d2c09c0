"""The session's breakpoints and catches. They outlive a run, and apply in each of its processes."""

import itertools
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field

from zxrepl.dap.framing import Json
from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.processes import Process
from zxrepl.engine.stops import Frame
from zxrepl.language.errors import Failure

OnHit = Callable[[LiveInspector, Frame], Awaitable[bool]]
# What the user said, as opposed to what became of it.
SETTINGS = ("path", "requested_line", "function", "condition", "from_hit", "log", "temporary")


@dataclass(eq=False)
class Breakpoint:
    path: str | None = None
    requested_line: int | None = None
    function: str | None = None
    watch: str | None = None
    data: tuple[int, str] | None = None  # a watch's process, and that debugger's name for the data
    reads: bool = False  # whether a watch stops at reads too
    condition: str | None = None
    from_hit: int | None = None
    log: str | None = None
    temporary: bool = False
    enabled: bool = True
    # A command's own breakpoint is never listed. It has this instead, which says whether to stop at a hit.
    on_hit: OnHit | None = None

    key: int = 0  # its id; negative for a command's own
    bound_path: str | None = None
    bound_line: int | None = None
    verified: bool = False
    message: str | None = None
    hits: int = 0
    has_fired: bool = False

    @property
    def line(self) -> int | None:
        return self.bound_line or self.requested_line

    def settings(self) -> Json:
        return {name: getattr(self, name) for name in SETTINGS}

    def is_same_as(self, new: "Breakpoint") -> bool:
        """Also if it has moved to the line that is now asked for."""
        is_same_place = new.requested_line in (self.requested_line, self.line) and (self.data, self.reads) == (
            new.data,
            new.reads,
        )
        return is_same_place and self.settings() | {"requested_line": new.requested_line} == new.settings()

    def bind(self, body: Json) -> bool:
        """Take in what a debugger says of it. Returns whether that is news."""
        before = self.verified, self.bound_line
        if body.get("verified"):
            self.verified, self.message = True, body.get("warning")
            self.bound_line = body.get("line") or self.bound_line
            self.bound_path = body.get("source", {}).get("path") or self.bound_path
        elif not self.verified:
            self.message = body.get("message") or self.message
        return before != (self.verified, self.bound_line)

    def reset(self) -> None:
        self.bound_path = self.bound_line = self.message = None
        self.verified = self.has_fired = False
        self.hits = 0


@dataclass
class Catches:
    filters: dict[str, bool] = field(default_factory=dict)  # what the user has said of each exception filter
    others_off: bool = False  # whether those that the user has not named are off, whatever their default
    signals: dict[str, bool] = field(default_factory=dict)

    def states(self, process: Process) -> Iterator[tuple[Json, bool]]:
        for offered in process.capabilities.get("exceptionBreakpointFilters", []):
            yield offered, self.filters.get(offered["filter"], bool(offered.get("default")) and not self.others_off)


class Breakpoints:
    def __init__(self) -> None:
        self.by_key: dict[int, Breakpoint] = {}
        self.last_id = 0
        self.catches = Catches()
        self._own_keys = itertools.count(-1, -1)

    def listed(self) -> list[Breakpoint]:
        return [each for each in self.by_key.values() if each.key > 0]

    def active(self) -> list[Breakpoint]:
        return [each for each in self.by_key.values() if each.enabled]

    def find(self, number: int) -> Breakpoint:
        if number not in self.by_key:
            raise Failure("not_found", f"There is no breakpoint {number}.", "`breakpoints` lists them.")
        return self.by_key[number]

    def add(self, new: Breakpoint) -> Breakpoint:
        """Returns the breakpoint that is equal to `new`, if there is one already."""
        if new.on_hit:
            new.key = next(self._own_keys)
        else:
            for existing in self.listed():
                if existing.is_same_as(new):
                    existing.enabled = True
                    return existing
            new.key = self.last_id = self.last_id + 1
        self.by_key[new.key] = new
        return new

    def remove(self, gone: Breakpoint) -> None:
        self.by_key.pop(gone.key, None)

    def begin_run(self) -> None:
        self.by_key = {key: each for key, each in self.by_key.items() if key > 0 and not each.watch}
        for each in self.by_key.values():
            each.reset()
