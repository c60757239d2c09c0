"""Starting a zxdb of our own."""

import asyncio
import contextlib
import os
import signal
from collections.abc import AsyncIterator

from zxrepl.adapters.tasks import first_of
from zxrepl.adapters.zxdb.tree import Service, Tree
from zxrepl.language.errors import Failure

_READY_SECONDS = 30
_NO_DEVICE = "`ffx target list` shows whether a device or an emulator can be reached."


@contextlib.asynccontextmanager
async def running_zxdb(tree: Tree, port: int, flags: list[str]) -> AsyncIterator[Service]:
    ready = asyncio.Event()
    # Set before zxdb starts and never removed, because by default this signal kills, however early or late it comes.
    asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, ready.set)
    zxdb = await Service.start(
        "`ffx debug connect`",
        tree,
        *("ffx", "debug", "connect", "--new-agent", "--", "--enable-debug-adapter"),
        *(f"--signal-when-ready={os.getpid()}", "--debug-adapter-port", str(port), *flags),
    )
    signalled = asyncio.ensure_future(ready.wait())
    try:
        await first_of(signalled, asyncio.ensure_future(zxdb.child.wait()), seconds=_READY_SECONDS)
        if not ready.is_set():
            raise Failure("launch_failed", zxdb.obituary(f"was not ready within {_READY_SECONDS} s"), _NO_DEVICE)
        yield zxdb
    finally:
        signalled.cancel()
        await zxdb.stop()
