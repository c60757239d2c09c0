import os

from support.driver import pick

LOOP = """
    def double(n):
        return n * 2

    total = 0
    for i in range(10):

        # add it
        total += double(i)
    if total < 0:
        print("never")
    print(total)
"""


def test_before_a_launch_and_what_never_fired(zx):
    zx.write("loop.py", LOOP)
    zx.write("unused.py", "x = 1")
    first = zx("break loop.py:10")
    assert first == {
        "success": True,
        "id": 1,
        "file": "loop.py",
        "line": 10,
        "code": 'print("never")',
        "verified": False,
    }
    assert zx("b ./loop.py:10")["id"] == 1
    assert pick(zx("launch loop.py"), "exit_code", "unhit") == (0, [1])


def test_a_breakpoint_on_no_code_moves_down(zx):
    zx.write("loop.py", LOOP)
    assert "moved from line 6 to 8" in zx("launch loop.py -b 6")["note"]
    moved = zx("break 7 if i == 5")
    assert pick(moved, "line", "requested_line", "code") == (8, 7, "total += double(i)")
    zx("delete 1")
    assert pick(zx("continue"), "breakpoint", "locals") == (2, {"total": "20", "i": "5"})


def test_hits_conditions_and_temporaries(zx):
    zx.write("loop.py", LOOP)
    zx("break loop.py:8 --hit 3 if i % 2")
    zx("tbreak double if n == 1")
    assert pick(zx("launch loop.py"), "breakpoint", "line", "locals") == (2, 2, {"n": "1"})
    assert [zx("continue")["locals"]["i"] for _ in range(2)] == ["5", "7"]
    assert [pick(each, "id", "hits") for each in zx("breakpoints")["breakpoints"]] == [(1, 4)]
    assert zx("disable 1")["breakpoints"][0]["enabled"] is False
    assert zx("continue")["state"] == "exited"
    zx("enable 1")
    assert zx("run")["locals"]["i"] == "5"
    assert zx("clear 8")["deleted"] == [1]


def test_two_conditions_on_one_line(zx):
    zx.write("loop.py", LOOP)
    stops = [zx("launch loop.py -b '8 if i == 2' -b '8 if [] or i == 4'"), zx("continue")]
    assert [(stop["breakpoint"], stop["locals"]["i"]) for stop in stops] == [(1, "2"), (2, "4")]


def test_a_broken_condition_stops_and_says_why(zx):
    zx.write("loop.py", LOOP)
    assert "NameError: name 'j' is not defined" in zx("launch loop.py -b '8 if j > 1'")["note"]
    assert "not Python" in zx("break 2 if n = 1")["message"]


def test_log_points_write_and_do_not_disturb_a_step(zx):
    zx.write("loop.py", LOOP)
    zx("break loop.py:2 --log 'n={n} {{{nope}}}'")
    zx("tbreak loop.py:8")
    zx("launch loop.py")
    stepped = zx("next")
    assert pick(stepped, "reason", "line") == ("step", 5)
    assert stepped["output"] == "n=0 {<error: NameError: name 'nope' is not defined>}\n"
    assert pick(zx("step 2"), "reason", "line") == ("step", 2)
    assert zx("continue")["output"].splitlines()[-1] == "90"


def test_functions_by_any_end_of_their_name(zx):
    zx.write(
        "shop.py",
        """
        import asyncio
        class Cart:
            def add(self): return 1
        class Till:
            @staticmethod
            def other(): pass
            def add(self):
                return 2
        def each():
            yield 1
            yield 2
        async def fetch():
            await asyncio.sleep(0)
            return 3
        Cart().add(), Till().add(), list(each()), asyncio.run(fetch())
        """,
    )
    stops = [zx("launch shop.py -b shop.Till.add -b each -b fetch"), zx("continue"), zx("continue")]
    assert [pick(stop, "breakpoint", "line") for stop in stops] == [(1, 8), (2, 10), (3, 13)]
    assert "No function of that name" in zx("break Till.ad")["message"]
    assert "message" not in zx("break Till.other")
    assert zx("continue")["state"] == "exited"


def test_in_the_standard_library_and_in_packages(zx):
    zx.write(
        "use.py",
        """
        import json, os, queue, pyte
        json.loads('1')
        queue.Queue().qsize()
        os.path.join('a', 'b')
        pyte.Screen(1, 1)
        """,
    )
    listing = zx("list json/decoder.py --start 1 --count 1000 --max-bytes 100000")["lines"]
    zx(f"break json/decoder.py:{1 + next(n for n, text in enumerate(listing) if 'self.raw_decode(' in text)}")
    assert zx("launch use.py -b Queue.qsize")["file"].endswith("/json/decoder.py")
    assert zx("continue")["file"].endswith("/queue.py")
    assert zx("finish")["file"] == "use.py"
    zx("break posixpath.join")
    assert zx("continue")["function"] == "join"
    zx("delete --all")
    zx("break pyte.screens.Screen.reset")
    assert zx("continue")["file"].endswith("/pyte/screens.py")
    assert zx("list pyte/streams.py:1")["file"].endswith("/pyte/streams.py")


def test_naming_a_file(zx):
    for name in ("src/a/util.py", "src/b/util.py", "src/b/only.py"):
        zx.write(name, "x = 1\n")
    assert zx("break only.py:1")["file"] == "src/b/only.py"
    assert zx("break a/util.py:1")["file"] == "src/a/util.py"
    assert zx.fails("break util.py:1", "ambiguous")["candidates"] == ["src/a/util.py", "src/b/util.py"]
    assert zx.fails("break onyl.py:1", "not_found")["hint"] == "Did you mean only.py?"
    assert "ends at line 1" in zx.fails("break only.py:2", "not_found")["message"]
    for line in ("break only.py", "break only.py:0", "break 3", "delete"):
        zx.fails(line, "usage")
    zx.fails("delete 1 9", "not_found")
    assert len(zx("breakpoints")["breakpoints"]) == 2


def test_through_a_symbolic_link(zx):
    zx.write("real/loop.py", LOOP)
    os.symlink("real", "link")
    assert zx("launch link/loop.py -b real/loop.py:4")["line"] == 4
    zx("break link/loop.py:11")
    assert zx("continue")["breakpoint"] == 2


def test_while_the_program_runs(zx):
    zx.write("spin.py", "import time\nprint('go')\nwhile True:\n    time.sleep(0.001)\n")
    assert zx("launch spin.py --until-output go")["state"] == "running"
    zx.fails("next", "not_stopped")
    zx.fails("print 1", "not_stopped")
    assert zx("break spin.py:4")["verified"]
    assert zx("continue")["line"] == 4


def test_catching_and_the_builtin_breakpoint(zx):
    zx.write(
        "catch.py",
        "import os\nos.path.exists('none')\nbreakpoint()\ntry:\n    {}['k']\nexcept KeyError:\n    pass\n1 / 0\n",
    )
    assert pick(zx("launch catch.py"), "reason", "breakpoint", "line") == ("breakpoint", None, 3)
    assert zx("next")["line"] == 4
    assert {each["name"]: each["enabled"] for each in zx("catch raised")["filters"]} == {
        "raised": True,
        "uncaught": True,
        "userUnhandled": False,
    }
    zx.fails("catch thrown", "not_found")
    zx.fails("catch signal USR1", "unsupported")
    caught = zx("continue")
    assert (caught["exception"]["type"], caught["line"], caught.get("post_mortem")) == ("KeyError", 5, None)
    assert zx("next")["line"] == 6
    zx("catch none")
    assert zx("continue")["exit_code"] == 1


def test_editing_the_source_in_mid_run(zx):
    program = zx.write("loop.py", LOOP)
    zx("launch loop.py -b 8")
    program.write_text("print('short')\n")
    stepped = zx("next")
    assert stepped["code"] == "for i in range(10):"
    assert "edited" in stepped["note"]
    assert len(zx("list")["lines"]) == 11
    assert pick(zx("restart"), "state", "unbound") == ("exited", [1])
    assert zx("delete 1")["deleted"] == [1]
