import json
import os
import shutil
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.driver import pick
from support.processes import kill_daemon

from zxrepl.journal.writer import FileJournal, as_lines
from zxrepl.language import limits
from zxrepl.replay.packing import generate


def rewritten(path, member, change):
    with zipfile.ZipFile(path) as zipped:
        members = {name: zipped.read(name).decode() for name in zipped.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as zipped:
        for name, text in members.items():
            zipped.writestr(name, text)


@pytest.fixture
def saved(zx):
    """The replies of a short session that has been saved as bug.zxr."""
    zx.copy("orders.py")
    lines = ["launch orders.py -b orders.py:26 --capture", "stack 1", "p subtotal * 2", "next", "continue"]
    replies = [zx(line) for line in lines]
    zx("reproducer generate bug.zxr --note 'should be 77.40'")
    return replies


def test_generate_says_what_is_inside(saved, zx):
    info = zx("reproducer info bug.zxr")
    assert pick(info, "path", "format", "adapter", "program") == ("bug.zxr", 1, "debugpy", "orders.py")
    assert pick(info, "note", "bytes") == ("should be 77.40", os.path.getsize("bug.zxr"))
    assert info["holds"] == {
        "commands": 5,
        "stops": 2,
        "sources": ["orders.py"],
        "output_bytes": len(saved[-1]["output"]),
        "masked": 0,
        "captured": True,
    }
    assert stat.S_IMODE(os.stat("bug.zxr").st_mode) == 0o600
    with zipfile.ZipFile("bug.zxr") as zipped:
        *names, source = zipped.namelist()
        assert names == ["manifest.json", "journal.jsonl", "stops.jsonl", "output.txt"]
        assert zipped.read(source) == (zx.directory / "orders.py").read_bytes()
        assert b"import dataclass" not in zipped.read("journal.jsonl")
    first, second = zx("reproducer generate")["path"], zx("reproducer generate")["path"]
    assert first != second
    assert os.path.exists(first)


def test_generate_overwrites_only_a_reproducer(saved, zx):
    zx("reproducer generate bug.zxr")
    zx.fails("reproducer generate orders.py", "bad_file")
    zx.fails("reproducer generate nowhere/bug.zxr", "not_found")
    assert "def invoice" in (zx.directory / "orders.py").read_text()


def test_it_replays_with_no_program_no_daemon_and_another_directory(saved, zx, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    shutil.move("bug.zxr", elsewhere)
    os.unlink("orders.py")
    bare = {"PATH": "/nowhere", "ZXREPL_RUNTIME_DIR": str(tmp_path / "unused")}
    assert zx.shell_json("--replay", "bug.zxr", cwd=elsewhere, env=bare) == (0, saved)
    text = zx.shell("--replay", "bug.zxr", cwd=elsewhere, env=bare).stdout
    assert "> p subtotal * 2\n134.0" in text
    assert not (tmp_path / "unused").exists()


def test_replay_computes_its_replies_and_shows_both_sides(saved, zx):
    rewritten("bug.zxr", "journal.jsonl", lambda text: text.replace('"result":"134.0"', '"result":"135.0"'))
    status, replies = zx.shell_json("--replay", "bug.zxr")
    assert (status, replies[:2]) == (1, saved[:2])
    assert pick(replies[2], "error", "line", "key") == ("diverged", "p subtotal * 2", "value")
    assert pick(replies[2], "recorded", "replayed") == ("134.0", "135.0")


def test_a_key_that_was_not_recorded_is_no_difference(saved, zx):
    rewritten(
        "bug.zxr", "journal.jsonl", lambda text: text.replace('"value":"134.0","type":"float"', '"value":"134.0"')
    )
    assert zx.shell_json("--replay", "bug.zxr") == (0, saved)


def test_exploring(saved, zx):
    zx("shutdown")
    zx.write("orders.py", "not the same file\n")
    assert pick(zx("reproducer open bug.zxr"), "stop", "file", "line", "past") == (1, "orders.py", 26, True)
    state = zx("get-state")
    assert pick(state, "state", "reproducer") == ("stopped", str(zx.directory / "bug.zxr"))
    assert state["processes"][0]["threads"][0]["name"] == "MainThread"
    assert zx("stack 1")["frames"] == saved[1]["frames"]
    assert (zx.value("subtotal * 2"), zx.value("items[0].qty")) == ("134.0", "10")
    assert zx("ll")["lines"][0].startswith("def invoice")
    assert zx("list orders.py:1")["lines"][0] != "not the same file"
    assert zx(f"variables {zx('scopes')['scopes'][0]['ref']}")["variables"][0]["name"] == "customer"
    assert zx("frame 1")["function"] == "main"
    assert "items" in zx("locals")["locals"]
    for line in ("p subtotal * 3", "list /etc/passwd:1", "break orders.py:1", "run", "exec 1", "trace 3 x"):
        zx.fails(line, "not_captured")
    assert zx.another("someone")("get-state")["state"] == "idle"

    assert pick(zx("next"), "stop", "changed") == (2, {"tax": "13.4"})
    assert [each.get("value") for each in zx("history tax")["stops"]] == [None, "13.4"]
    zx("back")
    assert zx("continue") == {**saved[-1], "past": True}
    assert zx("output")["output"] == saved[-1]["output"]
    zx.fails("continue", "not_captured")
    zx.fails("locals", "no_program")
    assert zx("back")["stop"] == 2
    assert zx("reproducer close")["state"] == "idle"
    zx.fails("stack", "no_program")


def test_an_open_reproducer_stays_apart_from_the_live_session(saved, zx):
    zx("shutdown")
    zx.write("mine.py", "input()\n")
    zx("launch mine.py --timeout 0")
    zx("reproducer open bug.zxr")
    zx.fails("launch absent.py --replace", "not_found")
    assert zx("kill")["state"] == "exited"
    assert zx.value("customer") == "'ACME'"
    assert zx("launch mine.py --stop-on-entry")["file"] == zx("context")["file"] == "mine.py"
    with open(zx("reproducer status")["journal"]) as journal:
        assert "ACME" not in journal.read()


def test_commands_after_a_replay_explore_it(saved, zx):
    status, replies = zx.shell_json("--replay", "bug.zxr", "-c", "p customer")
    assert (status, replies[-1]["value"]) == (0, "'ACME'")


def test_interleaved_clients_pauses_and_timeouts_replay_the_same_every_time(zx):
    zx.write("spin.py", "import itertools\nfor n in itertools.count():\n    pass\n")
    zx("reproducer status")  # A reproducer leaves this out, and must still know whose time ran out.
    zx("launch spin.py --timeout 0.2")
    other = zx.another("other")
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(other, "wait --timeout inf")
        paused = zx("pause")
        assert waiting.result()["stop"] == paused["stop"]
        list(threads.map(lambda each: [each.send(line) for line in ("next", "p n") * 5], (zx, other)))
    zx("reproducer generate spin.zxr")
    first = zx.shell_json("--replay", "spin.zxr")
    assert (first[0], len(first[1])) == (0, 23)
    assert zx.shell_json("--replay", "spin.zxr") == first


def test_a_killed_daemon_leaves_enough(orders):
    orders("next")
    for _ in range(2):
        kill_daemon(orders)
    assert orders("reproducer generate lost.zxr")["holds"]["stops"] == 2
    assert orders.shell_json("--replay", "lost.zxr")[1][1]["changed"] == {"tax": "13.4"}
    orders("run")
    assert orders("reproducer generate now.zxr")["holds"]["stops"] == 1
    assert orders("reproducer generate then.zxr --previous")["holds"]["stops"] == 2
    assert orders("reproducer rerun now.zxr")["commands"] == 1


def test_shutdown_removes_the_journal_unless_capturing(orders):
    journal = orders("reproducer status")["journal"]
    assert stat.S_IMODE(os.stat(journal).st_mode) == 0o600
    orders("shutdown")
    assert not os.path.exists(journal)
    orders("launch orders.py -b orders.py:26 --capture")
    assert "reproducer generate" in orders("shutdown")["note"]
    assert orders("reproducer generate kept.zxr")["holds"]["captured"]


def test_the_config_can_switch_the_journal_off(zx, tmp_path):
    (tmp_path / "config.toml").write_text("journal = false\n")
    assert zx("reproducer status")["recording"] is False
    assert "journal = true" in zx.fails("reproducer generate", "not_captured")["hint"]
    assert list(zx.runtime.glob("*.journal")) == []


def test_a_journal_at_its_limit_says_so_and_has_no_hole(orders, tmp_path, monkeypatch):
    orders("next")
    with open(orders("reproducer status")["journal"]) as whole:
        records = [json.loads(line) for line in whole]
    first_reply = next(index for index, each in enumerate(records) if each["kind"] == "reply")
    short = FileJournal(str(tmp_path / "short"))
    for index, record in enumerate(records):
        if index == first_reply + 3:
            monkeypatch.setattr(limits, "JOURNAL_BYTES", short.bytes)
        short.add(record)
        short.flush()
    reply = generate(short.path, "short.zxr")
    assert "limit" in reply["incomplete"]
    assert reply["holds"]["commands"] == 1
    assert orders.shell_json("--replay", "short.zxr")[0] == 0


def test_a_full_disk_costs_the_journal_and_not_the_session(orders):
    room = orders("reproducer status")["bytes"] + 1500
    daemon = psutil.Process(orders("get-state")["daemon_pid"])
    daemon.rlimit(psutil.RLIMIT_FSIZE, (room, psutil.RLIM_INFINITY))
    assert orders("next 2")["line"] == 28
    assert "could not be written" in orders("reproducer status")["ended"]
    daemon.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    assert "could not be written" in orders("reproducer generate part.zxr")["incomplete"]
    assert orders.shell_json("--replay", "part.zxr")[1][0]["line"] == 26


def test_rerun_finds_the_first_difference(saved, zx, tmp_path):
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    program = shutil.copy("orders.py", checkout)
    rerun = f"reproducer rerun {zx.directory}/bug.zxr"
    assert zx.shell_json("-c", rerun, cwd=checkout) == (0, [{"success": True, "commands": 5}])
    with open(program) as file:
        fixed = file.read().replace('"ACME"', '"Initech"')
    with open(program, "w") as file:
        file.write(fixed)
    status, (reply,) = zx.shell_json("-c", rerun, cwd=checkout)
    assert (status, *pick(reply, "error", "key")) == (1, "diverged", "locals.customer")
    assert pick(reply, "recorded", "replayed") == ("'ACME'", "'Initech'")
    assert [each["name"] for each in zx("sessions")["sessions"]] == [zx.session.name]


def test_rerun_ignores_addresses_and_pids_and_overlaps_commands(zx, monkeypatch):
    zx.write("ids.py", "import os\nthing, pid = object(), os.getpid()\nprint(pid, os.environ['MODE'], input())\n")
    zx("launch ids.py -b ids.py:3 --env MODE=quiet")
    zx("get-state")
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(zx.another("other"), "continue --timeout inf")
        zx("events --wait --after 0")
        zx("input hello")
        assert waiting.result()["state"] == "exited"
    zx("reproducer generate ids.zxr")
    monkeypatch.setenv("MODE", "quiet")
    assert zx("reproducer rerun ids.zxr")["commands"] == 5


@pytest.mark.parametrize("data", [None, [0, {"kind": 1}], [10, {"kind": 1}], [{}, 0, {"kind": 1}], ',0,{"kind":'])
def test_a_record_is_one_line_whatever_it_holds(data):
    for records in (
        [{"kind": "a", "data": data}, {"kind": "b"}],
        [{"data": data}],
        [{"kind": "a"}, {"data": data}],
        [],
    ):
        assert [json.loads(line) for line in as_lines(records).splitlines()] == records


def test_rerun_ignores_decimal_addresses_and_masks_of_any_length(zx, monkeypatch):
    monkeypatch.setenv("LEVEL", "3")
    monkeypatch.setenv("A_SECRET", "ab/cdefg/h")
    zx.write("ids.py", "import os\nprint(id(object()), 'LEVEL=' + os.environ['LEVEL'], os.environ['A_SECRET'], '*')\n")
    zx("launch ids.py")
    zx("reproducer generate ids.zxr")
    assert zx.shell_json("--replay", "ids.zxr")[1][0]["output"].endswith(" LEVEL=* **/*****/* *\n")
    assert zx("reproducer rerun ids.zxr")["commands"] == 1
    zx.write("ids.py", (zx.directory / "ids.py").read_text().replace("'*'", "'§'"))
    assert zx.fails("reproducer rerun ids.zxr", "diverged")["key"] == "output"
