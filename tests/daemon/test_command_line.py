import subprocess
import sys

import pytest
from support.driver import ZXREPL, pick

import zxrepl

SCRIPT = "# the tax\nlaunch orders.py -b orders.py:26\n\np 'café'\np subtotal\n"
SAVED_AS = {
    "plain": SCRIPT.encode(),
    "bom and crlf": b"\xef\xbb\xbf" + SCRIPT.replace("\n", "\r\n").encode(),
    "trailing spaces, no last newline": SCRIPT.replace("\n", " \t\n").rstrip().encode(),
    "utf-16": SCRIPT.encode("utf-16"),
}


def test_exit_statuses_and_stopping_at_the_first_failure(orders):
    for line, status in {"p subtotal": 0, "p nothing": 1, "stack 9": 1, "frob": 2, "break 'open": 2, "": 2}.items():
        found, replies = orders.shell_json("-c", line, "-c", "p 1")
        assert (found, len(replies)) == (status, 1 if status else 2), line
    status, replies = orders.shell_json("--keep-going", "-c", "p nothing", "-c", "frob", "-c", "p 1")
    assert (status, [each["success"] for each in replies]) == (1, [False, False, True])
    assert orders.shell_json("-c", "quit", "-c", "next") == (0, [{"success": True, "quit": True}])


def test_command_files_as_people_save_them(zx):
    zx.copy("orders.py")
    for name, data in SAVED_AS.items():
        (zx.directory / "commands").write_bytes(data)
        status, replies = zx.shell_json("-x", "commands", "-c", "kill")
        assert (status, [each.get("value") for each in replies]) == (0, [None, "'café'", "67.0", None]), name
    (zx.directory / "commands").write_bytes(SCRIPT.encode("latin-1"))
    assert "line 4" in zx.shell_json("-x", "commands")[1][0]["message"]
    assert zx.shell_json("-c", "run", "-x", "absent")[1][0]["error"] == "not_found"
    assert zx("get-state")["state"] == "exited"


def test_piped_input_is_commands_or_else_the_programs(orders):
    assert orders.shell_json(input="p subtotal\n# no\np 2\n")[1][1]["value"] == "2"
    assert orders.shell("-x", "-", input="p subtotal\n").stdout.startswith("67.0")
    orders("kill")
    orders.write("echo.py", "import sys\nprint(sys.argv[1:], input())\n")
    status, (entry,) = orders.shell_json("echo.py", "a", "--", "--json", input="piped\n")
    assert (status, *pick(entry, "reason", "line")) == (0, "entry", 1)
    assert orders("continue")["output"] == "['a', '--json'] piped\n"


@pytest.mark.parametrize("arguments", [["--jsno"], ["orders.py", "--verbose"], ["-c"], ["--replay", "a.zxr", "a.py"]])
def test_a_mistaken_option_starts_nothing(zx, arguments):
    status, (reply,) = zx.shell_json(*arguments)
    assert (status, reply["error"]) == (2, "usage")
    assert list(zx.runtime.iterdir()) == []


def test_help_and_version(zx):
    assert zx.shell("--version").stdout == f"zxrepl {zxrepl.__version__}\n"
    assert "--replay" in zx.shell("--help").stdout
    assert list(zx.runtime.iterdir()) == []


def test_a_one_shot_call_imports_next_to_nothing(zx):
    def imported(*argv):
        done = subprocess.run([sys.executable, "-X", "importtime", *argv], capture_output=True, text=True, check=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    zx("get-state")
    extra = imported(ZXREPL, "--json", "-c", "get-state") - imported("-c", "pass")
    assert extra <= {"zxrepl", "zxrepl.cli", "zxrepl.client", "zxrepl.oneshot", "_socket"}
