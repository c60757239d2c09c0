"""A link to a DAP server whose habits are unknown. It allows for all that the protocol leaves open, and for rubbish."""

import contextlib
from typing import Any

from zxrepl.adapters.link import page_of
from zxrepl.adapters.standard import StandardDebugger, StandardLink
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json

_FIELDS = {
    int: "id line threadId variablesReference indexedVariables namedVariables totalFrames systemProcessId total",
    str: "name path type reason text description message origin filter label exceptionId memoryReference note test "
    "result instructionPointerReference",
    dict: "source breakpoint capabilities exception",
    list: "hitBreakpointIds",
}
_TYPES = {field: kind for kind, fields in _FIELDS.items() for field in fields.split()}
# Lists of objects, each with the field that an item is no use without.
_LISTS = {
    "threads": "id",
    "stackFrames": "id",
    "scopes": "name",
    "variables": "name",
    "breakpoints": "",
    "exceptionBreakpointFilters": "filter",
}
_NO_BREAKPOINT = -1


def tidy(body: Json) -> Json:
    """Without the fields that have the wrong type, so that the engine can trust those that are there."""
    kept: Json = {}
    for field, value in body.items():
        if field in _LISTS:
            items = [tidy(each) for each in value if type(each) is dict] if type(value) is list else []
            kept[field] = [each for each in items if not _LISTS[field] or _LISTS[field] in each]
        elif type(value) is _TYPES.get(field, type(value)):
            kept[field] = tidy(value) if type(value) is dict else value
    return kept


class ForeignLink(StandardLink):
    def __init__(self, debugger: StandardDebugger) -> None:
        super().__init__(debugger)
        self._halted: set[int] = set()  # threads that have stopped on their own, not with all the others
        self._items: dict[int, int] = {}  # how many a collection has, by its reference
        self._lines: dict[str, set[int]] = {}
        self._withdrawn: set[tuple[str, int]] = set()

    async def initialize(self, adapter_id: str) -> None:
        await super().initialize(adapter_id)
        self.capabilities = tidy(self.capabilities) | {"supportsConsole": True}

    async def request(self, command: str, arguments: Json) -> Json:
        answer = tidy(await super().request(command, arguments))
        for each in (answer, *answer.get("variables", [])):
            if type(each.get("presentationHint", {})) is not dict:
                del each["presentationHint"]
            if each.get("indexedVariables") and "variablesReference" in each:
                self._items[each["variablesReference"]] = each["indexedVariables"]
        return answer

    async def do_variables(self, arguments: Json) -> Json:
        """A collection's items come before its other children, and only the page that is wanted is fetched."""
        reference, start = arguments["variablesReference"], arguments.get("start", 0)
        items = self._items.get(reference)
        if not items:
            return page_of(await self._children(reference), arguments)
        end = start + (arguments.get("count") or items)
        count = min(end, items) - start
        page = await self._children(reference, filter="indexed", start=start, count=count) if count > 0 else []
        if len(page) > max(count, 0):
            return page_of(page, arguments)  # It pays no heed to paging.
        if end <= items:
            return {"variables": page}
        named = await self._children(reference, filter="named")
        if len(named) >= items and all(each in named for each in page) and named[0]["name"].strip("[]") == "0":
            return page_of(named, arguments)  # Nor to filters.
        return {"variables": page + named[max(start - items, 0) : end - items], "total": items + len(named)}

    async def _children(self, reference: int, **which: Any) -> list[Json]:
        answer = await self.connection.send("variables", {"variablesReference": reference, **which})
        children: list[Json] = tidy(answer).get("variables", [])
        return children

    async def do_pause(self, arguments: Json) -> Json:
        if not arguments["threadId"]:  # No thread has been heard of yet, and the request must name one.
            listed = tidy(await self.connection.send("threads")).get("threads", [])
            arguments = {"threadId": listed[0]["id"] if listed else 0}
        return await self.connection.send("pause", arguments)

    async def do_continue(self, arguments: Json) -> Json:
        others, self._halted = self._halted - {arguments["threadId"]}, set()
        answer = await self.connection.send("continue", arguments)
        if answer.get("allThreadsContinued") is False and not arguments.get("singleThread"):
            for thread in sorted(others):
                with contextlib.suppress(Refused):
                    await self.connection.send("continue", {"threadId": thread})
        return answer

    async def do_setBreakpoints(self, arguments: Json) -> Json:
        path, lines = arguments["source"]["path"], {each["line"] for each in arguments["breakpoints"]}
        self._withdrawn |= {(path, line) for line in self._lines.get(path, set()) - lines}
        self._lines[path] = lines
        return await self.connection.send("setBreakpoints", arguments)

    def on_event(self, event: str, body: Json) -> None:
        body = tidy(body)
        if event == "stopped":
            self._items.clear()
            if body.get("description") == "signal SIGSTOP":  # How lldb-dap reports a pause.
                body["reason"] = "pause"
            if "threadId" in body and not body.get("allThreadsStopped"):
                self._halted.add(body["threadId"])
            if self._withdrawn and body.get("reason") == "breakpoint" and not body.get("hitBreakpointIds"):
                self.debugger.background.run(self._tell_unnamed_hit(body))
                return
        is_partial = event == "continued" and not body.get("allThreadsContinued", True)
        if not (is_partial and self._halted - {body.get("threadId")}):
            super().on_event(event, body)

    async def _tell_unnamed_hit(self, body: Json) -> None:
        """Some never take a breakpoint out. Given an id, the engine knows such a hit from the program's own doing."""
        with contextlib.suppress(Refused, Closed):
            answer = await self.connection.send("stackTrace", {"threadId": body.get("threadId", 0)})
            for top in tidy(answer).get("stackFrames", [])[:1]:
                if (top.get("source", {}).get("path"), top.get("line")) in self._withdrawn:
                    body["hitBreakpointIds"] = [_NO_BREAKPOINT]
        self.tell("stopped", body)
