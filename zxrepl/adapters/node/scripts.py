"""The scripts that V8 has loaded, and how their places relate to the user's files."""

import functools
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from zxrepl.adapters.node import functions, sourcemap
from zxrepl.dap.framing import Json

INSIDE = Path(__file__).resolve().with_name("inside")
OUR_SCHEME = "zxrepl:"


class Place(NamedTuple):
    path: str | None
    line: int  # from 1
    is_own: bool


class Roots(NamedTuple):
    """One directory, as we see it and as a program in a container or on another machine does."""

    local: str = ""
    remote: str = ""

    def to_local(self, path: str) -> str:
        return _moved(path, self.remote, self.local)

    def to_remote(self, path: str) -> str:
        return _moved(path, self.local, self.remote)


def _moved(path: str, old: str, new: str) -> str:
    prefix = old.rstrip("/") + "/"
    return os.path.join(new, path.removeprefix(prefix)) if old and new and path.startswith(prefix) else path


def is_library(path: str) -> bool:
    return "/node_modules/" in path


def url_pattern(path: str) -> str:
    """Matches a file as a path or as a URL. Which characters Node escapes varies with its version and its loader."""

    def either_way(character: re.Match[str]) -> str:
        escaped = "".join(f"%{byte:02X}" for byte in os.fsencode(character[0]))
        literal = "\\" + character[0] if character[0] in "\\^$.*+?()[]{}|" else character[0]
        return f"(?:{literal}|{escaped})"

    return "^(?:file://)?" + re.sub(r"[^A-Za-z0-9/_-]", either_way, path)


LIBRARY_PATTERNS = ["^node:", "/node_modules/", f"^{OUR_SCHEME}", url_pattern(f"{INSIDE}/")]


class Script:
    def __init__(self, url: str, map_url: str, roots: Roots, script_id: str | None = None) -> None:
        remote = unquote(re.split("[?#]", url)[0].removeprefix("file://")) if url.startswith("file://") else url
        self.url = url
        self.id = script_id
        self.path = roots.to_local(remote) if remote.startswith("/") else None
        self.is_ours = remote.startswith((OUR_SCHEME, f"{INSIDE}/"))
        self.is_own = bool(self.path and not is_library(self.path) and not self.is_ours)
        self.source: str | None = None  # fetched only to look for a function
        self._definitions: dict[str, list[tuple[int, int]]] = {}
        self.map_url = map_url
        self._roots = roots

    @functools.cached_property
    def map(self) -> sourcemap.SourceMap | None:
        return sourcemap.load(self.path, self.map_url, self._roots.to_local) if self.path and self.map_url else None

    @property
    def is_compiled_in_place(self) -> bool:
        """A loader such as tsx runs the compiled text under the name of its source."""
        return bool(self.map and self.path in self.map.sources)

    def definitions(self, function: str) -> list[tuple[int, int]]:
        if self.source and self.path and function not in self._definitions:
            self._definitions[function] = list(functions.definitions(function, self.source, self.path))
        return self._definitions.get(function, [])

    def place(self, location: Json) -> Place:
        """Code that a map says nothing of is a compiler's own, such as TypeScript's helpers."""
        line = location["lineNumber"]
        if not self.map:
            return Place(self.path or self.url or None, line + 1, self.is_own)
        if original := self.map.original(line, location.get("columnNumber", 0)):
            return Place(original[0], original[1] + 1, not is_library(original[0]))
        return Place(self.path, line + 1, False)


class Scripts:
    def __init__(self, roots: Roots, *, uses_maps: bool) -> None:
        self.roots = roots
        self.uses_maps = uses_maps
        self.by_path: dict[str, Script] = {}
        self._by_id: dict[str, Script] = {}

    def add(self, url: str, map_url: str, script_id: str | None = None) -> Script:
        """Without an id, it is a script that Node is about to compile."""
        script = Script(url, map_url if self.uses_maps else "", self.roots, script_id)
        announced = self.by_path.get(script.path or "")
        if announced and not announced.id and script_id and announced.map_url == script.map_url:
            script, announced.id = announced, script_id
        if script.path:
            self.by_path[script.path] = script
        if script_id:
            self._by_id[script_id] = script
        return script

    def at(self, location: Json) -> Script:
        """Evaluated code is not kept, as each of our own requests would add some."""
        return self._by_id.get(location.get("scriptId", "")) or Script(location.get("url", ""), "", self.roots)

    def place_of(self, frame: Json) -> Place:
        """A `return` pauses just past its end, which in minified code may be the start of another line's."""
        location = frame["location"]
        if "returnValue" in frame:
            location = {**location, "columnNumber": max(location["columnNumber"] - 1, 0)}
        return self.at(location).place(location)

    def named(self, url: str) -> Script:
        script = Script(url, "", self.roots)
        return self.by_path.get(script.path or "", script)
