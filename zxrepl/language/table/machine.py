"""Commands below the level of source lines, and those that speak to the debugger in its own terms."""

from zxrepl.language import replies
from zxrepl.language.spec import Command, Effect, Kind, argument, flag, option
from zxrepl.language.table.looking import PATIENCE, START
from zxrepl.language.table.running import SINGLE_THREAD, TIMEOUT, TIMES, moving

ADDRESS = argument("address", Kind.WORD, "ADDR", "An address, or an expression that gives one.")

COMMANDS = (
    Command(
        "registers",
        "Show the general registers.",
        Effect.READS,
        replies.Registers,
        "registers",
        (flag("--all", "Vector and system registers too.", name="everything"),),
        aliases=("regs",),
        scoped=True,
    ),
    Command(
        "memory",
        "Read memory.",
        Effect.READS,
        replies.Memory,
        "memory &subtotal 8",
        (ADDRESS, argument("size", Kind.COUNT, "SIZE", "How many bytes.", required=False, default=64)),
        aliases=("x",),
        scoped=True,
    ),
    Command(
        "disassemble",
        "Show instructions, from the selected frame's or from an address.",
        Effect.READS,
        replies.Instructions,
        "disassemble --count 8",
        (ADDRESS._replace(required=False), option("--count N", Kind.COUNT, "How many.", default=16)),
        scoped=True,
    ),
    moving("stepi", "Run one instruction, into calls.", "stepi", TIMES, SINGLE_THREAD, TIMEOUT, aliases=("si",)),
    moving("nexti", "Run one instruction, over calls.", "nexti", TIMES, SINGLE_THREAD, TIMEOUT, aliases=("ni",)),
    Command("modules", "List loaded modules.", Effect.READS, replies.Modules, "modules", (START,), scoped=True),
    Command(
        "raw",
        "Run a command in the debugger's own console.",
        Effect.CHANGES,
        replies.Output,
        "raw info sharedlibrary",
        (argument("text", Kind.TEXT, "TEXT", "The debugger's command."), PATIENCE),
        scoped=True,
    ),
    Command(
        "dap",
        "Send one DAP request as it is.",
        Effect.CHANGES,
        replies.DapResponse,
        'dap stackTrace {"threadId": 1}',
        (
            argument("request", Kind.WORD, "COMMAND", "The request's name."),
            argument("body", Kind.TEXT, "JSON", "Its arguments.", required=False, default="{}"),
            PATIENCE,
        ),
        details="Ids in both directions are the debugger's own, which `threads` gives as `native_id`.",
        scoped=True,
    ),
)
