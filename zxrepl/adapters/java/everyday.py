"""The JDK's value classes, whose fields say little, spelled as `toString` would without running it."""

import datetime
import decimal
import uuid
from collections.abc import Awaitable, Callable

from zxrepl.adapters.java.jdwp import Value
from zxrepl.adapters.java.mirror import Mirror

Fields = dict[str, Value]
_INFLATED = -(1 << 63)  # in `BigDecimal.intCompact`, when the digits are in `intVal`
_LONGEST_ARRAY = 400
_EPOCH = datetime.datetime(1970, 1, 1)


async def everyday_text(mirror: Mirror, class_name: str, fields: Fields) -> str | None:
    """None for any other class, for fields that are not as expected, and for an object that is still being made."""
    try:
        return await _SPELLERS[class_name](mirror, fields)
    except (LookupError, ValueError, OverflowError):
        return None


async def _inner(mirror: Mirror, value: Value) -> Fields:
    return await mirror.fields(value) if value.data else {}


async def _numbers(mirror: Mirror, array: Value) -> list[int]:
    if not array.data or (length := await mirror.length(array)) > _LONGEST_ARRAY:
        raise LookupError("array")
    return [each.data for each in await mirror.items(array, 0, length)]


async def _big_integer(mirror: Mirror, fields: Fields) -> str:
    digits = b"".join(each.to_bytes(4, signed=True) for each in await _numbers(mirror, fields["mag"]))
    return str(fields["signum"].data * int.from_bytes(digits))


async def _big_decimal(mirror: Mirror, fields: Fields) -> str:
    unscaled = fields["intCompact"].data
    if unscaled == _INFLATED:
        unscaled = await _big_integer(mirror, await _inner(mirror, fields["intVal"]))
    return str(decimal.Decimal(f"{unscaled}E{-fields['scale'].data}"))


async def _uuid(mirror: Mirror, fields: Fields) -> str:
    halves = (fields[name].data.to_bytes(8, signed=True) for name in ("mostSigBits", "leastSigBits"))
    return str(uuid.UUID(bytes=b"".join(halves)))


def _fraction(nanoseconds: int) -> str:
    return f".{nanoseconds:09}".removesuffix("000").removesuffix("000") if nanoseconds else ""


async def _date(mirror: Mirror, fields: Fields) -> str:
    return datetime.date(fields["year"].data, fields["month"].data, fields["day"].data).isoformat()


async def _time(mirror: Mirror, fields: Fields) -> str:
    hour, minute, second, nano = (fields[name].data for name in ("hour", "minute", "second", "nano"))
    return f"{hour:02}:{minute:02}" + (f":{second:02}{_fraction(nano)}" if second or nano else "")


async def _date_time(mirror: Mirror, fields: Fields) -> str:
    date, time = await _inner(mirror, fields["date"]), await _inner(mirror, fields["time"])
    return f"{await _date(mirror, date)}T{await _time(mirror, time)}"


async def _instant(mirror: Mirror, fields: Fields) -> str:
    moment = _EPOCH + datetime.timedelta(seconds=fields["seconds"].data)
    return f"{moment.isoformat()}{_fraction(fields['nanos'].data)}Z"


async def _path(mirror: Mirror, fields: Fields) -> str:
    return bytes(each & 0xFF for each in await _numbers(mirror, fields["path"])).decode(errors="replace")


_SPELLERS: dict[str, Callable[[Mirror, Fields], Awaitable[str]]] = {
    "java.math.BigDecimal": _big_decimal,
    "java.math.BigInteger": _big_integer,
    "java.time.Instant": _instant,
    "java.time.LocalDate": _date,
    "java.time.LocalDateTime": _date_time,
    "java.time.LocalTime": _time,
    "java.util.UUID": _uuid,
    "sun.nio.fs.UnixPath": _path,
}
