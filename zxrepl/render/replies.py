"""Choosing the renderer for a reply, by the type that its command declares."""

from collections.abc import Callable

from rich.text import Text

from zxrepl.language import replies
from zxrepl.language.errors import Failure
from zxrepl.language.parser import parse_line
from zxrepl.language.spec import Command, Invocation
from zxrepl.language.table import COMMANDS
from zxrepl.render import places, session, stops, values
from zxrepl.render.text import Json, Lines, Page, cut_short, join, prose, wrapped

RENDERERS: dict[type, Callable[[Json, Page], Lines]] = {
    replies.RunReport: stops.run_report,
    replies.TraceReport: stops.run_report,
    replies.Selection: stops.selection,
    replies.Listing: stops.source,
    replies.Breakpoint: places.breakpoint,
    replies.Breakpoints: places.breakpoints,
    replies.Deleted: places.deleted,
    replies.Catches: places.catches,
    replies.Threads: places.threads,
    replies.Stack: places.stack,
    replies.Tasks: places.tasks,
    replies.History: places.history,
    replies.Modules: places.modules,
    replies.Locals: values.locals_,
    replies.Scopes: values.scopes,
    replies.Value: values.value,
    replies.Variables: values.variables,
    replies.Text: values.text,
    replies.Displays: values.displays,
    replies.Output: values.output,
    replies.Registers: values.registers,
    replies.Memory: values.memory,
    replies.Instructions: values.instructions,
    replies.SessionState: session.state,
    replies.Sessions: session.sessions,
    replies.Adapters: session.adapters,
    replies.Events: session.events,
    replies.Help: session.help,
    replies.Reproducer: session.reproducer,
    replies.Recording: session.recording,
    replies.Rerun: session.rerun,
    replies.Skill: session.skill,
    replies.Schema: session.document,
    replies.DapResponse: session.document,
    replies.Reply: session.facts,
    replies.Quit: lambda reply, page: iter(()),
}


def invocation_of(line: str) -> Invocation | None:
    """What a line or a JSON request asks for, if it is well formed."""
    try:
        if line.lstrip().startswith("{"):
            from zxrepl.language.requests import read_request

            return read_request(line).parse(None)
        return parse_line(line)
    except Failure:
        return None


def render(command: Command | None, reply: Json, page: Page) -> list[Text]:
    if not reply["success"]:
        return list(session.failure(reply, page))
    if command and command.name == "detach" and reply.get("state") == "exited":
        reply = {**reply, "detached": True}
    try:
        lines = list(RENDERERS.get(command.reply if command else dict, session.facts)(reply, page))
    except (KeyError, ValueError):
        if not reply.get("truncated"):
            raise
        lines = list(session.facts(reply, page))  # It was cut so short that its shape is lost.
    return [*lines, *footnotes(reply, page)]


def footnotes(reply: Json, page: Page) -> Lines:
    if "note" in reply:
        yield from wrapped(reply["note"], page.width, "warning")
    if "more" in reply and not _is_told(reply):
        yield cut_short(reply["more"])


def _is_told(reply: Json) -> bool:
    """Whether the reply's own lines have said how to get the rest."""
    if "omitted" in reply:
        return bool(reply["more"].startswith("locals"))
    return any(merged.get("more") == reply["more"] for merged in reply.get("stacks", []))


def render_event(entry: Json, page: Page) -> list[Text]:
    """A line of `events --follow`."""
    match entry["event"]:
        case "output":
            return list(values.output(entry, page))
        case "command":
            return [session.command_of(entry["client"], entry["line"])]
        case "reply":
            inner = page._replace(width=page.width and page.width - 2)
            lines = render(COMMANDS.get(entry["command"]), entry["reply"], inner)
            return [join(prose("│ ", "other"), line) for line in lines]
    return [session.event(entry)]
