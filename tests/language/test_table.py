"""What is declared once must agree with everything that is bound to it."""

import inspect

import jsonschema

from zxrepl.commands import dispatch, past
from zxrepl.language import help
from zxrepl.language.parser import parse_line
from zxrepl.language.schema import schema
from zxrepl.language.spec import Effect
from zxrepl.language.table import BY_WORD, COMMANDS
from zxrepl.oneshot import NEED_NO_DAEMON


def test_each_example_is_its_command_and_help_explains_it():
    for command in COMMANDS.values():
        assert parse_line(command.example).command is command
        assert help.explain(command.name)["usage"].startswith(command.name)


def test_each_command_has_a_handler_that_takes_its_parameters():
    handled = {name for name, command in COMMANDS.items() if command.effect not in (Effect.NONE, Effect.HOST)}
    assert dispatch.HANDLERS.keys() == handled - {"more"}
    for name, handler in dispatch.HANDLERS.items():
        inspect.signature(handler).bind(None, **{each.name: None for each in COMMANDS[name].parameters})


def test_lists_of_commands_that_are_kept_elsewhere():
    sessionless = {word for word, command in BY_WORD.items() if command.effect is Effect.NONE}
    assert sessionless | {"sessions", "shutdown"} == NEED_NO_DAEMON
    assert COMMANDS.keys() >= past._SHOW_THE_STOP | past._NEED_NO_PROGRAM | past._NEED_THE_PRESENT


def test_the_schema_is_one():
    document = schema()
    assert document["commands"].keys() == COMMANDS.keys()
    parts = [described[part] for described in document["commands"].values() for part in ("arguments", "reply")]
    jsonschema.Draft202012Validator.check_schema({"anyOf": parts, "$defs": document["$defs"]})
