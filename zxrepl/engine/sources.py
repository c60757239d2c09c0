"""Source files, each as it was when this run first read it."""

import re

from zxrepl.engine.outside import Outside
from zxrepl.language.errors import Failure

# Not `splitlines`, which also breaks at form feeds and other characters that no compiler counts.
_LINE_END = re.compile(r"\r\n|\r|\n")


class Sources:
    def __init__(self, outside: Outside | None, texts: dict[str, str] | None = None) -> None:
        self.texts = texts or {}
        self._outside = outside
        self._files: dict[str, list[str] | Failure] = {}
        self._withheld: dict[str, int] = {}  # A recording without sources has only each file's length.
        self._real_paths: dict[str, str] = {}

    def close(self) -> None:
        """Read no more: once a run is over, what is on disk may not be what it ran."""
        self._outside = None

    def lines(self, path: str) -> list[str]:
        if path not in self._files:
            try:
                self._files[path] = split_lines(self._text(path))
            except Failure as failure:
                self._files[path] = failure
        found = self._files[path]
        if isinstance(found, Failure):
            raise found.with_traceback(None)
        return found

    def length(self, path: str) -> int:
        try:
            return len(self.lines(path))
        except Failure:
            if path not in self._withheld:
                raise
            return self._withheld[path]

    def line(self, path: str | None, number: int | None) -> str | None:
        try:
            return self.lines(path)[number - 1] if path and number else None
        except (Failure, IndexError):
            return None

    def is_same_file(self, one: str | None, other: str | None) -> bool:
        return bool(one and other and (one == other or self._real(one) == self._real(other)))

    def _text(self, path: str) -> str:
        if path not in self.texts and self._outside:
            found = self._outside.look("source", path=path)
            (self.texts if isinstance(found, str) else self._withheld)[path] = found
        if path not in self.texts:
            raise Failure("not_captured", f"The source of {path} was not recorded.")
        return self.texts[path]

    def _real(self, path: str) -> str:
        if path not in self._real_paths and self._outside:
            self._real_paths[path] = self._outside.look("real_path", path=path)
        return self._real_paths.get(path, path)


def split_lines(text: str) -> list[str]:
    lines = _LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]
