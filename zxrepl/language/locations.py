"""Places in a program, as users write them: FILE:LINE, LINE or a function."""

import re
from typing import NamedTuple

from zxrepl.language.errors import Failure

_FORMS = "A place is FILE:LINE, LINE or the name of a function."
_FILE_AND_LINE = re.compile(r"(?:(.+):)?(-?[0-9]{1,9})", re.DOTALL)
_SOURCE_FILE = re.compile(r"[^:]*\.(pyw?|c|h|cc|cpp|cxx|hpp|rs|go|[cm]?[jt]s|[jt]sx|java|rb|cs|sh)(:[^:]*)?")


class Location(NamedTuple):
    file: str | None = None
    line: int | None = None
    function: str | None = None


def split_condition(text: str) -> tuple[str, str | None]:
    """`WHAT if COND` as its two parts."""
    what, *condition = re.split(r"\s+if\s+", text, maxsplit=1)
    return what, next(iter(condition), None)


def parse_location(text: str, *, whole_file: bool = False) -> Location:
    """With `whole_file`, a file with no line is a place too."""
    if found := _FILE_AND_LINE.fullmatch(text):
        if int(found[2]) < 1:
            raise Failure("usage", "Lines are numbered from 1.", _FORMS)
        return Location(found[1], int(found[2]))
    if found := _SOURCE_FILE.fullmatch(text):
        if whole_file and not found[2]:
            return Location(text)
        hint = f"Name the function alone: `{found[2][1:]:.80}`." if len(found[2] or "") > 1 else _FORMS
        raise Failure("usage", f"{text!r:.120} names a file but no line.", hint)
    if not text.strip():
        raise Failure("usage", "The place is empty.", _FORMS)
    return Location(function=text)
