"""C++ and Rust values read as values, and read alike on both debuggers."""

import re

import pytest
from support.driver import pick

from zxrepl.adapters.native.inside.names import bare_function_name, plain_type_name, without_template_arguments

CPP = {
    "text": r'"café \"x\"\n"',
    "empty": '""',
    "view": '"abc"',
    "numbers": "{1, 2, 3}",
    "none": "{}",
    "words": '{"a", "b"}',
    "flags": "{true, false}",
    "fixed": "{4, 5}",
    "queue": "{1, 2}",
    "chain": "{1, 2}",
    "unique": "{1, 2}",
    "table": '{"a": 1, "b": 2}',
    "hashed": '{1: "one"}',
    "aligned": "{1: 2.5}",
    "pile": "{1, 2}",
    "bits": "0b0101",
    "some": "5",
    "nothing": "nullopt",
    "either": '"right"',
    "pair": "{first = 1, second = 0.1}",
    "tuple": "{1, 'c'}",
    "owned": "ADDRESS -> {x = 1, y = 2}",
    "shared": "ADDRESS -> 9",
    "owners": "{ADDRESS -> 9}",
    "second": "ADDRESS -> 2",
    "delay": "5ms",
    "tally": "4",
    "open": "<unlocked>",
    "held": "<locked>",
    "action": "<function>",
    "unset": "nullptr",
    "item": '{name = "bolt", qty = 2}',
    "base": 'ADDRESS -> {name = "bolt", qty = 2}',
    "named": '{name = "bolt", qty = 2}',
    "cart": "{points = {{x = 1, y = 2}, {x = 3, y = 4}}}",
    "reference": "{points = {{x = 1, y = 2}, {x = 3, y = 4}}}",
    "size": "Large",
    "ratio": "0.1",
    "byte": "200",
    "buffer": '"hi"',
    "grid": "{{1, 2}, {3, 4}}",
    "null": "0x0",
    "n": "10",
    "c": "2",
    "list": "3",
    "n@2": "1",
}
RUST = {
    "text": r'"café \"x\"\n"',
    "slice": '"abc"',
    "letter": "'é'",
    "numbers": "[1, 2, 3]",
    "part": "[2, 3]",
    "words": '["a", ""]',
    "fixed": "[4, 5]",
    "queue": "[1, 2, 3]",
    "hashed": '{"one": 1}',
    "unique": "[5]",
    "table": '{"a": 1, "b": 2}',
    "some": "Some(5)",
    "nothing": "None",
    "some_text": 'Some("hi")',
    "some_empty": 'Some("")',
    "no_text": "None",
    "no_box": "None",
    "failed": 'Err("bad")',
    "pair": "(1, 0.5)",
    "unit": "()",
    "point": "Point { x: 3, y: 4 }",
    "borrowed": "Point { x: 3, y: 4 }",
    "boxed": "Point { x: 1, y: 2 }",
    "shared": "[1]",
    "locked": "6",
    "interned": '"rc"',
    "frozen": "[-4, 5]",
    "path": '"/a/b"',
    "length": "Meters(1.5)",
    "size": "Large",
    "shapes": "[Dot, Circle(2.0), Square { side: 3 }]",
    "some_shapes": "[Circle(2.0), Square { side: 3 }]",
    "maybes": "[Some(1), None, Some(3)]",
    "by_size": "{1: Some('a'), 2: None}",
    "no_shapes": "[]",
    "no_names": "{}",
    "n": "10",
    "n@2": "1",
}


def locals_of(zx):
    return {name: re.sub(r"0x\w{6,}", "ADDRESS", text) for name, text in zx("locals")["locals"].items()}


def test_cpp(zx, launch, build):
    program = build("values.cpp")
    assert "output" not in launch(f"{program} -b {program.at('values')} -- values"), "lldb's grumbles are not output"
    found = locals_of(zx)
    assert found.pop("many").endswith("7, … (100000 items)")
    assert found == CPP
    assert zx("print table")["type"] == "std::map<std::string, int>"
    assert [pick(each, "name", "value") for each in zx("print --depth 1 table")["children"]] == [
        ('["a"]', "1"),
        ('["b"]', "2"),
    ]
    assert zx(f"variables {zx('print many')['ref']} --start 99999")["variables"][0]["name"] == "[99999]"
    for expression, value in {
        "c": "2",
        "list": "3",
        "counter": "11",
        'table["b"]': "2",
        'stock["nut"] + stock.size()': "7",
        "cart.points[1].y": "4",
        "owned->y": "2",
        "item.name": '"bolt"',
        "numbers[c] + numbers.size()": "6",
        'words[0] == "a"': "true",
        "cart.count(text)": "2",
    }.items():
        assert (expression, zx.value(expression)) == (expression, value)
    assert "no key" in zx.fails('print table["z"]', "evaluation")["message"]
    assert "past the end" in zx.fails("print numbers[3]", "evaluation")["message"]
    assert "memory" in zx.fails("print *null", "evaluation")["message"]
    zx("set numbers[0] = 9")
    assert zx.value("numbers") == "{9, 2, 3}"
    assert zx("memory buffer 3")["hex"] == b"hi\0".hex()
    globals_ = zx(f"variables {zx('scopes')['scopes'][1]['ref']}")["variables"]
    assert sorted(each["name"] for each in globals_) == ["counter", "stock"]
    assert zx("list shop::Cart::count --count 1")["start"] == program.line["method"] - 1

    assert zx("step")["function"] == "shop::Cart::count"
    assert zx.value("points[1].x + points.size()") == "5", "a member needs no `this->`"
    assert zx("step")["line"] == program.line["method"] + 1, "it stays out of the standard library"
    assert zx("finish")["returned"] == "2"
    assert pick(zx("step"), "function", "locals") == ("shop::twice<int>", {"n": "10"})
    zx(f"until {program.at('loop')}")
    assert "word" not in zx("locals")["locals"], "it holds junk until the loop has begun"
    assert zx("next")["changed"]["word"] == '"a"'
    assert zx("list Cart::label --count 1")["start"] == program.line["label"], "its name has an ABI tag"
    tagged = zx("until Cart::label")
    assert (tagged["function"], tagged["locals"]["n"]) == ("shop::Cart::label", "3"), "one line has a prologue too"
    zx(f"until {program.at('again')}")
    assert zx("step")["locals"]["n"] == "4"
    assert not [each for each in zx("modules")["modules"] if "lldb" in each["name"]]


def test_cpp_exceptions(zx, launch, build):
    program = build("values.cpp")
    zx("catch throw")
    thrown = launch(f"{program} -- throw")
    assert (thrown["exception"]["type"], thrown["line"]) == ("std::out_of_range", program.line["caught"])
    zx("catch none")
    assert pick(zx(f"until {program.at('lambda')}"), "function", "locals") == ("<lambda>", {"code": "7"})
    assert zx("locals --frame 1")["locals"]["error"] == 'std::out_of_range("first")'
    assert zx("print --frame 1 error.what()")["value"] == '"first"'
    uncaught = zx("continue")
    assert pick(uncaught["exception"], "type", "message") == ("std::runtime_error", "bad input")
    assert pick(uncaught, "line", "locals") == (program.line["uncaught"], {"code": "7"})
    failed = launch(f"{program} -- assert")
    assert pick(failed["exception"], "type", "message") == ("SIGABRT", 'Assertion `scene != "assert"\' failed.')
    assert (failed["line"], list(failed["locals"])) == (program.line["assert"], ["argc", "argv", "scene"])


def test_rust(zx, launch, build):
    program = build("values.rs")
    assert pick(launch(f"{program} --stop-on-entry -- values"), "function", "line") == (
        "values::main",
        program.line["main"],
    )
    zx(f"until {program.at('values')}")
    found = locals_of(zx)
    assert found.pop("many").endswith("7, … (100000 items)")
    assert found.pop("tall").startswith("[0, 1, 2, ")
    assert found == RUST
    assert zx(zx("print tall")["more"].partition(" --start")[0])["text"] == str(list(range(500)))
    assert zx("print words")["type"] == "Vec<String>"
    for expression, value in {
        "numbers[1]": "2",
        'hashed["one"]': "1",
        "by_size[&1]": "Some('a')",
        "boxed.x": "1",
        "no_shapes.is_empty() && !words.is_empty()": "true",
        "size == Size::Large && nothing == None && some != None && shapes[1] != Shape::Dot": "true",
        "pair.1": "0.5",
        "numbers.len() > 2": "true",
        'slice == "abc"': "true",
    }.items():
        assert (expression, zx.value(expression)) == (expression, value)
    zx("set numbers[0] = 9")
    zx("break square")
    assert pick(zx("continue"), "function", "locals") == ("values::square", {"n": "10"})
    assert zx("finish")["returned"] == "100"
    zx("until halves")
    assert zx("finish").get("returned", "(5, 5)") == "(5, 5)", "by C's rules it is (5, 0)"
    zx(f"break {program.at('loop')} if numbers[i] == 2")
    assert zx("continue")["output"] == "9\n"
    assert (zx.value("i"), "iter" in zx("locals")["locals"]) == ("1", False)
    assert zx("until tally")["line"] == program.line["tally"], "a line with a macro stops once a pass"
    assert zx("next")["line"] == program.line["tally"] + 1

    panic = launch(f"{program} -- panic")
    assert pick(panic["exception"], "type", "message") == (
        "panic",
        "index out of bounds: the len is 3 but the index is 7",
    )
    assert pick(panic, "line", "locals") == (program.line["panic"], {"code": "7", "numbers": "[1, 2, 3]"})
    assert len(zx("stack")["frames"]) == 4, "the frames inside the library are folded"
    assert zx("continue")["exit_code"] == 101


@pytest.mark.parametrize(
    ("name", "bare"),
    [
        ("shop::Cart::count(std::string const&) const", "shop::Cart::count"),
        ("int shop::twice<int>(int)", "shop::twice<int>"),
        ("(anonymous namespace)::run(void (*)(int))", "(anonymous namespace)::run"),
        ("Less::operator()(int, int)", "Less::operator()"),
        ("Less::operator()", "Less::operator()"),
        ("values::main::h0123456789abcdef", "values::main"),
        ("_$LT$T$u20$as$u20$alloc..ToString$GT$::to_string::h0123456789abcdef", "<T as alloc::ToString>::to_string"),
        ("shop::main::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef", "shop::main::{{closure}}"),
        ("<usize as core::Index<[T]>>::index", "<usize as core::Index<[T]>>::index"),
        ("pthread_mutex_lock@@GLIBC_2.2.5", "pthread_mutex_lock"),
    ],
)
def test_function_names(name, bare):
    assert bare_function_name(name) == bare


def test_template_arguments():
    assert without_template_arguments("std::less<X<int (*)()> >::operator()<int>") == "std::less<…>::operator()<…>"
    for name in ("std::ostream::operator<<", "Box::operator->", "<T as core::Index<usize>>::index"):
        assert without_template_arguments(name) == name


def test_type_names():
    assert plain_type_name("std::__1::vector<std::__1::basic_string<char>, std::__1::allocator<X<char> > >") == (
        "std::vector<std::string>"
    )
    assert plain_type_name("core::option::Option<app::core::Job>") == "Option<app::core::Job>"
