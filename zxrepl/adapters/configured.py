"""Debuggers that zxrepl knows nothing about: one described in the user's config, and a running DAP server."""

import os
import re
import shutil
from typing import Any

from zxrepl.adapters.base import Installation
from zxrepl.adapters.children import Child
from zxrepl.adapters.standard import StandardDebugger, StandardLink, free_port
from zxrepl.config import AdapterConfig
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure


class Configured(StandardDebugger):
    languages = "from your config"
    install = "check `command` in your config"

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        path = shutil.which(config.command[0], path=env.get("PATH")) if config.command else None
        return Installation(path) if path else None

    def start_request(self) -> tuple[str, Json]:
        target = self.target
        if target.request == "attach":
            host, port = target.address or (None, None)
            known = {"pid": target.pid, "processId": target.pid, "host": host, "port": port}
            return "attach", {key: value for key, value in known.items() if value}
        return self.config.request, {
            "program": target.program,
            "args": target.args,
            "cwd": target.cwd,
            "stopOnEntry": target.stop_on_entry,
        }

    def filled(self, defaults: Json) -> Json:
        return {key: self._fill(value) for key, value in defaults.items()}

    async def connect(self, link: StandardLink) -> None:
        if self.config.transport == "stdio":
            return await self.connect_stdio(link, self._fill(self.config.command))
        if self.server_address is None:
            in_directory = os.path.join(self.console.directory, "dap")
            self.server_address = ("127.0.0.1", free_port()) if self.config.transport == "tcp" else in_directory
            argv = self._fill(self.config.command)
            if self._runs_program:
                self.server_argv = argv
                self.server = await self.console.spawn(argv, self.target.cwd, self.target.env)
            else:
                await self.start_server(argv)
        return await self.connect_when_listening(link, self.server_address)

    def program_in_server(self) -> Child | None:
        return self.server if self._runs_program else None

    @property
    def _runs_program(self) -> bool:
        return self.config.transport != "stdio" and any("{program}" in word for word in self.config.command)

    def _fill(self, value: Any) -> Any:
        """Replace `{program}`, `{args}`, `{cwd}`, `{pid}`, `{port}` and `{socket}` in a value from the config."""
        if isinstance(value, dict):
            return self.filled(value)
        if isinstance(value, list):
            return [each for item in value for each in (self.target.args if item == "{args}" else [self._fill(item)])]
        if not isinstance(value, str):
            return value
        address = self.server_address or self.target.address
        known = {
            "program": self.target.program,
            "args": self.target.args,
            "cwd": self.target.cwd,
            "pid": self.target.pid,
            "port": address[1] if isinstance(address, tuple) else None,
            "socket": address,
        }
        placeholder = re.compile(r"\{(" + "|".join(known) + r")\}")
        if whole := placeholder.fullmatch(value):
            return known[whole[1]]
        return placeholder.sub(lambda found: str(known[found[1]]), value)

    async def start_server(self, argv: list[str], **streams: Any) -> None:
        if not argv:
            raise Failure("bad_file", f"`[adapters.{self.target.adapter}]` in your config has no `command`.")
        await super().start_server([str(word) for word in argv], **streams)


class Remote(StandardDebugger):
    languages = "any"
    install = "start a DAP server"

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        return None

    def start_request(self) -> tuple[str, Json]:
        return str(self.target.settings.get("request", "attach")), {}

    async def connect(self, link: StandardLink) -> None:
        assert self.target.address
        await link.dial(*self.target.address)
