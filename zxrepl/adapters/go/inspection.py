"""The requests that look at a halted Go program, or change its data."""

import base64
import re
from collections.abc import Awaitable, Callable

from zxrepl.adapters.go import crowds, goroutines
from zxrepl.adapters.go.breakpoints import find_function
from zxrepl.adapters.go.rpc import RpcConnection
from zxrepl.adapters.go.sources import Sources
from zxrepl.adapters.go.values import short_name, spell
from zxrepl.adapters.go.variables import Variables
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_NEEDS_A_CALL = re.compile(r"function calls not allowed|can not be allocated|without using 'call'")
_ASSIGNMENT = re.compile(r'((?:[^"=!<>:]|"(?:[^"\\]|\\.)*")+?)(<<|>>|&\^|[-+*/%&|^])?=(?!=)(.*)', re.DOTALL)
_INCREMENT = re.compile(r"([-+])\1\s*$")
_GO_SYNTAX = 2
_LONGEST_INSTRUCTION = 15
_BYTES_AT_ONCE = 1000


class Inspection:
    def __init__(self, rpc: RpcConnection, sources: Sources, call: Callable[[int, str], Awaitable[list[Json]]]) -> None:
        self._rpc = rpc
        self._sources = sources
        self._call = call
        self._variables = Variables(rpc, [])
        self._threads: list[Json] = []

    def begin_stop(self, returned: list[Json]) -> None:
        self._variables = Variables(self._rpc, returned)
        self._threads = []

    async def do_threads(self, arguments: Json) -> Json:
        self._threads = self._threads or await goroutines.list_threads(self._rpc)
        return {"threads": self._threads}

    async def do_stackTrace(self, arguments: Json) -> Json:
        start, levels = arguments.get("startFrame", 0), arguments.get("levels", 0)
        return await goroutines.stack(self._rpc, self._sources, arguments["threadId"], start, levels)

    async def do_zxrepl_alike(self, arguments: Json) -> Json:
        return {"groups": await crowds.alike(self._rpc, arguments["threadIds"], arguments["levels"])}

    async def do_scopes(self, arguments: Json) -> Json:
        return {"scopes": self._variables.scopes(goroutines.scope_of(arguments["frameId"]))}

    async def do_variables(self, arguments: Json) -> Json:
        return await self._variables.children(arguments)

    async def do_zxrepl_text(self, arguments: Json) -> Json:
        return {"text": await self._variables.text(arguments["textReference"])}

    async def do_evaluate(self, arguments: Json) -> Json:
        expression, scope = arguments["expression"], goroutines.scope_of(arguments["frameId"])
        statement = _INCREMENT.sub(r"\1= 1", expression)
        if arguments.get("context") == "exec" and (assignment := _ASSIGNMENT.fullmatch(statement)):
            name, operator, value = assignment.groups()
            await self._assign(scope, name, f"{name} {operator} ({value})" if operator else value)
            return {"result": ""}
        try:
            described = self._variables.describe(scope, await self._variables.load(scope, expression), expression)
        except Refused as refusal:
            described = self._variables.describe_results(scope, await self._by_calling(scope, expression, refusal))
        return {**described, "result": described["value"]}

    async def do_setExpression(self, arguments: Json) -> Json:
        name, scope = arguments["expression"], goroutines.scope_of(arguments["frameId"])
        await self._assign(scope, name, arguments["value"])
        return self._variables.describe(scope, await self._variables.load(scope, name), name)

    async def _assign(self, scope: Json, name: str, value: str) -> None:
        try:
            await self._rpc.send("Set", {"Scope": scope, "Symbol": name, "Value": value})
        except Refused as refusal:
            await self._by_calling(scope, f"{name} = {value}", refusal)

    async def _by_calling(self, scope: Json, expression: str, refusal: Refused) -> list[Json]:
        """Try again by running code in the program, if the want of that is why Delve refused."""
        if not _NEEDS_A_CALL.search(str(refusal)):
            raise refusal
        if scope["Frame"]:
            raise Failure("unsupported", "Delve can run code only in a goroutine's top frame.", "`frame 0` selects it.")
        self._threads = []
        results = await self._call(scope["GoroutineID"], expression)
        if results and results[0]["name"] == "~panic":
            raise Refused(f"panic: {spell(results[0])}")
        return results

    async def do_zxrepl_function(self, arguments: Json) -> Json:
        found = await find_function(self._rpc, arguments["name"])
        return {"path": self._sources.local_path(found["file"]) or found["file"], "line": found["line"]}

    async def address_of(self, scope: Json, expression: str) -> int:
        return int((await self._variables.load(scope, expression))["addr"])

    async def do_readMemory(self, arguments: Json) -> Json:
        start, count, data = int(arguments["memoryReference"], 0), arguments["count"], b""
        while len(data) < count:
            piece = {"Address": start + len(data), "Length": min(count - len(data), _BYTES_AT_ONCE)}
            try:
                data += base64.b64decode((await self._rpc.send("ExamineMemory", piece))["Mem"])
            except Refused:
                break
        return {"address": hex(start), "data": base64.b64encode(data).decode()}

    async def do_disassemble(self, arguments: Json) -> Json:
        start, count = int(arguments["memoryReference"], 0), arguments["instructionCount"]
        extent = {"StartPC": start, "EndPC": start + count * _LONGEST_INSTRUCTION}
        asked = {"Scope": {"GoroutineID": -1}, "Flavour": _GO_SYNTAX, **extent}
        listed = (await self._rpc.send("Disassemble", asked)).get("Disassemble", [])
        return {"instructions": [_instruction(each["Text"], each["Loc"]) for each in listed[:count]]}

    async def do_modules(self, arguments: Json) -> Json:
        targets = (await self._rpc.send("ListTargets")).get("Targets", [])
        paths = [each["CmdLine"].split(" ")[0] for each in targets[:1]]
        paths += [each["Path"] for each in (await self._rpc.send("ListDynamicLibraries")).get("List", [])]
        return {"modules": [{"id": path, "name": path.rpartition("/")[2], "path": path} for path in paths]}


def _instruction(text: str, location: Json) -> Json:
    symbol = short_name(goroutines.function_of(location))
    return {"address": hex(location["pc"]), "instruction": text, "symbol": symbol, "line": location["line"]}
