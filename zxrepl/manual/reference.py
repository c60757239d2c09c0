"""docs/reference.md: every option, command, reply key, error and limit."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

from zxrepl.language import limits, options, replies
from zxrepl.language.errors import MEANINGS
from zxrepl.language.help import describe
from zxrepl.language.spec import MAX_BYTES, SCOPE, Command, Parameter
from zxrepl.language.table import COMMANDS, TOPICS
from zxrepl.manual import prose
from zxrepl.repl.table import PROMPT_COMMANDS, PROMPT_TOPIC

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", Any: "anything"}
_TOPICS = {**TOPICS, PROMPT_TOPIC: tuple(PROMPT_COMMANDS.values())}


def reference() -> str:
    return "\n\n".join(_blocks()) + "\n"


def _blocks() -> Iterator[str]:
    yield from (f"<!-- {prose.GENERATED} -->", "# Reference")
    yield " · ".join(map(_link, ("Calling it", "Commands", "Replies", "Errors", "Limits", "Environment")))
    yield _table(
        ("Topic", "Commands"),
        ((title, ", ".join(_link(f"`{each.name}`") for each in topic)) for title, topic in _TOPICS.items()),
    )
    yield from ("## Calling it", f"```\n{options.SYNOPSIS}\n```", options.DETAILS)
    yield _table(("Option", "Meaning"), ((f"`{each.spelling}`", each.help) for each in options.OPTIONS))
    yield from ("## Commands", *prose.LINES)
    yield "Every command takes `--max-bytes`, and those marked *scoped* take the other three:"
    yield _arguments([*SCOPE, MAX_BYTES])
    for title, commands in _TOPICS.items():
        yield f"## Commands: {title.lower()}"
        for command in commands:
            yield from _command(command)
    yield from ("## Replies", *prose.REPLIES)
    yield from _reply_types()
    yield from ("## Errors", _table(("`error`", "Meaning"), ((f"`{code}`", text) for code, text in MEANINGS.items())))
    yield "## Limits"
    yield _table(("What", "Limit"), ((what, _amount(amount, unit)) for amount, unit, what in limits.DESCRIBED))
    yield "## Environment"
    yield _table(("Variable", "Meaning"), ((f"`{name}`", text) for name, text in prose.ENVIRONMENT.items()))


def _command(command: Command) -> Iterator[str]:
    yield f"### `{command.name}`"
    yield f"`{command.usage}`: {command.summary} {command.details}".rstrip()
    if command.parameters:
        yield _arguments(command.parameters)
    facts = [f"Example: `{command.example}`."] if command.example != command.name else []
    if command.aliases:
        facts.append(f"Also {', '.join(f'`{alias}`' for alias in command.aliases)}.")
    if command.scoped:
        facts.append("*Scoped*.")
    if command.name in COMMANDS:
        facts.append(f"Reply: {_type(command.reply)}.")
    if facts:
        yield " ".join(facts)


def _arguments(parameters: Iterable[Parameter]) -> str:
    return _table(("Argument", "Meaning"), ((f"`{each.spelling}`", describe(each)) for each in parameters))


def _reply_types() -> Iterator[str]:
    shapes = [replies.Reply, *(command.reply for command in COMMANDS.values())]
    for shape in shapes:  # It grows as the types within are found.
        shapes += [inner for key in get_type_hints(shape).values() for inner in _within(key) if inner not in shapes]
    for shape in dict.fromkeys(shapes):
        keys = get_type_hints(shape)
        yield f"### {_title(shape)}"
        for base in (replies.RunReport, replies.Reply):
            if shape is not base and (common := get_type_hints(base)).keys() <= keys.keys():
                keys = {name: key for name, key in keys.items() if name not in common}
                yield f"The keys of a {_type(base)}, and:"
        required: frozenset[str] = shape.__required_keys__  # type: ignore[attr-defined]
        rows = [(f"`{name}`" + " (always)" * (name in required), _type(key)) for name, key in keys.items()]
        if shape is replies.RunReport:
            meanings = [prose.RUN_REPORT.get(name, "") for name in keys]
            yield _table(("Key", "Type", "Meaning"), ((*row, text) for row, text in zip(rows, meanings, strict=True)))
        else:
            yield _table(("Key", "Type"), rows)


def _within(annotation: Any) -> list[type]:
    if is_typeddict(annotation):
        return [annotation]
    return [shape for argument in get_args(annotation) for shape in _within(argument)]


def _title(shape: type) -> str:
    """The last word keeps it apart from a command of the same name."""
    return re.sub(r"(?<=.)(?=[A-Z])", " ", shape.__name__).capitalize() + " object"


def _type(annotation: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if is_typeddict(annotation):
        return _link(_title(annotation).lower())
    if origin is Literal:
        return ", ".join(f"`{word}`" for word in arguments)
    if origin is list:
        return f"list of {_type(arguments[0])}"
    if origin is dict:
        return f"map of names to {_type(arguments[1])}"
    return " or ".join(map(_type, arguments)) if arguments else _SCALARS[annotation]


def _amount(amount: float, unit: str) -> str:
    if unit == "bytes" and not amount % limits.KIB:
        return f"{amount / limits.KIB:g} KiB" if amount % limits.MIB else f"{amount / limits.MIB:g} MiB"
    return f"{amount:,.10g} {unit}"


def _link(title: str) -> str:
    return f"[{title}](#{re.sub('[^a-z0-9 -]', '', title.lower()).replace(' ', '-')})"


def _table(heads: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in (heads, ("---",) * len(heads), *rows))
    return "\n".join(f"| {line} |" for line in lines)
