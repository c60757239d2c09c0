"""Keeping a reply within its budget, and saying how to get what was cut."""

import bisect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from zxrepl.engine.stops import Value
from zxrepl.language.wire import encode

_Reply = TypeVar("_Reply", bound=Mapping[str, Any])
_SUCCESS_BYTES = len('"success":true,')
# The last to go from a reply that is too large, the most needed first.
_ESSENTIAL = ("success", "request_seq", "error", "state", "message", "stop", "reason", "line", "exit_code", "signal")


def fits(reply: Mapping[str, Any], budget: int) -> bool:
    return len(encode(reply)) + _SUCCESS_BYTES <= budget


def cut(reply: _Reply, more: str) -> _Reply:
    """Mark a reply as cut. One that is marked already keeps its `more`."""
    return cast(_Reply, {**reply, "truncated": True, "more": reply.get("more", more)})


def largest(build: Callable[[int], _Reply], most: int, budget: int) -> _Reply:
    """`build(n)` for the largest n up to `most` that fits, but never 0 for lack of room: paging must advance."""
    whole = build(most) if most <= budget else None
    if whole is not None and fits(whole, budget):
        return whole
    sizes = range(1, min(most, budget + 1))
    return build(max(bisect.bisect_left(sizes, True, key=lambda size: not fits(build(size), budget)), min(most, 1)))


def page(
    build: Callable[[Any], _Reply],
    items: Sequence[Any],
    budget: int,
    more: Callable[[int], str],
    *,
    goes_on: bool = False,
) -> _Reply:
    """A reply with as many of `items` as fit. `more` is told how many were shown."""

    def first(count: int) -> _Reply:
        reply = build(items[:count])
        if count == len(items) and not goes_on:
            return reply
        return cast(_Reply, {**reply, "truncated": True, "more": more(count)})

    return largest(first, len(items), budget)


def clip(text: str, chars: int) -> str:
    return text if len(text) <= chars else text[: chars - 1] + "…"


def is_cut(value: Value, chars: int) -> bool:
    return bool(value.text_handle) or len(value.text) > chars


def shown(value: Value, chars: int) -> str:
    if not is_cut(value, chars):
        return value.text
    return value.text[: chars - 1] + "…" + (f" ({value.items} items)" if value.items else "")


def squeeze(reply: dict[str, Any], budget: int, more: str) -> dict[str, Any]:
    """The last resort, for any reply: halve whatever is largest until it fits."""
    marks = {"truncated": True, "more": more}
    reply = {key: value for key, value in reply.items() if key not in marks}
    while len(encode(reply | marks)) > budget:
        sizes = {key: len(encode({"": value})) for key, value in reply.items()}
        key = max(sizes, key=lambda key: sizes[key])
        if sizes[key] > 48 and (smaller := _halved(reply[key])) != reply[key]:
            reply[key] = smaller
        else:
            del reply[max(reply, key=lambda key: (_ESSENTIAL.index(key) if key in _ESSENTIAL else 99, sizes[key]))]
    return reply | marks


def _halved(value: Any) -> Any:
    if isinstance(value, str):
        return clip(value, max(len(value) // 2, 16))
    if isinstance(value, list):
        return value[: len(value) // 2] if len(value) != 1 else [_halved(value[0])]
    if isinstance(value, dict) and len(value) > 4:
        return dict(list(value.items())[: len(value) // 2])
    return {key: _halved(item) for key, item in value.items()} if isinstance(value, dict) else value
