import json
import pickle
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from support.driver import pick
from support.sockets import RawClient

import zxrepl
from zxrepl.language import limits
from zxrepl.language.spec import Effect
from zxrepl.language.table import COMMANDS

SPIN = "import itertools\nprint('going', flush=True)\nfor n in itertools.count():\n    pass\n"


def test_every_form_of_request(orders):
    expected = orders("stack 1 --levels 2")
    with RawClient(orders) as raw:
        assert raw({"line": "stack 1 --levels 2"}) == expected
        assert raw({"command": "stackTrace", "arguments": {"threadId": 1, "levels": 2}}) == expected
        assert raw({"command": "stack_trace", "thread_id": 1, "levels": 2, "type": "request"}) == expected
        assert raw({"line": "p subtotal", "seq": 7}) == {**orders("p subtotal"), "request_seq": 7}
        assert raw({"command": "evaluate", "arguments": {"expression": "subtotal", "frameId": 0}})["value"] == "67.0"
        assert raw({"command": "nope", "seq": 8})["request_seq"] == 8
    assert orders('{"command":"stackTrace","arguments":{"threadId":1,"levels":2}}') == expected


def test_bad_requests_leave_the_connection_and_the_session_as_they_were(orders):
    refused = {
        b"\xff\xfe not json": "usage",
        b"[]": "usage",
        b'{"line":7}': "usage",
        b'{"line":"stack","cwd":"relative"}': "usage",
        b'{"command":"stack","arguments":{"levls":1}}': "usage",
        b'{"command":"stack","arguments":{"threadId":99}}': "not_found",
        b'{"line":"p 1","x":' + b"[" * 100_000: "too_large",
        b"x" * (limits.REQUEST_BYTES + 1): "too_large",
    }
    with RawClient(orders) as raw:
        for request, code in refused.items():
            assert raw(request)["error"] == code, request[:40]
        assert raw({"line": "p subtotal"})["value"] == "67.0"
    orders.fails("p " + "1" * limits.REQUEST_BYTES, "too_large")
    assert orders("get-state")["stop"] == 1


def test_a_megabyte_each_way(orders):
    assert orders.value(f"len('{'x' * 2**20}')") == str(2**20)
    assert len(orders("print --max-bytes 2000000 'x' * 2**20")["value"]) == 2**20 + 2


def test_requests_may_be_sent_ahead_and_the_sending_side_closed(orders):
    with RawClient(orders) as raw:
        raw.socket.sendall(b'{"line":"next"}\n{"line":"p tax"}')
        raw.socket.shutdown(socket.SHUT_WR)
        assert (raw.read()["line"], raw.read()["value"], raw.read()) == (27, "13.4", None)


def test_a_client_that_never_reads_or_vanishes_holds_nobody_up(zx):
    zx.write("spin.py", SPIN)
    zx.another("launcher")("launch spin.py --timeout 0")  # Its report may have the output already.
    with RawClient(zx) as deaf, RawClient(zx) as deaf_follower:
        deaf.socket.sendall(b'{"line":"schema"}\n' * 200)
        deaf_follower.write({"line": "events --follow"})
        with RawClient(zx) as vanishing:
            vanishing.write({"line": "wait --timeout inf"})
        assert zx("wait --until-output going")["output"] == "going\n"
        assert zx("pause")["reason"] == "pause"
        assert zx("next")["reason"] == "step"


def test_twenty_clients_mixing_steps_and_reads(zx):
    zx.write("count.py", "n = 0\nwhile True:\n    n += 1\n")
    zx("launch count.py -b count.py:3")
    zx("delete 1")

    def work(client):
        return [client.send(line) for line in ("next", "context", "p n") * 3]

    with ThreadPoolExecutor(20) as threads:
        replies = [each for some in threads.map(work, [zx.another(f"c{n}") for n in range(20)]) for each in some]
    assert {each["error"] for each in replies if not each["success"]} <= {"not_stopped"}
    steps = [each["stop"] for each in replies[::3] if each["success"]]
    assert sorted(steps) == list(range(2, len(steps) + 2))
    for each in replies:
        if "stop" in each:
            assert each["line"] == 2 + each["stop"] % 2
        if "locals" in each:
            assert each["locals"]["n"] == str(each["stop"] // 2)


def test_events_are_numbered_and_reading_removes_nothing(orders):
    seq = orders("get-state")["seq"]
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(orders.another("watcher"), f"events --wait --after {seq}")
        orders("continue")
        assert waiting.result()["events"][0] == {"seq": seq + 1, "event": "continued", "stop": 1}
    events = orders("events")["events"]
    assert [each["seq"] for each in events] == list(range(1, len(events) + 1))
    assert [each["event"] for each in events if each["event"] in ("stopped", "exited")] == ["stopped", "exited"]
    assert orders("events")["events"] == events
    assert orders("events --wait --timeout 0")["events"] == []


def test_following_shows_output_and_other_clients(orders):
    follower = orders.another("person").session.follow()
    orders("continue")
    orders("shutdown")
    seen = list(follower)
    assert pick(seen[0], "event", "line", "client") == ("command", "continue", "cli")
    assert "".join(each["output"] for each in seen if each["event"] == "output").startswith("ACME: 80.40\n")
    assert [each["event"] for each in seen if each["event"] in ("exited", "shutdown")] == ["exited", "shutdown"]


def test_the_python_api(orders):
    with zxrepl.connect() as session:
        assert session.run("p subtotal")["value"] == "67.0"
        with pytest.raises(zxrepl.CommandError, match="nothing") as raised:
            session.run("p nothing")
    assert raised.value.code == "evaluation"
    assert pickle.loads(pickle.dumps(raised.value)).reply == raised.value.reply
    assert zxrepl.connect(orders.session.name, cwd="/").run("context")["file"].endswith("/work/orders.py")


HARMLESS = [each for each in COMMANDS.values() if each.effect is Effect.READS and "event" not in each.name]
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 3)
    | st.integers()
    | st.floats()
    | st.text("01 .:-é\0\ud800", max_size=6),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@st.composite
def requests(draw):
    command = draw(st.sampled_from(HARMLESS))
    names = [each.name for each in (*command.parameters, *command.common) if each.name != "timeout"]
    arguments = draw(st.dictionaries(st.sampled_from(names), ANYTHING, max_size=3))
    envelope = draw(st.dictionaries(st.sampled_from(["seq", "cwd", "client", "line", "quiet"]), ANYTHING, max_size=1))
    return json.dumps({"command": command.name, "arguments": arguments, **envelope}).encode()


def test_any_request_gets_one_reply_and_changes_nothing(orders):
    with RawClient(orders) as raw:

        @seed(8)
        @settings(max_examples=500, deadline=None, database=None, suppress_health_check=list(HealthCheck))
        @given(requests() | st.binary(max_size=20).map(lambda junk: b"{" + junk.replace(b"\n", b"")))
        def check(request):
            assert raw(request).get("error") != "internal"

        check()
    assert pick(orders("context"), "stop", "line") == (1, 26)
