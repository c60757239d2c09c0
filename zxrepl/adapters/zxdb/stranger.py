"""A DAP server that was taken for zxdb and is not. Many accept only one connection, so the first is handed over."""

import asyncio
import dataclasses
from typing import TYPE_CHECKING

from zxrepl.adapters.base import Target
from zxrepl.adapters.configured import Remote
from zxrepl.adapters.foreign import ForeignLink, tidy
from zxrepl.adapters.standard import StandardLink
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

if TYPE_CHECKING:
    from zxrepl.adapters.zxdb.debugger import Zxdb


class _InitializedLink(ForeignLink):
    debugger: "Stranger"

    async def initialize(self, adapter_id: str) -> None:
        if not self.capabilities:
            await super().initialize(adapter_id)

    def on_event(self, event: str, body: Json) -> None:
        if event == "stopped" and body.get("description") == "signal SIGSTOP":
            body = {**body, "reason": "pause"}  # lldb-dap calls its own pause an exception.
        super().on_event(event, body)

    async def do_configurationDone(self, arguments: Json) -> Json:
        try:
            return await super().do_configurationDone(arguments)
        finally:
            self.debugger.is_configured.set()

    async def pass_through(self, command: str, arguments: Json) -> Json:
        if command.startswith("zxdb."):
            raise Failure("unsupported", f"This DAP server is not zxdb, so it has no `{command}`.")
        return await super().pass_through(command, arguments)


class Stranger(Remote):
    link_type = _InitializedLink

    def __init__(self, zxdb: "Zxdb", wanted: Target) -> None:
        self._hub, self._name = zxdb.hub, wanted.name
        self.is_configured = asyncio.Event()
        target = dataclasses.replace(zxdb.target, settings=wanted.settings)
        super().__init__(target, zxdb.config, zxdb.console, zxdb.observer)

    def start_request(self) -> tuple[str, Json]:
        """DAP does not say how a process is to be named, so name it in each of the usual ways."""
        request, arguments = super().start_request()
        if self._name and self._name.isdecimal():
            arguments |= {"pid": int(self._name), "processId": int(self._name), "process": self._name}
        elif self._name:
            arguments |= {"program": self._name, "process": self._name}
        return request, arguments

    async def connect(self, link: StandardLink) -> None:
        if link is not self.links[0]:
            return await super().connect(link)
        link.connection, link.capabilities = (
            self._hub.connection,
            tidy(self._hub.capabilities) | {"supportsConsole": True},
        )
        link.connection.peer = link
        link.name = self._name or ""
        link.pid = int(link.name) if link.name.isdecimal() else None
        for event in self._hub.early_events:
            link.on_event(*event)
        return None
