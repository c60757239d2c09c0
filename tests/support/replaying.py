"""What every end-to-end test ends with."""

import asyncio

from zxrepl.engine.outside import Outside
from zxrepl.engine.snapshots import read_recording, write_stop
from zxrepl.journal import archive
from zxrepl.journal.writer import Journal
from zxrepl.replay.packing import generate
from zxrepl.replay.player import RecordedWorld
from zxrepl.replay.replaying import replay


def save_and_replay(journal):
    """Raises `diverged` if the engine, given the same inputs, answers differently."""
    path = f"{journal}.zxr"
    generate(journal, path)
    replay(path, lambda line, reply: None)
    stored = archive.read_for_exploring(path)

    async def read_back():
        return read_recording(Outside(RecordedWorld([]), Journal()), path, stored)

    assert [write_stop(stop) for stop in asyncio.run(read_back()).stops] == stored["stops"]
