"""Showing replies at the prompt, with what a person would ask for next: the source around a stop, a value's parts."""

import contextlib
import shlex
from collections.abc import Iterator

from rich.text import Text

from zxrepl.config import Config
from zxrepl.language import replies
from zxrepl.language.errors import Failure
from zxrepl.language.spec import Invocation
from zxrepl.render import stops
from zxrepl.render.replies import footnotes, render
from zxrepl.render.text import Json, fit, join, muted, prose
from zxrepl.repl.link import Link
from zxrepl.repl.screen import Screen
from zxrepl.repl.status import Status

_MOST_LOCALS = 10
_MOST_CHILDREN = 20
_INSTRUCTIONS = 4
_SHORT_VALUE = 60
_ROWS_BELOW_A_STICKY_VIEW = 4
_FEWEST_SOURCE_ROWS = 3
_ABOUT_THE_STOP = ("reason", "breakpoint", "exception", "returned", "note")


class View:
    def __init__(self, link: Link, screen: Screen, status: Status, config: Config) -> None:
        self.is_sticky = config.sticky
        self.last_stop: int | None = None  # the latest of the present stops that have been shown
        self.rest: str | None = None  # the command that fetches the rest of the last reply
        self._link = link
        self._screen = screen
        self._status = status
        self._context_lines = config.context_lines

    def say(self, sentence: str, style: str = "muted") -> None:
        self._screen.show([prose(sentence, style)])

    @contextlib.contextmanager
    def showing_failures(self) -> Iterator[None]:
        """Not even a bug of ours ends the prompt, since a person may have spent an hour getting to this stop."""
        try:
            yield
        except Exception as error:
            hint = "This is a bug in zxrepl. The session is unharmed, and `zxrepl --json -c` still reaches it."
            failure = error if isinstance(error, Failure) else Failure("internal", repr(error), hint)
            self._screen.show(render(None, failure.reply(), self._screen.page))

    async def show(self, invocation: Invocation | None, reply: Json) -> None:
        command, page = invocation and invocation.command, self._screen.page
        if not (reply["success"] and invocation and command):
            return self._screen.show(render(None, reply, page))
        self.rest = None
        if command.reply is not replies.Output and not reply.get("past"):
            reply = _without_output(reply)
        if command.reply is replies.Selection:
            context = await self._link.ask("context")
            return await self.show_stop({key: context[key] for key in context if key not in _ABOUT_THE_STOP} | reply)
        if command.reply in (replies.RunReport, replies.TraceReport) and "stop" in reply:
            context = {} if command.name == "context" else await self._link.ask("context")
            report = _completed(reply, context) if context.get("stop") == reply["stop"] else reply
            self.rest = reply.get("more") if "rows" in reply else None
            return await self.show_stop(report, by_instruction=command.name in ("stepi", "nexti"))
        if command.name == "print" and not invocation.arguments["depth"]:
            reply = await self._opened(reply)
        if command.reply is replies.Stack:
            state = self._status.state
            selected = state.get("frame") if reply.get("thread") == state.get("thread") else None
            page = page._replace(folds_frames=not invocation.arguments["raw"], selected_frame=selected)
        self.rest = reply.get("more")
        if self.rest and "stacks" not in reply:
            reply = {**reply, "more": "more"}
        return self._screen.show(render(command, reply, page))

    async def show_present(self, event: Json | None = None) -> None:
        """The stop that an event tells of, if the program is still there, and else what the event itself says."""
        context = await self._link.ask("context")
        if context and (not event or (context["stop"] == event["stop"] and not context.get("past"))):
            await self.show_stop(context)
        elif event:
            self.last_stop = event["stop"]
            self._screen.show([stops.headline(event, self._screen.page)])

    async def show_stop(self, report: Json, *, by_instruction: bool = False) -> None:
        page = self._screen.page
        report = {**report, "state": "stopped"}
        if by_instruction or ("address" in report and "code" not in report):
            found = await self._link.ask(f"disassemble --count {_INSTRUCTIONS}{_scope_of(report)}")
            report |= {"instructions": found["instructions"]} if found else {}
        self._status.locals = report.get("locals", {})
        # The view marks what it cuts. Only a trace's table needs the command that fetches the rest.
        notes = list(footnotes({key: report[key] for key in report if key != "more" or "rows" in report}, page))
        is_sticky = self.is_sticky and "rows" not in report
        if is_sticky:
            most = max(self._screen.height // 4, 3)
            taken = len([*stops.run_report(report, page, None, most), *notes]) + _ROWS_BELOW_A_STICKY_VIEW
            free = self._screen.height - taken
            recent = self._recent_output(free - _FEWEST_SOURCE_ROWS)
            notes += recent
            listing = await self._whole_function(report, max(free - len(recent), 1))
        else:
            most, listing = _MOST_LOCALS, await self._around(report, self._context_lines)
        self._screen.show([*stops.run_report(report, page, listing, most), *notes], at_top=is_sticky)
        if "stop" in report and not report.get("past"):
            self.last_stop = report["stop"]

    def _recent_output(self, most: int) -> list[Text]:
        lines = [*self._screen.recent_output, *filter(None, [self._status.unfinished_line])]
        del lines[: max(len(lines) - most, 0)]
        return [fit(join(muted("  │ "), line.expandtabs()), self._screen.page.width) for line in lines]

    async def _around(self, report: Json, margin: int) -> Json | None:
        if "line" not in report:
            return None
        start = max(report["line"] - margin, 1)
        line = f"list --start {start} --count {report['line'] + margin + 1 - start}"
        # By its name, should another client have moved the program since.
        by_name = f"{line} {shlex.quote(report.get('file', ''))}:{start}"
        return await self._source(report, line) or await self._source(report, by_name)

    async def _whole_function(self, report: Json, rows: int) -> Json | None:
        listing = await self._source(report, "ll")
        if listing and len(listing["lines"]) <= rows and report["line"] < listing["start"] + len(listing["lines"]):
            return listing
        return await self._around(report, (rows - 1) // 2)

    async def _source(self, report: Json, line: str) -> Json | None:
        listing = await self._link.ask(f"{line}{_scope_of(report)} --max-bytes 65536") if "line" in report else {}
        return {**listing, "line": report["line"]} if listing and listing["file"] == report.get("file") else None

    async def _opened(self, value: Json) -> Json:
        """A value with its first level of children, unless it is a string or a short list."""
        text = value.get("value", "")
        if "ref" not in value or text.endswith(("'", '"')) or text.startswith(("'", '"')):
            return value
        listed = await self._link.ask(f"variables {value['ref']} --count {_MOST_CHILDREN}")
        children = listed.get("variables", [])
        is_evident = all(each["name"].strip("[]").isdigit() and each["value"] in text for each in children)
        if not children or (is_evident and len(text) <= _SHORT_VALUE):
            return value
        rest = {"more": listed["more"]} if "more" in listed else {}
        return {key: each for key, each in value.items() if key != "more"} | {"children": children, **rest}


def _completed(report: Json, context: Json) -> Json:
    """A step's report has only the changes. Its `omitted` counts those, and the context's counts the locals."""
    return context | {key: each for key, each in report.items() if key != "omitted" or "locals" in report}


def _scope_of(report: Json) -> str:
    return f" --thread {report['thread']} --frame {report.get('frame', 0)}" if "thread" in report else ""


def _without_output(reply: Json) -> Json:
    """It has been shown already, as it was written."""
    streamed = ("output", "output_dropped", "more") if reply.get("more", "").startswith("output") else ("output",)
    return {key: each for key, each in reply.items() if key not in streamed}
