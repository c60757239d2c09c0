"""Turning a place as the user wrote it into a file and a line, and finding a function's extent in source text."""

import ast
import contextlib
import re

from zxrepl.commands.call import Call
from zxrepl.engine.breakpoints import Breakpoint
from zxrepl.engine.run import Run
from zxrepl.language.errors import Failure
from zxrepl.language.locations import parse_location

_STATEMENT = re.compile(r"\s*(if|else|for|while|switch|return|match|await|yield|print)\b")


async def find_file(call: Call, name: str | None, run: Run | None = None) -> str:
    """With no name: the selected frame's file, or else the program's."""
    if call.client.recording:
        return await _find_recorded_file(call, name)
    run = run or call.session.run
    if name is None:
        return await _current_file(call, run)
    found: str = await call.session.outside.ask("find_file", call.env, name=name, cwd=call.cwd, run=run and run.number)
    return found


async def _current_file(call: Call, run: Run | None) -> str:
    with contextlib.suppress(Failure):
        if run is call.session.run and (path := (await call.frame()).path):
            return path
    last = call.session.last_start
    if program := run.program if run else last and last.target.get("program"):
        try:
            path = await find_file(call, program, run)
            (run or call).sources.length(path)
        except Failure as failure:
            if failure.code != "not_found":  # As a module and a binary are, when sought as source.
                raise
        else:
            return path
    raise Failure("usage", "There is no current file.", "Write FILE:LINE.")


async def _find_recorded_file(call: Call, name: str | None) -> str:
    wanted = name or (await call.frame()).path or ""
    paths = [path for path in call.sources.texts if call.relative(path) == wanted]
    paths = paths or [path for path in call.sources.texts if f"/{path}".endswith("/" + wanted.removeprefix("./"))]
    if len(paths) == 1:
        return paths[0]
    listed = ", ".join(map(call.relative, paths or call.sources.texts)) or "none"
    if paths:
        raise Failure("ambiguous", f"{len(paths)} files end in {wanted}: {listed}.", "Give more of the path.")
    raise Failure("not_captured", f"The source of {wanted} was not recorded.", f"The recorded sources: {listed}.")


async def breakpoint_at(call: Call, text: str, run: Run | None = None) -> Breakpoint:
    """A breakpoint that is not yet the session's. `run` is one that is about to be."""
    location = parse_location(text)
    if location.line is None:
        return Breakpoint(function=location.function)
    path = await find_file(call, location.file, run)
    check_line(call, path, location.line, (run or call).sources.length(path))
    for each in call.session.breakpoints.listed():
        # One file must go by one name, or a debugger would replace the breakpoints of one name with the other's.
        if each.path and call.sources.is_same_file(each.path, path):
            path = each.path
    return Breakpoint(path, location.line)


def check_line(call: Call, path: str, line: int, length: int) -> None:
    if line > length:
        raise Failure("not_found", f"{call.relative(path)} has no line {line}: it ends at line {length}.")


def definition_lines(lines: list[str], function: str) -> list[int]:
    """The lines that look like a definition of `function`, in any language."""
    name = re.split(r"\.|::", re.sub(r"\([^*].*|\(\)|<.*>|::h[0-9a-f]{16}", "", function))[-1]
    header = re.compile(
        rf"(?:\b(?:def|fn|func|function)\b[^=]*|^[^=(]*)(?<![\w.]){re.escape(name)}\s*(?:[(<\[]|=.*(?:=>|function))"
    )
    return [
        number
        for number, line in enumerate(lines, 1)
        if name and name in line and header.search(line) and not _STATEMENT.match(line) and _opens_block(lines, number)
    ]


def _opens_block(lines: list[str], number: int) -> bool:
    line, following = lines[number - 1].rstrip(), "".join(lines[number : number + 1]).strip()
    return (
        bool(re.search(r"\b(def|fn|func|function)\b", line)) or line.endswith(("{", ",")) or following.startswith("{")
    )


def function_extent(path: str, lines: list[str], function: str, line: int) -> tuple[int, int]:
    """The first and last line of the function that holds `line`; or of the file, if none can be made out."""
    if path.endswith(".py"):
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            extents = [
                (min([node.lineno, *(each.lineno for each in node.decorator_list)]), node.end_lineno or line)
                for node in ast.walk(ast.parse("\n".join(lines)))
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and function != "<module>"
            ]
            return max((each for each in extents if each[0] <= line <= each[1]), default=(1, len(lines)))
    first = max((number for number in definition_lines(lines, function) if number <= line), default=None)
    if first is None:
        return 1, len(lines)
    margin = _indentation(lines[first - 1])
    for number, text in enumerate(lines[line - 1 :], line):
        if _indentation(text) <= margin and re.match(r"\s*(\}|end\b)", text):
            return first, number
    return first, len(lines)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
