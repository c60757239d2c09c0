"""Real adapters that zxrepl's code does not know, set up as docs/other-debuggers.md says."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from support.driver import ROOT, pick
from support.processes import eventually, need

SUMS = """
    def square(n)
      n * n
    end

    numbers = (0...200).to_a
    sum = 0
    3.times do |i|
      part = square(i)
      sum += part
    end
    puts "sum #{sum} #{ARGV}"
    puts "hello #{$stdin.gets}"
    exit 3
"""


@pytest.fixture
def rdbg(zx):
    command = need(shutil.which("rdbg") or shutil.which("rdbg3.1"), "apt install ruby")
    recipe = re.search(r"```toml\n(\[adapters\.ruby\].*?)```", (ROOT / "docs/other-debuggers.md").read_text(), re.S)
    Path(os.environ["ZXREPL_CONFIG"]).write_text(recipe[1].replace('"rdbg"', json.dumps(command)))
    zx.write("sums.rb", SUMS)
    return command


def test_ruby(zx, rdbg):
    stop = zx("launch sums.rb -b sums.rb:8 --timeout 60 -- 'a b'")
    assert (stop["line"], stop["locals"]["i"], zx("status")["adapter"]) == (8, "0", "ruby")
    assert zx("status")["processes"][0]["pid"] == int(zx.value("Process.pid"))
    assert pick(zx("step"), "function", "line") == ("Object#square", 2)
    assert zx("print --frame 1 sum + 1")["value"] == "1"
    page = zx(f"variables {zx('print --frame 1 numbers')['ref']} --start 150 --count 2")
    assert [each["value"] for each in page["variables"]] == ["150", "151"]
    zx("delete 1")
    assert zx("trace --hits 2 sums.rb:9 i, part")["rows"] == [["0", "0"], ["1", "1"]]
    assert zx("set sum = 10")["value"] == "10"
    assert zx("until sums.rb:11")["locals"]["sum"] == "15"
    assert 'sum 15 ["a b"]' in zx("continue --until-output 'sum.*\\n'")["output"]
    zx("input Ada")
    ended = zx("wait")
    assert ended["exit_code"] == 3
    assert "hello Ada" in ended["output"]


def test_placeholders_inside_a_word(zx):
    Path(os.environ["ZXREPL_CONFIG"]).write_text("""
        [adapters.echo]
        command = ["sh", "-c", "printf '<%s>' {args} {stop_on_entry} >&2"]
    """)
    zx.write("toy.txt", "")
    message = zx.fails("""launch toy.txt --adapter echo -- 'a b' "it's" """, "launch_failed")["message"]
    assert message.endswith("<a b><it's><false>")


def test_connecting_to_rdbg(zx, rdbg):
    command = [rdbg, "--open", "--host=127.0.0.1", "--port=0", "sums.rb"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as ruby:
        try:
            port = eventually(psutil.Process(ruby.pid).net_connections, 60)[0].laddr.port
            assert zx(f"connect 127.0.0.1:{port} --set request=launch --set localfs=true -b sums.rb:11")["line"] == 11
            assert zx.value("sum") == "5"
            assert zx("detach")["state"] == "idle"
            assert ruby.wait(timeout=60) == 3
        finally:
            ruby.kill()


def test_stock_debugpy_runs_in_our_terminal_and_announces_a_child(zx):
    Path(os.environ["ZXREPL_CONFIG"]).write_text(f"""
        [adapters.stock]
        command = {json.dumps([sys.executable, "-m", "debugpy.adapter"])}
        launch = {{ console = "integratedTerminal" }}
    """)
    zx.write(
        "family.py",
        """
        import subprocess, sys
        if len(sys.argv) == 1:
            subprocess.run([sys.executable, __file__, "child"])
        print(sys.argv[1:], sys.stdin.isatty())
        """,
    )
    assert pick(zx("launch family.py --adapter stock -b family.py:4 --timeout 120"), "process", "line") == ("p2", 4)
    assert pick(zx("continue --timeout 60"), "process", "line") == ("p1", 4)
    assert zx("continue --timeout 60")["exit_code"] == 0
    assert zx("output")["output"].endswith("['child'] True\n[] True\n")
