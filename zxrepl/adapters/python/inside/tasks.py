"""asyncio's tasks, as a tree of who waits for whom."""

from __future__ import annotations

import sys
from typing import Any, Callable

from .frames import Stack, outwards

_DEEPEST = 20  # A longer chain goes on as a tree of its own.


def task_tree(describe: Callable[[Stack], Any]) -> list[dict[str, Any]]:
    asyncio = sys.modules.get("asyncio")
    if asyncio is None:
        return []
    running = [list(outwards(top)) for top in sys._current_frames().values()]
    owners = (
        frame.f_locals.get("self") for stack in running for frame in stack if frame.f_code.co_name == "run_forever"
    )
    loops = {id(owner): owner for owner in owners if isinstance(owner, asyncio.AbstractEventLoop)}
    tasks = [task for loop in loops.values() for task in asyncio.all_tasks(loop)]
    tasks.sort(key=_order)
    stacks = {task: _stack(task, running) for task in tasks}
    awaited = {task: _awaited(task, stacks[task]) & stacks.keys() for task in tasks}
    shown = set()

    def node(task: Any, depth: int = 0) -> dict[str, Any]:
        shown.add(task)
        awaits = sorted(awaited[task], key=_order) if depth < _DEEPEST else []
        children = [node(child, depth + 1) for child in awaits if child not in shown]
        return {"name": task.get_name(), "frames": describe(stacks[task]), "children": children}

    # Tasks that wait for each other in a ring have no root, so every task gets its turn.
    everyones = set().union(*awaited.values())
    return [node(task) for task in sorted(tasks, key=lambda task: task in everyones) if task not in shown]


def _order(task: Any) -> tuple[int, str]:
    """Those that asyncio has numbered, the main one first; then those with names of their own."""
    number = task.get_name().partition("Task-")[2]
    return int(number) if number.isdecimal() else sys.maxsize, task.get_name()


def _stack(task: Any, running: list[list[Any]]) -> Stack:
    frames = []
    coroutine = task.get_coro()
    while (frame := getattr(coroutine, "cr_frame", None) or getattr(coroutine, "gi_frame", None)) is not None:
        frames.append(frame)
        coroutine = getattr(coroutine, "cr_await", None) or getattr(coroutine, "gi_yieldfrom", None)
    frames.reverse()
    for stack in running:
        if frames and frames[-1] in stack:
            frames = stack[: stack.index(frames[-1]) + 1]
    return [(frame, frame.f_lineno) for frame in frames]


def _awaited(task: Any, stack: Stack) -> set[Any]:
    """The futures behind a plain `await`, `gather`, `wait`, `wait_for` or a task group."""
    waiter = getattr(task, "_fut_waiter", None)
    futures = {waiter, *getattr(waiter, "_children", ())}
    for frame, _ in stack:
        if frame.f_globals.get("__name__") in ("asyncio.tasks", "asyncio.taskgroups"):
            variables = frame.f_locals
            futures.update([variables.get("fut")], getattr(variables.get("self"), "_tasks", ()))
            futures.update(variables["fs"] if isinstance(variables.get("fs"), set) else ())
    return futures - {None}
