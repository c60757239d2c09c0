"""Processes that we start, and making sure that none outlives us."""

import asyncio
import contextlib
import os
import signal
import subprocess
from collections.abc import Callable
from typing import Any

from zxrepl.language.errors import Failure

# The daemon holds the other end of this shell's input, so it reads EOF if the daemon dies, however that happens.
# The pause lets a debugger take its breakpoints out of a process that it had only attached to.
_WATCHDOG = 'read -r _ || { sleep "$2"; kill -9 "-$1"; }'


class Child:
    """A process in a session of its own, with whatever it starts in turn."""

    def __init__(self, process: asyncio.subprocess.Process, grace: int) -> None:
        self._process = process
        self.pid = process.pid
        self._watchdog: subprocess.Popen[bytes] | None = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "zxrepl-watchdog", str(process.pid), str(grace)],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @classmethod
    async def start(
        cls,
        argv: list[str],
        cwd: str,
        env: dict[str, str],
        *,
        stdin: Any = subprocess.DEVNULL,
        stdout: Any = subprocess.DEVNULL,
        stderr: Any = subprocess.STDOUT,
        before_exec: Callable[[], object] | None = None,
        grace: int = 2,
    ) -> "Child":
        try:
            process = await asyncio.create_subprocess_exec(
                *argv,
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                preexec_fn=before_exec,
            )
        except PermissionError as error:
            raise Failure("permission", f"Cannot run {argv[0]}: {error.strerror}.") from None
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.filename == argv[0] else error
            raise Failure("launch_failed", f"Cannot run {argv[0]}: {cause}.") from None
        return cls(process, grace)

    @property
    def status(self) -> int | None:
        """The exit code; minus the signal; or None while it lives."""
        return self._process.returncode

    async def wait(self) -> int:
        return await self._process.wait()

    async def kill(self) -> None:
        """End it and its descendants, unless it has been released."""
        if not self._watchdog:
            return
        if self.status is None:
            kill_descendants(self.pid)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self.release()
        await self.wait()

    def release(self) -> None:
        """Let it live on after us."""
        watchdog, self._watchdog = self._watchdog, None
        if watchdog:
            watchdog.kill()
            watchdog.communicate()


def kill_descendants(pid: int) -> None:
    if _is_known_to_be_childless(pid):
        return
    import psutil

    with contextlib.suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                descendant.kill()


def _is_known_to_be_childless(pid: int) -> bool:
    """Linux says so at once, where psutil takes 40 ms to import."""
    try:
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children") as children:
                if children.read():
                    return False
    except OSError:
        return False
    return True


def signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"SIG{number}"


def exit_of(status: int) -> tuple[int | None, str | None]:
    """A child's status as an exit code or a signal."""
    return (status, None) if status >= 0 else (None, signal_name(-status))


def describe_status(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"was killed by {signal_name(-status)}"


class Transcript:
    """A pipe for a helper's own messages. It is always drained, and the end is kept to explain a failure."""

    KEPT_BYTES = 4096

    def __init__(self) -> None:
        self._reader, self.fd = os.pipe()
        self._tail = b""
        self._open = True
        os.set_blocking(self._reader, False)
        asyncio.get_running_loop().add_reader(self._reader, self._read)

    def add(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-self.KEPT_BYTES :]

    def last_words(self) -> str:
        self._read()
        return "\n".join(self._tail.decode(errors="replace").strip().splitlines()[-12:])

    def close(self) -> None:
        if self._open:
            self._open = False
            asyncio.get_running_loop().remove_reader(self._reader)
            os.close(self._reader)
            os.close(self.fd)

    def _read(self) -> None:
        if self._open:
            with contextlib.suppress(BlockingIOError):
                self.add(os.read(self._reader, 1 << 16))
