"""An editor and an agent in one session."""

from support.driver import pick
from support.processes import is_alive


def lines(zx):
    return [each["line"] for each in zx("breakpoints")["breakpoints"]]


def test_the_shell_sees_what_the_editor_launched_and_moves_it(zx, editor):
    zx.copy("orders.py")
    editor.start("launch", {"orders.py": [23]}, program="orders.py")
    editor.stop("breakpoint")
    _, [stack] = zx.shell_json("-c", "stack 1")
    assert pick(stack["frames"][0], "function", "line") == ("invoice", 23)

    zx("next")
    frame = editor.stop("step")
    assert frame["line"] == 24
    assert "cli> next\n" in editor.output("console")
    zx("set subtotal = 1.5")
    editor.event("invalidated")
    assert editor.variables(frame)["subtotal"]["value"] == "1.5"

    zx("up")
    editor("stepIn", threadId=1)
    assert editor.stop("step")["name"] == zx("context")["function"] == "line_total"

    assert zx("restart")["line"] == 23
    assert editor.stop("breakpoint")["line"] == 23
    assert "terminated" not in editor.events()
    pid = zx("status")["processes"][0]["pid"]
    editor.outcome(editor.begin("kill"))  # as Helix does when it quits
    editor.close()
    assert (zx("status")["state"], is_alive(pid), lines(zx)) == ("exited", False, [])


def test_joining_with_breakpoints_from_both_sides(orders, new_editor):
    zx, intruder, editor = orders, new_editor(), new_editor()
    assert "Attach to join it" in intruder.start("launch", {"orders.py": [13]}, program="orders.py")
    zx("break 29 if total < 0")
    editor.start("attach", {"orders.py": [27]})
    assert editor.stop("breakpoint")["line"] == 26
    assert lines(zx) == [26, 29, 27]
    assert pick(editor.event("breakpoint", reason="new")["breakpoint"], "id", "line") == (1, 26)

    assert [each["id"] for each in editor.set_breakpoints("orders.py", 28, 36)] == [4, 5]
    assert lines(zx) == [26, 29, 28, 36]
    zx("delete 5")
    assert editor.event("breakpoint", reason="removed")["breakpoint"]["id"] == 5
    zx("disable 4")
    assert not editor.event("breakpoint", reason="changed")["breakpoint"]["verified"]
    # As VS Code does: it has made the agent's breakpoint its own, and sends it back.
    assert [pick(each, "id", "verified") for each in editor.set_breakpoints("orders.py", 26, 28)] == [
        (1, True),
        (4, False),
    ]
    zx("enable 4")
    assert zx("continue")["breakpoint"] == 4
    assert editor.stop("breakpoint")["line"] == 28

    editor("disconnect")
    assert (zx("status")["state"], lines(zx)) == ("stopped", [26, 29])


def test_pausing_while_a_console_command_waits_and_a_shutdown(zx, editor):
    zx.write("spin.py", "print(input(), flush=True)\nwhile True:\n    pass\n")
    editor.start("launch", program="spin.py")
    editor("evaluate", expression="> input spinning", context="repl")
    editor.event("output", category="stdout")
    waiting = editor.begin("evaluateRequest", {"expression": "> wait --timeout inf", "context": "repl"})
    editor("pause", threadId=1)
    assert editor.stop("pause")["name"] == "<module>"
    assert "spin.py" in editor.outcome(waiting)["result"]["body"]["result"]

    zx("continue --timeout 0")
    assert editor.event("continued")["allThreadsContinued"]
    zx("shutdown")
    editor.event("terminated")
    editor("disconnect")
    assert list(zx.runtime.glob("*.sock")) == []


def test_disconnecting_does_not_bring_back_a_session_that_has_ended(orders, editor):
    editor.start("attach", {"orders.py": [27]})
    orders("kill")
    editor.event("terminated")
    orders("shutdown")
    editor("disconnect")
    assert list(orders.runtime.glob("*.sock")) == []


def test_a_program_can_be_left_to_the_agent(zx, editor):
    zx.copy("orders.py")
    editor.start("launch", {"orders.py": [26]}, program="orders.py")
    editor.stop("breakpoint")
    editor("disconnect", terminateDebuggee=False)
    assert zx.value("subtotal") == "67.0"
