import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.driver import pick
from support.processes import eventually, is_alive

from zxrepl.adapters.registry import without_interpreter

SELF_PORTRAIT = """
    import json, os, sys
    main = sys.modules["__main__"]
    print(json.dumps({
        "argv": sys.argv, "path": sys.path, "name": __name__, "file": __file__, "env": dict(os.environ),
        "globals": sorted(vars(main)), "is_main": vars(main) is globals(), "package": __package__,
        "cwd": os.getcwd(), "executable": sys.executable, "original": getattr(sys, "orig_argv", [])[1:],
    }))
"""
AWKWARD = ["", "two words", "it's", '"', "*", "$HOME", "--json", "é"]


def whole_output(zx):
    return zx("output --max-bytes 1000000")["output"]


@pytest.mark.parametrize("how", [["a dir/show.py"], ["-m", "package.show"], ["-m", "package"], ["package"]])
def test_the_program_sees_what_it_would_without_us(zx, python, how):
    for name in ("a dir/show.py", "package/show.py", "package/__main__.py"):
        zx.write(name, SELF_PORTRAIT)
    zx.write("package/__init__.py", "")
    plain = subprocess.run([python, *how, *AWKWARD], capture_output=True, env=dict(os.environ))
    target = {"module": how[1]} if how[0] == "-m" else {"program": how[0]}
    assert zx(json.dumps({"command": "launch", **target, "args": AWKWARD}))["exit_code"] == 0
    assert json.loads(whole_output(zx)) == json.loads(plain.stdout)


def test_an_interpreter_may_be_named_as_in_a_shell(zx):
    zx.write("show.py", "import sys\nprint(sys.executable, *sys.argv[1:])")
    for how in ("show.py", "-m show"):
        reply = zx(f"launch --replace {sys.executable} {how} x")
        assert pick(reply, "exit_code", "output") == (0, f"{sys.executable} x\n")
    assert "in place of PROGRAM" in zx.fails("launch show.py -m show", "usage")["message"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("node app.js x", {"program": "app.js", "args": ["x"]}),
        ("/opt/bin/node app.js", {"adapter": "node"}),
        ("node --test", {"adapter": "node"}),
        ("./node 5", {}),
        ("python3 data.txt", {}),
        ("./tool app.py", {}),
    ],
)
def test_what_is_taken_for_an_interpreter(typed, meant):
    program, *args = typed.split()
    given = {"program": program, "args": args}
    assert without_interpreter(given) == given | meant
    assert without_interpreter(given | {"adapter": "gdb"}) == given | {"adapter": "gdb"}


def test_children_see_what_they_would_too(zx, python):
    zx.write("show.py", SELF_PORTRAIT)
    zx.write(
        "parent.py",
        """
        import subprocess, sys
        code = "import sys; print([sys.argv, sys.path, sorted(globals())])"
        for how in (["show.py"], ["-m", "show"], ["-c", code], ["-I", "-c", code]):
            subprocess.run([sys.executable, *how, "x"], check=True)
        """,
    )
    plain = subprocess.run([python, "parent.py"], capture_output=True, env=dict(os.environ))
    zx("launch parent.py --timeout 60")
    assert whole_output(zx) == plain.stdout.decode()


def test_each_launch_has_its_callers_context(zx, monkeypatch):
    monkeypatch.setenv("ZXREPL_MARKER", "first")
    zx("status")
    monkeypatch.delenv("ZXREPL_MARKER")
    monkeypatch.delenv("VIRTUAL_ENV")
    script = zx.write("project/where.py", "import os, sys\nprint(sys.prefix, os.getcwd(), os.getenv('ZXREPL_MARKER'))")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "project/.venv"], check=True)
    monkeypatch.chdir(script.parent)
    assert zx("launch where.py")["output"] == f"{script.parent}/.venv {script.parent} None\n"
    reply = zx(f"launch where.py --python {sys.executable} --cwd .. --env ZXREPL_MARKER=a=b")
    assert reply["output"] == f"{sys.prefix} {zx.directory} a=b\n"


def test_the_programs_own_modules_win_over_those_the_debugger_imported(zx):
    zx.write("queue.py", "MINE = True")
    zx.write("main.py", "import queue, http.server, xmlrpc.client\nprint(queue.MINE, http.server.__version__ > '')")
    assert zx("launch main.py")["output"] == "True True\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("import sys; sys.exit(3)", {"exit_code": 3}),
        ("import os; os._exit(7)", {"exit_code": 7}),
        ("raise SystemExit('bye')", {"exit_code": 1, "output": "bye\n"}),
        ("import os; os.kill(os.getpid(), 15)", {"signal": "SIGTERM"}),
        ("import ctypes; ctypes.string_at(0)", {"signal": "SIGSEGV"}),
    ],
)
def test_how_it_ended(zx, body, expected):
    zx.write("end.py", body)
    assert zx("launch end.py") == {"success": True, "state": "exited", **expected}


def test_an_uncaught_exception_stops_in_the_users_frame(zx, python):
    zx.write("crash.py", "import json\ndef load(text):\n    return json.loads(text)\nload('{')\n")
    stop = zx("launch crash.py")
    assert pick(stop, "reason", "function", "line", "frame", "post_mortem") == ("exception", "load", 3, 3, True)
    assert pick(stop["exception"], "type", "function") == ("JSONDecodeError", "raw_decode")
    assert stop["locals"] == {"text": "'{'"}
    assert zx.value("__exception__.pos") == "1"
    assert zx.another("other")("status")["exception"] == stop["exception"]
    ended = zx("next")
    plain = subprocess.run([python, "crash.py"], capture_output=True, text=True)
    assert (ended["exit_code"], ended["output"]) == (1, plain.stderr)


def test_an_exception_group_stops_where_its_first_member_was_raised(zx):
    zx.write(
        "tasks.py",
        """
        import asyncio
        async def fetch(page):
            raise KeyError(page)
        async def section(pages):
            async with asyncio.TaskGroup() as group:
                for page in pages:
                    group.create_task(fetch(page))
        async def main():
            async with asyncio.TaskGroup() as group:
                group.create_task(section([7, 8]))
        asyncio.run(main())
        """,
    )
    stop = zx("launch tasks.py")
    assert stop["exception"] == {"type": "KeyError", "message": "7", "function": "fetch"}
    assert pick(stop, "function", "line", "locals") == ("fetch", 3, {"page": "7"})
    assert stop["callers"] == ["section tasks.py:5", "main tasks.py:9", "<module> tasks.py:11"]
    assert "the first of 2 exceptions in the ExceptionGroup" in stop["note"]
    assert zx.value("__exception__.exceptions[0].exceptions[1]") == "KeyError(8)"
    assert zx("continue")["exit_code"] == 1


def test_a_breakpoint_after_the_module_is_the_modules_and_the_reply_says_so(zx):
    zx.write("echo.py", "import sys\nprint(sys.argv[1:])\n")
    ended = zx("launch -m echo -b echo.py:2")
    assert ended["output"] == "['-b', 'echo.py:2']\n"
    assert "put `-b echo.py:2` before `-m`" in ended["note"]
    assert "note" not in zx("launch -m echo -b localhost:8000")
    assert zx.fails("break 2", "usage")["hint"] == "Write FILE:LINE."


def test_endless_recursion_is_the_programs_own(zx):
    zx.write("down.py", "def down(n):\n    return down(n + 1)\ndown(0)\n")
    stop = zx("launch down.py")
    assert (stop["exception"]["type"], stop["line"]) == ("RecursionError", 2)
    assert "pydevd" not in zx("continue")["output"]


def test_no_other_user_can_reach_the_program(orders):
    state = orders("status")
    program, daemon = psutil.Process(state["processes"][0]["pid"]), psutil.Process(state["daemon_pid"])
    assert program.net_connections("inet") == daemon.net_connections("inet") == []
    [way_in] = Path(state["socket"]).parent.glob("*.d/*/py")
    assert way_in.parent.stat().st_mode & 0o077 == 0


def test_a_launch_that_fails_leaves_the_session_as_it_was(orders):
    orders.write("broken.py", "x = (1,\n")
    before = orders("status")
    assert "SyntaxError" in orders.fails("launch broken.py --replace -b broken.py:1", "launch_failed")["message"]
    assert "No module named nope" in orders.fails("launch --replace -m nope", "launch_failed")["message"]
    assert orders.fails("launch order.py --replace", "not_found")["hint"] == "Did you mean orders.py?"
    orders.fails("launch orders.py --replace -b orders.py:999", "not_found")
    orders.fails("launch orders.py --replace --python ./none", "not_found")
    orders.fails("launch orders.py --replace --stdin none", "not_found")
    orders.fails("launch orders.py --replace --adapter debugp", "not_found")
    orders.fails("launch orders.py", "busy")
    orders.fails("run", "busy")
    assert orders("status") == before
    assert len(orders("breakpoints")["breakpoints"]) == 1


def test_run_restart_and_kill(zx):
    assert zx("kill") == {"success": True, "state": "idle"}
    zx.fails("run", "no_program")
    program = zx.write("count.py", "n = 1\nprint(n)\n")
    assert pick(zx("launch count.py --stop-on-entry -b 2"), "reason", "line") == ("entry", 1)
    assert pick(zx("run"), "reason", "locals") == ("breakpoint", {"n": "1"})
    first = zx("status")["processes"][0]["pid"]
    program.write_text("n = 2\nprint(n)\n")
    assert zx("restart")["reason"] == "entry"
    assert not is_alive(first)
    assert pick(zx("kill"), "state", "signal") == ("exited", "SIGKILL")
    assert pick(zx("run"), "thread", "locals") == (1, {"n": "2"})


def test_input(zx):
    zx.write("ask.py", "import sys\nprint('Hello', input('Name? '))\nprint(len(input()), repr(sys.stdin.read()))\n")
    assert pick(zx("launch ask.py --until-output 'Name\\?'"), "state", "output") == ("running", "Name? ")
    zx("input Ada 'the' -x")
    zx("input " + "x" * 10_000)
    zx("input --eof last")
    assert zx("wait")["output"] == "Hello Ada 'the' -x\n10000 'last\\n'\n"
    zx.write("lines", "Bo\nxyz\nrest")
    assert zx("launch ask.py --stdin lines")["output"] == "Name? Hello Bo\n3 'rest'\n"


def test_pipes_in_place_of_a_terminal(zx):
    zx.write("cat.py", "import sys\nprint(sys.stdin.isatty(), sys.stdout.isatty(), sys.stdin.read())")
    zx("launch cat.py --no-tty --timeout 0")
    zx("input --eof hi")
    assert zx("wait")["output"] == "False False hi\n\n"


def test_a_detached_program_outlives_the_session(zx):
    zx.write(
        "later.py",
        """
        import os, subprocess, sys, time
        while not os.path.exists("go"):
            time.sleep(0.01)
        print("x" * 100_000)
        subprocess.run([sys.executable, "-c", "open('done', 'w')"])
        """,
    )
    zx("launch later.py -b 3 -b 5")
    state = zx("status")
    assert zx("detach")["state"] == "idle"
    zx("shutdown")
    eventually(lambda: not is_alive(state["daemon_pid"]))
    zx.write("go", "")
    eventually((zx.directory / "done").exists)


def test_a_debugpy_without_the_private_names_is_driven_the_public_way(zx):
    zx.write("site/sitecustomize.py", "import sys\nsys.modules['_zxrepl.pydevd_names'] = None")
    zx.copy("orders.py")
    stop = zx("launch orders.py -b 26 --env PYTHONPATH=site")
    assert pick(stop, "line", "callers") == (26, ["main orders.py:35", "<module> orders.py:40"])
    assert "public way" in stop["note"]
    assert zx("next")["changed"] == {"tax": "13.4"}
    assert zx.value("items[0].qty") == "10"
    zx("set subtotal = None")
    assert zx("continue")["exception"]["type"] == "TypeError"
    assert zx("continue")["exit_code"] == 1


def test_gevent_support_takes_the_public_way(zx):
    zx.copy("orders.py")
    report = zx("launch orders.py --env GEVENT_SUPPORT=True -b 26 --timeout 60")
    assert (report["line"], report["locals"]["subtotal"]) == (26, "67.0")
    assert "public way" in report["note"]
