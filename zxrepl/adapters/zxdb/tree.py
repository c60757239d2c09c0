"""A Fuchsia checkout: its `fx`, its build directory, and running its tools."""

import asyncio
import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from zxrepl.adapters.children import Child, Transcript, describe_status
from zxrepl.language.errors import Failure

INSTALL = "check out and build Fuchsia: https://fuchsia.dev/fuchsia-src/get-started"
_TOOL_SECONDS = 30
_TERMINATION_SECONDS = 5
_LOOK_AGAIN_SECONDS = 0.02


def find_root(cwd: str, env: dict[str, str]) -> str | None:
    around = (directory for directory in (Path(cwd), *Path(cwd).parents) if (directory / ".jiri_root").is_dir())
    return str(next(around, "")) or env.get("FUCHSIA_DIR") or None


def find_tool(name: str, root: str | None, env: dict[str, str]) -> str | None:
    """The tree's own comes first: the one on `PATH` may be another checkout's."""
    own = [os.path.join(root, ".jiri_root", "bin"), os.path.join(root, "scripts")] if root else []
    return shutil.which(name, path=os.pathsep.join([*own, env.get("PATH", os.defpath)]))


@dataclass
class Tree:
    fx: list[str]
    root: str
    build: str
    env: dict[str, str]

    @classmethod
    async def around(cls, cwd: str, env: dict[str, str], fx: list[str] | None = None) -> Self:
        root = find_root(cwd, env)
        if not fx:
            if not (found := find_tool("fx", root, env)):
                hint = "Run this inside a Fuchsia checkout, or set FUCHSIA_DIR. `connect` joins a zxdb that runs."
                raise Failure("launch_failed", "There is no `fx`, in a Fuchsia tree or on PATH.", hint)
            fx = [found]
        tree = cls(fx, root or cwd, "", env)
        tree.build = os.path.normpath(os.path.join(tree.root, await tree._build_directory()))
        return tree

    async def _build_directory(self) -> str:
        if named := self.env.get("FUCHSIA_BUILD_DIR_FROM_FX") or self.env.get("FUCHSIA_BUILD_DIR"):
            return named
        with contextlib.suppress(OSError):
            if named := Path(self.root, ".fx-build-dir").read_text().strip():
                return named
        return (await self.output([*self.fx, "get-build-dir"])).strip()

    def command(self, *arguments: str) -> list[str]:
        return [*self.fx, "--dir", self.build, *arguments]

    async def run(self, argv: list[str]) -> subprocess.CompletedProcess[str]:
        # Files, because `ffx` may leave a daemon behind that would hold a pipe open.
        with (
            tempfile.TemporaryFile("w+", errors="replace") as out,
            tempfile.TemporaryFile("w+", errors="replace") as err,
        ):
            child = await Child.start(argv, self.root, self.env, stdout=out, stderr=err)
            try:
                status = await asyncio.wait_for(child.wait(), _TOOL_SECONDS)
            except TimeoutError:
                raise Failure("timeout", f"`{_title(argv)}` did not finish within {_TOOL_SECONDS} s.") from None
            finally:
                if child.status is None:
                    await child.kill()
                child.release()
            out.seek(0)
            err.seek(0)
            return subprocess.CompletedProcess(argv, status, out.read(), err.read())

    async def output(self, argv: list[str]) -> str:
        done = await self.run(argv)
        if done.returncode:
            words = (done.stderr or done.stdout).strip()[-Transcript.KEPT_BYTES :]
            raise Failure("launch_failed", f"`{_title(argv)}` {describe_status(done.returncode)}.\n{words}".strip())
        return done.stdout


class Service:
    """A tool that runs until we end it."""

    def __init__(self, name: str, child: Child, transcript: Transcript) -> None:
        self.name = name
        self.child = child
        self._transcript = transcript

    @classmethod
    async def start(cls, name: str, tree: Tree, *arguments: str) -> Self:
        argv, transcript = tree.command(*arguments), Transcript()
        try:
            # Its input stays open: to zxdb's console, the end of input means `quit`.
            child = await Child.start(argv, tree.root, tree.env, stdin=subprocess.PIPE, stdout=transcript.fd)
        except BaseException:
            transcript.close()
            raise
        return cls(name, child, transcript)

    async def wait(self, seconds: float) -> None:
        """Until it has ended, but no longer than this."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.child.wait(), seconds)

    def obituary(self, otherwise: str) -> str:
        """How it ended, or else what is wrong with it; and its last words."""
        status = self.child.status
        fate = otherwise if status is None else describe_status(status)
        return f"{self.name} {fate}.\n{self._transcript.last_words()}".strip()

    async def stop(self) -> None:
        """`fx` is a script that runs `ffx`, which runs the tool: each is signalled, and given time to clean up."""
        family: list[psutil.Process] = []
        with contextlib.suppress(psutil.Error, OSError):
            if self.child.status is None:
                family = psutil.Process(self.child.pid).children(recursive=True)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.child.pid, signal.SIGTERM)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_TERMINATION_SECONDS):
                await self.child.wait()
                while any(_is_alive_in(self.child.pid, each) for each in family):
                    await asyncio.sleep(_LOOK_AGAIN_SECONDS)
        await self.child.kill()
        self._transcript.close()


def _is_alive_in(group: int, process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error, OSError):
        return process.status() != psutil.STATUS_ZOMBIE and os.getpgid(process.pid) == group
    return False


def _title(argv: list[str]) -> str:
    return shlex.join([os.path.basename(argv[0]), *argv[1:]])
