"""Files that people type, however their editor saved them."""

import codecs
from collections.abc import Iterable, Iterator

from zxrepl.language.errors import Failure


def read_text(path: str) -> str:
    """The file's text with `\\n` line ends and no byte order mark."""
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise unreadable(path, error) from None
    return decode(data, path).replace("\r\n", "\n").replace("\r", "\n")


def unreadable(path: str, error: OSError) -> Failure:
    message = f"Cannot open {path}: {error.strerror}."
    if isinstance(error, FileNotFoundError):
        return Failure("not_found", message)
    return Failure("permission" if isinstance(error, PermissionError) else "bad_file", message)


def decode(data: bytes, name: str, first_line: int = 1) -> str:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        problem, line = f"byte 0x{error.object[error.start]:02x}", error.object.count(b"\n", 0, error.start)
    else:
        if "\0" not in text:
            return text
        problem, line = "a NUL byte", text.count("\n", 0, text.index("\0"))
    raise Failure("bad_file", f"{name}, line {first_line + line}: {problem} is not UTF-8 text.", "Save it as UTF-8.")


def command_lines(lines: Iterable[str]) -> Iterator[str]:
    """The lines of a command file that hold a command."""
    return (command for line in lines if (command := line.strip()) and not command.startswith("#"))
