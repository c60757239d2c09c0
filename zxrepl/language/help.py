"""The commands that need no session: they are answered from the table, wherever they are typed."""

import os
from collections.abc import Iterable
from typing import Any

from zxrepl.language import hints
from zxrepl.language.replies import Help
from zxrepl.language.spec import Command, Invocation, Kind, Parameter
from zxrepl.language.table import BY_WORD, COMMANDS, GROUPS, TOPICS


def answer(invocation: Invocation) -> dict[str, Any]:
    match invocation.command.name:
        case "help":
            return {"success": True, **explain(" ".join(invocation.arguments["words"]))}
        case "schema":
            from zxrepl.language.schema import schema

            return {"success": True, "schema": schema()}
        case "skill":
            return {"success": True, "skill": skill()}
        case _:
            return {"success": True, "quit": True}


def skill() -> str:
    with open(os.path.join(os.path.dirname(__file__), "SKILL.md")) as file:
        return file.read()


def explain(word: str) -> Help:
    if not word:
        return {"topics": {title: _summaries(commands) for title, commands in TOPICS.items()}}
    if word in GROUPS:
        return {"topics": {word: _summaries(each for each in COMMANDS.values() if each.name.startswith(f"{word} "))}}
    if word not in BY_WORD:
        raise hints.unknown_command(word)
    command = BY_WORD[word]
    page: Help = {
        "command": command.name,
        "usage": command.usage,
        "summary": command.summary,
        "example": command.example,
    }
    if command.details:
        page["details"] = command.details
    if command.aliases:
        page["aliases"] = list(command.aliases)
    page["arguments"] = {each.spelling: describe(each) for each in (*command.parameters, *command.common)}
    return page


def describe(parameter: Parameter) -> str:
    """A parameter's help, with its default."""
    if parameter.default:
        default = f"{parameter.default:g}" if parameter.kind is Kind.SECONDS else parameter.default
        return f"{parameter.help} Default: {default}."
    return f"{parameter.help} Repeatable." if parameter.repeated and parameter.flags else parameter.help


def _summaries(commands: Iterable[Command]) -> dict[str, str]:
    return {command.name: command.summary for command in commands}
