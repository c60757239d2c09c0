"""Source maps, version 3. Lines and columns count from 0, as they do in the format and in V8."""

import base64
import bisect
import functools
import json
import os
import string
from collections.abc import Callable
from urllib.parse import unquote

_DIGITS = {digit: value for value, digit in enumerate(string.ascii_uppercase + string.ascii_lowercase + "0123456789+/")}
_LARGEST_BYTES = 64 << 20
_UNMAPPED = -1

Segment = tuple[int, int, int]  # a generated column; the source, and the line in it, that the code from there is for


class SourceMap:
    """A source that is not on this machine counts as none, since there would be nothing to show."""

    def __init__(self, sources: list[str | None], mappings: str) -> None:
        self.sources = sources
        self._mappings = mappings
        self._starts: dict[str, dict[int, tuple[int, int]]] = {}

    def original(self, line: int, column: int) -> tuple[str, int] | None:
        segments = self._lines[line] if line < len(self._lines) else []
        if not segments and 0 < line < len(self._lines):
            segments = self._lines[line - 1][:1]  # Such as the `__awaiter` call that tsc puts under a heading.
        if not segments:
            return None
        _, source, original_line = segments[max(bisect.bisect_left(segments, (column + 1,)) - 1, 0)]
        path = self.sources[source] if 0 <= source < len(self.sources) else None
        return (path, original_line) if path else None

    def generated(self, path: str, line: int) -> tuple[int, int] | None:
        """Where the code for that line begins, or for the next line that has any."""
        if path not in self._starts:
            starts = self._starts[path] = {}
            wanted = {index for index, source in enumerate(self.sources) if source == path}
            for number, segments in enumerate(self._lines):
                for column, source, original_line in segments:
                    if source in wanted:
                        starts.setdefault(original_line, (number, column))
        nearest = min((each for each in self._starts[path] if each >= line), default=None)
        return None if nearest is None else self._starts[path][nearest]

    @functools.cached_property
    def _lines(self) -> list[list[Segment]]:
        lines, source, original_line = [], 0, 0
        for encoded in self._mappings.split(";"):
            column, segments = 0, []
            for fields in filter(None, map(_numbers, encoded.split(","))):
                column += fields[0]
                if len(fields) >= 4:
                    source, original_line = source + fields[1], original_line + fields[2]
                segments.append((column, source if len(fields) >= 4 else _UNMAPPED, original_line))
            lines.append(sorted(segments))
        return lines


@functools.lru_cache(maxsize=1 << 14)
def _numbers(segment: str) -> tuple[int, ...]:
    """Base 64 digits hold five bits each, lowest first, and a sixth for "more". A number's lowest bit is its sign."""
    numbers, value, shift = [], 0, 0
    for digit in (_DIGITS.get(character, 0) for character in segment):
        value |= (digit & 31) << shift
        shift += 5
        if not digit & 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return tuple(numbers)


def load(script: str, url: str, localise: Callable[[str], str] = str) -> SourceMap | None:
    """The map that the file `script` names by `url`, if it can be read and leads to a source that exists."""
    try:
        text, directory = _read(os.path.dirname(script), url)
        fields = json.loads(text)
        root = fields.get("sourceRoot") or ""
        sources = [_find(directory, os.path.join(root, each or ""), localise) for each in fields["sources"]]
        return SourceMap(sources, str(fields["mappings"])) if any(sources) else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _read(directory: str, url: str) -> tuple[bytes, str]:
    if url.startswith("data:"):
        kind, _, data = url.partition(",")
        return base64.b64decode(data) if kind.endswith(";base64") else unquote(data).encode(), directory
    path = os.path.join(directory, unquote(url.removeprefix("file://")))
    if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_BYTES:
        raise ValueError(path)
    with open(path, "rb") as file:
        return file.read(), os.path.dirname(path)


def _find(directory: str, source: str, localise: Callable[[str], str]) -> str | None:
    bases = [directory]
    if source.startswith("webpack://"):
        # webpack://PROJECT/./src/a.ts is relative to the project, which is above the bundle.
        source = source.removeprefix("webpack://").partition("/")[2]
        bases += [os.path.join(directory, *[".."] * levels) for levels in (1, 2, 3)]
    source = source.removeprefix("file://")
    paths = (os.path.join(base, localise(name)) for base in bases for name in (source, unquote(source)))
    return next((os.path.realpath(path) for path in paths if os.path.isfile(path)), None)
