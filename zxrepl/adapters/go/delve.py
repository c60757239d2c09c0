"""Starting a headless Delve on a program, a process or a core dump; or reaching one that is running."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess

from zxrepl.adapters.base import Installation
from zxrepl.adapters.children import exit_of
from zxrepl.adapters.go import build
from zxrepl.adapters.go.link import DelveLink
from zxrepl.adapters.standard import StandardDebugger, StandardLink
from zxrepl.config import AdapterConfig
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_SETTINGS = ("buildFlags", "dlvFlags")


class Delve(StandardDebugger):
    languages = "Go"
    install = "go install github.com/go-delve/delve/cmd/dlv@latest"
    options = ("test",)
    link_type = DelveLink

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        command = _command(env, config)
        if not command:
            return None
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run([*command, "version"], env=env, capture_output=True, text=True, timeout=10).stdout
            if version := re.search(r"Version: (\S+)", said):
                return Installation(command[0], version[1])
        return Installation(command[0])

    @property
    def title(self) -> str:
        return "Delve"

    @property
    def _link(self) -> DelveLink:
        assert isinstance(self.links[0], DelveLink)
        return self.links[0]

    async def start(self) -> None:
        target = self.target
        target.settings = (self.config.launch if target.request == "launch" else self.config.attach) | target.settings
        if unknown := sorted(target.settings.keys() - _SETTINGS):
            target.notes.append(f"Delve has no use for {', '.join(unknown)}; it takes {' and '.join(_SETTINGS)}.")
        target.settings = {name: _words(name, target.settings.get(name, [])) for name in _SETTINGS}
        await super().start()

    def start_request(self) -> tuple[str, Json]:
        program = self.target.program
        return self.target.request, {
            "near": [self.target.cwd, *([build.package_directory(program)] if program else [])]
        }

    async def connect(self, link: StandardLink) -> None:
        target = self.target
        if target.address:
            return await link.dial(*target.address)
        command = _command(target.caller_env, self.config)
        if not command:
            raise Failure("launch_failed", "Delve (`dlv`) is not installed.", f"Install it: {self.install}")
        address = os.path.join(self.console.directory, "delve")
        flags = ["--headless", "--api-version=2", f"--listen=unix:{address}", *target.settings["dlvFlags"]]
        verb, *arguments = await self._subject()
        await self.start_server([*command, verb, *flags, *arguments])
        return await self.connect_when_listening(link, address)

    async def _subject(self) -> list[str]:
        """Delve's own words for what it is to debug."""
        target = self.target
        if target.pid:
            return ["attach", str(target.pid)]
        assert target.program
        if target.core:
            return ["core", target.program, target.core]
        executable, cwd, arguments = target.program, target.cwd, target.args
        if build.is_source(target.program):
            directory = os.path.join(self.console.directory, "build")
            os.mkdir(directory)
            executable = await build.build(target, directory)
            if build.is_test(target):
                cwd = build.package_directory(target.program)  # As `go test` does, for the sake of `testdata`.
        if build.is_test(target):
            arguments = build.test_arguments(arguments)
        return ["exec", f"--wd={cwd}", *self._streams(), executable, "--", *arguments]

    def _streams(self) -> list[str]:
        stdin, stdout = self.console.paths()
        if stdin == stdout:
            return [f"--tty={stdin}"]
        return [f"--redirect={each}" for each in (f"stdin:{stdin}", f"stdout:{stdout}", f"stderr:{stdout}")]

    def launch_failure(self, message: str) -> Failure:
        words = re.sub(r"(?m)^(API server listening|Delve is gone: it exited).*\n?", "", message).strip() or message
        if re.search(r"decoding dwarf|debug info|debug_info", words):
            hint = "Build it without `-ldflags='-s -w'`, or launch its source."
            return Failure("launch_failed", f"{self.target.argv0 or 'The program'} has no debug information.", hint)
        if "operation not permitted" in words:
            return Failure(
                "permission", words, "Is another debugger attached, or does kernel.yama.ptrace_scope forbid it?"
            )
        if "too old" in words:
            return Failure("launch_failed", words, f"Delve must match the Go version: {self.install}")
        return Failure("launch_failed", words)

    def on_end(self, link: StandardLink, exit_code: int | None) -> None:
        assert self._link.exit_status is not None
        self.observer.exited(*exit_of(self._link.exit_status))

    def source_roots(self) -> list[str]:
        return list(filter(None, [self._link.sources.standard_library]))

    async def detach(self) -> None:
        if self.target.address and not self._link.can_detach:
            hint = "Start it with `--accept-multiclient` to be able to leave; `kill` ends it."
            raise Failure("unsupported", "This Delve ends the program that it launched when its client leaves.", hint)
        await super().detach()


def _words(name: str, given: object) -> list[str]:
    with contextlib.suppress(ValueError):
        if isinstance(given, (str, list)):
            return shlex.split(given) if isinstance(given, str) else [str(each) for each in given]
    raise Failure("usage", f"`{name}` must be a list of flags, or one line of them.", f"Write `--set '{name}=-a -b'`.")


def _command(env: dict[str, str], config: AdapterConfig) -> list[str]:
    """`go install` puts it where the PATH often does not look."""
    name, *flags = config.command or ["dlv"]
    gopath = env.get("GOPATH") or os.path.join(env.get("HOME", ""), "go")
    installed = env.get("GOBIN") or os.path.join(gopath.split(os.pathsep)[0], "bin")
    found = shutil.which(name, path=os.pathsep.join([env.get("PATH", os.defpath), installed]))
    return [found, *flags] if found else []
