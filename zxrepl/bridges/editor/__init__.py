"""`zxrepl --dap`: a session as an editor's debug adapter.

Each request of the editor's becomes a command line. The editor learns of a stop from the session's events, not from
the reply to its own step, so it follows anybody's steps in the same way.
"""

import asyncio
import os
import signal

from zxrepl.bridges.editor.adapter import Adapter
from zxrepl.bridges.editor.stdio import connect_stdio


def main(session: str | None) -> int:
    """Helix ends its adapter with SIGKILL. So a child does the work, and outlives that for long enough to clean up."""
    parent_has_gone, parent_lives = os.pipe()
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.close(parent_lives)
    asyncio.run(_serve(session, parent_has_gone))
    return 0


async def _serve(session: str | None, parent_has_gone: int) -> None:
    loop, adapter = asyncio.get_running_loop(), Adapter(session)

    def finish() -> None:
        loop.remove_reader(parent_has_gone)
        adapter.on_close(None)

    loop.add_reader(parent_has_gone, finish)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, finish)
    connect_stdio(adapter.connection)
    await adapter.serve()
