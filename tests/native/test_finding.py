"""Which debugger is installed, and which one a file needs."""

import shutil
import subprocess

import pytest
from support.driver import pick
from support.processes import need

from zxrepl.adapters.detection import elf_sections, language_of_program
from zxrepl.adapters.native import discovery, preferred_debugger
from zxrepl.adapters.native.discovery import find_gdb, find_lldb
from zxrepl.config import AdapterConfig, Config
from zxrepl.language.errors import Failure


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a stand-in that only prints a version, and returns its directory."""
    monkeypatch.setattr(discovery, "_LLDB_HOMES", ())

    def make(name, heading=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\necho '{heading}'\n")
        path.chmod(0o755)
        return str(path.parent)

    return make


def test_a_gdb_that_is_too_old_is_passed_over(install):
    old, new = install("old/bin/gdb", "GNU gdb (Debian 14.9-3) 13.1"), install("new/bin/gdb", "GNU gdb (GDB) 14.2")
    assert find_gdb({"PATH": f"{old}:{new}"}, AdapterConfig()) == f"{new}/gdb"
    assert find_gdb({"PATH": old}, AdapterConfig()) is None
    assert find_gdb({"PATH": old}, AdapterConfig(command=[f"{new}/gdb"])) == f"{new}/gdb"


def test_the_best_lldb_is_taken(install):
    for name in ("lldb-vscode-14", "lldb-vscode", "lldb-dap-9", "lldb-dap-19", "lldb-dap"):
        directory = install(f"bin/{name}")
        install("bin/lldb-dap-wrapper")
        assert find_lldb({"PATH": directory}, AdapterConfig()) == f"{directory}/{name}"


def test_a_projects_own_file_is_never_the_debugger(install, monkeypatch):
    install("here/lldb-dap")
    monkeypatch.chdir(install("here/gdb", "GNU gdb 16.1"))
    with pytest.raises(Failure) as raised:
        preferred_debugger({"PATH": ".:"}, Config())
    assert "apt install lldb-19" in raised.value.hint


def test_the_config_says_which_is_preferred(install):
    install("bin/lldb-dap")
    env = {"PATH": install("bin/gdb", "GNU gdb 16.1")}
    for name in ("gdb", "lldb"):
        assert preferred_debugger(env, Config(adapters={name: AdapterConfig()})) == name


@pytest.mark.parametrize(
    ("name", "content", "language"),
    [
        ("a.py", b"", "python"),
        ("a.mts", b"", "node"),
        ("tool", b"#!/usr/bin/env -S python3 -u\n", "python"),
        ("tool", b"#!/usr/local/bin/node\r\n", "node"),
        ("tool", b"#!/bin/sh\n", None),
        ("tool", b"#!/opt/python-tools/bin/bash\n", None),
        ("tool", b"", None),
        ("tool", b"\x7fELF\x02\x01" + b"\xff" * 100, "native"),
        ("tool", b"\xcf\xfa\xed\xfe" + bytes(100), "native"),
        ("tool", b"\xcf\xfa\xed\xfe" + bytes(100) + b"\xff Go buildinf:", "go"),
    ],
)
def test_the_language_of_a_file(tmp_path, name, content, language):
    (tmp_path / name).write_bytes(content)
    assert language_of_program(str(tmp_path / name)) == language


def test_an_executable_is_told_by_its_sections(tmp_path, build):
    assert ".debug_info" in elf_sections(str(build("edges.c")))
    assert ".debug_info" not in elf_sections(str(build("edges.c", "-s")))
    (tmp_path / "mentions").write_bytes(build("edges.c").path.read_bytes() + b"\xff Go buildinf:")
    assert language_of_program(str(tmp_path / "mentions")) == "native"
    (tmp_path / "main.go").write_text("package main\nfunc main() {}\n")
    subprocess.run([need(shutil.which("go"), "apt install golang"), "build", "main.go"], cwd=tmp_path, check=True)
    assert language_of_program(str(tmp_path / "main")) == "go"


def test_an_executable_needs_no_adapter_named(zx, build, adapter, tmp_path):
    (tmp_path / "config.toml").write_text(f"[adapters.{adapter}]\n")
    program = build("edges.c")
    assert "-g" in zx.fails(f"launch {program.source}", "unsupported")["hint"]
    assert zx(f"launch {program} --timeout 120 -- calm")["exit_code"] == 11
    assert zx("status")["adapter"] == adapter
    [listed] = [each for each in zx("adapters")["adapters"] if each["name"] == adapter]
    assert pick(listed, "found", "languages") == (True, "C, C++, Rust")
    assert int(listed["version"].partition(".")[0]) >= 14
