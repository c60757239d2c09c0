"""Completion, history, editing, and the prompt's own commands."""

import stat

from support.terminal import CTRL_C, CTRL_R, ESCAPE, PROMPT, RIGHT, UP


def test_completion_knows_the_context(orders, prompt):
    orders.write("lib/my helpers.py", "def shipping_cost(): pass\n")
    repl = prompt()
    for typed, completed in {
        "unti": "until",
        "reproducer gen": "reproducer generate",
        "help reproducer gen": "help reproducer generate",
        "catch signal sigse": "catch signal SIGSEGV",
        "launch --stop": "launch --stop-on-entry",
        "launch lib/m": r"launch lib/my\ helpers.py",
        "break line_": "break line_total",
        "break shipp": "break shipping_cost",
        "break ord": "break orders.py:",
        "break 14 if subt": "break 14 if subtotal",
        "delete ": "delete 1",
        "thread ": "thread 1",
        "p 1 + cust": "p 1 + customer",
        "p items[0].pr": "p items[0].price",
        'p rules["mi': 'p rules["min_qty"]',
        "frame 0 p item.s": "frame 0 p item.sku",
    }.items():
        repl.press(f"{typed}\t")
        repl.see_at_cursor(f"{PROMPT} {completed}")
        repl.press(CTRL_C)
        repl.ready()
    repl.press("dis\t")
    repl.see("Switch breakpoints off")
    repl.press(f"{CTRL_C}p item.\t")
    repl.until(lambda: any(line.split() == ["price", "12.0"] for line in repl.lines))
    repl.press(f"{CTRL_C}print 'text'")
    repl.see_at_cursor(f"{PROMPT} print 'text'")
    assert (repl.cell("print 'text'").bold, repl.cell("'text'").fg) == (True, "green")


def test_history_is_private_and_outlives_the_prompt(zx, prompt, configure, tmp_path):
    first = prompt()
    for line in ("help until", "breakpoints", " help kill"):
        first(line)
    first.enter("quit")
    assert first.exit_status() == 0
    history = tmp_path / "state" / "zxrepl" / "history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert history.read_text() == '"help until"\n"breakpoints"\n"quit"\n'

    configure('keys = "vi"\n[aliases]\nbs = "breakpoints"\n')
    second = prompt()
    second.press("he")
    second.see_at_cursor(f"{PROMPT} help until")
    assert second.cell("lp until").italics, "only suggested"
    assert "until [OPTION...] LOC" in second(RIGHT)
    second.press(f"{CTRL_R}points")
    second.see_at_cursor("search: points")
    assert f"{PROMPT} breakpoints" in second.lines
    second.press("\r")
    second.see("There are no breakpoints")
    second.ready()
    second.press(UP)
    second.see_at_cursor(f"{PROMPT} breakpoints")
    second.press(f"{CTRL_C}xbs{ESCAPE}")
    second.until(lambda: " vi " in second.bar)
    assert "There are no breakpoints" in second("0x")


def test_what_exec_prints_comes_before_the_next_prompt(orders, prompt):
    repl = prompt()
    for _ in range(20):
        assert repl("exec for n in range(50): print(n, 'é')").endswith("48 é\n49 é")


def test_several_lines_and_the_prompts_own_commands(orders, prompt, configure):
    configure('[aliases]\nsave = "stack"\n')  # An alias never replaces a command.
    editor = orders.write("editor", '#!/bin/sh\nprintf "editing %s? " "$*"; read answer; echo "got $answer"\n')
    editor.chmod(0o755)
    repl = prompt(env={"VISUAL": str(editor)}, columns=140)
    assert repl("exec for each in items:\rif each.qty > 5:\rprint(each.sku)\r").split("\n") == [
        "zx› exec for each in items:",
        "  ·     if each.qty > 5:",
        "  ·         print(each.sku)",
        "bolt",
        "nut",
    ]
    repl.enter("\x1b[200~p 40 + 2\n\np 'pasted'\n\x1b[201~")
    repl.see("42  int\nzx› p 'pasted'\n'pasted'  str")

    repl.enter("edit")
    repl.see(f"editing +26 {orders.directory}/orders.py?")
    repl.press("yes\r")
    repl.see("got yes")
    repl.ready()

    repl("break --log 'qty {item.qty}' 14 if item.qty > 5")
    repl("display tax")
    assert "Saved 2 breakpoints and 1 display" in repl("save saved.zx")
    assert "`save` did not write it" in repl("save orders.py")
    repl("delete --all")
    repl("source saved.zx")
    assert [(each["line"], each.get("log"), each.get("condition")) for each in orders("bp")["breakpoints"]] == [
        (26, None, None),
        (14, "qty {item.qty}", "item.qty > 5"),
    ]
    assert "Error: `source` needs FILE." in repl("source")
    assert "Open your editor" in repl("help edit")
    assert "At the prompt only" in repl("help")
    assert "never. Default: inf." in repl("help c")
    assert "0 is all. Default: 200." in repl("help bt")
    assert "never. Default: 10." in repl("help pause")
