"""Work that may run the program's own code, and so may never end. It can be interrupted from another thread."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import ctypes
import signal
import sys
import threading
import traceback
from typing import Any, Callable, Iterator

from .pydevd_names import mark_as_debuggers

# Ignored by default, so one that arrives late does no harm.
_WAKE_UP = signal.SIGURG
# A thread that frees its own `Thread` runs code after its end, and pydevd would then list it as a new one.
_recent_threads: collections.deque[threading.Thread] = collections.deque(maxlen=16)


class Interrupted(BaseException):
    pass


class Refusal(Exception):
    """The request fails with this message."""


def explain(error: BaseException) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, Interrupted):
        return "It was interrupted."
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    return "".join(traceback.format_exception_only(type(error), error)).strip()[:10_000]


class Job:
    def __init__(
        self, request: dict[str, Any], work: Callable[[Any], Any], finish: Callable[[Any, BaseException | None], None]
    ) -> None:
        self.request = request
        self.done = False
        self._work = work
        self._finish = finish
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._right_to_answer = threading.Lock()

    def run(self) -> None:
        result, error = None, None
        try:
            with self._interruptible():
                result = self._work(self.request["arguments"])
        except BaseException as raised:
            error = raised
        self.done = True
        if self._right_to_answer.acquire(blocking=False):
            self._finish(result, error)

    def run_aside(self, context: contextvars.Context | None) -> None:
        """Run on a thread of our own, which the program cannot see."""
        run = context.copy().run if context else contextvars.Context().run
        thread = threading.Thread(target=run, args=(self.run,), name="zxrepl")
        mark_as_debuggers(thread)
        _recent_threads.append(thread)
        thread.start()

    def abandon(self) -> bool:
        """Interrupt it, and see that it never answers. False if it has."""
        is_unanswered = self._right_to_answer.acquire(blocking=False)
        self.interrupt()
        return is_unanswered

    def interrupt(self) -> None:
        """Only the main thread can be woken from a blocking call; any other is interrupted when the call returns."""
        with self._lock:
            if self._thread is threading.main_thread():
                signal.pthread_kill(self._thread.ident or 0, _WAKE_UP)
            elif self._thread:
                _raise_in(self._thread)
                _clear_pending_flag()

    @contextlib.contextmanager
    def _interruptible(self) -> Iterator[None]:
        thread = threading.current_thread()
        on_main = thread is threading.main_thread()
        previous = signal.signal(_WAKE_UP, self._on_signal) if on_main else None
        try:
            self._thread = thread
            yield
        finally:
            with self._lock:
                self._thread = None
            if on_main:
                signal.signal(_WAKE_UP, signal.SIG_DFL if previous is None else previous)

    def _on_signal(self, *_: object) -> None:
        if self._thread:
            raise Interrupted


def _raise_in(thread: threading.Thread) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(Interrupted))


def _clear_pending_flag() -> None:
    """While an exception waits for a blocked thread, on 3.11 every traced thread spins at its next call.

    Taking one ourselves clears the flag that they spin on. The blocked thread sets it again when it wakes.
    """
    if sys.version_info[:2] == (3, 11):
        with contextlib.suppress(Interrupted):
            _raise_in(threading.current_thread())
            while True:
                pass
