"""Finding and reading the files of a VS Code workspace."""

import json
import os
import re
import stat
import sys
import unicodedata
from collections.abc import Mapping
from pathlib import PurePath

from zxrepl.dap.framing import Json
from zxrepl.language import hints, limits
from zxrepl.language.errors import Failure
from zxrepl.language.textfiles import read_text, unreadable

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)|[^\S\n ]")
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_ASSIGNMENT = re.compile(
    r"""(?:export[ \t]+)?(?P<name>[\w.-]+)[ \t]*=[ \t]*
        (?: "(?P<double>(?:[^"\\]|\\(?s:.))*+)" | '(?P<single>[^']*)' | (?P<bare>(?!["'])[^\n]*?) )
        (?:[ \t]*(?:(?<=[ \t"'])\#[^\n]*)?)$""",
    re.VERBOSE | re.MULTILINE,
)
_BETWEEN_ASSIGNMENTS = re.compile(r"(?:\s|#.*)*")
_ESCAPE_OR_VARIABLE = re.compile(r'\\([nrt"\\$])|\$\{(\w+)\}')
_PLATFORMS = ("linux", "osx", "windows")


def find(directory: str) -> str:
    """The nearest launch.json in the work tree. One above us that is a stranger's, as in /tmp, does not count."""
    owners = {os.geteuid(), os.stat(directory).st_uid}
    for each in (directory, *map(str, PurePath(directory).parents)):
        path = os.path.join(each, ".vscode", "launch.json")
        if os.path.exists(path) and (each == directory or os.stat(path).st_uid in owners):
            return path
        if os.path.exists(os.path.join(each, ".git")):
            break
    raise Failure("not_found", f"There is no .vscode/launch.json in {directory}, or above it in the work tree.")


def _read(path: str) -> str:
    try:
        found = os.stat(path)
    except OSError as error:
        raise unreadable(path, error) from None
    if not stat.S_ISREG(found.st_mode):
        raise Failure("bad_file", f"{path} is not a file.")
    if found.st_size > limits.REQUEST_BYTES:
        raise Failure("too_large", f"{path} is over the limit of {limits.REQUEST_BYTES} bytes.")
    return read_text(path)


def read_object(path: str) -> Json:
    """JSON with comments and trailing commas. They become spaces, so that a mistake keeps its line and column."""
    text = _read(path)
    for extra in (_COMMENT, _TRAILING_COMMA):
        text = extra.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    try:
        document = json.loads(text, strict=False) if text.strip() else {}
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise Failure("bad_file", f"{path}, line {error.lineno}, column {error.colno}: {problem}.") from None
    except (ValueError, RecursionError):
        raise Failure("bad_file", f"{path} is nested too deeply, or holds too long a number.") from None
    if not isinstance(document, dict):
        raise Failure("bad_file", f"{path} must hold one object.")
    return document


def choose(document: Json, name: str, path: str) -> Json:
    """The configuration of that name, as it is for this system."""
    listed = _named(document.get("configurations"))
    matches = [each for each in listed if each["name"] == name]
    matches = matches or [each for each in listed if _loosely(each["name"]) == _loosely(name)]
    if len(matches) > 1:
        raise Failure("ambiguous", f"{path} has {len(matches)} configurations called {name!r}.", "Rename one.")
    if matches:
        overrides = matches[0].get("osx" if sys.platform == "darwin" else "linux")
        general = {key: value for key, value in matches[0].items() if key not in _PLATFORMS}
        return general | (overrides if isinstance(overrides, dict) else {})
    names = [each["name"] for each in listed]
    there_are = f"It has: {', '.join(map(repr, names))}." if names else "It has none."
    if any(_loosely(each["name"]) == _loosely(name) for each in _named(document.get("compounds"))):
        hint = f"Launch each of its parts in a session of its own (-s). {there_are}"
        raise Failure("unsupported", f"{name!r} is a compound of several configurations.", hint)
    close = hints.nearest(name, names)
    raise Failure(
        "not_found", f"{path} has no configuration {name!r}.", f"Did you mean {close!r}?" if close else there_are
    )


def _named(entries: object) -> list[Json]:
    listed = entries if isinstance(entries, list) else []
    return [each for each in listed if isinstance(each, dict) and isinstance(each.get("name"), str)]


def _loosely(name: str) -> list[str]:
    return unicodedata.normalize("NFKC", name).casefold().split()


def read_environment(path: str, env: Mapping[str, str]) -> dict[str, str]:
    """A .env file. `${NAME}` is filled in from its earlier lines or from `env`, except between single quotes."""
    text, position = _read(path), 0
    found: dict[str, str] = {}

    def variable(match: re.Match[str]) -> str:
        return found.get(match[2], env.get(match[2], "")) if match[2] else match[0]

    def escape_or_variable(match: re.Match[str]) -> str:
        return {"n": "\n", "r": "\r", "t": "\t"}.get(match[1], match[1]) if match[1] else variable(match)

    while (gap := _BETWEEN_ASSIGNMENTS.match(text, position)) and gap.end() < len(text):
        line = _ASSIGNMENT.match(text, gap.end())
        if not line:
            number = text.count("\n", 0, gap.end()) + 1
            raise Failure("bad_file", f"{path}, line {number}: this is not NAME=VALUE, or its quotes do not match.")
        if line["double"] is not None:
            found[line["name"]] = _ESCAPE_OR_VARIABLE.sub(escape_or_variable, line["double"])
        elif line["single"] is not None:
            found[line["name"]] = line["single"]
        else:
            found[line["name"]] = _ESCAPE_OR_VARIABLE.sub(variable, line["bare"])
        position = line.end()
    return found
