"""lldb's breakpoints and watchpoints."""

from __future__ import annotations

from typing import Any

from .backend import Trap

FIRST_WATCH_ID = 1_000_000  # lldb numbers watchpoints apart from breakpoints.


def end_of_missed_prologue(target: Any, address: Any) -> Any:
    """Where the arguments are in place, if `address` starts a function whose prologue lldb does not see; else None.

    It looks for a second line, and GCC gives it no other clue in a function that has only one.
    """
    function, end = address.GetFunction(), address.GetLineEntry().GetEndAddress()
    if not function or function.GetStartAddress() != address or function.GetPrologueByteSize():
        return None
    code = [each for each in function.GetInstructions(target) if each.GetAddress().file_addr < end.file_addr]
    makes_a_frame = code and code[0].GetMnemonic(target).startswith(("push", "endbr"))
    return (
        end if makes_a_frame and end.GetFunction() == function and not any(each.DoesBranch() for each in code) else None
    )


def past_prologues(breakpoint: Any) -> list[Trap]:
    target, traps = breakpoint.GetTarget(), [breakpoint]
    for location in breakpoint:
        if end := end_of_missed_prologue(target, location.GetAddress()):
            location.SetEnabled(False)
            traps.append(target.BreakpointCreateBySBAddress(end))
    return [LldbBreakpoint(each) for each in traps]


class LldbBreakpoint(Trap):
    def __init__(self, breakpoint: Any) -> None:
        self.id = breakpoint.GetID()
        self._breakpoint = breakpoint
        for name in ("dap", "vscode"):  # lldb-dap tells when one with its own name binds.
            breakpoint.AddName(name)

    def bound(self) -> tuple[str | None, int | None] | None:
        if not self._breakpoint.GetNumLocations():
            return None
        line = self._breakpoint.GetLocationAtIndex(0).GetAddress().GetLineEntry()
        return (line.GetFileSpec().fullpath, line.GetLine()) if line.IsValid() else (None, None)

    def addresses(self) -> list[int]:
        return [each.GetLoadAddress() for each in self._breakpoint]

    def keep_first_in_each_function(self) -> None:
        seen = set()
        for each in sorted(self._breakpoint, key=lambda each: each.GetLoadAddress()):
            address = each.GetAddress()
            inlined = address.GetBlock().GetContainingInlinedBlock()
            start = inlined.GetRangeStartAddress(0) if inlined.IsValid() else address.GetFunction().GetStartAddress()
            each.SetEnabled(start.GetFileAddress() not in seen)
            seen.add(start.GetFileAddress())

    def set_condition(self, condition: str | None) -> bool:
        self._breakpoint.SetCondition(condition or "")
        return True

    def delete(self) -> None:
        self._breakpoint.GetTarget().BreakpointDelete(self.id)


class LldbWatchpoint(Trap):
    def __init__(self, target: Any, watchpoint: Any) -> None:
        self.id = FIRST_WATCH_ID + watchpoint.GetID()
        self._target = target

    def bound(self) -> tuple[str | None, int | None] | None:
        return None, None

    def addresses(self) -> list[int]:
        return []

    def keep_first_in_each_function(self) -> None:
        pass

    def set_condition(self, condition: str | None) -> bool:
        return False

    def delete(self) -> None:
        self._target.DeleteWatchpoint(self.id - FIRST_WATCH_ID)
