"""One session's daemon, from its first request to its last."""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
from collections.abc import Callable

from zxrepl import __version__
from zxrepl.adapters.output import Output
from zxrepl.client import Paths
from zxrepl.commands.call import relative_to
from zxrepl.commands.dispatch import Dispatcher
from zxrepl.config import Config
from zxrepl.daemon.config_cache import ConfigCache
from zxrepl.daemon.peer import Leaving, Peer
from zxrepl.daemon.recorder import Recorder
from zxrepl.daemon.viewers import Viewers
from zxrepl.dap.framing import Json
from zxrepl.engine.outside import Outside
from zxrepl.engine.session import Session
from zxrepl.host.world import LiveWorld
from zxrepl.journal.session_file import SessionFile
from zxrepl.language import limits
from zxrepl.language.errors import Failure
from zxrepl.language.parser import expand_alias
from zxrepl.language.requests import Request

# These work whatever the config file holds and whichever version asks, so that there is always a way out.
_ALWAYS_SERVED = ("shutdown", "kill", "get-state", "status", "sessions", "help")
_PARTING_SECONDS = 1


class Daemon:
    def __init__(self, name: str, directory: str) -> None:
        self.paths = Paths(name)
        self.peers: set[Peer] = set()
        self.config_for = ConfigCache()
        self._config = Config()
        with contextlib.suppress(Failure):
            self._config = self.config_for(dict(os.environ))
        about = {"session": name, "daemon_pid": os.getpid(), "socket": self.paths.socket}
        self.world = LiveWorld(self.paths.scratch, about, self.config_for)
        self._recorder = Recorder(self.paths, is_on=self._config.journal)
        outside = Outside(self.world, self._recorder.journal)
        self.session = Session(outside)
        self._viewers = Viewers(Dispatcher(self.session), self.world)
        self.world.tell, self.world.on_output, self.world.run_command = outside.hear, self._on_output, self._run_command
        self.world.on_environment = self._recorder.journal.keep_out
        self.world.on_answer = self._recorder.journal.keep_out_answer
        self.session.events.listeners.append(self._on_event)
        self._session_file = SessionFile(self.paths.saved)
        self._last_context = directory, dict(os.environ)
        self._idle_timer: asyncio.TimerHandle | None = None
        self._leaving = asyncio.Event()
        self._is_shut_down = False
        self._has_removed_files = False
        self._alone = asyncio.Event()

    async def serve(self, listener: int) -> None:
        loop = asyncio.get_running_loop()
        shutil.rmtree(self.paths.scratch, ignore_errors=True)
        os.mkdir(self.paths.scratch, 0o700)
        if saved := self._session_file.read():
            self._recorder.keep_out_of_start(saved["start"] or {})
            self.session.outside.hear({"what": "restored", "saved": saved})
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._leaving.set)
        server = await loop.create_unix_server(lambda: Peer(self), sock=socket.socket(fileno=listener), backlog=1024)
        self._watch_for_idleness()
        await self._leaving.wait()
        await self._leave()
        server.close()

    async def _leave(self) -> None:
        # After a shutdown the lock file is gone, and these paths may be a new daemon's already.
        if not self._is_shut_down:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self.paths.socket)
            await self.world.close()
            shutil.rmtree(self.paths.scratch, ignore_errors=True)
        await self.session.outside.sequencer.settle()
        for peer in tuple(self.peers):
            peer.say_goodbye()
        if self.peers:
            self._alone.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._alone.wait(), _PARTING_SECONDS)

    def admit(self, request: Request) -> Request:
        """Complete a request with its context and its aliases, or refuse it."""
        is_always_served = request.text.strip().partition(" ")[0] in _ALWAYS_SERVED
        if request.version not in (None, __version__) and not (self.session.live_run or self.session.starting):
            self._leaving.set()
        if self._leaving.is_set() or self._is_shut_down:
            raise Leaving
        if request.version not in (None, __version__) and not is_always_served:
            message = f"This session is held by zxrepl {__version__}, not {request.version}, and has a live program."
            raise Failure("daemon", message, "Finish with that version, or end the session with `shutdown`.")
        cwd, env = request.cwd or self._last_context[0], self._last_context[1] if request.env is None else request.env
        self._last_context = cwd, env
        try:
            self._config = self.config_for(env)
        except Failure:
            if not is_always_served:
                raise
        body = {"line": expand_alias(request.text, self._config.aliases)} if "line" in request.body else request.body
        return request._replace(body=body, cwd=cwd, env=env)

    def submit(self, request: Request, respond: Callable[[Json], None]) -> Callable[[], None]:
        def finish(reply: Json) -> None:
            self._save()
            respond(reply)
            if self._has_removed_files:
                self._leaving.set()

        return self._viewers.submit(request, finish)

    def _save(self) -> None:
        if not self._is_shut_down and not self._leaving.is_set():
            self._session_file.write(self.session.saved())

    def _on_event(self, entry: Json) -> None:
        if entry["event"] in ("exited", "detached"):
            self._save()
            self._watch_for_idleness()

    def _on_output(self, output: Output) -> None:
        for peer in self.peers:
            peer.stream_output(output)

    def on_peer_lost(self, peer: Peer) -> None:
        self.peers.discard(peer)
        if not self.peers:
            self._alone.set()
            self._watch_for_idleness()

    def _watch_for_idleness(self) -> None:
        def leave_if_idle() -> None:
            if not (self.peers or self.session.live_run or self.session.starting):
                self._leaving.set()

        if self._idle_timer:
            self._idle_timer.cancel()
        seconds = min(self._config.idle_timeout or limits.IDLE_SECONDS, 1e9)
        self._idle_timer = asyncio.get_running_loop().call_later(seconds, leave_if_idle)

    async def _run_command(self, name: str, arguments: Json, cwd: str, env: dict[str, str]) -> Json:
        """The commands that touch the host."""
        match name:
            case "sessions":
                from zxrepl.sessions import list_sessions

                return dict(await asyncio.to_thread(list_sessions, self.paths.session))
            case "adapters":
                from zxrepl.adapters.registry import survey

                return {"adapters": await asyncio.to_thread(survey, env, self.config_for(env))}
            case "reproducer status":
                return dict(self._recorder.status(self.session))
            case "reproducer generate":
                return _from(cwd, await self._recorder.generate(self.world, cwd, **arguments))
            case "shutdown":
                return await self._shut_down()
        from zxrepl.replay.worker import in_worker

        path = os.path.normpath(os.path.join(cwd, arguments["file"]))
        if name == "reproducer info":
            return _from(cwd, await in_worker("info", {"path": path}))
        return await in_worker("rerun", {"path": path, "cwd": cwd}, env | {"ZXREPL_RUNTIME_DIR": self.paths.directory})

    async def _shut_down(self) -> Json:
        from zxrepl.sessions import remove_files

        self._is_shut_down = True
        await self.world.close()
        self._recorder.journal.close()
        keeps_journal = self.session.is_capturing and self._config.journal
        if not self._has_removed_files:
            remove_files(self.paths, keep_journal=keeps_journal)
        self._has_removed_files = True
        return {"note": "The capture is kept: `reproducer generate` still saves it."} if keeps_journal else {}


def _from(cwd: str, reply: Json) -> Json:
    return {**reply, "path": relative_to(cwd, reply["path"])}
