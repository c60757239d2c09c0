"""The items of arrays and of the JDK's collections, read from their fields, so that no code runs in the program."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple

from zxrepl.adapters.java.jdwp import Value
from zxrepl.adapters.java.mirror import Mirror, Type

Entry = tuple[Value | None, Value]  # the key, in a map, and the item
_BUCKETS_AT_ONCE = 1024
# Those that only pass on to the collection in one of their fields.
_WRAPPERS = {
    "java.util.Collections$UnmodifiableCollection": "c",
    "java.util.Collections$UnmodifiableMap": "m",
    "java.util.Collections$SynchronizedCollection": "c",
    "java.util.Collections$SynchronizedMap": "m",
    "java.util.Arrays$ArrayList": "a",
    "java.util.ImmutableCollections$ListN": "elements",
    "java.util.concurrent.CopyOnWriteArrayList": "array",
}
_SETS = {"java.util.HashSet": "map", "java.util.TreeSet": "m"}


class Container(NamedTuple):
    size: int
    page: Callable[[int, int], Awaitable[list[Entry]]]  # from a start, up to a count


async def container(mirror: Mirror, value: Value, kind: Type) -> Container | None:
    if kind.name.endswith("[]"):
        return _array(mirror, value, await mirror.length(value))
    names = [each.name for each in kind.lineage()]
    if "java.util.Collection" not in names and "java.util.Map" not in names:
        return None
    fields = await mirror.fields(value)
    try:
        for name in names:
            if found := await _as(mirror, name, fields):
                return found
    except KeyError:
        pass  # This JDK lays it out otherwise, so its fields are shown.
    return None


async def _as(mirror: Mirror, name: str, fields: dict[str, Value]) -> Container | None:
    if inner := _WRAPPERS.get(name) or _SETS.get(name):
        found = fields[inner].data and await container(mirror, fields[inner], await mirror.type_of(fields[inner]))
        return _keys(found) if found and name in _SETS else found or None
    match name.removeprefix("java.util."):
        case "ArrayList":
            return _array(mirror, fields["elementData"], fields["size"].data)
        case "Vector":
            return _array(mirror, fields["elementData"], fields["elementCount"].data)
        case "PriorityQueue":
            return _array(mirror, fields["queue"], fields["size"].data)
        case "Collections$EmptyList" | "Collections$EmptySet" | "Collections$EmptyMap":
            return _listed([])
        case "Collections$SingletonList" | "Collections$SingletonSet":
            return _listed([(None, fields["element"])])
        case "ImmutableCollections$List12" | "ImmutableCollections$Set12":
            # The second is null or a bare `Object` when there is only one.
            has_two = fields["e1"].data and (await mirror.type_of(fields["e1"])).name != "java.lang.Object"
            return _listed([(None, fields[each]) for each in ("e0", "e1")[: 1 + bool(has_two)]])
        case "ImmutableCollections$Map1":
            return _listed([(fields["k0"], fields["v0"])])
        case "ImmutableCollections$MapN":
            table = await mirror.items(fields["table"], 0, await mirror.length(fields["table"]))
            return _listed([(key, item) for key, item in zip(table[::2], table[1::2], strict=True) if key.data])
        case "ImmutableCollections$SetN":
            table = await mirror.items(fields["elements"], 0, await mirror.length(fields["elements"]))
            return _listed([(None, item) for item in table if item.data])
        case "ArrayDeque":
            ring = await mirror.items(fields["elements"], 0, await mirror.length(fields["elements"]))
            return _listed(
                [(None, item) for item in ring[fields["head"].data :] + ring[: fields["head"].data] if item.data]
            )
        case "concurrent.ConcurrentHashMap" if not fields["nextTable"].data:  # Else it is in two tables just now.
            cells = fields["counterCells"]
            counts = await mirror.items(cells, 0, await mirror.length(cells)) if cells.data else []
            size = fields["baseCount"].data + sum(
                [(await mirror.fields(each))["value"].data for each in counts if each.data]
            )
            return _walked(size, lambda: _buckets(mirror, fields["table"]))
        case "LinkedList":
            return _walked(fields["size"].data, lambda: _chain(mirror, fields["first"], "next"))
        case "LinkedHashMap":
            return _walked(fields["size"].data, lambda: _chain(mirror, fields["head"], "after"))
        case "HashMap":
            return _walked(fields["size"].data, lambda: _buckets(mirror, fields["table"]))
        case "TreeMap":
            return _walked(fields["size"].data, lambda: _tree(mirror, fields["root"]))
    return None


def _array(mirror: Mirror, array: Value, size: int) -> Container:
    async def page(start: int, count: int) -> list[Entry]:
        return [(None, item) for item in await mirror.items(array, start, min(count, size - start))]

    return Container(size, page)


def _listed(entries: list[Entry]) -> Container:
    async def page(start: int, count: int) -> list[Entry]:
        return entries[start : start + count]

    return Container(len(entries), page)


def _keys(mapping: Container) -> Container:
    async def page(start: int, count: int) -> list[Entry]:
        return [(None, key or item) for key, item in await mapping.page(start, count)]

    return Container(mapping.size, page)


def _walked(size: int, walk: Callable[[], AsyncIterator[dict[str, Value]]]) -> Container:
    async def page(start: int, count: int) -> list[Entry]:
        entries: list[Entry] = []
        async for node in walk():
            entries.append((node.get("key"), node.get("value") or node.get("val") or node["item"]))
            if len(entries) >= start + count:
                break
        return entries[start:]

    return Container(size, page)


async def _chain(mirror: Mirror, node: Value, onwards: str) -> AsyncIterator[dict[str, Value]]:
    while node.data:
        fields = await mirror.fields(node)
        if "first" in fields:  # The head of a concurrent map's crowded bucket, which is no entry itself.
            node = fields["first"]
        else:
            yield fields
            node = fields[onwards]


async def _buckets(mirror: Mirror, table: Value) -> AsyncIterator[dict[str, Value]]:
    length = await mirror.length(table) if table.data else 0
    for start in range(0, length, _BUCKETS_AT_ONCE):
        for bucket in await mirror.items(table, start, min(_BUCKETS_AT_ONCE, length - start)):
            async for node in _chain(mirror, bucket, "next"):
                yield node


async def _tree(mirror: Mirror, node: Value) -> AsyncIterator[dict[str, Value]]:
    if node.data:
        fields = await mirror.fields(node)
        async for each in _tree(mirror, fields["left"]):
            yield each
        yield fields
        async for each in _tree(mirror, fields["right"]):
            yield each
