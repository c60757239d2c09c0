"""The requests that look at a JVM, or change its data."""

import contextlib

from zxrepl.adapters.java.calls import Calls
from zxrepl.adapters.java.evaluation import Evaluation
from zxrepl.adapters.java.jdwp import Command, Location, Value
from zxrepl.adapters.java.mirror import Frame, Mirror, short_name
from zxrepl.adapters.java.sources import Sources
from zxrepl.adapters.java.syntax import parse
from zxrepl.adapters.java.values import Values, quoted
from zxrepl.adapters.link import page_of
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

_RUNNING = 1
_THE_JVMS_GROUPS = ("system", "InnocuousThreadGroup", "CarrierThreads")
_FRAMES_IN_ID = 1 << 20
# Objects go by their own ids, which the JVM counts up from 1. Scopes are far above them.
_LOCALS, _STATICS = 1 << 50, 1 << 51


class Inspection:
    def __init__(self, mirror: Mirror, calls: Calls, sources: Sources) -> None:
        self.stopped_thread = 0
        self.returned: Value | None = None
        self._mirror = mirror
        self._calls = calls
        self._sources = sources
        self._values = Values(mirror)

    async def is_own(self, location: Location) -> bool:
        return bool(location.type_id and self._sources.path_of(await self._mirror.type_at(location)))

    async def is_blocked(self, thread: int) -> bool:
        return bool((await self._mirror.send(Command.THREAD_STATUS, thread)).one("i") != _RUNNING)

    async def do_threads(self, arguments: Json) -> Json:
        send, listed = self._mirror.send, []
        # A virtual thread is in no list.
        for thread in sorted({*(await send(Command.ALL_THREADS)).rows("q"), self.stopped_thread} - {0}):
            with contextlib.suppress(Refused):  # It has ended since.
                name, group = (
                    (await send(Command.THREAD_NAME, thread)).one("t"),
                    (await send(Command.THREAD_GROUP, thread)).one("q"),
                )
                is_the_jvms = (
                    name == "DestroyJavaVM" or (await send(Command.GROUP_NAME, group)).one("t") in _THE_JVMS_GROUPS
                )
                if not is_the_jvms or thread == self.stopped_thread:
                    listed.append({"id": thread, "name": name, "blocked": await self.is_blocked(thread)})
        return {"threads": sorted(listed, key=lambda each: each["name"] != "main")}

    async def do_stackTrace(self, arguments: Json) -> Json:
        thread, start = arguments["threadId"], arguments.get("startFrame", 0)
        total = (await self._mirror.send(Command.FRAME_COUNT, thread)).one("i")
        count = min(arguments.get("levels") or total, total - start)
        frames = await self._mirror.frames(thread, start, count) if count > 0 else []
        described = [await self._describe(frame, index) for index, frame in enumerate(frames, start)]
        return {"stackFrames": described, "totalFrames": total}

    async def _describe(self, frame: Frame, index: int) -> Json:
        owner = await self._mirror.type_at(frame.location)
        method, path = owner.method(frame.location.method_id), self._sources.path_of(owner)
        name = f"{short_name(owner.name)}.{method.name if method else '??'}"
        described = {"id": frame.thread * _FRAMES_IN_ID + index, "name": name, "line": 0, "column": 0}
        if not path:
            return described | {"source": {"origin": "library"}, "presentationHint": "subtle"}
        return described | {"source": {"path": path}, "line": await self._mirror.line_at(frame.location)}

    async def do_scopes(self, arguments: Json) -> Json:
        frame_id = arguments["frameId"]
        locals_ = {"name": "Locals", "presentationHint": "locals", "variablesReference": _LOCALS + frame_id}
        return {"scopes": [locals_, {"name": "Statics", "variablesReference": _STATICS + frame_id}]}

    async def do_variables(self, arguments: Json) -> Json:
        reference = arguments["variablesReference"]
        if reference < _LOCALS:
            return await self._values.children(arguments)
        thread, index = divmod(reference % _LOCALS, _FRAMES_IN_ID)
        [frame] = await self._mirror.frames(thread, index, 1)
        if reference >= _STATICS:
            fields = [each for each in (await self._mirror.type_at(frame.location)).fields if each.is_static]
            names, values = [each.name for each in fields], await self._mirror.values(None, fields)
        else:
            slots = await self._mirror.slots(frame.location)
            if slots is None and await self.is_own(frame.location):
                raise Refused("This class was compiled without `-g`, so its local variables have no names.")
            names, values = [each.name for each in slots or []], await self._mirror.locals(frame, slots or [])
        listed = [await self._values.describe(*each) for each in zip(names, values, strict=True)]
        if self.returned and reference == _LOCALS + self.stopped_thread * _FRAMES_IN_ID:
            returned = await self._values.describe("(returned)", self.returned)
            listed.append(returned | {"presentationHint": {"kind": "returned"}})
        return page_of(listed, arguments)

    async def do_zxrepl_text(self, arguments: Json) -> Json:
        return {"text": quoted(await self._mirror.text(Value("s", arguments["textReference"])))}

    async def do_evaluate(self, arguments: Json) -> Json:
        described = await self._values.describe(
            "", await self.evaluation(arguments).value(parse(arguments["expression"]))
        )
        return {**described, "result": described["value"]}

    async def do_setExpression(self, arguments: Json) -> Json:
        value = await self.evaluation(arguments).assign(parse(arguments["expression"]), parse(arguments["value"]))
        return await self._values.describe("", value)

    def evaluation(self, arguments: Json) -> Evaluation:
        return Evaluation(self._mirror, self._calls, *divmod(arguments["frameId"], _FRAMES_IN_ID))
