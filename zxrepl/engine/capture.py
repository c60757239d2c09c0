"""Looking at everything at a stop, within bounds, so that it can be asked about later."""

import contextlib
from collections import deque
from collections.abc import Iterator

from zxrepl.engine.inspector import LiveInspector
from zxrepl.engine.run import Run
from zxrepl.engine.stops import Frame, Value
from zxrepl.language import limits
from zxrepl.language.errors import Failure

_NOT_OUTER_VARIABLES = ("arguments", "locals", "registers", "expensive")
_CODE = ("function", "module", "type", "class")


async def capture(inspector: LiveInspector, run: Run) -> None:
    inspector.stop.is_captured = True
    with contextlib.suppress(Failure):
        frames = await _capture_frames(inspector, run)
        await _capture_values(inspector, frames)


async def _capture_frames(inspector: LiveInspector, run: Run) -> list[Frame]:
    """Returns the frames whose variables were read: the stopped thread's first, and the user's own first."""
    stopped = inspector.stop.thread
    others = [each for each in run.threads() if each is not stopped and each.state != "running"]
    frames: list[Frame] = []
    for thread in [stopped, *others][: limits.CAPTURE_THREADS]:
        with _unless_refused():
            frames += (await inspector.stack(thread, None if thread is stopped else limits.STACK_FRAMES)).frames
    frames = sorted(frames, key=lambda frame: not frame.is_own)[: limits.CAPTURE_FRAMES]
    for frame in frames:
        if frame.is_own:
            run.sources.line(frame.path, frame.line)
        with _unless_refused():
            await inspector.locals(frame)
    return frames


async def _capture_values(inspector: LiveInspector, frames: list[Frame]) -> None:
    """Breadth first, so that what the bound cuts is the deepest."""
    own = [frame for frame in frames if frame.is_own or frame is inspector.stop.place]
    unopened: deque[tuple[Frame, Value, int]] = deque(
        (frame, value, limits.CAPTURE_DEPTH) for frame in own for value in frame.locals or [] if _holds_data(value)
    )
    for frame in own[:1]:
        outer = [each for each in frame.scopes or [] if each.role not in _NOT_OUTER_VARIABLES]
        unopened += [(frame, scope, limits.CAPTURE_DEPTH) for scope in outer]
    for _ in range(limits.CAPTURE_OPENED):
        if not unopened:
            break
        frame, parent, levels = unopened.popleft()
        with _unless_refused():
            children = await inspector.children(frame, parent, 0, limits.PAGE_VARIABLES)
            unopened += [(frame, each, levels - 1) for each in children if _holds_data(each) and levels > 1]


def _holds_data(value: Value) -> bool:
    return bool(value.handle) and (value.type or "").lower() not in _CODE


@contextlib.contextmanager
def _unless_refused() -> Iterator[None]:
    """One refusal costs one value. Any other failure, such as a timeout, would only repeat itself."""
    try:
        yield
    except Failure as failure:
        if failure.code != "adapter":
            raise
