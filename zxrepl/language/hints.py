"""What to suggest when a word is not one of ours."""

import re
from collections.abc import Iterable

from zxrepl.language.errors import Failure
from zxrepl.language.spec import Command
from zxrepl.language.table import BY_WORD, COMMANDS, GROUPS

# What people type from habit in gdb, lldb, pdb and Delve, and what does that here.
_HABITS = {
    "info threads": "`threads`",
    "info locals": "`locals`",
    "info args": "`locals`",
    "info breakpoints": "`breakpoints`",
    "info break": "`breakpoints`",
    "info b": "`breakpoints`",
    "info frame": "`frame`",
    "info registers": "`registers`",
    "info display": "`display`",
    "info inferiors": "`get-state`",
    "info sharedlibrary": "`modules`",
    "info": "`threads`, `locals`, `breakpoints` or `get-state`",
    "breakpoint list": "`breakpoints`",
    "breakpoint": "`break`",
    "a": "`locals`",
    "args": "`locals`",
    "var": "`locals`",
    "po": "`print`",
    "expr": "`print`",
    "expression": "`print`",
    "call": "`print`",
    "whatis": "`print`",
    "ptype": "`print`",
    "return": "`finish`",
    "dis": "`disable` or `disassemble`",
    "disas": "`disassemble`",
    "del": "`delete`",
    "rm": "`delete`",
    "ls": "`list`",
    "longlist": "`ll`",
    "advance": "`until`",
    "condition": "`break LOC if COND`",
    "cond": "`break LOC if COND`",
    "ignore": "`break LOC --hit N`",
    "handle": "`catch signal NAME`",
    "start": "`launch --stop-on-entry`",
    "file": "`launch`",
    "target": "`launch` or `attach`",
    "goroutines": "`threads`",
    "goroutine": "`thread`",
    "stop": "`pause`, `kill` or `shutdown`",
    "interact": "`exec`",
    "commands": "`break LOC --log TEXT`, `trace` or `display`",
    "retval": "`finish`",
    "alias": "`[aliases]` in the config",
}
# Habits whose first word is a command here too.
_MISUSES = {
    r"t(hread)? apply all .*": "Here that is `stack --all`.",
    r"b(reak)?": "`break LOC` sets one; `breakpoints` lists them.",
    r"(b|break|tbreak) \S+, .*": "A condition follows `if`: `break LOC if COND`.",
}


def for_misuse(line: str) -> str | None:
    return next((hint for pattern, hint in _MISUSES.items() if re.fullmatch(pattern, line.strip())), None)


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(word[:80], candidates, n=1, cutoff=0.75)), None)


def unknown_command(typed: str) -> Failure:
    words = typed.split()[:2] or [""]
    if words[0] in GROUPS:
        members = ", ".join(name.split()[1] for name in COMMANDS if name.startswith(f"{words[0]} "))
        return Failure("usage", f"`{words[0]}` needs one of: {members}.", f"`help {words[0]}` explains them.")
    return Failure("unknown_command", f"There is no command `{words[0][:80]}`.", _suggestion(typed, words))


def _suggestion(typed: str, words: list[str]) -> str:
    if habit := _HABITS.get(" ".join(words)) or _HABITS.get(words[0]):
        return f"Here that is {habit}."
    if words[0].partition(";")[0] in BY_WORD:
        return "A line is one command. Give each its own line, or its own `-c`."
    shown = typed if len(typed) <= 60 else "..."
    if words[0] in ("jump", "j"):
        return "Nothing here skips code. `until LOC` runs to a place, and `set` changes a value."
    if typed.startswith("!"):
        return f"Here that is `exec {shown.removeprefix('!')}`."
    if re.match(r"[\w.\[\]]+\s*=(?!=)", typed):
        return f"To assign, use `set {shown}`."
    names = [*BY_WORD, *GROUPS]
    completions = [name for name in COMMANDS if len(words[0]) > 2 and name.startswith(words[0])]
    if re.fullmatch(r"[\w-]+", words[0]) and (close := nearest(words[0].lower(), names) or next(iter(completions), "")):
        return (
            f"Did you mean `{BY_WORD[close].name if close in BY_WORD else close}`? To evaluate it, use `print {shown}`."
        )
    return f"To evaluate it, use `print {shown}`. `help` lists the commands."


def unknown_option(command: Command, typed: str, flags: list[str]) -> tuple[str, str]:
    """The message and the hint for an option that `command` does not have."""
    flag = typed.partition("=")[0][:80]
    hints = [f"Did you mean `{close}`?"] if (close := nearest(flag, flags)) else []
    if command.name == "launch":
        hints.append(f"If it is the program's, put `--` before it: `PROGRAM -- {flag}`.")
    return f"`{command.name}` has no option `{flag}`.", " ".join(hints) or f"`help {command.name}` lists its options."
