"""A session's journals on disk, and the commands that turn one into a reproducer."""

import contextlib
import os
import shlex
import time

from zxrepl.client import Paths
from zxrepl.dap.framing import Json
from zxrepl.engine.session import Session
from zxrepl.host.world import LiveWorld
from zxrepl.journal.writer import FileJournal, Journal
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.replies import Recording


class Recorder:
    def __init__(self, paths: Paths, *, is_on: bool) -> None:
        self.previous = paths.journal + ".previous"
        self.journal = FileJournal(paths.journal) if is_on else Journal()
        # An earlier daemon's journal is set aside, unless no program ran under it: the one before may be wanted.
        with contextlib.suppress(OSError), open(paths.journal, "rb") as earlier:
            if any(b'"topic":"start"' in line for line in earlier):
                os.replace(paths.journal, self.previous)

    def keep_out_of_start(self, start: Json) -> None:
        """An earlier daemon's launch line comes back with its secrets in it."""
        env = dict(pair.split("=", 1) for pair in start.get("variables", []))
        self.journal.keep_out(env, shlex.join(["launch", *start.get("args", [])]))

    def status(self, session: Session) -> Recording:
        journal = self.journal
        if not isinstance(journal, FileJournal):
            return {"recording": False, "capturing": session.is_capturing, "ended": "the config has `journal = false`"}
        status: Recording = {"recording": not journal.ended, "capturing": session.is_capturing}
        status |= {"journal": journal.path, "bytes": journal.bytes, "limit": limits.JOURNAL_BYTES}
        if journal.ended:
            status["ended"] = journal.ended
        return status

    async def generate(self, world: LiveWorld, cwd: str, file: str | None, previous: bool, **options: object) -> Json:
        from zxrepl.replay.worker import in_worker

        path = os.path.normpath(os.path.join(cwd, file or _new_name(cwd)))
        has_previous = os.path.exists(self.previous)
        if previous and not has_previous:
            raise Failure("not_found", "No earlier daemon of this session has left a journal.")
        known: Json = {"journal": self.previous}
        if not (previous or (has_previous and not world.has_started)):
            known = self._known_now(world)
        if isinstance(self.journal, FileJournal):
            known["secrets"] = [secret.text for secret in self.journal.masker.secrets]
            known["environment"] = list(self.journal.environment)
        return await in_worker("generate", {"path": path, **known, **options})

    def _known_now(self, world: LiveWorld) -> Json:
        journal = self.journal
        if not isinstance(journal, FileJournal):
            hint = "Set `journal = true` in the config; it applies to the next daemon, after `shutdown`."
            raise Failure("not_captured", "This session keeps no journal.", hint)
        journal.flush()
        if not journal.bytes:
            raise Failure("not_captured", f"The journal is empty: {journal.ended}.")
        known: Json = {"journal": journal.path, "incomplete": journal.ended}
        if world.current and not journal.ended:
            _, output = world.current.console.output.read(0, limits.OUTPUT_BYTES)
            known["output"] = output.decode(errors="backslashreplace")
        return known


def _new_name(directory: str) -> str:
    stem = time.strftime("zxrepl-%Y%m%d-%H%M%S")
    names = (f"{stem}{f'-{number}' if number > 1 else ''}.zxr" for number in range(1, 1000))
    return next(name for name in names if not os.path.lexists(os.path.join(directory, name)))
