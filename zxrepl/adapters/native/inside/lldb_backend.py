"""lldb's primitives."""

from __future__ import annotations

import os
import re
import time
from typing import Any

import lldb

from .backend import Backend, Frame, Halt, Place, Problem, Thread, Trap, Value, Variable
from .lldb_traps import FIRST_WATCH_ID, LldbBreakpoint, LldbWatchpoint, end_of_missed_prologue, past_prologues
from .lldb_values import LldbValue
from .names import bare_function_name, without_abi_tags

_NO_RESULT = 0x1001  # the error code of an expression that worked, and has no value
_NO_ROW = 0xFFFFFFFF
_HALTING_SECONDS = 1
_MOVING = (lldb.eStateRunning, lldb.eStateStepping)
_MACH_SIGNALS = {"EXC_BAD_ACCESS": "SIGSEGV", "EXC_BAD_INSTRUCTION": "SIGILL", "EXC_ARITHMETIC": "SIGFPE"}


def _check(error: Any) -> None:
    if error.Fail():
        raise Problem(error.GetCString())


class LldbFrame(Frame):
    def __init__(self, thread: int, index: int, frame: Any) -> None:
        self.thread = thread
        self.index = index
        self.native = frame
        self._place: Place | None = None

    @property
    def stack_pointer(self) -> int:
        return int(self.native.GetSP())

    @property
    def function(self) -> str | None:
        return self.native.GetFunctionName() or None

    def place(self) -> Place:
        if self._place is None:
            frame, line = self.native, self.native.GetLineEntry()
            path, module = line.GetFileSpec().fullpath, frame.GetModule().GetFileSpec().fullpath
            self._place = Place(self.function, path, line.GetLine(), frame.GetPC(), module)
        return self._place

    def variables(self) -> list[Variable]:
        found: list[Variable] = []
        block, outermost = self.native.GetBlock(), self.native.GetFrameBlock()
        while block.IsValid():
            values = block.GetVariables(self.native, True, True, True, lldb.eDynamicDontRunTarget)
            is_new = block.GetRangeStartAddress(0) == self.native.GetPCAddress()
            found[:0] = [_variable(each)._replace(is_new=is_new) for each in values if each.GetName()]
            if block.IsInlined() or str(block) == str(outermost):
                break
            block = block.GetParent()
        return found

    def globals(self) -> list[Variable]:
        path = self.place().path
        found = self.native.GetVariables(False, False, True, True)
        return [_variable(each) for each in found if each.GetDeclaration().GetFileSpec().fullpath == path]

    def registers(self) -> dict[str, list[tuple[str, str]]]:
        groups = {group.GetName(): list(group) for group in self.native.GetRegisters()}
        first = next(iter(groups))
        # lldb lists each half and quarter of a register too.
        groups[first] = [each for each in groups[first] if each.GetByteSize() == groups[first][0].GetByteSize()]
        return {name: [(each.GetName(), _register_text(each)) for each in group] for name, group in groups.items()}

    def evaluate(self, expression: str, seconds: float) -> Value | None:
        target = self.native.GetThread().GetProcess().GetTarget()
        for each in target.FindFunctions(expression) if expression.isidentifier() and not self.place().path else []:
            # Without debug information lldb refuses even to give a function's address.
            expression = f"(void (*)()) {each.GetSymbol().GetStartAddress().GetLoadAddress(target)}"
        options = lldb.SBExpressionOptions()
        options.SetIgnoreBreakpoints(True)
        options.SetTryAllThreads(False)
        options.SetTrapExceptions(False)
        options.SetAutoApplyFixIts(False)
        options.SetSuppressPersistentResult(True)
        options.SetFetchDynamicValue(lldb.eDynamicDontRunTarget)
        # A little late, so that the caller's own deadline is the one that is reported.
        options.SetTimeoutInMicroSeconds(int(min(seconds + 0.1, 4000) * 1e6))
        value = self.native.EvaluateExpression(expression, options)
        error = value.GetError()
        if error.Fail() and error.GetError() != _NO_RESULT:
            raise Problem(_gist(error.GetCString() or "The expression failed."))
        return None if error.Fail() else LldbValue(value)

    def argument(self, index: int) -> int:
        return int(self.native.FindRegister(f"arg{index + 1}").GetValueAsUnsigned())


def _gist(complaint: str) -> str:
    if missing := re.search(r"look ?up symbols:\s+(.*)", complaint):
        return f"The program has no code for {missing[1]}: it was inlined, or never used."
    if "couldn't read its memory" in complaint:
        return "Its memory cannot be read."
    found = re.search(r"^error: (?:<user expression \d+>:[\d:]+ )?(.*)", complaint, re.MULTILINE)
    return found[1] if found else complaint.strip()


def _variable(value: Any) -> Variable:
    is_argument = value.GetValueType() == lldb.eValueTypeVariableArgument
    return Variable(
        without_abi_tags(value.GetName().lstrip(":")),
        LldbValue(value),
        0 if is_argument else value.GetDeclaration().GetLine(),
    )


def _register_text(register: Any) -> str:
    data = register.GetData()
    raw = data.ReadRawData(lldb.SBError(), 0, data.GetByteSize()) if data.GetByteSize() else None
    return hex(int.from_bytes(raw, "little")) if raw else "<unavailable>"


class LldbBackend(Backend):
    def __init__(self, debugger: Any) -> None:
        self._debugger = debugger
        self._target = debugger.GetSelectedTarget()
        self._process = self._target.GetProcess()
        self._stop_id = -1
        self._is_resumed = False  # lldb's own state changes only once lldb-dap has read the event.
        self._stepping: int | None = None
        self._entering: int | None = None  # the thread, if that step may take it into a call
        self._suspended: list[Any] = []
        self._hit_counts: dict[int, int] = {}
        self._last_hits: set[tuple[int, int]] = set()
        self._returned: Value | None = None
        if hasattr(debugger, "SetDestroyCallback"):
            debugger.SetDestroyCallback(self._on_abandoned)

    @property
    def pid(self) -> int:
        return int(self._process.GetProcessID())

    @property
    def program(self) -> str | None:
        return self._target.GetExecutable().fullpath or None

    @property
    def is_running(self) -> bool:
        return self._is_resumed or self._process.GetState() in _MOVING

    def main_function(self) -> str | None:
        found = self._target.GetModuleAtIndex(0).FindFunctions("main", lldb.eFunctionNameTypeAuto)
        names = [bare_function_name(each.GetFunction().GetName() or each.GetSymbol().GetName() or "") for each in found]
        in_rust = (
            name for name, each in zip(names, found) if each.GetCompileUnit().GetLanguage() == lldb.eLanguageTypeRust
        )
        return next((name for name in in_rust if name.count("::") == 1), "main" if "main" in names else None)

    def find_function(self, name: str) -> tuple[str, int] | None:
        found = self._target.FindFunctions(name, lldb.eFunctionNameTypeAuto)
        if not found.GetSize() and (pattern := self._pattern_of(name)):
            found = self._target.FindGlobalFunctions(pattern, 0, lldb.eMatchTypeRegex)
        for each in found:
            line = (each.GetFunction() or each.GetSymbol()).GetStartAddress().GetLineEntry()
            if line.IsValid():
                return line.GetFileSpec().fullpath, line.GetLine()
        return None

    def symbol_at(self, address: int) -> str | None:
        name: str = self._target.ResolveLoadAddress(address).GetSymbol().GetName() or ""
        if re.fullmatch(r"_Z\w+@.*", name):  # A symbol's version keeps lldb from demangling it.
            return str(self._run(f"language cplusplus demangle {name.partition('@')[0]}").GetOutput()).strip()
        return name

    def threads(self) -> list[Thread]:
        return [Thread(each.GetThreadID(), each.GetName() or "", each.GetThreadID()) for each in self._process]

    def depth(self, thread: int, most: int) -> int:
        native = self._process.GetThreadByID(thread)
        return most if native.GetFrameAtIndex(most - 1).IsValid() else int(native.GetNumFrames())

    def frame(self, thread: int, index: int) -> Frame | None:
        frame = self._process.GetThreadByID(thread).GetFrameAtIndex(index)
        return LldbFrame(thread, index, frame) if frame.IsValid() else None

    def read(self, address: int, count: int) -> bytes | None:
        data = self._process.ReadMemory(address, count, lldb.SBError()) if 0 <= address < 1 << 64 else None
        return bytes(data) if data and len(data) == count else None

    def break_at_line(self, path: str, line: int) -> list[Trap]:
        """lldb matches a path only as the compiler spelled it, and that may have been through a symbolic link."""
        probe = self._target.BreakpointCreateByLocation(os.path.basename(path), line)
        spellings = [each.GetAddress().GetLineEntry().GetFileSpec().fullpath or "" for each in probe]
        self._target.BreakpointDelete(probe.GetID())
        spelling = next((each for each in spellings if os.path.realpath(each) == os.path.realpath(path)), path)
        return past_prologues(self._target.BreakpointCreateByLocation(spelling, line))

    def break_at_function(self, name: str) -> list[Trap]:
        target = self._target
        is_known = target.FindFunctions(name, lldb.eFunctionNameTypeAuto).GetSize()
        pattern = None if is_known else self._pattern_of(name)
        if pattern and self._is_rust:
            return [LldbBreakpoint(target.BreakpointCreateByRegex(pattern))]
        # By a pattern lldb would find just the symbol, and may then stop before the arguments are in place.
        found = target.FindGlobalFunctions(pattern, 0, lldb.eMatchTypeRegex) if pattern else []
        names = sorted({each.GetSymbol().GetMangledName() for each in found}) or [name]
        return [trap for each in names for trap in past_prologues(target.BreakpointCreateByName(each))]

    @property
    def _is_rust(self) -> bool:
        return "::" in (self.main_function() or "")

    def _pattern_of(self, name: str) -> str | None:
        """For what lldb does not find by name.

        In Rust that is a generic function, or a trait's method under its type; in C++ one with an ABI tag, which GCC
        gives to all that return a string.
        """
        if not re.fullmatch(r"\w+(::\w+)*", name):
            return None
        if not self._is_rust:
            return rf"(^|::){name}\[abi:cxx11\]\(.*\)( const)?$"
        *scopes, last = name.split("::")
        path = "".join(rf"{each}(\$[^:]*)?(::|\.\.)" for each in scopes)
        return rf"(^|[:.$]){path}{last}::h[0-9a-f]+$"

    def break_at_address(self, address: int) -> Trap:
        return LldbBreakpoint(self._target.BreakpointCreateByAddress(address))

    def statements_of_line(self, address: int) -> list[int]:
        place = self._target.ResolveLoadAddress(address)
        unit, wanted, found, row = place.GetCompileUnit(), place.GetLineEntry(), [], -1
        while (row := unit.FindLineEntryIndex(row + 1, wanted.GetLine(), wanted.GetFileSpec(), True)) != _NO_ROW:
            found.append(unit.GetLineEntryAtIndex(row).GetStartAddress())
        return sorted(each.GetLoadAddress(self._target) for each in found if each.GetFunction() == place.GetFunction())

    def instructions(self, address: int, count: int) -> list[str]:
        listed = self._target.ReadInstructions(self._target.ResolveLoadAddress(address), count)
        return [f"{each.GetMnemonic(self._target)} {each.GetComment(self._target)}" for each in listed]

    def watch(self, value: Value, *, reads: bool) -> Trap:
        error = lldb.SBError()
        watchpoint = self._target.WatchAddress(value.address, value.size, reads, True, error)
        _check(error)
        return LldbWatchpoint(self._target, watchpoint)

    def stop_on_signals(self, names: set[str]) -> None:
        signals = self._process.GetUnixSignals()
        for number in map(signals.GetSignalAtIndex, range(signals.GetNumSignals())):
            name = signals.GetSignalAsCString(number)
            if name not in ("SIGSTOP", "SIGTRAP"):
                signals.SetShouldStop(number, name in names)
                signals.SetShouldNotify(number, name in names)
                signals.SetShouldSuppress(number, False)

    def resume(self, how: str, thread: int, *, by_instruction: bool, alone: bool) -> None:
        native, error = self._process.GetThreadByID(thread), lldb.SBError()
        self._forget_step()
        while self._suspended:
            self._suspended.pop().Resume()
        self._suspended = [each for each in self._process if each.GetThreadID() != thread] if alone else []
        for each in self._suspended:
            each.Suspend()
        if how == "continue":
            error = self._process.Continue()
        elif how == "stepOut":
            native.StepOut(error)
        elif by_instruction:
            native.StepInstruction(how == "next", error)
        elif how == "next":
            native.StepOver(lldb.eAllThreads, error)
        else:
            native.StepInto(None, lldb.LLDB_INVALID_LINE_NUMBER, error, lldb.eAllThreads)
        _check(error)
        self._is_resumed, self._stepping = True, None if how == "continue" else thread
        self._entering = thread if how == "stepIn" and not by_instruction else None

    def _forget_step(self) -> None:
        """lldb would go back to a step that was cut short, at any later time."""
        if self._stepping is not None and self._process.SetSelectedThreadByID(self._stepping):
            self._run("thread plan discard 1")

    def interrupt(self) -> None:
        self._process.SendAsyncInterrupt()

    def new_halts(self) -> list[Halt] | None:
        stop_id, threads = self._process.GetStopID(), list(self._process)
        if stop_id == self._stop_id or not any(each.GetFrameAtIndex(0).IsValid() for each in threads):
            return None
        self._stop_id, self._is_resumed, self._returned = stop_id, False, None
        suspended = {each.GetThreadID() for each in self._suspended}
        halts = [halt for each in threads if each.GetThreadID() not in suspended for halt in self._halts_of(each)]
        halts, entering, self._entering = self._without_old_hits(halts), self._entering, None
        return None if entering and halts == [Halt(entering)] and self._runs_past_prologue(entering) else halts

    def _runs_past_prologue(self, thread: int) -> bool:
        native = self._process.GetThreadByID(thread)
        end = end_of_missed_prologue(self._target, native.GetFrameAtIndex(0).GetPCAddress())
        if end:
            native.RunToAddress(end.GetLoadAddress(self._target))
            self._is_resumed, self._stepping = True, thread
        return bool(end)

    def _halts_of(self, thread: Any) -> list[Halt]:
        number, reason = thread.GetThreadID(), thread.GetStopReason()
        data = [thread.GetStopReasonDataAtIndex(index) for index in range(thread.GetStopReasonDataCount())]
        if reason == lldb.eStopReasonBreakpoint:
            # lldb's own breakpoints have negative ids, which come as very large ones.
            ids = tuple(dict.fromkeys(each for each in data[::2] if each < FIRST_WATCH_ID))
            return [Halt(number, ids)] if ids else []
        if reason == lldb.eStopReasonWatchpoint:
            return [Halt(number, (FIRST_WATCH_ID + data[0],))]
        if reason in (lldb.eStopReasonSignal, lldb.eStopReasonException, lldb.eStopReasonInstrumentation):
            description = thread.GetStopDescription(200) or ""
            address = re.search(r"address[:=] ?(0x[0-9a-f]+)", description)
            if reason == lldb.eStopReasonSignal:
                name = self._process.GetUnixSignals().GetSignalAsCString(data[0])
            else:
                name = _MACH_SIGNALS.get(description.partition(" ")[0], description)
            return [Halt(number, (), name, int(address[1], 16) if address else None)]
        if reason == lldb.eStopReasonPlanComplete:
            returned = thread.GetStopReturnValue()
            self._returned = LldbValue(returned) if returned.IsValid() else None
            self._stepping = None if self._stepping == number else self._stepping
            return [Halt(number)]
        return []

    def _without_old_hits(self, halts: list[Halt]) -> list[Halt]:
        """A thread that has had no chance to move keeps its reason. The hit counts say how many hits are new."""
        hits = [(each.thread, each.breakpoints[0]) for each in halts if each.breakpoints]
        old = set()
        for number in {number for _, number in hits if number < FIRST_WATCH_ID}:
            count = self._target.FindBreakpointByID(number).GetHitCount()
            fresh, self._hit_counts[number] = count - self._hit_counts.get(number, 0), count
            newest_first = sorted((hit for hit in hits if hit[1] == number), key=self._last_hits.__contains__)
            old |= self._last_hits.intersection(newest_first[fresh:])
        self._last_hits = set(hits)
        return [each for each in halts if not (each.breakpoints and (each.thread, each.breakpoints[0]) in old)]

    def returned(self) -> Value | None:
        return self._returned

    def ending(self) -> int | None:
        """lldb gives a fatal signal's number as the exit code. Only the stub's last packet says which it was."""
        status: int = self._process.GetExitStatus()
        if status > 0:
            packets = re.findall(
                r"read packet: \$([WX])[0-9a-f]{2}\b", self._run("process plugin packet history").GetOutput() or ""
            )
            return -status if packets[-1:] == ["X"] else status
        return None if status else 0

    def command(self, text: str, frame: Frame | None) -> str:
        if frame:
            self._process.SetSelectedThreadByID(frame.thread)
            self._process.GetSelectedThread().SetSelectedFrame(frame.index)
        result = self._run(text)
        if not result.Succeeded():
            raise Problem((result.GetError() or "").strip())
        self._is_resumed |= result.GetStatus() in (
            lldb.eReturnStatusSuccessContinuingNoResult,
            lldb.eReturnStatusSuccessContinuingResult,
        )
        return (result.GetOutput() or "") + (result.GetError() or "")

    def _run(self, text: str) -> Any:
        result = lldb.SBCommandReturnObject()
        context = lldb.SBExecutionContext(self._process.GetSelectedThread().GetSelectedFrame())
        if not context.GetFrame().IsValid():
            context = lldb.SBExecutionContext(self._process)
        self._debugger.GetCommandInterpreter().HandleCommand(text, context, result)
        return result

    def leave(self, *, kill: bool) -> None:
        self._target.DeleteAllWatchpoints()  # lldb would leave them set, and the next write would end the program.
        _check(self._process.Kill() if kill else self._process.Detach())

    def _on_abandoned(self, debugger_id: int) -> None:
        """The daemon has died, and lldb-dap is about to detach by itself."""
        if self._target.GetNumWatchpoints():
            give_up = time.monotonic() + _HALTING_SECONDS
            # It refuses to halt the process until it has heard that it runs.
            while self.is_running and self._process.Stop().Fail() and time.monotonic() < give_up:
                time.sleep(0.01)
            self._target.DeleteAllWatchpoints()
