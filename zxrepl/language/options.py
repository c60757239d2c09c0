"""The options of the `zxrepl` command itself, for its help, its manual page and shell completion."""

import textwrap

from zxrepl.language.spec import Kind, flag, option

SYNOPSIS = "zxrepl [OPTION...] [PROGRAM [ARG...]] [-- ARG...]"
SUMMARY = "One debugger front end for people and for AI agents."
OPTIONS = (
    option("-c LINE", Kind.COMMAND, "Run a command and exit. Several stop at the first failure.", repeated=True),
    option("-x FILE", Kind.PATH, "Run the commands in a file, one a line; - is standard input.", repeated=True),
    flag("--keep-going", "Run on after a failed command."),
    flag("--json", "Print one line of JSON for each command, failures too, and nothing else."),
    option("-s --session NAME", Kind.WORD, "Which session. Else $ZXREPL_SESSION; else one per git work tree."),
    flag("--capture", "Record every frame's variables at each stop."),
    option("--replay FILE", Kind.REPRODUCER, "Run a reproducer's commands again, against its recording."),
    flag("--mcp", "Serve the Model Context Protocol on standard input and output."),
    flag("--dap", "Be an editor's debug adapter, on standard input and output."),
    option("--completion SHELL", Kind.WORD, "Print the completion script for bash, zsh or fish."),
    flag("--man", "Print the manual page."),
    flag("--version", "Print the version."),
    flag("-h --help", "Print this help."),
)
EXAMPLES = {
    "zxrepl orders.py": "A prompt, stopped at the first line.",
    "zxrepl --json -c 'launch orders.py -b orders.py:26'": "Run to a line; report in JSON.",
    "zxrepl --json -c 'stack 1' -c 'print subtotal'": "The same session, still there.",
    "zxrepl -c help": "The commands.",
}
DETAILS = (
    "With no -c or -x it is a prompt, and piped input is read as commands. PROGRAM stands for a first command "
    "`launch --stop-on-entry PROGRAM ARG...`, so the options of `launch` work here too, and piped input is then the "
    "program's. Exit status: 0 success, 1 a command failed, 2 a usage error or an unknown command."
)


def usage() -> str:
    examples = [f"  {line:<53}{meaning}" for line, meaning in EXAMPLES.items()]
    options = [f"  {each.spelling:<22}{each.help}" for each in OPTIONS]
    return "\n".join([f"Usage: {SYNOPSIS}", SUMMARY, "", *examples, "", *options, "", textwrap.fill(DETAILS, 100)])
