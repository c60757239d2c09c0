import pytest
from support.driver import pick

CHECK = """
    function check(order) {
      const limit = 10;
      if (order.size > limit) throw new RangeError('too big: ' + order.size);
    }
    async function later(order) {
      await null;
      check(order);
    }
"""


@pytest.mark.parametrize(
    ("name", "last_line", "is_post_mortem"),
    [
        ("app.js", "check({ size: 11 });", None),
        ("app.js", "later({ size: 11 });", True),
        ("app.mjs", "check({ size: 11 });", True),
        ("app.mjs", "await later({ size: 11 });", True),
    ],
)
def test_what_ends_the_program_stops_it_once_where_it_was_thrown(zx, name, last_line, is_post_mortem):
    zx.write(name, f"{CHECK}    {last_line}\n")
    stop = zx(f"launch {name}")
    assert pick(stop, "reason", "function", "line", "post_mortem") == ("exception", "check", 3, is_post_mortem)
    assert stop["exception"] == {"type": "RangeError", "message": "too big: 11", "function": "check"}
    assert stop["locals"] == {"order": "{ size: 11 }", "limit": "10"}
    assert zx.value("order.size - limit") == "1"
    zx.fails("print --timeout 0.3 (() => { for (;;); })()", "timeout")
    ended = zx("continue")
    assert pick(ended, "state", "exit_code") == ("exited", 1)
    assert "RangeError: too big: 11" in ended["output"]
    assert "ebugger" not in ended["output"]


def test_what_is_handled_stops_only_when_asked_for(zx):
    zx.write(
        "app.js",
        """
        async function fail() { throw new Error('soon handled'); }
        fail().catch(() => {});
        const late = Promise.reject(new Error('handled later'));
        queueMicrotask(() => late.catch(() => {}));
        for (let n = 0; n < 5000; n++) try { JSON.parse('{'); } catch {}
        Promise.reject('just text');
        """,
    )
    stop = zx("launch app.js")
    assert pick(stop, "reason", "line") == ("exception", 6)
    assert "just text" in stop["exception"]["message"]
    zx("catch raised")
    assert pick(zx("restart"), "line", "post_mortem") == (1, None)
    zx("catch none")
    assert pick(zx("continue"), "state", "exit_code") == ("exited", 1)


def test_errors_that_were_not_seen_thrown(zx):
    zx.write(
        "many.mjs",
        """
        for (let n = 0; n < 500; n++) try { throw n; } catch {}
        function last() { null.size; }
        last();
        """,
    )
    stop = zx("launch many.mjs")
    assert pick(stop, "function", "line", "post_mortem") == ("last", 2, True)
    assert stop["exception"]["type"] == "TypeError"

    zx.write("read.mjs", "import fs from 'fs/promises';\nawait fs.readFile('nonesuch');\n")
    stop = zx("launch --replace read.mjs")
    assert pick(stop, "file", "line") == ("read.mjs", 2)
    assert "ENOENT" in stop["exception"]["message"]


@pytest.mark.parametrize("name", ["bad.js", "bad.mjs"])
def test_a_file_that_does_not_compile(zx, name):
    zx.write(name, "1;\nconst = 1;\n")
    ended = zx(f"launch {name} --stop-on-entry")
    assert ended["exit_code"] == 1
    assert f"{name}:2" in ended["output"]
