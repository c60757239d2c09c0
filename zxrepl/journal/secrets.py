"""Telling which values are secrets, by the names that hold them."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

SHORTEST = 8

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_NAME = re.compile(
    r"secret|passw(or)?d|passphrase|credential|_(token|pass|pw|auth|authorization|cookie|jwt|bearer|dsn)_|._pwd_"
    r"|(api|access|private|signing|encryption|licen[cs]e|ssh|master|session)_?key|(api|auth|access)token"
)
_NAMES_A_PLACE = re.compile(r"_(file|path|dir|sock|url|uri|name|type|id)_$")
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_QUOTED = re.compile(r"""(?P<quote>['"`])(?P<text>(?:(?!(?P=quote))[^\\\n]|\\.)*+)(?P<closed>(?P=quote))?""")
_ASSIGNED = re.compile(
    r"""(?<![\w-])([A-Za-z_][\w-]{1,60}+)['"]?\]?\s?(?::\s?\w+\s)?(?::=|=>|[:=])\s?[bru]?(?=['"`])"""
)
_CUT = re.compile(r"(?:…|\.\.\.)(?:\+\d+ more)?$")


class Secret(NamedTuple):
    text: str
    is_cut: bool = False  # only its beginning is known


@functools.lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    spelled = "_" + "".join(f"{word.lower()}_" for word in _WORDS.findall(name))
    if _NAMES_A_PLACE.search(spelled):
        return False
    return bool(_SECRET_NAME.search(spelled)) or (name.isupper() and name.endswith("_KEY"))


def in_environment(env: Mapping[str, str]) -> set[Secret]:
    found = {value for name, value in env.items() if is_secret_name(name)}
    found |= {url[1] for value in env.values() if "://" in value and (url := _PASSWORD_IN_URL.search(value))}
    return {Secret(text) for text in found if len(text) >= SHORTEST}


def in_variable(name: str, value: str) -> Iterator[Secret]:
    """`value` is as a debugger spells it. Of a structure, the secret is in its fields, under their own names."""
    if not is_secret_name(re.split(r"\.|->|\[", name.rstrip("]"))[-1]):
        return
    if value.isdigit():
        yield from _long_enough(value, is_cut=False)
    elif (quoted := _QUOTED.search(value)) and not re.search(r"[(\[{<=]", value[: quoted.start()]):
        yield from _from_quoted(value, quoted)


def in_text(text: str) -> Iterator[Secret]:
    """What is assigned to a secret-looking name in source code, a command, or a preview of a structure."""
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
        for item in data.values():
            yield from in_data(item)


def _from_quoted(around: str, quoted: re.Match[str]) -> Iterator[Secret]:
    text = _CUT.sub("", quoted["text"])
    is_cut = text != quoted["text"] or not quoted["closed"] or around.startswith("...", quoted.end())
    return _long_enough(text, is_cut=is_cut)


def _long_enough(text: str, *, is_cut: bool) -> Iterator[Secret]:
    if len(text.strip("*")) >= SHORTEST:
        yield Secret(text, is_cut)
