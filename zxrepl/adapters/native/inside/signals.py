"""Which signals stop the program: those that would end it, and those that the user names."""

from __future__ import annotations

import signal

from .backend import Backend, Halt, Json

_FAULTS = {"SIGSEGV", "SIGBUS", "SIGFPE", "SIGILL", "SIGABRT", "SIGSYS"}
_FATAL_UNLESS_HANDLED = {
    "SIGHUP",
    "SIGINT",
    "SIGQUIT",
    "SIGPIPE",
    "SIGTERM",
    "SIGUSR1",
    "SIGUSR2",
    "SIGXCPU",
    "SIGXFSZ",
}


class Signals:
    def __init__(self, backend: Backend, *, is_local: bool) -> None:
        self._backend = backend
        self._is_local = is_local
        self._chosen: dict[str, bool] = {}
        self._is_interrupting = False

    def choose(self, chosen: dict[str, bool]) -> None:
        self._chosen = chosen
        candidates = _FAULTS | _FATAL_UNLESS_HANDLED | chosen.keys()
        self._backend.stop_on_signals({name for name in candidates if chosen.get(name, True)})

    def interrupt(self) -> None:
        if self._backend.is_running:
            self._is_interrupting = True
            self._backend.interrupt()

    def judge(self, halt: Halt) -> Json | None:
        """The `stopped` event for a signal, or None if it is of no interest."""
        name = halt.signal or ""
        if self._is_interrupting and (name == "SIGSTOP" or (name == "SIGINT" and not self._is_local)):
            self._is_interrupting = False
            return None
        if name == "SIGSTOP":
            return {"reason": "pause", "note": "The program was sent SIGSTOP."}
        if name == "SIGTRAP":
            return {"reason": "breakpoint"}
        if name in _FATAL_UNLESS_HANDLED and not self._chosen.get(name) and self._is_handled(name):
            return None
        return {"reason": "exception", "exception": describe(halt)}

    def _is_handled(self, name: str) -> bool:
        if not self._is_local:
            return False
        try:
            with open(f"/proc/{self._backend.pid}/status") as file:
                masks = [int(line.split()[1], 16) for line in file if line.startswith(("SigCgt", "SigIgn"))]
        except OSError:
            return False
        return any(mask >> (signal.Signals[name] - 1) & 1 for mask in masks)


def describe(halt: Halt) -> Json:
    name = halt.signal or ""
    message = signal.strsignal(signal.Signals[name]) if name in signal.Signals.__members__ else None
    is_access = name in ("SIGSEGV", "SIGBUS") and halt.fault_address is not None
    return {
        "type": name,
        "message": (message or "Signal") + (f" at address {halt.fault_address:#x}" if is_access else ""),
    }
