"""The files that a daemon reads and keeps: the user's config, and the session's own small file."""

import json
import logging
import os

from zxrepl.config import Config, config_path, load
from zxrepl.dap.framing import Json

log = logging.getLogger(__name__)


class ConfigCache:
    """A request is served under its caller's config, as it is on disk now."""

    def __init__(self) -> None:
        self._stamp: object = None
        self._config = Config()

    def __call__(self, env: dict[str, str]) -> Config:
        path = config_path(env)
        try:
            status = os.stat(path)
            stamp = path, status.st_mtime_ns, status.st_size
        except OSError:
            stamp = path, 0, 0
        if stamp != self._stamp:
            self._config, self._stamp = load(path), stamp
        return self._config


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
