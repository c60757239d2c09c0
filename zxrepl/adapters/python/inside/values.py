"""Describing values at a bounded cost. Nothing of the program's runs but `__repr__`: no property, no `__getattr__`."""

from __future__ import annotations

import collections
import contextlib
import itertools
import time
import types
from typing import Any, Iterable, Iterator

_BRACKETS: dict[Any, tuple[str, str]] = {list: ("[", "]"), tuple: ("(", ")"), set: ("{", "}"), dict: ("{", "}")}
_INHERITED_REPRS: dict[Any, Any] = {kind.__repr__: kind for kind in (list, tuple, dict)}
_LEAVES = frozenset({int, float, bool, complex, type(None), str, bytes})
_COLLECTIONS = (list, tuple, set, frozenset, collections.deque)
_STANDARD = (frozenset, collections.deque, collections.defaultdict, collections.OrderedDict, collections.Counter)
_DEEPEST = 100
_MOST_DECIMAL_BITS = 14_000  # Python refuses more digits, as they take quadratic time.
_SLOW_SECONDS = 0.5


class Speller:
    """Spells the values of one request. For a listing it is given the types whose `__repr__` it must not call."""

    def __init__(self, room: int, shunned: set[type] | None = None) -> None:
        self._room = room
        self._shunned = shunned
        self._spent: dict[type, float] = collections.defaultdict(float)
        self._busy_with: tuple[type, float] | None = None

    def spell(self, value: Any) -> tuple[str, bool]:
        """As much of `repr(value)` as there is room for, without building the rest; and whether there is more."""
        pieces, length = [], 0
        for piece in self._pieces(value, frozenset(), opens_objects=True):
            pieces.append(piece)
            length += len(piece)
            if length > self._room:
                break
        return "".join(pieces)[: self._room], length > self._room

    def slow_types(self) -> set[type]:
        """Those that are holding the request up. Another thread asks this."""
        spent = collections.defaultdict(float, self._spent)
        if busy := self._busy_with:
            spent[busy[0]] += time.monotonic() - busy[1]
        return {kind for kind, seconds in spent.items() if seconds >= _SLOW_SECONDS}

    def _pieces(self, value: Any, enclosing: frozenset[int], *, opens_objects: bool) -> Iterator[str]:
        kind: Any = type(value)
        base = kind if kind in _BRACKETS else _INHERITED_REPRS.get(kind.__repr__)
        if kind is str or kind is bytes:
            yield repr(value[: self._room + 1])
        elif kind in _LEAVES:
            yield hex(value) if kind is int and value.bit_length() > _MOST_DECIMAL_BITS else repr(value)
        elif base and base.__len__(value):
            yield from self._collection(value, base, enclosing, opens_objects)
        elif self._shunned is not None and kind in _STANDARD and len(value) > self._room:
            yield f"{kind.__name__}("  # The rest is more than there is room for, so this is never closed.
            first = itertools.islice(value.items() if isinstance(value, dict) else value, self._room)
            shorter = dict(first) if isinstance(value, dict) else list(first)
            yield from self._collection(shorter, type(shorter), enclosing, opens_objects)
        elif kind.__repr__ is object.__repr__ and (fields := attributes(value)):
            # What it holds says more than its address, shows when it changes, and is the same in every run.
            yield f"{kind.__name__}("
            for index, (name, item) in enumerate(fields if opens_objects else ()):
                yield f"{', ' * bool(index)}{name}="
                yield from self._pieces(item, enclosing, opens_objects=False)
            yield ")" if opens_objects else "...)"
        else:
            yield self._own_repr(value)

    def _collection(self, value: Any, base: Any, enclosing: frozenset[int], opens_objects: bool) -> Iterator[str]:
        opening, closing = _BRACKETS[base]
        if id(value) in enclosing or len(enclosing) > _DEEPEST:
            yield f"{opening}...{closing}"
            return
        enclosing |= {id(value)}
        yield opening
        for index, item in enumerate(dict.items(value) if base is dict else base.__iter__(value)):
            if index:
                yield ", "
            if base is dict:
                yield from self._pieces(item[0], enclosing, opens_objects=opens_objects)
                yield ": "
            yield from self._pieces(item[1] if base is dict else item, enclosing, opens_objects=opens_objects)
        yield ",)" if base is tuple and base.__len__(value) == 1 else closing

    def _own_repr(self, value: Any) -> str:
        kind = type(value)
        if self._shunned and kind in self._shunned:
            return f"<{kind.__name__}: its repr takes too long>"
        began = time.monotonic()
        self._busy_with = kind, began
        try:
            return repr(value)
        except Exception as error:
            return f"<{kind.__name__}: its repr raised {type(error).__name__}>"
        finally:
            self._busy_with = None
            self._spent[kind] += time.monotonic() - began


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


def items(value: Any, start: int, stop: int, speller: Speller) -> Iterable[tuple[str, Any]]:
    base = _collection_type(value)
    if base is None:
        return ()
    if base is dict:
        pairs = value.items() if type(value) is collections.OrderedDict else dict.items(value)
        return [(speller.spell(key)[0][:120], item) for key, item in itertools.islice(pairs, start, stop)]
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
