"""What an editor shows of a stop: threads, stacks, variables and watches."""

import itertools
import re
import shlex
from typing import NamedTuple

from zxrepl.api import CommandError, Reply
from zxrepl.bridges.editor.channel import Channel, Handlers, known
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json
from zxrepl.language import limits

_PAGE = 200
# In JavaScript `map["key"]` is a property, not the entry, and assigning to it would seem to work.
_NOT_INDEXED = ("Map", "Set", "WeakMap", "WeakSet")


class _Node(NamedTuple):
    """Something with an id in the editor: a frame, or a scope or value in it."""

    scope: str  # the options that name its frame
    ref: int = 0
    expression: str | None = ""  # empty for a scope; None when no expression is known to give it
    start: int = 0


class Panes:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._nodes: dict[int, _Node] = {}
        self._ids: dict[_Node, int] = {}
        self._numbers = itertools.count(1)
        self.handlers: Handlers = {
            "threads": self._threads,
            "stackTrace": self._stack,
            "source": self._text,
            "scopes": self._scopes,
            "variables": self._variables,
            "setVariable": self._set_variable,
            "setExpression": self._set_expression,
        }

    def forget(self) -> None:
        """An id is good for one stop, and never used again."""
        self._nodes.clear()
        self._ids.clear()

    def scope_of(self, arguments: Json) -> str:
        return self._node(arguments["frameId"]).scope if "frameId" in arguments else ""

    def _id(self, node: _Node) -> int:
        if node not in self._ids:
            self._ids[node] = next(self._numbers)
            self._nodes[self._ids[node]] = node
        return self._ids[node]

    def _node(self, number: int) -> _Node:
        if number not in self._nodes:
            raise Refused("The program has moved since that was shown.")
        return self._nodes[number]

    async def _threads(self, arguments: Json) -> Json:
        try:
            threads = (await self._channel.look("threads"))["threads"]
        except CommandError as error:
            if error.code != "no_program":
                raise
            threads = []
        return {"threads": [{"id": each["id"], "name": _thread_name(each)} for each in threads]}

    async def _stack(self, arguments: Json) -> Json:
        thread, start, levels = arguments["threadId"], arguments.get("startFrame", 0), arguments.get("levels", 0)
        reply = await self._channel.look("stack", f"{thread:d} --raw --start {start:d} --levels {levels:d}")
        frames = [self._frame(thread, each) for each in reply["frames"]]
        return known(
            {"stackFrames": frames, "totalFrames": reply.get("total") if "more" in reply else start + len(frames)}
        )

    def _frame(self, thread: int, frame: Reply) -> Json:
        source = self._channel.source_to_show(frame["file"]) if "file" in frame else None
        if source and frame.get("library"):
            source["presentationHint"] = "deemphasize"
        return known(
            {
                "id": self._id(_Node(f"--thread {thread} --frame {frame['index']}")),
                "name": frame["function"],
                "source": source,
                "line": frame.get("line", 0),
                "column": 1 if source else 0,
                "presentationHint": "subtle" if frame.get("library") else None,
            }
        )

    async def _text(self, arguments: Json) -> Json:
        number = arguments.get("source", {}).get("sourceReference") or arguments["sourceReference"]
        place = shlex.quote(f"{self._channel.served_file(number)}:1")
        listing = await self._channel.look("list", f"--start 1 --count {limits.SOURCE_BYTES} -- {place}")
        return {"content": "".join(f"{line}\n" for line in listing["lines"])}

    async def _scopes(self, arguments: Json) -> Json:
        scope = self._node(arguments["frameId"]).scope
        listed = (await self._channel.look("scopes", scope))["scopes"]
        return {
            "scopes": [
                {
                    "name": each["name"],
                    "variablesReference": self._id(_Node(scope, each["ref"])),
                    "expensive": each["name"].lower().startswith(("global", "register")),
                }
                for each in listed
            ]
        }

    async def _variables(self, arguments: Json) -> Json:
        """A value's size is not known until it is opened, so a long one ends in a node that holds the rest."""
        parent = self._node(arguments["variablesReference"])
        start, count = parent.start + arguments.get("start", 0), arguments.get("count")
        reply = await self._channel.look("variables", f"{parent.ref} --start {start:d} --count {count or _PAGE:d}")
        variables = []
        for each in reply["variables"]:
            expression = _member(parent.expression, each["name"])
            described = self._value(each, parent.scope, expression)
            variables.append(known({"name": each["name"], **described, "evaluateName": expression}))
        if "more" in reply and not count:
            rest = parent._replace(start=start + len(variables))
            size = f"{reply['total'] - rest.start} more" if "total" in reply else "more"
            variables.append({"name": "…", "value": size, "variablesReference": self._id(rest)})
        return {"variables": variables}

    def _value(self, value: Reply, scope: str, expression: str | None) -> Json:
        base = None if value.get("type") in _NOT_INDEXED else expression
        handle = self._id(_Node(scope, value["ref"], base)) if "ref" in value else 0
        return known({"value": value.get("value", ""), "type": value.get("type"), "variablesReference": handle})

    async def evaluate(self, arguments: Json) -> Json:
        scope, expression = self.scope_of(arguments), arguments["expression"]
        return self._result(await self._channel.look("print", f"{scope} -- {expression}"), scope, expression)

    async def execute(self, arguments: Json) -> Json:
        scope = self.scope_of(arguments)
        return self._result(await self._channel.do(f"exec {scope} -- {arguments['expression']}"), scope, None)

    def _result(self, reply: Reply, scope: str, expression: str | None) -> Json:
        is_a_path = expression and re.fullmatch(r"[\w$.]+(\[[^][]*\][\w$.]*)*", expression)
        described = self._value(reply, scope, expression if is_a_path else None)
        return {"result": described.pop("value"), **described}

    async def _set_variable(self, arguments: Json) -> Json:
        parent = self._node(arguments["variablesReference"])
        target = _member(parent.expression, arguments["name"])
        if not target:
            raise Refused(f"No expression is known for {arguments['name']}. Assign to it in the debug console.")
        return await self._assign(parent.scope, target, arguments["value"])

    async def _set_expression(self, arguments: Json) -> Json:
        return await self._assign(self.scope_of(arguments), arguments["expression"], arguments["value"])

    async def _assign(self, scope: str, target: str, value: str) -> Json:
        return self._value(await self._channel.do(f"set {scope} {target} = {value}"), scope, target)


def _thread_name(thread: Reply) -> str:
    return " ".join(filter(None, [thread.get("process"), thread["name"] or f"Thread {thread['id']}"]))


def _member(parent: str | None, name: str) -> str | None:
    """The expression for a field, an index or a string key, which all our languages spell alike."""
    if parent is None:
        return None
    if name.isidentifier():
        return f"{parent}.{name}" if parent else name
    found = re.fullmatch(r"""\[?([0-9]+|'[^'…]*'|"[^"…]*")\]?""", name)
    return f"{parent}[{found[1]}]" if found and parent else None
