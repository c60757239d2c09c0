"""Stepping back in an editor, in a live session and in a reproducer."""


def test_stepping_back_leaves_the_program_where_it_is(zx, editor):
    zx.copy("orders.py")
    editor.start("launch", {"orders.py": [24]}, program="orders.py")

    def subtotal_after(request):
        editor(request, threadId=1)
        return editor.variables(editor.stop("breakpoint"))["subtotal"]["value"]

    editor.stop("breakpoint")
    assert "no earlier stop" in editor.fails("stepBack", threadId=1)
    moves = ["continue", "stepBack", "next", "reverseContinue"]
    assert [subtotal_after(each) for each in moves] == ["25.0", "0.0", "25.0", "0.0"]
    assert zx.value("subtotal") == "25.0"
    zx("continue")
    assert editor.variables(editor.stop("breakpoint"))["subtotal"]["value"] == "43.0"
    editor("evaluate", expression="> visit 2", context="repl")
    frame = editor.stop("breakpoint")
    assert editor("evaluate", expression="subtotal", frameId=frame["id"], context="repl")["result"] == "25.0"
    editor("continue", threadId=1)
    assert editor.event("exited") == {"exitCode": 0}


def test_a_reproducer_needs_no_sources_and_disturbs_no_program(zx, new_editor):
    source = zx.copy("orders.py")
    text = source.read_text()
    for line in ("launch orders.py --capture -b 26", "next", "continue", "reproducer generate 'a bug.zxr'"):
        zx(line)
    source.unlink()
    zx.write("other.py", "x = 1\ny = 2\nz = 3\n")
    zx("launch other.py --stop-on-entry")
    assert "none.zxr" in new_editor().start("attach", reproducer="none.zxr")

    editor = new_editor()
    assert editor.start("attach", {"other.py": [3]}, reproducer="a bug.zxr") is None
    frame = editor.stop("breakpoint")
    assert editor("source", sourceReference=frame["source"]["sourceReference"])["content"] == text
    [refused] = editor("setBreakpoints", source=frame["source"], breakpoints=[{"line": 27}])["breakpoints"]
    assert "not a reproducer" in refused["message"]
    caller = editor("stackTrace", threadId=1)["stackFrames"][1]
    assert editor.variables(editor.variables(caller)["rules"])["'tax'"]["value"] == "0.2"
    assert zx("continue")["state"] == "exited"

    editor("next", threadId=1)
    assert editor.variables(editor.stop("step"))["tax"]["value"] == "13.4"
    editor("continue", threadId=1)
    assert editor.stop("step")["line"] == 27
    assert editor.output("stdout") == "ACME: 80.40\nWRONG, expected 77.40\n"
    assert "exited with status 0" in editor.output("console")
    editor("stepBack", threadId=1)
    assert editor.stop("breakpoint")["line"] == 26
    assert "terminated" not in editor.events()
    editor("terminate")
    editor.event("terminated")
