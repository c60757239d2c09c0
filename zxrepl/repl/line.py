"""Reading a line that is still being typed. Unlike the parser, this refuses nothing."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from zxrepl.language.spec import FREE_TEXT, SCOPE, Command, Kind, Parameter
from zxrepl.language.table import BY_WORD, GROUPS
from zxrepl.repl.table import PROMPT_COMMANDS

WORDS = BY_WORD | PROMPT_COMMANDS

_WORD = re.compile(r"""(?:[^\s'"\\]|\\.?|'[^']*'?|"(?:[^"\\]|\\.?)*"?)+""", re.DOTALL)
_SCOPE_PREFIX = re.compile(r"\s*(process|pr|thread|t|frame|f)\s+(p?[0-9]+)\s+(?=[a-zA-Z\0])")
_NOT_BRACKETS = re.compile(r"""'''.*?'''|\"\"\".*?\"\"\"|'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|#[^\n]*""", re.DOTALL)


class Piece(NamedTuple):
    start: int
    end: int
    role: Literal["verb", "option", "value"]
    command: Command | None = None
    parameter: Parameter | None = None


def pieces(line: str, aliases: dict[str, str]) -> Iterator[Piece]:
    position = 0
    while prefix := _SCOPE_PREFIX.match(line, position):
        scope = BY_WORD[prefix[1]]
        yield Piece(*prefix.span(1), "verb", scope)
        yield Piece(*prefix.span(2), "value", scope, next(each for each in SCOPE if each.name == scope.name))
        position = prefix.end()
    if not (word := _WORD.search(line, position)):
        return
    name, end = word[0], word.end()
    if name in GROUPS and (second := _WORD.search(line, end)):
        name, end = f"{name} {second[0]}", second.end()
    command = command_of(aliases[name]) if name in aliases else WORDS.get(name)
    yield Piece(word.start(), end, "verb", command)
    if command:
        yield from _arguments(command, line, end)


def _arguments(command: Command, line: str, position: int) -> Iterator[Piece]:
    options = {flag: each for each in (*command.parameters, *command.common) for flag in each.flags}
    positionals = [each for each in command.parameters if not each.flags]
    wanted: Parameter | None = None
    takes_options = True
    while word := _WORD.search(line, position):
        start, position = word.span()
        flag = word[0].partition("=")[0]
        is_free = bool(positionals) and positionals[0].kind in (*FREE_TEXT, Kind.TARGET)
        if takes_options and not wanted and (flag in options or flag.startswith("--" if is_free else "-")):
            yield Piece(start, start + len(flag), "option", command, options.get(flag))
            wanted = options[flag] if flag in options and options[flag].kind is not Kind.FLAG else None
            takes_options = flag != "--" and not (wanted and wanted.ends_options)
            position = start + len(flag) + 1 if wanted and "=" in word[0] else position
            continue
        parameter, wanted = wanted or next(iter(positionals), None), None
        if parameter and parameter.kind in (*FREE_TEXT, Kind.TARGET):
            position = len(line)
        elif parameter and not parameter.flags and not parameter.repeated:
            del positionals[0]
        yield Piece(start, position, "value", command, parameter)


def verb_of(line: str) -> Piece | None:
    """The command itself, past any `thread 2` that scopes it."""
    return next(reversed([each for each in pieces(line, {}) if each.role == "verb"]), None)


def command_of(line: str) -> Command | None:
    verb = verb_of(line)
    return verb.command if verb else None


def with_option(line: str, option: str) -> str:
    """The option goes first, so that the same one given in the line overrides it."""
    verb = verb_of(line)
    return f"{line[: verb.end]} {option}{line[verb.end :]}" if verb else line


def is_unfinished(text: str) -> bool:
    """Whether Enter should begin another line of an `exec`. An empty line always ends it."""
    verb = verb_of(text)
    if not verb or verb.command is not BY_WORD["exec"]:
        return False
    if "\n" in text:
        return bool(text.rpartition("\n")[2].strip())
    code = _NOT_BRACKETS.sub("", text[verb.end :]).strip()
    is_open = sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))
    return not text[verb.end :].strip() or is_open or code.endswith((":", "\\"))


def next_indent(text: str) -> str:
    last = text.rpartition("\n")[2]
    return " " * (len(last) - len(last.lstrip()) + 4 * last.rstrip().endswith((":", "{", "(", "[")))


def split_commands(text: str) -> list[str]:
    """What was pasted may be several commands; an `exec` takes all the lines that follow it."""
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if command_of(line) is BY_WORD["exec"]:
            lines[index:] = ["\n".join(lines[index:]).rstrip()]
            break
    return [line for line in lines if line.strip()] or [""]
