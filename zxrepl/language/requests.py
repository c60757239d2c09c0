"""Requests as they come on the socket: a line in an envelope, or loose DAP."""

import json
import re
from typing import Any, NamedTuple

from zxrepl.language import hints, limits
from zxrepl.language.arguments import bind, misuse
from zxrepl.language.errors import Failure
from zxrepl.language.parser import parse_line
from zxrepl.language.spec import Command, Invocation
from zxrepl.language.table import BY_WORD

ONE_SHOT_CLIENT = "cli"
_FORMS = 'A request is one line of JSON: {"line":"stack 1"} or {"command":"stackTrace","arguments":{"threadId":1}}.'
_ENVELOPE = {"seq": int, "cwd": str, "env": dict, "client": str, "version": str, "quiet": bool, "capture": bool}
_JSON_TYPES = {int: "a number", str: "a string", dict: "an object", bool: "true or false"}
_STRINGS = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?', re.DOTALL)
_BRACKETS = re.compile(r"[][{}]")

_DAP_NAMES = {
    "thread_id": "thread",
    "frame_id": "frame",
    "frame_index": "frame",
    "process_id": "process",
    "start_frame": "start",
    "variables_reference": "ref",
    "last_seen_seq": "after",
    "expression": "name",
}
_DAP_ONLY = frozenset({"context", "format", "granularity", "filter", "thread_id", "frame_id"})


class Request(NamedTuple):
    """`body` says what to do, as `{"line": ...}` or `{"command": ..., "arguments": ...}`; the rest, who asks."""

    body: dict[str, Any]
    client: str = ONE_SHOT_CLIENT
    cwd: str | None = None
    env: dict[str, str] | None = None
    seq: int | None = None
    version: str | None = None
    quiet: bool = False  # a front end's own look, not shown to those who follow the session
    capture: bool = False

    def parse(self, home: str | None = None) -> Invocation:
        if "line" in self.body:
            return parse_line(self.body["line"], home)
        command = _loose_command(self.body["command"])
        return bind(command, _loose_arguments(command, self.body["arguments"]))

    @property
    def text(self) -> str:
        """The request as a line that means the same."""
        line: str = self.body["line"] if "line" in self.body else json.dumps(self.body, ensure_ascii=False)
        return line


def read_request(text: str) -> Request:
    fields = _json_object(text)
    line = fields.get("line")
    if "command" not in fields and isinstance(line, str) and line.lstrip().startswith("{"):
        del fields["line"]
        fields |= _json_object(line)
    fields.pop("type", None)
    envelope = {key: value for key in _ENVELOPE if (value := fields.pop(key, None)) is not None}
    for key, value in envelope.items():
        if type(value) is not _ENVELOPE[key]:
            raise Failure("usage", f"`{key}` must be {_JSON_TYPES[_ENVELOPE[key]]}.", _FORMS)
    if not envelope.get("cwd", "/").startswith("/") or "\0" in envelope.get("cwd", ""):
        raise Failure("usage", "`cwd` must be an absolute path.")
    if not all(type(value) is str for value in envelope.get("env", {}).values()):
        raise Failure("usage", "The values of `env` must be strings.")
    return Request(_body(fields), **envelope)


def _body(fields: dict[str, Any]) -> dict[str, Any]:
    command, arguments = fields.pop("command", None), fields.pop("arguments", None) or {}
    if isinstance(command, str) and isinstance(arguments, dict):
        return {"command": command, "arguments": fields | arguments}
    if command is None and isinstance(fields.get("line"), str):
        return {"line": fields["line"]}
    raise Failure("usage", "A request needs a string `line`, or a string `command` with an object `arguments`.", _FORMS)


def _json_object(text: str) -> dict[str, Any]:
    if text.count("[") + text.count("{") > limits.REQUEST_DEPTH:
        _check_depth(text)
    try:
        fields = json.loads(text)
    except ValueError as error:
        raise Failure("usage", f"The request is not JSON: {error}.", _FORMS) from None
    if not isinstance(fields, dict):
        raise Failure("usage", "The request is not a JSON object.", _FORMS)
    return fields


def _check_depth(text: str) -> None:
    depth = 0
    for bracket in _BRACKETS.finditer(_STRINGS.sub("", text)):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > limits.REQUEST_DEPTH:
            raise Failure("too_large", f"The request is nested more than {limits.REQUEST_DEPTH} deep.")


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()


def _loose_command(name: str) -> Command:
    if name in BY_WORD:
        return BY_WORD[name]
    wanted = _snake_case(name)
    for word, command in BY_WORD.items():
        if _snake_case(word) == wanted:
            return command
    raise hints.unknown_command(name)


def _loose_arguments(command: Command, arguments: dict[str, Any]) -> dict[str, Any]:
    parameters = (*command.parameters, *command.common)
    names = {_snake_case(each.label.lstrip("-")): each.name for each in parameters if each.flags}
    names |= {each.name: each.name for each in parameters}
    arguments = dict(arguments)
    if "location" in names and "line" in arguments:
        file = arguments.pop("file", None)
        arguments["location"] = f"{file}:{arguments.pop('line')}" if file else arguments.pop("line")
    given = {}
    for key, value in arguments.items():
        spelled = _snake_case(key)
        name = names.get(spelled) or names.get(_DAP_NAMES.get(spelled, ""))
        if name in ("variables", "settings") and isinstance(value, dict):
            value = [f"{k}={v if name == 'variables' else json.dumps(v)}" for k, v in value.items()]
        if name:
            given[name] = value
        elif spelled not in _DAP_ONLY:
            accepted = ", ".join(each.name for each in parameters)
            raise misuse(command, f"`{command.name}` has no argument {key!r:.80}.", f"It takes: {accepted}.")
    return given
