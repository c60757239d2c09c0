"""What all parts of the adapter share: a way to ask the session, and a way to tell the editor."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from zxrepl.api import Reply
from zxrepl.bridges.remote import Remote
from zxrepl.dap.connection import Connection, Refused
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
    _served_files: list[str] = field(default_factory=list)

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

    def source_to_show(self, file: str) -> Json:
        """The session serves a file that is not on this machine, and a reproducer's, which may have changed since."""
        source = self.source(file)
        is_here = os.path.isfile(source["path"])
        if self.in_reproducer or not is_here:
            self._served_files += [file] * (file not in self._served_files)
            source["sourceReference"] = self._served_files.index(file) + 1
        return source if is_here else known({**source, "path": None})

    def served_file(self, reference: int) -> str:
        if not 0 < reference <= len(self._served_files):
            raise Refused("That source is not zxrepl's to serve.")
        return self._served_files[reference - 1]


def known(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
