"""Running `ffx`: for a listing, and as plain `fx debug` does, on the user's terminal. No session is involved."""

import asyncio
import os
import signal
import sys

from zxrepl.adapters.zxdb.packages import serving_packages
from zxrepl.adapters.zxdb.tree import Tree, find_root, find_tool
from zxrepl.bridges.fx.backend import Unsuccessful
from zxrepl.client import working_directory
from zxrepl.language.errors import Failure

_SIGNALLED = 128


def _ffx() -> str:
    env = dict(os.environ)
    if found := find_tool("ffx", find_root(working_directory(), env), env):
        return found
    hint = "Run this inside a Fuchsia checkout, or set FUCHSIA_DIR."
    raise Failure("launch_failed", "There is no `ffx`, in a Fuchsia tree or on PATH.", hint)


def ffx_output(*arguments: str) -> str:
    try:
        return asyncio.run(Tree([], working_directory(), "", dict(os.environ)).output([_ffx(), *arguments]))
    except Failure as failure:
        raise Unsuccessful(failure.message) from None


def debug_interactively(arguments: list[str]) -> int:
    try:
        return asyncio.run(_debug(arguments))
    except Failure as failure:
        print(f"zxrepl-fx: {failure.message}", *filter(None, [failure.hint]), sep="\n", file=sys.stderr)
        return 1


async def _debug(arguments: list[str]) -> int:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    zxdb: asyncio.subprocess.Process | None = None
    interruptions: list[int] = []

    def on_signal(number: int) -> None:
        """Ctrl-C reaches zxdb by itself, and there it only means `pause`."""
        if zxdb is None and task and not interruptions:
            interruptions.append(number)
            task.cancel()
        elif zxdb and zxdb.returncode is None and number != signal.SIGINT:
            zxdb.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, on_signal, number)
    try:
        tree = await Tree.around(working_directory(), dict(os.environ))
        argv = [_ffx(), "debug", "connect", *arguments]
        async with serving_packages(tree, "tmp", deregister=True):
            zxdb = await asyncio.create_subprocess_exec(*argv)
            status = await zxdb.wait()
    except asyncio.CancelledError:
        return _SIGNALLED + interruptions[0]
    except OSError as error:
        raise Failure("launch_failed", f"Cannot run `ffx debug connect`: {error}.") from None
    return status if status >= 0 else _SIGNALLED - status
