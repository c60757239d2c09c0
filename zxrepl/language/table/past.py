"""Commands that look back, in a live session or in a saved one."""

from zxrepl.language import replies
from zxrepl.language.spec import Command, Effect, Kind, argument, flag, option

FILE = argument("file", Kind.REPRODUCER, "FILE", "A reproducer.")
STOPS = (argument("count", Kind.COUNT, "N", "How many stops.", required=False, default=1),)

COMMANDS = (
    Command(
        "history",
        "List the stops so far, with a value at each.",
        Effect.READS,
        replies.History,
        "history subtotal",
        (
            argument("expression", Kind.EXPRESSION, "EXPR", "A variable, or a path from one.", required=False),
            option("--start STOP", Kind.COUNT, "Begin at this stop. Else the latest that fit are shown."),
        ),
        details="A stop at which the value was not seen has no `value`.",
    ),
    Command(
        "back",
        "Look at the stop before this one.",
        Effect.CHANGES,
        replies.RunReport,
        "back",
        STOPS,
        details="The program stays where it is, and moving it returns you to the present. What nobody looked at "
        "then is `not_captured`, unless the session runs with `--capture`.",
    ),
    Command("forward", "Look at the stop after this one.", Effect.CHANGES, replies.RunReport, "forward", STOPS),
    Command(
        "visit",
        "Look at a stop by its number.",
        Effect.CHANGES,
        replies.RunReport,
        "visit 1",
        (argument("number", Kind.COUNT, "STOP", "A number from `history`."),),
    ),
    Command(
        "reproducer generate",
        "Save the session so far in one file.",
        Effect.HOST,
        replies.Reproducer,
        "reproducer generate bug.zxr --note 'the total should be 77.40'",
        (
            FILE._replace(required=False, help="Where to save it. Else a new name in this directory."),
            option("--note TEXT", Kind.WORD, "Say what you expected."),
            option("--redact REGEX", Kind.REGEX, "Mask whatever matches.", repeated=True),
            flag("--no-sources", "Leave source files out."),
            flag("--previous", "Save what an earlier daemon of this session recorded, before it died or left."),
        ),
        details="It replays with no program and no debugger. The session goes on. Secrets are masked, but it holds "
        "your source and the program's data: look before you share it.",
    ),
    Command(
        "reproducer status",
        "Say what is being recorded.",
        Effect.HOST,
        replies.Recording,
        "reproducer status",
    ),
    Command(
        "reproducer info",
        "Say what a reproducer holds.",
        Effect.HOST,
        replies.Reproducer,
        "reproducer info bug.zxr",
        (FILE,),
    ),
    Command(
        "reproducer open",
        "Explore a reproducer with the usual commands, from its first stop.",
        Effect.CHANGES,
        replies.RunReport,
        "reproducer open bug.zxr",
        (FILE,),
        details="Nothing in the file is run. The steps, `back`, `forward` and `visit` move between its stops; "
        "`continue` goes to the next that was not a step.",
    ),
    Command("reproducer close", "Leave the open reproducer.", Effect.CHANGES, replies.RunReport, "reproducer close"),
    Command(
        "reproducer rerun",
        "Repeat a reproducer's commands on the real program, and report the first difference.",
        Effect.HOST,
        replies.Rerun,
        "reproducer rerun bug.zxr",
        (FILE,),
        details="This runs whatever the file says, so use it only on one that you trust. It works in a session of "
        "its own, from your directory. Addresses and pids are not compared.",
    ),
)
