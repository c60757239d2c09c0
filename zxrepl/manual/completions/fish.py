"""Completion for fish. The line after -c is completed as the arguments of a command that does not exist."""

from collections.abc import Iterable, Iterator

from zxrepl.language.spec import Kind, Parameter
from zxrepl.language.table import COMMANDS, GROUPS
from zxrepl.manual.completions import offers
from zxrepl.manual.completions.bash import Script
from zxrepl.manual.prose import GENERATED

_ARGUMENTS: dict[offers.Offer, str] = {
    "files": "-F",
    "directories": "-f -a '(__fish_complete_directories)'",
    "reproducers": "-f -a '(__zxrepl_reproducers)'",
    "sessions": "-f -a '(__zxrepl_sessions)'",
    "shells": f"-f -a '{' '.join(offers.SHELLS)}'",
    "adapters": f"-f -a '{' '.join(offers.ADAPTERS)}'",
    "commands": "-f -a '(__zxrepl_commands)'",
    "line": "-f -a '(__zxrepl_line)'",
    "nothing": "-f",
}

_SCRIPT = Script(r"""# @@generated

function __zxrepl_sessions
    set -l zxrepl (commandline -opc)[1]
    $zxrepl --json -c sessions 2>/dev/null | tr '{' '\n' | sed -n @@session_names
end

function __zxrepl_reproducers
    set -l word (commandline -ct | string replace -r '^--[a-z-]+=' '')
    complete -C "__zxrepl_files $word" | string match -re '(?:/|\.zxr)(?:\t|$)'
end

function __zxrepl_commands
    printf '%s\t%s\n' \
        @@commands
end

# The line after -c, which is one word to the shell.
function __zxrepl_line
    set -l line (commandline -ct | string replace -r '^[\'"]' '' | string replace -a '\\ ' ' ')
    set -l head (string replace -r '[^ ]*$' '' -- "$line")
    if test -z "$head"
        __zxrepl_commands
    else
        for match in (complete -C "__zxrepl_command $line")
            printf '%s%s\n' $head $match
        end
    end
end

# Whether that line's command is one of these.
function __zxrepl_is
    set -l words (commandline -opc)
    if contains -- "$words[2]" @@groups; and set -q words[3]
        contains -- "$words[2] $words[3]" $argv
    else
        contains -- "$words[2]" $argv
    end
end

@@options

complete -c __zxrepl_files -F
complete -c __zxrepl_command -f
@@grammar
""")


def script() -> str:
    menu = (f"{word} {quote(offers.brief(text))}" for word, text in offers.first_words().items())
    return _SCRIPT.substitute(
        generated=GENERATED,
        session_names=quote(offers.SESSION_NAMES),
        commands=" \\\n        ".join(menu),
        groups=" ".join(sorted(GROUPS)),
        options="\n".join(f"complete -c zxrepl {each}" for each in _options(offers.program_options())),
        grammar="\n".join(_grammar()),
    )


def _grammar() -> Iterator[str]:
    for group in sorted(GROUPS):
        for word, summary in offers.second_words(group).items():
            yield f"{_rule([group])} -a {word} -d {quote(offers.brief(summary))}"
    for command in COMMANDS.values():
        rule = _rule([command.name, *command.aliases])
        if (operand := offers.operand_of(command)) != "nothing":
            yield f"{rule} {_ARGUMENTS[operand]}"
        yield from (f"{rule} {each}" for each in _options(offers.options_of(command)))


def _rule(words: list[str]) -> str:
    quoted = (word if word.replace("-", "").isalpha() else f'"{word}"' for word in words)
    return f"complete -c __zxrepl_command -n '__zxrepl_is {' '.join(quoted)}'"


def _options(options: Iterable[Parameter]) -> Iterator[str]:
    for each in options:
        flags = [f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}" for flag in each.flags]
        value = [] if each.kind is Kind.FLAG else ["-r", _ARGUMENTS[offers.offer_for(each)]]
        yield " ".join([*flags, *value, "-d", quote(offers.brief(each.help))])


def quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
