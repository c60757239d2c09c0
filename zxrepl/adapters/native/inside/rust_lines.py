"""Which addresses of a Rust line a breakpoint belongs at.

Both debuggers take the lowest in each block. That stops several times in a macro, a `match` or a `?`; and never
where the lowest is in the clean-up after a panic.
"""

from __future__ import annotations

import linecache
import re

from .backend import Backend, Trap

_NOT_CODE = re.compile(r""""(?:[^"\\]|\\.)*"|'.'|//.*""")
_ENTERED_MIDWAY = re.compile(r"\b(for|while|loop|await|fn)\b|^(?!.*\bmatch\b).*(=>|\|).*=>|^\W")


def break_at_rust_line(backend: Backend, path: str, line: int) -> list[Trap]:
    trap, *others = backend.break_at_line(path, line)
    if _has_one_entrance(path, line):
        trap.keep_first_in_each_function()
        return [trap, *others]
    instead = set()
    for address in trap.addresses() if _code(path, line) != "}" else []:
        if _is_drop(backend, address):
            instead.add(next((each for each in backend.statements_of_line(address) if not _is_drop(backend, each)), 0))
    return [trap, *others, *map(backend.break_at_address, sorted(instead - {0, *trap.addresses()}))]


def _is_drop(backend: Backend, address: int) -> bool:
    jumps = (each for each in backend.instructions(address, 4) if re.match(r"call|j|b|ret", each))
    return "drop_in_place" in next(jumps, "")


def _has_one_entrance(path: str, line: int) -> bool:
    """True only of the start of a statement or of an arm. Where one ends, the first address may be a panic's."""
    code = _code(path, line)
    before = next(filter(None, (_code(path, each) for each in range(line - 1, 0, -1))), "")
    is_start = before.endswith((";", "{", "}")) or ("=>" in code and before.endswith(","))
    closes_more = sum(map(code.count, ")]}")) > sum(map(code.count, "([{"))
    return bool(code) and is_start and not closes_more and not _ENTERED_MIDWAY.search(code)


def _code(path: str, line: int) -> str:
    return _NOT_CODE.sub("", linecache.getline(path, line)).strip()
