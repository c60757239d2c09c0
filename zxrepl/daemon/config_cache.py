"""The user's config, read again only when it has changed."""

import os

from zxrepl.config import Config, config_path, load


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
