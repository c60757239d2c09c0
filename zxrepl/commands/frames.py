"""Threads, stacks, tasks and the selection."""

import contextlib
import itertools
from dataclasses import replace
from typing import cast

from zxrepl.commands.budget import clip, cut, page
from zxrepl.commands.call import Call, handles
from zxrepl.commands.report import stop_report
from zxrepl.dap.framing import Json
from zxrepl.engine.inspector import frame_from
from zxrepl.engine.processes import Thread
from zxrepl.engine.stops import Frame
from zxrepl.language import limits, replies
from zxrepl.language.errors import Failure

_MERGED_IDS = 256


@handles("context")
async def context(call: Call) -> replies.RunReport:
    inspector, thread = call.inspector(), call.thread()
    frame = await call.frame() if (await inspector.stack(thread)).frames else None
    return await stop_report(call, inspector, frame, whole=True)


async def _fresh_threads(call: Call) -> list[Thread]:
    if not call.is_in_past:
        run = call.run()
        for process in [call.process()] if call.invocation.process else run.live_processes():
            if process.state != "starting":
                await run.refresh_threads(process)
        if run.stop:
            run.stop.note_threads(run.threads())
    return [each for each in call.threads() if call.invocation.process in (None, each.process.number)]


def _scope(call: Call) -> str:
    return f" --process {call.invocation.process}" if call.invocation.process else ""


@handles("threads")
async def threads(call: Call, start: int) -> replies.Threads:
    listed, found = [], await _fresh_threads(call)
    names_process = call.inspector().stop.names_process if call.is_in_past else call.run().has_had_children
    for thread in found[start:]:
        described: replies.Thread = {"id": thread.id, "name": thread.name, "state": call.state_of(thread)}
        if names_process:
            described["process"] = thread.process.id
        described["native_id"] = thread.native_id
        listed.append(described)
    selected: Json = {}
    with contextlib.suppress(Failure):
        selected["selected"] = replace(call, invocation=call.invocation._replace(process=None)).thread().id
    return page(
        lambda some: cast(replies.Threads, {"threads": some, **selected}),
        listed,
        call.budget,
        lambda count: f"threads{_scope(call)} --start {start + count}",
    )


def _selection(call: Call, frame: Frame) -> replies.Selection:
    call.select(frame)
    process = {"process": frame.thread.process.id} if call.inspector().stop.names_process else {}
    code = call.sources.line(frame.path, frame.line)
    shown = {"code": clip(code.strip(), limits.SOURCE_LINE_CHARS)} if code else {}
    return cast(
        replies.Selection, {**process, "thread": frame.thread.id, "frame": frame.index, **call.place(frame), **shown}
    )


@handles("process")
@handles("thread")
@handles("frame")
async def select(call: Call, number: int | None) -> replies.Selection:
    if number is not None:
        call.invocation = call.invocation._replace(**{call.invocation.command.name: number})  # type: ignore[arg-type]
    frame = await call.frame()
    if call.invocation.command.name == "process":
        return {"process": frame.thread.process.id, **_selection(call, frame)}
    return _selection(call, frame)


@handles("up")
@handles("down")
async def climb(call: Call, levels: int) -> replies.Selection:
    frame, upwards = await call.frame(), call.invocation.command.name == "up"
    frames = (await call.inspector().stack(frame.thread, frame.index + 1 + levels * upwards)).frames
    index = min(frame.index + levels, len(frames) - 1) if upwards else max(frame.index - levels, 0)
    if index == frame.index:
        raise Failure("not_found", f"Frame {index} is the {'outermost' if upwards else 'innermost'} one.")
    return _selection(call, frames[index])


def _describe(call: Call, frame: Frame) -> replies.Frame:
    return cast(
        replies.Frame, {"index": frame.index, **call.place(frame), **({} if frame.is_own else {"library": True})}
    )


def _describe_all(call: Call, frames: list[Frame], raw: bool) -> list[replies.Frame]:
    """Adjacent library frames that the debugger labels alike are one entry, unless `raw`."""
    described = []
    for origin, group in itertools.groupby(frames, lambda frame: None if raw or frame.is_own else frame.origin):
        alike = [_describe(call, frame) for frame in group]
        if origin and len(alike) > 1:
            alike[0]["folded"], alike[0]["origin"] = len(alike), origin
            del alike[1:]
        described += alike
    return described


def _frames_in(entries: list[replies.Frame]) -> int:
    return sum(entry.get("folded", 1) for entry in entries)


@handles("stack")
@handles("backtrace")
async def stack(
    call: Call,
    levels: int,
    start: int,
    every_thread: bool,
    raw: bool,
    thread_id: int | None = None,
    depth: int | None = None,
) -> replies.Stack:
    inspector, levels = call.inspector(), levels if depth is None else depth
    if every_thread:
        return await _merged_stacks(call, levels, start, raw)
    thread = call.find_thread(thread_id) if thread_id else call.thread()
    end = start + (levels or call.budget)
    found = await inspector.stack(thread, end + 1)
    frames = _describe_all(call, found.frames[start:end], raw)
    is_short = call.is_in_past and len(found.frames) != found.total and len(found.frames) <= end
    if is_short:
        await inspector.frame(thread, start)

    def build(some: list[replies.Frame]) -> replies.Stack:
        reply: replies.Stack = {"thread": thread.id, "frames": some}
        if found.total and _frames_in(some) < found.total:
            reply["total"] = found.total
        if is_short:
            reply["note"] = f"Frames from {len(found.frames)} on were not recorded."
        return reply

    manner = ("" if levels == limits.STACK_FRAMES else f" --levels {levels}") + " --raw" * raw
    goes_on = len(found.frames) > end
    return page(
        build,
        frames,
        call.budget,
        lambda count: f"stack {thread.id} --start {start + _frames_in(frames[:count])}{manner}",
        goes_on=goes_on,
    )


async def _alike(call: Call, levels: int) -> list[list[Thread]]:
    """The halted threads. Those that their debugger knows to have equal stacks are together, so one speaks for all."""
    halted = [thread for thread in await _fresh_threads(call) if call.state_of(thread) != "running"]
    groups: list[list[Thread]] = []
    for process, some in itertools.groupby(halted, lambda thread: thread.process):
        by_id = {thread.native_id: thread for thread in some}
        if process.offers("supportsGroupingStacks") and not call.is_in_past:
            asked = {"threadIds": list(by_id), "levels": levels}
            body = await process.request("zxrepl.alike", asked, limits.START_SECONDS)
            groups += [[by_id[native_id] for native_id in group] for group in body["groups"]]
        else:
            groups += [[thread] for thread in by_id.values()]
    return groups


async def _merged_stacks(call: Call, levels: int, start: int, raw: bool) -> replies.Stack:
    inspector = call.inspector()
    groups: dict[object, tuple[list[Thread], list[Frame]]] = {}
    unseen = 0
    for alike in await _alike(call, levels):
        try:
            frames = (await inspector.stack(alike[0], levels + 1 if levels else None)).frames
        except Failure as failure:
            if failure.code not in ("adapter", "not_captured"):
                raise
            frames = []  # It has ended since it was listed, or nobody looked at it then.
            unseen += failure.code == "not_captured"
        key = call.state_of(alike[0]), *((each.function, each.path, each.line) for each in frames[: levels or None])
        groups.setdefault(key, ([], frames))[0].extend(alike)
    stacks, more = [], None
    for members, frames in list(groups.values())[start:]:
        merged: Json = {"thread_ids": sorted(each.id for each in members)[:_MERGED_IDS]}
        merged |= {"count": len(members)} if len(members) > 1 else {"name": members[0].name}
        merged |= {"blocked": True} if call.state_of(members[0]) == "blocked" else {}
        stacks.append({**merged, "frames": _describe_all(call, frames[: levels or None], raw)})
        if 0 < levels < len(frames):
            stacks[-1] = cut(stacks[-1], f"stack {members[0].id} --start {levels}" + " --raw" * raw)
            more = more if more not in (None, "threads") else stacks[-1]["more"]
        elif len(members) > _MERGED_IDS:
            more = more or "threads"

    notes = [f"The stacks of {unseen} threads were not recorded."] if unseen else []
    running = dict.fromkeys(each.process.id for each in call.threads() if call.state_of(each) == "running")
    if running and not call.invocation.process:
        notes.append(f"Left out, as running: {', '.join(running)}.")

    def build(some: list[replies.MergedStack]) -> replies.Stack:
        reply: replies.Stack = {"stacks": some}
        if notes:
            reply["note"] = " ".join(notes)
        return cut(reply, more) if more else reply

    again = f"stack --all{_scope(call)} --levels {levels}" + " --raw" * raw
    return page(build, stacks, call.budget, lambda count: f"{again} --start {start + count}")


@handles("async-backtrace")
async def async_backtrace(call: Call) -> replies.Tasks:
    call.live()
    thread = call.thread()
    thread.process.require("supportsAsyncTasks", "list asynchronous tasks", "`stack --all` shows every thread.")

    def describe(tasks: list[Json]) -> list[replies.Task]:
        """Siblings that wait at the same place, for the same things, are one entry."""
        merged: dict[str, replies.Task] = {}
        for task in tasks:
            frames = [frame_from(thread, index, each) for index, each in enumerate(task.get("frames", []))]
            own = next((each for each in frames if each.is_own), frames[0] if frames else None)
            where: Json = dict(call.place(own)) if own else {}
            if own and own.index:
                where["awaits"] = [each.function for each in reversed(frames[: own.index])]
            if task.get("children"):
                where["children"] = describe(task["children"])
            key = repr(where) if own else task["name"]
            if key in merged:
                merged[key]["count"] = merged[key].get("count", 1) + 1
            else:
                merged[key] = cast(replies.Task, {"name": task["name"], **where})
        return list(merged.values())

    return {"tasks": describe((await thread.process.request("zxrepl.tasks", {"threadId": thread.native_id}))["tasks"])}
