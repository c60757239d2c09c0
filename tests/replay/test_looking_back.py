import pytest
from support.driver import pick
from support.processes import eventually

from zxrepl.engine.past import find_value
from zxrepl.engine.stops import Frame, Value

COUNTING = """
    def grow(items, n):
        items.append({"n": n, "deep": {"er": {"est": [n]}}})
        return items

    LIMIT = {"most": 3}
    total, items = 0, []
    for n in range(LIMIT["most"]):
        total += n
        grow(items, n)
"""


def test_back_forward_and_visit(orders):
    orders("print rules")
    orders("next 1")
    orders("next")
    past = orders("back 2")
    assert pick(past, "stop", "line", "past") == (1, 26, True)
    assert "tax" not in past["locals"]
    assert pick(orders("get-state"), "state", "stop", "past") == ("stopped", 1, True)
    assert pick(orders("print subtotal"), "value", "past") == ("67.0", True)
    assert "--capture" in orders.fails("print tax", "not_captured")["hint"]
    assert [frame["line"] for frame in orders("stack")["frames"]] == [26, 35, 40]
    assert orders("list")["line"] == 26
    assert orders("threads")["threads"][0]["state"] == "stopped"
    assert orders("up")["function"] == "main"
    orders.fails("locals", "not_captured")
    for line in ("set subtotal = 1", "exec x = 1", "raw 1", "abt"):
        assert "`wait`" in orders.fails(line, "not_captured")["hint"]
    orders.fails("back", "not_found")
    assert orders.another("someone").value("tax") == "13.4"

    assert pick(orders("forward"), "stop", "changed") == (2, {"tax": "13.4"})
    assert pick(orders("forward 9"), "stop", "past") == (3, None)
    orders.fails("forward", "not_found")
    orders.fails("visit 4", "not_found")
    assert orders("visit 1")["past"]
    assert pick(orders("next"), "stop", "past") == (4, None)


def test_the_past_outlasts_the_program_and_edits(orders):
    orders("continue")
    orders.write("orders.py", "pass\n")
    assert orders("back")["code"].startswith("tax = ")
    assert orders("list")["lines"][5].strip().startswith("tax = ")
    orders.fails("next", "no_program")
    assert orders.value("subtotal") == "67.0"
    assert pick(orders("forward"), "state", "exit_code") == ("exited", 0)


def test_another_clients_move_returns_everyone_to_the_present(orders):
    orders("next")
    orders("back")
    orders.another("someone")("next")
    assert pick(orders("context"), "stop", "past") == (3, None)


def test_history(zx):
    zx.write("counting.py", COUNTING)
    assert zx("history")["stops"] == []
    zx("launch counting.py -b counting.py:9")
    zx("continue")
    zx("step")
    zx("continue")
    assert [each.get("value") for each in zx("history total")["stops"]] == ["0", "1", None, "3"]
    assert [each.get("value") for each in zx("history total * 2")["stops"]] == [None, None, None, "6"]
    latest = zx("history --max-bytes 256 total")
    assert latest["stops"][-1]["stop"] == 4
    assert [each["stop"] for each in zx(latest["more"])["stops"]] == [1, 2, 3, 4]


def test_a_capture_answers_what_nobody_asked(zx):
    zx.write("counting.py", COUNTING)
    zx("launch counting.py -b counting.py:3 --capture")
    assert zx("get-state")["capturing"]
    zx("continue")
    zx("continue")
    zx("visit 2")
    assert zx.value("items[1]['n']") == zx.value('items[1]["n"]') == "1"
    assert zx.value("items[0]['deep']['er']") == "{'est': [0]}"
    assert zx.value("LIMIT['most']") == "3"
    assert zx("print --frame 1 total")["value"] == "1"
    assert "3 levels" in zx.fails("print items[0]['deep']['er']['est']", "not_captured")["hint"]
    for guess in ("items[2]", "items[0].n", "len(items)", "n + 1", "items[-1]"):
        zx.fails(f"print {guess}", "not_captured")
    tree = zx("print --depth 5 items")
    assert [child["name"] for child in tree["children"][0]["children"]] == ["'n'", "'deep'"]
    assert zx(f"variables {tree['ref']}")["total"] == 2
    assert [each["value"] for each in zx("history items[0]['n']")["stops"]] == ["0"] * 3


def test_capturing_can_begin_at_a_stop(orders):
    assert orders.shell_json("--capture", "-c", "next")[0] == 0
    orders("back")
    assert orders.value("items[0].qty") == "10"


def test_a_stop_that_nobody_waited_for_has_its_locals(zx):
    zx.write("counting.py", COUNTING)
    zx("launch counting.py -b counting.py:9 --timeout 0")
    eventually(lambda: zx("get-state")["state"] == "stopped")
    zx("continue")
    assert zx("back")["locals"]["total"] == "0"


def test_history_has_the_present_value_after_a_change(orders):
    orders("exec subtotal = 1.0")
    assert [each["value"] for each in orders("history subtotal")["stops"]] == ["1.0"]


@pytest.mark.parametrize(
    ("kind", "child", "path", "is_found"),
    [
        ("[]main.Setting", "[0]", "it[0]", True),
        ("struct asset [3]", "[0]", "it[0]", True),
        ("map[int]string", "5", "it[5]", True),
        ("std::vector<Asset>", "[0]", "it[0]", True),
        ("std::map<int, char [3]>", "[0]", "it[0]", False),
        ("frozenset", "0", "it[0]", False),
        ("Object", "content-type", "it['content-type']", True),
        ("Item", "qty", "it['qty']", False),
    ],
)
def test_a_subscript_means_what_it_does_in_the_language(kind, child, path, is_found):
    inside = Value(child)
    frame = Frame(None, 0, "main", None, None, True, locals=[Value("it", type=kind, children={0: inside})])
    assert find_value(frame, path) is (inside if is_found else None)
