"""Typed commands, kept from one prompt to the next in a file that only its owner can read."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from typing import TextIO

from prompt_toolkit.history import History

KEPT = 2000


def history_path() -> str:
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(base, "zxrepl", "history")


class PrivateHistory(History):
    """One JSON string a line. If the file cannot be used, the history lasts as long as the prompt."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def load_history_strings(self) -> Iterable[str]:
        lines: list[str] = []
        with contextlib.suppress(OSError), self._opened() as file:
            file.seek(0)
            lines = file.readlines()
            if len(lines) > 2 * KEPT:
                file.truncate(0)
                file.writelines(lines[-KEPT:])
        for line in reversed(lines[-KEPT:]):
            with contextlib.suppress(ValueError):
                if isinstance(command := json.loads(line), str):
                    yield command

    def store_string(self, string: str) -> None:
        with contextlib.suppress(OSError), self._opened() as file:
            file.write(json.dumps(string) + "\n")

    @contextlib.contextmanager
    def _opened(self) -> Iterator[TextIO]:
        os.makedirs(os.path.dirname(self._path), 0o700, exist_ok=True)
        with open(self._path, "a+", errors="replace", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            if os.path.isfile(self._path):  # It may be a link to /dev/null.
                os.fchmod(file.fileno(), 0o600)
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file
