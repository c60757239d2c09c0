"""Types whose fields say little."""

from support.driver import pick

PROGRAM = """
    package main

    import (
        "fmt"
        "time"
    )

    func first[T any](items []T) T {
        return items[0]
    }

    func main() {
        waits := []time.Duration{0, 7, 1500, -20 * time.Millisecond, time.Second, 90 * time.Second, time.Hour + 1}
        now, row := time.Now(), struct{ name, _ string }{name: "a"}
        fmt.Println(waits)
        fmt.Println(first([]int{1}), now, row)
    }
"""


def test_times_generics_and_unnamed_structs(zx):
    zx.write("spelling.go", PROGRAM)
    stop = zx("launch spelling.go -b spelling.go:9 --timeout 120")
    assert pick(stop, "function", "locals") == ("main.first[int]", {"items": "[]int{1}"})
    names = zx("locals --frame 1")["locals"]
    assert names["waits"] == "[]time.Duration{" + ", ".join(stop["output"].strip("[]\n").split()) + "}"
    assert names["row"] == 'struct { name string; _ string }{name: "a"}'
    assert "," not in names["now"]
