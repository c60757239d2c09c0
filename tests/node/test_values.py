from support.driver import pick

SPELLINGS = {
    "[1, , 'it\\'s', null, undefined, -0, 10n]": """[ 1, <empty>, "it's", null, undefined, -0, 10n ]""",
    "{ a: { 'b-c': [] }, f() {} }": "{ a: { 'b-c': [] }, f: [Function: f] }",
    "new Map([[{ k: 1 }, new Set('ab')]])": "Map(1) { { k: 1 } => Set(2) { 'a', 'b' } }",
    "[Buffer.from('ab'), new Uint8Array(2)]": "[ <Buffer 61 62>, Uint8Array(2) [ 0, 0 ] ]",
    "[new Date(0), /a/g, Symbol('s')]": "[ 1970-01-01T00:00:00.000Z, /a/g, Symbol(s) ]",
    "Object.assign(new TypeError('no'), { code: 7 })": "[TypeError: no] { code: 7 }",
    "new URL('file:///a')": "URL file:///a",
    "[[[[[1]]]]]": "[ [ [ [ [Array] ] ] ] ]",
    "'é😀\\n'": "'é😀\\n'",
    "0 / 0": "NaN",
    "-0": "-0",
    "null": "null",
}


def children(zx, expression):
    return {each["name"]: each["value"] for each in zx(f"print --depth 1 {expression}")["children"]}


def test_values_read_as_node_prints_them_and_run_no_code(zx):
    zx.write(
        "app.js",
        """
        const fs = require('fs');
        const stuck = () => { for (;;); };
        class Account {
          #secret = 42;
          owner = 'Ada';
          [Symbol.for('nodejs.util.inspect.custom')]() { stuck(); }
        }
        const account = new Account();
        const lazy = { get slow() { stuck(); } };
        const guarded = new Proxy({ a: 1 }, { get: stuck, ownKeys: stuck, getPrototypeOf: stuck });
        const failed = Promise.reject(new Error('no'));
        failed.catch(() => {});
        debugger;
        """,
    )
    assert zx("launch app.js")["locals"] == {
        "account": "Account { owner: 'Ada' }",
        "lazy": "{ slow: [Getter] }",
        "guarded": "Proxy { a: 1 }",
        "failed": "Promise { <rejected> Error: no }",
    }
    assert {text: zx.value(text) for text in SPELLINGS} == SPELLINGS
    assert children(zx, "account") == {"owner": "'Ada'", "#secret": "42"}
    assert children(zx, "guarded")["[[Target]]"] == "{ a: 1 }"
    assert children(zx, "new Map([['k', 1]])") == {"'k'": "1"}
    assert children(zx, "/(b)/.exec('ab')")["index"] == "1"
    assert zx.fails("print lazy.a.b", "evaluation")["message"].startswith("TypeError: Cannot read")
    assert zx.fails("print 1 +", "evaluation")["message"].startswith("SyntaxError")
    assert "Leave out" in zx.fails("print await failed", "evaluation")["hint"]
    zx.fails("print --timeout 0.3 lazy.slow", "timeout")

    for huge in ("new Set(Array(1e6).keys())", "new Float64Array(1e6).map((_, n) => n)"):
        page = zx(f"variables {zx(f'print {huge}')['ref']} --start 999999")
        assert ([each["value"] for each in page["variables"]], page["total"]) == (["999999"], 1_000_000)
    assert zx("dap Runtime.getHeapUsage")["body"]["usedSize"] > 0
    zx.fails("dap variables {}", "adapter")


def test_scopes_and_assignments(zx):
    zx.write(
        "app.js",
        """
        function outer(shared) {
          return function inner(x) {
            let y = 1;
            {
              let x = 'inner';
              debugger;
            }
            console.log(x, y, shared);
          };
        }
        outer(5)(2);
        """,
    )
    assert zx("launch app.js")["locals"] == {"x": "'inner'", "x@2": "2", "y": "1"}
    assert zx("exec y += 10; shared = 6; console.log('done')") == {"success": True, "output": "done\n"}
    zx("set x = 'changed'")
    assert zx("locals")["locals"] == {"x": "'changed'", "x@2": "2", "y": "11"}
    scopes = {each["name"]: each["ref"] for each in zx("scopes")["scopes"]}
    assert list(scopes) == ["Locals", "Closure", "Global"]
    assert pick(zx(f"variables {scopes['Closure']}")["variables"][0], "name", "value") == ("shared", "6")
    assert zx(f"variables {scopes['Global']}")["total"] > 50
    assert zx("continue")["output"] == "2 11 6\n"


def test_code_in_a_context_of_its_own_as_under_jest(zx):
    zx.write("inner.js", "function twice(list) {\n  return list.concat(list);\n}\nconst both = twice([1]);\nboth;\n")
    zx.write(
        "app.js",
        """
        const filename = require.resolve('./inner.js');
        require('vm').runInNewContext(require('fs').readFileSync(filename, 'utf8'), {}, { filename });
        """,
    )
    assert zx("launch app.js -b inner.js:2")["locals"]["list"] == "[ 1 ]"
    assert children(zx, "list") == {"0": "1"}
    assert zx("finish")["returned"] == "[ 1, 1 ]"
