"""gdb's breakpoints and watchpoints."""

from __future__ import annotations

import re
from typing import Any

import gdb

from .backend import Trap
from .names import without_template_arguments
from .stacks import is_library


def function_block(address: int) -> Any:
    block = gdb.block_for_pc(address)
    while block is not None and block.function is None:
        block = block.superblock
    return block


def rust_functions(name: str) -> list[str]:
    """The whole names of those that end so: each instance of a generic one, and `Type::method` from any trait."""
    scope, _, last = name.rpartition("::")
    listed = gdb.execute_mi("-symbol-info-functions", "--include-nondebug", "--name", f"::{last}\\b")["symbols"]

    def fits(whole: str) -> bool:
        plain = without_template_arguments(whole).replace("<…>", "")
        if scope and re.search(rf"\{{impl#\d+\}}::{re.escape(last)}$", plain):
            symbol = gdb.lookup_static_symbol(whole) or gdb.lookup_global_symbol(whole)
            return bool(symbol and re.search(rf"[.$\d]{re.escape(scope.rpartition(':')[2])}[$\d]", symbol.linkage_name))
        return f"::{plain}".endswith(f"::{name}")

    found = {
        each["name"]: is_library(file["fullname"])
        for file in listed.get("debug", [])
        for each in file["symbols"]
        if fits(each["name"])
    }
    own = [whole for whole, is_foreign in found.items() if not is_foreign]
    return own or list(found) or [each["name"] for each in listed.get("nondebug", []) if fits(each["name"])]


class FunctionBreakpoint(gdb.Breakpoint):  # type: ignore[misc]
    def stop(self) -> bool:
        """gdb also breaks in the stub through which a shared library's C++ function is called."""
        return "@plt" not in (gdb.newest_frame().name() or "")


class GdbTrap(Trap):
    def __init__(self, breakpoint: Any) -> None:
        self.id = breakpoint.number
        self._breakpoint = breakpoint

    def bound(self) -> tuple[str | None, int | None] | None:
        if not self._breakpoint.is_valid() or self._breakpoint.pending:
            return None
        places = [each for each in self._breakpoint.locations if each.source]
        return (places[0].fullname, places[0].source[1]) if places else (None, None)

    def addresses(self) -> list[int]:
        return [each.address for each in self._breakpoint.locations]

    def keep_first_in_each_function(self) -> None:
        seen = set()
        for each in sorted(self._breakpoint.locations, key=lambda each: each.address):
            block = function_block(each.address)
            start = block.start if block else each.address
            if start in seen:
                each.enabled = False
            seen.add(start)

    def set_condition(self, condition: str | None) -> bool:
        # On a pending breakpoint gdb takes any condition, and later disables the breakpoint if that is broken.
        if self._breakpoint.pending and condition:
            condition, is_taken = None, False
        else:
            is_taken = True
        try:
            self._breakpoint.condition = condition
        except gdb.error:
            self._breakpoint.condition, is_taken = None, False
        return is_taken

    def delete(self) -> None:
        if self._breakpoint.is_valid():
            self._breakpoint.delete()
