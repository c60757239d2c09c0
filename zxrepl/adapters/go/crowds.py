"""Telling which of very many goroutines have equal stacks.

Delve takes most of a millisecond to describe one stack. But Go keeps frame pointers, so the return addresses of a
goroutine that is not running can be read straight from the program's memory, in a few large pieces.
"""

import base64
import contextlib
import struct
from collections import defaultdict

from zxrepl.adapters.go.goroutines import trace
from zxrepl.adapters.go.rpc import RpcConnection
from zxrepl.adapters.go.variables import PREVIEW
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

_A_CROWD = 100
_MOST_FRAMES = 1000
_BLOCK_BYTES = 1 << 16
_BLOCKS_KEPT = 16
_WORD = struct.Struct("<Q")
_FIELDS = ("goid", "m", "sched.pc", "sched.bp", "stack.hi")  # of `runtime.g`


async def alike(rpc: RpcConnection, goroutines: list[int], levels: int) -> list[list[int]]:
    levels = levels or _MOST_FRAMES
    known: dict[int, tuple[int, ...]] = {}
    if len(goroutines) >= _A_CROWD:
        with contextlib.suppress(Refused):
            known = await _parked_stacks(rpc, levels)
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for goroutine in goroutines:
        groups[known.get(goroutine) or await _ask_delve(rpc, goroutine, levels)].append(goroutine)
    return list(groups.values())


async def _ask_delve(rpc: RpcConnection, goroutine: int, levels: int) -> tuple[int, ...]:
    try:
        return tuple(each["pc"] for each in await trace(rpc, goroutine, levels))
    except Refused:
        return (-goroutine,)


async def _parked_stacks(rpc: RpcConnection, levels: int) -> dict[int, tuple[int, ...]]:
    async def look_up(expression: str) -> Json:
        asked = {"Scope": {"GoroutineID": -1}, "Expr": expression, "Cfg": {**PREVIEW, "FollowPointers": False}}
        variable: Json = (await rpc.send("Eval", asked))["Variable"]
        return variable

    everyone, first = await look_up("runtime.allgs"), await look_up("*runtime.allgs[0]")
    offsets = [(await look_up(f"runtime.allgs[0].{field}"))["addr"] - first["addr"] for field in _FIELDS]
    if offsets[-1] != _WORD.size:
        return {}  # `stack.hi` is the second word, so this is no 64-bit program, and has no frame pointers.
    memory = _Memory(rpc)
    addresses = [await memory.word(everyone["base"] + _WORD.size * index) for index in range(everyone["len"])]
    records = [[await memory.word(address + offset) for offset in offsets] for address in sorted(addresses)]
    stacks = {}
    for goroutine, thread, counter, frame, top in sorted(records, key=lambda record: record[-1]):
        if frame and not thread:
            returns = [counter]
            while 0 < frame < top and len(returns) <= levels:
                returns.append(await memory.word(frame + _WORD.size))
                frame = await memory.word(frame)
            stacks[goroutine] = tuple(returns)
    return stacks


class _Memory:
    def __init__(self, rpc: RpcConnection) -> None:
        self._rpc = rpc
        self._blocks: dict[int, bytes] = {}

    async def word(self, address: int) -> int:
        number, offset = divmod(address & -_WORD.size, _BLOCK_BYTES)
        if number not in self._blocks:
            if len(self._blocks) == _BLOCKS_KEPT:
                del self._blocks[next(iter(self._blocks))]
            block = await self._rpc.send("ExamineMemory", {"Address": number * _BLOCK_BYTES, "Length": _BLOCK_BYTES})
            self._blocks[number] = base64.b64decode(block["Mem"])
        word: int = _WORD.unpack_from(self._blocks[number], offset)[0]
        return word
