"""The JSON Schema of every request and reply, drawn from the command table and the reply types."""

from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

from zxrepl.language.errors import MEANINGS
from zxrepl.language.spec import FROM_ONE, FROM_ZERO, Command, Kind, Parameter
from zxrepl.language.table import COMMANDS

Json = dict[str, Any]
_SCALARS = {str: "string", int: "integer", bool: "boolean"}


def schema() -> Json:
    """The document validates a request. `commands` leads to the schema of each one's arguments and reply."""
    definitions: Json = {"Failure": _failure()}
    commands = {}
    for name, command in COMMANDS.items():
        key = name.replace(" ", "-")
        definitions[key] = _arguments(command)
        commands[name] = {
            "summary": command.summary,
            "aliases": list(command.aliases),
            "effect": command.effect.name.lower(),
            "arguments": {"$ref": f"#/$defs/{key}"},
            "reply": _type(command.reply, definitions),
        }
    forms = [
        {
            "properties": {"command": {"enum": [name, *entry["aliases"]]}, "arguments": entry["arguments"]},
            "required": ["command"],
        }
        for name, entry in commands.items()
    ]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "zxrepl request",
        "type": "object",
        "anyOf": [{"properties": {"line": {"type": "string"}}, "required": ["line"]}, *forms],
        "commands": commands,
        "$defs": definitions,
    }


def _failure() -> Json:
    text = {"type": "string"}
    return {
        "type": "object",
        "properties": {"success": {"const": False}, "error": {"enum": list(MEANINGS)}, "message": text, "hint": text},
        "required": ["success", "error", "message"],
    }


def _arguments(command: Command) -> Json:
    return {
        "type": "object",
        "properties": {each.name: _parameter(each) for each in (*command.parameters, *command.common)},
        "required": [each.name for each in command.parameters if each.required],
    }


def _parameter(parameter: Parameter) -> Json:
    shape: Json
    if parameter.kind is Kind.PROCESS:
        shape = {"type": ["integer", "string"]}
    elif parameter.kind in FROM_ONE or parameter.kind in FROM_ZERO:
        shape = {"type": "integer", "minimum": int(parameter.kind in FROM_ONE)}
    elif parameter.kind is Kind.SECONDS:
        shape = {"anyOf": [{"type": "number", "minimum": 0}, {"const": "inf"}]}
    else:
        shape = {"type": "boolean" if parameter.kind is Kind.FLAG else "string"}
    if parameter.repeated:
        shape = {"type": "array", "items": shape}
    default = {} if parameter.default is None else {"default": parameter.default}
    return {**shape, "description": parameter.help, **default}


def _type(annotation: Any, definitions: Json) -> Json:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if is_typeddict(annotation):
        name = annotation.__name__
        if name not in definitions:
            definitions[name] = {}  # Reserved first, since a type may hold itself.
            properties = {key: _type(value, definitions) for key, value in get_type_hints(annotation).items()}
            required = sorted(annotation.__required_keys__)
            definitions[name] = {"type": "object", "properties": properties, "required": required}
        return {"$ref": f"#/$defs/{name}"}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": _type(arguments[0], definitions)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _type(arguments[1], definitions)}
    return {} if annotation is Any else {"type": _SCALARS[annotation]}
