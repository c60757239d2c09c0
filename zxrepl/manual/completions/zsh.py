"""Completion for zsh. It works from `fpath` and when sourced."""

import re
import shlex
from collections.abc import Iterable, Iterator

from zxrepl.language.spec import Kind, Parameter
from zxrepl.language.table import COMMANDS, GROUPS
from zxrepl.manual.completions import offers
from zxrepl.manual.completions.bash import Script
from zxrepl.manual.prose import GENERATED

_ACTIONS: dict[offers.Offer, str] = {
    "files": "_files",
    "directories": "_files -/",
    "reproducers": '_files -g "*.zxr(-.)"',
    "sessions": "_zxrepl_sessions",
    "shells": f"({' '.join(offers.SHELLS)})",
    "adapters": f"({' '.join(offers.ADAPTERS)})",
    "commands": "_zxrepl_commands",
    "line": "_zxrepl_line",
    "nothing": "false",  # Not a blank, which shows a message and so stops an option from being inserted.
}

_SCRIPT = Script(r"""#compdef zxrepl
# @@generated

_zxrepl_sessions() {
    local -a names expl
    names=(${(f)"$($zxrepl --json -c sessions 2>/dev/null | tr '{' '\n' | sed -n @@session_names)"})
    _wanted sessions expl session compadd -a names
}

_zxrepl_commands() {
@@commands
}

# The line after -c, which is one word to the shell.
_zxrepl_line() {
    compset -q
    if ((CURRENT == 1)); then
        _zxrepl_commands
        return
    fi
    local command=$words[1]
    case $command in
@@groups
    esac
    case $command in
@@grammar
    esac
}

_zxrepl() {
    local zxrepl=$words[1]
    _arguments -S \
        @@options
}

if [[ $funcstack[1] == _zxrepl ]]; then _zxrepl "$@"; else compdef _zxrepl zxrepl; fi
""")


def script() -> str:
    return _SCRIPT.substitute(
        generated=GENERATED,
        session_names=shlex.quote(offers.SESSION_NAMES),
        commands="\n".join(_menu(offers.first_words(), "    ")),
        groups="\n".join(_groups()),
        grammar="\n".join(_grammar()),
        options=" \\\n        ".join(_specifications(offers.program_options(), "files")),
    )


def _menu(summaries: dict[str, str], indent: str) -> Iterator[str]:
    yield f"{indent}local -a menu=("
    yield from (f"{indent}    {shlex.quote(f'{word}:{offers.brief(text)}')}" for word, text in summaries.items())
    yield from (f"{indent})", f"{indent}_describe command menu")


def _groups() -> Iterator[str]:
    for group in sorted(GROUPS):
        yield from (f"        {group})", "            if ((CURRENT == 2)); then")
        yield from _menu(offers.second_words(group), " " * 16)
        yield from ("                return", "            fi", '            command+=" $words[2]"')
        yield "            compset -n 2 ;;"


def _grammar() -> Iterator[str]:
    for command in COMMANDS.values():
        yield f"        {' | '.join(map(shlex.quote, (command.name, *command.aliases)))}) _arguments -S \\"
        specifications = _specifications(offers.options_of(command), offers.operand_of(command))
        yield " \\\n".join(f"            {each}" for each in specifications) + " ;;"


def _specifications(options: Iterable[Parameter], operand: offers.Offer) -> Iterator[str]:
    for each in options:
        help = re.sub(r"[\[\]:]", r"\\\g<0>", offers.brief(each.help))
        value = "" if each.kind is Kind.FLAG else f":{each.metavar}:{_ACTIONS[offers.offer_for(each)]}"
        for flag in each.flags:
            joins = "=" if value and flag.startswith("--") else ""
            yield shlex.quote(f"{'*' * each.repeated}{flag}{joins}[{help}]{value}")
    yield shlex.quote(f"*:argument:{_ACTIONS[operand]}")
