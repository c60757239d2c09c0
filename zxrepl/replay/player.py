"""Running the real parser and engine over a recording.

The engine depends only on the order of its inputs, so they are fed to it in the recorded order. Its questions are
matched by content, epoch and occurrence, never by position, so one that asks a little more or less still replays.
"""

import asyncio
import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from zxrepl.commands.dispatch import Dispatcher
from zxrepl.dap.framing import Json
from zxrepl.engine.outside import Outcome, Outside, Question
from zxrepl.engine.session import Session
from zxrepl.engine.stops import Stop
from zxrepl.journal.writer import Journal, Record
from zxrepl.language.errors import Failure
from zxrepl.language.requests import Request
from zxrepl.language.spec import Effect

Key = tuple[str, int, str]
Answer = Callable[[Outcome], None]


class Played(NamedTuple):
    request: Request
    began: int  # the index of its record
    recorded: Json
    replayed: Json | None  # None if the command had not finished by then


def request_of(record: Record) -> Request:
    seq = record.get("seq")
    quiet, capture = bool(record.get("quiet")), bool(record.get("capture"))
    return Request(record["request"], record["client"], record["cwd"], {}, seq, None, quiet, capture)


def effect_of(request: Request) -> Effect | None:
    try:
        return request.parse().command.effect
    except Failure:
        return None


def _key(topic: str, epoch: int, details: Json) -> Key:
    return topic, epoch, json.dumps(details, sort_keys=True)


def _outcome(record: Record) -> Outcome:
    return {"failure": record["failure"]} if "failure" in record else {"result": record.get("result")}


class RecordedWorld:
    """Implements `World`. It touches nothing on this machine."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._looks: dict[Key, deque[Outcome]] = defaultdict(deque)
        self._latest: dict[tuple[str, str], Outcome] = {}  # of each look, whatever its epoch
        self._keys: dict[int, tuple[Key, int]] = {}  # by the recorded id: the question, and which asking of it
        self._recorded: dict[Key, int] = defaultdict(int)
        self._asked: dict[Key, int] = defaultdict(int)
        self._answers: dict[tuple[Key, int], Outcome] = {}
        self._waiting: dict[tuple[Key, int], list[Answer]] = defaultdict(list)
        for record in records:
            if record["kind"] in ("look", "ask"):
                key = _key(record["topic"], record["epoch"], record["details"])
                if record["kind"] == "look":
                    self._looks[key].append(_outcome(record))
                    self._latest.setdefault((key[0], key[2]), _outcome(record))
                else:
                    self._keys[record["id"]] = key, self._recorded[key]
                    self._recorded[key] += 1

    def look(self, question: Question) -> Outcome:
        key = _key(question.topic, question.epoch, question.details)
        if self._looks.get(key):
            self._latest[key[0], key[2]] = self._looks[key].popleft()
        return self._latest.get((key[0], key[2])) or _not_recorded(question)

    def ask(self, question: Question, answer: Answer) -> None:
        key = _key(question.topic, question.epoch, question.details)
        if not self._recorded.get(key):
            return answer(_not_recorded(question))
        asking = key, min(self._asked[key], self._recorded[key] - 1)
        self._asked[key] += 1
        return answer(self._answers[asking]) if asking in self._answers else self._waiting[asking].append(answer)

    def set_alarm(self, seconds: float, ring: Callable[[], None]) -> Callable[[], None]:
        """Time does not pass here. The recording says which deadlines expired."""
        return lambda: None

    def release(self, record: Record) -> None:
        if asking := self._keys.get(record["id"]):
            self._answers[asking] = _outcome(record)
            for answer in self._waiting.pop(asking, []):
                answer(self._answers[asking])


def _not_recorded(question: Question) -> Outcome:
    what = question.details.get("command", question.topic)
    return {"failure": Failure("not_captured", f"The recording has no answer to this `{what}`.").reply()}


class Player:
    def __init__(self, records: list[Record], on_stop: Callable[[Stop], None] = lambda stop: None) -> None:
        self._records = records
        self._on_stop = on_stop
        self.session: Session

    def play(self, on_reply: Callable[[int, Played], None]) -> None:
        """`on_reply` is called at each recorded reply, with its index among the records."""
        asyncio.run(self._play(on_reply))

    async def _play(self, on_reply: Callable[[int, Played], None]) -> None:
        world = RecordedWorld(self._records)
        outside = Outside(world, Journal())
        self.session = Session(outside)
        self.session.on_stop_over = self._on_stop
        dispatcher = Dispatcher(self.session)
        calls: dict[int, tuple[int, Request, int, list[Json]]] = {}
        try:
            for index, record in enumerate(self._records):
                match record["kind"]:
                    case "command":
                        request, home, replies = request_of(record), record.get("home"), list[Json]()
                        number = dispatcher.submit(
                            request, home if isinstance(home, str) else None, replies.append, record["number"]
                        )
                        calls[record["number"]] = number, request, index, replies
                    case "reply" if record["number"] in calls:
                        _, request, began, replies = calls.pop(record["number"])
                        on_reply(index, Played(request, began, record["reply"], next(iter(replies), None)))
                    case "abandon" if record["number"] in calls:
                        dispatcher.abandon(calls[record["number"]][0])
                    case "answer":
                        world.release(record)
                    case "news":
                        outside.hear(record["news"])
                    case "expiry":
                        outside.expire(record["deadline"])
                await outside.sequencer.settle()
        finally:
            outside.sequencer.close()
        if self.session.stops:
            self._on_stop(self.session.stops[-1])
