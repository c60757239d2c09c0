"""Describing values at a bounded cost. Nothing of the program's runs but `__repr__`: no property, no `__getattr__`."""

from __future__ import annotations

import collections
import contextlib
import itertools
import types
from typing import Any, Iterable, Iterator

_BRACKETS: dict[Any, tuple[str, str]] = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}"), dict: ("{", "}")}
_LEAVES = frozenset({int, float, bool, complex, type(None), str, bytes})
_COLLECTIONS = (list, tuple, set, frozenset, collections.deque)


def spell(value: Any, room: int) -> tuple[str, bool]:
    """The first `room` characters of `repr(value)`, without building the rest; and whether there is more."""
    pieces, length = [], 0
    for piece in _pieces(value, room, set()):
        pieces.append(piece)
        length += len(piece)
        if length > room:
            break
    return "".join(pieces)[:room], length > room


def _pieces(value: Any, room: int, enclosing: set[int]) -> Iterator[str]:
    kind = type(value)
    if kind is str or kind is bytes:
        yield repr(value[: room + 1])
    elif kind not in _BRACKETS or not value:
        yield repr(value)
    elif id(value) in enclosing or len(enclosing) > 100:
        yield "...".join(_BRACKETS[kind])
    else:
        enclosing.add(id(value))
        yield _BRACKETS[kind][0]
        for index, item in enumerate(value.items() if kind is dict else value):
            if index:
                yield ", "
            if kind is dict:
                yield from _pieces(item[0], room, enclosing)
                yield ": "
            yield from _pieces(item[1] if kind is dict else item, room, enclosing)
        yield ",)" if kind is tuple and len(value) == 1 else _BRACKETS[kind][1]
        enclosing.discard(id(value))


def attributes(value: Any) -> list[tuple[str, Any]]:
    """What an object stores, as opposed to what it computes."""
    kind = type(value)
    if kind in _LEAVES or kind in _BRACKETS:
        return []
    found: dict[str, Any] = {"args": value.args} if issubclass(kind, BaseException) else {}
    with contextlib.suppress(AttributeError, TypeError):
        found.update(object.__getattribute__(value, "__dict__"))
    for base in kind.__mro__:
        if "__slots__" in vars(base):
            for name, slot in vars(base).items():
                if isinstance(slot, types.MemberDescriptorType):
                    with contextlib.suppress(AttributeError):
                        found[name] = slot.__get__(value)
    return [(str(name), item) for name, item in found.items() if not is_special(name)]


def is_special(name: object) -> bool:
    return isinstance(name, str) and name.startswith("__") and name.endswith("__")


def item_count(value: Any) -> int:
    base = _collection_type(value)
    return base.__len__(value) if base else 0


def items(value: Any, start: int, stop: int) -> Iterable[tuple[str, Any]]:
    base = _collection_type(value)
    if base is None:
        return ()
    if base is dict:
        pairs = value.items() if type(value) is collections.OrderedDict else dict.items(value)
        return [(spell(key, 120)[0], item) for key, item in itertools.islice(pairs, start, stop)]
    if base in (list, tuple):
        page = base.__getitem__(value, slice(start, stop))
    else:
        page = itertools.islice(base.__iter__(value), start, stop)
    fields = getattr(type(value), "_fields", ()) if base is tuple else ()
    return [(fields[index] if index < len(fields) else str(index), item) for index, item in enumerate(page, start)]


def _collection_type(value: Any) -> Any:
    kind = type(value)
    if (kind.__module__, kind.__name__) == ("numpy", "ndarray") and value.ndim:
        return kind
    return next((base for base in (dict, *_COLLECTIONS) if issubclass(kind, base)), None)
