import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.processes import eventually

from zxrepl.adapters.standard import free_port

HERE = Path(__file__).parent
TOOL = """\
#!/bin/sh
exec '{python}' -I -S -c 'import sys
sys.path.append("{tests}")
from fuchsia.standin import tools
tools.{name}(sys.argv[1:])' "$@"
"""


class Fuchsia:
    """A checkout with a build, and a device. A process's two threads have its KOID plus 2 and plus 5."""

    def __init__(self, root, shared):
        self.root, self.shared = root, shared
        self.build, self.source = root / "out" / "default", root / "src" / "echo.cc"
        self.tools, self.trusted_root = root / ".jiri_root" / "bin", self.build / "amber-files/repository/9.root.json"
        for directory in (shared, self.tools, self.trusted_root.parent, self.source.parent):
            directory.mkdir(parents=True)
        shutil.copy(HERE / "standin" / "echo.cc", self.source)
        self.trusted_root.write_text("{}")
        (root / ".fx-build-dir").write_text("out/default\n")
        for name in ("fx", "ffx"):
            (self.tools / name).write_text(TOOL.format(python=sys.executable, tests=HERE.parent, name=name))
            (self.tools / name).chmod(0o755)
        self.anothers_zxdb = None
        self._scenario = {"build": str(self.build), "source": str(self.source)}
        self.set(processes=[{"koid": 1000, "name": "echo.cm"}, {"koid": 2000, "name": "echo_client.cm"}])

    def set(self, **scenario):
        self._scenario |= scenario
        (self.shared / "scenario.json").write_text(json.dumps(self._scenario))

    def log(self, name):
        path = self.shared / f"{name}.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def sent(self, command):
        """The arguments of each such request that zxdb has had."""
        return [arguments for name, arguments in self.log("requests") if name == command]

    def calls(self):
        """What was run, in brief, without the polling."""
        brief = [" ".join(call[3:7] if call[1:2] == ["--dir"] else call) for call in self.log("calls")]
        return [call for call in brief if call != "is-package-server-running"]

    def act(self, *orders):
        """Make things happen on the device, all at once. Returns what is alive, attached and stopped afterwards."""
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self.shared / "control"))
            control.sendall(json.dumps(orders).encode() + b"\n")
            return json.loads(control.makefile().read() or "null")

    def run_zxdb(self, port=None):
        """One that somebody else started, as `fx test` does. Returns its port."""
        port = port or free_port()
        argv = [self.tools / "fx", "--dir", self.build, "ffx", "debug", "connect", "--new-agent", "--"]
        argv += ["--enable-debug-adapter", "--debug-adapter-port", str(port)]
        env = {"STANDIN": str(self.shared), "PATH": os.defpath}
        self.anothers_zxdb = subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL)
        eventually((self.shared / "control").exists)
        return port


@pytest.fixture
def fuchsia(zx, monkeypatch):
    """The working directory, as a Fuchsia tree. Afterwards, its tools must never have been misused."""
    tree = Fuchsia(zx.directory, zx.runtime / "standin")
    monkeypatch.setenv("STANDIN", str(tree.shared))
    # A developer's own checkout, and the device behind it, must stay out of reach.
    searched = [each for each in os.environ["PATH"].split(os.pathsep) if not shutil.which("fx", path=each)]
    monkeypatch.setenv("PATH", os.pathsep.join(each for each in searched if not shutil.which("ffx", path=each)))
    for name in ("FUCHSIA_DIR", "FUCHSIA_BUILD_DIR", "FUCHSIA_BUILD_DIR_FROM_FX"):
        monkeypatch.delenv(name, raising=False)
    yield tree
    violations = tree.log("violations")
    if tree.anothers_zxdb:
        tree.anothers_zxdb.kill()
        tree.anothers_zxdb.wait()
    assert violations == []
