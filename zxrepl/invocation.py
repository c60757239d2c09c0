"""The parts of the command line that a plain one-shot call never needs: help, command files and PROGRAM."""

import contextlib
import os
import shlex
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from zxrepl import __version__
from zxrepl.client import Paths, Unreachable, check_private
from zxrepl.language import help, textfiles
from zxrepl.language.errors import Failure
from zxrepl.language.options import usage
from zxrepl.language.parser import parse_line
from zxrepl.language.wire import encode, to_json

if TYPE_CHECKING:
    from zxrepl.cli import Options, Show


def answers_by_itself(options: "Options") -> bool:
    """Print what `--help` and its like ask for, if any of them is given."""
    if options.lacks_value:
        raise Failure("usage", f"{options.lacks_value} needs a value.", "`zxrepl --help` lists the options.")
    if options.switches & {"--help", "-h"}:
        print(usage())
    elif "--version" in options.switches:
        print(f"zxrepl {__version__}")
    elif "--man" in options.switches:
        from zxrepl.manual.man import man_page

        print(man_page(), end="")
    elif "--completion" in options.values:
        from zxrepl.manual.completions import completion_script

        print(completion_script(options.values["--completion"]), end="")
    elif options.launch == ["skill"] and not options.scripts:
        print(to_json(help.answer(parse_line("skill"))) if "--json" in options.switches else help.skill().rstrip())
    else:
        return False
    return True


def launch_line(options: "Options") -> str | None:
    """The command that PROGRAM stands for. It is checked here, so that a mistyped option starts nothing."""
    if not options.launch:
        return None
    line = f"launch --stop-on-entry {shlex.join(options.launch)}"
    try:
        parse_line(line)
    except Failure as failure:
        message = failure.message.replace("`launch` has", "zxrepl has")
        raise Failure(
            failure.code, message, f"{failure.hint or ''} `zxrepl --help` lists the options.".strip()
        ) from None
    return line


def replay(options: "Options", show: "Show") -> str:
    """Replay the file, and return the command that opens it."""
    from zxrepl.replay.replaying import replay

    if options.launch:
        raise Failure("usage", f"`--replay` runs no program, so it has no use for {options.launch[0]!r:.80}.")
    path = options.values["--replay"]

    def show_with_line(line: str, reply: dict[str, Any]) -> None:
        if "--json" not in options.switches:
            from zxrepl.render.text import visible

            print(f"> {visible(line)}", flush=True)
        show(line, encode(reply))

    replay(path, show_with_line)
    return f"reproducer open -- {shlex.quote(path)}"


def lines_of(options: "Options", first: str | None) -> Iterator[str]:
    """Every file is read before the first command runs; standard input is read as it comes."""
    scripts = options.scripts or [("-x", "-")]
    sources = [[value] if kind == "-c" else _command_file(value) for kind, value in scripts]
    yield from filter(None, [first])
    for source in sources:
        yield from source


def _command_file(path: str) -> Iterator[str]:
    if path == "-":
        decoded = (textfiles.decode(line, "Standard input", number) for number, line in enumerate(sys.stdin.buffer, 1))
        return textfiles.command_lines(decoded)
    return textfiles.command_lines(textfiles.read_text(path).split("\n"))


def with_piped_input(options: "Options", launch: str | None) -> str | None:
    """The launch line, with what is piped to us as the program's input. That is kept, so `restart` reads it too."""
    mode = os.fstat(0).st_mode
    if not launch or not (stat.S_ISFIFO(mode) or stat.S_ISREG(mode)):
        return launch
    paths = Paths(options.session)
    try:
        check_private(paths.directory)
    except Unreachable as unreachable:
        raise Failure("permission", str(unreachable)) from None
    with tempfile.NamedTemporaryFile(dir=paths.directory, delete=False) as spool:
        shutil.copyfileobj(sys.stdin.buffer, spool)
    os.replace(spool.name, paths.input)
    return launch.replace("launch", f"launch --stdin {shlex.quote(paths.input)}", 1)


def take_terminal() -> bool:
    """Make the terminal our standard input, if it is not that already. Returns whether there is one."""
    if not os.isatty(0) and os.isatty(1):
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.ttyname(1), os.O_RDWR), 0)
            sys.stdin = open(0, closefd=False)  # noqa: SIM115
    return os.isatty(0)
