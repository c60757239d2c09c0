"""Starting the prompt."""

import os
import sys
import threading

from zxrepl import config
from zxrepl.api import Session


def main(session: str | None, first_line: str | None, *, capture: bool) -> int:
    settings = config.load(config.config_path(os.environ))
    # A daemon takes as long to start as the imports below, so the two overlap.
    threading.Thread(target=_wake_daemon, args=[session], daemon=True).start()
    import asyncio

    from zxrepl.repl.controller import Repl

    status = asyncio.run(Repl(session, settings, capture=capture).run(first_line))
    try:
        sys.stdout.flush()
    except OSError:  # The terminal has gone, and takes what was left to write with it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return status


def _wake_daemon(name: str | None) -> None:
    with Session(name) as session:
        session.send("get-state", quiet=True)
