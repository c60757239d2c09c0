"""The editor's breakpoints among the session's.

DAP replaces all of a file's breakpoints at once, but the file may hold an agent's too. So only those that the editor
has named before are ever deleted.
"""

import re
import shlex

from zxrepl.api import Reply
from zxrepl.bridges.editor.channel import Channel, Handlers, known
from zxrepl.dap.framing import Json

# Editors want these before the debugger is known. Its own filters take their place once it is.
FIRST_FILTERS = [
    {"filter": "raised", "label": "Raised Exceptions", "default": False},
    {"filter": "uncaught", "label": "Uncaught Exceptions", "default": True},
]
_BEYOND_A_GUTTER = {"function", "watch", "condition", "hit", "log", "temporary", "enabled"}


class Breakpoints:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._named: dict[str, dict[str, int]] = {}  # for each file, each command line's breakpoint
        self._made: set[int] = set()
        self._told: dict[int, Json] = {}
        self._filters = {str(each["filter"]): bool(each["default"]) for each in FIRST_FILTERS}
        self.handlers: Handlers = {
            "setBreakpoints": self._set_lines,
            "setFunctionBreakpoints": self._set_functions,
            "dataBreakpointInfo": self._describe_data,
            "setDataBreakpoints": self._set_watches,
            "setExceptionBreakpoints": self._set_filters,
        }

    async def _set_lines(self, arguments: Json) -> Json:
        source = arguments["source"]
        number = source.get("sourceReference")  # With this, any `path` is only the editor's name for the text.
        path = self._channel.source(self._channel.served_file(number))["path"] if number else source["path"]
        wanted = arguments.get("breakpoints", [{"line": line} for line in arguments.get("lines", [])])
        return await self._replace(path, [_break_line(f"{path}:{each['line']}", each) for each in wanted])

    async def _set_functions(self, arguments: Json) -> Json:
        wanted = arguments.get("breakpoints", [])
        return await self._replace("functions", [_break_line(each["name"], each) for each in wanted])

    async def _describe_data(self, arguments: Json) -> Json:
        return {"dataId": arguments["name"], "description": arguments["name"], "accessTypes": ["write"]}

    async def _set_watches(self, arguments: Json) -> Json:
        return await self._replace("data", [f"watch -- {each['dataId']}" for each in arguments.get("breakpoints", [])])

    async def _replace(self, group: str, lines: list[str]) -> Json:
        listed, before = await self._listed(), self._named.get(group, {})
        named, answers = {}, []
        for line in lines:
            reply = listed.get(before.get(line, 0)) or await self._channel.remote.send(line)
            if "error" in reply:
                answers.append({"verified": False, "reason": "failed", "message": reply["message"]})
                continue
            number = named[line] = reply["id"]
            self._made |= {number} - listed.keys()
            self._told[number] = self._describe(reply)
            answers.append(self._told[number])
        self._named[group] = named
        await self._delete({*before.values()} - {*named.values()}, listed)
        return {"breakpoints": answers}

    async def _set_filters(self, arguments: Json) -> Json:
        """Only what the user has changed, so that a `catch` from elsewhere stands."""
        for name, was_on in self._filters.items():
            if (name in arguments.get("filters", [])) != was_on:
                await self._channel.remote.send(f"catch {'--ignore ' * was_on}{shlex.quote(name)}")
                self._filters[name] = not was_on
        return {}

    async def offer_filters(self) -> None:
        if filters := (await self._channel.remote.send("catch", quiet=True)).get("filters"):
            self._filters = {each["name"]: each["enabled"] for each in filters}
            offered = [{"filter": each["name"], "label": each["label"], "default": each["enabled"]} for each in filters]
            self._channel.tell("capabilities", capabilities={"exceptionBreakpointFilters": offered})

    async def refresh(self) -> None:
        """Tell the editor what has bound or moved, and what others have added or deleted."""
        listed = await self._listed()
        for number in self._told.keys() - listed.keys():
            self._channel.tell("breakpoint", reason="removed", breakpoint=self._told.pop(number))
        for number, each in listed.items():
            told, described = self._told.get(number), self._describe(each)
            # An editor sends a new breakpoint back as a bare line, which for any but a plain one would be a second.
            if described != told and (told or not _BEYOND_A_GUTTER & each.keys()):
                self._told[number] = described
                self._channel.tell("breakpoint", reason="changed" if told else "new", breakpoint=described)

    async def withdraw(self) -> None:
        """The editor keeps its breakpoints, and will send them again, perhaps changed."""
        if self._made:
            await self._delete(self._made, await self._listed())

    async def _listed(self) -> dict[int, Reply]:
        return {each["id"]: each for each in (await self._channel.look("breakpoints"))["breakpoints"]}

    async def _delete(self, numbers: set[int], listed: dict[int, Reply]) -> None:
        if doomed := sorted(numbers & listed.keys()):
            await self._channel.remote.send(f"delete {' '.join(map(str, doomed))}")
        for number in doomed:
            self._told.pop(number, None)

    def _describe(self, breakpoint: Reply) -> Json:
        is_on = breakpoint.get("enabled", True)
        return known(
            {
                "id": breakpoint["id"],
                "verified": breakpoint["verified"] and is_on,
                "reason": None if breakpoint["verified"] else "pending",
                "message": breakpoint.get("message")
                if is_on
                else f"Disabled; `enable {breakpoint['id']}` undoes that.",
                "source": self._channel.source(breakpoint["file"]) if "file" in breakpoint else None,
                "line": breakpoint.get("line"),
            }
        )


def _break_line(place: str, wanted: Json) -> str:
    words = ["break", place]
    if hit := wanted.get("hitCondition", "").strip():
        words += ["--hit", re.sub(r"^>=\s*", "", hit)]
    if log := wanted.get("logMessage"):
        words += ["--log", log]
    condition = wanted.get("condition", "").strip()
    return shlex.join(words) + (f" if {condition}" if condition else "")
