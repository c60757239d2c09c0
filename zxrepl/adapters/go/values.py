"""Spelling the values that Delve loads as Go would: `[]int{1, 2}`, `&main.Order{id: 7}`."""

import json
import re
from enum import IntEnum, IntFlag

from zxrepl.dap.framing import Json


class Kind(IntEnum):
    """Those of `reflect.Kind` that are not plain numbers."""

    INVALID = 0
    ARRAY = 17
    CHAN = 18
    FUNC = 19
    INTERFACE = 20
    MAP = 21
    POINTER = 22
    SLICE = 23
    STRING = 24
    STRUCT = 25
    UNSAFE_POINTER = 26


class Flag(IntFlag):
    SHADOWED = 2
    RESULT = 16
    IN_REGISTERS = 32


COLLECTIONS = (Kind.ARRAY, Kind.SLICE, Kind.MAP)
_IMPORT_PATH = re.compile(r"(?:[\w.~-]+/)+")
_STRUCT_FIELD = re.compile(r"(?:(?<=struct \{ )|(?<=; ))\w+\.(?=\w+ [^}])")  # The compiler qualifies a private one.
_SECOND = 10**9


def short_name(name: str) -> str:
    """A type or a function as source code names it, without the directories of its package."""
    return _STRUCT_FIELD.sub("", _IMPORT_PATH.sub("", name).replace("go.shape.", ""))


def is_nil(variable: Json) -> bool:
    first = (variable.get("children") or [{}])[0]
    match variable["kind"]:
        case Kind.POINTER | Kind.UNSAFE_POINTER:
            return not first.get("addr")
        case Kind.INTERFACE:
            return bool(first.get("kind") == Kind.INVALID and not first.get("addr"))
        case Kind.SLICE | Kind.MAP | Kind.CHAN:
            return not (variable.get("base") or variable.get("len") or first)
        case Kind.FUNC:
            return not variable.get("value")
    return bool(variable["kind"] == Kind.INVALID and not variable.get("value") and not variable.get("unreadable"))


def content(variable: Json) -> Json:
    """What a pointer or an interface leads to, so that opening one shows fields, not a single nameless child."""
    while variable["kind"] in (Kind.POINTER, Kind.INTERFACE) and variable.get("children") and not is_nil(variable):
        variable = variable["children"][0]
    return variable


def is_cut_string(variable: Json) -> bool:
    return bool(variable["kind"] == Kind.STRING and len(variable["value"].encode(errors="replace")) < variable["len"])


def spell(variable: Json, *, typed: bool = True) -> str:
    """`typed` is false for the items of a collection, whose type it has given already."""
    if variable.get("unreadable"):
        return f"<unreadable: {variable['unreadable']}>"
    if is_nil(variable):
        return "nil"
    children, value = variable.get("children", []), variable.get("value", "")
    name = short_name(variable["type"]) if typed else ""
    match variable["kind"]:
        case Kind.STRING:
            quoted = json.dumps(value, ensure_ascii=False)
            return f'{quoted[:-1]}…"' if is_cut_string(variable) else quoted
        case Kind.INTERFACE:
            return spell(children[0]) if children else "…"
        case Kind.POINTER | Kind.UNSAFE_POINTER:
            if children[0].get("onlyAddr"):
                return f"({short_name(variable['type'])})({children[0]['addr']:#x})"
            return "&" + spell(children[0], typed=typed)
        case Kind.CHAN:
            counts = {each["name"]: each["value"] for each in children}
            return (
                f"{short_name(variable['type'])} (len {counts.get('qcount', '?')}, cap {counts.get('dataqsiz', '?')})"
            )
        case Kind.FUNC:
            return short_name(value)
        case Kind.STRUCT if variable["type"] == "time.Time" and value:
            return str(value).partition(", ")[0]  # What follows is the monotonic clock.
        case Kind.STRUCT if not value:  # Delve spells a few itself.
            fields = [f"{each['name']}: {spell(each)}" for each in children if each["name"] != "_"]
            return _braced(name, fields, variable["len"] - len(children) + len(fields))
        case Kind.SLICE | Kind.ARRAY:
            return _braced(name, [spell(each, typed=False) for each in children], variable["len"])
        case Kind.MAP:
            parts = [spell(each, typed=False) for each in children]
            return _braced(name, [*map(": ".join, zip(parts[::2], parts[1::2], strict=False))], variable["len"])
    if variable["type"] == "time.Duration" and (number := re.search(r"-?\d+", value)):
        return _duration(int(number[0]))
    return str(value)


def _duration(nanoseconds: int) -> str:
    """As its `String` method has it."""
    sign, rest = "-" * (nanoseconds < 0), abs(nanoseconds)
    digits, unit = next(each for each in ((9, "s"), (6, "ms"), (3, "µs"), (0, "ns")) if not 0 < rest < 10 ** each[0])
    minutes, rest = divmod(rest, 60 * _SECOND)
    hours, (whole, fraction) = f"{minutes // 60}h" * (minutes >= 60), divmod(rest, 10**digits)
    return (
        sign
        + hours
        + f"{minutes % 60}m" * bool(minutes)
        + f"{whole}.{fraction:0{digits}}".rstrip("0").rstrip(".")
        + unit
    )


def _braced(name: str, parts: list[str], total: int) -> str:
    rest = [f"…{total - len(parts)} more" if parts else "…"] if total > len(parts) else []
    return f"{name}{{{', '.join(parts + rest)}}}"
