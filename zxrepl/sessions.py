"""What can be said and done about sessions without their daemons' help, or without any daemon at all."""

import contextlib
import glob
import json
import os
import shutil
from typing import Any

from zxrepl.client import Connection, Paths, Unreachable, runtime_directory, take_lock
from zxrepl.language import help
from zxrepl.language.errors import Failure
from zxrepl.language.parser import parse_line
from zxrepl.language.replies import LiveSession, Sessions


def answer_without_daemon(line: str, paths: Paths) -> dict[str, Any]:
    try:
        invocation = parse_line(line)
    except Failure as failure:
        return failure.reply()
    if invocation.command.name == "sessions":
        return {"success": True, **list_sessions(paths.session)}
    if invocation.command.name != "shutdown":
        return help.answer(invocation)
    if (lock := take_lock(paths)) is not None:
        remove_files(paths)
        os.close(lock)
    return {"success": True}


def remove_files(paths: Paths, *, keep_journal: bool = False) -> None:
    """The caller holds the session's lock."""
    shutil.rmtree(paths.scratch, ignore_errors=True)
    journals = [] if keep_journal else glob.glob(glob.escape(paths.journal) + "*")
    for path in (paths.socket, paths.saved, paths.log, paths.input, *journals, paths.lock):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


def session_names() -> list[str]:
    """Of every session that has a lock file, whether or not its daemon lives."""
    names = []
    for path in glob.glob(glob.escape(runtime_directory()) + "/*.lock"):
        with contextlib.suppress(OSError), open(path, errors="surrogateescape") as lock:
            names.append(lock.read().partition("\n")[2])
    return sorted(filter(None, names))


def list_sessions(current: str) -> Sessions:
    return {"sessions": [found for name in session_names() if (found := _describe(name, current))]}


def _describe(name: str, current: str) -> LiveSession | None:
    connection = Connection(name)
    try:
        if not connection.is_listening():
            return None
        state = json.loads(connection.send("get-state", ',"quiet":true'))
    except Unreachable:
        state = {}
    finally:
        connection.close()
    described: LiveSession = {"name": name, "state": state.get("state", "unresponsive")}
    if "program" in state:
        described["program"] = state["program"]
    if "daemon_pid" in state:
        described["daemon_pid"] = state["daemon_pid"]
    if name == current:
        described["current"] = True
    return described
