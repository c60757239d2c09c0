"""A process's worker threads. Each has an inspector of its own, reached through the main thread's."""

import asyncio
import contextlib
from collections.abc import Callable

from zxrepl.adapters.node.control import Control
from zxrepl.adapters.node.inspector import Inspector
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json

_POLL_SECONDS = 0.05
_STEP_SECONDS = 2  # A step may never end, if its worker goes idle.


class Workers:
    def __init__(self, main: Inspector, adopt: Callable[[Inspector, Json], Control | None]) -> None:
        self._main = main
        self._adopt = adopt
        self._sessions: dict[str, tuple[Inspector, Control]] = {}

    def enable(self) -> None:
        self._main.post("NodeWorker.enable", waitForDebuggerOnStart=True)

    def on_event(self, method: str, params: Json) -> None:
        session = params["sessionId"]
        match method:
            case "NodeWorker.attachedToWorker":
                inspector = Inspector(
                    lambda text: self._main.post("NodeWorker.sendMessageToWorker", sessionId=session, message=text),
                    lambda: self._main.post("NodeWorker.detach", sessionId=session),
                )
                if control := self._adopt(inspector, params["workerInfo"]):
                    self._sessions[session] = inspector, control
                else:
                    _let_go(inspector)
            case "NodeWorker.receivedMessageFromWorker" if session in self._sessions:
                self._sessions[session][0].receive(params["message"])
            case "NodeWorker.detachedFromWorker" if session in self._sessions:
                self._sessions.pop(session)[0].close()

    async def before_exit(self) -> None:
        """An exiting main thread waits for its workers, and can then pass on no word to one that is paused.

        So the exit waits for as long as the user is looking at one.
        """
        unpaused_seconds = 0.0
        while True:
            controls = [control for _, control in self._sessions.values()]
            if any(each.is_paused for each in controls):
                unpaused_seconds = 0
            elif unpaused_seconds > _STEP_SECONDS or not any(each.is_stepping for each in controls):
                return await self.leave()
            await asyncio.sleep(_POLL_SECONDS)
            unpaused_seconds += _POLL_SECONDS

    async def leave(self) -> None:
        """A worker's session outlives the main thread's, and would keep it paused for good."""
        if self._sessions:
            self.close()
            with contextlib.suppress(Closed, Refused):
                await self._main.call("NodeWorker.disable")

    def close(self) -> None:
        while self._sessions:
            _let_go(self._sessions.popitem()[1][0])


def _let_go(inspector: Inspector) -> None:
    inspector.post("Runtime.runIfWaitingForDebugger")
    inspector.close()
