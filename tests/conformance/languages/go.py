import os
import shutil
import subprocess

from conformance.language import Feature, Language
from zxrepl.adapters.go.delve import Delve
from zxrepl.config import AdapterConfig


def dlv():
    return Delve.find(dict(os.environ), AdapterConfig()).path


class Go(Language):
    adapter = "delve"
    file = "tour.go"
    features = frozenset(
        {
            Feature.FUNCTION_BREAKPOINTS,
            Feature.RETURNED,
            Feature.THREADS,
            Feature.CALLS,
            Feature.WATCH,
            Feature.REGISTERS,
            Feature.MEMORY,
            Feature.DISASSEMBLE,
            Feature.INSTRUCTION_STEPS,
            Feature.MODULES,
            Feature.ATTACH_PID,
            Feature.ATTACH_STUB,
            Feature.CORE,
        }
    )
    crash_type = "panic"
    crash_ending = ("exit_code", 2)

    def missing(self):
        return super().missing() if shutil.which("go") else "Go, from https://go.dev/dl"

    def build(self, source):
        subprocess.run(["go", "build", "-gcflags=all=-N -l", "-o", *self.command(source), source], check=True)

    def launch_words(self, source):
        return self.command(source)

    def command(self, source):
        return [source.with_suffix("")]

    def stub_command(self, source, port):
        return [dlv(), "exec", "--headless", f"--listen=127.0.0.1:{port}", *self.command(source), "--"]

    def dump_core(self, source, directory):
        script = f"continue\ndump {directory / 'core'}\nexit\n"
        command = [dlv(), "exec", "--allow-non-terminal-interactive", *self.command(source), "--", "crash"]
        subprocess.run(command, input=script, text=True, capture_output=True, check=True)
        return directory / "core"

    def function(self, name):
        return f"main.{name}"
