"""Processes and threads, under ids of our own."""

from dataclasses import dataclass, field
from typing import Any, Literal

from zxrepl.dap.framing import Json
from zxrepl.engine.outside import Outside
from zxrepl.engine.sequencer import Lock
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.replies import ThreadState


class Process:
    def __init__(self, outside: Outside, run: int, number: int, name: str, pid: int | None, offers: Json) -> None:
        self.number = number
        self.name = name
        self.pid = pid
        self.capabilities = offers
        self.state: Literal["starting", "running", "stopped", "exited"] = "starting"
        self.threads: dict[int, Thread] = {}  # by the debugger's id
        self.has_unnamed_threads = True
        self.bindings = Bindings(Lock(outside.sequencer))
        self._outside = outside
        self._run = run

    @property
    def id(self) -> str:
        return f"p{self.number}"

    @property
    def is_hub(self) -> bool:
        return self.number == 0

    def offers(self, capability: str) -> bool:
        return bool(self.capabilities.get(capability))

    def require(self, capability: str, what: str, hint: str | None = None) -> None:
        if not self.offers(capability):
            raise Failure("unsupported", f"This debugger cannot {what}.", hint)

    async def request(
        self, command: str, arguments: Json | None = None, seconds: float = limits.REQUEST_SECONDS, **how: Any
    ) -> Json:
        if seconds != limits.REQUEST_SECONDS:
            how["seconds"] = min(seconds, 1e9)
        body: Json = await self._outside.ask(
            "dap", run=self._run, link=self.number, command=command, arguments=arguments or {}, **how
        )
        return body

    async def change(self, command: str, arguments: Json, seconds: float = limits.REQUEST_SECONDS, **how: Any) -> Json:
        """A request after which earlier answers may no longer hold."""
        self._outside.epoch += 1
        return await self.request(command, arguments, seconds, **how)


@dataclass(eq=False, slots=True)
class Thread:
    id: int
    native_id: int
    process: Process
    name: str = ""
    blocked: bool = False

    @property
    def ids(self) -> Json:
        """As events name it."""
        return {"thread": self.id, "native_id": None if self.native_id == self.id else self.native_id}

    @property
    def state(self) -> ThreadState:
        if self.process.state != "stopped":
            return "running"
        return "blocked" if self.blocked else "stopped"


@dataclass
class Bindings:
    """What one process's debugger has been told of the session's breakpoints."""

    lock: Lock
    sent: dict[tuple[str, str], Json] = field(default_factory=dict)  # by request and file
    answers: dict[tuple[str, str], list[Json]] = field(default_factory=dict)
    ids: dict[tuple[str, str], dict[int, list[int]]] = field(default_factory=dict)  # its ids to our keys, likewise
    early: dict[int, Json] = field(default_factory=dict)  # news of a breakpoint that overtook the answer with its id
    conditions_checked: set[int] = field(default_factory=set)

    def keys_of(self, native_id: int) -> list[int]:
        return [key for ids in self.ids.values() for key in ids.get(native_id, [])]
