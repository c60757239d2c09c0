"""What a session needs to carry on under a later daemon."""

import json
import logging
import os

from zxrepl.dap.framing import Json

log = logging.getLogger(__name__)


class SessionFile:
    """The last launch, breakpoints and displays. It outlives an idle exit or a crash, until `shutdown`."""

    FORMAT = 1

    def __init__(self, path: str) -> None:
        self._path = path
        self._written: Json | None = None

    def read(self) -> Json | None:
        try:
            with open(self._path) as file:
                saved: Json = json.load(file)
        except (OSError, ValueError):
            return None
        return saved if isinstance(saved, dict) and saved.get("format") == self.FORMAT else None

    def write(self, saved: Json) -> None:
        if saved == self._written:
            return
        try:
            with open(self._path + ".new", "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                json.dump({"format": self.FORMAT, **saved}, file)
            os.replace(self._path + ".new", self._path)
        except OSError as error:
            log.warning("The session could not be saved: %s", error)
        self._written = saved
