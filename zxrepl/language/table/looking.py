"""Commands that look at a stopped program."""

from zxrepl.language import limits, replies
from zxrepl.language.spec import Command, Effect, Kind, argument, flag, option

START = option("--start N", Kind.INDEX, "Skip this many.", default=0)
LEVELS = option("--levels N", Kind.INDEX, "How many frames; 0 is all.", default=limits.STACK_FRAMES)
STACK_OPTIONS = (
    START,
    flag("--all", "Every thread, with equal stacks merged.", name="every_thread"),
    flag("--raw", "Do not fold runtime frames that the debugger labels alike."),
)
FRAMES = (argument("levels", Kind.COUNT, "N", "How many frames.", required=False, default=1),)
REF = argument("ref", Kind.COUNT, "REF", "A `ref` from this stop.")
PATIENCE = option("--timeout S", Kind.SECONDS, "Give up after this long.", default=limits.REQUEST_SECONDS)

PLACES = (
    Command(
        "context",
        "Show the whole stop report again.",
        Effect.READS,
        replies.RunReport,
        "context",
        scoped=True,
    ),
    Command("threads", "List threads.", Effect.READS, replies.Threads, "threads", (START,), scoped=True),
    Command(
        "process",
        "Select a process.",
        Effect.CHANGES,
        replies.Selection,
        "process 1",
        (argument("number", Kind.PROCESS, "N", "A process id, as `2` or `p2`.", required=False),),
        aliases=("pr",),
    ),
    Command(
        "thread",
        "Select a thread.",
        Effect.CHANGES,
        replies.Selection,
        "thread 1",
        (argument("number", Kind.THREAD, "N", "A thread id.", required=False),),
        aliases=("t",),
        scoped=True,
    ),
    Command(
        "frame",
        "Select a frame.",
        Effect.CHANGES,
        replies.Selection,
        "frame 1",
        (argument("number", Kind.FRAME, "N", "A frame index; 0 is the innermost.", required=False),),
        aliases=("f",),
        scoped=True,
    ),
    Command("up", "Select the caller.", Effect.CHANGES, replies.Selection, "up", FRAMES, ("u",), scoped=True),
    Command("down", "Select the callee.", Effect.CHANGES, replies.Selection, "down", FRAMES, ("d",), scoped=True),
    Command(
        "stack",
        "Show a thread's stack.",
        Effect.READS,
        replies.Stack,
        "stack 1",
        (
            argument("thread_id", Kind.THREAD, "THREAD", "A thread id; else the selected one.", required=False),
            LEVELS,
            *STACK_OPTIONS,
        ),
        aliases=("stackTrace",),
        scoped=True,
    ),
    Command(
        "backtrace",
        "Show the selected thread's stack.",
        Effect.READS,
        replies.Stack,
        "backtrace 5",
        (argument("depth", Kind.INDEX, "LEVELS", "The same as `--levels`.", required=False), LEVELS, *STACK_OPTIONS),
        aliases=("bt", "where", "w"),
        scoped=True,
    ),
    Command(
        "async-backtrace",
        "Show asynchronous tasks as a tree, and where each waits.",
        Effect.READS,
        replies.Tasks,
        "async-backtrace",
        aliases=("abt",),
        scoped=True,
    ),
    Command(
        "list",
        "Show source around a place.",
        Effect.READS,
        replies.Listing,
        "list orders.py:14",
        (
            argument("location", Kind.LOCATION, "LOC", "FILE:LINE, LINE, a file or a function.", required=False),
            option("--count N", Kind.COUNT, "How many lines.", default=11),
            option("--start N", Kind.COUNT, "Begin at this line."),
        ),
        aliases=("l",),
        scoped=True,
    ),
    Command("ll", "Show the whole of the selected function.", Effect.READS, replies.Listing, "ll", scoped=True),
)

VALUES = (
    Command(
        "locals",
        "Show the selected frame's arguments and local variables.",
        Effect.READS,
        replies.Locals,
        "locals",
        (START,),
        aliases=("v",),
        details="A name that an inner one shadows gets the suffix `@2`.",
        scoped=True,
    ),
    Command(
        "print",
        "Evaluate an expression.",
        Effect.READS,
        replies.Value,
        "print --depth 2 items",
        (
            argument("expression", Kind.EXPRESSION, "EXPR", "An expression in the program's language."),
            option("--depth N", Kind.INDEX, "Add this many levels of children.", default=0),
            PATIENCE,
        ),
        aliases=("p", "pp", "eval", "evaluate"),
        details="It never runs a debugger command, and breakpoints do not stop it.",
        scoped=True,
    ),
    Command("scopes", "List the selected frame's scopes.", Effect.READS, replies.Scopes, "scopes", scoped=True),
    Command(
        "variables",
        "List the children of a value or a scope.",
        Effect.READS,
        replies.Variables,
        "variables 3 --start 500000 --count 5",
        (REF, START, option("--count N", Kind.COUNT, "How many.", default=limits.PAGE_VARIABLES)),
    ),
    Command(
        "value",
        "Read the whole text of a value that was cut.",
        Effect.READS,
        replies.Text,
        "value 3 --start 8000",
        (REF, option("--start N", Kind.INDEX, "Skip this many characters.", default=0)),
    ),
    Command(
        "set",
        "Assign to a variable.",
        Effect.CHANGES,
        replies.Value,
        "set subtotal = 64.5",
        (
            argument("name", Kind.TARGET, "NAME", "A variable, a field or an item."),
            argument("value", Kind.EXPRESSION, "EXPR", "Its new value."),
        ),
        aliases=("setExpression",),
        scoped=True,
    ),
    Command(
        "exec",
        "Run statements in the selected frame.",
        Effect.CHANGES,
        replies.Value,
        "exec for item in items: print(item.sku)",
        (argument("text", Kind.EXPRESSION, "TEXT", "Statements in the program's language."), PATIENCE),
        scoped=True,
    ),
    Command(
        "display",
        "Show an expression in every stop report, or list those shown.",
        Effect.CHANGES,
        replies.Displays,
        "display len(lines)",
        (argument("expression", Kind.EXPRESSION, "EXPR", "What to show.", required=False),),
        scoped=True,
    ),
    Command(
        "undisplay",
        "Stop showing an expression.",
        Effect.CHANGES,
        replies.Displays,
        "undisplay 1",
        (argument("number", Kind.COUNT, "ID", "A display's id."),),
    ),
)
