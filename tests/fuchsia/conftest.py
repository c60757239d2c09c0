import contextlib
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from support.processes import eventually

from zxrepl.adapters.standard import free_port
from zxrepl.bridges.fx import table
from zxrepl.bridges.fx.main import main
from zxrepl.bridges.fx.schema import schema

HERE = Path(__file__).parent
# Like the real `fx`, it is a shell script that stays the parent of what it runs, unless that is to have the terminal.
TOOL = """\
#!/bin/sh
{manner} '{python}' -I -S -c 'import sys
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
        for name, manner in {"fx": "", "ffx": "exec"}.items():
            script = TOOL.format(manner=manner, python=sys.executable, tests=HERE.parent, name=name)
            (self.tools / name).write_text(script)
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
        self.anothers_zxdb = subprocess.Popen(argv, env=env, stdout=subprocess.DEVNULL, start_new_session=True)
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
        with contextlib.suppress(ProcessLookupError):
            os.killpg(tree.anothers_zxdb.pid, signal.SIGKILL)
        tree.anothers_zxdb.wait()
    assert violations == []


class FxCli:
    """`fx("threads")` gives the `body`. It runs in this process, and holds every response to the schema."""

    def __init__(self, capsys):
        self._capsys = capsys
        self._responses = schema()["responses"]
        self._seen = 0

    def run(self, request):
        """The status, stdout and stderr, of a command line or a JSON request."""
        try:
            status = main(
                ["cli", *(shlex.split(request) if isinstance(request, str) else ["--json", json.dumps(request)])]
            )
        except SystemExit as exit:
            status = exit.code
        return status, *self._capsys.readouterr()

    def send(self, request):
        status, out, err = self.run(request)
        assert (status, err, out.count("\n")) == (0, "", 1)
        words = request.split() if isinstance(request, str) else [request["command"]]
        names = {word: each.name for each in table.REQUESTS.values() for word in (each.name, *each.aliases)}
        jsonschema.Draft202012Validator(self._responses[next(names[word] for word in words if word in names)]).validate(
            json.loads(out)
        )
        return json.loads(out)

    def __call__(self, request):
        response = self.send(request)
        assert response["success"], f"{request}: {response}"
        return response.get("body")

    def fails(self, request):
        response = self.send(request)
        assert (response["success"], response["body"]) == (False, None), f"{request}: {response}"
        return response["message"]

    def event(self, name):
        """The body of the next such event, waited for as a script would."""
        while True:
            response = self.send(f"wait-for-event --last-seen-seq {self._seen} --timeout 30")
            assert response["success"], f"no {name}: {response}"
            for event in response["events"]:
                self._seen = event["seq"]
                if event["event"] == name:
                    return event["body"]


@pytest.fixture
def fx(fuchsia, capsys):
    return FxCli(capsys)
