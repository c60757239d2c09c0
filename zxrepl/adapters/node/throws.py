"""Stopping at an exception that ends the program, and at no other.

V8 can only predict whether a throw will be caught, and with promises it is often wrong: one that gets its `catch` a
moment later seems unhandled, and whatever an ES module throws seems caught, by Node's loader. So doubtful throws are
only noted, with their frames and variables. If Node then gives up over one, the note is shown, post mortem.
"""

import contextlib
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from zxrepl.adapters.node.breakpoints import break_on_call
from zxrepl.adapters.node.inspector import Inspector, as_argument, context_of, headline, result_of
from zxrepl.adapters.node.scripts import Scripts
from zxrepl.adapters.node.stack import Frame, frames_in_text, frames_of
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

FILTERS = [
    {"filter": "raised", "label": "Every exception and rejection"},
    {"filter": "uncaught", "label": "Uncaught exceptions and unhandled rejections", "default": True},
]
# A note costs milliseconds. Past this many between two stops, throws that seem caught are no longer noted.
_CAUGHT_NOTES = 100
_KEPT_NOTES = 20
_KEPT_FRAMES = 8
_IS_FATAL = "!process.listenerCount('uncaughtException') && !process.hasUncaughtExceptionCaptureCallback()"


class Throw(NamedTuple):
    thrown: Json
    frames: list[Frame]
    has_ended: bool = False

    def described(self) -> Json:
        kind, message = headline(self.thrown)
        return {"reason": "exception", "exception": {"type": kind, "message": message}, "postMortem": self.has_ended}


class _Note(NamedTuple):
    frames: list[Frame]
    keeper: str  # an array in the program: what was thrown, then the `this` and the scopes of each of `kept`
    kept: list[Frame]
    was_shown: bool


class Throws:
    def __init__(self, inspector: Inspector, scripts: Scripts) -> None:
        self.fatal_gate: str | None = None
        self._inspector = inspector
        self._scripts = scripts
        self._filters: list[str] = []
        self._notes: deque[_Note] = deque()
        self._caught = 0
        self._state = "none"

    async def prepare(self) -> None:
        if not self.fatal_gate:
            self.fatal_gate = await break_on_call(self._inspector, "process._fatalException", _IS_FATAL)

    def set_filters(self, filters: list[str]) -> None:
        self._filters = filters
        self.renew()

    def renew(self) -> None:
        self._caught = 0
        self._tell_v8()

    def _tell_v8(self) -> None:
        is_thrifty = "raised" not in self._filters and self._caught >= _CAUGHT_NOTES
        state = "none" if not self._filters else "uncaught" if is_thrifty else "all"
        if state != self._state:
            self._state = state
            self._inspector.post("Debugger.setPauseOnExceptions", state=state)

    async def on_throw(self, paused: Json) -> Throw | None:
        thrown, frames = paused["data"], frames_of(paused, self._scripts)
        is_users = any(frame.place.is_own for frame in frames)
        is_uncaught = thrown.get("uncaught") and paused["reason"] == "exception" and "uncaught" in self._filters
        if is_uncaught:
            earlier = await self._note_of(thrown, _anchor(paused))  # Node's native code throws some again.
            is_stop = (is_users or not _is_unloadable(thrown)) and not (earlier and earlier.was_shown)
        else:
            is_stop = is_users and "raised" in self._filters
            self._caught += not thrown.get("uncaught")
            self._tell_v8()
        with contextlib.suppress(Refused):
            await self._note(thrown, frames, _anchor(paused), was_shown=bool(is_uncaught))
        return Throw(thrown, frames) if is_stop else None

    async def _note(self, thrown: Json, frames: list[Frame], anchor: str, *, was_shown: bool) -> None:
        def is_keepable(frame: Frame) -> bool:
            return bool(frame.scopes) and context_of(frame.scopes[0]["object"]["objectId"]) == context_of(anchor)

        kept = [frame for frame in frames if frame.place.is_own and is_keepable(frame)][:_KEPT_FRAMES]
        values = [thrown, *(each for frame in kept for each in (frame.this, *(s["object"] for s in frame.scopes)))]
        answer = await self._inspector.call(
            "Runtime.callFunctionOn",
            functionDeclaration="(...values) => values",
            objectId=anchor,
            arguments=[as_argument(each or {}) for each in values],
            objectGroup="throws",
        )
        self._notes.append(_Note(frames, result_of(answer)["objectId"], kept, was_shown))
        if len(self._notes) > _KEPT_NOTES:
            self._inspector.post("Runtime.releaseObject", objectId=self._notes.popleft().keeper)

    async def on_fatal(self, paused: Json) -> Throw | None:
        """Node is about to print an error and exit."""
        if "uncaught" not in self._filters:
            return None
        scope = next(each for each in paused["callFrames"][0]["scopeChain"] if each["type"] == "local")
        arguments = await self._inspector.call("Runtime.getProperties", objectId=scope["object"]["objectId"])
        thrown = arguments["result"][0]["value"]
        note = await self._note_of(thrown, _anchor(paused))
        if note and note.was_shown:
            return None
        noted = await self._revived(note) if note else []
        written = frames_in_text(thrown.get("description", ""), self._scripts)
        for frames in (noted, written):
            if any(frame.place.is_own for frame in frames):
                return Throw(thrown, frames, has_ended=True)
        return None if _is_unloadable(thrown) else Throw(thrown, noted or written, has_ended=True)

    async def _note_of(self, thrown: Json, anchor: str) -> _Note | None:
        notes = [note for note in self._notes if context_of(note.keeper) == context_of(anchor)]
        # An object is followed to where it was first thrown. Node wraps any other rejection in an error of its own.
        find = """(thrown, ...notes) => thrown?.code === 'ERR_UNHANDLED_REJECTION'
            ? notes.findLastIndex(([value]) => !(value instanceof Error))
            : notes[Object(thrown) === thrown ? 'findIndex' : 'findLastIndex'](([value]) => value === thrown)"""
        answer = await self._inspector.call(
            "Runtime.callFunctionOn",
            functionDeclaration=find,
            objectId=anchor,
            arguments=[as_argument(thrown), *({"objectId": note.keeper} for note in notes)],
        )
        index: int = result_of(answer)["value"]
        if index < 0:
            return None
        return notes[index]._replace(was_shown=any(each.was_shown for each in notes[index:]))

    async def _revived(self, note: _Note) -> list[Frame]:
        listed = await self._inspector.call("Runtime.getProperties", objectId=note.keeper, ownProperties=True)
        values = (each["value"] for each in listed["result"][1:])
        ended = {frame: Frame(frame.name, frame.place) for frame in note.frames}
        for frame in note.kept:
            this, scopes = next(values), [{**scope, "object": next(values)} for scope in frame.scopes]
            ended[frame] = replace(ended[frame], this=this, scopes=scopes)
        return list(ended.values())


def _anchor(paused: Json) -> str:
    """Any object of the context in which V8 has paused."""
    return str(paused["callFrames"][0]["scopeChain"][-1]["object"]["objectId"])


def _is_unloadable(thrown: Json) -> bool:
    """There is nothing to look at in a program that does not compile, and Node's own message says where."""
    return thrown.get("className") == "SyntaxError"
