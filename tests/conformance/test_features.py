"""The commands that only some debuggers have. Each works, or is `unsupported` and leaves the session as it was."""

import re
import sys

from support.driver import pick

from conformance.language import Feature
from conformance.tour import where


def check_registers(tour, reply):
    assert {"rip", "pc"} & {name.lower() for name in reply["registers"]}


def check_memory(tour, reply):
    assert int.from_bytes(bytes.fromhex(reply["hex"]), sys.byteorder) == 5
    tour.zx.fails("memory 0", "evaluation")


def check_instructions(tour, reply):
    first, second, _ = reply["instructions"]
    assert (first["current"], second.get("current")) == (True, None)
    assert tour.zx(f"disassemble {second['address']} --count 1")["instructions"][0]["text"] == second["text"]


def check_modules(tour, reply):
    assert reply["total"] >= len(reply["modules"]) > 0
    assert all(each["name"] for each in reply["modules"])


def check_raw(tour, reply):
    assert re.search(tour.language.raw[1], reply["output"])


def check_tasks(tour, reply):
    assert reply["tasks"] == []


def check_signals(tour, reply):
    assert reply["signals"] == {"SIGUSR1": True}


def check_instruction_step(tour, reply):
    assert pick(reply, "reason", "function") == ("step", tour.language.function("total"))
    if tour.has(Feature.DISASSEMBLE):
        following = tour.zx("disassemble --count 2")["instructions"][1]["address"]
        tour.zx("nexti")
        assert tour.zx("disassemble --count 1")["instructions"][0]["address"] == following


def check_lone_step(tour, reply):
    assert pick(reply, "reason", "function") == ("step", tour.language.function("total"))


def check_watch(tour, reply):
    assert pick(reply, "watch", "condition") == ("sum", "sum > 0")
    expected = tour.zx.value("sum + i * i")
    stop = tour.zx("continue")
    assert pick(stop, "reason", "breakpoint", "function") == (
        "watchpoint",
        reply["id"],
        tour.language.function("total"),
    )
    assert tour.zx.value("sum") == expected
    tour.zx(f"delete {reply['id']}")


def test_each_works_or_is_unsupported(tour):
    zx = tour.zx
    zx(f"tbreak {tour.at('add')} if i == 2")
    assert where(tour.launch("sum")) == tour.place("total", "add")
    for feature, line, check in [
        (Feature.REGISTERS, "registers", check_registers),
        (Feature.MEMORY, "memory &count 4", check_memory),
        (Feature.DISASSEMBLE, "disassemble --count 3", check_instructions),
        (Feature.MODULES, "modules", check_modules),
        (Feature.RAW, f"raw {tour.language.raw[0] if tour.language.raw else 'help'}", check_raw),
        (Feature.ASYNC_TASKS, "async-backtrace", check_tasks),
        (Feature.SIGNALS, "catch signal USR1", check_signals),
        (Feature.INSTRUCTION_STEPS, "stepi", check_instruction_step),
        (Feature.SINGLE_THREAD, "next --single-thread", check_lone_step),
    ]:
        if tour.has(feature):
            check(tour, zx(line))
        else:
            zx.fails(line, "unsupported")
    zx(f"until {tour.at('call')}")
    if tour.has(Feature.WATCH):
        check_watch(tour, zx("watch sum if sum > 0"))
    else:
        zx.fails("watch sum", "unsupported")
    assert zx("dap threads")["body"]["threads"]
    zx.fails("dap stepBack {}", "unsupported")
    assert zx.send("dap nonsense")["error"] in ("adapter", "unsupported")
    assert pick(zx("continue"), "exit_code", "output") == (0, "sum 30\n")
