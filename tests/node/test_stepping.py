import pytest
from support.driver import pick

ROWS = """
    import { EventEmitter } from 'events';
    const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    async function load(id) {
      await sleep(1);
      if (id > 1) throw new RangeError(`no row ${id}`);
      return { id };
    }
    function fib(n) {
      if (n < 2) return n;
      return fib(n - 1) + fib(n - 2);
    }
    async function main() {
      const one = await load(1);
      try {
        await load(2);
      } catch (error) {
        console.log(error.message);
      }
      const bus = new EventEmitter().on('row', (row) => {
        console.log(row.id);
      });
      bus.emit('row', one);
      const number = fib(10);
      console.log(number);
      (() => {
        debugger;
      })();
    }
    await main();
"""


def lines(zx, *commands):
    return [zx(command).get("line") for command in commands]


def test_through_awaits_callbacks_and_recursion(zx):
    zx.write("rows.mjs", ROWS)
    assert pick(zx("launch rows.mjs --stop-on-entry"), "reason", "function", "line") == ("entry", "<module>", 2)
    zx("break 5 --log 'row {id}'")
    assert lines(zx, "until 13", "next", "next") == [13, 15, 17], "neither a log point nor a caught throw ends a step"
    assert zx("output")["output"] == "row 1\nrow 2\n"
    assert lines(zx, "next", "next", "step") == [19, 22, 20], "a step goes through Node's own code to a listener"
    assert lines(zx, "finish", "step") == [23, 9]
    assert pick(zx("finish"), "line", "returned") == (24, "55")
    assert pick(zx("next 2"), "reason", "line", "breakpoint") == ("breakpoint", 26, None)
    assert pick(zx("next 20"), "state", "exit_code") == ("exited", 0)


def test_async_stacks(zx):
    zx.write("rows.mjs", ROWS)
    assert zx("launch rows.mjs -b 5")["callers"] == ["async main rows.mjs:13", "async <anonymous> rows.mjs:29"]
    assert "no variables" in zx.fails("print --frame 1 one", "evaluation")["message"]
    assert pick(zx("finish"), "function", "line", "returned") == ("main", 15, "Promise { { id: 1 } }")
    assert zx("launch --replace rows.mjs --set showAsyncStacks=false")["callers"] == []


def test_from_an_outer_frame_and_into_libraries(zx):
    zx.write("node_modules/twice/index.js", "module.exports = (f) => {\n  f();\n  f();\n};\n")
    zx.write(
        "app.js",
        """
        const twice = require('twice');
        let calls = 0;
        const count = () => {
          calls++;
        };
        twice(count);
        twice(count);
        twice(count);
        for (let i = 0; i < 3; i++) calls += i;
        console.log(calls);
        """,
    )
    zx("launch app.js -b 6")
    assert pick(zx("step"), "line", "callers") == (4, ["<module> app.js:6"])
    assert [each.get("library") for each in zx("stack")["frames"]] == [None, True, None]
    assert (zx("next --frame 2")["line"], zx.value("calls")) == (7, "2")
    assert pick(zx("step --libraries"), "file", "line") == ("node_modules/twice/index.js", 2)
    assert lines(zx, "finish", "next", "next") == [8, 9, 9], "a loop on one line stops once a turn"
    zx("break twice/index.js:3")
    assert pick(zx("restart"), "line") == (6,)
    assert pick(zx("next"), "reason", "file") == ("breakpoint", "node_modules/twice/index.js")


@pytest.mark.parametrize(
    ("suffix", "exports", "imports"),
    [
        (".js", "module.exports = { Cart, tools, plain, arrow };", "const { Cart, tools, plain, arrow } = require"),
        (".mjs", "export { Cart, tools, plain, arrow };", "const { Cart, tools, plain, arrow } = await import"),
    ],
    ids=["commonjs", "module"],
)
def test_function_breakpoints_in_a_file_that_loads_later(zx, suffix, exports, imports):
    zx.write(
        f"cart{suffix}",
        f"""
        function plain(a = Number(1)) {{
          /* first */ function inner() {{ return a; }}
          return inner(); }}
        // function gone() {{}}
        const arrow = async (b) => b + 1;
        class Cart {{
          constructor() {{
            this.items = [];
          }}
          add(item) {{
            this.items.push(item);
          }}
        }}
        const tools = {{
          add: function (x) {{
            return x;
          }},
        }};
        plain(0);
        {exports}
        """,
    )
    zx.write(f"app{suffix}", f"{imports}('./cart{suffix}');\narrow(1); tools.add(2); new Cart().add(3);\n")
    names = "plain", "cart.arrow", "Cart.constructor", "Cart.prototype.add", "gone"
    stops = [zx(f"launch app{suffix} " + " ".join(f"-b {name}" for name in names))]
    stops += [zx("continue") for _ in range(3)]
    assert [pick(each, "breakpoint", "line") for each in stops] == [(1, 3), (2, 5), (3, 8), (4, 11)]
    assert stops[-1]["locals"] == {"item": "3", "this": "Cart { items: [] }"}
    assert zx("continue")["state"] == "exited"


def test_pausing_when_busy_idle_or_blocked(zx):
    zx.write(
        "app.js",
        """
        globalThis.busy = true;
        console.log('busy');
        while (busy) {}
        console.log('blocked');
        require('fs').readSync(0, Buffer.alloc(99));
        process.stdin.on('data', (data) => {
          console.log(`got ${data}`);
        });
        setImmediate(() => console.log('idle'));
        """,
    )
    zx("launch app.js --until-output busy")
    assert pick(zx("pause"), "reason", "function") == ("pause", "<module>")
    zx("exec busy = false")
    zx("continue --until-output blocked")
    while not (stop := zx("pause")).get("blocked"):
        zx("continue --timeout 0")
    assert "blocking call" in stop["note"]
    zx.fails("print busy", "not_stopped")
    zx("continue --timeout 0")
    zx("input one")
    assert zx("wait --until-output idle")["state"] == "running"
    while (stop := zx("pause"))["function"] != "<event loop>":
        zx("continue --timeout 0")
    assert "waits for an event" in stop["note"]
    assert zx.value("[busy, typeof require]") == "[ false, 'function' ]"
    zx("step --timeout 0")
    zx("input two")
    assert pick(zx("wait"), "reason", "line") == ("step", 7)
