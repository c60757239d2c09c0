"""The frames of a pause: those on V8's stack, and then those that await them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from zxrepl.adapters.node.scripts import Place, Script, Scripts
from zxrepl.dap.framing import Json

MODULE = "<module>"
_STACK_LINE = re.compile(r"^ +at (?:(.+?) \(|(async) )?(.+):(\d+):(\d+)\)?$", re.MULTILINE)


@dataclass(eq=False)
class Frame:
    name: str
    place: Place
    scopes: list[Json] = field(default_factory=list)
    this: Json | None = None
    raw: Json | None = None  # V8's, if the frame is still on the stack
    depth: int = 0  # on V8's stack, from 1 at the bottom
    is_global: bool = False  # it stands for no code, and expressions are evaluated among the globals

    def described(self, index: int) -> Json:
        path = self.place.path
        body: Json = {"id": index, "name": self.name, "line": self.place.line, "column": 1}
        if path:
            body["source"] = {"path": path, **({"origin": "node"} if path.startswith("node:") else {})}
        return body if self.place.is_own else {**body, "presentationHint": "subtle"}


def nowhere(name: str) -> Frame:
    return Frame(name, Place(None, 0, False), is_global=True)


def frames_of(paused: Json, scripts: Scripts) -> list[Frame]:
    """Ours are left out, and so are those of Node's below the program's last: they are the same for every program."""
    frames = [*_on_stack(paused["callFrames"], scripts), *_awaiting(paused, scripts)]
    if not any(frame.place.is_own for frame in frames):
        return frames
    while (frames[-1].place.path or "node:").startswith("node:"):
        frames.pop()
    return frames


def _on_stack(raw_frames: list[Json], scripts: Scripts) -> Iterator[Frame]:
    for index, raw in enumerate(raw_frames):
        if not scripts.at(raw["location"]).is_ours:
            place = scripts.place_of(raw)
            yield Frame(name_of(raw), place, raw["scopeChain"], raw["this"], raw, len(raw_frames) - index)


def name_of(raw: Json) -> str:
    return raw["functionName"] or (MODULE if is_top_level(raw) else "<anonymous>")


def is_top_level(raw: Json) -> bool:
    start = raw.get("functionLocation", {})
    return not (raw["functionName"] or start.get("lineNumber") or start.get("columnNumber"))


def _awaiting(paused: Json, scripts: Scripts) -> Iterator[Frame]:
    trace = paused.get("asyncStackTrace")
    while trace:
        for each in trace["callFrames"]:
            script = scripts.at(each)
            if script.path and not script.is_ours:
                yield _ended(f"async {each['functionName'] or '<anonymous>'}", script, each)
        trace = trace.get("parent")


def frames_in_text(stack: str, scripts: Scripts) -> list[Frame]:
    """The frames in an error's `stack`, for when nothing better is known."""
    frames = []
    for name, _, url, line, column in _STACK_LINE.findall(stack):
        script = scripts.named(url)
        location = {"lineNumber": int(line) - 1, "columnNumber": int(column) - 1}
        frames += [] if script.is_ours else [_ended(name or "<anonymous>", script, location)]
    return frames


def _ended(name: str, script: Script, location: Json) -> Frame:
    return Frame(name, script.place(location))
