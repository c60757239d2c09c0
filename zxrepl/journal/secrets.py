"""Telling which values are secrets, by the names that hold them."""

import contextlib
import functools
import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

SHORTEST = 8

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_NAME = re.compile(
    r"secret|passw(or)?d|passphrase|credential|_(token|pass|pw|auth|authorization|cookie|jwt|bearer|dsn)_|_pwd_"
    r"|(api|access|private|signing|encryption|licen[cs]e|ssh|master|session)_?key|(api|auth|access)token"
)
_NAMES_A_PLACE = re.compile(r"_(file|path|dir|sock|url|uri|name|type|id)_$")
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_QUOTED = re.compile(r"""(?P<quote>['"`])(?P<text>(?:(?!(?P=quote))[^\\\n]|\\.)*+)(?P<closed>(?P=quote))?""")
_ASSIGNED = re.compile(
    r"""(?<![\w-])([A-Za-z_][\w-]{1,60}+)['"]?\]?\s?(?::\s?\w+\s)?(?::=|=>|[:=])\s?[bru]?(?=['"`])"""
)
_SPEAKS_FOR_ITSELF = re.compile(
    rf"{_PASSWORD_IN_URL.pattern}|\bBearer ((?=\S*\d)[\w.~+/=-]+)|PRIVATE KEY-----((?:[\w\s+/=:,]|\\[rn]|-(?!-))+)"
)
_IN_A_QUERY = re.compile(r"(?<=[^\s&])[?&]([\w-]{1,60}+)=([\w.~%+/=-]+)(…?)")
_LAST_SUBSCRIPTS = re.compile(r"(?:\[[-\d:. ]*\])+$")
_CUT = re.compile(r"(?:…|\.\.\.)(?:\+\d+ more)?$")


class Secret(NamedTuple):
    text: str
    is_cut: bool = False  # only its beginning is known


@functools.lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    spelled = "_" + "".join(f"{word.lower()}_" for word in _WORDS.findall(name))
    if _NAMES_A_PLACE.search(spelled) or name == "PWD":
        return False
    return bool(_SECRET_NAME.search(spelled)) or (name.isupper() and name.endswith("_KEY"))


def is_asked_for(question: str) -> bool:
    """Whether a program's unfinished line asks for a secret. Its terminal cannot tell us: that never echoes."""
    return question.rstrip().endswith((":", "?", ">")) and (
        is_secret_name(question) or "PIN" in _WORDS.findall(question)
    )


def in_answer(question: str, answer: str) -> Iterator[Secret]:
    if is_asked_for(question):
        yield from _worth_hiding(answer)


def in_environment(env: Mapping[str, str]) -> set[Secret]:
    found = {value for name, value in env.items() if is_secret_name(name) and not _is_a_file(value)}
    found |= {url[1] for value in env.values() if "://" in value and (url := _PASSWORD_IN_URL.search(value))}
    return {secret for text in found for secret in _worth_hiding(text)}


def _is_a_file(value: str) -> bool:
    return value.startswith("/") and os.path.exists(value)


def in_command(line: str) -> Iterator[Secret]:
    """Among the words of a launch: `--password X`, `--api-key=X`, `--env TOKEN=X`."""
    if "launch" in line:
        with contextlib.suppress(ValueError):
            yield from _in_arguments(shlex.split(line))


def _in_arguments(words: list[str]) -> Iterator[Secret]:
    for word, following in zip(words, [*words[1:], ""], strict=True):
        name, equals, value = word.removeprefix("--env=").partition("=")
        if is_secret_name(name) and (equals or (name.startswith("-") and not following.startswith("-"))):
            yield from _worth_hiding(value if equals else following)


def in_variable(name: str, value: str) -> Iterator[Secret]:
    """`value` is as a debugger spells it. In a structure, each string that is not a key counts."""
    holder = re.split(r"\.|->|\[", _LAST_SUBSCRIPTS.sub("", name).rstrip("]"))[-1]
    if not is_secret_name(holder) or value.startswith("<"):
        return
    if value.isdigit():
        yield from _worth_hiding(value)
    for quoted in _QUOTED.finditer(value):
        if not value.startswith(":", quoted.end()):
            yield from _from_quoted(value, quoted)


def in_text(text: str) -> Iterator[Secret]:
    """What looks like a secret, or is assigned to such a name, in source code, output or a structure's preview."""
    for found in _SPEAKS_FOR_ITSELF.finditer(text):
        yield from _worth_hiding(found[found.lastindex or 0].strip())
    for name, value, cut in _IN_A_QUERY.findall(text) if "?" in text or "&" in text else ():
        if is_secret_name(name):
            yield from _worth_hiding(value.rstrip("."), is_cut=bool(cut) or value.endswith("..."))
    for assigned in _ASSIGNED.finditer(text) if "=" in text or ":" in text else ():
        if is_secret_name(assigned[1]) and (quoted := _QUOTED.match(text, assigned.end())):
            yield from _from_quoted(text, quoted)


def in_data(data: Any) -> Iterator[Secret]:
    """Everywhere in a record."""
    if isinstance(data, str):
        yield from in_text(data)
    elif isinstance(data, list):
        for item in data:
            yield from in_data(item)
    elif isinstance(data, dict):
        if isinstance(data.get("name"), str) and isinstance(data.get("value"), str):
            yield from in_variable(data["name"], data["value"])
        if isinstance(data.get("args"), list):
            yield from _in_arguments([str(each) for each in data["args"]])
        for item in data.values():
            yield from in_data(item)


def _from_quoted(around: str, quoted: re.Match[str]) -> Iterator[Secret]:
    text = _CUT.sub("", quoted["text"])
    is_cut = text != quoted["text"] or not quoted["closed"] or around.startswith("...", quoted.end())
    return _worth_hiding(text, is_cut=is_cut)


def _worth_hiding(text: str, *, is_cut: bool = False) -> Iterator[Secret]:
    """A value such as `password` hides nothing, and masking it would hide the names that give real secrets away."""
    if len(text.replace("*", "").strip("/")) >= SHORTEST and not (
        text.isalpha() and _SECRET_NAME.fullmatch(text.lower())
    ):
        yield Secret(text, is_cut)
