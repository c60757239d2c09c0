"""The user's config file. No file of a project is ever read as config, since config can name commands to run."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar, get_args, get_origin

from zxrepl.language import hints, limits
from zxrepl.language.errors import Failure
from zxrepl.language.table import BY_WORD, GROUPS
from zxrepl.language.textfiles import read_text

_Table = TypeVar("_Table")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


@dataclass(frozen=True)
class AdapterConfig:
    """An `[adapters.NAME]` table: a debugger that zxrepl does not know, or changes to one that it does."""

    command: list[str] = field(default_factory=list)
    transport: Literal["stdio", "tcp", "socket"] = "stdio"
    files: list[str] = field(default_factory=list)
    request: Literal["launch", "attach"] = "launch"
    launch: dict[str, Any] = field(default_factory=dict)
    attach: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Config:
    theme: Literal["auto", "dark", "light", "none"] = "auto"
    keys: Literal["emacs", "vi"] = "emacs"
    context_lines: int = 3
    sticky: bool = False
    journal: bool = True
    idle_timeout: float = limits.IDLE_SECONDS
    aliases: dict[str, str] = field(default_factory=dict)
    adapters: dict[str, AdapterConfig] = field(default_factory=dict)


def config_path(env: Mapping[str, str]) -> str:
    base = env.get("XDG_CONFIG_HOME") or os.path.join(env.get("HOME") or os.path.expanduser("~"), ".config")
    return env.get("ZXREPL_CONFIG") or os.path.join(base, "zxrepl", "config.toml")


def load(path: str) -> Config:
    """Raises `bad_file`, naming the line of the mistake. A missing file is the defaults."""
    if not os.path.exists(path):
        return Config()
    import tomllib

    text = read_text(path)
    try:
        config = _table(Config, tomllib.loads(text), ())
        for alias, command in config.aliases.items():
            _check_alias(alias, command)
    except tomllib.TOMLDecodeError as error:
        found = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
        problem, line = found.groups() if found else (error, text.count("\n") + 1)
        raise Failure("bad_file", f"{path}, line {line}: {problem}.") from None
    except _Mistake as mistake:
        where = f"{path}, line {_line_of(mistake.key, text)}"
        is_misplaced = len(mistake.key) > 1 and mistake.key[-1] in Config.__annotations__
        hint = "Settings go above the first [table]." if is_misplaced else mistake.hint
        raise Failure("bad_file", f"{where}: `{'.'.join(mistake.key)}` {mistake.problem}.", hint) from None
    return config


class _Mistake(Exception):
    def __init__(self, key: tuple[str, ...], problem: str, hint: str | None = None) -> None:
        self.key, self.problem, self.hint = key, problem, hint


def _check_alias(alias: str, command: str) -> None:
    key, first = ("aliases", alias), next(iter(command.split()), "")
    if alias in BY_WORD or alias in GROUPS:
        raise _Mistake(key, "is a command already")
    if alias.split() != [alias]:
        raise _Mistake(key, "must be one word")
    if not first or (alias in Config.__annotations__ and first not in BY_WORD):
        raise _Mistake(key, "must stand for a command")


def _table(shape: type[_Table], table: dict[str, Any], key: tuple[str, ...]) -> _Table:
    types = {each.name: each.type for each in fields(shape)}  # type: ignore[arg-type]
    for name in table:
        if name not in types:
            close = hints.nearest(name, types)
            hint = f"Did you mean `{close}`?" if close else f"The settings there are: {', '.join(types)}."
            raise _Mistake((*key, name), "is not a setting", hint)
    return shape(**{name: _checked(types[name], value, (*key, name)) for name, value in table.items()})


def _checked(shape: Any, value: Any, key: tuple[str, ...]) -> Any:
    origin, arguments = get_origin(shape), get_args(shape)
    if origin is dict or shape is AdapterConfig:
        if not isinstance(value, dict):
            raise _Mistake(key, "must be a table")
        if shape is AdapterConfig:
            return _table(AdapterConfig, value, key)
        return {name: _checked(arguments[1], item, (*key, name)) for name, item in value.items()}
    if origin is list:
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise _Mistake(key, "must be a list of strings")
    elif origin is Literal:
        if value not in arguments:
            *others, last = (f'"{choice}"' for choice in arguments)
            raise _Mistake(key, f"must be {', '.join(others)} or {last}")
    elif shape is not Any:
        if type(value) is not shape and (shape, type(value)) != (float, int):
            raise _Mistake(key, f"must be {_KINDS[shape]}")
        if shape in (int, float) and not value >= 0:
            raise _Mistake(key, "must not be negative")
    return value


def _line_of(key: tuple[str, ...], text: str) -> int:
    """The first line by which the file has set `key`. tomllib keeps no positions, so this parses ever longer heads."""
    import tomllib

    lines = text.split("\n")
    complete = 0
    for count in range(1, len(lines) + 1):
        try:
            value: Any = tomllib.loads("\n".join(lines[:count]))
            for name in key:
                value = value[name]
        except tomllib.TOMLDecodeError:
            continue
        except KeyError:
            complete = count
        else:
            break
    return complete + 1
