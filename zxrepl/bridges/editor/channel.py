"""What all parts of the adapter share: a way to ask the session, and a way to tell the editor."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from zxrepl.api import Reply
from zxrepl.bridges.remote import Remote
from zxrepl.dap.connection import Connection
from zxrepl.dap.framing import Json
from zxrepl.language import limits

Handlers = dict[str, Callable[[Json], Awaitable[Json]]]

# The default budget is for those who pay by the byte.
ROOMY = f"--max-bytes {limits.LARGEST_REPLY_BYTES}"


@dataclass
class Channel:
    remote: Remote
    connection: Connection
    in_reproducer: bool = False

    async def look(self, command: str, rest: str = "") -> Reply:
        """A command that only fills the editor's panes, and that others need not see."""
        return await self.remote.run(f"{command} {ROOMY} {rest}", quiet=True)

    async def do(self, line: str) -> Reply:
        return await self.remote.run(line)

    def tell(self, event: str, **body: Any) -> None:
        """A handler's last events go out after its response, as the protocol wants."""
        asyncio.get_running_loop().call_soon(self.connection.send_event, event, known(body))

    def say(self, text: str) -> None:
        self.tell("output", category="console", output=text + "\n")

    def source(self, file: str) -> Json:
        return {"name": os.path.basename(file), "path": os.path.join(self.remote.cwd or os.getcwd(), file)}


def known(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
