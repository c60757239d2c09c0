"""The `zxrepl-fx` command."""

import sys
import textwrap

from zxrepl.bridges.fx import table


def run() -> None:
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        sys.stdout = sys.stderr  # Or Python would complain of the pipe as it exits.
        status = 141
    sys.exit(status)


def main(argv: list[str]) -> int:
    first = next((index for index, word in enumerate(argv) if not word.startswith("-")), None)
    if first is not None and argv[first] == "cli":
        from zxrepl.bridges.fx import cli

        return cli.main(argv[:first] + argv[first + 1 :])
    if argv[:1] in (["-h"], ["--help"]):
        paragraphs = [table.SUMMARY, *table.DETAILS, "`zxrepl-fx cli --help` lists the commands."]
        print(f"Usage: {table.SYNOPSIS}", *(textwrap.fill(each, 100) for each in paragraphs), sep="\n\n")
        return 0
    from zxrepl.bridges.fx.tools import debug_interactively

    return debug_interactively(argv)
