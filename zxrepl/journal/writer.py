"""Appending records to the journal."""

import asyncio
import json
import logging
import os
from collections.abc import Sequence
from typing import Any

from zxrepl.journal import secrets
from zxrepl.journal.masking import Masker
from zxrepl.language import limits

log = logging.getLogger(__name__)
_FLUSH_SECONDS = 0.05
_MOST_VARIABLES = 10_000
Record = dict[str, Any]
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def as_lines(records: Sequence[Record]) -> str:
    # Encoding them as one list is a third quicker. It is cut at a mark, unless the data has such a mark of its own.
    marked = _encode([part for record in records for part in (0, record)])
    if records and all(next(iter(each)) == "kind" for each in records) and marked.count('0,{"kind":') == len(records):
        return marked[3:-1].replace(',0,{"kind":', '\n{"kind":') + "\n"
    return "".join([_encode(record) + "\n" for record in records])


class Journal:
    """Takes records and keeps none. This is what a session has when its journal is switched off."""

    def add(self, record: Record) -> None:
        """The record must not be changed afterwards: it is written later, at the latest before the next reply."""

    def keep_out(self, env: dict[str, str], line: str = "") -> None:
        """Never write the secrets of this environment, or of this command."""

    def keep_out_answer(self, question: str, answer: str) -> None:
        """Never write what was typed to the program, if it had asked for a secret."""

    def flush(self) -> None:
        pass

    def flush_soon(self) -> None:
        pass

    def close(self) -> None:
        """Write what there is, and take no more."""


class FileJournal(Journal):
    """One JSON object a line. At its limit, or on a full disk, it ends for good, so what it holds has no holes."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.bytes = 0
        self.ended: str | None = None  # why, once it has
        self.masker = Masker()
        self.environment: set[tuple[str, str]] = set()  # every variable seen, for a reproducer to leave out
        self._unencoded: list[Record] = []
        self._unwritten: list[str] = []
        self._last_env: dict[str, str] = {}
        self._fd: int | None = None
        self._timer: asyncio.TimerHandle | None = None

    def add(self, record: Record) -> None:
        if not self.ended:
            self._unencoded.append(record)

    def keep_out(self, env: dict[str, str], line: str = "") -> None:
        self.masker.learn(secrets.in_command(line))
        if env != self._last_env:
            self._last_env = env
            if len(self.environment) < _MOST_VARIABLES:
                self.environment.update(env.items())
            self.masker.learn(secrets.in_environment(env))

    def keep_out_answer(self, question: str, answer: str) -> None:
        self.masker.learn(secrets.in_answer(question, answer))

    def flush(self) -> None:
        self._encode_records()
        if not self._unwritten:
            return
        data, self._unwritten = "".join(self._unwritten).encode(), []
        if self.bytes + len(data) > limits.JOURNAL_BYTES:
            self.ended = f"it reached its limit of {limits.JOURNAL_BYTES // limits.MIB} MiB"
            data = as_lines([{"kind": "end", "why": self.ended}]).encode()
        try:
            if self._fd is None:
                self._fd = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600)
            while data:
                written = os.write(self._fd, data)
                self.bytes, data = self.bytes + written, data[written:]
        except OSError as error:
            self.ended = f"it could not be written: {error.strerror}"
            log.warning("The journal ends here: %s", error)

    def flush_soon(self) -> None:
        """The engine has asked the debugger something, as a rule, so encoding now delays nobody.

        Writing waits: a step goes idle five times, and a write at each costs twice what one before its reply does.
        """
        if self._unencoded:
            loop = asyncio.get_running_loop()
            loop.call_soon(self._encode_records)  # Behind the task that sends the question.
            self._timer = self._timer or loop.call_later(_FLUSH_SECONDS, self._flush_on_time)

    def _flush_on_time(self) -> None:
        self._timer = None
        self.flush()

    def close(self) -> None:
        self.flush()
        self.ended = self.ended or "the session was shut down"

    def _encode_records(self) -> None:
        if self._unencoded:
            records, self._unencoded = self._unencoded, []
            self._unwritten.append(self._masked_lines(records))

    def _masked_lines(self, records: list[Record]) -> str:
        text, before = as_lines(records), self.masker.places
        if self.masker.may_be_in(text):
            masked = self.masker.mask(records)
            if self.masker.places > before:
                return as_lines([{"kind": "masked", "places": self.masker.places - before}, *masked])
        return text
