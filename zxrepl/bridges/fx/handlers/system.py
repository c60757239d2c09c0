"""Modules, address space, handles and memory. zxdb tells of these only in its console, so they are its text."""

import re
import shlex
from collections.abc import Callable

from zxrepl.bridges.fx.backend import Backend, Process, Unsuccessful, unless_unsupported
from zxrepl.bridges.fx.handlers import handles
from zxrepl.bridges.fx.requests import Request
from zxrepl.dap.framing import Json

_ROW_BYTES = 16
_HANDLE_ROW = re.compile(r"^\s*(?:[0-9]+|<none>)\s+\S.*\s([0-9]+)\s*$", re.MULTILINE)


def console_of(backend: Backend, process: Process) -> Callable[[str], str]:
    """The console knows a process only by its own index, which begins the row that has its KOID."""

    def run(line: str) -> str:
        return str(backend.read("raw", process.scope, "--", line)["output"])

    rows = [re.findall(r"(?<!\S)[0-9]+(?!\S)", row) for row in run("process").splitlines()]
    index = next((row[0] for row in rows if row[1:2] == [str(process.koid)]), None)
    if index is None:
        raise Unsuccessful(f"The debugger's console does not list process {process.koid}, as zxdb's would.")
    return lambda line: run(f"process {index} {line}")


def _narrowed(text: str, wanted: str | None) -> str:
    return "".join(line for line in text.splitlines(keepends=True) if (wanted or "").lower() in line.lower())


@handles("modules")
def modules(backend: Backend, request: Request) -> Json:
    process = backend.process(request.pid)
    with unless_unsupported():
        listed = backend.read("modules", process.scope)["modules"]
        return {"pid": process.koid, "modules": [each for each in listed if _narrowed(each["name"], request.filter)]}
    console = console_of(backend, process)
    text = console("libs --reload" if request.force_reload else "libs") + console("sym-stat")
    return {"pid": process.koid, "output": _narrowed(text, request.filter)}


@handles("aspace")
def aspace(backend: Backend, request: Request) -> Json:
    process = backend.process(request.pid)
    text = console_of(backend, process)(f"aspace {request.address or ''}".strip())
    return {"pid": process.koid, "output": _narrowed(text, request.filter)}


@handles("handles")
def handles_(backend: Backend, request: Request) -> Json:
    process = backend.process(request.pid)
    console = console_of(backend, process)
    if request.koid is not None:
        return {"pid": process.koid, "output": console(f"handle -k {request.koid}")}
    text = _narrowed(console("handle"), request.type)
    if request.detail:
        text = "\n".join(console(f"handle -k {koid}") for koid in _HANDLE_ROW.findall(text)) or text
    return {"pid": process.koid, "output": text}


@handles("mem-read")
def mem_read(backend: Backend, request: Request) -> Json:
    line = f"mem-read --size={request.size} -- {request.address}"
    thread = None if request.thread_id is None else backend.stopped_thread(request.thread_id)
    process = thread.process if thread else backend.process(request.pid)
    if request.pid not in (None, process.koid):
        raise Unsuccessful(f"Thread {request.thread_id} is not in process {request.pid}.")
    scope = thread.scope(request.frame_index) if thread else process.scope
    if thread or process.is_stopped:
        with unless_unsupported():
            read = backend.read("memory", scope, "--", shlex.quote(request.address), str(request.size))
            return _dump(int(read["address"], 16), bytes.fromhex(read["hex"]))
    return {
        "output": backend.read("raw", scope, "--", line)["output"] if thread else console_of(backend, process)(line)
    }


def _dump(address: int, data: bytes) -> Json:
    def words(size: int) -> list[str]:
        return [f"0x{data[start : start + size][::-1].hex()}" for start in range(0, len(data) - size + 1, size)]

    def row(start: int) -> Json:
        some = data[start : start + _ROW_BYTES]
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in some)
        return {"address": hex(address + start), "bytes_hex": some.hex(), "ascii": text}

    return {
        "address": hex(address),
        "size": len(data),
        "hex_bytes": data.hex(),
        "u32_le": words(4),
        "u64_le": words(8),
        "rows": [row(start) for start in range(0, len(data), _ROW_BYTES)],
    }
