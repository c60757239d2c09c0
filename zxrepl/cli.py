"""The `zxrepl` command: read the options, and choose a front end.

`argparse` alone would take longer than a whole one-shot call, so the options are read by hand, and everything that
such a call does not need is imported where it is used.
"""

import os
import sys

from zxrepl import oneshot
from zxrepl.client import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Show = Callable[[str, bytes], None]

SWITCHES = ("--json", "--keep-going", "--capture", "--mcp", "--dap", "--man", "--version", "--help", "-h")
TAKE_A_VALUE = ("-c", "-x", "-s", "--session", "--replay", "--completion")


class Options:
    def __init__(self, argv: list[str]) -> None:
        self.switches: set[str] = set()
        self.values: dict[str, str] = {}
        self.scripts: list[tuple[str, str]] = []  # each -c and -x, in order
        self.launch: list[str] = []  # PROGRAM, its arguments, and the options of `launch`
        self.lacks_value: str | None = None
        words = iter(argv)
        for word in words:
            name, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
            if word in SWITCHES:
                self.switches.add(word)
            elif name in TAKE_A_VALUE:
                given = value if equals else next(words, None)
                if given is None:
                    self.lacks_value = name
                elif name in ("-c", "-x"):
                    self.scripts.append((name, given))
                else:
                    self.values["--session" if name == "-s" else name] = given
            else:
                self.launch.append(word)
                if name in ("--", "-m", "--module"):
                    self.launch += words

    @property
    def session(self) -> str | None:
        return self.values.get("--session")


def run() -> None:
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    os._exit(status)  # Tearing the interpreter down would take as long as the call itself.


def main(argv: list[str]) -> int:
    options = Options(argv)
    only_lines = options.scripts and all(kind == "-c" for kind, _ in options.scripts)
    is_plain = not (options.launch or options.lacks_value or options.values.keys() - {"--session"})
    if only_lines and is_plain and options.switches == {"--json"}:
        return _run_lines(options, [line for _, line in options.scripts], oneshot.write_json)
    from zxrepl.language.errors import Failure
    from zxrepl.language.wire import encode

    show = oneshot.write_json if "--json" in options.switches else _show_as_text
    try:
        return _choose_front_end(options, show)
    except Failure as failure:
        show("", encode(failure.reply()))
        return oneshot.exit_status(encode(failure.reply()))


def _run_lines(options: Options, lines: "Iterator[str] | list[str]", show: "Show") -> int:
    extra = ',"capture":true' if "--capture" in options.switches else ""
    return oneshot.run_lines(Connection(options.session), lines, show, "--keep-going" in options.switches, extra)


def _choose_front_end(options: Options, show: "Show") -> int:
    from zxrepl import invocation

    if invocation.answers_by_itself(options):
        return 0
    if "--mcp" in options.switches:
        from zxrepl.bridges import mcp_server

        return mcp_server.main(options.session)
    if "--dap" in options.switches:
        from zxrepl.bridges import editor

        return editor.main(options.session)
    if "--replay" in options.values:
        return _replay(options, show)
    first = invocation.launch_line(options)
    if options.scripts or not (first or os.isatty(0)) or ("--json" in options.switches and not first):
        return _run_lines(options, invocation.lines_of(options, first), show)
    first = invocation.with_piped_input(options, first)
    if first and ("--json" in options.switches or not invocation.take_terminal()):
        return _run_lines(options, [first], show)
    from zxrepl.repl.main import main as repl

    return repl(options.session, first, capture="--capture" in options.switches)


def _replay(options: Options, show: "Show") -> int:
    from zxrepl import invocation

    opening = invocation.replay(options, show)
    if options.scripts:
        return _run_lines(options, invocation.lines_of(options, opening), show)
    if "--json" in options.switches or not (os.isatty(0) and os.isatty(1)):
        return 0
    from zxrepl.repl.main import main as repl

    return repl(options.session, opening, capture=False)


def _show_as_text(line: str, reply: bytes) -> None:
    from zxrepl.render.oneshot import show

    show(line, reply)
