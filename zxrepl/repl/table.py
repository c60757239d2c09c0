"""The prompt's own commands, keys and defaults, declared for its help, its completion and the manual."""

import math

from zxrepl.language.replies import Reply, Stack
from zxrepl.language.spec import Command, Effect, Kind, argument

PROMPT_TOPIC = "At the prompt only"
PROMPT_COMMANDS = {
    command.name: command
    for command in (
        Command(
            "sticky",
            "Switch between repainting each stop in place and letting it scroll.",
            Effect.NONE,
            Reply,
            "sticky",
            details="A sticky view fills the terminal with source, and keeps the program's latest output.",
        ),
        Command(
            "edit",
            "Open your editor at the selected line, or at a place.",
            Effect.NONE,
            Reply,
            "edit orders.py:14",
            (argument("location", Kind.LOCATION, "LOC", "FILE:LINE, LINE, a file or a function.", required=False),),
            details="The editor is `$VISUAL`, else `$EDITOR`, else `vi`.",
        ),
        Command(
            "source",
            "Run the commands in a file, up to the first that fails.",
            Effect.NONE,
            Reply,
            "source orders.zx",
            (argument("file", Kind.PATH, "FILE", "One command a line, as for `zxrepl -x`."),),
        ),
        Command(
            "save",
            "Write the breakpoints and displays to a file, for `source` or `zxrepl -x`.",
            Effect.NONE,
            Reply,
            "save orders.zx",
            (argument("file", Kind.PATH, "FILE", "A new file, or one that `save` wrote."),),
        ),
    )
}

STEP_KEYS = {"f5": "continue", "f10": "next", "f11": "step", "f12": "finish"}
KEYS = {
    "Enter": "On an empty line, repeat a step, `up` or `down`, or go on with a `list`.",
    "Tab": "Complete a command, option, file, function, id, variable or member.",
    "Right": "Take the suggestion from history.",
    "Ctrl-R": "Search the history.",
    "Alt-Enter": "Begin another line of an `exec`.",
    "Ctrl-C": "Pause the program, give up on a slow command, or clear the line.",
    "Ctrl-D": "Quit; while the program runs, end its input.",
    ", ".join(map(str.upper, STEP_KEYS)): ", ".join(f"`{name}`" for name in STEP_KEYS.values()) + ".",
}


def own_defaults(command: Command) -> dict[str, float]:
    """The table's suit a caller who cannot press Ctrl-C, and who pays for the bytes that a screen cuts or folds."""
    waits = command.effect is Effect.MOVES and any(each.name == "timeout" for each in command.parameters)
    if waits and command.name != "pause":
        return {"--timeout": math.inf}
    if command.reply is Stack:
        return {"--levels": 200, "--max-bytes": 65536}
    return {"--max-bytes": 65536} if command.name == "locals" else {}
