"""Seeing through the standard libraries' types to the values that they hold.

Most C++ containers are left to the debuggers' own formatters. Rust's are read here, since its formatters come with
a toolchain, which may be absent or of another version. A layout that is not as expected is shown as it is.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import json
import re
import sys
from typing import Callable, Iterator

from . import exceptions
from .backend import Item, Items, Pointer, Reader, Record, Scalar, Shape, String, Value

_POINTER_BYTES = 8
_TALLEST_TREE = 32
_TIME_UNITS = {(1, 10**9): "ns", (1, 10**6): "us", (1, 1000): "ms", (1, 1): "s", (60, 1): "min", (3600, 1): "h"}
# An empty Rust container points nowhere, and gdb reads an enum as soon as it is given its address.
_NOTHING = Items(0, lambda start: iter([]))


def shape_of(value: Value, read: Reader) -> Shape:
    layout = value.layout()
    if isinstance(layout, Scalar) and value.type_name in ("()", "void"):  # lldb calls Rust's unit void.
        return Scalar("()")
    # To lldb a class that the program has no debug information for is unreadable.
    is_class = isinstance(layout, Record) or layout == Scalar("<unreadable>")
    if is_class and (interpret := _interpreter_of(value.real_type_name)):
        with contextlib.suppress(LookupError):
            return interpret(value, read)
    if not isinstance(layout, Record):
        return layout
    return value.formatted() or layout._replace(fields=list(_with_inherited(layout, read)))


@functools.lru_cache(maxsize=4096)
def _interpreter_of(type_name: str) -> Callable[[Value, Reader], Shape] | None:
    return next((interpret for pattern, interpret in _KNOWN if re.match(pattern, type_name)), None)


def _with_inherited(record: Record, read: Reader) -> Iterator[tuple[str, Value]]:
    """The fields of base classes and of anonymous unions are reached as if they were the record's own."""
    for name, field in record.fields:
        inner = None if name else shape_of(field, read)
        yield from inner.fields if isinstance(inner, Record) else [(name, field)]


def members(value: Value) -> Iterator[tuple[str, Value, Shape]]:
    """Fields at any depth, the shallowest first, so that a search by name survives a new layer of wrapping."""
    layouts = [value.layout()]
    for layout in layouts:
        for name, field in layout.fields if isinstance(layout, Record) else []:
            layouts.append(field.layout())
            yield name, field, layouts[-1]


def member(value: Value, *names: str) -> Value:
    for name, field, _ in members(value):
        if name in names:
            return field
    raise LookupError(names)


def _number(value: Value, *names: str) -> int:
    field = member(value, *names)
    for layout in itertools.chain([field.layout()], (layout for _, _, layout in members(field))):
        if isinstance(layout, Scalar) and layout.number is not None:
            return int(layout.number)
    raise LookupError(names)


def _pointer(value: Value) -> Pointer:
    for _, _, layout in members(value):
        if isinstance(layout, (Pointer, String)):
            return layout if isinstance(layout, Pointer) else Pointer(layout.address, None)
    raise LookupError("pointer")


def _target(value: Value) -> Value:
    target = _pointer(value).target
    if target is None:
        raise LookupError("target")
    return target


def _string(value: Value, read: Reader) -> Shape:
    start = member(value, "_M_dataplus") if value.real_type_name.startswith("std::__cxx11") else value
    return String(_pointer(start).address, _number(value, "len", "length", "_M_string_length", "_M_len"))


def _row(total: int, item: Callable[[int], Value]) -> Items:
    return Items(total, lambda start: ((None, item(index)) for index in range(start, total)))


def _slice(value: Value, read: Reader) -> Shape:
    if not (total := _number(value, "length")):
        return _NOTHING
    first, address = _target(value), _pointer(value).address
    return _row(total, lambda index: first.at(address + index * first.size))


def _vec(value: Value, read: Reader) -> Shape:
    if not (total := _number(value, "len")):
        return _NOTHING
    address = _pointer(value).address
    first = value.at(address, 0)
    return _row(total, lambda index: first.at(address + index * first.size))


def _deque(value: Value, read: Reader) -> Shape:
    if not (total := _number(value, "len")):
        return _NOTHING
    address, head, capacity = _pointer(value).address, _number(value, "head"), max(_number(value, "cap"), 1)
    first = value.at(address, 0)
    return _row(total, lambda index: first.at(address + (head + index) % capacity * first.size))


def _is_map(value: Value) -> bool:
    return value.real_type_name.partition("<")[0].lower().endswith("map")


def _hash_table(value: Value, read: Reader) -> Shape:
    """Buckets lie below the control bytes, in reverse. A control byte's top bit is clear if its bucket is full."""
    table, is_keyed = member(value, "table"), _is_map(value)
    if not (total := _number(table, "items")):
        return _NOTHING._replace(is_keyed=is_keyed)
    control, buckets = _pointer(table).address, _number(table, "bucket_mask") + 1
    sample = table.at(control, 0)

    def full_buckets() -> Iterator[int]:
        for start in range(0, buckets, 4096):
            marks = read(control + start, min(4096, buckets - start))
            if marks is None:
                return
            yield from (start + offset for offset, mark in enumerate(marks) if mark < 0x80)

    def starting_at(start: int) -> Iterator[Item]:
        for bucket in itertools.islice(full_buckets(), start, None):
            pair = sample.at(control - (bucket + 1) * sample.size)
            yield (member(pair, "__0"), member(pair, "__1")) if is_keyed else (None, member(pair, "__0"))

    return Items(total, starting_at, is_keyed)


def _b_tree(value: Value, read: Reader) -> Shape:
    """An inner node is a leaf followed by pointers to its children."""
    is_keyed = _is_map(value)
    tree = value if is_keyed else member(value, "map")
    total = _number(tree, "length")

    def walk(node: Value, height: int) -> Iterator[Item]:
        count, edges = _number(node, "len"), (node.address or 0) + node.size
        arrays = enumerate(("keys", "vals") if is_keyed else ("keys",))
        firsts = [tree.at(member(node, name).address or 0, parameter) for parameter, name in arrays]
        for index in range(count + 1):
            edge = read(edges + index * _POINTER_BYTES, _POINTER_BYTES) if 0 < height < _TALLEST_TREE else None
            if edge:
                yield from walk(node.at(int.from_bytes(edge, "little")), height - 1)
            if index < count:
                entry = [first.at((first.address or 0) + index * first.size) for first in firsts]
                yield entry[0] if is_keyed else None, entry[-1]

    if not total:
        return _NOTHING._replace(is_keyed=is_keyed)
    root = member(tree, "root")
    top, height = _target(root), _number(root, "height")
    return Items(total, lambda start: itertools.islice(walk(top, height), start, total), is_keyed)


def _counted(value: Value, read: Reader) -> Shape:
    """A `str` or a slice in one is described as its first item, and its length is beside the pointer."""
    pointer, first = member(value, "pointer"), member(_target(value), "value", "data")
    if not isinstance(pointer.layout(), Record):
        return shape_of(first, read)
    total, address = _number(pointer, "length"), first.address or 0
    if pointer.real_type_name.endswith("<str>"):
        return String(address, total)
    return _row(total, lambda index: first.at(address + index * first.size))


def _inside(*names: str) -> Callable[[Value, Reader], Shape]:
    """For a wrapper, which stands for that member."""
    return lambda value, read: shape_of(member(value, *names), read)


def _unordered(value: Value, read: Reader) -> Shape:
    """lldb's formatter finds these empty. Each node is a pointer to the next, and then the item."""
    table, is_keyed = member(value, "_M_h"), _is_map(value)
    total, head = _number(table, "_M_element_count"), member(table, "_M_before_begin").address or 0
    offset = max(_POINTER_BYTES, table.at(head, 1).alignment)

    def nodes() -> Iterator[int]:
        node = head
        while node := int.from_bytes(read(node, _POINTER_BYTES) or b"", "little"):
            yield node

    def starting_at(start: int) -> Iterator[Item]:
        for node in itertools.islice(nodes(), min(start, total), min(total, sys.maxsize)):
            item = table.at(node + offset, 1)
            yield (member(item, "first"), member(item, "second")) if is_keyed else (None, item)

    return Items(total, starting_at, is_keyed)


def _tuple(value: Value, read: Reader) -> Shape:
    """Each element is in a base class, one level below the element before it."""
    elements, layouts = [], [value.layout()]
    for layout in layouts:
        for name, field in layout.fields if isinstance(layout, Record) else []:
            elements += [field] if name == "_M_head_impl" else []
            layouts += [] if name else [field.layout()]
    if not elements:
        raise LookupError("elements")
    return _row(len(elements), elements.__getitem__)


def _variant(value: Value, read: Reader) -> Shape:
    held = value.formatted()
    if not isinstance(held, (Items, Record)):
        raise LookupError("alternative")
    inside = [each for _, each in (held.fields if isinstance(held, Record) else held.starting_at(0))]
    return shape_of(inside[0], read)


def _optional(value: Value, read: Reader) -> Shape:
    if not _number(value, "_M_engaged", "__engaged_"):
        return Scalar("nullopt")
    return shape_of(member(value, "_M_value", "__val_"), read)


def _duration(value: Value, read: Reader) -> Shape:
    count = member(value, "__r", "__rep_").layout()
    ratio = re.search(r"ratio<(\d+)\w*(?:, (\d+))?", value.real_type_name)
    if not (ratio and isinstance(count, Scalar)):
        raise LookupError("ratio")
    return Scalar(count.text + _TIME_UNITS[int(ratio[1]), int(ratio[2] or 1)])


def _bitset(value: Value, read: Reader) -> Shape:
    """gdb's formatter lists only the bits that are set."""
    bits, data = re.search(r"<(\d+)", value.real_type_name), read(value.address or 0, value.size)
    if not (bits and data):
        raise LookupError("bits")
    return Scalar(f"0b{int.from_bytes(data, 'little'):0{bits[1]}b}")


def _mutex(value: Value, read: Reader) -> Shape:
    return Scalar("<locked>" if _number(value, "__lock") else "<unlocked>")


def _function(value: Value, read: Reader) -> Shape:
    invoker = member(value, "_M_invoker").layout()
    return Scalar("nullptr" if isinstance(invoker, Pointer) and not invoker.address else "<function>")


def _exception(value: Value, read: Reader) -> Shape:
    name, message = exceptions.thrown_at(value.address, read)
    return Scalar(f"{name}({json.dumps(exceptions.text_at(message, read), ensure_ascii=False) if message else ''})")


def _trait_object(value: Value, read: Reader) -> Shape:
    """Only the name of its table of methods says what type it has, and that is not to be had from every debugger."""
    return Scalar(f"<dyn at {_pointer(value).address:#x}>")


_KNOWN: list[tuple[str, Callable[[Value, Reader], Shape]]] = [
    (r"std::(__cxx11::basic_string|basic_string_view)<char,", _string),
    (r"std::(\w+::)?(unique|shared)_ptr<", lambda value, read: _pointer(value)._replace(is_owner=True)),
    (r"std::(\w+::)?weak_ptr<|__gnu_cxx::__normal_iterator<", lambda value, read: _pointer(value)),
    (r"std::(\w+::)?chrono::duration<", _duration),
    (r"std::(recursive_)?(timed_)?mutex$", _mutex),
    (r"std::atomic<", _inside("_M_i", "_M_p")),
    (exceptions.TYPES, _exception),
    (r"std::function<", _function),
    (r"(&(mut )?|alloc::(boxed::Box|rc::Rc|sync::Arc)<)\(?dyn ", _trait_object),
    (r"std::(\w+::)?array<", _inside("_M_elems", "__elems_")),
    (r"std::unordered_(multi)?(map|set)<", _unordered),
    (r"std::(\w+::)?(stack|queue|priority_queue)<", _inside("c")),
    (r"std::filesystem::(\w+::)?path$", _inside("_M_pathname")),
    (r"std::(\w+::)?bitset<", _bitset),
    (r"std::tuple<", _tuple),
    (r"std::(\w+::)?optional<", _optional),
    (r"std::(\w+::)?variant<", _variant),
    (r"(&(mut )?|alloc::boxed::Box<)(str|std::path::Path|std::ffi::os_str::OsStr)(,|$)", _string),
    (r"(alloc::string::String|std::path::PathBuf|std::ffi::os_str::OsString)$", _string),
    (r"&(mut )?\[|alloc::boxed::Box<\[", _slice),
    (r"alloc::vec::Vec<", _vec),
    (r"alloc::collections::vec_deque::VecDeque<", _deque),
    (r"std::collections::hash::\w+::Hash(Map|Set)<", _hash_table),
    (r"alloc::collections::btree::\w+::BTree(Map|Set)<", _b_tree),
    (r"alloc::(rc::Rc|sync::Arc)<", _counted),
    (
        r"core::cell::\w*Cell<|std::sync::[\w:]+::(Mutex|RwLock)<|core::sync::atomic::Atomic",
        _inside("value", "data", "v"),
    ),
]
