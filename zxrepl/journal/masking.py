"""Replacing secrets with stars. The length stays, so that offsets and budgets in a masked record still hold."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from zxrepl.journal.secrets import SHORTEST, Secret
from zxrepl.language.replies import NAMED_BY_THE_PROGRAM
from zxrepl.language.table import BY_WORD

_SHORTEST_PIECE = 4
_KEPT = "\r\n/"  # So that a masked source still has its lines, and a masked path its last name.
_CUT_MARK = re.compile(r"…|\.\.\.")
_VERB = re.compile(r"\s*(?:reproducer\s+)?[a-zA-Z-]{1,16}(?!\S)")
_WORD = re.compile(r"(?:\\[a-z])?([A-Za-z_]\w*)")
_NAMED = re.compile(r"""\b(\w++)['"]?(?:=|: ?| => )b?['"]?""")
_ONLY_A_NAME = re.compile(r"""\[?(?:b?['"])?(\w+)['"]?\]?""")
_EXCERPT = re.compile(r'"(?:text|output)":"[^"]')
_SPELLED_OTHERWISE = re.compile(r"""\\.|[\\'"\n\r\t]""")
_REST_OF_A_WORD = re.compile(r"""[^\s'"`\\]*""")
# These hold our own words and the protocol's, never the program's, and a replay depends on them.
_STRUCTURE = frozenset(
    {"kind", "topic", "command", "what", "event", "reason", "error", "deadline", "request", "context", "adapter"}
    | {"presentationHint", "filter", "filters", "state"}
)


class Masker:
    def __init__(self, patterns: Iterable[str] = (), environment: Iterable[Sequence[str]] = ()) -> None:
        self._environment: dict[str, set[str]] = {}
        for name, value in environment:
            self.learn_variable(name, value)
        self.secrets: set[Secret] = set()
        self.places = 0  # how many it has masked
        self._patterns = [re.compile(pattern) for pattern in patterns]
        self._spellings: dict[str, bool] = {}  # to whether only the beginning is known
        self._ends: set[str] = set()

    def learn(self, secrets: Iterable[Secret]) -> None:
        for secret in set(secrets) - self.secrets:
            self.secrets.add(secret)
            for spelling in _spellings(secret.text):
                self._spellings[spelling] = secret.is_cut and secret.text.endswith(spelling)
                ends = spelling[:_SHORTEST_PIECE], spelling[-_SHORTEST_PIECE:]
                self._ends |= {json.dumps(end)[1:-1] for end in ends}

    def learn_variable(self, name: str, value: str) -> None:
        """An environment variable's value is masked where it stands next to its name."""
        self._environment.setdefault(name, set()).add(value)

    def may_be_in(self, encoded: str) -> bool:
        """A quick test on JSON text, for sparing most records the slow one."""
        if self._patterns or (self._environment and not self._environment.keys().isdisjoint(_WORD.findall(encoded))):
            return True
        return bool(self._ends) and (any(end in encoded for end in self._ends) or bool(_EXCERPT.search(encoded)))

    def mask(self, data: Any, key: str = "") -> Any:
        if key == "line" and isinstance(data, str) and (verb := _VERB.match(data)) and _is_a_command(verb[0]):
            return verb[0] + self.mask_text(data[verb.end() :])
        if key in NAMED_BY_THE_PROGRAM and isinstance(data, dict):
            return {self.mask_text(name): self.mask(item) for name, item in data.items()}
        if isinstance(data, str):
            return data if key in _STRUCTURE else self.mask_text(data, is_excerpt=key in ("text", "output"))
        if isinstance(data, list):
            return [self.mask(item, key) for item in data]
        if isinstance(data, dict):
            masked = {name: self.mask(item, name) for name, item in data.items()}
            named = isinstance(data.get("value"), str) and _ONLY_A_NAME.fullmatch(str(data.get("name")))
            if named and named[1] in self._environment:
                masked["value"] = self.mask_value_of(named[1], masked["value"])
            return masked
        return data

    def mask_value_of(self, name: str, value: str) -> str:
        return self.mask_text(f"{name}={value}")[len(name) + 1 :]

    def mask_text(self, text: str, *, is_excerpt: bool = False) -> str:
        spans = [found.span() for pattern in self._patterns for found in pattern.finditer(text) if found[0]]
        for spelling, is_cut in self._spellings.items():
            spans += _spans_of(spelling, text, is_cut, is_excerpt)
        for named in _NAMED.finditer(text) if self._environment else ():
            for value in self._environment.get(named[1], ()):
                end = named.end() + _common_length(value, text[named.end() : named.end() + len(value)])
                if end - named.end() == len(value) or end == len(text) or _is_at_a_cut(text, end):
                    spans.append((named.end(), end))
        if not spans:
            return text
        characters = list(text)
        for start, end in spans:
            self.places += bool(text[start:end].strip("*" + _KEPT))
            characters[start:end] = [_star(each, by_bytes=is_excerpt) for each in text[start:end]]
        return "".join(characters)


def _is_a_command(words: str) -> bool:
    """A replay needs a command's name. Any other first word may be a password, typed to us by mistake."""
    return " ".join(words.split()) in BY_WORD


def _star(character: str, *, by_bytes: bool) -> str:
    if character in _KEPT:
        return character
    return "*" * (len(character.encode(errors="replace")) if by_bytes else 1)


def _spellings(text: str) -> set[str]:
    """A program prints a secret as it is, and a debugger escapes it. What lies between the escapes is in both."""
    return {text, *(piece for piece in _SPELLED_OTHERWISE.split(text) if len(piece) >= SHORTEST)}


def _spans_of(secret: str, text: str, is_cut: bool, is_excerpt: bool) -> Iterator[tuple[int, int]]:
    """Where it stands whole, and where a cut has left its beginning or its end."""
    if is_excerpt and len(text) >= SHORTEST and text in secret:
        yield 0, len(text)
    for start in _positions(secret[:_SHORTEST_PIECE], text):
        end = start + _common_length(secret, text[start : start + len(secret)])
        if end - start == len(secret):
            rest = _REST_OF_A_WORD.match(text, end) if is_cut else None
            yield start, rest.end() if rest else end
        elif _is_at_a_cut(text, end) or (end == len(text) and (is_excerpt or text[0] in "'\"")):
            yield start, end
    for last in _positions(secret[-_SHORTEST_PIECE:], text):
        end = last + _SHORTEST_PIECE
        start = end - _common_length(secret[::-1], text[max(end - len(secret), 0) : end][::-1])
        if end - start < len(secret) and (text.endswith(("…", "..."), 0, start) or (start == 0 and is_excerpt)):
            yield start, end


def _is_at_a_cut(text: str, end: int) -> bool:
    return bool(_CUT_MARK.match(text, end) or (text[end : end + 1] in ("'", '"') and _CUT_MARK.match(text, end + 1)))


def _positions(piece: str, text: str) -> Iterator[int]:
    position = text.find(piece)
    while position >= 0:
        yield position
        position = text.find(piece, position + 1)


def _common_length(one: str, other: str) -> int:
    return next((index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), len(other))
