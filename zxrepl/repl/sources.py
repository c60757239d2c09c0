"""The source files of the project that we are in, and the functions that they define, for completion."""

import functools
import itertools
import os
import re
from collections.abc import Iterator

_MOST_ENTRIES = 20_000
_MOST_FILES = 2000
_LARGEST_BYTES = 1 << 20
_NOT_SOURCE = frozenset({"node_modules", "__pycache__", "site-packages", "target", "vendor"})

_BY_KEYWORD = r"^[ \t]*(?:[\w()]+ ){0,4}(?:def|fn|func|function\*?) +(?:\([^)\n]*\) *)?(\w+)"
_BY_BRACE = r"^[ \t]*(?:[\w<>\[\],:*&]+[ \t]+[*&]*){0,8}([A-Za-z_][\w:]*)\([^;{}()]*\)[\w \t,]*\s?[ \t]*\{"
_BY_ARROW = r"^(?:export )?(?:const|let) (\w+) = (?:async )?(?:\([^)\n]*\)|\w+) =>"
_FAMILIES = {
    (".py", ".pyw"): [_BY_KEYWORD],
    (".go",): [_BY_KEYWORD],
    (".rs",): [_BY_KEYWORD],
    (".rb",): [_BY_KEYWORD],
    (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp"): [_BY_BRACE],
    (".java",): [_BY_BRACE],
    (".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx"): [_BY_KEYWORD, _BY_BRACE, _BY_ARROW],
}
_STATEMENTS = frozenset({"if", "for", "while", "switch", "catch", "function", "synchronized"})


def project_files(current: str | None) -> list[str]:
    """The current file, then others in its language under our directory; in any language if there is none."""
    family = next((each for each in _FAMILIES if current and current.endswith(each)), None)
    suffixes = family or tuple(suffix for each in _FAMILIES for suffix in each)
    found = (path for path in itertools.islice(_walk(), _MOST_ENTRIES) if path.endswith(suffixes))
    return list(dict.fromkeys(itertools.chain(filter(None, [current]), itertools.islice(found, _MOST_FILES))))


def _walk() -> Iterator[str]:
    """Breadth first, so that the limits cut off what is deepest."""
    directories = [""]
    for directory in directories:
        try:
            entries = sorted(os.scandir(directory or "."), key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            yield directory + entry.name
            if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name not in _NOT_SOURCE:
                directories.append(f"{directory}{entry.name}/")


def functions_in(path: str) -> dict[str, int]:
    try:
        status = os.stat(path)
        return _read(path, status.st_mtime_ns) if os.path.isfile(path) and status.st_size <= _LARGEST_BYTES else {}
    except OSError:
        return {}


@functools.lru_cache(maxsize=2 * _MOST_FILES)
def _read(path: str, version: int) -> dict[str, int]:
    with open(path, errors="replace") as file:
        return definitions(path, file.read())


def definitions(path: str, text: str) -> dict[str, int]:
    """Each function's name, and the line where it is first defined."""
    found: dict[str, int] = {}
    for pattern in next((patterns for family, patterns in _FAMILIES.items() if path.endswith(family)), []):
        line, counted = 1, 0
        for match in re.finditer(pattern, text, re.MULTILINE):
            line, counted = line + text.count("\n", counted, match.start(1)), match.start(1)
            if match[1] not in _STATEMENTS:
                found.setdefault(match[1], line)
    return found
