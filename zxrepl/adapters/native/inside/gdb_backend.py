"""gdb's primitives, and the request `zxrepl` by which its DAP server reaches the agent."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import time
from typing import Any, Iterator

import gdb
import gdb.dap.events
from gdb.dap.server import request

from .agent import Agent
from .backend import Backend, Frame, Halt, Json, Place, Problem, Thread, Trap, Value, Variable
from .gdb_traps import FunctionBreakpoint, GdbTrap, function_block, rust_functions
from .gdb_values import GdbValue
from .names import without_abi_tags

_MOVES = {"continue": "continue", "next": "next", "stepIn": "step", "stepOut": "finish"}
_OWN_SIGNAL_NAMES = {"SIGRTMIN": "SIG34", "SIGRTMAX": "SIG64"}
_ARGUMENT_REGISTERS = {"i386:x86-64": ("rdi", "rsi"), "aarch64": ("x0", "x1")}


def _run(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def _switch_to(thread: int) -> None:
    selected = gdb.selected_thread()
    if selected is None or selected.global_num != thread:
        _run(f"thread {thread}")


class _LineStep:
    def __init__(self, command: str) -> None:
        self.command = command
        self._frame = gdb.newest_frame()
        self._line, self._address = self._frame.find_sal().line, self._frame.pc()

    def fell_short(self) -> bool:
        """LLVM puts code that has no line in the midst of a line, and gdb takes what follows for a new one."""
        frame = gdb.newest_frame()
        return bool(frame == self._frame and frame.find_sal().line == self._line and frame.pc() > self._address)


def _lock_scheduler(is_locked: bool) -> None:
    if gdb.parameter("scheduler-locking") != ("on" if is_locked else "off"):
        with contextlib.suppress(gdb.error):  # Not every target can.
            _run(f"set scheduler-locking {'on' if is_locked else 'off'}")


class GdbFrame(Frame):
    def __init__(self, backend: GdbBackend, thread: int, index: int, frame: Any) -> None:
        self.thread = thread
        self.index = index
        self._backend = backend
        self._frame = frame
        self._place: Place | None = None

    @property
    def native(self) -> Any:
        _switch_to(self.thread)
        return self._frame

    @property
    def stack_pointer(self) -> int:
        return int(self.native.read_register("sp"))

    @property
    def function(self) -> str | None:
        return self.native.name() or None

    def place(self) -> Place:
        if self._place is None:
            frame = self.native
            line, address = frame.find_sal(), frame.pc()
            found = gdb.current_progspace().objfile_for_address(address)
            module = found and (found.owner or found).filename
            self._place = Place(self.function, line.symtab and line.symtab.fullname(), line.line, address, module)
        return self._place

    def variables(self) -> list[Variable]:
        frame = self.native
        frame.select()  # Types are spelled in the language of the selected frame.
        found: list[Variable] = []
        for block in self._blocks():
            symbols = (each for each in block if each.is_argument or each.is_variable)
            found[:0] = [self._variable(each, frame)._replace(is_new=block.start == frame.pc()) for each in symbols]
            if block.function:
                break
        return sorted(found, key=lambda each: bool(each.line))

    def globals(self) -> list[Variable]:
        frame, path = self.native, self.place().path
        symbols = [each for block in self._blocks() if block.is_static or block.is_global for each in block]
        own = [each for each in symbols if each.is_variable and each.symtab.fullname() == path]
        return [self._variable(each, frame) for each in sorted(own, key=lambda each: each.line)]

    def _blocks(self) -> Iterator[Any]:
        try:
            block = self.native.block()
        except RuntimeError:
            return
        while block is not None:
            yield block
            block = block.superblock

    def _variable(self, symbol: Any, frame: Any) -> Variable:
        try:
            value = symbol.value(frame)
        except gdb.error as error:
            value = f"<{error}>"
        name = without_abi_tags(symbol.print_name)
        return Variable(name, GdbValue(value, symbol.type), 0 if symbol.is_argument else symbol.line)

    def registers(self) -> dict[str, list[tuple[str, str]]]:
        frame = self.native
        return {
            group: [(each.name, _register_text(frame, each)) for each in frame.architecture().registers(group)]
            for group in ("general", "float", "vector", "system")
        }

    def evaluate(self, expression: str, seconds: float) -> Value | None:
        self.native.select()
        with self._backend.calling() if "(" in expression else contextlib.nullcontext():
            try:
                value = gdb.parse_and_eval(expression)
                if value.type.strip_typedefs().is_scalar and value.type.code != gdb.TYPE_CODE_VOID:
                    value.fetch_lazy()
            except gdb.error as error:
                raise Problem(str(error).partition("\nGDB has restored")[0]) from None
        return None if value.type.code == gdb.TYPE_CODE_VOID else GdbValue(value)

    def argument(self, index: int) -> int:
        names = _ARGUMENT_REGISTERS.get(self.native.architecture().name())
        return int(self.native.read_register(names[index])) if names else 0


def _register_text(frame: Any, register: Any) -> str:
    try:
        value = frame.read_register(register)
        is_whole_number = value.type.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_FLAGS)
        if value.type.code == gdb.TYPE_CODE_UNION and hasattr(value, "bytes"):
            return hex(int.from_bytes(value.bytes, "little"))
        return str(value.format_string(format="x") if is_whole_number else value)
    except gdb.error:
        return "<unavailable>"


class GdbBackend(Backend):
    def __init__(self) -> None:
        self.is_local = True
        self.is_unread_core = False
        self._is_running = False
        self._stop: Any = None
        self._status: int | None = None
        self._frames: dict[int, list[Any]] = {}
        self._history: int | None = None  # how long the value history was before `finish`
        self._returned: Value | None = None
        self._step: _LineStep | None = None
        gdb.events.cont.connect(self._on_resume)
        gdb.events.stop.connect(self._on_stop)
        gdb.events.exited.connect(self._on_exit)

    def _on_resume(self, event: Any) -> None:
        self._is_running = True

    def _on_stop(self, event: Any) -> None:
        self._is_running = False
        self._stop = event, gdb.selected_thread().global_num

    def _on_exit(self, event: Any) -> None:
        self._is_running = False
        killer = gdb.convenience_variable("_exitsignal")
        self._status = getattr(event, "exit_code", None if killer is None else -int(killer))

    @contextlib.contextmanager
    def calling(self) -> Iterator[None]:
        enabled, stop = [each for each in gdb.breakpoints() if each.enabled], self._stop
        _lock_scheduler(True)
        for each in enabled:
            each.enabled = False
        try:
            yield
        finally:
            self._stop, self._is_running = stop, False
            for each in enabled:
                each.enabled = True

    @property
    def pid(self) -> int:
        return int(gdb.selected_inferior().pid)

    @property
    def program(self) -> str | None:
        return gdb.current_progspace().filename or None

    @property
    def is_running(self) -> bool:
        return self._is_running  # Asking the threads would ask the stub, which does not answer meanwhile.

    def main_function(self) -> str | None:
        name: str = gdb.selected_inferior().main_name or "main"
        return name if self._lines_of(name) else None

    def _lines_of(self, name: str) -> list[Any]:
        try:
            return list(gdb.decode_line(name)[1] or [])
        except gdb.error:
            return []

    def _qualified(self, name: str) -> list[str]:
        """gdb finds a C++ function by the end of its name, but a Rust one only by the whole of it."""
        is_rust = "::" in (gdb.selected_inferior().main_name or "")
        return (is_rust and not self._lines_of(name) and rust_functions(name)) or [name]

    def find_function(self, name: str) -> tuple[str, int] | None:
        for line in self._lines_of(self._qualified(name)[0]):
            block = function_block(line.pc) if line.symtab else None
            if block is not None:
                return block.function.symtab.fullname(), block.function.line
        return None

    def symbol_at(self, address: int) -> str | None:
        return _run(f"info symbol {address}").partition(" in section ")[0]

    def threads(self) -> list[Thread]:
        listed = sorted(gdb.selected_inferior().threads(), key=lambda each: each.global_num)
        return [Thread(each.global_num, each.name or "", each.ptid[1]) for each in listed]

    def depth(self, thread: int, most: int) -> int:
        _switch_to(thread)
        frames = self._frames[thread] = self._frames.get(thread) or [gdb.newest_frame()]
        with contextlib.suppress(gdb.error):
            while len(frames) <= most and frames[-1] is not None:
                frames.append(frames[-1].older())
        return min(most, len(frames) - (frames[-1] is None))

    def frame(self, thread: int, index: int) -> Frame | None:
        is_there = self.depth(thread, index + 1) > index
        return GdbFrame(self, thread, index, self._frames[thread][index]) if is_there else None

    def read(self, address: int, count: int) -> bytes | None:
        try:
            return bytes(gdb.selected_inferior().read_memory(address, count))
        except (gdb.error, OverflowError):
            return None

    def break_at_line(self, path: str, line: int) -> list[Trap]:
        return [GdbTrap(gdb.Breakpoint(source=path, line=line))]

    def break_at_function(self, name: str) -> list[Trap]:
        return [GdbTrap(FunctionBreakpoint(function=each)) for each in self._qualified(name)]

    def break_at_address(self, address: int) -> Trap:
        return GdbTrap(gdb.Breakpoint(f"*{address:#x}"))

    def statements_of_line(self, address: int) -> list[int]:
        place, block = gdb.find_pc_line(address), function_block(address)
        rows = (place.symtab.linetable().line(place.line) or []) if block else []
        return sorted(each.pc for each in rows if block.start <= each.pc < block.end)

    def instructions(self, address: int, count: int) -> list[str]:
        return [each["asm"] for each in gdb.selected_inferior().architecture().disassemble(address, count=count)]

    def watch(self, value: Value, *, reads: bool) -> Trap:
        with gdb.with_parameter("language", "c"):
            place = f"*(char (*)[{value.size}]) {value.address}"
            return GdbTrap(gdb.Breakpoint(place, gdb.BP_WATCHPOINT, gdb.WP_ACCESS if reads else gdb.WP_WRITE))

    def stop_on_signals(self, names: set[str]) -> None:
        _run("handle all nostop noprint pass")
        for name in names - {"SIGINT", "SIGTRAP"}:
            with contextlib.suppress(gdb.error):  # One that it has no name for must not cost us the others.
                _run(f"handle {_OWN_SIGNAL_NAMES.get(name, name)} stop")
        _run("handle SIGSTOP stop nopass")
        if self.is_local:  # Else SIGINT is how the stub pauses it.
            _run(f"handle SIGINT pass {'stop' if 'SIGINT' in names else 'nostop'}")

    def resume(self, how: str, thread: int, *, by_instruction: bool, alone: bool) -> None:
        with contextlib.suppress(gdb.error) if how == "continue" else contextlib.nullcontext():
            _switch_to(thread)
        _lock_scheduler(alone)
        command = _MOVES[how] + "i" * by_instruction
        if how == "stepOut":
            gdb.newest_frame().select()
            command = command if gdb.newest_frame().older() else "continue"
        self._history = gdb.history_count() if command == "finish" else None
        self._step = _LineStep(command) if command in ("next", "step") else None
        _run(command + " &")

    def interrupt(self) -> None:
        if self.is_local:
            os.kill(self.pid, signal.SIGSTOP)  # gdb would send SIGINT, which a program can block or wait for.
        else:
            _run("interrupt")

    def new_halts(self) -> list[Halt] | None:
        if self.is_unread_core:
            return self._halts_in_core()
        if self._stop is None or self.is_running:
            return None
        (event, thread), self._stop, self._frames = self._stop, None, {}
        step, self._step = self._step, None
        has_returned = self._history is not None and gdb.history_count() > self._history
        self._returned, self._history = GdbValue(gdb.history(0)) if has_returned else None, None
        if isinstance(event, gdb.BreakpointEvent):
            return [Halt(thread, tuple(each.number for each in event.breakpoints if each.is_valid()) or (0,))]
        if isinstance(event, gdb.SignalEvent):
            return [self._signalled(thread, event.stop_signal)]
        if step and step.fell_short():
            self._step = _LineStep(step.command)
            _run(step.command + " &")
            return None
        return [Halt(thread)]

    def _halts_in_core(self) -> list[Halt]:
        """Loading one is no stop to gdb."""
        self.is_unread_core = False
        try:
            name = signal.Signals(int(gdb.convenience_variable("_siginfo")["si_signo"])).name
        except (gdb.error, TypeError, ValueError):
            return []
        return [self._signalled(gdb.selected_thread().global_num, name)]

    def _signalled(self, thread: int, name: str) -> Halt:
        name = next((usual for usual, own in _OWN_SIGNAL_NAMES.items() if own == name), name)
        try:
            info = gdb.convenience_variable("_siginfo")
            is_from_the_kernel = int(info["si_code"]) > 0
            return Halt(
                thread, (), name, int(info["_sifields"]["_sigfault"]["si_addr"]) if is_from_the_kernel else None
            )
        except (gdb.error, TypeError):
            return Halt(thread, (), name)

    def returned(self) -> Value | None:
        return self._returned

    def ending(self) -> int | None:
        return self._status

    def command(self, text: str, frame: Frame | None) -> str:
        if isinstance(frame, GdbFrame):
            frame.native.select()
            _lock_scheduler(False)
        # In the foreground gdb would not answer until the program stopped.
        return _run(text + " &" * bool(re.fullmatch(r"\s*(c|cont|continue|fg)\s*", text)))

    def leave(self, *, kill: bool) -> None:
        _run("kill" if kill else "detach")


class GdbAgent(Agent):
    """gdb's own `launch` loses its errors, and each version runs the program at a different moment."""

    def __init__(self) -> None:
        self._gdb = GdbBackend()

    def do_start(self, commands: list[str], environment: dict[str, str] | None, line: str, is_local: bool) -> None:
        self._gdb.is_local = is_local
        inferior = gdb.selected_inferior()
        if environment is not None:
            inferior.clear_env()
            for name, value in environment.items():
                inferior.set_env(name, value)
            inferior.arguments = line
        for command in commands:
            _run(command)
        self._gdb.is_unread_core = bool(inferior.connection and inferior.connection.type == "core")
        gdb.dap.events.inferior_running = False  # Before version 17 it takes a core dump to be running.
        super().__init__(self._gdb, is_local=is_local)


def _quit_with_parent(parent: int) -> None:
    """gdb 14 stays when its client goes, and would then be killed with its breakpoints still in the program."""
    while os.getppid() == parent:
        time.sleep(0.25)
    gdb.post_event(lambda: _run("quit"))


def install() -> None:
    agent = GdbAgent()
    if gdb.VERSION.startswith("14."):
        gdb.Thread(target=_quit_with_parent, args=(os.getppid(),), daemon=True).start()

    def serve(*, command: str, arguments: Json, **_: Any) -> Json:
        try:
            return agent.answer(command, arguments)
        except (Problem, gdb.error) as problem:
            return {"problem": str(problem)}

    serve.__annotations__ = {}  # gdb checks requests against these, and cannot read postponed ones.
    request("zxrepl", expect_stopped=False)(serve)
