"""Registers, memory and instructions; and speaking to the debugger in its own terms."""

import base64
import json
import re
from typing import cast

from zxrepl.commands.budget import clip, cut, page
from zxrepl.commands.call import Call, handles
from zxrepl.dap.framing import Json
from zxrepl.language import limits, replies
from zxrepl.language.errors import Failure

# Some debuggers never answer a request that they do not offer, and some die of it.
_NEEDS = {
    "breakpointLocations": "supportsBreakpointLocationsRequest",
    "cancel": "supportsCancelRequest",
    "completions": "supportsCompletionsRequest",
    "dataBreakpointInfo": "supportsDataBreakpoints",
    "disassemble": "supportsDisassembleRequest",
    "exceptionInfo": "supportsExceptionInfoRequest",
    "goto": "supportsGotoTargetsRequest",
    "gotoTargets": "supportsGotoTargetsRequest",
    "loadedSources": "supportsLoadedSourcesRequest",
    "modules": "supportsModulesRequest",
    "readMemory": "supportsReadMemoryRequest",
    "restart": "supportsRestartRequest",
    "restartFrame": "supportsRestartFrame",
    "reverseContinue": "supportsStepBack",
    "setDataBreakpoints": "supportsDataBreakpoints",
    "setExpression": "supportsSetExpression",
    "setFunctionBreakpoints": "supportsFunctionBreakpoints",
    "setInstructionBreakpoints": "supportsInstructionBreakpoints",
    "setVariable": "supportsSetVariable",
    "stepBack": "supportsStepBack",
    "stepInTargets": "supportsStepInTargetsRequest",
    "terminate": "supportsTerminateRequest",
    "terminateThreads": "supportsTerminateThreadsRequest",
    "writeMemory": "supportsWriteMemoryRequest",
}
_RESUMING = ("continue", "next", "stepIn", "stepOut", "stepBack", "reverseContinue", "goto", "restartFrame")
_ADDRESS = re.compile(r"(?:\(.*?\)\s*\(?)?(0x[0-9a-fA-F]+|[0-9]+)\b")


@handles("registers")
async def registers(call: Call, everything: bool) -> replies.Registers:
    inspector, frame = call.inspector(), await call.frame()
    scope = next((each for each in await inspector.scopes(frame) if each.role == "registers"), None)
    if scope is None:
        raise Failure("unsupported", "This debugger does not show registers.")
    found = await inspector.children(frame, scope, 0, limits.SCOPE_VARIABLES)
    if found and all(each.handle for each in found):
        groups, found = found if everything else found[:1], []
        for group in groups:
            found += await inspector.children(frame, group, 0, limits.SCOPE_VARIABLES)
    return {"registers": {each.name: clip(each.text, limits.REPORT_VALUE_CHARS) for each in found}}


async def _address(call: Call, text: str) -> int:
    """A number; a pointer's value; or else where the value lies."""
    if not _ADDRESS.fullmatch(text):
        value = await call.live().evaluate(await call.frame(), text)
        pointer = _ADDRESS.match(value.text)
        is_pointer = pointer and (pointer[1].startswith("0x") or not value.address)
        if not (pointer and is_pointer) and not value.address:
            raise Failure("evaluation", f"{text} is {value.text:.80}, which is not an address.", f"Try `&{text}`.")
        text = pointer[1] if pointer and is_pointer else value.address or ""
    return int(text, 16 if text.startswith("0x") else 10)


@handles("memory")
async def memory(call: Call, address: str, size: int) -> replies.Memory:
    call.live()
    process = call.process()
    process.require("supportsReadMemoryRequest", "read memory")
    start, count = await _address(call, address), min(size, (call.budget - 160) // 2)
    body = await process.request("readMemory", {"memoryReference": hex(start), "count": count})
    data = base64.b64decode(body.get("data", ""))
    if not data:
        raise Failure("evaluation", f"The memory at {start:#x} cannot be read.")
    reply: replies.Memory = {"address": hex(start), "hex": data.hex()}
    if len(data) < count:
        reply["unreadable"] = size - len(data)
        return reply
    return cut(reply, f"memory {start + count:#x} {size - count}") if count < size else reply


@handles("disassemble")
async def disassemble(call: Call, address: str | None, count: int) -> replies.Instructions:
    call.live()
    frame = await call.frame()
    frame.thread.process.require("supportsDisassembleRequest", "disassemble")
    here = int(frame.address or "0", 16)
    start = await _address(call, address) if address else here
    asked = min(count, call.budget // 32)
    arguments = {"memoryReference": hex(start), "instructionCount": asked + 1, "resolveSymbols": True}
    try:
        instructions = (await frame.thread.process.request("disassemble", arguments)).get("instructions")
    except Failure as failure:
        raise Failure("evaluation", failure.message) if failure.code == "adapter" else failure from None
    if not instructions:
        raise Failure("evaluation", f"There is no code at {start:#x}.")
    listed = []
    for each in instructions:
        at = int(each["address"], 16)
        known = {"function": each.get("symbol"), "line": each.get("line"), "current": at == here}
        described = {"address": hex(at), "text": " ".join(each.get("instruction", "").split())}
        listed.append(described | {key: value for key, value in known.items() if value})
    return page(
        lambda some: replies.Instructions(instructions=some),
        listed[:asked],
        call.budget,
        lambda shown: f"disassemble {listed[shown]['address']} --count {count - shown}",
        goes_on=count > asked and len(listed) > asked,
    )


@handles("modules")
async def modules(call: Call, start: int) -> replies.Modules:
    process = call.process()
    process.require("supportsModulesRequest", "list modules")
    listed = []
    for each in (await process.request("modules")).get("modules", []):
        known = {
            "name": each.get("name"),
            "path": call.relative(each.get("path", "")),
            "symbols": each.get("symbolStatus"),
        }
        listed.append({key: value for key, value in known.items() if value})
    return page(
        lambda some: replies.Modules(modules=some, total=len(listed)),
        listed[start:],
        call.budget,
        lambda count: f"modules --start {start + count}",
    )


@handles("raw")
async def raw(call: Call, text: str, timeout: float) -> replies.Output:
    process, inspector = call.process(), call.run().inspector
    process.require("supportsConsole", "take commands of its own", "`exec` runs statements; `dap` sends a request.")
    arguments: Json = {"expression": text, "context": "repl"}
    if inspector and inspector.stop.place and process.state == "stopped":
        arguments["frameId"] = (await call.frame()).native_id
        inspector.forget_scopes()
    return {"output": (await process.change("evaluate", arguments, timeout)).get("result", "")}


@handles("dap")
async def dap(call: Call, request: str, body: str, timeout: float) -> replies.DapResponse:
    try:
        arguments = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Failure("usage", f"The arguments are not JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise Failure("usage", "The arguments must be a JSON object.")
    run, process = call.run(), call.process()
    if request in _NEEDS:
        process.require(_NEEDS[request], f"answer `{request}`")
    inspector, stops = run.inspector, run.halts_heard
    if inspector:
        inspector.forget_scopes()
    answer = await process.change(request, arguments, timeout, raw=True)
    if request in _RESUMING and run.halts_heard == stops:
        run.on_continued(process)
    return cast(replies.DapResponse, {"body": answer})
