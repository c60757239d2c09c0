"""C, C++, Rust and whatever else compiles to machine code, on gdb or lldb."""

import sys

from zxrepl.adapters.native.discovery import find_gdb, find_lldb
from zxrepl.config import AdapterConfig, Config
from zxrepl.language.errors import Failure

_FINDERS = {"gdb": find_gdb, "lldb": find_lldb}
INSTALL = {
    "gdb": "install gdb 14 or newer: `apt install gdb` (Debian 13, Ubuntu 24.04) or `conda install -c conda-forge gdb`",
    "lldb": "install lldb-dap: `apt install lldb-19`, `dnf install lldb`, or `xcode-select --install`",
}


def preferred_debugger(env: dict[str, str], config: Config) -> str:
    """One that the user's config has a table for; else gdb, which starts sooner, but for lldb on macOS."""
    usual = ["lldb", "gdb"] if sys.platform == "darwin" else ["gdb", "lldb"]
    configured = [name for name in config.adapters if name in usual]
    for name in [*configured, *usual]:
        if _FINDERS[name](env, config.adapters.get(name, AdapterConfig())):
            return name
    raise Failure(
        "launch_failed",
        "No debugger for native programs was found.",
        f"Either {', or '.join(INSTALL[name] for name in usual)}.",
    )
