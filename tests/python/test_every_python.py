"""pydevd has one tracer up to Python 3.11 and another from 3.12, and each has its own blind spots."""

import os
import sys
from pathlib import Path

import pytest
from support.driver import pick
from support.processes import eventually


def _pythons():
    """Ours without its virtualenv, and so without debugpy; and an older and a newer one, where pyenv has them."""
    versions = Path(os.environ.get("PYENV_ROOT", "/nonexistent"), "versions")
    others = [python for minor in (8, 13) for python in sorted(versions.glob(f"3.{minor}.*/bin/python"))[:1]]
    return [Path(sys.executable).resolve(), *others]


pytestmark = pytest.mark.parametrize("python", _pythons(), ids=lambda python: python.parents[1].name)


def lines_of(zx, *commands):
    return [zx(command).get("line") for command in commands]


def test_a_plain_session(zx, python):
    zx.copy("orders.py")
    assert zx(f"launch orders.py --python {python} -b line_total --timeout 60")["line"] == 13
    assert zx("next")["changed"] == {"gross": "25.0"}
    zx("set gross = 10")
    zx("delete 1")
    assert pick(zx("finish"), "function", "returned") == ("invoice", "10.0")
    zx("tbreak 24 if any(each.qty == item.qty * 20 for each in items)")
    assert "note" not in zx("continue")
    assert zx.value("item.sku") == "'gear'"
    assert zx("step")["function"] == "line_total"
    zx("set rules = None")
    assert zx("continue")["exception"]["type"] == "TypeError"


def test_lines_that_have_been_passed_over_can_still_stop(zx, python):
    zx.write(
        "hot.py",
        """
        for turn in range(100):
            a = turn
            b = turn
            c = turn
        """,
    )
    assert zx(f"launch hot.py --python {python} -b '4 if turn == 50' --timeout 60")["line"] == 4
    assert lines_of(zx, "next", "next") == [1, 2]
    zx("break 2 if turn == 60")
    assert pick(zx("continue"), "line", "locals") == (2, {"turn": "60", "a": "59", "b": "59", "c": "59"})
    assert (zx("until 3")["line"], zx.value("turn")) == (3, "60")


def test_no_step_or_breakpoint_is_lost(zx, python):
    zx.write(
        "lost.py",
        """
        import asyncio, sys, threading
        def fails():
            raise KeyError
        async def fails_later():
            await asyncio.sleep(0.001)
            raise KeyError
        async def bystander():
            try:
                while True:
                    await asyncio.sleep(0)
            except asyncio.CancelledError:
                pass
        async def main():
            task = asyncio.create_task(bystander())
            await asyncio.sleep(0)
            breakpoint()
            try:
                fails()
            except KeyError:
                pass
            try:
                await fails_later()
            except KeyError:
                task.cancel()
            await task
        asyncio.run(main())
        def dive(depth):
            return dive(depth - 1) if depth else breakpoint()
        sys.setrecursionlimit(10_000)
        dive(5000)
        def spin(count):
            while True: count[0] += 1
        count = [0]
        threading.Thread(target=spin, args=(count,), daemon=True).start()
        while not count[0]: pass
        breakpoint()
        """,
    )
    assert zx(f"launch lost.py --python {python} --timeout 60")["line"] == 16
    assert lines_of(zx, "next 2", "step", "next --until 'task' in dir()") in ([18, 3, 18], [18, 3, 19])
    assert lines_of(zx, "until 22", "step", "step", "next") == [22, 5, 6, 23]
    assert zx("until 12")["function"] == "bystander"
    assert zx("next")["line"] in (25, 26)
    assert lines_of(zx, "continue", "finish", "continue") == [28, 28, 36]
    assert zx("threads")["threads"][1]["name"].startswith("Thread-1")
    eventually(lambda: zx("threads")["threads"][1]["state"] == "stopped")


def test_the_programs_mocks_and_the_debugger_never_meet(zx, python):
    zx.write(
        "mocks.py",
        """
        import contextlib
        from unittest import mock
        def double(n):
            result = n * 2
            return result
        names = "time.sleep time.monotonic json.dumps json.loads threading.Thread builtins.open os.stat".split()
        with contextlib.ExitStack() as stack:
            mocks = [stack.enter_context(mock.patch(name, side_effect=OSError)) for name in names]
            double(2)
        print([name for name, each in zip(names, mocks) if each.called])
        """,
    )
    assert zx(f"launch mocks.py --python {python} -b 4 --timeout 60")["locals"] == {"n": "2"}
    assert zx("break 5")["verified"]
    assert pick(zx("continue"), "line", "locals") == (5, {"n": "2", "result": "4"})
    assert zx("finish")["returned"] == "4"
    assert pick(zx("continue"), "exit_code", "output") == (0, "[]\n")
