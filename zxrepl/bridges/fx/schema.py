"""The JSON Schema of the requests and responses."""

from zxrepl.bridges.fx import table
from zxrepl.dap.framing import Json
from zxrepl.language.spec import Kind, Parameter

_TYPES: dict[Kind, Json] = {
    Kind.FLAG: {"type": ["boolean", "null"]},
    Kind.INDEX: {"type": ["integer", "null"], "minimum": 0},
    Kind.COUNT: {"type": ["integer", "null"], "minimum": 1},
    Kind.SECONDS: {"type": ["number", "null"], "minimum": 0},
}


def schema() -> Json:
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "version": table.PROTOCOL_VERSION,
        "requests": {name: _request(each) for name, each in table.REQUESTS.items()},
        "responses": {name: _response(each) for name, each in table.REQUESTS.items()},
    }


def _request(subcommand: table.Subcommand) -> Json:
    fields = {name: each for name, each in table.json_fields(subcommand).items() if name != "target"}
    required = [name for name, each in fields.items() if each.required]
    return {
        "description": subcommand.summary,
        "type": "object",
        "properties": {
            "command": {"enum": [subcommand.name, *subcommand.aliases]},
            **{name: _field(each) for name, each in fields.items()},
        },
        "required": ["command", *required, *["last_seen_seq"] * (subcommand.name == "wait-for-event")],
    }


def _field(parameter: Parameter) -> Json:
    choices = table.choices_of(parameter)
    shape = (
        {"enum": [*choices, None]} if choices else _TYPES.get(parameter.kind, {"type": ["string", "integer", "null"]})
    )
    return {
        "description": parameter.help,
        **({"type": ["array", "null"], "items": shape} if parameter.repeated else shape),
    }


def _response(subcommand: table.Subcommand) -> Json:
    keys: Json = {"success": {"type": "boolean"}, "message": {"type": ["string", "null"]}}
    if subcommand.name not in ("start", "stop"):
        body = {"properties": {key: {} for key in subcommand.body.split()}, "additionalProperties": False}
        keys["body"] = {"type": ["object", "null"], **body} if subcommand.body else {"type": "null"}
        keys["events"] = {"type": ["array", "null"], "items": {"required": ["seq", "type", "event", "body"]}}
    return {"type": "object", "properties": keys, "required": list(keys), "additionalProperties": False}
