"""Source files, each as it was when this run first read it."""

import re

from zxrepl.engine.outside import Outside
from zxrepl.language.errors import Failure

# Not `splitlines`, which also breaks at form feeds and other characters that no compiler counts.
_LINE_END = re.compile(r"\r\n|\r|\n")


class Sources:
    def __init__(self, outside: Outside) -> None:
        self._outside = outside
        self._files: dict[str, list[str] | Failure] = {}
        self._real_paths: dict[str, str] = {}

    def lines(self, path: str) -> list[str]:
        if path not in self._files:
            try:
                lines = _LINE_END.split(self._outside.look("source", path=path))
                self._files[path] = lines if lines[-1] else lines[:-1]
            except Failure as failure:
                self._files[path] = failure
        found = self._files[path]
        if isinstance(found, Failure):
            raise found.with_traceback(None)
        return found

    def line(self, path: str | None, number: int | None) -> str | None:
        try:
            return self.lines(path)[number - 1] if path and number else None
        except (Failure, IndexError):
            return None

    def is_same_file(self, one: str | None, other: str | None) -> bool:
        return bool(one and other and (one == other or self._real(one) == self._real(other)))

    def _real(self, path: str) -> str:
        if path not in self._real_paths:
            self._real_paths[path] = self._outside.look("real_path", path=path)
        return self._real_paths[path]
