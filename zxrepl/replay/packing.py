"""From a session's journal to a reproducer."""

import json
import os
import platform
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, cast

from zxrepl import __version__
from zxrepl.commands.report import printable
from zxrepl.dap.framing import Json
from zxrepl.engine.session import Session
from zxrepl.engine.snapshots import write_stop
from zxrepl.engine.sources import Sources
from zxrepl.engine.stops import Stop
from zxrepl.journal import archive
from zxrepl.journal.masking import Masker
from zxrepl.journal.secrets import Secret, in_text
from zxrepl.journal.writer import Record
from zxrepl.language.errors import Failure
from zxrepl.language.replies import Reproducer
from zxrepl.language.requests import Request
from zxrepl.language.spec import Effect
from zxrepl.language.textfiles import unreadable
from zxrepl.replay import privacy
from zxrepl.replay.player import Played, Player, effect_of, request_of


def generate(
    journal: str,
    path: str,
    *,
    note: str | None = None,
    redact: Sequence[str] = (),
    no_sources: bool = False,
    secrets: Sequence[str] = (),
    environment: Sequence[Sequence[str]] = (),
    output: str | None = None,
    incomplete: str | None = None,
) -> Reproducer:
    """The arguments from `secrets` on are what a live daemon knows beyond its journal."""
    records, ended, masked_before = _read_journal(journal)
    masker = Masker(redact, environment)
    masker.learn(map(Secret, secrets))
    masker.learn(in_text(output or ""))
    records = privacy.mask(privacy.without_sources(records) if no_sources else records, masker)
    output = masker.mask_text(_reported_output(records) if output is None else output, is_excerpt=True)
    note = note and masker.mask_text(note)
    masked = masked_before + masker.places
    packed = _Packing(records, is_altered=bool(masked or no_sources))
    losses = [f"The journal ended early: {why}."] if (why := incomplete or ended) else []
    if broken := packed.first_broken:
        if not broken.position:
            raise Failure("usage", "Masking hides something that the very first command needs.", "Narrow `--redact`.")
        losses.append(f"It ends before command {broken.number}, since masking hides something which that needs.")
        records, output = records[: broken.position], ""
        packed = _Packing(records, is_altered=True)
    run = packed.session.run
    sources = [
        {"run": number, "path": name, "text": text}
        for number, read in packed.sources.items()
        for name, text in read.texts.items()
    ]
    directory = _directory(records)
    paths = dict.fromkeys(each["details"]["path"] for each in records if archive.is_source(each))
    manifest = {
        "version": __version__,
        "created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "platform": f"{platform.system()} {platform.machine()}",
        "adapter": run and run.adapter,
        "program": run and run.program,
        "note": note,
        "incomplete": " ".join(losses) or None,
        "directory": directory,
        "holds": {
            "commands": packed.commands,
            "stops": len(packed.stops),
            "sources": [each.removeprefix(directory + "/") for each in paths],
            "output_bytes": len(output.encode(errors="replace")),
            "masked": masked,
            "captured": packed.session.is_capturing,
        },
        "ending": _ending(packed.session),
        "sources": sources,
    }
    manifest = {key: value for key, value in manifest.items() if value is not None}
    archive.write(path, archive.Archive(manifest, packed.records, packed.stops, output))
    return describe(path, {"format": archive.FORMAT, **manifest})


def info(path: str) -> Reproducer:
    return describe(path, archive.read_manifest(path))


def describe(path: str, manifest: Json) -> Reproducer:
    keys = ("format", "version", "created", "platform", "adapter", "program", "note", "incomplete", "holds")
    known = {key: manifest[key] for key in keys if key in manifest}
    holds = manifest["holds"]
    values = "every frame's variables at each stop" if holds["captured"] else "the values that were looked at"
    sources = _counted(len(holds["sources"]), "source file")
    summary = (
        f"It holds {_counted(holds['commands'], 'command')}, {_counted(holds['stops'], 'stop')}, {values}, {sources} "
        f"and the program's output, with {_counted(holds['masked'], 'place')} masked. No binary, and no environment."
    )
    return cast(Reproducer, {"path": path, "bytes": os.path.getsize(path), **known, "summary": summary})


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


class _Command(NamedTuple):
    number: int  # as a user would count
    position: int  # of its record


class _Packing:
    """A replay of the journal. It gives the snapshots; and new expected replies, if the inputs have changed."""

    def __init__(self, records: list[Record], *, is_altered: bool) -> None:
        self.stops: list[Json] = []
        self.sources: dict[int, Sources] = {}
        self.commands = 0
        self.first_broken: _Command | None = None
        self._records: list[Record | None] = list(records)
        self._is_altered = is_altered
        player = Player(records, self._on_stop)
        player.play(self._on_reply)
        self.session = player.session
        self.records = list(filter(None, self._records))

    def _on_stop(self, stop: Stop) -> None:
        self.stops.append(write_stop(stop))
        self.sources[stop.run] = stop.sources

    def _on_reply(self, index: int, played: Played) -> None:
        self.commands += not played.request.quiet
        if self._is_altered:
            if any((played.replayed or {}).get(key) != played.recorded.get(key) for key in ("state", "stop")):
                self.first_broken = self.first_broken or _Command(self.commands, played.began)
            self._records[index] = played.replayed and {**(self._records[index] or {}), "reply": played.replayed}


def _read_journal(path: str) -> tuple[list[Record], str | None, int]:
    """Its records; why it ended early, if it did; and how many places were masked as it was written."""
    try:
        with open(path, "rb") as file:
            records = list(_whole_records(file))
    except OSError as error:
        raise unreadable(path, error) from None
    ended = next((each["why"] for each in records if each["kind"] == "end"), None)
    masked = sum(each["places"] for each in records if each["kind"] == "masked")
    return _without_host([each for each in records if each["kind"] not in ("end", "masked")]), ended, masked


def _whole_records(lines: Iterable[bytes]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.endswith(b"\n"):
            return  # The daemon was killed as it wrote, so no reply depended on this.
        try:
            yield json.loads(line)
        except ValueError:
            yield {"kind": "end", "why": f"line {number} is damaged"}
            return


def _without_host(records: list[Record]) -> list[Record]:
    """Commands that touch the host are skipped in a replay, and would tell of other sessions and of `--redact`."""
    asks = {each["id"] for each in records if each["kind"] == "ask" and each["topic"] == "command"}
    numbers: set[int] = set()
    kept = []
    for record in records:
        if record["kind"] == "command" and _is_for_host(request_of(record)):
            numbers.add(record["number"])
        elif record.get("id") not in asks and record.get("number") not in numbers:
            kept.append(record)
    return kept


def _is_for_host(request: Request) -> bool:
    effect = effect_of(request)
    return effect is Effect.HOST or (effect is None and "reproducer" in request.text)


def _directory(records: list[Record]) -> str:
    """Where the last program was started from; else where the first command was."""
    starts = [each["details"]["target"]["caller"] for each in records if each.get("topic") == "start"]
    directory: str = next(reversed(starts), None) or next((each["cwd"] for each in records if "cwd" in each), "/")
    return directory


def _reported_output(records: list[Record]) -> str:
    """The end of the last run's output, as far back as the replies had it without a gap."""
    run, start, data = 0, 0, b""
    for record in records:
        if record["kind"] == "look" and record["topic"] == "output" and record.get("result", {}).get("text"):
            read, text = record["result"], record["result"]["text"].encode(errors="surrogateescape")
            if record["details"]["run"] != run or read["start"] > start + len(data):
                run, start, data = record["details"]["run"], read["start"], text
            elif read["end"] > start + len(data):
                data += text[start + len(data) - read["start"] :]
    return printable(data.decode(errors="surrogateescape"))


def _ending(session: Session) -> Json | None:
    run = session.run
    if not (run and run.ending) or run.ending.detached:
        return None
    known = {"exit_code": run.ending.exit_code, "signal": run.ending.signal, "note": run.ending.lost}
    return {key: value for key, value in {**known, "output": run.last_output or None}.items() if value is not None}
