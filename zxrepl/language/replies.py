"""The shape of each successful reply, less its leading `success`. The JSON Schema is drawn from these types."""

from typing import Any, Literal, NotRequired, Required, TypedDict

State = Literal["idle", "running", "stopped", "exited"]
ThreadState = Literal["running", "stopped", "blocked"]
Reason = Literal["entry", "breakpoint", "step", "pause", "exception", "watchpoint", "attach", "core"]
# The keys of these objects are the program's names, not ours.
NAMED_BY_THE_PROGRAM = ("locals", "changed", "displays", "registers")


class Reply(TypedDict, total=False):
    """Any reply may have been cut, and then `more` is a command that fetches the rest."""

    truncated: bool
    more: str
    note: str
    past: bool


class Place(TypedDict, total=False):
    function: str
    file: str
    line: int
    address: str


class Raised(TypedDict, total=False):
    type: str
    message: str
    function: str


class RunReport(Reply, Place, total=False):
    state: Required[State]
    stop: int
    reason: Reason
    breakpoint: int
    process: str
    thread: int
    blocked: bool
    frame: int
    code: str
    exception: Raised
    post_mortem: bool
    test: str
    returned: str
    callers: list[str]
    locals: dict[str, str]
    changed: dict[str, str]
    unchecked: list[str]
    omitted: int
    displays: dict[str, str]
    exit_code: int
    signal: str
    unhit: list[int]
    unbound: list[int]
    output: str
    output_dropped: int


class TraceReport(RunReport, total=False):
    columns: list[str]
    rows: list[list[str]]
    total: int


class Breakpoint(Reply, total=False):
    id: Required[int]
    function: str
    watch: str
    reads: bool
    native_id: str
    file: str
    line: int
    requested_line: int
    code: str
    verified: Required[bool]
    hits: int
    condition: str
    hit: int
    log: str
    temporary: bool
    enabled: bool
    message: str


class Breakpoints(Reply):
    breakpoints: list[Breakpoint]


class Deleted(Reply):
    deleted: list[int]


class Filter(TypedDict):
    name: str
    label: str
    enabled: bool


class Catches(Reply):
    filters: list[Filter]
    signals: NotRequired[dict[str, bool]]


class Thread(TypedDict):
    id: int
    name: str
    state: ThreadState
    process: NotRequired[str]
    native_id: NotRequired[int]


class Threads(Reply):
    threads: list[Thread]
    selected: NotRequired[int]


class Process(TypedDict):
    id: str
    name: str
    pid: NotRequired[int]
    state: State
    threads: list[Thread]


class SessionState(Reply, Place, total=False):
    state: Required[State]
    session: str
    adapter: str
    program: str
    attached: bool
    launched_by: str
    stop: int
    reason: Reason
    thread: int
    frame: int
    exception: Raised
    exit_code: int
    signal: str
    capturing: bool
    reproducer: str
    processes: Required[list[Process]]
    seq: Required[int]
    daemon_pid: int
    socket: str


class Selection(Reply, Place, total=False):
    process: str
    thread: Required[int]
    frame: int
    code: str


class Frame(Place, total=False):
    index: Required[int]
    library: bool
    folded: int
    origin: str


class MergedStack(Reply):
    thread_ids: list[int]
    count: NotRequired[int]
    name: NotRequired[str]
    blocked: NotRequired[bool]
    frames: list[Frame]


class Stack(Reply, total=False):
    thread: int
    frames: list[Frame]
    total: int
    stacks: list[MergedStack]


class Task(Place, total=False):
    name: Required[str]
    awaits: list[str]
    count: int
    children: list["Task"]


class Tasks(Reply):
    tasks: list[Task]


class Listing(Reply):
    file: str
    start: int
    lines: list[str]
    line: NotRequired[int]
    breakpoints: NotRequired[list[int]]


class Locals(Reply):
    locals: dict[str, str]


class Scope(TypedDict):
    name: str
    ref: int


class Scopes(Reply):
    scopes: list[Scope]


class Value(Reply, total=False):
    name: str
    value: str
    type: str
    ref: int
    total: int
    children: list["Value"]
    output: str


class Variables(Reply):
    variables: list[Value]
    total: NotRequired[int]


class Text(Reply):
    text: str
    start: int
    total: int


class Display(TypedDict):
    id: int
    expression: str
    value: NotRequired[str]


class Displays(Reply, total=False):
    id: int
    displays: Required[list[Display]]


class Output(Reply, total=False):
    output: Required[str]
    start: int
    end: int
    output_dropped: int


class Event(Place, total=False):
    seq: int
    event: Required[str]


class Events(Reply):
    events: list[Event]
    seq: int
    missed: NotRequired[int]


class Registers(Reply):
    registers: dict[str, str]


class Memory(Reply):
    address: str
    hex: str
    unreadable: NotRequired[int]


class Instruction(Place, total=False):
    text: Required[str]
    current: bool


class Instructions(Reply):
    instructions: list[Instruction]


class Module(TypedDict):
    name: str
    path: NotRequired[str]
    symbols: NotRequired[str]


class Modules(Reply):
    modules: list[Module]
    total: int


class DapResponse(Reply):
    body: dict[str, Any]


class PastStop(Place, total=False):
    stop: Required[int]
    value: str


class History(Reply):
    stops: list[PastStop]


class Contents(TypedDict):
    commands: int
    stops: int
    sources: list[str]
    output_bytes: int
    masked: int
    captured: bool


class Reproducer(Reply, total=False):
    path: Required[str]
    bytes: Required[int]
    format: int
    version: str
    adapter: str
    platform: str
    program: str
    created: str
    summary: str
    incomplete: str
    holds: Required[Contents]


class Recording(Reply, total=False):
    recording: Required[bool]
    capturing: Required[bool]
    journal: str
    bytes: int
    limit: int
    ended: str


class Rerun(Reply):
    commands: int


class Skill(Reply):
    skill: str


class LiveSession(TypedDict, total=False):
    name: Required[str]
    state: Required[str]
    program: str
    daemon_pid: int
    current: bool


class Sessions(Reply):
    sessions: list[LiveSession]


class Adapter(TypedDict, total=False):
    name: Required[str]
    languages: str
    found: Required[bool]
    path: str
    version: str
    install: str


class Adapters(Reply):
    adapters: list[Adapter]


class Help(Reply, total=False):
    topics: dict[str, dict[str, str]]
    command: str
    usage: str
    summary: str
    details: str
    aliases: list[str]
    arguments: dict[str, str]
    example: str


class Schema(Reply):
    schema: dict[str, Any]


class Quit(Reply):
    quit: bool
