"""Where the program is: run reports, selections and source."""

import itertools
import re

from rich.text import Text

from zxrepl.render import syntax
from zxrepl.render.text import (
    Json,
    Lines,
    Page,
    block,
    counted,
    fit,
    folded,
    join,
    muted,
    padded,
    place,
    plain,
    prose,
    table,
    times,
    wrapped,
)
from zxrepl.render.values import instructions

_SIDE_BY_SIDE_COLUMNS = 150
_VALUE_KEYS = ("locals", "changed", "returned", "displays")
_REASONS = {
    "entry": "Entry",
    "step": "Step",
    "pause": "Paused",
    "attach": "Attached",
    "core": "Core dump",
}


def run_report(report: Json, page: Page, listing: Json | None = None, most_locals: int | None = None) -> Lines:
    if report.get("output_dropped"):
        yield muted(f"… {counted(report['output_dropped'], 'byte')} of earlier output")
    yield from block(report.get("output", ""))
    if "columns" in report:
        rows = [[syntax.value(cell) for cell in row] for row in report["rows"]]
        yield from (
            table(rows, page.width, report["columns"])
            if rows
            else [muted("No rows: the program did not pass that place.")]
        )
    if report["state"] == "stopped" and "stop" in report:
        yield from stop_view(report, page, listing, most_locals)
    elif report["state"] == "exited":
        yield from _ending(report)
    elif report["state"] == "running":
        yield join(plain("▶ Running", "running"), prose("  `pause` stops it; `wait` waits for it.", "muted"))
    elif report["state"] == "idle":
        yield muted("No program is running.")
    for key, what in (("unhit", "never hit"), ("unbound", "never bound")):
        if ids := report.get(key):
            yield plain(f"  Breakpoint{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}: {what}.", "warning")


def _ending(report: Json) -> Lines:
    if "signal" in report:
        yield plain(f"■ Ended by {report['signal']}", "error")
    elif "exit_code" in report:
        yield plain(f"■ Exited with status {report['exit_code']}", "error" if report["exit_code"] else "heading")
    else:
        yield plain("■ Detached" if report.get("detached") else "■ Ended", "heading")


def stop_view(report: Json, page: Page, listing: Json | None = None, most_locals: int | None = None) -> Lines:
    """Why it stopped; the source; the values, beside the source if there is room; the callers."""
    yield headline(report, page)
    if raised := report.get("exception"):
        yield from _exception(raised, report, page)
    is_split = listing and any(report.get(key) for key in _VALUE_KEYS)
    left = page.width // 2 if page.width and page.width >= _SIDE_BY_SIDE_COLUMNS and is_split else None
    code = list(source(listing, Page(left or page.width), is_a_glance=True) if listing else _one_line(report, page))
    if left and page.width:
        values = _values(report, page.width - left - 2, most_locals)
        for one, other in itertools.zip_longest(code, values, fillvalue=Text()):
            yield join(padded(one, left), muted(" │"), other)
    else:
        yield from code
        if values := _values(report, page.width, most_locals):
            yield from [Text()] * bool(listing) + values
    if "instructions" in report:
        yield from [Text(), *instructions(report, page)]
    if callers := report.get("callers"):
        runs = (join(_caller(caller), times(len(list(run)))) for caller, run in itertools.groupby(callers))
        yield fit(join(muted("  from "), join(*runs, between=" ← ")), page.width)


def headline(report: Json, page: Page) -> Text:
    reason = report.get("reason", "")
    why = _REASONS.get(reason, reason.capitalize()) + (f" {report['breakpoint']}" if "breakpoint" in report else "")
    facts = [report.get("process"), f"thread {report['thread']}" if report.get("thread", 1) != 1 else None]
    facts += ["blocked" * report.get("blocked", False), f"frame {report['frame']}" if report.get("frame") else None]
    style = "error" if reason == "exception" else "stopped"
    if report.get("past") and reason:
        title = plain(f"◀ Stop {report['stop']}, {why.lower()}", "other")
    else:
        title = plain(f"● {why}", style) if reason else plain(f"● Frame {report.get('frame', 0)}", "heading")
        facts += [f"stop {report['stop']}"] if reason else []
    aside = muted(" · ".join(filter(None, facts if reason else facts[:3])))
    room = page.width and page.width - title.cell_len - aside.cell_len - 8
    line = join(title, _place_within(report, room), between=" in " if "function" in report else " at ")
    if not page.width or line.cell_len + aside.cell_len + 4 > page.width:
        return fit(line, page.width) if page.width else join(line, aside, between="  ")
    rule = "─" * (page.width - line.cell_len - aside.cell_len - 2 - bool(aside))
    return join(line, muted(rule), aside, between=" ")


def _place_within(report: Json, room: int | None) -> Text:
    """A long path loses its first directories, since its end and the line number say the most."""
    parts = report.get("file", "").split("/")
    shown = place(report)
    while room is not None and shown.cell_len > room and len(parts) > 1:
        del parts[0]
        shown = place({**report, "file": "/".join(["…", *parts])})
    return shown


def _exception(raised: Json, report: Json, page: Page) -> Lines:
    kind = raised.get("type", "")
    first, *rest = wrapped(": ".join(filter(None, [kind, raised.get("message")])), page.width, indent="  ")
    first.stylize("error", 2, 2 + len(kind))
    yield from (first, *rest)
    if raised.get("function") not in (None, report.get("function")):
        yield muted(f"  raised in {raised['function']}")
    if "test" in report:
        yield join(muted("  in the test "), report["test"])
    if report.get("post_mortem") and not report.get("past"):
        yield muted("  This frame has ended: you can look, but any step runs on.")


def _one_line(report: Json, page: Page) -> Lines:
    if "code" in report and "line" in report:
        line = report["line"]
        yield from source({"file": report["file"], "start": line, "lines": [report["code"]], "line": line}, page)


def source(listing: Json, page: Page, *, is_a_glance: bool = False) -> Lines:
    """A long line wraps. At a glance only the current one does, and the others are cut."""
    start, lines = listing["start"], listing["lines"]
    digits = max(len(str(start + len(lines) - 1)), 3)
    room = page.width and max(page.width - digits - 4, 8)
    highlighted = syntax.source(listing["file"], lines, start, listing.get("line"))
    widest = min(max((code.cell_len for code in highlighted), default=0), room or 0) + digits + 4
    for number, code in enumerate(highlighted, start):
        is_current = number == listing.get("line")
        margin = join(
            plain("●", "breakpoint") if number in listing.get("breakpoints", ()) else " ",
            plain("▶", "marker") if is_current else " ",
            plain(f"{number:{digits}}  ", "" if is_current else "muted"),
        )
        for piece in [fit(code, room)] if is_a_glance and not is_current else folded(code, room):
            line, margin = join(margin, piece), plain(" " * (digits + 4))
            line.rstrip()
            if is_current:
                line = padded(line, widest)
                line.stylize_before("current")
            yield line


def _values(report: Json, width: int | None, most: int | None) -> list[Text]:
    changed, unchecked = report.get("changed", {}), report.get("unchecked", [])
    everything = report.get("locals", {}) | changed
    in_this_line = re.findall(r"\w+", report.get("code", ""))
    shown = set(sorted(everything, key=lambda name: (name not in in_this_line, name not in changed))[:most])
    rows = [[join("  ", muted("returned")), syntax.value(report["returned"])]] if "returned" in report else []
    for name, text in everything.items():
        if name in shown and name in changed:
            rows.append([plain(f"* {name}", "changed"), plain(text, "changed")])
        elif name in shown:
            mark = muted("? ") if name in unchecked else "  "
            rows.append([join(mark, plain(name, "name")), syntax.value(text)])
    rows += [[join(muted("= "), name), syntax.value(text)] for name, text in report.get("displays", {}).items()]
    lines = [join(" ", line) for line in table(rows, width and width - 1)]
    if unchecked and "locals" not in report:
        lines.append(fit(muted(f" ? too long to compare: {', '.join(unchecked)}"), width))
    # A change to one of the omitted locals is among `everything`, and must not count twice.
    total = len(report.get("locals") or changed) + report.get("omitted", 0)
    if (hidden := max(total, len(everything)) - len(shown)) > 0:
        lines.append(prose(f"   … and {hidden:,} more: `locals`", "muted"))
    return lines


def _caller(caller: str) -> Text:
    function, _, where = caller.rpartition(" ")
    is_place = function and where.rpartition(":")[2].isdigit()
    return join(function, " ", plain(where, "place")) if is_place else plain(caller)


def selection(reply: Json, page: Page) -> Lines:
    return stop_view(reply, page)
