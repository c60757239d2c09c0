"""Commands about the session itself, and about what flows in and out of the program."""

from zxrepl.language import replies
from zxrepl.language.spec import Command, Effect, Kind, argument, flag, option
from zxrepl.language.table.running import TIMEOUT

STREAMS = (
    Command(
        "output",
        "Read the program's output again.",
        Effect.READS,
        replies.Output,
        "output --from 4096",
        (option("--from BYTE", Kind.INDEX, "Begin at this byte.", name="start", default=0),),
        queues=False,
    ),
    Command(
        "input",
        "Type a line to the program.",
        Effect.CHANGES,
        replies.Reply,
        "input Ada Lovelace",
        (argument("text", Kind.TEXT, "TEXT", "The line.", required=False), flag("--eof", "End its input.")),
        queues=False,
    ),
    Command(
        "events",
        "List what has happened: stops, resumes, exits, processes, threads, breakpoints.",
        Effect.READS,
        replies.Events,
        "events --after 12 --wait",
        (
            option("--after SEQ", Kind.INDEX, "Only later events."),
            flag("--wait", "Wait until there is one."),
            flag("--follow", "Stream a line per event, with output and other clients' commands too."),
            TIMEOUT._replace(help="Wait no longer than this."),
        ),
        details="Reading removes nothing. With no `--after`, `--wait` and `--follow` begin at the next event.",
        queues=False,
    ),
    Command(
        "wait-for-event",
        "The same as `events --wait`.",
        Effect.READS,
        replies.Events,
        "wait-for-event --after 12",
        (option("--after SEQ", Kind.INDEX, "Only later events."), TIMEOUT._replace(help="Wait no longer than this.")),
        queues=False,
    ),
)

COMMANDS = (
    Command(
        "get-state",
        "Show the state of the session, its processes and their threads.",
        Effect.READS,
        replies.SessionState,
        "get-state",
        aliases=("status",),
        details="It never waits for the debugger.",
        queues=False,
    ),
    Command(
        "more",
        "Read the whole of a reply that was cut, as JSON text.",
        Effect.READS,
        replies.Text,
        "more 1 --start 8000",
        (
            argument("number", Kind.COUNT, "ID", "The number in the cut reply's `more`."),
            option("--start N", Kind.INDEX, "Skip this many characters.", default=0),
        ),
        queues=False,
    ),
    Command("sessions", "List live sessions.", Effect.HOST, replies.Sessions, "sessions"),
    Command(
        "adapters",
        "List the debuggers that were found, and how to install the rest.",
        Effect.HOST,
        replies.Adapters,
        "adapters",
    ),
    Command(
        "help",
        "List the commands, or explain one.",
        Effect.NONE,
        replies.Help,
        "help break",
        (argument("words", Kind.COMMAND, "COMMAND", "A command or an alias.", required=False, repeated=True),),
        aliases=("h", "?"),
    ),
    Command("schema", "Give the JSON Schema of all requests and replies.", Effect.NONE, replies.Schema, "schema"),
    Command("skill", "Give a short guide for AI agents, as a SKILL.md.", Effect.NONE, replies.Skill, "skill"),
    Command(
        "quit",
        "Leave the prompt, or stop reading commands.",
        Effect.NONE,
        replies.Quit,
        "quit --keep",
        (flag("--keep", "Leave a program that this prompt launched alive."),),
        aliases=("q", "exit"),
    ),
)
