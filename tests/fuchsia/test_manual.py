"""The command table, and what is generated from it. tests/manual checks that the committed copies are current."""

import os
import shutil
import subprocess

import pytest
from support.driver import ROOT
from support.processes import need
from support.terminal import Terminal

from zxrepl.bridges.fx import cli, table
from zxrepl.manual.files import generated_files

FILES = generated_files()
SHELLS = {
    "bash": (["--norc", "--noprofile"], "source {}/bash/zxrepl-fx; PS1='% '"),
    "zsh": (["-f"], "fpath+={}/zsh; autoload compinit; compinit -uD; bindkey -e; PS1='%% '"),
    "fish": (
        ["--no-config"],
        "source {}/fish/zxrepl-fx.fish; set fish_autosuggestion_enabled 0; function fish_prompt; echo '% '; end",
    ),
}
COMPLETED = {
    "c": "cli",
    "cli wai": "cli wait-for-event",
    "cli --ack": "cli --ack-seq",
    "cli --ack-seq 3 diag": "cli --ack-seq 3 diagnose-hang",
    "cli bt --force": "cli bt --force-remote-unwind",
    "cli stackTrace --unwinder sig": "cli stackTrace --unwinder sigreturn",
    "cli b ech": "cli b echo.cc",
}


def test_all_27_commands_are_there_under_distinct_names():
    assert len(table.SUBCOMMANDS) == 27
    assert table.REQUESTS.keys() - cli.HANDLERS.keys() == {"start", "stop", "wait-for-event"}
    words = [word for each in table.SUBCOMMANDS.values() for word in (each.name, *each.aliases)]
    assert len(words) == len(set(words))
    assert {"stepIn", "step_into", "stepInto", "stepout", "setDataBreakpoints", "hang_analyze", "memRead"} < set(words)


def test_the_manual_page_is_clean():
    mandoc = need(shutil.which("mandoc"), "apt-get install mandoc")
    lint = subprocess.run([mandoc, "-T", "lint"], input=FILES["man/zxrepl-fx.1"], capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "echo.cc").touch()
    options, setup = SHELLS[shell]
    argv = [need(shutil.which(shell), f"apt-get install {shell}"), *options]
    terminal = Terminal(argv, env={"HOME": str(tmp_path), "PATH": os.environ["PATH"]}, columns=200)
    try:
        terminal.enter(setup.format(ROOT / "completions"))
        for typed, completed in COMPLETED.items():
            terminal.see_at_cursor("%")
            terminal.press(f"zxrepl-fx {typed}\t")
            terminal.see_at_cursor(f"% zxrepl-fx {completed}")
            terminal.press("\x15")
    finally:
        terminal.close()
