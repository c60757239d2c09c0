"""Processes that pretend to run echo.cc.

A thread's program is a generator. It yields "line" on coming to a line, "return" on coming back to the middle of one,
"wait" to block until the test wakes it, or a kind of exception. What it returns is the process's exit code.
"""

import contextlib
from dataclasses import dataclass, field

ASSERTION = "Test assertion implementation"
STARTUP = "libc startup"


@dataclass
class Frame:
    name: str
    line: int = 0  # 0 in a runtime's frame
    origin: str | None = None
    arguments: dict = field(default_factory=dict)
    locals: dict = field(default_factory=dict)
    has_symbols: bool = True


class Thread:
    def __init__(self, process, koid, name, program):
        self.process, self.koid, self.name = process, koid, name
        self.stack = []  # outermost first
        self.program = program(self)
        self.stopped = self.waiting = False
        self.exception = None
        self.step = None  # the request, and the depth that it began at

    @contextlib.contextmanager
    def inside(self, *frames):
        self.stack += frames
        yield frames[-1]
        del self.stack[-len(frames) :]

    def at(self, line):
        self.stack[-1].line = line
        return "line"


class Process:
    def __init__(self, koid, name, program="server", exit_code=3, moniker=None, url=None):
        self.koid, self.name, self.exit_code = koid, name, exit_code
        self.moniker = moniker or f"/core/{name.removesuffix('.cm')}"
        self.url = url or f"fuchsia-pkg://fuchsia.com/{name.removesuffix('.cm')}#meta/{name}"
        self.ordinal = None  # the console's index, while it is attached
        self.has_symbols = False
        self.threads = [
            Thread(self, koid + 2, "initial-thread", PROGRAMS[program]),
            Thread(self, koid + 5, "worker", worker),
        ]

    def matches(self, pattern, exact):
        if pattern.startswith(("fuchsia-pkg://", "fuchsia-boot://")):
            return pattern == self.url
        if "/" in pattern:
            return self.moniker == pattern if pattern.startswith("/") else self.moniker.endswith(pattern)
        return pattern == self.name if exact or pattern.endswith(".cm") else pattern[:31] in self.name


def _runtime():
    return Frame("_start", origin=STARTUP), Frame("__libc_start_main", origin=STARTUP)


def twice(thread, n):
    with thread.inside(Frame("Twice", arguments={"n": n})) as frame:
        yield thread.at(3)
        doubled = frame.locals["doubled"] = frame.arguments["n"] * 2
        yield thread.at(4)
    yield "return"
    return doubled


def serve(thread):
    with thread.inside(Frame("Serve")) as frame:
        yield thread.at(8)
        frame.locals |= {"origin": {"x": 1, "y": 2}, "total": 0}
        yield thread.at(9)
        for frame.locals["i"] in range(3):
            yield thread.at(11)
            doubled = yield from twice(thread, frame.locals["i"])
            frame.locals["total"] += doubled
            yield thread.at(12)
    yield "return"


def wait(thread):
    with thread.inside(Frame("_zx_port_wait", has_symbols=False)):
        yield "wait"


def server(thread, waits=True):
    with thread.inside(*_runtime(), Frame("main")):
        yield thread.at(17)
        if waits:
            yield from wait(thread)
        yield thread.at(18)
        yield from serve(thread)
        yield thread.at(19)
    return thread.process.exit_code


def worker(thread):
    with thread.inside(Frame("thread_trampoline", origin="pthread startup")):
        yield from wait(thread)


def failing_test(thread):
    with thread.inside(*_runtime(), Frame("Echo_Doubles_Test::TestBody")) as frame:
        yield thread.at(23)
        frame.locals["got"] = yield from twice(thread, 2)
        yield thread.at(24)
        names = ("testing::internal::AssertHelper::operator=", "testing::UnitTest::AddTestPartResult", "raise")
        with thread.inside(*(Frame(name, origin=ASSERTION) for name in names)):
            yield "trap"
    return 1


def crash(thread):
    with thread.inside(*_runtime(), Frame("Crash", arguments={"point": 0})):
        yield thread.at(28)
        yield "page fault"
    return -1028


PROGRAMS = {
    "server": server,
    "job": lambda thread: server(thread, waits=False),
    "failing test": failing_test,
    "crash": crash,
}
