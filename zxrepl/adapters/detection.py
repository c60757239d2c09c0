"""Telling from a file, or from a running process, which language it is in."""

import mmap
import os
import re
import struct
from typing import Literal

from zxrepl.language.errors import Failure
from zxrepl.language.textfiles import unreadable

Language = Literal["python", "node", "go", "java", "native"]

_EXTENSIONS: dict[Language, tuple[str, ...]] = {
    "python": (".py", ".pyw", ".pyz"),
    "node": (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"),
    "go": (".go",),
    "java": (".java", ".jar", ".class"),
}
_INTERPRETERS: dict[Language, str] = {"python": r"(python|pypy)[\d.]*[dmt]?$", "node": r"node(js)?$", "java": r"java$"}
_MARKERS: dict[Language, str] = {"python": "__main__.py", "node": "package.json"}
_EXECUTABLE_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_SECTION_NAMES_BYTES = 1 << 20
_GO_BUILD_INFO = b"\xff Go buildinf:"


def language_of_program(path: str) -> Language | None:
    try:
        if os.path.isdir(path):
            return _language_of_directory(os.listdir(path))
        return language_of_name(path) or (_language_of_content(path) if os.path.isfile(path) else None)
    except OSError as error:
        raise unreadable(path, error) from None


def language_of_name(path: str) -> Language | None:
    return next((language for language, extensions in _EXTENSIONS.items() if path.endswith(extensions)), None)


def language_of_process(pid: int) -> Language | None:
    import psutil

    try:
        executable = psutil.Process(pid).exe()
    except psutil.AccessDenied:
        raise Failure("permission", f"Process {pid} belongs to another user.") from None
    except psutil.Error:
        raise Failure("not_found", f"There is no process {pid}.") from None
    if language := language_of_interpreter(executable):
        return language
    return language_of_program(executable) if os.path.exists(executable) else "native"


def _language_of_directory(names: list[str]) -> Language | None:
    if any(name.endswith(".go") for name in names):
        return "go"
    return next((language for language, marker in _MARKERS.items() if marker in names), None)


def _language_of_content(path: str) -> Language | None:
    with open(path, "rb") as file:
        head = file.readline(256)
        if sections := elf_sections(path):
            return "go" if ".go.buildinfo" in sections else "native"
        if head.startswith(_EXECUTABLE_MAGIC):
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                return "go" if content.find(_GO_BUILD_INFO) >= 0 else "native"
    words = head[2:].decode(errors="replace").split() if head.startswith(b"#!") else []
    return next(filter(None, map(language_of_interpreter, words)), None)


def language_of_interpreter(path: str) -> Language | None:
    name = os.path.basename(path)
    return next((language for language, pattern in _INTERPRETERS.items() if re.match(pattern, name, re.I)), None)


def elf_sections(path: str) -> set[str] | None:
    """The names of a 64-bit little-endian ELF file's sections; None for any other file."""
    try:
        with open(path, "rb") as file:
            magic, table, entry_size, count, names_index = struct.unpack("<6s34xQ10xHHH", file.read(64))
            if magic != b"\x7fELF\x02\x01" or names_index >= count:
                return None
            file.seek(table)
            headers = [struct.unpack_from("<I20xQQ", file.read(entry_size)) for _ in range(count)]
            _, names_offset, names_size = headers[names_index]
            file.seek(names_offset)
            names = file.read(min(names_size, _SECTION_NAMES_BYTES))
    except (OSError, OverflowError, ValueError, struct.error):
        return None
    return {names[start : names.find(b"\0", start)].decode(errors="replace") for start, _, _ in headers}


def is_core_dump(path: str) -> bool:
    """ELF and Mach-O both give a core the type 4, in different places."""
    try:
        with open(path, "rb") as file:
            head = file.read(18)
    except OSError as error:
        raise unreadable(path, error) from None
    return 4 in (head[16:18] if head.startswith(b"\x7fELF") else head[12:13] * head.startswith(_EXECUTABLE_MAGIC))
