"""Highlighting: source by its file's language, and values by what most languages agree on."""

import functools
import os
import re
from collections.abc import Iterator

from pygments.lexer import Lexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType
from rich.text import Text

from zxrepl.render.text import plain, visible

# Asking pygments which lexer suits a name takes a tenth of a second, so the common ones are known.
_LANGUAGES = {
    ".py": "python",
    ".pyw": "python",
    ".c": "c",
    ".h": "cpp",
    ".cc": "cpp",
    ".cpp": "cpp",
    ".hpp": "cpp",
    ".rs": "rust",
    ".go": "go",
    ".js": "javascript",
    ".mjs": "javascript",
    ".ts": "typescript",
    ".java": "java",
}
_ROLES = {
    Comment.Preproc: "keyword",
    Comment.PreprocFile: "string",
    Comment: "comment",
    Keyword.Type: "builtin",
    Keyword: "keyword",
    Operator.Word: "keyword",
    String: "string",
    Number: "number",
    Name.Builtin: "builtin",
    Name.Function: "function",
    Name.Class: "function",
}
_LITERAL = re.compile(
    r"""(?P<string>(?:"(?:[^"\\]|\\.)*|(?<![\w&<])b?'(?:[^'\\]|\\.)*)(?:["']|$))"""
    r"|(?<![\w.])(?P<number>0x[0-9a-fA-F]+|[0-9][0-9_]*(?:\.[0-9]+)?(?:e[+-]?[0-9]+)?)\b"
    r"|\b(?P<keyword>None|True|False|true|false|null|nil|NULL|nullptr|undefined)\b"
)


def literals(text: str) -> Iterator[tuple[int, int, str]]:
    """Where strings, numbers and constants are, and their styles."""
    return ((found.start(), found.end(), found.lastgroup or "") for found in _LITERAL.finditer(text))


def value(data: object) -> Text:
    text = plain(data)
    if text.plain.startswith("<error: "):  # Mostly a display that is out of scope, at stop after stop.
        return plain(data, "muted")
    for start, end, style in literals(text.plain):
        text.stylize(style, start, end)
    return text


def source(file: str, lines: list[str], start: int, current: int | None = None) -> list[Text]:
    """Lines from the middle of a file, numbered from `start`. The `current` one is known to be code."""
    cleaned = [visible(line.expandtabs(4)) for line in lines]
    lexer = _lexer(os.path.basename(file))
    if lexer is None:
        return [Text(line) for line in cleaned]
    code = "\n".join(cleaned) + "\n"
    above = "\n".join(cleaned[: current - start]) if current and 0 <= current - start < len(lines) else None
    opener = _missing_opener(code, above, lexer.name) if start > 1 else ""
    highlighted = [Text()]
    for _, kind, token in lexer.get_tokens_unprocessed(opener + code):
        for index, piece in enumerate(token.split("\n")):
            highlighted += [Text()] * bool(index)
            highlighted[-1].append(piece, _role(kind))
    return highlighted[bool(opener) :][: len(lines)]


def _missing_opener(code: str, above_current: str | None, language: str) -> str:
    """A line to put first, when the code seems to begin inside a docstring or a block comment."""
    if language != "Python":
        mark = re.search(r"""/\*|\*/[ \t]*\n""", code)
        return "/*\n" if mark and mark[0] != "/*" else ""
    quotes = re.search("\"\"\"|'''", code)
    if quotes and above_current is not None:
        return f"{quotes[0]}\n" * (above_current.count(quotes[0]) % 2)
    if not quotes or not re.match(r"[ \t]*(\n|[),]|\.\w+\()", code[quotes.end() :]):
        return ""
    before = code[: quotes.start()].rstrip()
    return "" if re.search(r"(^|[:=(\[{,]|\breturn)\s*[rbfuRBFU]{0,2}\Z", before) else f"{quotes[0]}\n"


@functools.cache
def _role(kind: _TokenType) -> str | None:
    return next((role for parent, role in _ROLES.items() if kind[: len(parent)] == parent), None)


@functools.lru_cache(maxsize=256)
def _lexer(name: str) -> Lexer | None:
    from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename

    language = _LANGUAGES.get(os.path.splitext(name)[1])
    found = find_lexer_class_by_name(language) if language else find_lexer_class_for_filename(name)
    return found() if found else None
