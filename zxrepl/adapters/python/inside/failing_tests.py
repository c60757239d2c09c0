"""Stopping where a test fails: a pytest plugin, and the same for unittest. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import functools
import os
from typing import Any

from . import agent, frames

_PLUGINS = "PYTEST_PLUGINS"


def _stop(test: str, error: BaseException, traceback: Any, message: str | None = None) -> None:
    frames.blame_program(error)
    if agent.current and isinstance(error, RecursionError):
        agent.current.debugger.enable_tracing()  # Python has switched off the tracer that overflowed.
    if agent.current and agent.current.debugger.break_on_uncaught_exceptions:
        details = {"postMortem": True, "test": test, "message": message}
        agent.current.control.stop_at_exception(error, traceback, details)


def watch_unittest() -> None:
    from unittest import TestResult

    def watched(report: Any) -> Any:
        @functools.wraps(report)
        def stop_and_report(result: Any, *arguments: Any) -> Any:
            *_, test, error = arguments
            if error:
                _stop(test.id(), error[1], error[2])
            return report(result, *arguments)

        return stop_and_report

    for name in ("addFailure", "addError", "addSubTest"):
        setattr(TestResult, name, watched(getattr(TestResult, name)))


def watch_pytest() -> None:
    """The variable is the one public way in that leaves `sys.argv` alone. The plugin takes itself out of it again."""
    os.environ[_PLUGINS] = ",".join(filter(None, [__name__, os.environ.get(_PLUGINS)]))


def pytest_addoption(parser: Any) -> None:
    others = os.environ.pop(_PLUGINS, "").partition(",")[2]
    if others:
        os.environ[_PLUGINS] = others


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> None:
    # Coverage takes the interpreter's one tracing hook, and no breakpoint would ever be hit.
    options = early_config.known_args_namespace
    if getattr(options, "cov_source", None):
        options.no_cov = True
        args.insert(0, "--no-cov")
    # As with `--pdb`, a test must fail in this process to be stopped at.
    if getattr(options, "numprocesses", None):
        args.insert(args.index("--") if "--" in args else len(args), "--numprocesses=0")


pytest_load_initial_conftests.pytest_impl = {"tryfirst": True}  # type: ignore[attr-defined]


def pytest_exception_interact(node: Any, call: Any) -> None:
    error = call.excinfo.value
    if type(error).__name__ == "MultipleDoctestFailures":
        error = error.failures[0]
    kind = type(error).__name__
    if kind == "CollectError" and error.__cause__:
        _stop(node.nodeid, error.__cause__, error.__cause__.__traceback__)
    elif kind == "UnexpectedException" and type(error).__module__ == "doctest":
        _stop(node.nodeid, error.exc_info[1], error.exc_info[2])
    elif kind == "DocTestFailure":
        _stop(node.nodeid, error, call.excinfo.tb, message=_mismatch(error))
    else:
        _stop(node.nodeid, error, call.excinfo.tb)


def _mismatch(failure: Any) -> str:
    """The exception's own text only names the doctest."""
    example = failure.example
    expected, got = (text.strip() or "nothing" for text in (example.want, failure.got))
    return f">>> {example.source}Expected: {expected}\nGot: {got}"
