"""Java's operators on primitive values."""

import math
import operator
import struct
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from zxrepl.adapters.java.jdwp import Value
from zxrepl.adapters.java.mirror import type_name
from zxrepl.dap.connection import Refused

_BOX_NAMES = ("Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double")
BOXES = {tag: f"java.lang.{name}" for tag, name in zip("ZBCSIJFD", _BOX_NAMES, strict=True)}
WIDENINGS = {"Z": "Z", "B": "BSIJFD", "C": "CIJFD", "S": "SIJFD", "I": "IJFD", "J": "JFD", "F": "FD", "D": "D", "V": ""}

_BITS = {"B": 8, "C": 16, "S": 16, "I": 32, "J": 64}
_Operator = Callable[[Any, Any], Any]
_COMPARISONS: dict[str, _Operator] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_BITWISE: dict[str, _Operator] = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_PLAIN: dict[str, _Operator] = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def cast(value: Value, tag: str) -> Value:
    if value.tag == tag:
        return value
    if value.is_object or {value.tag, tag} & {"Z", "V"}:
        raise Refused(f"That cannot be made {type_name(tag)}.")
    number = value.data
    if isinstance(number, float) and tag in _BITS:
        limit = 1 << (63 if tag == "J" else 31)
        number = 0 if math.isnan(number) else int(max(-limit, min(number, limit - 1)))
    return number_of(tag, number)


def number_of(tag: str, number: Any) -> Value:
    """A result, wrapped or rounded to fit its type."""
    if tag in _BITS:
        half = 0 if tag == "C" else 1 << _BITS[tag] - 1
        return Value(tag, (number + half) % (1 << _BITS[tag]) - half)
    try:
        return Value(tag, struct.unpack("f", struct.pack("f", number))[0] if tag == "F" else float(number))
    except OverflowError:
        return Value(tag, math.copysign(math.inf, number))


def unary(symbol: str, value: Value) -> Value:
    if symbol == "!":
        return Value("Z", not cast(value, "Z").data)
    tag = _promoted(symbol, value, value)
    if symbol == "~":
        return binary("^", value, Value("I", -1))
    return number_of(tag, -value.data if symbol == "-" else value.data)


def binary(symbol: str, left: Value, right: Value) -> Value:
    if left.tag == right.tag == "Z" and symbol in ("==", "!=", *_BITWISE):
        return Value("Z", (_BITWISE | _COMPARISONS)[symbol](left.data, right.data))
    tag = _promoted(symbol, left, right)
    one, other = cast(left, tag).data, cast(right, tag).data
    if symbol in _COMPARISONS:
        return Value("Z", _COMPARISONS[symbol](one, other))
    if symbol in _PLAIN:
        return number_of(tag, _PLAIN[symbol](one, other))
    if symbol in ("/", "%"):
        return number_of(tag, (_divide_whole if tag in _BITS else _divide)(one, other)[symbol == "%"])
    if tag not in _BITS:
        raise Refused(f"`{symbol}` needs whole numbers.")
    if symbol in _BITWISE:
        return number_of(tag, _BITWISE[symbol](one, other))
    tag = _promoted(symbol, left, left)
    one, other = one % (1 << _BITS[tag]) if symbol == ">>>" else one, other % _BITS[tag]
    return number_of(tag, one << other if symbol == "<<" else one >> other)


def _promoted(symbol: str, left: Value, right: Value) -> str:
    if left.is_object or right.is_object or {left.tag, right.tag} & {"Z", "V"}:
        raise Refused(f"`{symbol}` needs numbers.")
    return next((tag for tag in "DFJ" if tag in (left.tag, right.tag)), "I")


def _divide_whole(one: int, other: int) -> tuple[float, float]:
    if not other:
        raise Refused("java.lang.ArithmeticException: / by zero")
    quotient = abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)
    return quotient, one - quotient * other


def _divide(one: float, other: float) -> tuple[float, float]:
    if not other:
        return one * math.copysign(math.inf, other), math.nan
    return one / other, math.fmod(one, other) if math.isfinite(one) else math.nan


def as_text(value: Value) -> str:
    """What `String.valueOf` gives."""
    if value.tag in "FD":
        return _float_text(value)
    if value.tag == "C":
        return chr(value.data).encode(errors="backslashreplace").decode()
    return "" if value.tag == "V" else str(value.data).lower()


def _float_text(value: Value) -> str:
    if not math.isfinite(value.data):
        return "NaN" if math.isnan(value.data) else "Infinity" if value.data > 0 else "-Infinity"
    candidates = (float(f"{value.data:.{digits}g}") for digits in range(1, 18))
    shortest = next(each for each in candidates if number_of(value.tag, each) == value)
    if not shortest or 1e-3 <= abs(shortest) < 1e7:
        return repr(shortest)
    digits, exponent = f"{Decimal(repr(shortest)).normalize():E}".split("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"
