"""Finding gdb and lldb-dap. A launch waits for this, so a program is run only when its files do not tell."""

import contextlib
import glob
import os
import re
import shutil
import subprocess
import sys

from zxrepl.config import AdapterConfig

_FIRST_GDB_WITH_DAP = 14
_LLDB_NAME = re.compile(r"lldb-(dap|vscode)(?:-(\d+))?")
_LLDB_HOMES = ("/usr/lib/llvm-*/bin", "/opt/homebrew/opt/llvm/bin", "/usr/local/opt/llvm/bin")


def find_gdb(env: dict[str, str], config: AdapterConfig) -> str | None:
    """The first on the PATH that speaks DAP: a system's own is often too old, and comes before a newer one."""
    if config.command:
        return shutil.which(config.command[0], path=env.get("PATH"))
    candidates = filter(None, (shutil.which("gdb", path=directory) for directory in _directories(env)))
    return next((path for path in candidates if _speaks_dap(path, env)), None)


def _speaks_dap(gdb: str, env: dict[str, str]) -> bool:
    scripts = os.path.join(os.path.dirname(os.path.dirname(os.path.realpath(gdb))), "share/gdb/python/gdb")
    if os.path.isdir(scripts):
        return os.path.isdir(os.path.join(scripts, "dap"))
    return int((version_of(gdb, env) or "0").partition(".")[0]) >= _FIRST_GDB_WITH_DAP


def find_lldb(env: dict[str, str], config: AdapterConfig) -> str | None:
    """Plain `lldb-dap`; else the newest with a number; else Xcode's."""
    if config.command:
        return shutil.which(config.command[0], path=env.get("PATH"))
    for directories in (_directories(env), [home for pattern in _LLDB_HOMES for home in glob.glob(pattern)]):
        paths = [path for directory in directories for path in glob.glob(f"{glob.escape(directory)}/lldb-*")]
        if found := [path for path in paths if _LLDB_NAME.fullmatch(os.path.basename(path)) and shutil.which(path)]:
            return max(found, key=_rank)
    return (_output_of(["xcrun", "--find", "lldb-dap"], env).strip() or None) if sys.platform == "darwin" else None


def _rank(lldb: str) -> tuple[bool, float]:
    number = re.search(r"-(\d+)(/bin/[^/]+)?$", lldb)
    return "lldb-dap" in os.path.basename(lldb), int(number[1]) if number else float("inf")


def lldb_version(lldb_dap: str, env: dict[str, str]) -> str | None:
    """lldb-dap has no option for it before version 21, but its `lldb` has."""
    return version_of(os.path.join(os.path.dirname(os.path.realpath(lldb_dap)), "lldb"), env)


def version_of(program: str, env: dict[str, str]) -> str | None:
    heading = re.sub(r"\(.*?\)", "", _output_of([program, "--version"], env).partition("\n")[0])
    found = re.search(r"\d+(\.\d+)+", heading)
    return found[0] if found else None


def _directories(env: dict[str, str]) -> list[str]:
    """A relative one would let a project's own files stand in for the debugger."""
    return [each for each in dict.fromkeys(os.get_exec_path(env)) if os.path.isabs(each)]


def _output_of(argv: list[str], env: dict[str, str]) -> str:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True)
        return done.stdout.decode(errors="replace")
    return ""
