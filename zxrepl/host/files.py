"""Reading source files, and finding one by the end of its path."""

import itertools
import os
import re
import stat
from collections.abc import Iterator

from zxrepl.language import hints, limits
from zxrepl.language.errors import Failure
from zxrepl.language.textfiles import unreadable

_DECLARED_ENCODING = re.compile(rb"(?:[^\n]*\n)?[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_NOT_THE_PROJECTS = frozenset({"node_modules", "__pycache__", "site-packages"})


def read_source(path: str) -> str:
    try:
        found = os.stat(path)
        if not os.path.isabs(path) or not stat.S_ISREG(found.st_mode):
            raise Failure("not_found", f"{path} is not a source file.")
        if found.st_size > limits.SOURCE_BYTES:
            raise Failure("too_large", f"{path} is over the limit of {limits.SOURCE_BYTES} bytes for a source file.")
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise unreadable(path, error) from None
    if b"\0" in data[:1024]:
        raise Failure("not_found", f"{path} is not a source file.")
    declared = _DECLARED_ENCODING.match(data)
    try:
        return data.decode(declared[1].decode() if declared else "utf-8").removeprefix("\ufeff")
    except (LookupError, ValueError):
        return data.decode("latin-1")


def project_root(directory: str) -> str:
    """The git work tree around `directory`, or else the directory itself."""
    parent = directory
    while parent != "/":
        if os.path.exists(os.path.join(parent, ".git")):
            return parent
        parent = os.path.dirname(parent)
    return directory


def find_file(name: str, cwd: str, near: list[str], libraries: list[str]) -> str:
    """The one file whose path ends in `name`: from `cwd`, else in or under `near`, else likewise in a library."""
    if os.path.isfile(direct := os.path.normpath(os.path.join(cwd, name))):
        return direct
    suffix = os.sep + os.path.normpath(name)
    seen: set[str] = set()
    for roots in [] if os.path.isabs(name) else [[*near, project_root(cwd)], libraries]:
        for root in roots:
            if os.path.isfile(root + suffix):
                return os.path.normpath(root + suffix)
        paths = list(itertools.islice(_walk(roots), limits.SEARCHED_FILES))
        matches = sorted({os.path.realpath(path): path for path in paths if path.endswith(suffix)}.values())
        if len(matches) == 1:
            return matches[0]
        if matches:
            shown = [path.removeprefix(cwd + os.sep) for path in matches[:10]]
            message = f"{len(matches)} files end in {name}: {', '.join(shown)}."
            raise Failure("ambiguous", message, "Give more of the path.", candidates=shown)
        seen = seen or {os.path.basename(path) for path in paths}
    close = hints.nearest(os.path.basename(name), sorted(seen)[:5000])
    raise Failure(
        "not_found", f"There is no file {name}.", f"Did you mean {close}?" if close else f"Looked from {cwd}."
    )


def _walk(roots: list[str]) -> Iterator[str]:
    for root in dict.fromkeys(roots):
        for directory, subdirectories, files in os.walk(root):
            is_foreign = directory != root and ("pyvenv.cfg" in files or "CACHEDIR.TAG" in files)
            subdirectories[:] = [
                name
                for name in subdirectories
                if not (is_foreign or name.startswith(".") or name in _NOT_THE_PROJECTS or directory == "/")
            ]
            yield from (os.path.join(directory, name) for name in files)
