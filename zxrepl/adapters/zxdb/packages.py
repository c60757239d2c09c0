"""The package server, from which a device fetches the debug agent and whatever it is to run."""

import asyncio
import contextlib
import hashlib
import os
from collections.abc import AsyncIterator

from zxrepl.adapters.zxdb.tree import Service, Tree
from zxrepl.language.errors import Failure

_DEFAULT_PORT = "8083"
_START_SECONDS = 30
_CHECK_SECONDS = 0.2


class _Server:
    def __init__(self, tree: Tree, prefix: str) -> None:
        self.tree = tree
        self.files = os.path.join(tree.build, "amber-files")
        self.name = f"{prefix}-{hashlib.sha256(os.fsencode(os.path.realpath(self.files))).hexdigest()[:16]}"
        self.service: Service | None = None  # only if we started it
        self.users = 0
        self.turn = asyncio.Lock()

    async def ensure(self) -> None:
        if await self._is_running():
            return
        await self.stop()
        trusted_root = os.path.join(self.files, "repository", "9.root.json")
        if not os.path.exists(trusted_root):
            raise Failure(
                "launch_failed", f"There are no packages to serve: {trusted_root} is missing.", "Run `fx build`."
            )
        configured = (await self.tree.run(self._ffx("config", "get", "repository.server.default_port"))).stdout
        port = configured.strip().strip("\"'")
        service = self.service = await Service.start(
            "The package server",
            self.tree,
            *("ffx", "repository", "server", "start", "--foreground"),
            *("--address", f"[::]:{port if port.isdecimal() else _DEFAULT_PORT}", "--repository", self.name),
            *("--repo-path", self.files, "--trusted-root", trusted_root),
            *("--alias", "fuchsia.com", "--alias", "chromium.org"),
        )
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_START_SECONDS):
                while service.child.status is None:
                    if await self._is_running():
                        return
                    await service.wait(_CHECK_SECONDS)
        raise Failure("launch_failed", service.obituary(f"did not start within {_START_SECONDS} s"))

    async def stop(self, *, deregister: bool = False) -> None:
        service, self.service = self.service, None
        if service:
            if deregister:
                await self._try("target", "repository", "deregister", "-r", self.name)
            await service.stop()
            await self._try("repository", "server", "stop", self.name)  # With no name it would stop everyone's.

    async def _is_running(self) -> bool:
        return (await self.tree.run(self.tree.command("is-package-server-running"))).returncode == 0

    async def _try(self, *arguments: str) -> None:
        with contextlib.suppress(Failure):
            await self.tree.run(self._ffx(*arguments))

    def _ffx(self, *arguments: str) -> list[str]:
        return self.tree.command("ffx", *arguments)


# By build directory. A restart begins its run before the old one ends, and both need the one server.
_servers: dict[str, _Server] = {}


@contextlib.asynccontextmanager
async def serving_packages(tree: Tree, prefix: str, *, deregister: bool = False) -> AsyncIterator[None]:
    """See to it that a server runs, and stop it afterwards if it is ours."""
    server = _servers.setdefault(tree.build, _Server(tree, prefix))
    server.users += 1
    try:
        async with server.turn:
            server.tree = tree
            await server.ensure()
        yield
    finally:
        async with server.turn:
            server.users -= 1
            if not server.users:
                await server.stop(deregister=deregister)
