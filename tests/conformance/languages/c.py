import os
import shutil
import subprocess
from pathlib import Path

from support.processes import need

from conformance.language import Feature, Language
from zxrepl.adapters.native.discovery import find_lldb
from zxrepl.config import AdapterConfig


class C(Language):
    file = "tour.c"
    features = frozenset(Feature) - {Feature.ASYNC_TASKS}
    crash_type = "SIGSEGV"
    crash_ending = ("signal", "SIGSEGV")

    def missing(self):
        return super().missing() or (None if shutil.which("cc") else "apt install gcc")

    def build(self, source):
        subprocess.run(["cc", "-g", "-O0", "-w", "-pthread", source, "-o", source.with_suffix("")], check=True)

    def launch_words(self, source):
        return ["--adapter", self.adapter, source.with_suffix("")]

    def command(self, source):
        return [source.with_suffix("")]

    def attach_words(self, source):
        return ["--adapter", self.adapter, "--program", source.with_suffix("")]

    def dump_core(self, source, directory):
        """Where the kernel puts a core is the machine's choice, so gdb writes it."""
        need(shutil.which("gdb"), "apt install gdb")
        commands = ["-ex", "run crash", "-ex", "generate-core-file core"]
        subprocess.run(["gdb", "-nx", "-batch", *commands, source.with_suffix("")], cwd=directory, capture_output=True)
        return (directory / "core").rename(directory / "a core")


class OnGdb(C):
    adapter = "gdb"
    raw = ("info frame", "Stack level 0")

    def stub_command(self, source, port):
        need(shutil.which("gdbserver"), "apt install gdbserver")
        return ["gdbserver", "--once", "--no-startup-with-shell", f"127.0.0.1:{port}", source.with_suffix("")]


class OnLldb(C):
    adapter = "lldb"
    raw = ("frame info", "frame #0.*total")

    def stub_command(self, source, port):
        server = Path(find_lldb(dict(os.environ), AdapterConfig())).resolve().with_name("lldb-server")
        need(server.exists(), "apt install lldb-19")
        return [server, "gdbserver", f"127.0.0.1:{port}", "--", source.with_suffix("")]
