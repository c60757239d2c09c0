"""Configurations, run under the real debuggers."""

import json
import os
import shutil
import subprocess

import pytest
from support.driver import pick
from support.processes import need

from zxrepl.adapters.registry import debugger_type
from zxrepl.config import AdapterConfig, Config

PROGRAMS = {
    "app.py": "import os, sys\nprint(sys.argv[1], os.environ['WORD'])\n",
    "app.js": "const word = process.env.WORD;\nconsole.log(process.argv[2], word);\n",
    "app.c": "#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **words) {\n"
    '  printf("%s %s\\n", words[1], getenv("WORD"));\n}\n',
    "app.go": 'package main\nimport "os"\nfunc main() {\n\tprintln(os.Args[1], os.Getenv("WORD"))\n}\n',
}


def configure(zx, **keys):
    zx.write(".vscode/launch.json", json.dumps({"configurations": [{"name": "My app", "request": "launch", **keys}]}))


@pytest.mark.parametrize(
    ("kind", "adapter", "source", "line"),
    [
        ("debugpy", "debugpy", "app.py", 2),
        ("node", "node", "app.js", 2),
        ("lldb-dap", "lldb", "app.c", 4),
        ("cppdbg", "gdb", "app.c", 4),
        ("go", "delve", "app.go", 4),
    ],
)
def test_a_configuration_runs_its_program_and_nothing_else(zx, kind, adapter, source, line):
    debugger = debugger_type(adapter, Config())
    need(debugger.find(dict(os.environ), AdapterConfig()), debugger.install)
    program = zx.write(source, PROGRAMS[source]).name
    if source == "app.c":
        program = "app"
        subprocess.run([need(shutil.which("cc"), "apt install gcc"), "-g", "-o", program, source], check=True)
    for name in ("gdb", "lldb-dap", "dlv", "go"):
        zx.write(f"bin/{name}", f"#!/bin/sh\ntouch '{zx.directory}/ran'\n").chmod(0o755)
    zx.write(".env", "WORD=there\n")
    configure(
        zx,
        type=kind,
        program=f"${{workspaceFolder}}/{program}",
        args=["hello"],
        envFile=".env",
        env={"PATH": "${workspaceFolder}/bin:${env:PATH}"},
        miDebuggerPath="${workspaceFolder}/bin/gdb",
        initCommands=["platform shell touch ran"],
    )
    stop = zx(f"launch --config 'My app' -b {source}:{line} --timeout 120")
    assert pick(stop, "file", "line") == (source, line)
    assert "miDebuggerPath, initCommands" in stop["note"]
    assert zx("status")["adapter"] == adapter
    assert pick(zx("continue"), "exit_code", "output") == (0, "hello there\n")
    assert not (zx.directory / "ran").exists()


def test_the_current_file_and_an_edit_between_runs(zx):
    zx.write("app.py", PROGRAMS["app.py"])
    zx.fails("launch --config 'My app'", "not_found")
    configure(zx, type="debugpy", program="${file}", env={"WORD": "one"}, stopOnEntry=True)
    assert zx("launch --config 'My app' app.py word")["reason"] == "entry"
    assert zx("continue")["output"] == "word one\n"
    configure(zx, type="debugpy", program="${file}", env={"WORD": "two"}, stopOnEntry=True)
    assert zx("run")["output"] == "word two\n"


def test_a_configuration_that_attaches(zx):
    command = [need(shutil.which("node"), "Node.js"), "--inspect-brk=0", zx.write("app.js", PROGRAMS["app.js"])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as program:
        try:
            configure(zx, type="node", request="attach", port=program.stderr.readline().split(":")[2].split("/")[0])
            assert pick(zx("launch --config 'My app'"), "reason", "file") == ("attach", "app.js")
            zx.fails("restart", "unsupported")
        finally:
            program.kill()
