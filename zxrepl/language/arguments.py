"""Checking arguments against their declarations, whether they were typed as words or sent as JSON."""

import math
import re
from typing import Any

from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.spec import FROM_ONE, FROM_ZERO, Command, Invocation, Kind, Parameter

_WHOLE_NUMBER = re.compile(r"[0-9]{1,18}|0[xX][0-9a-fA-F]{1,15}")


def misuse(command: Command, message: str, hint: str | None = None) -> Failure:
    return Failure("usage", message, hint or f"Usage: `{command.usage}`. For example: `{command.example}`.")


def bind(command: Command, given: dict[str, Any]) -> Invocation:
    """Check and convert what was given, by parameter name, and fill in the rest."""
    common = {each.name: _checked(command, each, given) for each in command.common}
    budget = common["max_bytes"]
    if budget and not limits.SMALLEST_REPLY_BYTES <= budget <= limits.LARGEST_REPLY_BYTES:
        raise Failure("usage", f"--max-bytes is from {limits.SMALLEST_REPLY_BYTES} to {limits.LARGEST_REPLY_BYTES}.")
    return Invocation(command, {each.name: _checked(command, each, given) for each in command.parameters}, **common)


def _checked(command: Command, parameter: Parameter, given: dict[str, Any]) -> Any:
    value = given.get(parameter.name)
    if value is None or value == []:
        if parameter.required:
            raise misuse(command, f"`{command.name}` needs {parameter.label}.")
        return parameter.absent
    try:
        if not parameter.repeated:
            return _convert(parameter.kind, value)
        return [_convert(parameter.kind, each) for each in (value if isinstance(value, list) else [value])]
    except ValueError as wanted:
        shown = value[-1] if isinstance(value, list) and parameter.repeated else value
        raise misuse(command, f"{parameter.label} must be {wanted}, not {shown!r:.80}.") from None


def _convert(kind: Kind, value: Any) -> Any:
    """Raises a ValueError that says what the value should have been."""
    if kind is Kind.FLAG:
        if not isinstance(value, bool):
            raise ValueError("true or false")
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("a string or a number")
    text = str(value)
    if kind in FROM_ONE or kind in FROM_ZERO:
        return _whole_number(text.removeprefix("p") if kind is Kind.PROCESS else text, least=int(kind in FROM_ONE))
    if kind is Kind.SECONDS:
        return _seconds(text)
    if kind is Kind.REGEX:
        try:
            re.compile(text.encode(errors="replace"))
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"a regular expression ({error})") from None
    if kind is Kind.PAIR and text.find("=") < 1:
        raise ValueError("KEY=VALUE")
    if "\0" in text and kind is not Kind.TEXT:
        raise ValueError("free of NUL characters")
    return text


def _whole_number(text: str, least: int) -> int:
    if _WHOLE_NUMBER.fullmatch(text) and (number := int(text, 16 if "x" in text.lower() else 10)) >= least:
        return number
    raise ValueError(f"a whole number from {least}")


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise ValueError("a number of seconds, or `inf`")
    return seconds
