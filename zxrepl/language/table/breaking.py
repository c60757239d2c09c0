"""Commands that say where and when the program stops."""

from zxrepl.language.replies import Breakpoint, Breakpoints, Catches, Deleted
from zxrepl.language.spec import Command, Effect, Kind, argument, flag, option

LOCATION = argument("location", Kind.LOCATION, "LOC", "FILE:LINE, LINE or a function.")
CONDITION = option("if COND", Kind.EXPRESSION, "Stop only when this is true.", name="condition")
HIT = option("--hit N", Kind.COUNT, "Stop from the Nth hit on.")
BREAKING = (
    LOCATION,
    CONDITION,
    HIT,
    option("--log TEXT", Kind.WORD, "Do not stop: add TEXT to the output, with each `{expr}` filled in."),
)
IDS = argument("ids", Kind.BREAKPOINT, "ID", "Breakpoint ids.", repeated=True)

COMMANDS = (
    Command(
        "break",
        "Set a breakpoint.",
        Effect.CHANGES,
        Breakpoint,
        "break orders.py:14 if item.qty == 10",
        BREAKING,
        aliases=("b",),
        details="It works before a launch and while the program runs. FILE may be any unique end of a path, in your "
        "project or in a library. A hit counts only when the condition holds; a condition that fails stops.",
        scoped=True,
    ),
    Command(
        "tbreak",
        "Set a breakpoint that is deleted when it stops the program.",
        Effect.CHANGES,
        Breakpoint,
        "tbreak line_total",
        BREAKING,
        scoped=True,
    ),
    Command("breakpoints", "List breakpoints.", Effect.READS, Breakpoints, "breakpoints", (), ("bp",), queues=False),
    Command(
        "delete",
        "Delete breakpoints by id.",
        Effect.CHANGES,
        Deleted,
        "delete 1",
        (IDS._replace(required=False), flag("--all", "Delete every breakpoint.", name="everything")),
    ),
    Command(
        "clear",
        "Delete the breakpoints at a place.",
        Effect.CHANGES,
        Deleted,
        "clear orders.py:26",
        (LOCATION,),
        aliases=("cl",),
        scoped=True,
    ),
    Command("enable", "Switch breakpoints on.", Effect.CHANGES, Breakpoints, "enable 1", (IDS,)),
    Command("disable", "Switch breakpoints off, and keep them.", Effect.CHANGES, Breakpoints, "disable 1", (IDS,)),
    Command(
        "catch",
        "List or set which exceptions and signals stop the program.",
        Effect.CHANGES,
        Catches,
        "catch raised",
        (
            argument(
                "filters",
                Kind.WORD,
                "FILTER",
                "Filters to switch on; or `none`, `default`, or `signal NAME`.",
                required=False,
                repeated=True,
            ),
            flag("--ignore", "Switch the named filters, or the signal, off."),
        ),
        details="Each debugger has its own filters, which a bare `catch` lists.",
    ),
    Command(
        "watch",
        "Stop when a variable is written.",
        Effect.CHANGES,
        Breakpoint,
        "watch subtotal",
        (
            argument("expression", Kind.EXPRESSION, "EXPR", "What to watch. `if COND` may follow, as after `break`."),
            flag("--reads", "Stop when it is read, too."),
            option("--if COND", Kind.WORD, "Stop only when this is true.", name="condition"),
            HIT,
        ),
        details="It needs a debugger with data breakpoints, and lasts for one run. "
        "Elsewhere, use `step --until-changed`.",
        scoped=True,
    ),
)
