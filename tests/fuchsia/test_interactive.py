"""`zxrepl-fx` without `cli`: plain zxdb on the user's terminal."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pexpect

ZXREPL_FX = str(Path(sys.executable).with_name("zxrepl-fx"))


def test_it_serves_packages_meanwhile_and_gives_zxdbs_status(fuchsia):
    fuchsia.set(prefix="tmp")
    terminal = pexpect.spawn(ZXREPL_FX, ["--attach", "echo.cm", "-e", "break main", "--", "cli"], timeout=30)
    terminal.expect_exact("on a terminal: True, packages: True")
    terminal.expect_exact("ready")
    terminal.sendintr()
    terminal.expect_exact("paused")
    terminal.sendline("quit 7")
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 7
    assert fuchsia.calls() == [
        "ffx config get repository.server.default_port",
        "ffx repository server start",
        "ffx debug connect --attach echo.cm -e break main -- cli",
        "ffx target repository deregister",
        "package server SIGTERM",
        "ffx repository server stop",
    ]


def test_being_terminated_ends_zxdb_and_leaves_anothers_package_server(fuchsia):
    (fuchsia.shared / "serving").touch()
    with subprocess.Popen([ZXREPL_FX], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.terminate()
        assert running.wait(30) == 128 + signal.SIGTERM
    assert fuchsia.calls() == ["ffx debug connect"]


def test_help_and_a_missing_fx(fuchsia):
    assert subprocess.run([ZXREPL_FX, "-h"], capture_output=True, text=True).stdout.startswith("Usage: zxrepl-fx")
    shutil.rmtree(fuchsia.tools)
    done = subprocess.run([ZXREPL_FX, "-a", "echo.cm"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.splitlines()[0]) == (
        1,
        "zxrepl-fx: There is no `fx`, in a Fuchsia tree or on PATH.",
    )
    assert fuchsia.calls() == []
