import json

import pytest
from support.driver import pick


def test_selection_is_per_client_and_lasts_one_stop(orders):
    person = orders.another("person")
    assert pick(person("up"), "frame", "function", "line") == (1, "main", 35)
    assert orders.value("customer") == "'ACME'"
    person.fails("print customer", "evaluation")
    assert list(person("locals")["locals"]) == ["rules", "items"]
    assert person("context")["frame"] == 1
    assert person("frame 0 print customer")["value"] == person("print --frame 0 customer")["value"] == "'ACME'"
    assert person("up 9")["frame"] == 2
    for line in ("up", "frame 3", "thread 2", "stack 2", "process 2", "p --thread 9 1"):
        person.fails(line, "not_found")
    orders("next")
    assert person("frame")["frame"] == 0


def test_print_set_and_exec(orders):
    assert orders("p -subtotal") == {"success": True, "value": "-67.0", "type": "float"}
    assert orders.value("[i.qty * subtotal for i in items]") == "[670.0, 2680.0, 134.0]"
    assert orders.fails("p subtotl", "evaluation")["message"].startswith("NameError")
    assert orders.fails("p subtotal = 1", "evaluation")["message"].startswith("SyntaxError")
    orders.fails("p exit()", "evaluation")
    assert orders("set rules['tax'] = 0.5")["value"] == "0.5"
    orders("set --frame 1 items = []")
    assert orders("p --frame 1 items")["value"] == "[]"
    assert orders("exec subtotal = 10; print('set')") == {"success": True, "output": "set\n"}
    assert orders("exec def twice(n):\n    return n * 2\ntwice(4)")["value"] == "8"
    assert orders.value("line_total(items[0], rules)") == "25.0"
    assert orders("continue")["output"].startswith("ACME: 15.00\n")


def test_children_and_stale_refs(orders):
    tree = orders("print --depth 2 items")
    assert [pick(each, "name", "value") for each in tree["children"][1]["children"]] == [
        ("sku", "'nut'"),
        ("qty", "40"),
        ("price", "0.5"),
    ]
    local, _ = orders("scopes")["scopes"]
    assert orders(f"variables {local['ref']} --count 1")["variables"] == [
        {"name": "customer", "value": "'ACME'", "type": "str"}
    ]
    orders.fails("variables 9999", "not_found")
    orders("next")
    orders.fails(f"variables {tree['ref']}", "stale_ref")


def test_listings(orders):
    listed = orders("list")
    assert pick(listed, "file", "start", "line", "breakpoints") == ("orders.py", 21, 26, [26])
    assert listed["lines"][5] == '    tax = round(subtotal * rules["tax"], 2)'
    whole = orders("ll")
    assert (whole["start"], len(whole["lines"])) == (20, 10)
    assert orders("list line_total --count 1")["lines"] == ["def line_total(item, rules):"]
    assert orders("list orders.py --start 40")["lines"] == ["    main()"]
    orders.fails("list nothing", "not_found")


@pytest.mark.parametrize(
    "source",
    [
        "# coding: latin-1\nx = 1\n\x0c\nname = 'é'\n".encode("latin-1"),
        "\ufeff# \u2028 \x0b\r\nx = 1\r\n\r\nname = 'é'\r\n".encode(),
    ],
)
def test_source_as_people_save_it(zx, source):
    (zx.directory / "odd.py").write_bytes(source)
    assert pick(zx("launch odd.py -b 4"), "line", "code") == (4, "name = 'é'")


@pytest.fixture
def monsters(zx):
    zx.write(
        "monsters.py",
        """
        import sys, threading, time
        sys.setrecursionlimit(10_000)
        class Shy:
            def __repr__(self): raise ValueError
        class Trap:
            def __init__(self): self.kept = 1
            @property
            def stuck(self): threading.Event().wait()
        def dive(depth):
            if depth:
                return dive(depth - 1)
            text, numbers, table = "é" * 5_000_000 + "end", list(range(1_000_000)), dict.fromkeys(range(600_000))
            cycle, shy, trap = [], Shy(), Trap()
            cycle.append(cycle)
            return 0
        dive(5000)
        """,
    )
    return zx, zx("launch monsters.py -b 15 --timeout 60")


def test_huge_values_are_cut_and_can_be_fetched(monsters):
    zx, stop = monsters
    assert stop["locals"]["cycle"] == "[[...]]"
    assert stop["locals"]["numbers"].endswith("… (1000000 items)")
    assert stop["locals"]["shy"] == "<Shy: its repr raised ValueError>"
    assert zx(stop["more"])["locals"].keys() == stop["locals"].keys()
    for name, item in (("numbers", "500000"), ("table", "None")):
        page = zx(f"variables {zx(f'p {name}')['ref']} --start 500000 --count 2")
        assert pick(page["variables"][0], "name", "value") == ("500000", item)
        assert zx(page["more"])["variables"][0]["name"] == "500002"
    cut = zx("p text")
    rest = zx(cut["more"])
    assert (rest["start"], rest["total"]) == (len(cut["value"]) - 1, 5_000_005)
    assert zx(f"value {cut['more'].split()[1]} --start 5000000")["text"] == "éend'"
    assert [each["name"] for each in zx("p --depth 3 trap")["children"]] == ["kept"]
    assert zx("p --depth 500 cycle")["truncated"]
    stack = zx("stack --levels 0")
    assert stack["total"] == 5002
    assert zx(stack["more"])["frames"][0]["index"] == len(stack["frames"])
    assert zx("frame 5001")["function"] == "<module>"
    for line in ("context", "locals", "stack", "status", "p text", "p --depth 2 table", "ll", "events", "p text + 1"):
        zx.send(line.replace(" ", " --max-bytes 256 ", 1) if " " in line else f"{line} --max-bytes 256")


def test_any_cut_reply_can_be_read_whole(orders):
    for line in range(13, 18):
        orders(f"break {line}")
    whole, cut = orders("breakpoints"), orders("breakpoints --max-bytes 256")
    assert json.loads(orders(cut["more"])["text"]) == whole


def test_code_that_never_returns_does_not_end_the_session(zx):
    zx.write(
        "stuck.py",
        """
        import re, threading, time
        class Endless:
            def __repr__(self):
                while True: pass
        def main():
            before, endless, after = 1, [Endless(), Endless()], 2
            return before
        main()
        class Locked:
            lock = threading.Lock()
            def __repr__(self):
                with self.lock: return "free"
            def work(self, n):
                with self.lock:
                    return n
        worker = threading.Thread(target=Locked().work, args=(1,))
        worker.start(), worker.join()
        """,
    )
    stop = zx("launch stuck.py -b 7 -b 15")
    slow = "<Endless: its repr takes too long>"
    assert stop["locals"] == {"before": "1", "endless": f"[{slow}, {slow}]", "after": "2"}
    for expression in ("time.sleep(1000)", "threading.Event().wait()", "endless", "re.match('(a*)*b', 'a' * 99)"):
        zx.fails(f"print --timeout 0.2 {expression}", "timeout")
        assert zx.value("before + after") == "3"
    assert zx("continue")["locals"] == {"self": "<Locked: its repr takes too long>", "n": "1"}
    assert zx("continue")["exit_code"] == 0


def test_an_object_without_a_repr_shows_what_it_holds(zx):
    zx.write(
        "plain.py",
        """
        import collections
        class Node:
            def __init__(self, name, parent):
                self.name, self.parent = name, parent
        class Slotted:
            __slots__ = ("size",)
        class Rows(list): pass
        leaf = Node("leaf", Node("root", None))
        slotted, rows, huge, queue = Slotted(), Rows([1]), 1 << 20_000, collections.deque(range(10**6))
        slotted.size = 1
        leaf.name = "twig"
        pass
        """,
    )
    shown = zx("launch plain.py -b 11")["locals"]
    assert pick(shown, "leaf", "slotted", "rows") == ("Node(name='leaf', parent=Node(...))", "Slotted(size=1)", "[1]")
    assert shown["huge"].startswith("0x1000")
    assert shown["queue"].startswith("deque([0, 1, 2")
    assert zx("next")["changed"] == {"leaf": "Node(name='twig', parent=Node(...))"}


def test_output_is_plain_text_and_can_be_read_again(zx):
    zx.write(
        "noisy.py",
        r"""
        import os
        for n in range(3000):
            print("line", n)
        os.write(2, b"\x1b[31mred\x1b[0m \xff\r\nbar\rdone\x1b]0;title\x07\n")
        """,
    )
    report = zx("launch noisy.py")
    assert report["output"].endswith("line 2999\nred \\xff\nbar\ndone\n")
    assert report["output"].startswith("line ")
    pages = [zx(report["more"])]
    while "more" in pages[-1]:
        pages.append(zx(pages[-1]["more"]))
    text = "".join(page["output"] for page in pages)
    assert text[report["output_dropped"] :] == report["output"]
    assert text.startswith("".join(f"line {n}\n" for n in range(3000)))
    assert "output" not in zx("wait")
    assert zx.another("late")("wait")["output"] == report["output"]


def test_a_flood_with_nobody_listening(zx):
    zx.write("flood.py", "for _ in range(20_000):\n    print('x' * 999)\nprint('end')")
    zx.another("launcher")("launch flood.py --timeout 0")
    report = zx("wait --timeout 60")
    assert report["output_dropped"] + len(report["output"]) == 20_000_004
    assert zx("output")["output_dropped"] > 15_000_000


def test_what_debugpy_cannot_do(orders):
    for line in ("watch subtotal", "registers", "memory 0x10", "disassemble", "stepi", "raw help", "dap stepBack {}"):
        orders.fails(line, "unsupported")
    orders.fails("dap nonsense", "adapter")
    assert orders("dap threads")["body"]["threads"][0]["name"] == "MainThread"
    assert "dataclasses" in [each["name"] for each in orders("modules --max-bytes 100000")["modules"]]
    orders('dap next {"threadId": 1}')
    assert orders("wait")["line"] == 27
