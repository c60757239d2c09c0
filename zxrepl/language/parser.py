"""From a typed line to an invocation."""

import re
from typing import Any

from zxrepl.language import hints
from zxrepl.language.arguments import bind, misuse
from zxrepl.language.errors import Failure
from zxrepl.language.spec import FREE_TEXT, Command, Invocation, Kind, Parameter
from zxrepl.language.table import BY_WORD, GROUPS
from zxrepl.language.words import Scanner

# zxdb's way to scope one command: `thread 2 frame 1 print x`.
_SCOPE_PREFIX = re.compile(r"\s*(process|pr|thread|t|frame|f)\s+(p?[0-9]+)\s+(?=[a-zA-Z])")
_OPTION_AT_END = re.compile(r"""\s(--[a-z-]+)\s+(?:[\w.]+|'[^']*'|"[^"]*")\s*$""")


def parse_line(line: str, home: str | None = None) -> Invocation:
    """Parse a line. `home` is what a leading `~` stands for."""
    scanner = Scanner(line, home)
    scope: dict[str, Any] = {}
    while prefix := _SCOPE_PREFIX.match(line, scanner.position):
        scope[BY_WORD[prefix[1]].name] = prefix[2]
        scanner.position = prefix.end()
    command = _verb(scanner)
    if scope and not command.scoped:
        raise misuse(command, f"`{command.name}` does not apply to one {next(iter(scope))}.")
    try:
        return bind(command, _ArgumentReader(command, scanner, scope).read())
    except Failure as failure:
        failure.hint = hints.for_misuse(line) or failure.hint
        raise


def expand_alias(line: str, aliases: dict[str, str]) -> str:
    """Replace a first word that the user has defined."""
    first = Scanner(line).peek()
    return aliases[first] + line.lstrip()[len(first) :] if first in aliases else line


def _verb(scanner: Scanner) -> Command:
    typed = scanner.line[scanner.position :].strip()
    name = scanner.peek()
    if not name:
        raise Failure("usage", "The line is empty.", "`help` lists the commands.")
    if name in GROUPS:
        scanner.word()
        name = f"{name} {scanner.peek()}"
    if name not in BY_WORD:
        raise hints.unknown_command(typed)
    scanner.word()
    if scanner.peek() == "=" and name != "input":
        raise Failure("usage", f"`{name}` is a command.", f"To assign to a variable of that name: `set {typed:.60}`.")
    return BY_WORD[name]


class _ArgumentReader:
    def __init__(self, command: Command, scanner: Scanner, given: dict[str, Any]) -> None:
        self._command = command
        self._scanner = scanner
        self._given = given
        self._options = {flag: each for each in (*command.parameters, *command.common) for flag in each.flags}
        self._positionals = [each for each in command.parameters if not each.flags]
        self._options_ended = False

    def read(self) -> dict[str, Any]:
        while typed := self._scanner.peek():
            upcoming = self._positionals[0].kind if self._positionals else None
            if self._options_ended:
                self._positional()
            elif typed == "--":
                self._scanner.word()
                self._options_ended = True
                if upcoming is Kind.TEXT:
                    self._store(self._positionals.pop(0), self._scanner.rest(keep_indent=True))
            elif typed.partition("=")[0] in self._options:
                self._option(typed.partition("=")[0])
            elif typed.startswith("-") and typed != "-" and upcoming not in (*FREE_TEXT, Kind.TARGET):
                raise misuse(self._command, *hints.unknown_option(self._command, typed, list(self._options)))
            else:
                self._positional()
        return self._given

    def _option(self, flag: str) -> None:
        parameter, scanner = self._options[flag], self._scanner
        scanner.position = scanner.line.index(flag, scanner.position) + len(flag)
        joined = scanner.line.startswith("=", scanner.position)
        scanner.position += joined
        if parameter.kind is Kind.FLAG:
            if joined:
                raise misuse(self._command, f"{flag} takes no value.")
            self._store(parameter, True)
        elif not scanner.peek() or (joined and scanner.line[scanner.position].isspace()):
            raise misuse(self._command, f"`{flag}` needs {parameter.metavar}.")
        else:
            self._store(parameter, self._free_text(parameter) if parameter.kind in FREE_TEXT else scanner.word())
        if parameter.ends_options:
            self._options_ended = True
            self._positionals = [each for each in self._positionals if each.repeated]

    def _positional(self) -> None:
        if not self._positionals:
            raise misuse(self._command, f"`{self._command.name}` does not expect {self._scanner.peek()!r:.80}.")
        parameter = self._positionals[0]
        if parameter.kind in FREE_TEXT:
            self._store(parameter, self._free_text(parameter))
        elif parameter.kind is Kind.TARGET:
            target = self._scanner.up_to("=")
            if not target:
                raise misuse(self._command, f"`{self._command.name}` needs {parameter.metavar} and then `=`.")
            self._store(parameter, target)
            self._options_ended = True
        else:
            self._store(parameter, self._scanner.word())
        if not parameter.repeated:
            del self._positionals[0]

    def _free_text(self, parameter: Parameter) -> str:
        """`x --depth 1` is an expression in no language, so it is refused before it can fail at every step."""
        text = self._scanner.rest()
        last = _OPTION_AT_END.search(text[-200:]) if parameter.kind is Kind.EXPRESSION else None
        if (
            last
            and last[1] in self._options
            and self._options[last[1]].kind is not Kind.FLAG
            and not self._options_ended
        ):
            hint = f"Put it first: `{self._command.name} {last[0].strip()} ...`."
            raise misuse(self._command, f"{last[1]} comes after an expression, which takes the rest of the line.", hint)
        return text

    def _store(self, parameter: Parameter, value: str | bool) -> None:
        if parameter.repeated:
            self._given.setdefault(parameter.name, []).append(value)
        else:
            self._given[parameter.name] = value
