"""What a name means when it is not a file: a running process, or a mistake."""

import os
import re

from zxrepl.adapters.base import Target
from zxrepl.language import hints
from zxrepl.language.errors import Failure

_INTERPRETER = re.compile(r"python|pypy|node|ruby")


def missing_program(target: Target) -> Failure:
    directory, name = os.path.split(os.path.join(target.cwd, target.argv0 or ""))
    close = hints.nearest(name, os.listdir(directory) if os.access(directory, os.R_OK | os.X_OK) else [])
    hint = f"Did you mean {close}?" if close else f"Looked in {directory}. For a Python module, use `-m`."
    return Failure("not_found", f"There is no program {target.argv0}.", hint)


def find_process(name: str) -> int:
    """The pid that `attach` means: a number, or the name of an executable or of the script that it runs."""
    import psutil

    if name.isascii() and name.isdigit():
        if not 0 < int(name) < 1 << 31 or not psutil.pid_exists(int(name)):
            raise Failure("not_found", f"There is no process {name}.")
        if int(name) == os.getpid():
            raise Failure("usage", "That is this session's own daemon.")
        return int(name)
    matches = {
        process.pid: " ".join(process.info["cmdline"] or [process.info["name"]])
        for process in psutil.process_iter(["name", "cmdline", "status"])
        if name in _names(process.info["name"], process.info["cmdline"] or [])
        and process.info["status"] != psutil.STATUS_ZOMBIE
        and process.pid != os.getpid()
    }
    if not matches:
        raise Failure("not_found", f"No process is called {name}.", "Give a pid, or HOST:PORT for a debug stub.")
    if len(matches) > 1:
        shown = "; ".join(f"{pid} {command:.60}" for pid, command in list(matches.items())[:10])
        raise Failure("ambiguous", f"{len(matches)} processes are called {name}: {shown}.", "Give the pid.")
    return next(iter(matches))


def _names(executable: str, argv: list[str]) -> set[str]:
    names = [os.path.basename(word) for word in argv if not word.startswith("-")]
    return {executable, *names[: 2 if names and _INTERPRETER.match(names[0]) else 1]}
