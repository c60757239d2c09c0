"""Stacks, threads, tasks, breakpoints and earlier stops."""

import itertools
from collections.abc import Iterator

from rich.text import Text

from zxrepl.render import stops, syntax
from zxrepl.render.text import (
    Json,
    Lines,
    Page,
    counted,
    cut_short,
    fit,
    join,
    location,
    muted,
    place,
    plain,
    prose,
    table,
    times,
    wrapped,
)

_FOLDED_FROM = 4  # frames in a row


def stack(reply: Json, page: Page) -> Lines:
    if "stacks" in reply:
        page = page._replace(selected_frame=None)
    else:
        yield from _frames(reply["frames"], page)
    for merged in reply.get("stacks", []):
        ids = _ranges(merged["thread_ids"]) + ", …" * (merged.get("count", 1) > len(merged["thread_ids"]))
        title = f"{merged['count']:,} threads: {ids}" if "count" in merged else f"Thread {ids}"
        facts = muted("blocked" * merged.get("blocked", False))
        named = join(plain(title, "heading"), merged.get("name"), between="  ")
        yield join(fit(named, page.width and page.width - facts.cell_len - 2), facts, between="  ")
        yield from _frames(merged["frames"], page)
        if "more" in merged:
            yield join("      ", cut_short(merged["more"]))
    if any(len(run) >= _FOLDED_FROM for each in reply.get("stacks", [reply]) for run in _runs(each["frames"], page)):
        yield prose("`--raw` shows every frame.", "muted")


def _ranges(ids: list[int]) -> str:
    runs = ([id for _, id in run] for _, run in itertools.groupby(enumerate(ids), lambda pair: pair[1] - pair[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs)


def _frames(frames: list[Json], page: Page) -> Lines:
    rows: list[list[Text]] = []
    for alike in _runs(frames, page):
        if len(alike) < _FOLDED_FROM:
            rows += [_frame(frame, page) for frame in alike]
        elif alike[0].get("library"):
            count = sum(frame.get("folded", 1) for frame in alike)
            rows.append([Text(), muted(f"… {count:,} library frames"), Text()])
        else:
            index, function, where = _frame(alike[0], page)
            rows.append([index, join(function, times(len(alike))), where])
    room = page.width and max(page.width - max((row[1].cell_len for row in rows), default=0) - 9, page.width // 2)
    yield from table([[*row[:2], _tail(row[2], room)] for row in rows], page.width, right=1)


def _runs(frames: list[Json], page: Page) -> list[list[Json]]:
    return [list(run) for _, run in itertools.groupby(frames, lambda frame: _likeness(frame, page))]


def _likeness(frame: Json, page: Page) -> object:
    """Frames in a row fold if this is the same for all: those of libraries, and those of a recursion."""
    if not page.folds_frames or frame["index"] in (0, page.selected_frame):
        return frame["index"]
    return "library" if frame.get("library") else [frame.get(key) for key in ("function", "file", "line", "address")]


def _frame(frame: Json, page: Page) -> list[Text]:
    index = join(_marker(frame["index"] == page.selected_frame), muted(f"{frame['index']:2}"))
    if "folded" in frame:
        return [index, muted(f"… {frame['folded']} frames of {frame.get('origin', 'a library')}"), Text()]
    if frame.get("library"):
        return [index, muted(frame.get("function", "")), muted(location(frame).plain)]
    return [index, plain(frame.get("function", ""), "function"), location(frame)]


def _tail(path: Text, room: int | None) -> Text:
    """The end of a path says the most."""
    return join(muted("…"), path[len(path) - room + 1 :]) if room and len(path) > room else path


def _marker(is_selected: bool) -> Text:
    return plain("▶ ", "marker") if is_selected else plain("  ")


def threads(reply: Json, page: Page) -> Lines:
    rows = [
        [
            join(_marker(each["id"] == reply.get("selected")), f"{each['id']:2}"),
            each.get("process", ""),
            each["name"],
            plain(each["state"], "running" if each["state"] == "running" else "muted"),
        ]
        for each in reply["threads"]
    ]
    return table(rows, page.width, right=1)


def tasks(reply: Json, page: Page) -> Lines:
    yield from (fit(line, page.width) for line in _tasks(reply["tasks"], None))
    if not reply["tasks"]:
        yield muted("There are no tasks.")


def _tasks(listed: list[Json], stem: str | None) -> Lines:
    for task in listed:
        branch, below = ("", "") if stem is None else ("└ ", "  ") if task is listed[-1] else ("├ ", "│ ")
        name = join(muted((stem or "") + branch), task["name"], times(task.get("count", 1)))
        awaits = muted("awaits " + " › ".join(task["awaits"])) if task.get("awaits") else None
        yield join(name, place(task), awaits, between="  ")
        yield from _tasks(task.get("children", []), (stem or "") + below)


def breakpoint(reply: Json, page: Page) -> Lines:
    kind = "Watchpoint" if "watch" in reply else "Log point" if "log" in reply else "Breakpoint"
    where = join(muted("on " if "watch" in reply else "at "), _where(reply))
    yield join(plain(f"{kind} {reply['id']}", "heading"), " ", join(where, *_traits(reply), between=", "))
    yield from wrapped(reply["message"], page.width, "muted", indent="  ") if "message" in reply else []
    if "code" in reply:
        line = reply["line"]
        listing = {"file": reply["file"], "start": line, "lines": [reply["code"]], "breakpoints": [line]}
        yield from stops.source(listing, page)


def breakpoints(reply: Json, page: Page) -> Lines:
    digits = max((len(str(each["id"])) for each in reply["breakpoints"]), default=1)
    rows = [
        [
            join(plain("● ", "breakpoint") if each.get("enabled", True) else muted("○ "), f"{each['id']:{digits}}"),
            plain(each.get("hits", "")),
            _where(each),
            join(join(*_traits(each), between=", "), muted(each.get("message", "")), between=": "),
        ]
        for each in reply["breakpoints"]
    ]
    yield from table(rows, page.width, ("id", "hits", "where", ""), right=2)
    if not rows:
        yield prose("There are no breakpoints. `break LOC` sets one.", "muted")


def _where(described: Json) -> Text:
    if "watch" in described:
        return join("writes to ", plain(described["watch"], "function"))
    return join(plain(described.get("function", ""), "function"), location(described), between=" in ")


def _traits(described: Json) -> Iterator[Text]:
    if "condition" in described:
        yield join(plain("if ", "keyword"), syntax.value(described["condition"]))
    if "hit" in described:
        yield plain(f"from hit {described['hit']}")
    if "log" in described:
        yield join("logs ", plain(described["log"], "string"))
    if described.get("temporary"):
        yield plain("once")
    if "requested_line" in described:
        yield plain(f"moved from line {described['requested_line']}", "warning")
    if not described.get("enabled", True):
        yield muted("disabled")
    elif not described["verified"]:
        yield plain("pending", "warning")


def deleted(reply: Json, page: Page) -> Lines:
    ids = reply["deleted"]
    yield plain(f"Deleted breakpoint{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}." if ids else "None was set.")


def catches(reply: Json, page: Page) -> Lines:
    listed = [(each["name"], each["label"], each["enabled"]) for each in reply["filters"]]
    listed += [(f"signal {name}", "", stops_it) for name, stops_it in reply.get("signals", {}).items()]
    rows = [
        [plain("● on", "breakpoint") if is_on else muted("○ off"), plain(name), muted(label)]
        for name, label, is_on in listed
    ]
    yield from table(rows, page.width) if rows else [muted("There are no filters to choose from.")]


def history(reply: Json, page: Page) -> Lines:
    rows, last = [], None
    for stop in reply["stops"]:
        text = stop.get("value", "")
        shown = plain(f"* {text}", "changed") if text and last not in (None, text) else join("  ", syntax.value(text))
        rows.append([plain(stop["stop"]), plain(stop.get("function", ""), "function"), location(stop), shown])
        last = text or last
    yield from table(rows, page.width, right=1) if rows else [muted("There has been no stop.")]


def modules(reply: Json, page: Page) -> Lines:
    rows = [[each["name"], muted(each.get("symbols", "")), each.get("path", "")] for each in reply["modules"]]
    yield from table(rows, page.width) if rows else [muted(counted(0, "module") + ".")]
