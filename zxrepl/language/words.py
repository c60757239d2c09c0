"""Cutting a line into words as a POSIX shell would, one at a time, so that the rest can be taken untouched."""

import re
from collections.abc import Iterator
from itertools import pairwise

from zxrepl.language.errors import Failure

_NON_BLANK = re.compile(r"\S+")
_PIECE = re.compile(r"""([^\s'"\\]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)""", re.DOTALL)
_ESCAPE_IN_QUOTES = re.compile(r"""\\([$`"\\])""")
_NESTING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[=!<>]=|.""", re.DOTALL)


class Scanner:
    def __init__(self, line: str, home: str | None = None) -> None:
        self.line = line
        self.position = 0
        self._home = home

    def peek(self) -> str:
        """The next run of non-blank characters as it was typed, or nothing at the end of the line."""
        found = _NON_BLANK.search(self.line, self.position)
        return found[0] if found else ""

    def word(self) -> str:
        self._skip_space()
        start, pieces = self.position, []
        while piece := _PIECE.match(self.line, self.position):
            plain, single, double, escaped = piece.groups()
            pieces.append(_ESCAPE_IN_QUOTES.sub(r"\1", double) if double else plain or single or escaped or "")
            self.position = piece.end()
        if self.line[self.position : self.position + 1].strip():
            raise self._bad_quoting()
        typed, text = self.line[start : self.position], "".join(pieces)
        if self._home and (typed == "~" or typed.startswith("~/")):
            return self._home + text[1:]
        return text

    def rest(self, *, keep_indent: bool = False) -> str:
        if keep_indent:
            self.position += 1
        else:
            self._skip_space()
        text, self.position = self.line[self.position :], len(self.line)
        return text

    def up_to(self, separator: str) -> str | None:
        """The text before the next `separator` that is outside all brackets and quotes, if there is one."""
        rest = self.line[self.position :]
        found = next(_top_level(rest, separator), None)
        if found is None:
            return None
        self.position += found + 1
        return rest[:found].strip()

    def _skip_space(self) -> None:
        found = _NON_BLANK.search(self.line, self.position)
        self.position = found.start() if found else len(self.line)

    def _bad_quoting(self) -> Failure:
        mark = self.line[self.position]
        problem = "The line ends in a backslash" if mark == "\\" else f"The {mark} is never closed"
        return Failure("usage", f"{problem} (column {self.position + 1}).", "Arguments are quoted as in a POSIX shell.")


def split_expressions(text: str) -> list[str]:
    """Split at the commas that are outside all brackets and quotes."""
    cuts = [-1, *_top_level(text, ","), len(text)]
    return [part for after, before in pairwise(cuts) if (part := text[after + 1 : before].strip())]


def _top_level(text: str, separator: str) -> Iterator[int]:
    depth = 0
    for token in _NESTING.finditer(text):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        elif token[0] == separator and depth == 0:
            yield token.start()
