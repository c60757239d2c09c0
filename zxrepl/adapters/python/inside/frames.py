"""Stacks as the user should see them, and running code in a frame."""

from __future__ import annotations

import ast
import ctypes
import inspect
import opcode
import os
import sys
import textwrap
import types
from types import FrameType
from typing import Any, Iterator, List, Tuple

from .values import is_special

Stack = List[Tuple[FrameType, int]]  # innermost first, each with the line that it is at

_OUR_DIRECTORY = os.path.dirname((lambda: None).__code__.co_filename) + os.sep
_DEFINITIONS = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, type)


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def stack_from(frame: FrameType | None, traceback: types.TracebackType | None = None) -> Stack:
    """With a traceback, the frames that the exception has already left come first."""
    if traceback is not None:
        frame = traceback.tb_frame.f_back
    stack = _unwound(traceback)
    # A frame is in both while its `with` block hands the exception to a context manager, as `subTest` does.
    unwound = {each for each, _ in stack}
    stack += [(each, each.f_lineno) for each in outwards(frame) if each not in unwound]
    while stack and is_launcher(stack[-1][0]):
        stack.pop()
    return _shown(stack)


def left_before(stack: Stack, traceback: types.TracebackType | None) -> Stack:
    """The frames that an earlier exception unwound, and that this stack lacks."""
    known = {frame for frame, _ in stack}
    return _shown([each for each in _unwound(traceback) if each[0] not in known])


def _unwound(traceback: types.TracebackType | None) -> Stack:
    left = []
    while traceback is not None:
        left.append((traceback.tb_frame, traceback.tb_lineno))
        traceback = traceback.tb_next
    return left[::-1]


def _shown(stack: Stack) -> Stack:
    return [(each, line or each.f_code.co_firstlineno) for each, line in stack if not is_debuggers(each)]


def is_debuggers(frame: FrameType) -> bool:
    name = frame.f_code.co_filename
    return name.startswith((_OUR_DIRECTORY, "_pydevd_")) or f"{os.sep}debugpy{os.sep}" in name


def is_launcher(frame: FrameType) -> bool:
    """Whether the frame is one of those that start the program, below its first."""
    if frame.f_back is None and frame.f_code.co_filename == "<string>":
        return "_zxrepl_child" in frame.f_globals
    return is_debuggers(frame) or frame.f_globals.get("__name__") == "runpy"


def blame_program(error: BaseException) -> None:
    """The tracer is always the deepest on the stack, so that is where endless recursion overflows. Take it out."""
    if not isinstance(error, RecursionError):
        return
    while (earlier := error.__context__) and earlier.__traceback__ and is_debuggers(earlier.__traceback__.tb_frame):
        error.__context__ = earlier.__context__
    entry = error.__traceback__
    while entry and (inner := entry.tb_next):
        has_not_begun = inner.tb_lasti <= 0
        if not is_launcher(entry.tb_frame) and (has_not_begun or is_debuggers(inner.tb_frame)):
            entry.tb_next = None
        entry = entry.tb_next


def has_returned(frame: FrameType) -> bool:
    """Tracing reports a frame that an exception unwinds as if it returned None."""
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_")


def is_yielding(frame: FrameType) -> bool:
    # A frame that waits in YIELD_FROM is said to be at the instruction before.
    here, *following = (opcode.opname[code] for code in frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 4 : 2])
    return here == "YIELD_VALUE" or following == ["YIELD_FROM"]


def is_resumable(frame: FrameType) -> bool:
    return bool(frame.f_code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR))


def local_variables(frame: FrameType) -> list[tuple[str, Any]]:
    if frame.f_locals is frame.f_globals:
        return global_variables(frame)
    # Names such as `.0` and `@py_assert1` are the compiler's and pytest's.
    return [(name, value) for name, value in list(frame.f_locals.items()) if _is_users(name)]


def global_variables(frame: FrameType) -> list[tuple[str, Any]]:
    """A module's data. Its imports and definitions would drown that."""
    return [
        (name, value)
        for name, value in list(frame.f_globals.items())
        if _is_users(name)
        and not issubclass(type(value), _DEFINITIONS)
        and type(value).__module__ not in ("typing", "__future__")
    ]


def _is_users(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not is_special(name)


def evaluate(frame: FrameType, source: str, *, statements: bool, extra: dict[str, Any]) -> tuple[bool, Any]:
    """Run code as if it stood in `frame`. Returns whether it ended in an expression, and that one's value."""
    body: Any = []
    if statements:
        body = ast.parse(textwrap.dedent(source), "<exec>").body
        last = body.pop().value if body and isinstance(body[-1], ast.Expr) else None
    else:
        last = ast.parse(source.strip(), "<expression>", "eval").body
    # One namespace, because a comprehension or a lambda cannot see the locals of `eval`.
    before = {**extra, **frame.f_globals, **frame.f_locals}
    namespace = frame.f_globals if frame.f_locals is frame.f_globals and not extra else dict(before)
    try:
        if body:
            exec(compile(ast.Module(body, []), "<exec>", "exec", dont_inherit=True), namespace)
        if last is None:
            return False, None
        return True, eval(compile(ast.Expression(last), "<expression>", "eval", dont_inherit=True), namespace)
    finally:
        if namespace is not frame.f_globals:
            changed = {name: value for name, value in namespace.items() if before.get(name, before) is not value}
            _store(frame, changed)


def _store(frame: FrameType, changed: dict[str, Any]) -> None:
    if not changed:
        return
    variables, code = frame.f_locals, frame.f_code
    for name, value in changed.items():
        is_local = name in variables or name in code.co_varnames or name in code.co_cellvars
        (frame.f_globals if name in frame.f_globals and not is_local else variables)[name] = value
    if sys.version_info < (3, 13):
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))
