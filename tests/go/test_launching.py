"""The ways to name a Go program, and to reach one."""

import subprocess

import psutil
from conformance.languages.go import dlv
from support.driver import pick
from support.processes import eventually, is_alive

from zxrepl.adapters.go.sources import Sources
from zxrepl.adapters.standard import free_port

BUILD = "--timeout 120"
MAIN = """
    package main

    import "example.com/shop/price"

    func main() {
        println(greeting, price.Double(21))
    }
"""
PRICE = """
    package price

    func Double(n int) int {
        doubled := n * 2
        return doubled
    }
"""
TESTS = """
    package price

    import (
        "os"
        "testing"
    )

    func TestPasses(t *testing.T) {
        if _, err := os.Stat("price.go"); err != nil {
            t.Fatal(err)
        }
    }

    func TestTable(t *testing.T) {
        t.Log("an earlier line")
        t.Run("three", func(t *testing.T) {
            got := Double(3)
            t.Errorf("got %d, want 7", got)
        })
    }

    func TestPanics(t *testing.T) {
        var prices map[string]int
        prices["tea"] = 1
    }
"""
TICKER = """
    package main

    import (
        "os"
        "time"
    )

    func main() {
        for {
            os.WriteFile("ticks", nil, 0o600)
            time.Sleep(5 * time.Millisecond)
        }
    }
"""


def write_shop(zx):
    zx.write("shop/go.mod", "module example.com/shop\n\ngo 1.21\n")
    zx.write("shop/main.go", MAIN)
    zx.write("shop/words.go", 'package main\n\nvar greeting = "hello"\n')
    zx.write("shop/price/price.go", PRICE)


def go_build(directory, *arguments):
    """With the standard library unoptimised, as `launch` builds it, so that Go's cache has it."""
    subprocess.run(["go", "build", "-gcflags=all=-N -l", *arguments], cwd=directory, check=True)


def test_a_package_and_a_file_of_one(zx):
    write_shop(zx)
    stop = zx(f"launch shop -b price.Double {BUILD}")
    assert pick(stop, "function", "file", "callers") == (
        "price.Double",
        "shop/price/price.go",
        ["main.main shop/main.go:6"],
    )
    assert zx("continue")["output"] == "hello 42\n"
    zx("delete --all")
    assert zx(f"launch shop/main.go {BUILD}")["output"] == "hello 42\n"
    assert "--test" in zx.fails(f"launch shop/price {BUILD}", "launch_failed")["hint"]
    assert "no tests" in zx.fails(f"launch --test shop/price {BUILD}", "launch_failed")["message"]
    assert not list(zx.directory.glob("shop/**/__debug*"))


def test_one_of_several_programs_in_a_directory_and_a_build_error(zx):
    zx.write("one.go", "//go:build special\n\npackage main\n\nfunc main() { println(1) }\n")
    zx.write("two.go", "package main\n\nfunc main() { println(nonesuch) }\n")
    report = zx(f"launch one.go --set 'buildFlags=-tags special' --set showLog=true {BUILD}")
    assert pick(report, "exit_code", "output") == (0, "1\n")
    assert "showLog" in report["note"]
    for setting in ("dlvFlags=3", """buildFlags='-tags "'"""):
        zx.fails(f"launch one.go --set {setting}", "usage")
    assert "two.go:3:23: undefined: nonesuch" in zx.fails(f"launch two.go {BUILD}", "launch_failed")["message"]


def test_tests_stop_where_they_fail(zx):
    write_shop(zx)
    zx.write("shop/price/price_test.go", TESTS)
    failed = zx(f"launch --test shop/price {BUILD}")
    assert pick(failed, "reason", "test", "line") == ("exception", "TestTable/three", 18)
    assert (failed["exception"]["message"], failed["locals"]["got"]) == ("got 6, want 7", "6")
    panicked = zx("continue")
    assert pick(panicked, "function", "line") == ("price.TestPanics", 24)
    assert pick(panicked["exception"], "type", "message") == ("panic", "assignment to entry in nil map")
    assert zx("continue")["exit_code"] == 2

    entry = zx(f"launch shop/price/price_test.go --stop-on-entry {BUILD} -- -run Passes -v")
    assert pick(entry, "reason", "function", "line") == ("entry", "price.TestPasses", 9)
    ended = zx("continue")
    assert ended["exit_code"] == 0
    assert "--- PASS: TestPasses" in ended["output"]


def test_binaries_as_they_are_released(zx):
    write_shop(zx)
    go_build("shop", "-gcflags=example.com/...=", "-o", "optimised")
    (zx.directory / "shop").rename("moved")
    stop = zx("launch moved/optimised -b moved/main.go:6")
    assert pick(stop, "reason", "file", "line") == ("breakpoint", "moved/main.go", 6)
    assert "optimised" in stop["note"]
    zx.write("other.go", "package main\n")
    assert "not part of the program" in zx("break other.go:1")["message"]
    zx("kill")
    go_build("moved", "-ldflags=-s -w", "-o", "stripped")
    assert "no debug information" in zx.fails("launch moved/stripped", "launch_failed")["message"]


def test_paths_after_trimpath(tmp_path):
    compiled = ["runtime/proc.go", "fmt/print.go", "shop/main.go", "shop/cli/print.go", "example.com/x@v1.0.0/main.go"]
    (tmp_path / "cli").mkdir()
    (tmp_path / "cli/print.go").touch()
    sources = Sources(compiled, "shop/main.go", [str(tmp_path)])
    assert [path for path in compiled if sources.is_own(path)] == ["shop/main.go", "shop/cli/print.go"]
    assert sources.local_path("shop/cli/print.go") == str(tmp_path / "cli/print.go")
    assert sources.local_path("fmt/print.go") is None
    assert sources.compiled_path(str(tmp_path / "main.go")) == "shop/main.go"


def test_without_delve(zx, tmp_path):
    zx.write("main.go", TICKER)
    (tmp_path / "config.toml").write_text('[adapters.delve]\ncommand = ["no-such-dlv"]\n')
    assert "go install" in zx.fails("launch main.go", "launch_failed")["hint"]


def test_what_was_attached_to_outlives_us(zx):
    def assert_ticking():
        for _ in range(2):
            (zx.directory / "ticks").unlink(missing_ok=True)
            eventually((zx.directory / "ticks").exists)

    zx.write("ticker.go", TICKER)
    go_build(".", "ticker.go")
    port = free_port()
    command = [
        dlv(),
        "exec",
        "--headless",
        "--accept-multiclient",
        "--continue",
        f"--listen=127.0.0.1:{port}",
        "ticker",
    ]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as server:
        try:
            assert_ticking()
            zx(f"attach 127.0.0.1:{port} --adapter delve")
            assert pick(zx("until ticker.go:11"), "line", "reason") == (11, "step")
            zx("break ticker.go:10")
            zx("detach")
            assert_ticking()
        finally:
            server.terminate()

    with subprocess.Popen(["./ticker"]) as ticker:
        try:
            assert_ticking()
            assert zx(f"attach {ticker.pid} --no-stop -b ticker.go:10")["line"] == 10
            daemon = psutil.Process(zx("status")["daemon_pid"])
            helpers = daemon.children()
            daemon.kill()
            eventually(lambda: not any(is_alive(each.pid) for each in helpers))
            assert_ticking()
        finally:
            ticker.kill()
