"""The daemon's entry point. The client that starts it passes a listening socket as fd 0 and the held lock as fd 1."""

import os
import sys


def main(session: str) -> None:
    # Whatever else we inherited may be a pipe that some caller is waiting to see closed.
    for name in os.listdir("/dev/fd"):
        if int(name) > 2:
            os.closerange(int(name), int(name) + 1)
    listener, lock = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.ftruncate(lock, 0)
    os.write(lock, os.fsencode(f"{os.getpid()}\n{session}"))
    first_directory = os.getcwd() if os.path.exists(".") and os.stat(".").st_nlink else "/"
    os.chdir("/")
    # asyncio imports `ssl` only if it can, and we have no use for its 15 ms and 4 MB.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    import asyncio
    import gc
    import logging

    del sys.modules["ssl"]
    gc.disable()
    from zxrepl.daemon.daemon import Daemon

    gc.freeze()
    gc.enable()
    # asyncio asks for 256 KB at each read. Until glibc has freed a larger block, it maps new memory for each.
    bytearray(1 << 20)
    level = logging.DEBUG if os.environ.get("ZXREPL_LOG") == "debug" else logging.WARNING
    logging.basicConfig(level=level, format="%(asctime)s %(name)s: %(message)s")

    async def serve() -> None:
        await Daemon(session, first_directory).serve(listener)
        os._exit(0)  # Nothing is left to tidy, and the lock should go at once.

    asyncio.run(serve())
