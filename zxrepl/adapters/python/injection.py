"""Getting pydevd into a Python that is already running."""

import os
import shutil
import sys

from zxrepl.adapters.children import Child
from zxrepl.language.errors import Failure

_WAY_AROUND = "`python -m debugpy --listen PORT` lets a program be attached to by its port."


class Injection:
    """gdb or lldb makes the process call our bootstrap.

    It is never killed. If it died in the middle of that call, the process would crash on returning from it.
    """

    def __init__(self, pid: int, socket_path: str) -> None:
        self._pid = pid
        self._log = f"{socket_path}.log"
        self._taken = f"{socket_path}.taken"  # The injected code makes this if it finds another debugger there.

    async def run(self, argv: list[str], env: dict[str, str]) -> None:
        self._check(env)
        with open(self._log, "wb") as log:
            injector = await Child.start(argv, "/", env, stdout=log)
        injector.release()
        await injector.wait()

    def _check(self, env: dict[str, str]) -> None:
        import psutil

        tool = "lldb" if sys.platform == "darwin" else "gdb"
        if not shutil.which(tool, path=env.get("PATH")):
            raise Failure("launch_failed", f"Attaching to Python by pid needs {tool}.", f"Install it. {_WAY_AROUND}")
        try:
            owner = psutil.Process(self._pid).uids().effective
        except psutil.Error:
            raise Failure("not_found", f"There is no process {self._pid}.") from None
        if owner not in (os.getuid(), 0):
            message = f"Process {self._pid} is another user's, so it cannot reach this session's socket."
            raise Failure("permission", message, f"Run zxrepl as that user. {_WAY_AROUND}")

    def failure(self, *, has_ended: bool) -> Failure:
        """Why the process has not connected."""
        if os.path.exists(self._taken):
            hint = "If it runs `debugpy --listen`, attach to that port. If another session has it, detach there."
            return Failure("busy", f"Process {self._pid} has a debugger already.", hint)
        if not has_ended:
            hint = "It may be in a long call to native code. gdb waits for that to return, and then leaves by itself."
            return Failure("timeout", f"Process {self._pid} does not run Python code for us.", hint)
        with open(self._log, errors="replace") as log:
            said = log.read().strip()
        if "ptrace" in said or "not permitted" in said:
            hint = f"Allow it with `sysctl kernel.yama.ptrace_scope=0`, and end any other debugger. {_WAY_AROUND}"
            return Failure("permission", f"The system does not let us attach to {self._pid}.", hint)
        lines = [f"The debugger could not be loaded into {self._pid}.", *said[-1000:].splitlines()[-6:]]
        return Failure("launch_failed", "\n".join(lines), _WAY_AROUND)
