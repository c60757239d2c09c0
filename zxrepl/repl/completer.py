"""Completion, in two steps: the line says what kind of thing fits at the cursor, and then the names are fetched.

It runs beside the keyboard's own task, so a slow debugger never holds up a keystroke.
"""

import asyncio
import contextlib
import os
import re
import signal
from collections.abc import AsyncGenerator, Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from zxrepl.bridges.remote import in_thread
from zxrepl.language.errors import Failure
from zxrepl.language.spec import Command, Kind, Parameter
from zxrepl.language.table import COMMANDS, GROUPS
from zxrepl.language.words import Scanner
from zxrepl.render.text import Json, fit, place, plain, visible
from zxrepl.repl import sources
from zxrepl.repl.line import Piece, pieces
from zxrepl.repl.link import Link
from zxrepl.repl.status import Status
from zxrepl.repl.table import PROMPT_COMMANDS

Offers = dict[str, str]  # What can be typed, and what it is. One that ends in a space is a whole word.

_CURSOR = "\0"
_PATIENCE_SECONDS = 5
_WIDEST_DESCRIPTION = 80
_MOST_OFFERS = 500
_A_PAGE = "--count 300 --max-bytes 131072"
# Only names, fields and constant subscripts: to complete a member, nothing is ever called.
_MEMBER = re.compile(
    r"""(?<![\w.)\]])(?<!->)([^\W\d]\w*(?:(?:\.|->)\w+|\[(?:-?\w+|'[^']*'|"[^"]*")\])*)(\.|->|\[)(['"]?\w*)\Z"""
)


class LineCompleter(Completer):
    def __init__(self, link: Link, status: Status, aliases: dict[str, str]) -> None:
        self._link = link
        self._status = status
        self._aliases = aliases

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        raise NotImplementedError("prompt_toolkit's buffer calls only `get_completions_async`.")

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        line = document.text_before_cursor
        *_, piece = pieces(line + _CURSOR, self._aliases)
        typed, offers = "", Offers()
        with contextlib.suppress(TimeoutError):
            if piece.end > len(line):
                typed, offers = await asyncio.wait_for(self._offers(piece, line), _PATIENCE_SECONDS)
        for text in _matching(typed, offers)[:_MOST_OFFERS]:
            name = text.rstrip()
            shown = name[name.rstrip("/").rfind("/") + 1 :] if "/" in typed else name
            meta = fit(plain(offers[text]), _WIDEST_DESCRIPTION).plain
            yield Completion(text, -len(typed), display=visible(shown), display_meta=meta)

    async def _offers(self, piece: Piece, line: str) -> tuple[str, Offers]:
        """The end of the line that is to be replaced, and what with."""
        command, parameter = piece.command, piece.parameter
        earlier, typed = line[: piece.start].split(), line[piece.start :]
        if piece.role == "verb":
            return typed, self._commands(typed)
        assert command
        if parameter and parameter.kind is Kind.COMMAND:
            if earlier[-1] in GROUPS:
                typed = line[line.rindex(earlier[-1], 0, piece.start) :]
            return typed, self._commands(typed)
        if piece.role == "option" or not parameter:
            return typed, _options(command, keywords=piece.role != "option")
        if parameter.kind in (Kind.EXPRESSION, Kind.TARGET) or parameter.name == "address":
            return await self._expressions(typed)
        if parameter.kind is Kind.LOCATION:
            return typed, await self._locations(typed, whole_files=command.name in ("list", "edit"))
        if parameter.kind in (Kind.PATH, Kind.DIRECTORY, Kind.REPRODUCER) or parameter.name == "args":
            return typed, await in_thread(lambda: _paths(typed, parameter.kind))
        if command.name == "catch" and "signal" in earlier:
            return typed, {f"{each.name} ": signal.strsignal(each) or "" for each in signal.Signals}
        return typed, await self._ids(command, parameter)

    def _commands(self, typed: str) -> Offers:
        commands = (COMMANDS | PROMPT_COMMANDS).values()
        offers = {f"{alias} ": line for alias, line in self._aliases.items()}
        offers |= {f"{each.name} ": each.summary for each in commands if (" " in each.name) == (" " in typed)}
        offers |= {f"{group} ": f"`help {group}` lists them." for group in GROUPS if " " not in typed}
        if not any(name.startswith(typed) for name in offers):
            offers |= {f"{alias} ": each.summary for each in commands for alias in each.aliases}
        return {name: summary.replace("`", "") for name, summary in sorted(offers.items())}

    async def _ids(self, command: Command, parameter: Parameter) -> Offers:
        async def listed(line: str, key: str) -> list[Json]:
            return list((await self._link.ask(line)).get(key, []))

        match parameter.kind, command.name, parameter.name:
            case Kind.BREAKPOINT, _, _:
                return {
                    str(each["id"]): each.get("watch") or place(each).plain
                    for each in await listed("breakpoints", "breakpoints")
                }
            case Kind.THREAD, _, _:
                return {str(each["id"]): each["name"] for each in await listed("threads", "threads")}
            case Kind.FRAME, _, _:
                return {str(each["index"]): place(each).plain for each in await listed("backtrace", "frames")}
            case Kind.PROCESS, _, _:
                return {each["id"][1:]: each["name"] for each in await listed("get-state", "processes")}
            case Kind.ADAPTER, _, _:
                found = await listed("adapters", "adapters")
                return {f"{each['name']} ": each.get("languages", "") for each in found if each["found"]}
            case _, "undisplay", "number":
                return {str(each["id"]): each["expression"] for each in await listed("display", "displays")}
            case _, "visit", "number":
                return {str(each["stop"]): place(each).plain for each in await listed("history", "stops")}
            case _, "catch", "filters":
                offers = {f"{each['name']} ": each["label"] for each in await listed("catch", "filters")}
                return offers | {"none ": "No filter", "default ": "The usual ones", "signal ": "A signal, by name"}
        return {}

    async def _expressions(self, typed: str) -> tuple[str, Offers]:
        if member := _MEMBER.search(typed):
            owner, operator, start = member.groups()
            children = await self._children((await self._link.ask(f"print --timeout 2 -- {owner}")).get("ref"))
            if operator != "[":
                return start, {name: value for name, value in children.items() if name.isidentifier()}
            keys = {name.strip("[]"): value for name, value in children.items() if not name.isidentifier()}
            quote = '"' if start.startswith('"') else "'"
            return start, {key.replace("'", quote) + "]": value for key, value in keys.items()}
        start = re.split(r"\W", typed)[-1]
        if typed.removesuffix(start).endswith((".", "->")):
            return start, {}
        names = dict(self._status.locals)
        if start and not any(name.startswith(start) for name in names):
            for scope in (await self._link.ask("scopes")).get("scopes", []):
                if scope["name"].lower() != "registers":
                    names = await self._children(scope["ref"]) | names
        return start, {name: value for name, value in names.items() if name.isidentifier()}

    async def _children(self, ref: int | None) -> Offers:
        listed = await self._link.ask(f"variables {ref} {_A_PAGE}") if ref else {}
        return {each["name"]: each["value"] for each in listed.get("variables", [])}

    async def _locations(self, typed: str, *, whole_files: bool) -> Offers:
        after_file = "" if whole_files else ":"
        current = self._status.state.get("file")
        if "reproducer" in self._status.state:  # Its paths are a stranger's, and mean nothing on this disk.
            listing = await self._link.ask("list --start 1 --count 20000 --max-bytes 1048576")
            defined = sources.definitions(current or "", "\n".join(listing.get("lines", [])))
            return {f"{name} ": f"{current}:{line}" for name, line in defined.items()}

        def search() -> Offers:
            if "/" in typed:
                return _paths(typed, Kind.PATH, ending=after_file)
            files, offers = sources.project_files(current), Offers()
            for path in files:
                for name, line in sources.functions_in(path).items():
                    offers.setdefault(f"{name} ", f"{path}:{line}")
            return offers | {_quoted(path) + after_file: "file" for path in files}

        return await in_thread(search)


def _matching(typed: str, offers: Offers) -> list[str]:
    """Those that begin with what is typed; else in any case; else with it inside."""
    folded = typed.lower()
    return (
        [text for text in offers if text.startswith(typed)]
        or [text for text in offers if text.lower().startswith(folded)]
        or [text for text in offers if len(typed) > 1 and folded in text.lower()]
    )


def _options(command: Command, *, keywords: bool) -> Offers:
    common = () if command.name in PROMPT_COMMANDS else command.common
    options = [each for each in (*command.parameters, *common) if each.flags]
    return {f"{each.label} ": each.help.replace("`", "") for each in options if keywords or each.label.startswith("-")}


def _paths(typed: str, kind: Kind, ending: str = " ") -> Offers:
    directory = typed[: typed.rfind("/") + 1]
    offers = Offers()
    with contextlib.suppress(OSError, Failure):
        for entry in os.scandir(Scanner(directory, os.path.expanduser("~")).word() or "."):
            if entry.name.startswith(".") and not typed.startswith(f"{directory}."):
                continue
            if entry.is_dir():
                offers[f"{directory}{_quoted(entry.name)}/"] = ""
            elif kind is not Kind.DIRECTORY and (kind is not Kind.REPRODUCER or entry.name.endswith(".zxr")):
                offers[f"{directory}{_quoted(entry.name)}{ending}"] = ""
    return dict(sorted(offers.items()))


def _quoted(name: str) -> str:
    return re.sub(r"""[\s'"\\]""", r"\\\g<0>", name)
