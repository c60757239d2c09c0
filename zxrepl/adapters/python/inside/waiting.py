"""A spare interpreter's wait for the run that it is to become."""

from __future__ import annotations

import fcntl
import importlib
import json
import os
import site
import sys
import termios


def until_wanted() -> str:
    """Tell the daemon which files we depend on. It answers with a socket, which is returned, and a terminal."""
    print(json.dumps(_files_read()), flush=True)
    order = os.read(0, 4096)  # Not through `sys.stdin`, which is the program's.
    if not order:
        os._exit(0)
    address, path = json.loads(order)
    terminal = os.open(path, os.O_RDWR | os.O_NOCTTY)
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
    for stream in range(3):
        os.dup2(terminal, stream)
    os.close(terminal)
    importlib.invalidate_caches()
    return str(address)


def _files_read() -> list[str]:
    files = {getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())}
    files |= {sys.executable, os.path.join(sys.prefix, "pyvenv.cfg")}
    for directory in filter(os.path.isdir, sys.path):
        files.update(os.path.join(directory, name) for name in os.listdir(directory) if name.endswith(".pth"))
    found = {each for each in files if isinstance(each, str)}
    return sorted({*found, *map(os.path.dirname, found), *sys.path, site.USER_SITE or ""})
