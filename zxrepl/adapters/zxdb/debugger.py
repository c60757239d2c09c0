"""Reaching a zxdb, our own or another's; telling it what to debug; and leaving as we found things."""

import asyncio
import contextlib

from zxrepl.adapters.base import Debugger, Installation, Observer, Target
from zxrepl.adapters.console import Console
from zxrepl.adapters.standard import free_port
from zxrepl.adapters.zxdb.hub import ANSWER_SECONDS, Hub
from zxrepl.adapters.zxdb.packages import serving_packages
from zxrepl.adapters.zxdb.process import Process
from zxrepl.adapters.zxdb.server import running_zxdb
from zxrepl.adapters.zxdb.stranger import Stranger
from zxrepl.adapters.zxdb.tree import INSTALL, Service, Tree, find_root, find_tool
from zxrepl.config import AdapterConfig
from zxrepl.dap.connection import Closed, Refused
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_TRIES = 20
_DEVICE_SECONDS = 30
_FIRST_MATCH_SECONDS = 0.5
_NEW_OPTIONS = ("weak", "exact", "job_only")


class Zxdb(Debugger):
    languages = "Fuchsia: C, C++, Rust"
    install = INSTALL
    options = ("recursive", *_NEW_OPTIONS)
    reads_names = ("attach", "launch")
    attaches_many = True

    def __init__(self, target: Target, config: AdapterConfig, console: Console, observer: Observer) -> None:
        super().__init__(target, config, console, observer)
        self.hub = Hub(observer, lambda: self._debug(target))
        self.hub.roster.on_exit = self._on_exit
        self._started = contextlib.AsyncExitStack()
        self._zxdb: Service | None = None  # only if it is ours
        self._is_zxdb = False
        self._stranger: Stranger | None = None
        self._launched: set[str] = set()  # components, by the name that their processes get
        self._has_attached = target.request != "launch"
        self._has_left = False

    @classmethod
    def find(cls, env: dict[str, str], config: AdapterConfig) -> Installation | None:
        fx = find_tool(next(iter(config.command), "fx"), find_root(env.get("PWD", "/"), env), env)
        return Installation(fx) if fx else None

    def source_roots(self) -> list[str]:
        return list(filter(None, [find_root(self.target.cwd, self.target.env)]))

    async def start(self) -> None:
        target = self.target
        _check(target)
        if target.request == "connect":
            assert target.address
            await self._dial(*target.address, _take_number(target, "tries", 1000) or 1)
        else:
            await self._start_zxdb(_take_number(target, "port", 65535) or free_port(), _take_flags(target))
        try:
            await self.hub.initialize(_DEVICE_SECONDS if self._zxdb else ANSWER_SECONDS)
            self._is_zxdb = await self.hub.open_if_zxdb()
            if self.hub.ended.done():
                raise Closed
        except Refused as refusal:
            raise Failure("launch_failed", f"zxdb cannot debug: {refusal}", "Is a device connected?") from None
        except TimeoutError:
            hint = "It serves one client at a time, and only once it has reached a device."
            raise Failure("timeout", "zxdb did not answer `initialize`.", hint) from None
        except Closed:
            raise Failure("launch_failed", await self._obituary()) from None
        if self._zxdb and not self._is_zxdb:
            raise Failure("launch_failed", self._zxdb.obituary("does not answer as zxdb would"))
        self.hub.background.run(self._mourn())
        if not self._is_zxdb and target.settings:
            self._stranger = Stranger(self, target)
            await self._stranger.start()

    async def _start_zxdb(self, port: int, flags: list[str]) -> None:
        tree = await Tree.around(self.target.cwd, self.target.env, self.config.command)
        self.hub.build_directory = tree.build
        self.hub.stops_on_entry = self.target.stop_on_entry
        await self._started.enter_async_context(serving_packages(tree, "zxdb"))
        self._zxdb = await self._started.enter_async_context(running_zxdb(tree, port, flags))
        await self._dial("127.0.0.1", port, _TRIES)

    async def _dial(self, host: str, port: int, tries: int) -> None:
        for remaining in reversed(range(tries)):
            try:
                await asyncio.get_running_loop().create_connection(lambda: self.hub.connection, host, port)
                return
            except OSError as error:
                if self._zxdb and not (remaining and self._zxdb.child.status is None):
                    raise Failure("launch_failed", self._zxdb.obituary(f"does not listen on port {port}")) from None
                if not remaining:
                    hint = "zxdb listens when it is given `--enable-debug-adapter`."
                    raise Failure("launch_failed", f"Cannot connect to {host}:{port}: {error}.", hint) from None
            await asyncio.sleep(1)

    async def attach_more(self, target: Target) -> None:
        is_ours = target.adapter in (None, "zxdb") and (target.request != "launch" or _is_component(target))
        if self._stranger or not is_ours:
            raise Failure("busy", "This session's debugger is in use.", "Add `--replace`, or use another session (-s).")
        if not self._is_zxdb:
            return await self._attach_stranger(target)
        _check(target)
        try:
            async with asyncio.timeout(_DEVICE_SECONDS):
                await self._debug(target)
        except (Refused, Closed, TimeoutError) as error:
            raise Failure("launch_failed", str(error) or f"zxdb did not answer `{target.request}`.") from None
        self._has_attached |= target.request == "attach"
        return None

    async def _attach_stranger(self, target: Target) -> None:
        self._stranger = Stranger(self, target)
        try:
            async with asyncio.timeout(_DEVICE_SECONDS):
                await self._stranger.start()
                await self._stranger.is_configured.wait()
        except (Failure, TimeoutError) as error:
            message = str(error) or "The DAP server did not answer `attach`."
            self.observer.lost(message)  # It takes only one `attach` on a connection.
            raise Failure("launch_failed", message) from None

    async def _debug(self, target: Target) -> None:
        if target.request == "launch":
            assert target.name
            self._launched.add(target.name.rpartition("/")[2])
            await self.hub.send("launch", {"process": target.name, "launchCommand": "", **self._settings(target)})
        elif target.name:
            await self._attach(target.name, {**target.options, **self._settings(target)})
        # The first `process` event has others behind it: threads, breakpoints that bound, more processes that match.
        await self.hub.catch_up()

    def _settings(self, target: Target) -> Json:
        return {**(self.config.launch if target.request == "launch" else self.config.attach), **target.settings}

    async def _attach(self, pattern: str, options: Json) -> None:
        """zxdb says yes whatever happens. The proof is a `process` event."""
        for option in _NEW_OPTIONS:
            if options.get(option) and await self.hub.dialect.is_old():
                raise Failure("unsupported", f"This zxdb is too old for --{option.replace('_', '-')}.")
        roster = self.hub.roster
        before = set(roster.processes())
        await self.hub.send("attach", {"process": pattern, **options})
        if not pattern.isdecimal() or options.get("exact") or options.get("job_only"):
            await roster.wait_until(lambda: set(roster.processes()) - before, _FIRST_MATCH_SECONDS)
        elif not await roster.wait_until(
            lambda: int(pattern) in [each.koid for each in roster.processes()], ANSWER_SECONDS
        ):
            raise Failure("not_found", f"zxdb did not attach to {pattern}.", "`raw ps` lists the device's processes.")

    def _is_launched(self, process: Process) -> bool:
        return process.was_launched or process.name in self._launched

    def _on_exit(self, process: Process, exit_code: int | None) -> None:
        """A run that has attached to anything goes on, since its filters may catch more."""
        if self._is_launched(process) and not (self._has_attached or self._has_left or self.hub.roster.processes()):
            self.observer.exited(exit_code)

    async def _mourn(self) -> None:
        await asyncio.shield(self.hub.ended)
        if not self._has_left:
            self.observer.lost(await self._obituary())

    async def _obituary(self) -> str:
        problem = (self.hub.ended.result() if self.hub.ended.done() else None) or "it closed the connection"
        if not self._zxdb:
            return f"zxdb is gone: {problem}."
        await self._zxdb.wait(1)
        return self._zxdb.obituary(f"is of no more use: {problem}")

    async def kill(self) -> None:
        """A run that began with a launch is killed when it is replaced, too. That spares what it only attached to."""
        if self._stranger:
            return await self._stranger.kill()
        everything = self.target.request != "launch"
        return await self._leave(
            [each for each in self.hub.roster.processes() if everything or self._is_launched(each)]
        )

    async def detach(self) -> None:
        await (self._stranger.detach() if self._stranger else self._leave([]))

    async def _leave(self, doomed: list[Process], *, detach: bool = True) -> None:
        self._has_left = True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_SECONDS):
                await asyncio.gather(*(each.do_zxrepl_kill({}) for each in doomed), return_exceptions=True)
                if self._is_zxdb and detach:
                    # It reports a failure unless every one of its targets had a process.
                    with contextlib.suppress(Refused, Closed):
                        await self.hub.send("zxdb.Detach", {"all": True})

    async def end(self) -> None:
        """Never `disconnect`, which quits zxdb: it may be another's."""
        try:
            if self._stranger:
                await self._stranger.end()
            elif not self._has_left:
                await self._leave(list(filter(self._is_launched, self.hub.roster.processes())), detach=not self._zxdb)
        finally:
            self.hub.background.cancel()
            self.hub.connection.close()
            await asyncio.sleep(0)  # The socket closes on the loop's next turn, and must before zxdb is signalled.
            await self._started.aclose()


def _is_component(target: Target) -> bool:
    return bool(target.name and "://" in target.name and target.name.endswith(".cm"))


def _check(target: Target) -> None:
    if target.request == "attach" and target.address:
        raise Failure("usage", "zxdb attaches to a filter or a KOID, not to an address.", "`connect` joins a zxdb.")
    if target.request == "launch" and not _is_component(target):
        hint = "For example: `launch fuchsia-pkg://fuchsia.com/hello#meta/hello.cm`."
        raise Failure("usage", "zxdb launches a component, named by a URL that ends in `.cm`.", hint)
    if target.args or target.stdin or target.core:
        raise Failure("unsupported", "A component takes no arguments, input or core file from zxdb.")


def _take_number(target: Target, name: str, most: int) -> int | None:
    """A setting that is for us, and not for zxdb."""
    number = target.settings.pop(name, None)
    if number is not None and not (type(number) is int and 1 <= number <= most):
        raise Failure("usage", f"`{name}` must be a whole number from 1 to {most}, not {number!r:.80}.")
    return number


def _take_flags(target: Target) -> list[str]:
    flags = target.settings.pop("flags", [])
    if not isinstance(flags, list) or not all(isinstance(each, str) for each in flags):
        raise Failure("usage", "`flags` must be a list of strings.", """For example: --set 'flags=["--debug-mode"]'.""")
    return flags
