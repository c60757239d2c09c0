"""Typing lines at a real daemon, and holding every reply to the schema, the budget and its renderer."""

import functools
import json
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import jsonschema

import zxrepl
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.parser import parse_line
from zxrepl.language.schema import schema
from zxrepl.language.spec import Effect
from zxrepl.language.wire import encode
from zxrepl.render.replies import render
from zxrepl.render.text import Page

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / "tests" / "programs"
ZXREPL = str(Path(sys.executable).with_name("zxrepl"))


@functools.cache
def _validator(command):
    document = schema()
    shape = document["commands"][command]["reply"] if command else {"$ref": "#/$defs/Failure"}
    return jsonschema.Draft202012Validator({**shape, "$defs": document["$defs"]})


def check_reply(line, reply):
    assert next(iter(reply)) == "success"
    assert reply.get("error") != "internal", reply
    assert ("more" in reply) == ("truncated" in reply), reply
    try:
        invocation = parse_line(line)
    except Failure:
        return
    if invocation.command.effect is not Effect.NONE:
        assert len(encode(reply)) <= (invocation.max_bytes or limits.REPLY_BYTES)
    if not reply.get("more", "").startswith("more "):
        _validator(invocation.command.name if reply["success"] else None).validate(reply)
    render(invocation.command, reply, Page(80))


class Driver:
    """`zx("stack 1")` gives the reply, and fails the test if the command fails."""

    def __init__(self, directory, runtime, session=None, client=None):
        self.directory = directory
        self.runtime = runtime
        self.session = zxrepl.connect(session, client)
        self.others = []

    def send(self, line):
        reply = self.session.send(line)
        check_reply(line, reply)
        return reply

    def __call__(self, line):
        reply = self.send(line)
        assert reply["success"], f"{line}: {reply}"
        return reply

    def fails(self, line, code):
        reply = self.send(line)
        assert reply.get("error") == code, f"{line}: {reply}"
        return reply

    def value(self, expression):
        return self(f"print -- {expression}")["value"]

    def another(self, client=None, session=None):
        """A second connection, as another client or to another session."""
        self.others.append(Driver(self.directory, self.runtime, session or self.session.name, client))
        return self.others[-1]

    def shell(self, *arguments, **options):
        """Run the installed command."""
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run([ZXREPL, *arguments], capture_output=True, text=True, timeout=120, **options)

    def shell_json(self, *arguments, **options):
        """The exit status and the replies of `zxrepl --json ...`."""
        done = self.shell("--json", *arguments, **options)
        assert done.stderr == ""
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    def write(self, name, text):
        """Put a file in the working directory. Its first line is the one after the opening quotes."""
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).removeprefix("\n"))
        return path

    def copy(self, name):
        """Copy a file from tests/programs into the working directory."""
        return Path(shutil.copy(PROGRAMS / name, self.directory))


def pick(reply, *keys):
    return tuple(reply.get(key) for key in keys)
