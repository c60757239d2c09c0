"""Goroutines, panics and Go's own values."""

import json

from support.driver import pick
from support.processes import eventually

BUILD = "--timeout 120"


def test_ten_thousand_goroutines_are_one_small_reply(zx):
    zx.write(
        "crowd.go",
        """
        package main

        import (
            "sync"
            "time"
        )

        var lock sync.Mutex

        func take()  { lock.Lock() }
        func left()  { take() }
        func right() { take() }

        func main() {
            lock.Lock()
            for n := 0; n < 10000; n++ {
                side := left
                if n%100 == 0 {
                    side = right
                }
                go side()
            }
            time.Sleep(time.Millisecond)
            select {}
        }
        """,
    )
    stop = zx(f"launch crowd.go --env GOTRACEBACK=none {BUILD}")  # Or it ends with 7 MB of stacks.
    assert pick(stop, "reason", "thread", "line", "blocked") == ("exception", 1, 24, None)
    assert pick(stop["exception"], "type", "message") == ("fatal error", "all goroutines are asleep - deadlock!")
    reply = zx("stack --all")
    assert len(json.dumps(reply)) < 4096
    own = {
        tuple(frame["function"] for frame in each["frames"] if not frame.get("library")): each.get("count", 1)
        for each in reply["stacks"]
    }
    assert own == {("main.main",): 1, ("main.take", "main.right"): 100, ("main.take", "main.left"): 9900}
    threads = zx("threads --start 9998")["threads"]
    assert [pick(each, "id", "state") for each in threads] == [(n, "blocked") for n in (9999, 10000, 10001)]
    assert {each["name"] for each in threads} <= {"main.left", "main.right"}
    assert zx("continue")["exit_code"] == 2


def test_panics(zx):
    zx.write(
        "panics.go",
        """
        package main

        import "runtime"

        type order struct{ id int }

        func recovered() {
            defer func() { recover() }()
            panic(order{7})
        }

        func fails(missing *order) int {
            return missing.id
        }

        func main() {
            recovered()
            runtime.Breakpoint()
            go fails(nil)
            select {}
        }
        """,
    )
    assert pick(zx(f"launch panics.go {BUILD}"), "reason", "function") == ("breakpoint", "main.main")
    assert "invalid memory address" in zx.fails("print fails(nil)", "evaluation")["message"]
    crash = zx("continue")
    assert pick(crash, "function", "line", "thread", "locals") == ("main.fails", 13, 2, {"missing": "nil"})
    assert "nil pointer dereference" in crash["exception"]["message"]
    assert pick(zx("next"), "state", "exit_code") == ("exited", 2)

    zx("catch raised")
    raised = zx(f"run {BUILD}")
    assert (raised["function"], raised["exception"]["message"]) == ("main.recovered", "main.order{id: 7}")
    assert zx("continue")["reason"] == "breakpoint"


def test_values_read_as_go(zx):
    zx.write(
        "values.go",
        """
        package main

        import "errors"

        type node struct {
            name string
            next *node
        }

        func divide(a, b int) (int, error) {
            return a / b, nil
        }

        func main() {
            var nothing error
            var none []int
            var anything any = node{name: "boxed"}
            failure := errors.New("bad")
            ages := map[string]int{"Ada": 36}
            squares := map[int]int{}
            for n := 0; n < 100; n++ {
                squares[n] = n * n
            }
            list := &node{"a", &node{"b", &node{"c", &node{"d", nil}}}}
            queue := make(chan int, 3)
            queue <- 1
            action, grid, shadow := divide, [2][2]uint8{{1, 2}, {3, 4}}, "outer"
            {
                shadow := 1.5
                divide(7, 2)
                println(nothing, none, anything, failure, ages, list, action, grid[0][0], shadow)
            }
            println(shadow)
        }
        """,
    )
    zx(f"launch values.go -b values.go:30 {BUILD}")
    names = zx("locals")["locals"]
    assert names.pop("squares").endswith(", …84 more}")
    assert names.pop("list").startswith('&main.node{name: "a", next: &main.node{name: "b", next: ')
    assert names == {
        "nothing": "nil",
        "none": "nil",
        "anything": 'main.node{name: "boxed", next: nil}',
        "failure": '&errors.errorString{s: "bad"}',
        "ages": 'map[string]int{"Ada": 36}',
        "queue": "chan int (len 1, cap 3)",
        "action": "main.divide",
        "grid": "[2][2]uint8{{1, 2}, {3, 4}}",
        "shadow": "1.5",
        "shadow@2": '"outer"',
    }
    deepest = zx("print --depth 4 list")
    for _ in range(3):
        deepest = deepest["children"][1]
    assert [each["value"] for each in deepest["children"]] == ['"d"', "nil"]
    ref = zx("print squares")["ref"]
    pages = [zx(f"variables {ref} --start {start}")["variables"] for start in (0, 50, 100)]
    assert {int(each["name"]): int(each["value"]) for page in pages for each in page} == {n: n * n for n in range(100)}

    assert zx.value("divide(9, 2)") == "(4, nil)"
    assert zx.value("failure.Error()") == '"bad"'
    assert zx('set list.name = "new"')["value"] == '"new"'
    zx("exec shadow = shadow * 2")
    zx("exec shadow -= 1 - 2")
    zx("exec shadow++")
    assert zx.value("shadow") == "5"
    zx("step")
    zx.fails("print --frame 1 divide(1, 1)", "unsupported")
    assert zx("finish")["returned"] == "(3, nil)"


def test_watches(zx):
    zx.write(
        "watches.go",
        """
        package main

        var calls int

        func double(n int) int {
            due := n
            due *= 2
            calls++
            return due
        }

        func main() {
            double(1)
            double(2)
            println(calls)
        }
        """,
    )
    zx(f"launch watches.go -b watches.go:7 {BUILD}")
    for n in (1, 2):
        watch = zx("watch due")["id"]
        assert pick(zx("continue"), "breakpoint", "locals") == (watch, {"n": str(n), "due": str(n * 2)})
        assert "has ended" in zx("continue")["note"]
        assert [each["id"] for each in zx("breakpoints")["breakpoints"]] == [1]
        if n == 1:
            zx("continue")
    watch = zx("watch --reads calls")["id"]
    assert zx.value("double(4)") == "8", "a watch does not cut a call short"
    assert pick(zx("continue"), "breakpoint", "line") == (watch, 15)


def test_a_slow_step_survives_a_new_breakpoint_and_a_stuck_call_can_be_looked_at(zx):
    zx.write(
        "slow.go",
        """
        package main

        import "fmt"

        func forever() {
            for {
            }
        }

        func main() {
            var word string
            fmt.Scanln(&word)
            fmt.Println(word)
            if word == "" {
                forever()
            }
        }
        """,
    )
    zx(f"launch slow.go -b slow.go:12 {BUILD}")
    assert zx("next --timeout 0.1")["state"] == "running"
    assert zx("break slow.go:15")["verified"]
    assert zx("wait --timeout 0.1")["state"] == "running"
    zx("input hello")
    assert pick(zx("wait"), "reason", "line") == ("step", 13)

    def hint_once_stuck():
        """On a busy machine the deadline may come before the call has begun."""
        hint = zx.fails("print --timeout 0.2 forever()", "timeout")["hint"]
        return "cannot recover" in hint and hint

    hint = eventually(hint_once_stuck)
    assert "`restart`" in hint
    assert zx("wait")["note"] == hint
    assert zx("print --thread 1 word")["value"] == '"hello"'
    assert zx(f"restart {BUILD}")["line"] == 12
