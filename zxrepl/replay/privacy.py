"""Taking out of a journal what must not be shared."""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import Any

from zxrepl.engine.sources import split_lines
from zxrepl.journal import secrets
from zxrepl.journal.archive import is_source
from zxrepl.journal.masking import Masker
from zxrepl.journal.secrets import Secret
from zxrepl.journal.writer import Record, as_lines
from zxrepl.language.errors import Failure
from zxrepl.language.parser import parse_line

_ENV_OPTION = re.compile(r"""(?<!\S)--env(?:=|\s+)((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+)""")
_READS_ENVIRONMENT = re.compile(r"""env\w*(?:\.\w+)?(?:\.|[\[(]\s*['"])(\w+)(?:['"].*)?$""", re.IGNORECASE)


def mask(records: list[Record], masker: Masker) -> list[Record]:
    """The masker learns the secrets that the records reveal, and counts what it hides."""
    records = [_without_environment(each, masker) if _may_set_environment(each) else each for each in records]
    paths = {each["cwd"] for each in records if "cwd" in each} | {
        each["details"]["path"] for each in records if is_source(each)
    }
    masker.learn(each for each in set(_secrets_in(records)) if not any(path.startswith(each.text) for path in paths))
    for index, expression in _evaluations(records):
        result = records[index]["result"]
        if (read := _READS_ENVIRONMENT.search(expression)) and isinstance(result.get("result"), str):
            hidden = masker.mask_value_of(read[1], result["result"])
            records[index] = {**records[index], "result": {**result, "result": hidden}}
    return [masker.mask(each) if masker.may_be_in(as_lines([each])) else each for each in records]


def without_sources(records: list[Record]) -> list[Record]:
    """Each file's length stays, so that a breakpoint's line is accepted as it was."""
    return [{**each, "result": len(split_lines(each["result"]))} if is_source(each) else each for each in records]


def _secrets_in(records: list[Record]) -> Iterator[Secret]:
    for index, expression in _evaluations(records):
        result = records[index]["result"]
        yield from secrets.in_variable(expression, str(result.get("result") or result.get("value")))
    for record in records:
        if record["kind"] != "reply":
            yield from secrets.in_data(record)


def _evaluations(records: list[Record]) -> Iterator[tuple[int, str]]:
    """The index of each answer that holds an expression's value, and that expression."""
    asked: dict[int, str] = {}
    for index, record in enumerate(records):
        if record["kind"] == "ask" and record["details"].get("command") in ("evaluate", "setExpression"):
            asked[record["id"]] = str(record["details"]["arguments"].get("expression"))
        elif record["kind"] == "answer" and record["id"] in asked and isinstance(record.get("result"), dict):
            yield index, asked[record["id"]]


def rewrite_env_options(line: str, rewrite: Callable[[str], str]) -> str:
    """Replace each `--env NAME=VALUE` that is ours. One that is the program's, or in free text, stays."""
    try:
        pairs = list(parse_line(line).arguments.get("variables", []))
    except Failure:
        pairs = [shlex.split(found[1])[0] for found in _ENV_OPTION.finditer(line)]

    def replacement(found: re.Match[str]) -> str:
        return rewrite(pairs.pop(0)) if pairs[:1] == shlex.split(found[1]) else found[0]

    return _ENV_OPTION.sub(replacement, line)


def _may_set_environment(record: Record) -> bool:
    is_restored = record["kind"] == "news" and record["news"]["what"] == "restored"
    return is_restored or record["kind"] == "command" or "target" in record.get("details", ())


def _without_environment(data: Any, masker: Masker, key: str = "") -> Any:
    """Hide the value of every `--env NAME=VALUE`, in a line, in a JSON request, and in what they became."""

    def hidden(pair: str) -> str:
        name, equals, value = pair.partition("=")
        masker.learn(secrets.in_environment({name: value}))
        masker.learn_variable(name, value)
        masker.places += 1
        return f"{name}=***" if equals else pair

    if key == "line" and isinstance(data, str):
        return rewrite_env_options(data, lambda pair: f"--env {shlex.quote(hidden(pair))}")
    if key in ("env", "variables") and isinstance(data, dict):
        return [hidden(f"{name}={value}") for name, value in data.items()]
    if key in ("env", "variables") and isinstance(data, str):
        return hidden(data)
    if isinstance(data, list):
        return [_without_environment(item, masker, key if isinstance(item, str) else "") for item in data]
    if isinstance(data, dict):
        return {name: _without_environment(item, masker, name) for name, item in data.items()}
    return data
