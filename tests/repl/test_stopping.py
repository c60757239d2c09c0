"""What the prompt shows of a stopped program."""

import os
import shutil
import subprocess

from support.processes import need
from support.terminal import F5, F10, F11, PROMPT

from zxrepl.adapters.native.lldb import Lldb
from zxrepl.config import AdapterConfig


def test_a_stop_and_what_is_asked_there(zx, prompt):
    zx.copy("orders.py")
    repl = prompt("orders.py", "-b", "orders.py:26")
    assert repl.lines[0].startswith("● Entry in <module> at orders.py:1 ─")
    assert repl("", F5).split("\n") == [
        "zx› continue",
        "● Breakpoint 1 in invoice at orders.py:26 ────────────────────────────── stop 2",
        "   23      for item in items:",
        "   24          lines[item.sku] = line_total(item, rules)",
        "   25          subtotal += lines[item.sku]",
        '●▶ 26      tax = round(subtotal * rules["tax"], 2)',
        "   27      total = subtotal + tax",
        '   28      print(f"{customer}: {total:.2f}")',
        "   29      return total",
        "",
        "   customer  'ACME'",
        "   items     [Item(sku='bolt', qty=10, price=2.5), Item(sku='nut', qty=40, pric…",
        "   rules     {'bulk': 0.1, 'min_qty': 10, 'tax': 0.2}",
        "   subtotal  67.0",
        "   lines     {'bolt': 25.0, 'nut': 18.0, 'gear': 24.0}",
        "   item      Item(sku='gear', qty=2, price=12.0)",
        "  from main orders.py:35 ← <module> orders.py:40",
    ]
    assert " ".join(repl.bar.split()) == "stopped thread 1 · frame 0 · invoice orders.py:26 session default"
    assert (repl.cell("for item").fg, repl.cell("'ACME'").fg) == ("magenta", "green")

    repl("display subtotal * 2")
    assert " * tax           13.4\n = subtotal * 2  134.0" in repl("", F10)
    assert (repl.cell("* tax").bold, repl.cell("customer  ").bold) == (True, False)
    assert "at orders.py:28" in repl("")
    assert "└ 2  Item(sku='gear', qty=2, price=12.0)  Item" in repl("p items")
    assert repl("") == PROMPT, "Enter repeats nothing but steps"

    assert "● Frame 1 in main at orders.py:35" in repl("up")
    assert "frame 1 · main orders.py:35" in repl.bar
    assert "   0  invoice   orders.py:28\n▶  1  main      orders.py:35" in repl("bt")
    assert repl("frame 0 print customer").endswith("'ACME'  str")
    assert repl("list 3 --count 5").endswith("    5  @dataclass")
    assert "\n    6  class Item:" in repl("")
    assert "ACME: 80.40\n● Step in invoice at orders.py:29" in repl("frame 0 next")
    assert "● Step in main at orders.py:35" in repl("", F11)
    assert repl("c").endswith("WRONG, expected 77.40\n■ Exited with status 0")
    assert "exited  orders.py · status 0" in repl.bar


def test_a_wide_sticky_view_with_no_colour(zx, prompt, configure):
    configure('theme = "dark"\ncontext_lines = 1\n')
    zx.copy("orders.py")
    zx("launch orders.py -b orders.py:26")
    repl = prompt(columns=200, rows=30, env={"NO_COLOR": "1"})
    assert repl.lines[2].split()[-3:] == ["│", "customer", "'ACME'"]
    assert "   24" not in repl.fresh
    for line, number in (("sticky", 26), ("next 2", 28), ("next", 29)):
        repl.enter(line)
        repl.until(lambda: f"orders.py:{number}" in repl.screen.row(0) and repl.cursor_line == PROMPT)  # noqa: B023
        assert repl.screen.row(1).startswith("   20  def invoice("), "the whole function, in the same place"
    assert "  │ ACME: 80.40" in repl.lines
    cells = [cell for row in repl.screen.buffer.values() for cell in row.values()]
    assert {(cell.fg, cell.bg) for cell in cells} == {("default", "default")}


def test_a_sticky_view_fits_a_small_terminal(zx, prompt):
    zx.write("chatty.py", "def chat(a, b, c, d, e):\n" + "    print(a)\n" * 20 + "chat(1, 2, 3, 4, 5)\n")
    repl = prompt("chatty.py", "-b", "12", columns=50, rows=12)
    for line, number in (("sticky", 1), ("c", 12), ("n", 13)):
        repl.enter(line)
        repl.until(lambda: f"chatty.py:{number}" in repl.screen.row(0) and repl.cursor_line == PROMPT)  # noqa: B023
    assert any("13" in row and "print(a)" in row for row in repl.lines)


def test_a_deep_stack_and_a_crowded_frame(zx, prompt):
    crowd = "; ".join(f"v{number:02} = {number}" for number in range(50))
    zx.write(
        "deep.py",
        f"""
        def deep(depth):
            if depth:
                return deep(depth - 1)
            big = list(range(9999)); {crowd}
            big[9000] = 0
            return big
        deep(60)
        """,
    )
    repl = prompt("deep.py", "-b", "5")
    assert repl("c").endswith("… and 42 more: `locals`\n  from deep deep.py:3 ×5")
    shown = repl("n")
    assert " ? big " in shown
    assert "… and 42 more" in shown
    assert "   1  deep ×60  deep.py:3\n  61  <module>  deep.py:7" in repl("bt")
    assert "The last reply was not cut short." in repl("more")
    assert "`more` has the rest" in repl("bt 2")
    assert repl("more").startswith("zx› more\n   2  deep")
    assert repl("more").startswith("zx› more\n   4  deep")


def test_data_is_never_markup_and_commands_always_win(zx, prompt):
    zx.write(
        "[red]odd.py",
        r"""
        class Loud:
            def __repr__(self): return "\x1b[2J[/tmp]\x07"
        c, n, loud, wide = 1, 2, Loud(), "日本語" * 30
        print("[i]out[/]\x08")
        raise ValueError("[/bold] \x1b]0;title\x07")
        """,
    )
    repl = prompt("[red]odd.py", "-b", "4")
    shown = repl("c")
    assert "at [red]odd.py:4" in shown
    assert r"loud  \x1b[2J[/tmp]\x07" in shown
    assert any(line.endswith("…") and "日本語" in line for line in shown.split("\n")), "cut by cells, not wrapped"
    assert "`set c = 1`" in repl("c = 1")
    assert "use `print list(x)`" in repl("list(x)")
    assert repl("p c + n").endswith("3  int")
    shown = repl("n ")
    assert r"[i]out[/]\x08" in shown
    assert r"ValueError: [/bold] \x1b]0;title\x07" in repl("c")
    assert b"\x07" not in repl.written
    assert b"\x1b[2J" not in repl.written


def test_the_machine_level_in_c(zx, prompt):
    compiler = need(shutil.which("cc"), "apt-get install gcc")
    need(Lldb.find(dict(os.environ), AdapterConfig()), Lldb.install)
    zx.write(
        "point.c",
        """
        struct point { int x, y; };
        static int area(struct point *p) {
            return p->x * p->y;
        }
        int main(void) {
            char word[16] = "debugger";
            struct point corner = {3, 4};
            return area(&corner) - 12 + word[15];
        }
        """,
    )
    subprocess.run([compiler, "-g", "-o", "point", "point.c"], check=True)
    repl = prompt("./point", "--adapter", "lldb")
    repl.press("break ar\t")
    repl.see_at_cursor("zx› break area")
    repl("")
    assert "●▶  3      return p->x * p->y;" in repl("c")
    assert "├ x  3  int\n└ y  4  int" in repl("p p")
    assert " ▶ 0x" in repl("stepi")
    repl("up")
    assert repl("x &word 16").endswith("64 65 62 75 67 67 65 72  00 00 00 00 00 00 00 00  debugger........")


def test_looking_back_and_replaying(zx, prompt):
    zx.copy("orders.py")
    repl = prompt("--capture", "orders.py", "-b", "25")
    for line in ("c", "c", "c"):
        repl(line)
    assert "capturing" in repl.bar
    assert repl("history subtotal").endswith("3  invoice   orders.py:25  * 25.0\n4  invoice   orders.py:25  * 43.0")
    assert "◀ Stop 3, breakpoint 1 in invoice at orders.py:25" in repl("back")
    assert repl.bar.startswith(" past  stop 3")
    assert "bug.zxr" in repl("reproducer generate bug.zxr")
    repl.enter("quit")
    assert repl.exit_status() == 0

    (zx.directory / "orders.py").unlink()
    repl = prompt("--replay", "bug.zxr")
    assert repl.bar.startswith(" replaying bug.zxr  stop 1")
    assert " ▶ 25          subtotal += lines[item.sku]" in repl("continue")
    assert "not files on this disk" in repl("edit")
