"""Debuggers that zxrepl knows nothing about: one described in the user's config, and a running DAP server."""

import os
import re
import shlex
import shutil
from typing import Any

from zxrepl.adapters.base import Installation
from zxrepl.adapters.children import Child
from zxrepl.adapters.foreign import ForeignLink
from zxrepl.adapters.standard import StandardDebugger, StandardLink, free_port
from zxrepl.config import AdapterConfig
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_PLACEHOLDER = re.compile(r"\{(program|args|cwd|pid|host|port|socket|stop_on_entry)\}")
_GOODBYE_SECONDS = 1


class Remote(StandardDebugger):
    languages = "any"
    install = "start a DAP server"
    link_type = ForeignLink

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        return None

    def start_request(self) -> tuple[str, Json]:
        request = self.target.settings.get("request", "attach")
        if request not in ("launch", "attach"):
            raise Failure("usage", f"`request` must be `launch` or `attach`, not {request!r:.40}.")
        return request, {}

    async def connect(self, link: StandardLink) -> None:
        assert self.target.address
        await link.dial(*self.target.address)


class Configured(Remote):
    languages = "from your config"
    install = "check `command` in your config"

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        path = shutil.which(config.command[0], path=env.get("PATH")) if config.command else None
        return Installation(path) if path else None

    async def start(self) -> None:
        target = self.target
        if target.core:
            raise Failure("unsupported", f"`{target.adapter}` has no known way to open a core.", "`--set` may say how.")
        if target.request != "connect":
            if not self.config.command:
                raise Failure("bad_file", f"`[adapters.{target.adapter}]` in your config has no `command`.")
            if self.config.transport == "tcp":
                self.server_address = "127.0.0.1", free_port()
            elif self.config.transport == "socket":
                self.server_address = os.path.join(self.console.directory, "dap")
        await super().start()

    def start_request(self) -> tuple[str, Json]:
        target = self.target
        if target.request == "connect":
            return super().start_request()
        if target.request == "attach":
            host, port = target.address or (None, None)
            known = {"pid": target.pid, "processId": target.pid, "host": host, "port": port}
            return "attach", {key: value for key, value in known.items() if value}
        asked = {"program": target.program, "args": target.args, "cwd": target.cwd, "stopOnEntry": target.stop_on_entry}
        return self.config.request, asked

    def filled(self, defaults: Json) -> Json:
        filled: Json = self._fill(defaults, self.target.address or self.server_address)
        return filled

    async def connect(self, link: StandardLink) -> None:
        if self.target.request == "connect":
            return await super().connect(link)
        argv = [_as_text(word) for word in self._fill(self.config.command, self.server_address)]
        argv[0] = shutil.which(argv[0], path=self.target.caller_env.get("PATH")) or argv[0]
        if self.server_address is None:
            return await self.connect_stdio(link, argv)
        if self._runs_program and not self.server:
            self.server_argv = argv
            self.server = await self.console.spawn(argv, self.target.cwd, self.target.env)
            link.pid = self.server.pid
        elif not self.server:
            await self.start_server(argv)
        return await self.connect_when_listening(link, self.server_address)

    async def connect_child(self, link: StandardLink, arguments: Json) -> None:
        match arguments:
            case {"connect": {"host": "127.0.0.1", "port": int(port)}}:  # debugpy's way to name the child's server
                await link.dial("127.0.0.1", port)
            case _:
                await self.connect(link)

    def program_in_server(self) -> Child | None:
        return self.server if self._runs_program else None

    async def kill(self) -> None:
        await super().kill()
        if self.target.request == "launch" and not self._runs_program:
            # The program may be where we cannot reach it, such as in a container.
            await self.links[0].disconnect(terminate=True, seconds=_GOODBYE_SECONDS)

    @property
    def _runs_program(self) -> bool:
        return self.config.transport != "stdio" and any("{program}" in word for word in self.config.command)

    def _fill(self, value: Any, address: tuple[str, int] | str | None) -> Any:
        """Replace the placeholders in a value from the config. One that stands alone keeps its type."""
        if isinstance(value, dict):
            return {key: self._fill(item, address) for key, item in value.items()}
        if isinstance(value, list):
            parts = (self.target.args if item == "{args}" else [self._fill(item, address)] for item in value)
            return [each for part in parts for each in part]
        if not isinstance(value, str):
            return value
        if whole := _PLACEHOLDER.fullmatch(value):
            return self._meaning(whole[1], address)
        return _PLACEHOLDER.sub(lambda found: _as_text(self._meaning(found[1], address)), value)

    def _meaning(self, name: str, address: tuple[str, int] | str | None) -> object:
        host, port = address if isinstance(address, tuple) else (None, None)
        where = {"host": host, "port": port, "socket": address if isinstance(address, str) else None}
        meaning = where[name] if name in where else getattr(self.target, name)
        if meaning is None:
            table = f"[adapters.{self.target.adapter}]"
            raise Failure(
                "bad_file", f"`{table}` in your config uses {{{name}}}, but this {self.target.request} has none."
            )
        return meaning


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return shlex.join(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
