"""The manual page, in the man(7) macros."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from zxrepl import __version__
from zxrepl.language import options
from zxrepl.language.errors import MEANINGS
from zxrepl.language.help import describe
from zxrepl.language.spec import MAX_BYTES, SCOPE, Command, Parameter
from zxrepl.language.table import TOPICS
from zxrepl.manual import prose
from zxrepl.repl.table import KEYS, PROMPT_COMMANDS, PROMPT_TOPIC

_DATE = "2026-12-25"  # Fixed, so that generating the page again changes nothing.
_ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "~": r"\(ti", "^": r"\(ha", '"': r"\(dq"})


def man_page() -> str:
    return "\n".join(_page()) + "\n"


def _page() -> Iterator[str]:
    yield from heading("zxrepl", options.SUMMARY, options.SYNOPSIS)
    yield ".SH DESCRIPTION"
    yield from paragraphs([prose.DESCRIPTION, options.DETAILS])
    yield ".SH OPTIONS"
    yield from definitions({each.spelling: each.help for each in options.OPTIONS})
    yield ".SH COMMANDS"
    yield from paragraphs([*prose.LINES, "Commands that concern one process, thread or frame take the first three:"])
    yield from parameters([*SCOPE, MAX_BYTES])
    for title, commands in {**TOPICS, PROMPT_TOPIC: tuple(PROMPT_COMMANDS.values())}.items():
        yield f".SS {title}"
        for command in commands:
            yield from _command(command)
    yield ".SH KEYS"
    yield from definitions(KEYS)
    yield ".SH REPLIES"
    yield from paragraphs([*prose.REPLIES, "`schema` gives every key. The values of `error` are:"])
    yield from definitions(MEANINGS)
    yield ".SH ENVIRONMENT"
    yield from definitions(prose.ENVIRONMENT)
    yield ".SH EXAMPLES"
    yield from definitions(options.EXAMPLES)
    yield from (".SH SEE ALSO", ".BR gdb (1),", ".BR lldb (1),", r".BR zxrepl\-fx (1)")


def heading(name: str, summary: str, synopsis: str) -> Iterator[str]:
    yield rf".\" {prose.GENERATED}"
    yield f'.TH {name.upper()} 1 {_DATE} "zxrepl {__version__}" "User Commands"'
    yield from (".nh", ".ad l", ".SH NAME")
    yield from text(f"{name} - {summary[0].lower()}{summary[1:].removesuffix('.')}")
    yield ".SH SYNOPSIS"
    yield from text(f"`{name}`{synopsis.removeprefix(name)}")


def _command(command: Command) -> Iterator[str]:
    aliases = f"Also {', '.join(f'`{alias}`' for alias in command.aliases)}." if command.aliases else ""
    yield from definitions({command.usage: f"{command.summary} {command.details} {aliases}"})
    if command.parameters:
        yield from (".RS", *parameters(command.parameters), ".RE")


def parameters(listed: Iterable[Parameter]) -> Iterator[str]:
    return definitions({each.spelling: describe(each) for each in listed})


def definitions(meanings: Mapping[Any, str]) -> Iterator[str]:
    for term, meaning in meanings.items():
        yield from (".TP", rf"\fB{term.translate(_ESCAPES)}\fR", *text(meaning))


def paragraphs(texts: Iterable[str]) -> Iterator[str]:
    for index, paragraph in enumerate(texts):
        yield from [".PP"] * bool(index)
        yield from text(paragraph)


def text(sentences: str) -> Iterator[str]:
    """Lines of roff, with what is in backquotes in bold."""
    marked = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", " ".join(sentences.split()).translate(_ESCAPES))
    for line in textwrap.wrap(marked, 76, break_long_words=False, break_on_hyphens=False):
        yield rf"\&{line}" if line.startswith(".") else line
