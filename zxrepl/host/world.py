"""The live world: answers the engine's questions by doing things on this machine."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Awaitable, Callable
from typing import Any

from zxrepl.adapters import registry
from zxrepl.adapters.names import find_process, missing_program
from zxrepl.adapters.output import Output
from zxrepl.adapters.tasks import Background
from zxrepl.config import AdapterConfig, Config
from zxrepl.dap.framing import Json
from zxrepl.engine.outside import Outcome, Question
from zxrepl.host import files, targets
from zxrepl.host.debuggee import Debuggee
from zxrepl.language import limits
from zxrepl.language.errors import BUG_HINT, Failure

log = logging.getLogger(__name__)


class LiveWorld:
    """A question's topic names the method that answers it: `_look_TOPIC` at once, `_ask_TOPIC` in its own time."""

    def __init__(self, scratch: str, about: Json, config_for: Callable[[dict[str, str]], Config]) -> None:
        self.tell: Callable[[Json], None] = lambda news: None
        self.on_output: Callable[[Output], None] = lambda output: None
        self.on_environment: Callable[[dict[str, str]], None] = lambda env: None
        self.on_answer: Callable[[str, str], None] = lambda question, answer: None
        self.run_command: Callable[..., Awaitable[Json]] | None = None
        self.current: Debuggee | None = None
        self.has_started = False  # whether any program was ever asked for
        self._scratch = scratch
        self._about = about
        self._config_for = config_for
        self._runs: dict[int, Debuggee] = {}
        self._background = Background()

    def look(self, question: Question) -> Outcome:
        try:
            return {"result": getattr(self, f"_look_{question.topic}")(**question.details)}
        except Failure as failure:
            return {"failure": failure.reply()}

    def ask(self, question: Question, answer: Callable[[Outcome], None]) -> None:
        async def find_out() -> None:
            env = {} if question.env is None else {"env": question.env}
            try:
                answer({"result": await getattr(self, f"_ask_{question.topic}")(**question.details, **env)})
            except Failure as failure:
                answer({"failure": failure.reply()})
            except Exception as error:
                log.exception("`%s` failed", question.topic)
                answer({"failure": Failure("internal", f"`{question.topic}` failed: {error!r}", BUG_HINT).reply()})

        self._background.run(find_out())

    def set_alarm(self, seconds: float, ring: Callable[[], None]) -> Callable[[], None]:
        return asyncio.get_running_loop().call_later(seconds, ring).cancel

    async def close(self) -> None:
        """End every launched program, and let every attached one go."""
        await asyncio.gather(*(run.end() for run in self._runs.values()), return_exceptions=True)

    async def _ask_command(self, name: str, arguments: Json, cwd: str, env: dict[str, str]) -> Json:
        assert self.run_command
        return await self.run_command(name, arguments, cwd, env)

    async def _ask_start(self, run: int, target: Json, env: dict[str, str]) -> Json:
        config, self.has_started = self._config_for(env), True
        resolved = targets.resolve(target, env)
        self.on_environment(resolved.env)
        name = resolved.adapter = registry.choose(resolved, config)
        kind = registry.debugger_type(name, config)
        if resolved.name and not resolved.pid and resolved.request not in kind.reads_names:
            if resolved.request != "attach":
                raise missing_program(resolved)
            resolved.pid = find_process(resolved.name)
        for option in resolved.options.keys() - kind.options:
            raise Failure("unsupported", f"The adapter `{name}` has no use for --{option.replace('_', '-')}.")
        directory = os.path.join(self._scratch, str(run))
        os.makedirs(directory, mode=0o700)
        debuggee = self._runs[run] = Debuggee(
            kind,
            resolved,
            config.adapters.get(name, AdapterConfig()),
            directory,
            lambda news: self.tell({"run": run, **news}),
        )
        await debuggee.start()
        return {
            "adapter": name,
            "program": resolved.module or resolved.argv0 or target.get("to") or target.get("address") or name,
            "attached": resolved.request != "launch",
            "core": bool(resolved.core),
            "many": kind.attaches_many,
            "notes": resolved.notes,
        }

    async def _ask_attach_more(self, run: int, target: Json, env: dict[str, str]) -> None:
        await self._run(run).debugger.attach_more(targets.resolve(target, env))

    def _look_adopt(self, run: int) -> None:
        self._runs = {run: self._runs[run]}
        self.current = self._runs[run]
        output = self.current.console.output
        output.listeners.append(lambda: self.on_output(output))

    async def _ask_kill(self, run: int) -> None:
        if run in self._runs:
            await self._runs[run].kill()

    async def _ask_detach(self, run: int) -> None:
        await self._runs[run].detach()

    async def _ask_dap(
        self,
        run: int,
        link: int,
        command: str,
        arguments: Json,
        seconds: float = limits.REQUEST_SECONDS,
        raw: bool = False,
    ) -> Json:
        return await self._run(run).request(link, command, arguments, seconds, raw)

    def _run(self, run: int) -> Debuggee:
        if run not in self._runs:
            raise Failure("no_program", "The program was replaced meanwhile.")
        return self._runs[run]

    async def _ask_find_file(self, name: str, cwd: str, run: int | None, env: dict[str, str]) -> str:
        debuggee = self._runs.get(run or 0)
        near = [os.path.dirname(debuggee.target.program)] if debuggee and debuggee.target.program else []
        if debuggee and not debuggee.target.program:
            near.append(debuggee.target.cwd)

        def search() -> str:
            if debuggee:
                return files.find_file(name, cwd, near, debuggee.debugger.source_roots())
            try:
                return files.find_file(name, cwd, near, [])
            except Failure as failure:
                if failure.code != "not_found" or not (roots := registry.library_roots(name, cwd, env)):
                    raise
            return files.find_file(name, cwd, near, roots)

        direct = os.path.normpath(os.path.join(cwd, name))
        return direct if os.path.isfile(direct) else await asyncio.to_thread(search)

    async def _ask_reproducer(self, path: str) -> Json:
        from zxrepl.journal.archive import read_for_exploring

        return await asyncio.to_thread(read_for_exploring, path)

    def _look_daemon(self) -> Json:
        return self._about

    def _look_source(self, path: str) -> str:
        return files.read_source(path)

    def _look_real_path(self, path: str) -> str:
        return os.path.realpath(path)

    def _look_is_edited(self, run: int, path: str) -> bool:
        """Whether the file has been written since the run began."""
        with contextlib.suppress(OSError):
            return self._run(run).started_at < os.stat(path).st_mtime
        return False

    def _look_output(self, run: int, start: int, most: int, tail: bool = False) -> Json:
        console = self._run(run).console
        console.drain()
        begin, data = console.output.read(start, most, tail=tail)
        text = data.decode(errors="surrogateescape")
        return {"start": begin, "text": text, "end": begin + len(data), "total": console.output.end}

    def _look_add_output(self, run: int, text: str) -> None:
        console = self._run(run).console
        console.drain()
        console.output.add(text.encode(errors="replace"))

    def _look_input(self, run: int, typed: str | None, eof: bool) -> None:
        console = self._run(run).console
        self.on_answer(console.question(), typed or "")
        console.type(typed, then_end=eof)

    def _look_watch_output(self, run: int, watch: int, **details: Any) -> None:
        self._run(run).watch_output(watch, **details)

    def _look_unwatch_output(self, run: int, watch: int) -> None:
        if run in self._runs:
            self._runs[run].unwatch_output(watch)
