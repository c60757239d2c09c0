"""Showing source."""

import contextlib
import shlex
from typing import cast

from zxrepl.commands.budget import clip, cut, page
from zxrepl.commands.call import Call, handles
from zxrepl.commands.places import check_line, definition_lines, find_file, function_extent
from zxrepl.dap.framing import Json
from zxrepl.engine.stops import Frame
from zxrepl.language import limits, replies
from zxrepl.language.errors import Failure
from zxrepl.language.locations import parse_location


@handles("list")
async def list_(call: Call, location: str | None, count: int, start: int | None) -> replies.Listing:
    if location is None:
        path, line = _source_of(await call.frame())
        first = line - count // 2
    elif (place := parse_location(location, whole_file=True)).function:
        path, line = await _find_function(call, place.function)
        first = line
    else:
        path, line = await find_file(call, place.file), place.line or 1
        first = line - count // 2
    check_line(call, path, start or line, max(len(call.sources.lines(path)), 1))
    first = start or max(first, 1)
    return await _listing(call, path, first, first + count - 1)


@handles("ll")
async def list_function(call: Call) -> replies.Listing:
    frame = await call.frame()
    path, line = _source_of(frame)
    return await _listing(call, path, *function_extent(path, call.sources.lines(path), frame.function, line))


def _source_of(frame: Frame) -> tuple[str, int]:
    if not (frame.path and frame.line):
        raise Failure("not_found", f"{frame.function} has no source.", "Try `up`, or `disassemble`.")
    return frame.path, frame.line


async def _find_function(call: Call, name: str) -> tuple[str, int]:
    files = [each.path for each in call.session.breakpoints.listed()]
    with contextlib.suppress(Failure):
        files.insert(0, await find_file(call, None))
        frame = await call.frame()
        files += [each.path for each in (await call.inspector().stack(frame.thread)).frames if each.is_own]
        if frame.thread.process.offers("supportsFindingFunctions") and not call.is_in_past:
            found = await frame.thread.process.request("zxrepl.function", {"name": name, "frameId": frame.native_id})
            return found["path"], found["line"]
    for path in filter(None, dict.fromkeys(files)):
        with contextlib.suppress(Failure):
            for line in definition_lines(call.sources.lines(path), name):
                return path, line
    raise Failure(
        "not_found", f"No function {name} was found.", "Give FILE:LINE or LINE, and `--count N` for more lines."
    )


async def _listing(call: Call, path: str, first: int, last: int) -> replies.Listing:
    sources = call.sources
    lines = sources.lines(path)[first - 1 : last]
    marks: Json = {}
    with contextlib.suppress(Failure):
        frame = await call.frame()
        if frame.line and sources.is_same_file(frame.path, path):
            marks["line"] = frame.line
    here = [each for each in call.session.breakpoints.listed() if each.enabled and first <= (each.line or 0) <= last]
    if marked := {each.line or 0 for each in here if sources.is_same_file(each.path or each.bound_path, path)}:
        marks["breakpoints"] = sorted(marked)
    chars = max(limits.SOURCE_LINE_CHARS, call.budget // 2 if first == last else 0)

    def again(start: int, count: int) -> str:
        return f"list {shlex.quote(f'{call.relative(path)}:{start}')} --start {start} --count {count}"

    def build(some: list[str]) -> replies.Listing:
        texts = [clip(line, chars) for line in some]
        reply = cast(replies.Listing, {"file": call.relative(path), "start": first, "lines": texts, **marks})
        long = next((first + index for index, line in enumerate(some) if len(line) > chars), None)
        return cut(reply, f"{again(long, 1)} --max-bytes {8 * len(some[long - first]) + 1024}") if long else reply

    return page(build, lines, call.budget, lambda count: again(first + count, len(lines) - count))
