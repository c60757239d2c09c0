"""The session itself: its state, help, events, reproducers and failures."""

import json

from rich.text import Text

from zxrepl.language.wire import to_json
from zxrepl.render import syntax
from zxrepl.render.text import Json, Lines, Page, block, counted, join, muted, place, plain, prose, table, wrapped

_FAILURE_KEYS = ("success", "error", "message", "hint", "state", "truncated", "more", "request_seq")
_NARROWEST_HELP = 30


def failure(reply: Json, page: Page) -> Lines:
    first, *rest = wrapped(f"Error: {reply.get('message', reply.get('error'))}", page.width)
    first.stylize("error", 0, len("Error:"))
    yield from (first, *rest)
    details = {key: each for key, each in reply.items() if key not in _FAILURE_KEYS}
    # Not cut to fit: how a replay differs from its recording may be at the far end of a value.
    yield from (join("  ", line) for line in facts(details, Page()))
    if "hint" in reply:
        yield from wrapped(reply["hint"], page.width, "muted")


def facts(reply: Json, page: Page) -> Lines:
    """Any reply at all, a key to a line."""
    rows = [
        [muted(key.replace("_", " ")), plain(each) if isinstance(each, str) else syntax.value(to_json(each))]
        for key, each in reply.items()
        if key not in ("success", "truncated", "more", "note", "past", "request_seq")
    ]
    return table(rows, page.width)


def state(reply: Json, page: Page) -> Lines:
    ending = reply.get("signal") or (f"status {reply['exit_code']}" if "exit_code" in reply else None)
    marks = [key for key in ("attached", "capturing", "past") if reply.get(key)]
    rows: dict[str, Text | str] = {
        "state": join(plain(reply["state"], "heading"), reply.get("reason"), ending, *marks, between=", "),
        "program": join(reply.get("program"), reply.get("adapter"), between=" under "),
        "reproducer": reply.get("reproducer", ""),
        "place": place(reply),
        "selected": f"thread {reply['thread']}, frame {reply.get('frame', 0)}" if "thread" in reply else "",
    }
    for process in reply.get("processes", []):
        pid = f"pid {process['pid']}" if "pid" in process else None
        threads = counted(len(process["threads"]), "thread") if process["threads"] else None
        rows[process["id"]] = join(process["name"], pid, process["state"], threads, between=", ")
    daemon = f"daemon {reply['daemon_pid']}" if "daemon_pid" in reply else None
    rows |= {"session": join(reply.get("session"), daemon, between=", "), "socket": reply.get("socket", "")}
    return table([[muted(name), text] for name, text in rows.items() if text], page.width)


def sessions(reply: Json, page: Page) -> Lines:
    rows = [
        [
            join(plain("▶ ", "marker") if each.get("current") else "  ", each["name"]),
            each["state"],
            each.get("program", ""),
            str(each.get("daemon_pid", "")),
        ]
        for each in reply["sessions"]
    ]
    yield from table(rows, page.width, ("  session", "state", "program", "daemon"))
    if not rows:
        yield muted("There are no live sessions.")


def adapters(reply: Json, page: Page) -> Lines:
    for each in reply["adapters"]:
        name = plain(f"● {each['name']}", "running") if each["found"] else plain(f"○ {each['name']}", "heading")
        yield join(name, each.get("version"), muted(each.get("languages", "")), between="  ")
        yield from wrapped(each.get("path") or f"Not found. {each.get('install', '')}", page.width, indent="    ")


def events(reply: Json, page: Page) -> Lines:
    if reply.get("missed"):
        yield muted(f"… {counted(reply['missed'], 'event')} no longer kept")
    yield from table(map(_event, reply["events"]), page.width, right=1)
    if not reply["events"] and "event" not in reply:
        yield muted("Nothing has happened.")


def event(entry: Json) -> Text:
    return join(*_event(entry), between="  ")


def _event(entry: Json) -> list[Text]:
    skipped = ("seq", "event", "function", "file", "line")
    details = [
        f"{key} {each if isinstance(each, str) else to_json(each)}" for key, each in entry.items() if key not in skipped
    ]
    return [muted(entry.get("seq", "")), plain(entry["event"], "heading"), join(place(entry), *details, between=", ")]


def command_of(client: str, line: str) -> Text:
    return join(plain(f"{client}› ", "other"), line)


def help(reply: Json, page: Page) -> Lines:
    for index, (title, summaries) in enumerate(reply.get("topics", {}).items()):
        yield from [Text()] * bool(index)
        yield plain(title, "heading")
        yield from _terms(summaries, page, max(len(name) for topic in reply["topics"].values() for name in topic))
    if overview := reply.get("overview"):
        names = {title: " ".join(commands) for title, commands in overview.items()}
        yield from _terms(names, page, max(map(len, names)))
        yield prose("`help COMMAND` explains one. There are also `help all` and `help keys`.", "muted")
    if "usage" in reply:
        yield plain(reply["usage"], "heading")
        yield from wrapped(f"{reply['summary']} {reply.get('details', '')}".strip(), page.width, indent="  ")
        yield Text()
        yield join(muted("  Example  "), plain(reply["example"], "typed"))
        if reply.get("aliases"):
            yield join(muted("  Also     "), ", ".join(reply["aliases"]))
        if arguments := reply.get("arguments"):
            yield Text()
            yield from _terms(arguments, page, max(map(len, arguments)))


def _terms(meanings: dict[str, str], page: Page, widest: int) -> Lines:
    for term, meaning in meanings.items():
        room = page.width and max(page.width - widest - 4, _NARROWEST_HELP)
        for index, line in enumerate(wrapped(meaning, room)):
            yield join("  ", plain(("" if index else term).ljust(widest), "place"), "  ", line)


def reproducer(reply: Json, page: Page) -> Lines:
    yield join(plain(reply["path"], "heading"), muted(counted(reply["bytes"], "byte")), between="  ")
    yield from wrapped(reply["summary"], page.width, indent="  ")
    listed = {key: each for key, each in reply.items() if key not in ("path", "bytes", "holds", "summary")}
    listed["sources"] = ", ".join(reply["holds"]["sources"]) or "none"
    yield from (join("  ", line) for line in facts(listed, Page()))


def recording(reply: Json, page: Page) -> Lines:
    if not reply["recording"]:
        yield join("Nothing is being recorded.", reply.get("ended"), between=" ")
        return
    what = "every frame's variables at each stop" if reply["capturing"] else "what is asked and answered"
    yield prose(f"Recording {what}. `reproducer generate` saves it.")
    if "journal" in reply:
        size = f"{reply.get('bytes', 0):,} of {counted(reply['limit'], 'byte')}" if "limit" in reply else None
        yield join("  ", muted(", ".join(filter(None, [reply["journal"], size]))))


def rerun(reply: Json, page: Page) -> Lines:
    yield plain(f"The real program gave the recorded replies to {counted(reply['commands'], 'command')}.")


def skill(reply: Json, page: Page) -> Lines:
    return block(reply["skill"])


def document(reply: Json, page: Page) -> Lines:
    """JSON that is the point of its reply."""
    body = reply["schema"] if "schema" in reply else reply["body"]
    return map(syntax.value, json.dumps(body, indent=2, ensure_ascii=False).split("\n"))
