"""Completion for bash, from 3.2 on. It does not need the bash-completion package."""

import shlex
from collections.abc import Iterable, Iterator
from string import Template

from zxrepl.language.spec import Kind, Parameter
from zxrepl.language.table import COMMANDS, GROUPS
from zxrepl.manual.completions import offers
from zxrepl.manual.prose import GENERATED


class Script(Template):
    """`$` is the shell's."""

    delimiter = "@@"


_SCRIPT = Script(r"""# @@generated

# Sets `flags`, `values` (FLAG=OFFER for those that take one) and `operand`, for a command or for zxrepl itself.
_zxrepl_grammar() {
    case $1 in
@@grammar
        *) flags= values= operand=nothing ;;
    esac
}

# Prints what an offer holds that begins with a word. A directory ends in a slash.
_zxrepl_offer() {
    local name
    case $1 in
        files | directories | reproducers)
            compgen -f -- "$2" | while IFS= read -r name; do
                if [[ -d ${name/#\~\//$HOME/} ]]; then printf '%s/\n' "$name"
                elif [[ $1 == files || ($1 == reproducers && $name == *.zxr) ]]; then printf '%s\n' "$name"
                fi
            done ;;
        sessions)
            "${COMP_WORDS[0]}" --json -c sessions 2>/dev/null | tr '{' '\n' | sed -n @@session_names |
                while IFS= read -r name; do [[ $name == "$2"* ]] && printf '%s\n' "$name"; done ;;
        flags) compgen -W "$flags" -- "$2" ;;
@@word_lists
    esac
}

# Sets `offer`, from a command, the word before the cursor's and the cursor's own.
_zxrepl_choose() {
    _zxrepl_grammar "$1"
    if [[ " $values" == *" $2="* ]]; then
        offer=" $values" offer=${offer#*" $2="} offer=${offer%% *}
    elif [[ $3 == -* ]]; then offer=flags
    else offer=$operand
    fi
}

# The line after -c, which is one word to the shell.
_zxrepl_line() {
    local word=${1##* } head words command match
    head=${1%"$word"}
    read -ra words <<<"$head"
    command=${words[0]-}
    case $command in @@groups) ((${#words[@]} > 1)) && command+=" ${words[1]}" ;; esac
    offer=commands
    [[ $command ]] && _zxrepl_choose "$command" "${words[${#words[@]} - 1]}" "$word"
    ((COMP_TYPE == 63)) && head= # The matches are only being listed.
    while IFS= read -r match; do COMPREPLY+=("$head$match"); done < <(_zxrepl_offer "$offer" "$word")
    # Readline closes the quote after a sole match. Where the line goes on, two that differ later keep it open.
    if ((${#COMPREPLY[@]} == 1)) && [[ ${COMP_WORDS[COMP_CWORD]} == [\"\']* ]]; then
        match=${COMPREPLY[0]}
        if [[ $match == */ ]]; then COMPREPLY+=("$match ")
        elif [[ $offer == flags || $offer == reproducer ]]; then COMPREPLY=("$match " "$match  ")
        else
            case $match in @@go_on) COMPREPLY=("$match " "$match  ") ;; esac
        fi
    fi
}

_zxrepl() {
    local word=$2 previous=$3 flags values operand offer match
    COMPREPLY=()
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    _zxrepl_choose zxrepl "$previous" "$word"
    [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]] && offer=files
    if [[ $offer == line ]]; then
        _zxrepl_line "$word"
        return
    fi
    while IFS= read -r match; do COMPREPLY+=("${match%/}"); done < <(_zxrepl_offer "$offer" "$word")
    case $offer in files | directories | reproducers | sessions) compopt -o filenames 2>/dev/null ;; esac
    return 0
}

complete -F _zxrepl zxrepl
""")


def script() -> str:
    lists = {"commands": offers.first_words(), "shells": offers.SHELLS, "adapters": offers.ADAPTERS}
    lists |= {group: offers.second_words(group) for group in sorted(GROUPS)}
    go_on = [name for name, command in COMMANDS.items() if any(each.required for each in command.parameters)]
    return _SCRIPT.substitute(
        generated=GENERATED,
        grammar="\n".join(_grammar()),
        session_names=shlex.quote(offers.SESSION_NAMES),
        word_lists="\n".join(f"""        {name}) compgen -W '{" ".join(lists[name])}' -- "$2" ;;""" for name in lists),
        groups=_pattern(sorted(GROUPS)),
        go_on=_pattern(["launch", *sorted(GROUPS), *(name for name in go_on if " " not in name)]),
    )


def _grammar() -> Iterator[str]:
    yield _case(["zxrepl"], offers.program_options(), "files")
    for group in sorted(GROUPS):
        yield _case([group], [], group)
    for command in COMMANDS.values():
        yield _case([command.name, *command.aliases], offers.options_of(command), offers.operand_of(command))


def _case(words: list[str], options: list[Parameter], operand: str) -> str:
    flags = " ".join(flag for each in options for flag in each.flags)
    valued = [each for each in options if each.kind is not Kind.FLAG]
    values = " ".join(f"{flag}={offers.offer_for(each)}" for each in valued for flag in each.flags)
    return f"        {_pattern(words)}) flags='{flags}' values='{values}' operand={operand} ;;"


def _pattern(words: Iterable[str]) -> str:
    return " | ".join(map(shlex.quote, words))
