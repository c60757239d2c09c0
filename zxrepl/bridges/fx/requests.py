"""From a command line, or the JSON in one, to a request."""

import argparse
import json
import math
import os
import re
from collections.abc import Callable
from typing import Any

from zxrepl.bridges.fx import table
from zxrepl.bridges.fx.table import Subcommand
from zxrepl.language.help import describe
from zxrepl.language.spec import FREE_TEXT, Kind, Parameter

Request = argparse.Namespace  # `command`, and every field of that command
_FILE_AND_LINE = re.compile(r"(.+):([0-9]+)", re.DOTALL)


class Invalid(Exception):
    """A request that cannot be sent: plain text on stderr, and status 1."""


def read(argv: list[str]) -> Request:
    """A usage error exits with status 2."""
    given = vars(_parser().parse_args(argv))
    text, subcommand = given.pop("json"), given.pop("subcommand", None)
    if (text is None) == (subcommand is None):
        raise Invalid("Give either --json or a command, and not both.")
    if subcommand:
        request = _request(subcommand, {name: _joined(subcommand, name, value) for name, value in given.items()})
        _resolve_place(request)
    else:
        request = _from_json(text)
        request.ack_seq = request.ack_seq if given["ack_seq"] is None else given["ack_seq"]
    _check(request)
    return request


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("zxrepl-fx cli", description=table.DETAILS[0])
    for each in table.OPTIONS:
        _add(parser, each)
    choice = parser.add_subparsers(metavar="COMMAND")
    for subcommand in table.SUBCOMMANDS.values():
        name, summary = subcommand.name, subcommand.summary
        own = choice.add_parser(name, aliases=subcommand.aliases, help=summary, description=summary)
        own.set_defaults(subcommand=subcommand)
        for each in subcommand.parameters:
            _add(own, each)
    return parser


def _add(parser: argparse.ArgumentParser, parameter: Parameter) -> None:
    how: dict[str, Any] = {"help": describe(parameter), "default": parameter.default}
    if parameter.kind is Kind.FLAG:
        how["action"] = "store_true"
    else:
        how |= {"metavar": parameter.metavar, "type": _converter(parameter)}
    if parameter.flags:
        how |= {"dest": parameter.name, "required": parameter.required} | (
            {"action": "append"} if parameter.repeated else {}
        )
    elif parameter.kind is Kind.TEXT:
        how["nargs"] = argparse.REMAINDER
    elif parameter.kind is Kind.EXPRESSION:
        how["nargs"] = "+" if parameter.required else "*"
    elif not parameter.required:
        how["nargs"] = "?"
    parser.add_argument(*parameter.flags or [parameter.name], **how)


def _converter(parameter: Parameter) -> Callable[[str], Any]:
    def convert(word: str) -> Any:
        try:
            return _value(parameter, word)
        except ValueError as wanted:
            raise argparse.ArgumentTypeError(f"must be {wanted}, not {word!r:.80}") from None

    return convert


def _joined(subcommand: Subcommand, name: str, value: Any) -> Any:
    if isinstance(value, list) and table.json_fields(subcommand)[name].kind in FREE_TEXT:
        return " ".join(value[value[:1] == ["--"] :]).strip() or None
    return value


def _value(parameter: Parameter, value: Any) -> Any:
    """Raises a ValueError that says what it should have been."""
    if parameter.kind is Kind.FLAG:
        if not isinstance(value, bool):
            raise ValueError("true or false")
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("a string or a number")
    if parameter.kind in (Kind.INDEX, Kind.COUNT):
        least = int(parameter.kind is Kind.COUNT)
        if not re.fullmatch(r"[0-9]{1,20}", str(value)) or int(value) < least:
            raise ValueError(f"a whole number from {least}")
        return int(value)
    if parameter.kind is Kind.SECONDS:
        if not re.fullmatch(r"inf|[0-9]*\.?[0-9]+(e-?[0-9]+)?|[0-9]+\.", str(value)):
            raise ValueError("a number of seconds")
        return float(value)
    if (choices := table.choices_of(parameter)) and value not in choices:
        raise ValueError(f"one of {', '.join(choices)}")
    return str(value)


def _from_json(text: str) -> Request:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"The request is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Invalid("The request must be a JSON object.")
    word = fields.get("command")
    subcommand = next((each for each in table.REQUESTS.values() if word in (each.name, *each.aliases)), None)
    if not subcommand:
        raise Invalid(f"There is no command {word!r:.80}." if word else "The request needs a `command`.")
    fields.setdefault("thread_id", fields.get("threadId"))
    if subcommand.name == "wait-for-event":
        if fields.get("last_seen_seq") is None:
            raise Invalid("`wait-for-event` needs `last_seen_seq`.")
        fields["timeout"] = math.inf if fields.get("timeout") is None else fields["timeout"]
    known = table.json_fields(subcommand).values()
    return _request(subcommand, {each.name: _field(each, fields.get(each.name)) for each in known})


def _field(parameter: Parameter, value: Any) -> Any:
    if value is None:
        return None
    try:
        if not parameter.repeated:
            return _value(parameter, value)
        if not isinstance(value, list):
            raise ValueError("a list")
        return [_value(parameter, each) for each in value]
    except ValueError as wanted:
        raise Invalid(f"`{parameter.name}` must be {wanted}, not {value!r:.80}.") from None


def _request(subcommand: Subcommand, given: dict[str, Any]) -> Request:
    request = Request(command=subcommand.name)
    for name, parameter in table.json_fields(subcommand).items():
        value = given.get(name)
        if value in (None, "") and parameter.required:
            raise Invalid(f"`{subcommand.name}` needs `{name}`.")
        setattr(request, name, parameter.default if value is None else value)
    return request


def _resolve_place(request: Request) -> None:
    """Only on the command line: a file in JSON goes as it is."""
    if request.command not in ("break", "tracepoint"):
        return
    if target := request.target:
        if request.file or request.line or request.function:
            raise Invalid("Give one place.")
        request.target = None
        if found := _FILE_AND_LINE.fullmatch(target):
            request.file, request.line = found[1], int(found[2])
        elif request.command == "break":
            raise Invalid(f"{target!r:.80} is not FILE:LINE. For a function, use --function.")
        elif target.isdecimal() and (request.delete or request.enable or request.disable):
            request.tracepoint_id = int(target)
        else:
            request.function = target
    if request.file:
        tried = [os.path.abspath(os.path.join(base, request.file)) for base in ("", os.environ.get("FUCHSIA_DIR", ""))]
        if not (existing := [path for path in tried if os.path.isfile(path)]):
            raise Invalid(f"There is no file {' or '.join(dict.fromkeys(tried))}.")
        request.file = existing[0]


def _check(request: Request) -> None:
    def given(*names: str) -> int:
        return sum((value := getattr(request, name, None)) is not None and value is not False for name in names)

    def exactly_one(*names: str) -> None:
        if given(*names) != 1:
            raise Invalid(f"`{request.command}` needs exactly one of {', '.join(f'`{name}`' for name in names)}.")

    if given("file") != given("line"):
        raise Invalid("`file` and `line` go together.")
    match request.command:
        case "attach":
            exactly_one("filter", "driver", "node")
        case "detach":
            exactly_one("pid", "all")
        case "pause" | "stack-trace":
            exactly_one("thread_id", "pid")
        case "break":
            exactly_one("file", "function")
        case "watch":
            exactly_one("name", "clear")
            if not given("clear", "delete", "thread_id"):
                raise Invalid("`watch` needs `thread_id`.")
        case "console" | "mem-read" if request.frame_index and request.thread_id is None:
            raise Invalid("`frame_index` needs `thread_id`.")
        case "tracepoint":
            switches = given("enable", "disable") + (request.enabled is not None)
            if given("list_all", "clear", "delete") + switches > 1:
                raise Invalid("`tracepoint` does one thing at a time: list, clear, delete, enable or disable.")
            if switches:
                exactly_one("tracepoint_id")
            elif not given("list_all", "clear"):
                exactly_one("file", "function", "watch", *["tracepoint_id"] * bool(request.delete))
