"""Colours for what is typed, and the theme in prompt_toolkit's terms."""

from collections.abc import Callable
from itertools import pairwise

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.formatted_text.utils import split_lines
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style
from rich.text import Span, Text

from zxrepl.language.spec import Kind
from zxrepl.language.table import GROUPS
from zxrepl.render import syntax
from zxrepl.render.text import plain
from zxrepl.render.theme import styles_of
from zxrepl.repl.line import WORDS, Piece, pieces
from zxrepl.repl.status import Status

_PLACES = (Kind.LOCATION, Kind.PATH, Kind.DIRECTORY, Kind.REPRODUCER)
_LONGEST_HIGHLIGHTED = 4000
_WIDGETS = {
    "auto-suggestion": "noinherit dim",
    "completion-menu": "noinherit",
    "completion-menu.completion": "noinherit",
    "completion-menu.completion.current": "noinherit bold reverse",
    "completion-menu.meta.completion": "noinherit dim",
    "completion-menu.meta.completion.current": "noinherit reverse",
    "scrollbar.background": "noinherit",
    "scrollbar.button": "noinherit dim reverse",
    "search": "noinherit underline",
    "search.current": "noinherit reverse",
}


def toolkit_style(theme: str) -> Style:
    def spelled(style: str) -> str:
        words = style.replace("none", "").replace("on #", "bg:#").split()
        return " ".join(f"ansi{word}" if word in ("red", "green", "cyan", "magenta") else word for word in words)

    return Style.from_dict(_WIDGETS | {f"zx-{role}": spelled(style) for role, style in styles_of(theme).items()})


def fragments(text: str, spans: list[Span]) -> StyleAndTextTuples:
    cuts = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
    return [
        (" ".join(f"class:zx-{span.style}" for span in spans if span.start <= start < span.end), text[start:end])
        for start, end in pairwise(cuts)
    ]


def spans_of(line: str, aliases: dict[str, str]) -> list[Span]:
    spans = []
    for piece in pieces(line, aliases) if len(line) <= _LONGEST_HIGHLIGHTED and not line.startswith("{") else []:
        typed = line[piece.start : piece.end]
        if style := _style(piece, typed, is_last=piece.end == len(line), aliases=aliases):
            spans.append(Span(piece.start, piece.end, style))
        elif piece.parameter and piece.parameter.kind is not Kind.TEXT:
            spans += [Span(piece.start + start, piece.start + end, role) for start, end, role in syntax.literals(typed)]
    return spans


def _style(piece: Piece, typed: str, *, is_last: bool, aliases: dict[str, str]) -> str | None:
    if piece.role == "verb":
        # A word is not wrong while it may still become a command.
        may_be = typed in GROUPS or (is_last and any(word.startswith(typed) for word in (*WORDS, *aliases)))
        return "typed" if piece.command or may_be else "warning"
    if piece.role == "option":
        return "keyword"
    return "place" if piece.parameter and piece.parameter.kind in _PLACES else None


def highlighted(line: str, aliases: dict[str, str]) -> list[Text]:
    """A line as the prompt showed it, for the scrollback."""
    lines = Text(line, spans=spans_of(line, aliases)).split("\n", allow_blank=True)
    return [each if each.plain.isprintable() else plain(each.plain.expandtabs()) for each in lines]


class LineLexer(Lexer):
    def __init__(self, status: Status, aliases: dict[str, str]) -> None:
        self._status = status
        self._aliases = aliases

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        spans = [] if self._status.takes_input else spans_of(document.text, self._aliases)
        lines = list(split_lines(fragments(document.text, spans)))
        return lambda number: lines[number] if number < len(lines) else []

    def invalidation_hash(self) -> bool:
        return self._status.takes_input
