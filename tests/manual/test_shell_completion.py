"""Pressing Tab in the real shells."""

import os
import shutil

import pytest
from support.driver import ROOT, ZXREPL
from support.processes import need
from support.terminal import Terminal

SCRIPTS = ROOT / "completions"
SHELLS = {
    "bash": (["--norc", "--noprofile"], f"source {SCRIPTS}/bash/zxrepl; PS1='% '"),
    "zsh": (["-f"], f"fpath+={SCRIPTS}/zsh; autoload compinit; compinit -uD; bindkey -e; PS1='%% '"),
    "fish": (
        ["--no-config"],
        f"source {SCRIPTS}/fish/zxrepl.fish; set fish_autosuggestion_enabled 0; function fish_prompt; echo '% '; end",
    ),
}
COMPLETED = {
    "--keep": "--keep-going",
    "--stop-on": "--stop-on-entry",
    "ord": "orders.py",
    "--completion fi": "--completion fish",
    "--adapter del": "--adapter delve",
    "-s night": "-s nightly",
    "--session=night": "--session=nightly",
    "--replay bu": "--replay bug.zxr",
    "-c threads -c regi": "-c threads -c registers",
    "-c 'unti": "-c 'until",
    "-c 'launch ord": "-c 'launch orders.py",
    "-c 'launch orders.py --stop": "-c 'launch orders.py --stop-on-entry",
    "-c 'n --until-c": "-c 'n --until-changed",
    "-c 'launch --adapter del": "-c 'launch --adapter delve",
    "-c 'reproducer ope": "-c 'reproducer open",
    '-c "reproducer open bu': '-c "reproducer open bug.zxr',
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(zx, shell, tmp_path):
    executable = need(shutil.which(shell), f"apt-get install {shell}")
    for name in ("orders.py", "bug.zxr", "bug.txt"):
        zx.write(name, "")
    zx.another(session="nightly")("get-state")
    options, setup = SHELLS[shell]
    env = {"HOME": str(tmp_path), "PATH": os.path.dirname(ZXREPL) + os.pathsep + os.environ["PATH"]}
    terminal = Terminal([executable, *options], env=env, columns=200)
    try:
        terminal.enter(setup)
        terminal.see_at_cursor("%")
        for typed, completed in COMPLETED.items():
            terminal.press(f"zxrepl {typed}\t")
            # Whether the quote is closed, or a space added, is up to the shell.
            terminal.until(lambda: terminal.cursor_line.rstrip("'\" =\\") == f"% zxrepl {completed}", 20)  # noqa: B023
            terminal.press("\x05\x15")
            terminal.see_at_cursor("%")
        terminal.press("zxrepl -c 'dis\t\t\t" if shell == "bash" else "zxrepl -c 'dis\t")
        terminal.see("disassemble" if shell == "bash" else "Switch breakpoints off")
    finally:
        terminal.close()
