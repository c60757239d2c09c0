"""`zxrepl --dap`: a session as an editor's debug adapter.

Each request of the editor's becomes a command line. The editor learns of a stop from the session's events, not from
the reply to its own step, so it follows anybody's steps in the same way.
"""

import asyncio
import signal

from zxrepl.bridges.editor.adapter import Adapter
from zxrepl.bridges.editor.stdio import connect_stdio


def main(session: str | None) -> int:
    asyncio.run(_serve(session))
    return 0


async def _serve(session: str | None) -> None:
    adapter = Adapter(session)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, adapter.on_close, None)
    connect_stdio(adapter.connection)
    await adapter.serve()
