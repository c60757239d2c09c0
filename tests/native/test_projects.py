"""Programs as build systems lay them out."""

import shutil
import socket
import subprocess

from support.driver import pick
from support.processes import need

CRATE = {
    "Cargo.toml": '[package]\nname = "till"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "#[test]\nfn adds() {\n    assert_eq!(1 + 1, 3);\n}\n",
    "src/main.rs": """fn main() {
        println!("{} {:?}", std::env::var("CARGO_PKG_NAME").unwrap(), std::env::args().nth(1));
    }
    #[test]
    fn starts() {}
    """,
}


def test_cargo(zx, launch, adapter):
    need(shutil.which("cargo"), "install Rust, as https://rustup.rs says")
    for name, text in CRATE.items():
        zx.write(name, text)
    assert launch("cargo run -b src/main.rs:2 -- -- word")["function"] == "till::main"
    assert pick(zx("continue"), "exit_code", "output") == (0, 'till Some("word")\n')
    failed = launch("cargo test adds")
    assert pick(failed, "function", "line") == ("till::adds", 3)
    assert failed["exception"]["message"].endswith("left: 2\n right: 3")
    again = f"launch --replace --timeout 120 --adapter {adapter} cargo"
    assert "--lib" in zx.fails(f"{again} test", "ambiguous")["hint"]
    zx.fails(f"{again} test nonesuch", "not_found")
    zx.fails(f"{again} clippy", "unsupported")
    zx.write("src/lib.rs", "mistake")
    assert "src/lib.rs:1" in zx.fails(f"{again} test", "launch_failed")["message"]


def test_a_function_in_a_shared_library_and_a_watch_in_each_call(zx, launch):
    need(shutil.which("c++"), "apt install g++")
    zx.write("tax.cpp", "namespace shop { int tax(int n) {\n  int due = n;\n  due *= 2;\n  return due;\n} }\n")
    zx.write(
        "main.cpp", "namespace shop { int tax(int); }\nint main() {\n  for (int n = 1; n < 3; n++) shop::tax(n);\n}\n"
    )
    subprocess.run(["c++", "-g", "-shared", "-fPIC", "tax.cpp", "-o", "libtax.so"], check=True)
    subprocess.run(["c++", "-g", "main.cpp", "./libtax.so", "-o", "main"], check=True)
    assert pick(launch("./main -b shop::tax"), "file", "line") == ("tax.cpp", 2)
    assert pick(zx("breakpoints")["breakpoints"][0], "file", "line", "hits") == ("tax.cpp", 2, 1)
    for n in (1, 2):
        zx("next")
        zx("watch due")
        assert zx("continue")["note"] == f"due changed from {n} to {n * 2}."
        assert "has ended" in zx("finish")["note"]
        last = zx("continue")
    assert last["exit_code"] == 0


def test_a_port_with_no_stub(zx, adapter):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
    assert "refused" in zx.fails(f"attach 127.0.0.1:{port} --adapter {adapter}", "launch_failed")["message"]


def test_rust_breakpoints_are_hit_once_a_pass(zx, launch, build):
    program = build("calls.rs")
    once = {program.at("question"): 3, program.at("choice"): 2, program.at("ending"): 2}
    once |= {"Square::area": 1, "area": 2, "largest": 2}
    for place in (*once, program.at("either")):
        zx(f"break --log hit {place}")
    assert launch(program)["exit_code"] == 0
    *hits, either = [each["hits"] for each in zx("breakpoints")["breakpoints"]]
    assert dict(zip(once, hits, strict=True)) == once
    assert either >= 2, "an arm with two patterns is entered by either"
