"""Commands that start, move and end the program."""

from zxrepl.language import limits
from zxrepl.language.replies import Reply, RunReport, TraceReport
from zxrepl.language.spec import Command, Effect, Kind, Parameter, argument, flag, option

TIMEOUT = option(
    "--timeout S",
    Kind.SECONDS,
    "Report `running` after this long; 0 returns at once, `inf` never.",
    default=limits.WAIT_SECONDS,
)
WAITING = (TIMEOUT, option("--until-output REGEX", Kind.REGEX, "Report `running` once the output matches."))
ADAPTER = option("--adapter NAME", Kind.ADAPTER, "Use this debugger.")
STARTING_OPTIONS = (
    option(
        "-b --break LOC", Kind.LOCATION, "Set a breakpoint: `LOC` or `'LOC if COND'`.", name="breaks", repeated=True
    ),
    ADAPTER,
    option("--set KEY=JSON", Kind.PAIR, "Pass a raw argument to the debugger.", name="settings", repeated=True),
    flag("--replace", "End the live program, if there is one."),
    *WAITING,
)
NO_STOP = flag("--no-stop", "Leave the program running.")
SINGLE_THREAD = flag("--single-thread", "Keep the other threads stopped.")
TIMES = argument("times", Kind.COUNT, "N", "How many steps to take.", required=False)
STEPPING = (
    TIMES,
    SINGLE_THREAD,
    TIMEOUT,
    option("--until COND", Kind.EXPRESSION, "Step on until this is true."),
    option("--until-changed EXPR", Kind.EXPRESSION, "Step on until this has another value."),
)


def moving(
    name: str,
    summary: str,
    example: str,
    *parameters: Parameter,
    aliases: tuple[str, ...] = (),
    details: str = "",
    scoped: bool = True,
    reply: type = RunReport,
) -> Command:
    return Command(name, summary, Effect.MOVES, reply, example, parameters, aliases, details, scoped, queues=False)


STARTING = (
    moving(
        "launch",
        "Start a program under its debugger.",
        "launch orders.py -b orders.py:26",
        argument("program", Kind.PATH, "PROGRAM", "A script, a source file or an executable.", required=False),
        argument("args", Kind.WORD, "ARG", "The program's arguments.", required=False, repeated=True),
        option("-m --module MODULE", Kind.WORD, "Run a Python module; all that follows is its.", ends_options=True),
        flag("--stop-on-entry", "Stop at the first line, or at `main`."),
        option("--cwd DIR", Kind.DIRECTORY, "Run in this directory."),
        option("--env K=V", Kind.PAIR, "Set an environment variable.", name="variables", repeated=True),
        option("--python EXE", Kind.PATH, "Run on this Python."),
        option("--stdin FILE", Kind.PATH, "Read standard input from this file."),
        flag("--no-tty", "Give the program pipes, not a terminal."),
        option("--core FILE", Kind.PATH, "Open a core dump of PROGRAM."),
        option(
            "--config NAME", Kind.WORD, "Use this configuration of .vscode/launch.json; PROGRAM is then its ${file}."
        ),
        option("--class-path PATH", Kind.PATH, "Java: where the main class that PROGRAM names is."),
        flag("--test", "Go: debug the package's tests."),
        flag("--capture", "Record every frame's variables at each stop."),
        *STARTING_OPTIONS,
        details="The debugger is picked from the file. The program gets your directory, environment and virtualenv. "
        "Options may follow PROGRAM; put `--` before any of the program's own.",
        scoped=False,
    ),
    moving(
        "run",
        "Start the last program again, or go on from its entry stop.",
        "run",
        *WAITING,
        aliases=("r",),
        scoped=False,
    ),
    moving(
        "restart",
        "End the program and start it again.",
        "restart",
        *WAITING,
        details="Breakpoints and displays stay. If the new program cannot start, the old one is left as it was.",
        scoped=False,
    ),
    moving(
        "attach",
        "Attach to a running process, or to a debug stub.",
        "attach 4242",
        argument(
            "to", Kind.WORD, "PID|NAME|HOST:PORT", "A process, a stub's address, or a zxdb filter.", required=False
        ),
        option("--program FILE", Kind.PATH, "The executable, where the stub does not name it."),
        NO_STOP,
        flag("--weak", "zxdb: load no symbols until the process faults."),
        flag("--recursive", "zxdb: attach to child components too."),
        flag("--exact", "zxdb: match the whole name."),
        flag("--job-only", "zxdb: attach to the job, not to its processes."),
        *STARTING_OPTIONS,
        details="A stub is `debugpy --listen`, gdbserver, lldb-server, `node --inspect`, headless Delve or a JDWP "
        "port; give `--adapter` for any but the first. Only `kill` ends a process that was attached to.",
        scoped=False,
    ),
    moving(
        "connect",
        "Join a running DAP server.",
        "connect 127.0.0.1:4711",
        argument("address", Kind.WORD, "HOST:PORT", "Where it listens.", required=False, default="127.0.0.1:15678"),
        *STARTING_OPTIONS,
        details="It is sent `attach` with the arguments from `--set`, or `launch` after `--set request=launch`.",
        scoped=False,
    ),
    moving("detach", "Let the program go on without the debugger.", "detach"),
    moving("kill", "End the program.", "kill", aliases=("terminate",)),
    Command(
        "shutdown",
        "End the session and its daemon.",
        Effect.HOST,
        Reply,
        "shutdown",
        details="A launched program ends; one that was attached to goes on.",
    ),
)

MOVING = (
    moving(
        "continue",
        "Run until something stops the program.",
        "continue --timeout 60",
        SINGLE_THREAD,
        *WAITING,
        aliases=("c", "cont"),
    ),
    moving(
        "next",
        "Run to the next line, over calls.",
        "next --until subtotal > 40",
        *STEPPING,
        aliases=("n", "stepOver"),
        details="A step that stays in its frame reports the locals whose text has `changed`. Those too long to "
        "compare whole are named in `unchecked`.",
    ),
    moving(
        "step",
        "Run to the next line, into calls.",
        "step --until-changed subtotal",
        *STEPPING,
        flag("--libraries", "Step into library code too."),
        aliases=("s", "stepInto", "stepIn", "step-in"),
        details="From your own code it stays in your own code. From a library's it goes anywhere.",
    ),
    moving(
        "finish",
        "Run until the selected frame returns.",
        "finish",
        SINGLE_THREAD,
        TIMEOUT,
        aliases=("fin", "fi", "stepOut", "stepout", "so"),
    ),
    moving(
        "until",
        "Run to a place, or to whatever stops the program first.",
        "until 28",
        argument("location", Kind.LOCATION, "LOC", "FILE:LINE, LINE or a function."),
        TIMEOUT,
        aliases=("unt",),
    ),
    moving(
        "trace",
        "Run on, and tabulate expressions each time a place is passed.",
        "trace orders.py:17 item.sku, rate, net",
        argument("location", Kind.LOCATION, "LOC", "FILE:LINE, LINE or a function.", required=False),
        argument("expressions", Kind.EXPRESSION, "EXPRS", "Expressions, with commas between.", required=False),
        option("--hits N", Kind.COUNT, "Stop at this hit.", default=20),
        flag("--restart", "Start the program afresh first."),
        option("--start N", Kind.INDEX, "Only show the last table again, from this row."),
        TIMEOUT,
        details="An expression that fails at a hit gives a cell that says so.",
        reply=TraceReport,
    ),
    moving("pause", "Stop the program where it is.", "pause", TIMEOUT, aliases=("interrupt",)),
    moving("wait", "Wait for the program to stop or exit.", "wait --until-output Listening", *WAITING, scoped=False),
)
