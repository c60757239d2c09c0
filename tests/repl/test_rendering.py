"""Replies as text, with no terminal and mostly no daemon."""

import pytest
from rich.cells import cell_len
from support.driver import ZXREPL
from support.terminal import Terminal

from zxrepl.language.table import COMMANDS
from zxrepl.render import syntax
from zxrepl.render.replies import RENDERERS, render
from zxrepl.render.text import Page
from zxrepl.repl import sources
from zxrepl.repl.status import Status

ODD = "[red]\x1b[31m\x9b\u202e\udcff" + "幅" * 150
PLACE = {"function": ODD, "file": f"a/{ODD}.py", "line": 7}
FRAMES = [{"index": 0, **PLACE}, {"index": 1, "folded": 3, "origin": ODD}, {"index": 4, "address": "0x10"}]
VALUE = {"name": ODD, "value": ODD, "type": ODD}
ODD_REPLIES = {
    "next": {"state": "stopped", "stop": 1, "reason": "step", **PLACE, "code": ODD, "callers": [ODD]}
    | {"locals": {ODD: ODD}, "changed": {"x": ODD}, "displays": {ODD: ODD}, "returned": ODD},
    "trace": {"state": "exited", "exit_code": 0, "columns": [ODD, "b"], "rows": [[ODD, ODD]]},
    "stack": {"stacks": [{"thread_ids": [1], "name": ODD, "frames": FRAMES}]},
    "threads": {"threads": [{"id": 1, "name": ODD, "state": "blocked"}]},
    "async-backtrace": {"tasks": [{"name": ODD, "children": [{"name": ODD, **PLACE, "awaits": [ODD]}]}]},
    "breakpoints": {"breakpoints": [{"id": 1, **PLACE, "verified": False, "condition": ODD, "log": ODD}]},
    "list": {"file": "a.c", "start": 9999, "lines": [ODD, "", f"\t{ODD}"], "line": 10000},
    "print": {**VALUE, "children": [{**VALUE, "children": [VALUE]}]},
    "variables": {"variables": [VALUE]},
    "history": {"stops": [{"stop": 1, **PLACE, "value": ODD}]},
    "registers": {"registers": {"rax": "0x0", "rbx": "0x1", "rip": ODD}},
    "disassemble": {"instructions": [{"address": "0x1", "text": f"mov {ODD}", "function": ODD}]},
    "memory": {"address": "0x7ffc00000000", "hex": "1b5b00ff" * 9},
}


def shown(command, reply, page=Page()):  # noqa: B008
    return [line.plain for line in render(COMMANDS[command], {"success": True, **reply}, page)]


def test_every_reply_type_has_a_renderer():
    assert {command.reply for command in COMMANDS.values()} - RENDERERS.keys() == set()


@pytest.mark.parametrize("command", ODD_REPLIES)
def test_odd_data_stays_text_and_fits(command):
    for width in (50, 80, 200):
        lines = shown(command, ODD_REPLIES[command], Page(width))
        assert all(line.isprintable() for line in lines)
        assert 0 < max(map(cell_len, lines)) <= width
    assert command == "memory" or "幅" * 150 in "".join(shown(command, ODD_REPLIES[command])), "a pipe gets it all"


def test_the_status_bar_fits():
    status = Status("a-session-with-a-long-name-1a2b3c", {"state": "stopped", "capturing": True, **PLACE})
    assert [width for width in range(10, 400) if status.bar(width).cell_len >= width] == []


def test_library_frames_fold_at_the_prompt():
    frames = [{"index": index, "function": f"f{index}", "library": 0 < index < 6} for index in range(7)]
    assert shown("stack", {"frames": frames}, Page(80, folds_frames=True, selected_frame=6)) == [
        "   0  f0",
        "      … 5 library frames",
        "▶  6  f6",
        "`--raw` shows every frame.",
    ]


def test_merged_stacks_fold_a_recursion_and_each_says_how_to_go_on():
    frames = [{"index": index, "function": "deep", "file": "a.py", "line": 2} for index in range(20)]
    stacks = [
        {"thread_ids": [1], "name": "main", "frames": frames[:1], "more": "stack 1 --start 1"},
        {"thread_ids": [2, 3, 4, 7, 8], "count": 1200, "blocked": True, "frames": frames, "more": "stack 2 --start 20"},
    ]
    assert shown("stack", {"stacks": stacks, "more": "stack 1 --start 1"}, Page(80, folds_frames=True)) == [
        "Thread 1  main",
        "   0  deep  a.py:2",
        "      … cut short: `stack 1 --start 1` has the rest.",
        "1,200 threads: 2-4, 7, 8, …  blocked",
        "   0  deep      a.py:2",
        "   1  deep ×19  a.py:2",
        "      … cut short: `stack 2 --start 20` has the rest.",
        "`--raw` shows every frame.",
    ]


def test_a_step_says_what_it_left_out():
    report = {"state": "stopped", "stop": 2, "reason": "step", "changed": {"n": "3"}, "unchecked": ["big", "text"]}
    assert shown("next", {**report, "omitted": 5, "more": "locals --frame 0"})[1:] == [
        " * n  3",
        " ? too long to compare: big, text",
        "   … and 5 more: `locals`",
    ]


def test_an_expression_that_failed_is_dim():
    assert [span.style for span in syntax.value("<error: no 'x'>").spans] == ["muted"]


def test_a_divergence_shows_both_sides():
    details = {"line": "print x", "key": "value", "recorded": "1", "replayed": ["2"]}
    assert shown("print", {"success": False, "error": "diverged", "message": "It differs.", **details}) == [
        "Error: It differs.",
        "  line      print x",
        "  key       value",
        "  recorded  1",
        '  replayed  ["2"]',
    ]


@pytest.mark.parametrize(
    ("file", "lines", "style"),
    [
        ("a.py", ["    if it is prose.", '    """', "    return 1"], "string"),
        ("a.py", ['    if it is prose."""', "    return 1"], "string"),
        ("a.py", ["if x:", '    """', "    Prose.", '    """', "    return 1"], "keyword"),
        ("a.c", ["   if it's prose", "*/", "    return 1;"], "comment"),
        ("a.c", ["if (x) /* prose */", "    return 1;"], "keyword"),
    ],
)
def test_source_that_begins_inside_a_string_or_a_comment(file, lines, style):
    first, *_, last = highlighted = syntax.source(file, lines, start=10)
    assert [line.plain for line in highlighted] == lines
    assert (first.spans[0].style, last.spans[0].style) == (style, "keyword")


def test_the_current_line_is_code_even_below_lone_quotes():
    assert syntax.source("a.py", ['    """', "    return 1"], start=10, current=11)[1].spans[0].style == "keyword"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("a.py", "class A:\n    async def wanted(self):\n        other()"),
        ("a.c", "int other(void);\nstatic char *wanted(int a,\n   int b)\n{\n    if (a) {\n"),
        ("a.go", "package main\nfunc (s *S) wanted() {"),
        ("a.rs", "impl S {\n    pub(crate) async fn wanted<T>() {"),
        ("a.java", "class A {\n    static List<Item> wanted(int a) throws IOException {"),
        ("a.ts", "other();\nexport const wanted = async (a) => {"),
    ],
)
def test_functions_are_found_for_completion(file, text):
    assert sources.definitions(file, text) == {"wanted": 2}


def test_one_shot_text_is_plain_in_a_pipe_and_styled_on_a_terminal(orders):
    done = orders.shell("-c", "next", "-c", "locals --max-bytes 256", "-c", "nxet")
    assert done.stdout.startswith(
        "● Step in invoice at orders.py:27  stop 2\n ▶ 27  total = subtotal + tax\n * tax  13.4\n"
    )
    assert done.stdout.endswith("has the rest.\n")
    assert (done.returncode, done.stderr.split("\n")[0]) == (2, "Error: There is no command `nxet`.")
    terminal = Terminal([ZXREPL, "-c", "bt"], env={"PYTHONIOENCODING": "ascii"})
    assert terminal.exit_status() == 0
    assert terminal.cell("orders.py:35").fg == "cyan"
    terminal.close()
