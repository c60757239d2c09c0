"""From an editor's launch configuration to a command line. Its keys are the command's options, in camelCase."""

import json
import os
import re
import shlex
from collections.abc import Iterator

from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json
from zxrepl.language.spec import Kind, Parameter
from zxrepl.language.table import COMMANDS

# The editor has breakpoints of its own, and does not wait for the program.
_NOT_OFFERED = ("breaks", "timeout", "until_output")


def directory(configuration: Json) -> str:
    """Where relative paths start. As in a shell, it also decides the session."""
    path = os.path.expanduser(text(configuration, "cwd") or ".")
    if not os.path.isdir(path):
        raise Refused(f"There is no directory {path}.")
    return os.path.realpath(path)


def text(configuration: Json, key: str) -> str:
    """Helix turns whatever looks like a number into one."""
    value = configuration.get(key, "")
    if type(value) not in (str, int):
        raise Refused(f"`{key}` must be a string, not {json.dumps(value):.80}.")
    return str(value)


def launch_line(configuration: Json) -> str:
    program, module = text(configuration, "program"), text(configuration, "module")
    if sum(map(bool, (program, module, text(configuration, "config")))) != 1:
        raise Refused("A launch configuration needs one of `program`, `module` and `config`.")
    args = configuration.get("args", [])
    try:
        args = [str(each) for each in args] if isinstance(args, list) else shlex.split(text(configuration, "args"))
    except ValueError as error:
        raise Refused(f"`args` cannot be split into words: {error}.") from None
    target = ["-m", module] if module else ["--", program] if program else ["--"]
    return _line("launch", configuration, *target, *args)


def attach_line(configuration: Json) -> str | None:
    """None if the editor is to join the program that the session has."""
    to = text(configuration, "to") or text(configuration, "processId")
    return _line("attach", configuration, "--", to) if to else None


def _line(command: str, configuration: Json, *last: str) -> str:
    words = [command, "--timeout", "0"]
    for parameter in COMMANDS[command].parameters:
        key = re.sub(r"-(.)", lambda found: found[1].upper(), parameter.label.removeprefix("--"))
        if parameter.flags and key in configuration and parameter.name not in (*_NOT_OFFERED, "module", "cwd"):
            words += _option(parameter, key, configuration)
    return shlex.join([*words, *last])


def _option(parameter: Parameter, key: str, configuration: Json) -> Iterator[str]:
    value = configuration[key]
    if parameter.kind is Kind.FLAG:
        if not isinstance(value, bool):
            raise Refused(f"`{key}` must be true or false, not {json.dumps(value):.80}.")
        yield from [parameter.label] * value
    elif parameter.kind is Kind.PAIR:
        if not isinstance(value, dict):
            raise Refused(f"`{key}` must be an object, not {json.dumps(value):.80}.")
        for name, each in value.items():
            yield from (parameter.label, f"{name}={json.dumps(each) if key == 'set' else text(value, name)}")
    elif word := text(configuration, key):
        yield from (parameter.label, word)
