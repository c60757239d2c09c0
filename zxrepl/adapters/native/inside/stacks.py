"""Threads and frames, as DAP describes them."""

from __future__ import annotations

import functools
import os
import re

from .backend import Backend, Frame, Json, Place, Problem
from .names import bare_function_name, without_template_arguments

# Counting is quick, but not for the hundreds of thousands of frames in a stack that has overflowed.
_COUNTED_FRAMES = 10_000
_FRAMES_BELOW_MAIN = 24
_FRAME_IDS_PER_THREAD = 1 << 20
_LIBRARY = re.compile(
    r"/usr/(local/)?(include|lib|src/debug)/|/rustc/|/rust/deps/"
    r"|.*/(include/c\+\+|\.cargo/(registry|git)|rustlib/src|[\w.]+\.sdk)/"
)


class Stacks:
    def __init__(self, backend: Backend, main: str | None, *, is_local: bool) -> None:
        self._backend = backend
        self._main = main
        self._is_local = is_local
        self._frame_at = functools.lru_cache(maxsize=256)(backend.frame)

    def forget(self) -> None:
        self._frame_at.cache_clear()

    def threads(self) -> list[Json]:
        pid, is_stopped = self._backend.pid, not self._backend.is_running
        return [
            {"id": each.id, "name": each.name, "blocked": is_stopped and self._is_in_system_call(each.system_id)}
            for each in sorted(self._backend.threads(), key=lambda each: each.system_id != pid)
        ]

    def trace(self, thread: int, start: int, levels: int) -> Json:
        total = self._depth(thread)
        end = start + levels if levels else _FRAME_IDS_PER_THREAD
        listed = []
        for index in range(start, min(end, total or end)):
            frame = self._frame_at(thread, index)
            if frame is None:
                break
            listed.append(self._describe(frame))
        _leave_entrances_unfolded(listed)
        return {"stackFrames": listed, "totalFrames": total}

    def frame(self, frame_id: int) -> Frame:
        frame = self._frame_at(*divmod(frame_id, _FRAME_IDS_PER_THREAD))
        if frame is None:
            raise Problem("That frame is gone.")
        return frame

    def _depth(self, thread: int) -> int | None:
        """Without the frames that only lead up to `main`."""
        depth = self._backend.depth(thread, _COUNTED_FRAMES)
        if depth == _COUNTED_FRAMES:
            return None
        for index in reversed(range(max(depth - _FRAMES_BELOW_MAIN, 0), depth)):
            frame = self._frame_at(thread, index)
            if frame and bare_function_name(frame.function or "") == self._main:
                return index + 1
        return depth

    def _describe(self, frame: Frame) -> Json:
        place = frame.place()
        described: Json = {
            "id": frame.thread * _FRAME_IDS_PER_THREAD + frame.index,
            "name": function_name(place),
            "instructionPointerReference": hex(place.address),
        }
        path = os.path.abspath(place.path) if place.path and place.line else None
        is_own = path and not is_library(path) and (_exists(path) or place.module == self._backend.program)
        if path and (is_own or _exists(path) or os.path.isabs(place.path or "")):
            described.update(source={"path": path}, line=place.line)
        if not is_own:
            described["name"] = without_template_arguments(described["name"])
            is_linked_in = place.module == self._backend.program
            origin = "libraries" if is_linked_in or not place.module else os.path.basename(place.module)
            described.update(presentationHint="subtle", source={**described.get("source", {}), "origin": origin})
        return described

    def _is_in_system_call(self, system_id: int) -> bool:
        if not self._is_local:
            return False
        try:
            with open(f"/proc/{self._backend.pid}/task/{system_id}/syscall") as file:
                return file.read(1).isdigit()
        except OSError:
            return False


def _leave_entrances_unfolded(frames: list[Json]) -> None:
    """The library function that the user's code called is worth seeing. With no such code, they all are."""
    is_own = ["presentationHint" not in each for each in frames]
    for index, frame in enumerate(frames):
        if not is_own[index] and (is_own[index + 1 : index + 2] == [True] or not any(is_own)):
            del frame["source"]["origin"]


_exists = functools.lru_cache(maxsize=None)(os.path.exists)


def is_library(path: str) -> bool:
    return bool(_LIBRARY.match(path))


def function_name(place: Place) -> str:
    if not place.function or place.function.startswith("___lldb_unnamed_symbol"):
        return f"?? in {os.path.basename(place.module)}" if place.module else "??"
    name = bare_function_name(place.function)
    return "<lambda>" if name == "operator()" else name  # GCC gives a lambda no scope.
