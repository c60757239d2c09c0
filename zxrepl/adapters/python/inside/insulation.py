"""Keeping the debugger clear of what the program patches in the standard library, as tests do with `mock.patch`.

Otherwise the debugger would use up a mock's answers, be counted among its calls, or take its answers for true.
"""

from __future__ import annotations

import builtins
import functools
import os
import sys
from types import ModuleType
from typing import Any

from .pydevd_names import pydevd

_SHARED = ("json", "os", "posixpath", "queue", "signal", "threading", "time")
_DEBUGGERS = ("_zxrepl.", "_pydev", "pydevd")


class _Unpatched:
    """A module's public functions and classes, as they are now. Its data is still read from the module."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module
        vars(self).update((name, each) for name, each in vars(module).items() if callable(each) and name[0] != "_")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def insulate_debugger() -> None:
    copies = {name: _Unpatched(__import__(name)) for name in _SHARED}
    vars(copies["os"])["path"] = copies["posixpath"]
    # `os.path.exists` would ask a fake file system whether a breakpoint's file is there.
    pydevd.pydevd_file_utils.os_path_exists = functools.partial(os.access, mode=os.F_OK)
    for name, module in list(sys.modules.items()):
        if name.startswith(_DEBUGGERS):
            names = vars(module)
            names.setdefault("open", builtins.open)
            for key, value in list(names.items()):
                if type(value) is ModuleType and value.__name__ in copies:
                    names[key] = copies[value.__name__]
