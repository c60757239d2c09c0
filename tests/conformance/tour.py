"""One language's tour, built, and ready to be run in a test's session."""

import re
import shlex
import shutil
import subprocess

from support.driver import PROGRAMS
from support.processes import eventually

PATIENCE = "--timeout 120"


def build(language, directory):
    """Returns the source file."""
    source = directory / language.file
    shutil.copy(PROGRAMS / "tour" / language.file, source)
    language.build(source)
    return source


class Tour:
    def __init__(self, zx, language, source):
        self.zx = zx
        self.language = language
        self.source = source
        self.started = []
        lines = enumerate(source.read_text().splitlines(), 1)
        self.line = {mark[1]: number for number, text in lines if (mark := re.search(r"(?:#|//) @(\w+)$", text))}

    def has(self, feature):
        return feature in self.language.features

    def at(self, mark):
        """A marked line as a location, quoted."""
        return shlex.quote(f"{self.source}:{self.line[mark]}")

    def place(self, function, mark):
        """To compare with `where(reply)`."""
        return self.language.function(function), self.line[mark]

    def launch_line(self, scene, options="", arguments=()):
        words = shlex.join(map(str, self.language.launch_words(self.source)))
        return f"launch {PATIENCE} {options} {words} -- {shlex.join([scene, *arguments])}"

    def launch(self, scene, *marks, options="", arguments=()):
        """Launch a scene, with a breakpoint at each mark."""
        breaks = " ".join(f"-b {self.at(mark)}" for mark in marks)
        return self.zx(self.launch_line(scene, f"{breaks} {options}", arguments))

    def start(self, command, scene):
        """Run a scene outside the session, until the end of the test."""
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self.started.append(subprocess.Popen([*command, scene], start_new_session=True, **quiet))
        return self.started[-1]

    def assert_ticking(self):
        """The scene `spin` is running."""
        ticks = self.zx.directory / "ticks"
        for _ in range(2):
            ticks.unlink(missing_ok=True)
            eventually(ticks.exists, seconds=60)


def where(reply):
    return reply.get("function"), reply.get("line")
