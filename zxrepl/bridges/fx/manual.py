"""The manual page and the shell completions of `zxrepl-fx`, which `python -m zxrepl.manual` writes."""

import re
import shlex
from collections.abc import Iterable, Iterator

from zxrepl.bridges.fx import table
from zxrepl.language.spec import Kind, Parameter
from zxrepl.manual import man
from zxrepl.manual.completions.bash import Script
from zxrepl.manual.completions.fish import quote
from zxrepl.manual.completions.offers import brief
from zxrepl.manual.prose import ENVIRONMENT, GENERATED

_REPLIES = (
    "A reply has `success`, `message`, `body` and `events`, the unused ones as null. `start` and `stop` give only the "
    "first two. A JSON request is a flat object: `command`, and the fields that `schema` lists. Any may add `ack_seq` "
    "and `last_seen_seq`.",
    "Commands that look at a thread pause its process if it runs, and leave it paused. `continue` and the steps return "
    "at once: use `wait-for-event` for the stop. The last 100 events are kept, numbered from 1.",
    "This has been tested against stand-ins for `fx`, `ffx` and zxdb, and never against a Fuchsia device. "
    "docs/fuchsia.md lists the differences from `fx debug cli`.",
)
_STATUSES = {
    "0": "The session answered, even if with `success` false.",
    "1": "The request is invalid, there is no session, or `start` failed. The reason is on standard error.",
    "2": "The command line is malformed.",
}
_ENVIRONMENT = {
    "FUCHSIA_DIR": "The Fuchsia tree, when the working directory is not in one.",
    "FUCHSIA_BUILD_DIR": "The build directory. Else the one that the tree's `.fx-build-dir` names.",
    "ZXREPL_SESSION": "The session. Else the one that `zxrepl` uses at the top of the tree.",
    "ZXREPL_RUNTIME_DIR": ENVIRONMENT["ZXREPL_RUNTIME_DIR"],
}

_BASH = Script(r"""# @@generated

_zxrepl_fx() {
    local word=$2 previous=$3 command= words= index
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        words='cli --help'
    elif [[ ${COMP_WORDS[1]} == cli ]]; then
        for ((index = 2; index < COMP_CWORD; index++)); do
            [[ ${COMP_WORDS[index]} == [a-z]* ]] && command=${COMP_WORDS[index]} && break
        done
        case $command in
@@grammar
        esac
    fi
    # With no match, bash offers files.
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}

complete -o default -F _zxrepl_fx zxrepl-fx
""")
_ZSH = Script(r"""#compdef zxrepl-fx
# @@generated

_zxrepl-fx() {
    if ((CURRENT == 2)); then
        compadd -- cli --help
        return
    fi
    [[ $words[2] == cli ]] || { _files; return }
    compset -n 2
    local command=${words[(ib:2:)[a-z]*]}
    if ((command >= CURRENT)); then
        local -a menu=(
            @@menu
        )
        _arguments \
            @@options \
            '1:command:{_describe command menu}'
        return
    fi
    compset -n $command
    case $words[1] in
@@grammar
    esac
}

if [[ $funcstack[1] == _zxrepl-fx ]]; then _zxrepl-fx "$@"; else compdef _zxrepl-fx zxrepl-fx; fi
""")
_FISH = Script(r"""# @@generated

# Whether the command after `cli` is one of these. With no arguments, whether it is yet to come.
function __zxrepl_fx_is
    set -l words (commandline -opc)
    test "$words[2]" = cli; or return
    set -l command (string match -r -- '^[a-z].*' $words[3..])
    if set -q argv[1]
        contains -- "$command[1]" $argv
    else
        not set -q command[1]
    end
end

complete -c zxrepl-fx -f
complete -c zxrepl-fx -n 'test (count (commandline -opc)) = 1' -a cli -d 'Take the commands of fx debug cli'
@@grammar
""")


def generated_files() -> dict[str, str]:
    """Each one's path from the top of the repository, and its text."""
    menu = (shlex.quote(f"{each.name}:{brief(each.summary)}") for each in table.SUBCOMMANDS.values())
    return {
        "man/zxrepl-fx.1": "\n".join(_page()) + "\n",
        "completions/bash/zxrepl-fx": _BASH.substitute(generated=GENERATED, grammar="\n".join(_bash_grammar())),
        "completions/zsh/_zxrepl-fx": _ZSH.substitute(
            generated=GENERATED,
            menu="\n            ".join(menu),
            options=" \\\n            ".join(_zsh_options(table.OPTIONS)),
            grammar="\n".join(_zsh_grammar()),
        ),
        "completions/fish/zxrepl-fx.fish": _FISH.substitute(generated=GENERATED, grammar="\n".join(_fish_grammar())),
    }


def _page() -> Iterator[str]:
    yield from man.heading("zxrepl-fx", table.SUMMARY, table.SYNOPSIS)
    yield from (".SH DESCRIPTION", *man.paragraphs(table.DETAILS))
    yield from (".SH OPTIONS", *man.parameters(table.OPTIONS), ".SH COMMANDS")
    for title, subcommands in table.TOPICS.items():
        yield f".SS {title}"
        for each in subcommands:
            aliases = f"Also {', '.join(f'`{alias}`' for alias in each.aliases)}." if each.aliases else ""
            yield from man.definitions({_usage(each): f"{each.summary} {aliases}"})
            if each.parameters:
                yield from (".RS", *man.parameters(each.parameters), ".RE")
    yield from (".SH REPLIES", *man.paragraphs(_REPLIES))
    yield from (".SH ENVIRONMENT", *man.definitions(_ENVIRONMENT))
    yield from (".SH EXIT STATUS", *man.definitions(_STATUSES))
    yield from (".SH SEE ALSO", ".BR zxrepl (1)")


def _usage(subcommand: table.Subcommand) -> str:
    listed = subcommand.parameters
    options = ["[OPTION...]"] * any(each.flags and not each.required for each in listed)
    options += [f"{each.flags[0]} {each.metavar}" for each in listed if each.flags and each.required]
    operands = [each.metavar if each.required else f"[{each.metavar}]" for each in listed if not each.flags]
    return " ".join([subcommand.name, *options, *operands])


def _takes_files(subcommand: table.Subcommand) -> bool:
    return any(each.kind is Kind.LOCATION for each in subcommand.parameters)


def _pattern(subcommand: table.Subcommand) -> str:
    return " | ".join([subcommand.name, *subcommand.aliases])


def _bash_grammar() -> Iterator[str]:
    indent = " " * 12
    yield f"{indent}'') words='{' '.join([*table.SUBCOMMANDS, *(each.label for each in table.OPTIONS)])}' ;;"
    for subcommand in table.SUBCOMMANDS.values():
        if flags := [flag for each in subcommand.parameters for flag in each.flags]:
            yield f"{indent}{_pattern(subcommand)})"
            for each in filter(table.choices_of, subcommand.parameters):
                follows = " || ".join(f"$previous == {flag}" for flag in each.flags)
                yield f"{indent}    [[ {follows} ]] && words='{' '.join(table.choices_of(each))}'"
            yield f"{indent}    [[ $word == -* ]] && words='{' '.join(flags)}' ;;"


def _zsh_grammar() -> Iterator[str]:
    for each in table.SUBCOMMANDS.values():
        rest = "'*:file:_files'" if _takes_files(each) else "'*:argument:()'"
        specifications = [f"        {_pattern(each)}) _arguments -S", *_zsh_options(each.parameters), rest]
        yield " \\\n            ".join(specifications) + " ;;"


def _zsh_options(parameters: Iterable[Parameter]) -> Iterator[str]:
    for each in parameters:
        choices = " ".join(table.choices_of(each))
        action = f"({choices})" if choices else "_files" if each.kind is Kind.PATH else " "
        value = "" if each.kind is Kind.FLAG else f":{each.name}:{action}"
        meaning = re.sub(r"[\[\]:]", r"\\\g<0>", brief(each.help))
        yield from (shlex.quote(f"{'*' * each.repeated}{flag}[{meaning}]{value}") for flag in each.flags)


def _fish_grammar() -> Iterator[str]:
    def rule(*words: str) -> str:
        return f"complete -c zxrepl-fx -n '{' '.join(['__zxrepl_fx_is', *words])}'"

    yield from (f"{rule()} {option}" for option in _fish_options(table.OPTIONS))
    for each in table.SUBCOMMANDS.values():
        yield f"{rule()} -a {each.name} -d {quote(brief(each.summary))}"
        offers = [*["-F"] * _takes_files(each), *_fish_options(each.parameters)]
        yield from (f"{rule(each.name, *each.aliases)} {offer}" for offer in offers)


def _fish_options(parameters: Iterable[Parameter]) -> Iterator[str]:
    for each in parameters:
        if each.flags:
            words = [f"-l {flag[2:]}" if flag.startswith("--") else f"-s {flag[1:]}" for flag in each.flags]
            if each.kind is not Kind.FLAG:
                words.append("-rF" if each.kind is Kind.PATH else "-x")
            if choices := table.choices_of(each):
                words.append(f"-a '{' '.join(choices)}'")
            yield " ".join([*words, "-d", quote(brief(each.help))])
