"""Repeating a reproducer's commands on the real program, in a session of their own."""

import json
import os
import re
from concurrent.futures import Future, ThreadPoolExecutor

from zxrepl.client import Connection, Paths
from zxrepl.dap.framing import Json
from zxrepl.journal import archive
from zxrepl.journal.session_file import SessionFile
from zxrepl.journal.writer import Record
from zxrepl.language import limits
from zxrepl.language.replies import Rerun
from zxrepl.language.spec import Effect
from zxrepl.oneshot import exchange
from zxrepl.replay.compare import Comparison
from zxrepl.replay.player import effect_of, request_of
from zxrepl.replay.privacy import rewrite_env_options

_VARY_BY_RUN = frozenset(
    {"pid", "daemon_pid", "socket", "session", "native_id", "address", "seq", "request_seq", "events", "more"}
)
_MOST_CLIENTS = 64
_PARTS = re.compile(r"(?P<address>0x[0-9a-fA-F]{4,})|(?P<masked>\*(?:[*/]*\*)?)|(?P<number>[0-9]+)|.", re.DOTALL)
# Where 64-bit Linux maps heaps and stacks. A `pthread_t` or Python's `id()` is such an address, in decimal.
_ADDRESSES = range(1 << 46, 1 << 48)
_STARS_OF_ANY_VALUE = 4  # Fewer may be the program's own, as in `a * b`.
_HINT = "`reproducer open` shows the recorded run."


def rerun(path: str, cwd: str) -> Rerun:
    """The recorded directory stands for `cwd`. Commands overlap just as they did."""
    recorded = archive.read(path)
    records = _moved(recorded.records, recorded.manifest["directory"], cwd)
    pids = {str(each["news"].get("pid")) for each in records if each["kind"] == "news"} - {"None"}
    comparison = Comparison(lambda before, now: _is_alike(before, now, pids), _VARY_BY_RUN)
    session = f"rerun-{os.getpid()}"
    running: dict[int, tuple[Record, Connection, Future[bytes]]] = {}
    compared = 0
    with ThreadPoolExecutor(_MOST_CLIENTS) as threads:
        try:
            for record in records:
                if record["kind"] == "command":
                    running[record["number"]] = _begin(threads, session, record, cwd)
                elif record["kind"] == "news" and record["news"].get("what") == "restored":
                    _restore(session, record["news"]["saved"])
                elif record["kind"] in ("reply", "abandon") and record["number"] in running:
                    command, connection, pending = running.pop(record["number"])
                    reply = _reply_of(pending) if record["kind"] == "reply" else None
                    connection.close()
                    request = request_of(command)
                    if record["kind"] == "reply" and not request.quiet and effect_of(request) is not Effect.NONE:
                        compared += 1
                        if found := comparison.of_replies(record["reply"], reply):
                            raise found.failure(request.text, compared, _HINT)
        finally:
            for _, connection, _ in running.values():
                connection.close()
            for _ in range(2):  # The first would keep the journal of a capture.
                exchange(Connection(session), "shutdown")
    return {"commands": compared}


def _begin(
    threads: ThreadPoolExecutor, session: str, record: Record, cwd: str
) -> tuple[Record, Connection, Future[bytes]]:
    request = request_of(record)
    connection = Connection(session, request.client, request.cwd if os.path.isdir(record["cwd"]) else cwd)
    extra = ',"capture":true' * request.capture
    # What `--env` set is not in the file, so it comes from the caller's environment, like everything else.
    line = rewrite_env_options(request.text, lambda pair: "")
    return record, connection, threads.submit(exchange, connection, line, extra)


def _restore(session: str, saved: Json) -> None:
    """The recorded daemon began with an earlier one's launch and breakpoints, so this one must too."""
    start = saved["start"] and {key: value for key, value in saved["start"].items() if key != "variables"}
    SessionFile(Paths(session).saved).write({**saved, "start": start})


def _reply_of(pending: Future[bytes]) -> Json | None:
    try:
        reply: Json = json.loads(pending.result(limits.START_SECONDS + limits.WAIT_SECONDS))
    except TimeoutError:
        return None
    return reply


def _moved(records: list[Record], recorded: str, cwd: str) -> list[Record]:
    if recorded in ("/", cwd):
        return records
    old, new = (json.dumps(each)[1:-1] for each in (recorded, cwd))
    moved: list[Record] = json.loads(re.sub(rf"{re.escape(old)}(?![\w.-])", lambda _: new, json.dumps(records)))
    return moved


def _is_alike(recorded: str, now: str, pids: set[str]) -> bool:
    def loosened(found: re.Match[str]) -> str:
        part = found[0]
        if found["address"]:
            return "0x[0-9a-fA-F]+"
        if found["masked"]:
            return ".*?" if part.count("*") >= _STARS_OF_ANY_VALUE else _short_mask(part)
        is_address = found["number"] and len(part) < 20 and int(part) in _ADDRESSES
        return r"\d+" if is_address or part in pids else re.escape(part)

    return re.fullmatch(_PARTS.sub(loosened, recorded), now) is not None


def _short_mask(stars: str) -> str:
    """Matches those very stars, or an environment variable's value that they may hide."""
    values = [value for value in os.environ.values() if len(value) == len(stars)]
    return f"(?:{'|'.join(map(re.escape, {stars, *values}))})"
