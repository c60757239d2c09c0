"""The reproducer file: a zip of JSON lines and sources. docs/reproducers.md describes the format.

A file may come from a stranger. Nothing in it is unpacked to disk, and no path that it names is opened.
"""

import contextlib
import hashlib
import json
import os
import re
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from zxrepl import __version__
from zxrepl.journal.writer import Record, as_lines
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.textfiles import unreadable

FORMAT = 1
_MOST_MEMBERS = 20_000
_MANIFEST = {"version": str, "platform": str, "directory": str, "sources": list, "holds": dict}
_OPTIONAL = {"adapter": str, "program": str, "created": str, "note": str, "incomplete": str, "ending": dict}
_HOLDS = {"commands": int, "stops": int, "sources": list, "output_bytes": int, "masked": int, "captured": bool}
_RECORDS: dict[str, dict[str, type]] = {
    "command": {"number": int, "request": dict, "client": str, "cwd": str},
    "reply": {"number": int, "reply": dict},
    "abandon": {"number": int},
    "look": {"epoch": int, "topic": str, "details": dict},
    "ask": {"id": int, "epoch": int, "topic": str, "details": dict},
    "answer": {"id": int},
    "news": {"news": dict},
    "expiry": {"deadline": str},
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError, ValueError)


@dataclass
class Archive:
    """In memory a source's text stands wherever it is used. In the file it is a member, stored once."""

    manifest: dict[str, Any]
    records: list[Record] = field(default_factory=list)
    stops: list[dict[str, Any]] = field(default_factory=list)
    output: str = ""


def write(path: str, archive: Archive) -> None:
    if os.path.lexists(path) and not _is_reproducer(path):
        raise Failure("bad_file", f"{path} exists and is not a reproducer.", "Choose another name.")
    members: dict[str, str] = {}

    def stored(entry: dict[str, Any], key: str, source: str) -> dict[str, Any]:
        digest = hashlib.sha256(_bytes(entry[key])).hexdigest()[:12]
        name = re.sub(r"[^\w.-]", "_", os.path.basename(source), flags=re.ASCII)[-80:]
        member = members.setdefault(entry[key], f"sources/{digest}-{name}")
        return {**{name: value for name, value in entry.items() if name != key}, "member": member}

    records = [stored(each, "result", each["details"]["path"]) if is_source(each) else each for each in archive.records]
    sources = [stored(each, "text", each["path"]) for each in archive.manifest["sources"]]
    texts = {
        "manifest.json": json.dumps({"format": FORMAT, **archive.manifest, "sources": sources}, indent=1) + "\n",
        "journal.jsonl": as_lines(records),
        "stops.jsonl": as_lines(archive.stops),
        "output.txt": archive.output,
        **{member: text for text, member in members.items()},
    }
    if sum(len(_bytes(text)) for text in texts.values()) > limits.REPRODUCER_BYTES:
        raise Failure(
            "too_large", f"The reproducer would be over {limits.REPRODUCER_BYTES // limits.MIB} MiB unpacked."
        )
    _write_atomically(path, texts)


def is_source(record: Record) -> bool:
    return record["kind"] == "look" and record["topic"] == "source" and isinstance(record.get("result"), str)


def _bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def _is_reproducer(path: str) -> bool:
    with contextlib.suppress(Failure, *_DAMAGE), _opened(path) as zipped:
        return "journal.jsonl" in zipped.namelist()
    return os.path.isfile(path) and os.path.getsize(path) == 0


def _write_atomically(path: str, texts: dict[str, str]) -> None:
    try:
        fd, unfinished = tempfile.mkstemp(prefix=".zxrepl-", dir=os.path.dirname(path))
        try:
            with open(fd, "wb") as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
                for name, text in texts.items():
                    zipped.writestr(name, _bytes(text))
            os.replace(unfinished, path)
        except BaseException:
            os.unlink(unfinished)
            raise
    except OSError as error:
        raise unreadable(path, error) from None


def read(path: str) -> Archive:
    with _reading(path) as reader:
        records = [reader.record(each) for each in reader.lines("journal.jsonl", {"kind": str})]
        return Archive(reader.manifest, records, reader.stops(), reader.text("output.txt"))


def read_manifest(path: str) -> dict[str, Any]:
    with _reading(path) as reader:
        for name in ("journal.jsonl", "stops.jsonl", "output.txt"):
            reader.text(name)  # Reading it checks its sum.
        return reader.manifest


def read_for_exploring(path: str) -> dict[str, Any]:
    """All that `reproducer open` needs. The journal is not among it, so a file opens even if it cannot be replayed."""
    with _reading(path) as reader:
        known = {key: reader.manifest.get(key) for key in ("directory", "sources", "ending")}
        return {**known, "stops": reader.stops(), "output": reader.text("output.txt")}


@contextlib.contextmanager
def _opened(path: str) -> Iterator[zipfile.ZipFile]:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Failure("bad_file", f"{path} is not a file.")
        if status.st_size > limits.REPRODUCER_BYTES:
            raise _too_large(path)
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise unreadable(path, error) from None
    with file:
        if not zipfile.is_zipfile(file):
            file.seek(0)
            raise Failure("bad_file", f"{path} is {'cut short' if file.read(2) == b'PK' else 'not a reproducer'}.")
        with zipfile.ZipFile(file) as zipped:
            yield zipped


def _too_large(path: str) -> Failure:
    return Failure("too_large", f"{path} holds more than the limit of {limits.REPRODUCER_BYTES // limits.MIB} MiB.")


@contextlib.contextmanager
def _reading(path: str) -> Iterator["_Reader"]:
    try:
        with _opened(path) as zipped:
            yield _Reader(path, zipped)
    except _DAMAGE as error:
        raise Failure("bad_file", f"{path} is corrupt: {error!s:.200}.") from None


class _Reader:
    """Raises `ValueError` for whatever is not as the format says."""

    def __init__(self, path: str, zipped: zipfile.ZipFile) -> None:
        self._zipped = zipped
        self._sources: dict[str, str] = {}
        members = zipped.infolist()
        if len(members) > _MOST_MEMBERS or sum(each.file_size for each in members) > limits.REPRODUCER_BYTES:
            raise _too_large(path)
        if "manifest.json" not in zipped.namelist():
            raise Failure("bad_file", f"{path} is not a reproducer: it has no manifest.")
        manifest = self.manifest = _checked(json.loads(self.text("manifest.json")), {"format": int}, "the manifest")
        if manifest["format"] > FORMAT:
            message = f"{path} is in format {manifest['format']}, and zxrepl {__version__} reads up to {FORMAT}."
            raise Failure("bad_file", message, "Upgrade zxrepl.")
        _checked(manifest, _MANIFEST | {key: _OPTIONAL[key] for key in _OPTIONAL.keys() & manifest}, "the manifest")
        _checked(manifest["holds"], _HOLDS, "the manifest")
        for each in manifest["sources"]:
            _checked(each, {"run": int, "path": str, "member": str}, "a source's entry")
            each["text"] = self._source(each.pop("member"))

    def text(self, name: str) -> str:
        if name not in self._zipped.NameToInfo:
            raise ValueError(f"{name:.80} is missing")
        member = self._zipped.getinfo(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name:.80} is packed in an unknown way")
        with self._zipped.open(member) as file:
            # Its stated size may be a lie, so never ask for all.
            return file.read(member.file_size + 1).decode()

    def lines(self, name: str, shape: dict[str, type]) -> Iterator[dict[str, Any]]:
        """One at a time, so that a file of a million bad lines fails at the first."""
        for line in re.finditer(r".+", self.text(name)):
            yield _checked(json.loads(line[0]), shape, f"a line of {name}")

    def stops(self) -> list[dict[str, Any]]:
        return list(self.lines("stops.jsonl", {"number": int, "thread": int, "reason": str, "threads": list}))

    def record(self, record: Record) -> Record:
        kind = record["kind"]
        _checked(record, _RECORDS.get(kind, {}), f"a record of kind {kind:.20}")
        if "failure" in record:
            _checked(record["failure"], {"error": str, "message": str}, "a recorded failure")
        if kind == "command":
            shape: dict[str, type] = (
                {"line": str} if "line" in record["request"] else {"command": str, "arguments": dict}
            )
            _checked(record["request"], shape, "a recorded request")
        if "member" in record:
            record["result"] = self._source(_checked(record, {"member": str}, "a record").pop("member"))
        return record

    def _source(self, member: str) -> str:
        if member not in self._sources:
            self._sources[member] = self.text(member)
        return self._sources[member]


def _checked(value: Any, shape: dict[str, type], what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} is not an object")
    for key, kind in shape.items():
        if type(value.get(key)) is not kind:
            raise ValueError(f"{what} has no proper `{key}`")
    return value
