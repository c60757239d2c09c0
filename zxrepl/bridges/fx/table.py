"""The commands of `fx debug cli`. Its parser, schema, manual page and completions are all drawn from here."""

from typing import Any, NamedTuple

from zxrepl.language.spec import Kind, Parameter, argument, flag, option

PROTOCOL_VERSION = 23
SYNOPSIS = "zxrepl-fx cli [--ack-seq N] COMMAND [ARG...] | cli --json REQUEST | [ARG...]"
SUMMARY = "A drop-in for Fuchsia's `fx debug`, on a zxrepl session."
DETAILS = (
    "With `cli` it takes the commands of `fx debug cli` and answers as that does, with one line of JSON. The session "
    "is an ordinary one, so `zxrepl` can join it. Processes and threads go by their KOIDs.",
    "Without `cli` it makes sure that a package server runs, runs `ffx debug connect` with the arguments untouched, "
    "and exits with its status.",
)
OPTIONS = (
    option("--json REQUEST", Kind.WORD, "Take the command as a JSON object: `command`, and its arguments."),
    option("--ack-seq N", Kind.INDEX, "First delete the events up to this one, for every client."),
)
# What any JSON request may add.
ENVELOPE = (OPTIONS[1], option("--last-seen-seq N", Kind.INDEX, "Attach the events after this one."))


class Subcommand(NamedTuple):
    """A parameter's name is its key in a JSON request. A metavar such as `write|readWrite` lists the choices."""

    name: str
    summary: str
    body: str  # the keys of a successful reply's `body`
    parameters: tuple[Parameter, ...] = ()
    aliases: tuple[str, ...] = ()
    json_only: tuple[Parameter, ...] = ()


def cases(*names: str) -> tuple[str, ...]:
    """Each name, and its snake_case and camelCase."""
    split = [name.split("-") for name in names]
    spelled = [("-".join(words), "_".join(words), words[0] + "".join(map(str.title, words[1:]))) for words in split]
    return tuple(spelling for spellings in spelled for spelling in spellings)


def also_cases(name: str, *aliases: str) -> tuple[str, ...]:
    return (*cases(name)[1:], *aliases)


def operand(name: str, kind: Kind, metavar: str, help: str, **traits: Any) -> Parameter:
    return argument(name, kind, metavar, help, required=False, **traits)


def choices_of(parameter: Parameter) -> list[str]:
    return parameter.metavar.split("|") if "|" in parameter.metavar and parameter.metavar[0].islower() else []


THREAD = option("-t --thread-id KOID", Kind.INDEX, "The thread.")
PID = option("-p --pid KOID", Kind.INDEX, "The process.")
ONLY_PID = PID._replace(help="The process. It may be left out when only one is attached.")
FRAME = option("--frame-index N", Kind.INDEX, "The frame.", default=0)
IN_FRAME = (THREAD._replace(required=True), FRAME)
MOVED = argument("thread_id", Kind.INDEX, "KOID", "The thread.")
CONDITION = option("-c --condition EXPR", Kind.WORD, "Only when this is true.")
FILTER = option("-f --filter TEXT", Kind.WORD, "Only those that have this in them.")
ACCESS = option("-a --access-type write|readWrite", Kind.WORD, "What counts as a hit.", default="write")
DELETE = flag("-d --delete", "Delete it.")
CLEAR = flag("--clear", "Delete them all.")
PLACE = (
    operand("target", Kind.LOCATION, "FILE:LINE", "FILE is tried from the working directory, then from $FUCHSIA_DIR."),
    option("--file FILE", Kind.PATH, "The file, with `--line`. In JSON it must be absolute."),
    option("--line N", Kind.COUNT, "The line."),
    option("-f --function NAME", Kind.WORD, "A function, in place of a line."),
)
DAP_RESPONSE = "type seq request_seq success command body"

SESSION = (
    Subcommand(
        "start",
        "Start zxdb, and the package server if none runs.",
        "",
        (
            option("--port N", Kind.COUNT, "zxdb's DAP port. Else a free one; or 15678, with `--connect`."),
            flag("--connect", "Join a zxdb, or any other DAP server, that runs already."),
        ),
    ),
    Subcommand("stop", "End the session, and whatever it started.", ""),
    Subcommand(
        "schema",
        "Print the JSON Schema of the requests and responses.",
        "",
        (option("--indent N", Kind.INDEX, "Indent it by this much."),),
    ),
    Subcommand(
        "get-state",
        "Show the threads, processes, breakpoints, watchpoints and tracepoints.",
        "threads processes breakpoints function_breakpoints watchpoints tracepoints",
        aliases=also_cases("get-state"),
    ),
    Subcommand("threads", "List the threads of every attached process.", "threads"),
    Subcommand(
        "attach",
        "Attach to processes, present and to come.",
        f"{DAP_RESPONSE} driver_host_koid attach_mode transport_hazard hazard_warning",
        (
            operand("filter", Kind.WORD, "FILTER", "A KOID, a process name, a component's name or URL, or a moniker."),
            flag("--exact", "Match the whole name."),
            flag("--weak", "Load no symbols until the process faults."),
            flag("-r --recursive", "Attach to child components too."),
            flag("--job-only", "Attach to the job, not to its processes."),
            option("-d --driver NAME", Kind.WORD, "The host of this driver."),
            option("-n --node MONIKER", Kind.WORD, "The host of this device node's driver."),
            flag("--wait", "Wait up to a minute for that driver or node to appear."),
        ),
    ),
    Subcommand(
        "detach",
        "Let a process go.",
        "",
        (operand("pid", Kind.INDEX, "KOID", "The process."), flag("--all", "Every process.")),
    ),
    Subcommand(
        "wait-for-event",
        "Wait until there is an event that you have not seen.",
        "",
        (
            option("--last-seen-seq N", Kind.INDEX, "The last that you have seen. JSON must give it.", default=0),
            option("--timeout S", Kind.SECONDS, "Give up after this long; in JSON, never unless given.", default=10.0),
        ),
        also_cases("wait-for-event"),
    ),
)

MOVING = (
    Subcommand("pause", "Stop a thread or a process, and wait until it has.", "", (THREAD, PID)),
    Subcommand(
        "continue",
        "Resume every process, and return at once.",
        DAP_RESPONSE,
        (MOVED, flag("--single-thread", "Resume only that thread.")),
    ),
    Subcommand(
        "step-in",
        "Begin a step into calls.",
        DAP_RESPONSE,
        (MOVED,),
        also_cases("step-in", "s", "step", *cases("step-into"), "stepin", "stepinto"),
    ),
    Subcommand("next", "Begin a step over calls.", DAP_RESPONSE, (MOVED,), ("n", *cases("step-over"), "stepover")),
    Subcommand("finish", "Begin a step out of the function.", DAP_RESPONSE, (MOVED,), (*cases("step-out"), "stepout")),
)

LOOKING = (
    Subcommand(
        "stack-trace",
        "Show the stack of a thread, or of every thread of a process.",
        "thread_id stack_frames total_frames process_id stacks",
        (
            THREAD,
            PID,
            flag("-r --raw", "Do not fold the runtime's frames."),
            flag("--force-remote-unwind", "Unwind on the device."),
            option("--unwinder cfi|fp|scs|plt|armehabi|sigreturn", Kind.WORD, "Use only this unwinder."),
        ),
        also_cases("stack-trace", "bt", "backtrace"),
    ),
    Subcommand("variables", "List a frame's locals and arguments.", "variables", IN_FRAME, ("locals",)),
    Subcommand(
        "evaluate",
        "Evaluate an expression in a frame.",
        "result type",
        (
            *IN_FRAME,
            argument("expression", Kind.EXPRESSION, "EXPR", "The expression."),
            option("--start N", Kind.INDEX, "Has no effect."),
            option("--count N", Kind.INDEX, "Has no effect."),
        ),
        ("print",),
    ),
    Subcommand(
        "console",
        "Run a command in zxdb's console.",
        "output",
        (THREAD, FRAME, argument("input", Kind.TEXT, "INPUT", "The command: all the remaining words.")),
        ("cmd", "console-command", "console_command"),
    ),
    Subcommand(
        "async-backtrace",
        "Show a process's asynchronous tasks as a tree.",
        "process_id tasks",
        (ONLY_PID,),
        also_cases("async-backtrace", "abt", "tasks", *cases("async-tasks")),
    ),
    Subcommand(
        "diagnose-hang",
        "Pause a process, say what each thread waits for, and resume it.",
        "pid dwell_ms auto_resumed summary threads async_tasks interrupt_handles channel_handles port_handles output",
        (ONLY_PID, flag("--no-auto-resume", "Leave it paused.")),
        also_cases("diagnose-hang", "hang", *cases("hang-analyze")),
        (flag("--auto-resume", "False leaves it paused."),),
    ),
)

BREAKING = (
    Subcommand(
        "break",
        "Set or delete a breakpoint.",
        "breakpoints",
        (*PLACE, CONDITION, DELETE),
        ("b", "breakpoint", *cases("set-breakpoints")),
    ),
    Subcommand(
        "watch",
        "Set or delete a watchpoint.",
        "dataId description breakpoints",
        (
            operand("name", Kind.EXPRESSION, "EXPR", "What to watch; with `--delete`, its data id."),
            THREAD,
            FRAME,
            ACCESS,
            CONDITION,
            option("--hit-condition N", Kind.WORD, "Stop from the Nth hit on."),
            DELETE,
            CLEAR,
        ),
        ("watchpoint", "data-breakpoint", *cases("set-data-breakpoints")),
    ),
    Subcommand(
        "tracepoint",
        "Set, list or delete tracepoints, which record an event and do not stop.",
        "tracepoints",
        (
            PLACE[0]._replace(help="A line, as for `break`; a function; or the id of one to delete or switch."),
            *PLACE[1:],
            option("-w --watch EXPR", Kind.WORD, "Data, in place of a line: an address, or an expression with `-t`."),
            THREAD,
            FRAME,
            ACCESS,
            option("--size N", Kind.COUNT, "How many bytes to watch."),
            option("--id N", Kind.COUNT, "Which tracepoint.", name="tracepoint_id"),
            CONDITION,
            option(
                "-e --expr --expression EXPR", Kind.WORD, "Evaluate this at a hit.", name="expressions", repeated=True
            ),
            flag("--locals", "Record the locals."),
            flag("--registers", "Record the registers."),
            flag("--backtrace", "Record the stack."),
            flag("-r --raw-backtrace", "Record the stack, unfolded."),
            option("--max-hits N", Kind.INDEX, "Switch it off after this many.", default=20),
            option("--max-frames --max-matching-frames N", Kind.COUNT, "Record this many frames.", default=10),
            flag("--list", "Only list them.", name="list_all"),
            CLEAR,
            DELETE,
            flag("--enable", "Switch it on."),
            flag("--disable", "Switch it off."),
        ),
        ("tp", "trace"),
        (
            option("--capture frame|locals|registers|backtrace", Kind.WORD, "What to record.", repeated=True),
            flag("--enabled", "Switch it on or off."),
        ),
    ),
)

SYSTEM = (
    Subcommand(
        "modules",
        "List a process's modules, and whether their symbols are loaded.",
        "pid output modules",
        (ONLY_PID, FILTER, flag("-r --reload", "Load the symbols again first.", name="force_reload")),
        ("libs", "sym-stat", "sym_stat"),
    ),
    Subcommand(
        "aspace",
        "Show a process's address space.",
        "pid output",
        (operand("address", Kind.WORD, "ADDRESS", "Only the regions around this."), ONLY_PID, FILTER),
        ("as",),
    ),
    Subcommand(
        "handles",
        "List a process's handles.",
        "pid output",
        (
            ONLY_PID,
            option("--type TEXT", Kind.WORD, "Only those whose type has this in it."),
            option("-k --koid KOID", Kind.INDEX, "Only the handle to this object, in detail."),
            flag("--detail", "Each in detail."),
        ),
        ("handle",),
    ),
    Subcommand(
        "mem-read",
        "Read memory.",
        "output address size hex_bytes u32_le u64_le rows",
        (
            argument("address", Kind.WORD, "ADDRESS", "An address, or an expression that gives one."),
            option("-s --size N", Kind.COUNT, "How many bytes.", default=64),
            ONLY_PID,
            THREAD,
            FRAME,
        ),
        also_cases("mem-read", "x"),
    ),
    Subcommand(
        "driver-list",
        "List the device's driver hosts.",
        "driver_hosts output",
        (operand("target", Kind.WORD, "FILTER", "The same as `--filter`."), FILTER),
        also_cases("driver-list", *cases("driver-hosts")),
    ),
)

TOPICS = {"Session": SESSION, "Moving": MOVING, "Looking": LOOKING, "Breaking": BREAKING, "System": SYSTEM}
SUBCOMMANDS = {each.name: each for topic in TOPICS.values() for each in topic}
HELLO = Subcommand(
    "hello", "Compare versions.", "protocol_version", (argument("version", Kind.INDEX, "N", "The client's."),)
)
# `schema` has no JSON form, and `hello` has no other.
REQUESTS = {each.name: each for each in (*SUBCOMMANDS.values(), HELLO) if each.name != "schema"}


def json_fields(subcommand: Subcommand) -> dict[str, Parameter]:
    return {each.name: each for each in (*ENVELOPE, *subcommand.parameters, *subcommand.json_only)}
