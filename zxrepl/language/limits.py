"""Every bound that a user can meet. The reference lists each one with the sentence that it is given here."""

from typing import TypeVar

KIB = 1024
MIB = 1024 * KIB

_Number = TypeVar("_Number", int, float)
DESCRIBED: list[tuple[float, str, str]] = []


def _limit(amount: _Number, unit: str, meaning: str) -> _Number:
    DESCRIBED.append((amount, unit, meaning))
    return amount


REPLY_BYTES = _limit(8 * KIB, "bytes", "A reply, unless `--max-bytes` says otherwise")
SMALLEST_REPLY_BYTES = _limit(256, "bytes", "The least `--max-bytes`")
LARGEST_REPLY_BYTES = _limit(16 * MIB, "bytes", "The most `--max-bytes`")
REQUEST_BYTES = _limit(4 * MIB, "bytes", "A request on the socket")
REQUEST_DEPTH = _limit(32, "levels", "Nesting in a JSON request")
CUT_REPLIES = _limit(8, "replies", "Cut replies that `more` can still fetch")

REPORT_VALUE_CHARS = _limit(120, "characters", "A value in a run report or a trace")
LISTED_VALUE_CHARS = _limit(400, "characters", "A value in `locals` or `variables`")
REPORT_LOCALS = _limit(30, "variables", "Locals in a run report")
REPORT_CALLERS = _limit(5, "frames", "Callers in a run report")
REPORT_OUTPUT_BYTES = _limit(2 * KIB, "bytes", "Output in a run report, at the default budget")
SOURCE_LINE_CHARS = _limit(400, "characters", "A line of source in a reply")
STACK_FRAMES = _limit(20, "frames", "A stack, unless `--levels` says otherwise")
PAGE_VARIABLES = _limit(50, "variables", "A page of `variables`, unless `--count` says otherwise")
SCOPE_VARIABLES = _limit(1000, "variables", "Variables read from one scope for `locals`")
TRACE_ROWS = _limit(100_000, "hits", "One `trace`")

OUTPUT_BYTES = _limit(4 * MIB, "bytes", "The latest output of the program that is kept")
INPUT_BYTES = _limit(8 * MIB, "bytes", "Input that the program has not read yet")
SOURCE_BYTES = _limit(16 * MIB, "bytes", "A source file")
SEARCHED_FILES = _limit(200_000, "files", "Files looked at to find one by the end of its path")
EVENTS = _limit(1000, "events", "Stops and exits in the event log; as many other events again")
FOLLOWER_BYTES = _limit(1 * MIB, "bytes", "Unread events of one `events --follow`, beyond which output is skipped")
CLIENTS = _limit(256, "clients", "Client names whose selection is remembered")
SNAPSHOTS = _limit(1000, "stops", "Earlier stops that a live session can look back at")
SNAPSHOT_BYTES = _limit(16 * MIB, "bytes", "Memory for those stops, beyond which the oldest are forgotten")
JOURNAL_BYTES = _limit(64 * MIB, "bytes", "A session's journal")
REPRODUCER_BYTES = _limit(192 * MIB, "bytes", "A reproducer, unpacked")
OPEN_REPRODUCERS = _limit(16, "clients", "Clients with a reproducer open, beyond which the first one's is closed")
CAPTURE_THREADS = _limit(16, "threads", "Stacks that `--capture` saves at a stop")
CAPTURE_FRAMES = _limit(100, "frames", "Frames whose variables it saves")
CAPTURE_DEPTH = _limit(3, "levels", "How far it looks into each variable, taking one page at each level")
CAPTURE_OPENED = _limit(300, "values", "Values that it looks into at one stop")

WAIT_SECONDS = _limit(10.0, "seconds", "Waiting for the program, unless `--timeout` says otherwise")
REQUEST_SECONDS = _limit(10.0, "seconds", "One request to the debugger; `print` and `exec` take `--timeout`")
START_SECONDS = _limit(120.0, "seconds", "Starting a debugger, including any build")
IDLE_SECONDS = _limit(1800.0, "seconds", "A daemon with no program and no client, before it exits")
