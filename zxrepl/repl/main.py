"""Starting the prompt."""

import os
import threading

from zxrepl import config
from zxrepl.api import Session


def main(session: str | None, first_line: str | None, *, capture: bool) -> int:
    settings = config.load(config.config_path(os.environ))
    # A daemon takes as long to start as the imports below, so the two overlap.
    threading.Thread(target=_wake_daemon, args=[session], daemon=True).start()
    import asyncio

    from zxrepl.repl.controller import Repl

    return asyncio.run(Repl(session, settings, capture=capture).run(first_line))


def _wake_daemon(name: str | None) -> None:
    with Session(name) as session:
        session.send("get-state", quiet=True)
