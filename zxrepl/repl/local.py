"""What the prompt does by itself: opening an editor, saving breakpoints, and its part of `help`."""

import os
import shlex
import subprocess
from collections.abc import Iterator

from zxrepl.bridges.remote import in_thread
from zxrepl.language import help, textfiles
from zxrepl.language.arguments import misuse
from zxrepl.language.errors import Failure
from zxrepl.language.spec import Command
from zxrepl.language.table import BY_WORD
from zxrepl.language.words import Scanner
from zxrepl.render.text import Json, counted
from zxrepl.repl.link import Link
from zxrepl.repl.screen import Screen
from zxrepl.repl.status import Status
from zxrepl.repl.table import KEYS, PROMPT_COMMANDS, PROMPT_TOPIC, own_defaults

_SAVED = "# Saved by zxrepl. `source` this at the prompt, or give it to `zxrepl -x`."
_TAKE_FILE_COLON_LINE = {"code": ["-g"], "codium": ["-g"], "cursor": ["-g"], "subl": [], "zed": [], "hx": []}


def operand(command: Command, line: str) -> str | None:
    """The argument of one of the prompt's own commands, none of which takes more than one."""
    scanner = Scanner(line, os.path.expanduser("~"))
    scanner.word()
    given = scanner.word() if command.parameters and scanner.peek() else None
    if scanner.peek():
        raise misuse(command, f"`{command.name}` does not expect {scanner.peek()!r:.80}.")
    if given is None and any(each.required for each in command.parameters):
        raise misuse(command, f"`{command.name}` needs {command.parameters[0].label}.")
    return given


def explain(word: str, aliases: dict[str, str]) -> Json:
    if word in aliases:
        return {"topics": {"Your aliases": {word: aliases[word]}}}
    if command := PROMPT_COMMANDS.get(word):
        arguments = {each.spelling: each.help for each in command.parameters}
        return {**command._asdict(), "usage": command.usage, "arguments": arguments, "aliases": None}
    if word == "keys":
        return {"topics": {"Keys": KEYS}}
    if word == "more":
        return {**help.explain(word), "details": "Alone, at the prompt, it goes on with the last reply."}
    if command := BY_WORD.get(word):
        defaults = own_defaults(command)
        arguments = {
            each.spelling: help.describe(each._replace(default=defaults.get(each.label, each.default)))
            for each in (*command.parameters, *command.common)
            if each.name != "follow"
        }
        return {**help.explain(word), "arguments": arguments}
    if word not in ("", "all"):
        return dict(help.explain(word))
    topics = help.explain("")["topics"] | {PROMPT_TOPIC: {name: each.summary for name, each in PROMPT_COMMANDS.items()}}
    topics |= {"Your aliases": aliases} if aliases else {}
    if word == "all":
        return {"topics": topics}
    return {"overview": {title: dict.fromkeys(name.split()[0] for name in topic) for title, topic in topics.items()}}


async def _answer(link: Link, line: str) -> Json:
    reply = await link.send(line, quiet=True)
    if not reply["success"]:
        raise Failure.from_reply(reply)
    return reply


async def edit(link: Link, screen: Screen, status: Status, location: str | None) -> None:
    if "reproducer" in status.state:
        raise Failure("unsupported", "A reproducer's sources are not files on this disk.", "`list` shows them.")
    listing = await _answer(link, "list --count 1" + (f" -- {shlex.quote(location)}" if location else ""))
    argv = editor_command(os.path.abspath(listing["file"]), listing["start"])
    async with screen.lent():
        try:
            await in_thread(lambda: subprocess.call(argv))
        except OSError as error:
            raise Failure("not_found", f"Cannot run {argv[0]}: {error.strerror}.", "Set $EDITOR.") from None


def editor_command(path: str, line: int) -> list[str]:
    try:
        editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "") or ["vi"]
    except ValueError as error:
        raise Failure("usage", f"$VISUAL or $EDITOR is not a command: {error}.") from None
    options = _TAKE_FILE_COLON_LINE.get(os.path.basename(editor[0]))
    return [*editor, f"+{line}", path] if options is None else [*editor, *options, f"{path}:{line}"]


async def save(link: Link, path: str) -> str:
    """Returns a sentence on what was saved. Watchpoints last for one run, and disabled breakpoints do nothing."""
    listed = (await _answer(link, "breakpoints --max-bytes 4194304"))["breakpoints"]
    breaks = [" ".join(_break_words(each)) for each in listed if "watch" not in each and each.get("enabled", True)]
    displays = [f"display -- {each['expression']}" for each in (await _answer(link, "display"))["displays"]]
    try:
        if os.path.exists(path) and not _was_saved(path):
            raise Failure("bad_file", f"{path} exists, and `save` did not write it.", "Choose another name.")
        with open(path, "w", errors="surrogateescape") as file:
            file.writelines(f"{line}\n" for line in [_SAVED, *breaks, *displays])
    except OSError as error:
        raise textfiles.unreadable(path, error) from None
    return f"Saved {counted(len(breaks), 'breakpoint')} and {counted(len(displays), 'display')} in {path}."


def _was_saved(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_SAVED)) in (b"", _SAVED.encode())


def _break_words(described: Json) -> Iterator[str]:
    yield "tbreak" if described.get("temporary") else "break"
    yield shlex.quote(described.get("function") or f"{described['file']}:{described['line']}")
    for option in ("hit", "log"):
        if option in described:
            yield f"--{option} {shlex.quote(str(described[option]))}"
    if "condition" in described:
        yield f"if {described['condition']}"
