"""A reply never passes off a part as the whole, and a refused command changes nothing."""

from concurrent.futures import ThreadPoolExecutor

from support.driver import pick
from support.processes import eventually


def test_a_refused_run_to_a_place_leaves_no_breakpoint(zx):
    zx.copy("orders.py")
    zx("launch orders.py --stop-on-entry")
    zx.fails("until --thread 99 orders.py:26", "not_found")
    zx.fails("trace --process 9 --hits 1 orders.py:26 tax", "not_found")
    assert zx("continue")["state"] == "exited"


def test_following_more_reaches_every_local(zx):
    zx.write("many.py", "globals().update((f'v{n}', n) for n in range(1500))\npass\n")
    zx("launch many.py -b many.py:2")
    names, line = [], "locals"
    while line:
        reply = zx(line)
        names += reply.get("locals") or [each["name"] for each in reply["variables"]]
        line = reply.get("more")
    assert names == [f"v{n}" for n in range(1500)]


def test_a_value_too_long_to_compare_or_to_have_been_kept(zx):
    zx.write("long.py", "xs = list(range(1000))\nxs[900] = -1\npass\n")
    zx("launch long.py -b long.py:2")
    assert pick(zx("next"), "changed", "unchecked") == ({}, ["xs"])
    zx("back")
    zx.fails(zx("print xs")["more"], "not_captured")


def test_following_more_passes_an_item_that_is_too_large(zx):
    zx.write("wide.py", "wide = {str(n) * 100: n for n in range(8)}\npass\n")
    zx("launch wide.py -b wide.py:2")
    text, line = "", f"variables {zx('print wide')['ref']}"
    while line:
        reply = zx(f"{line} --max-bytes 256")
        text += reply.get("text", "")
        text += "".join(each["name"] for each in reply.get("variables", []))
        line = reply.get("more")
    assert all(str(n) * 100 in text for n in range(8))


def test_a_report_that_is_cut_twice_shows_both_cuts(zx):
    zx.write("both.py", "globals().update((f'v{n}', n) for n in range(40))\nprint('x' * 5000)\npass\n")
    stop = zx("launch both.py -b both.py:3")
    assert (len(stop["locals"]), stop["omitted"], stop["output_dropped"] > 0) == (30, 10, True)


def test_a_breakpoint_that_moves_says_so_once(zx):
    zx.write("edited.py", "a = 1\nb = 2\nc = 3\n")
    zx("launch edited.py -b edited.py:2")
    zx.write("edited.py", "a = 1\n# gone\nc = 3\n")
    assert zx("restart")["note"] == "Breakpoint 1 moved from line 2 to 3."
    assert "note" not in zx("restart")
    assert zx("break edited.py:3")["id"] == 1


def test_one_clients_timeout_is_not_anothers(zx):
    zx.write("count.py", "n = 0\nwhile True:\n    n += 1\n")
    zx("launch count.py --stop-on-entry")
    zx.fails("print --timeout 0 1", "usage")
    with ThreadPoolExecutor() as threads:
        stepping = threads.submit(zx.another("stepper").send, "next --timeout inf --until n < 0")
        eventually(lambda: zx("get-state")["state"] == "running")
        assert zx("wait --timeout 0.05")["state"] == "running"
        zx("shutdown")
        assert "shut down" in stepping.result()["message"]


def test_of_many_locals_a_report_keeps_those_on_its_line(zx):
    zx.write("many.py", "globals().update((f'v{n}', n) for n in range(99))\ndef f(): pass\nf(), v77\n")
    assert next(iter(zx("launch many.py -b many.py:3 -b f")["locals"])) == "v77"
    zx("continue")
    assert pick(zx("breakpoints")["breakpoints"][1], "function", "file", "line") == ("f", "many.py", 2)
