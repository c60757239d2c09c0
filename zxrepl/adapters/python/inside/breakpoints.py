"""Where pydevd's idea of a breakpoint needs help."""

from __future__ import annotations

import contextlib
import dis
import functools
import gc
import os
import sys
import types
from typing import Any, Iterator

from .frames import outwards
from .jobs import explain
from .pydevd_names import pydevd, pydevd_dont_trace_files

# pydevd skips these and a few more, for speed. The rest it needs untraced, to work at all.
_TRACEABLE = ("queue.py", "socket.py", "weakref.py", "_weakrefset.py", "linecache.py", "dis.py")


def trace_whole_library() -> None:
    for name in _TRACEABLE:
        pydevd_dont_trace_files.DONT_TRACE.pop(name, None)


def is_untraceable(path: str) -> bool:
    listed = os.path.basename(path) in pydevd_dont_trace_files.DONT_TRACE
    return listed and path.startswith(os.path.dirname(os.__file__))


def code_lines(path: str) -> list[int]:
    """The lines on which something runs, in order. Empty if the file does not compile."""
    with contextlib.suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
        module = compile(file.read(), path, "exec", dont_inherit=True)
        return sorted({line for code in _nested(module) for _, line in dis.findlinestarts(code) if line})
    return []


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def undefined_functions(names: set[str]) -> set[str]:
    """Those of `names` that no loaded code defines, going by their last part."""
    if not names:
        return names
    running = {frame.f_code for top in sys._current_frames().values() for frame in outwards(top)}
    loaded = [each.__code__ for each in gc.get_objects() if type(each) is types.FunctionType]
    defined = {code.co_name for root in (*running, *loaded) for code in _nested(root)}
    return {name for name in names if name.rpartition(".")[2] not in defined}


def at_line(debugger: Any, frame: types.FrameType) -> Any:
    """pydevd's breakpoint on the line that `frame` is about to run, if there is one."""
    real_path = pydevd.pydevd_file_utils.get_abs_path_real_path_and_base_from_frame(frame)[1]
    return debugger.breakpoints.get(real_path, {}).get(frame.f_lineno)


def condition_holds(info: Any, breakpoint: Any, frame: types.FrameType) -> bool:
    """A condition that fails counts as true. pydevd's own way compiles it at each hit, and hides locals from a
    comprehension."""
    try:
        code = _compiled(breakpoint.condition)
        if any(isinstance(constant, types.CodeType) for constant in code.co_consts):
            return bool(eval(code, {**frame.f_globals, **frame.f_locals}))
        return bool(eval(code, frame.f_globals, frame.f_locals))
    except Exception as error:
        info.conditional_breakpoint_exception = (explain(error),)
        return True


@functools.lru_cache(maxsize=256)
def _compiled(condition: str) -> types.CodeType:
    return compile(condition.strip(), "<condition>", "eval", dont_inherit=True)


def names_function(name: str, frame: types.FrameType) -> bool:
    """Whether `name` is an end of the function's full name, as in `loads`, `Cart.add` or `shop.cart.Cart.add`."""
    code = frame.f_code
    if "." not in name:
        return name == code.co_name
    if hasattr(code, "co_qualname"):
        own_names = [code.co_qualname.replace(".<locals>", "")]
    else:
        first = frame.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
        classes = first.__mro__ if isinstance(first, type) else type(first).__mro__
        own_names = [code.co_name, *(f"{each.__name__}.{code.co_name}" for each in classes)]
    modules = (frame.f_globals.get("__name__"), os.path.splitext(os.path.basename(code.co_filename))[0])
    return any(f".{module}.{own}".endswith(f".{name}") for module in modules for own in own_names)
