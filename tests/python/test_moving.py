import pytest
from support.driver import pick


@pytest.fixture
def at_the_loop(zx):
    zx.copy("orders.py")
    zx("tbreak orders.py:24")
    zx("launch orders.py")
    return zx


def test_step_finish_and_until(at_the_loop):
    zx = at_the_loop
    entered = zx("step")
    assert pick(entered, "function", "line") == ("line_total", 13)
    assert entered["callers"][0] == "invoice orders.py:24"
    assert pick(zx("finish"), "function", "line", "returned") == ("invoice", 24, "25.0")
    assert pick(zx("until 28"), "reason", "line") == ("step", 28)
    assert zx("breakpoints")["breakpoints"] == []
    assert zx("next")["output"] == "ACME: 80.40\n"
    assert zx("next 9")["state"] == "exited"


def test_steps_are_taken_in_the_selected_frame(at_the_loop):
    zx = at_the_loop
    zx("step")
    zx("up")
    assert pick(zx("next"), "function", "line") == ("invoice", 25)
    zx("step 3")
    zx("up")
    assert pick(zx("finish"), "function", "returned") == ("main", "80.4")


def test_the_daemon_loops_and_reports_once(at_the_loop):
    zx = at_the_loop
    three = zx("next 3")
    assert pick(three, "stop", "line") == (2, 24)
    assert three["changed"].keys() == {"subtotal", "lines", "item"}
    assert zx("next --until subtotal > 40")["changed"]["subtotal"] == "43.0"
    changed = zx("step --until-changed subtotal")
    assert changed["note"] == "subtotal changed from 43.0 to 67.0."
    assert zx("next --until total")["line"] == 28
    assert "NameError" in zx("next --until nope")["note"]


def test_a_change_is_looked_for_in_the_frame_where_the_steps_began(zx):
    zx.write(
        "alias.py",
        """
        def spoil(items):
            prices = "another variable"
            items[900] = -1
            return prices
        def main():
            prices = list(range(1000))
            spoil(prices)
        main()
        """,
    )
    zx("launch alias.py -b 7")
    found = zx("step --until-changed prices")
    assert pick(found, "function", "line") == ("spoil", 4)
    before, after = found["note"].split(" to ")
    assert before.startswith("prices changed from …896, 897, 898, 899, 900, 901")
    assert after.startswith("…896, 897, 898, 899, -1, 901")


def test_a_loop_is_bounded_by_its_timeout(zx):
    zx.write("spin.py", "n = 0\nwhile True:\n    n += 1\n")
    zx("launch spin.py --stop-on-entry")
    assert zx("next --timeout 0.2 --until n < 0")["state"] in ("stopped", "running")
    assert pick(zx("wait"), "stop", "note") == (2, "The time ran out before the steps did.")


def test_step_stays_in_the_users_code_unless_asked(zx):
    zx.write(
        "own.py",
        "import json\ndef hook(d):\n    return d\njson.loads('{}', object_hook=hook)\njson.dumps(1)\njson.dumps(2)\n",
    )
    zx("launch own.py -b 4")
    assert zx("step")["function"] == "hook"
    assert pick(zx("finish"), "function", "line") == ("<module>", 4)
    assert [zx("step")["line"] for _ in range(2)] == [5, 6]
    assert zx("step --libraries")["function"] == "dumps"
    assert zx("next")["function"] == "dumps"


def test_a_slow_step_is_running_and_its_stop_is_kept(zx):
    zx.write("slow.py", "name = input()\nprint(name)\n")
    zx("launch slow.py --stop-on-entry")
    assert zx("next --timeout 0.05") == {"success": True, "state": "running"}
    zx("input Ada")
    stop = zx("wait")
    assert pick(stop, "reason", "changed") == ("step", {"name": "'Ada'"})
    assert zx("pause") == zx("wait") == stop
    zx("continue")
    assert zx("pause") == zx("wait") == {"success": True, "state": "exited", "exit_code": 0}
    zx.fails("continue", "no_program")


def test_trace_and_display(zx):
    zx.copy("orders.py")
    zx("launch orders.py --stop-on-entry")
    zx("display item.sku")
    traced = zx("trace --hits 2 17 item.sku, max(rate, 0), 1 / rate")
    assert traced["columns"] == ["item.sku", "max(rate, 0)", "1 / rate"]
    assert traced["rows"] == [
        ["'bolt'", "0.0", "<error: ZeroDivisionError: float division by zero>"],
        ["'nut'", "0.1", "10.0"],
    ]
    assert pick(traced, "line", "displays") == (17, {"item.sku": "'nut'"})
    assert zx("trace --start 1")["rows"] == traced["rows"][1:]
    assert zx("undisplay 1")["displays"] == []
    assert pick(zx("trace line_total item.qty"), "state", "rows") == ("exited", [["2"]])

    assert "--restart" in zx.fails("trace line_total item.qty", "no_program")["hint"]
    zx.fails("trace --restart nowhere.py:3 item", "not_found")
    zx("break orders.py:19 --log passed")
    again = zx("trace --restart line_total item.qty")
    assert pick(again, "state", "rows") == ("exited", [["10"], ["40"], ["2"]])
    assert again["note"] == "Breakpoint 1 moved from line 19 to 20."


def test_a_long_trace_pages(zx):
    zx.write("loop.py", "for i in range(300):\n    pass\n")
    zx("launch loop.py --stop-on-entry")
    page = zx("trace --hits 300 --timeout 60 --max-bytes 1000 2 i")
    assert page["total"] == 300
    assert page["rows"] + zx(page["more"])["rows"] == [[str(i)] for i in range(300)]


ASYNC = """
    import asyncio
    async def worker(name, event):
        await event.wait()
        return name
    async def ticker():
        while True:
            await asyncio.sleep(0)
    async def main():
        event = asyncio.Event()
        tick = asyncio.create_task(ticker(), name="ticker")
        everyone = asyncio.gather(*(worker(n, event) for n in "abc"))
        await asyncio.sleep(0.001)
        asyncio.get_running_loop().call_soon(event.set)
        names = await everyone
        tick.cancel()
    asyncio.run(main())
"""


def test_a_step_follows_its_coroutine_past_other_tasks_log_points(zx):
    zx.write("tasks.py", ASYNC)
    zx("break tasks.py:4 --log {name}")
    zx("launch tasks.py -b 14")
    assert pick(zx("next"), "line", "output") == (15, "'a'\n'b'\n'c'\n")


def test_async_backtrace(zx):
    zx.write("tasks.py", ASYNC)
    zx("launch tasks.py -b tasks.py:14")
    zx("until 7")
    main, ticker = zx("abt")["tasks"]
    assert pick(ticker, "name", "line") == ("ticker", 7)
    assert pick(main, "function", "line") == ("main", 14)
    [workers] = main["children"]
    assert pick(workers, "function", "line", "count", "awaits") == ("worker", 3, 3, ["wait"])
    assert [each.get("origin") for each in zx("stack")["frames"]] == [None, "asyncio", None]


def test_async_backtrace_of_a_crowd_and_of_a_long_chain(zx):
    zx.write(
        "crowd.py",
        """
        import asyncio
        async def chain(links):
            await asyncio.create_task(chain(links - 1)) if links else breakpoint()
        async def main():
            await asyncio.gather(*(asyncio.sleep(1000) for _ in range(2000)), chain(600))
        asyncio.run(main())
        """,
    )
    zx("launch crowd.py --timeout 60")
    crowd, chain = zx("abt")["tasks"][0]["children"]
    assert (crowd["count"], chain["children"][0]["function"]) == (2000, "chain")
