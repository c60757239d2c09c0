"""What a stop at an exception says, and the stack that it shows."""

from __future__ import annotations

import re
from typing import Any

from . import frames

_LONGEST_MESSAGE = 10_000


def explain(error: Any, traceback: Any, details: dict[str, Any]) -> tuple[frames.Stack, dict[str, Any]]:
    message = details.pop("message", None)
    stack, stop = frames.stack_from(None, traceback), {"reason": "exception", **details}
    if details["postMortem"] and _is_group(error):
        # A group says only that something failed, in the frame that gathered it. Its members say what and where.
        count = _count_members(error)
        which = f"the first of {count} exceptions" if count > 1 else "the only exception"
        stop["note"] = f"It is {which} in the {type(error).__name__} that `__exception__` holds."
        while _is_group(error):
            error = error.exceptions[0]
            stack = frames.left_before(stack, error.__traceback__) + stack
    try:
        message = message or str(error)
    except Exception:
        message = ""
    if "test" in details:
        message = re.sub(r"\x1b\[[0-9;]*m", "", message)  # pytest colours its diffs for the terminal.
    return stack, {**stop, "exception": {"type": type(error).__name__, "message": message[:_LONGEST_MESSAGE]}}


def _is_group(error: BaseException) -> bool:
    """By name, since before Python 3.11 the class comes from a package."""
    return any(each.__name__ == "BaseExceptionGroup" for each in type(error).__mro__)


def _count_members(error: Any) -> int:
    return sum(map(_count_members, error.exceptions)) if _is_group(error) else 1
