"""`zxrepl --mcp`: the command language as two MCP tools. A model pays for every tool's schema on every turn."""

import asyncio
import os
from typing import Any

from zxrepl import __version__
from zxrepl.api import Reply
from zxrepl.bridges.remote import Remote
from zxrepl.language import help
from zxrepl.language.errors import Failure
from zxrepl.language.spec import Command
from zxrepl.language.table import COMMANDS, TOPICS
from zxrepl.language.wire import to_json

_RUN = """\
Debug a program (Python, C, C++, Rust, Go, Node.js, Java). Runs debugger command lines in order, stopping at the first \
failure, and gives one JSON line for each. The program stays alive between calls. A command that moves it waits (10 s, \
or --timeout S) and reports `state`; a stop comes with its source line, callers, locals and new output. Crashes and \
failing tests (`launch -m pytest`) stop by themselves. For a hang: `pause`, `stack --all`. LOC is FILE:LINE or a \
function. Options go before an expression.
For example: {examples}
{commands}"""
_EXAMPLES = ("launch", "print", "trace", "next")


def _synopsis(command: Command) -> str:
    return command.usage.replace(" [OPTION...]", "")


def _schema(properties: dict[str, Any], *required: str) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


TOOLS: dict[str, dict[str, Any]] = {
    "run": {
        "description": _RUN.format(
            examples=to_json([COMMANDS[name].example for name in _EXAMPLES]),
            commands="\n".join(f"{title}: {', '.join(map(_synopsis, each))}" for title, each in TOPICS.items()),
        ),
        "inputSchema": _schema(
            {
                "lines": {"type": "array", "items": {"type": "string"}, "minItems": 1},
                "cwd": {"type": "string", "description": "The project's directory. Later calls keep it."},
                "session": {"type": "string", "description": "Any name, to debug a second program at once."},
                "keep_going": {"type": "boolean", "description": "Run on after a failure."},
            },
            "lines",
        ),
    },
    "help": {
        "description": "A debugger command's options and an example. With no command, a line on each.",
        "inputSchema": _schema({"command": {"type": "string"}}),
        "annotations": {"readOnlyHint": True},
    },
}


class Tools:
    def __init__(self, session: str | None) -> None:
        self._remote = Remote.named_for("mcp", session)

    async def call(self, name: str, arguments: dict[str, Any]) -> list[Reply]:
        try:
            _check(name, arguments)
            if name == "help":
                return [{"success": True, **help.explain(" ".join(arguments.get("command", "").split()))}]
            return await self._run(**arguments)
        except Failure as failure:
            return [failure.reply()]

    async def _run(self, lines: list[str], cwd: str = "", session: str = "", keep_going: bool = False) -> list[Reply]:
        if cwd:
            self._remote = self._remote._replace(cwd=self._directory(cwd))
        remote = self._remote._replace(session=session or self._remote.session)
        replies = []
        for line in lines:
            replies.append(reply := await remote.send(line))
            if reply.get("quit") or not (reply["success"] or keep_going):
                break
        return replies

    def _directory(self, name: str) -> str:
        path = os.path.join(self._remote.cwd or "", os.path.expanduser(name))
        if not os.path.isdir(path):
            raise Failure("not_found", f"There is no directory {name}.", "Give `cwd` as an absolute path.")
        return os.path.realpath(path)


def _check(name: str, arguments: dict[str, Any]) -> None:
    import jsonschema  # type: ignore[import-untyped]  # It comes with the SDK.

    if name not in TOOLS:
        raise Failure("usage", f"There is no tool {name!r:.80}.", "Debugger commands go in the `lines` of `run`.")
    try:
        jsonschema.validate(arguments, TOOLS[name]["inputSchema"])
    except jsonschema.ValidationError as error:
        where = f"`{error.path[0]}`: " if error.path else ""
        raise Failure("usage", f"{where}{error.message:.200}.") from None


def main(session: str | None) -> int:
    try:
        from mcp import types
        from mcp.server import Server, ServerRequestContext
        from mcp.server.stdio import stdio_server
    except ImportError as error:
        message = f"--mcp needs version 2 of the MCP SDK ({error})."
        raise Failure("unsupported", message, "Install zxrepl with its extra: `pip install 'zxrepl[mcp]'`.") from None
    tools = Tools(session)

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[types.Tool(name=name, **tool) for name, tool in TOOLS.items()])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        replies = await tools.call(params.name, params.arguments or {})
        return types.CallToolResult(
            content=[types.TextContent(text="\n".join(map(to_json, replies)))],
            is_error=not all(reply["success"] for reply in replies),
        )

    async def serve() -> None:
        server = Server("zxrepl", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(serve())
    return 0
