"""Reading a stop: stacks, scopes, values. Whatever is read is also kept in the stop."""

import re
from abc import ABC, abstractmethod

from zxrepl.dap.framing import Json
from zxrepl.engine.processes import Thread
from zxrepl.engine.stops import Frame, Stack, Stop, Value
from zxrepl.language import limits
from zxrepl.language.errors import Failure

_OBJECT_BYTES = 400
_UNKNOWN_NAME = re.compile(r"not defined|undefined|undeclared|no symbol|not find|no variable|unbound", re.IGNORECASE)
_FALSE = frozenset({"", "0", "0.0", "false", "False", "nil", "null", "None", "undefined", "NaN", "0x0", "nullptr"})


class Inspector(ABC):
    def __init__(self, stop: Stop) -> None:
        self.stop = stop

    @abstractmethod
    async def stack(self, thread: Thread, count: int | None = limits.STACK_FRAMES) -> Stack:
        """A stack with at least `count` of its frames, or all of them."""

    @abstractmethod
    async def scopes(self, frame: Frame) -> list[Value]: ...

    @abstractmethod
    async def locals(self, frame: Frame) -> list[Value]:
        """Arguments and local variables, innermost first, each under a name of its own."""

    @abstractmethod
    async def children(self, frame: Frame, parent: Value, start: int, count: int) -> list[Value]: ...

    @abstractmethod
    async def evaluate(self, frame: Frame, expression: str, seconds: float = limits.REQUEST_SECONDS) -> Value: ...

    @abstractmethod
    async def whole_text(self, frame: Frame, value: Value) -> str: ...

    async def frame(self, thread: Thread, index: int) -> Frame:
        frames = (await self.stack(thread, index + 1)).frames
        if index >= len(frames):
            known = f"its frames are 0 to {len(frames) - 1}" if frames else "it has no frames"
            raise Failure("not_found", f"Thread {thread.id} has no frame {index}: {known}.", "`stack` lists them.")
        return frames[index]

    async def nearest_own_frame(self, thread: Thread) -> Frame | None:
        for count in (limits.STACK_FRAMES, 1000):
            for frame in (await self.stack(thread, count)).frames:
                if frame.is_own:
                    return frame
        return None


class LiveInspector(Inspector):
    """Stacks are asked for once. Values are asked for each time, since any expression may have changed them."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(stop)
        self._scoped: Frame | None = None

    async def stack(self, thread: Thread, count: int | None = limits.STACK_FRAMES) -> Stack:
        process = thread.process
        if process.state != "stopped":
            raise Failure("not_stopped", f"Thread {thread.id} is in {process.id}, which runs.", "`pause` stops it.")
        stack = self.stop.stacks.setdefault(thread.id, Stack())
        have = len(stack.frames)
        if have == stack.total or (count is not None and have >= count):
            return stack
        pages = count is not None and process.offers("supportsDelayedStackTraceLoading")
        start, levels = (have, max(count - have, limits.STACK_FRAMES)) if count and pages else (0, 0)
        paging = {"startFrame": start, "levels": levels} if levels else {}
        body = await process.request("stackTrace", {"threadId": thread.native_id, **paging})
        listed = body.get("stackFrames", [])
        stack.frames += [frame_from(thread, index, each) for index, each in enumerate(listed, start) if index >= have]
        self.stop.weight += _OBJECT_BYTES * len(listed)
        stack.total = len(stack.frames) if len(listed) != levels or not levels else body.get("totalFrames")
        return stack

    async def depth(self, thread: Thread) -> int:
        return (await self.stack(thread)).total or len((await self.stack(thread, None)).frames)

    async def scopes(self, frame: Frame) -> list[Value]:
        # Some debuggers use the same few handles for the scopes of whichever frame was asked about last.
        if self._scoped is not frame or frame.scopes is None:
            body = await frame.thread.process.request("scopes", {"frameId": frame.native_id})
            known = {scope.name: scope for scope in frame.scopes or []}
            frame.scopes, self._scoped = [], frame
            for each in body.get("scopes", []):
                scope = known.get(each.get("name", "")) or Value(each.get("name", ""), role=_scope_role(each))
                scope.handle = each.get("variablesReference", 0)
                frame.scopes.append(scope)
        return frame.scopes

    def forget_scopes(self) -> None:
        self._scoped = None

    async def locals(self, frame: Frame) -> list[Value]:
        await self.scopes(frame)
        for scope in frame.local_scopes:
            scope.children = dict(enumerate(await self.children(frame, scope, 0, limits.SCOPE_VARIABLES)))
        return frame.gather_locals()

    async def children(self, frame: Frame, parent: Value, start: int, count: int) -> list[Value]:
        if frame.scopes and parent in frame.scopes:
            await self.scopes(frame)
        if not parent.handle:
            return []
        page = {"variablesReference": parent.handle, "start": start, "count": count}
        body = await frame.thread.process.request("variables", page)
        children = [value_from(each.get("name", ""), each) for each in body.get("variables", [])]
        at_end = len(children) < count and (children or not start)
        parent.total = body.get("total", start + len(children) if at_end else parent.total)
        for position, child in enumerate(children, start):
            child.inherit(parent.children.get(position))
            parent.children[position] = child
            self.stop.weight += _OBJECT_BYTES + len(child.text)
        return children

    async def evaluate(self, frame: Frame, expression: str, seconds: float = limits.REQUEST_SECONDS) -> Value:
        value = await self._evaluate(frame, expression, {"context": "watch"}, seconds)
        value.inherit(frame.evaluated.get(expression))
        frame.evaluated[expression] = value
        self.stop.weight += _OBJECT_BYTES + len(value.text)
        return value

    async def is_true(self, frame: Frame, condition: str) -> bool:
        how = {"context": "watch", "asCondition": True}
        return (await self._evaluate(frame, condition, how, limits.REQUEST_SECONDS)).text not in _FALSE

    async def execute(self, frame: Frame, statements: str, seconds: float) -> Value:
        return await self._evaluate(frame, statements, {"context": "exec"}, seconds)

    async def assign(self, frame: Frame, target: str, expression: str) -> Value:
        process = frame.thread.process
        if not process.offers("supportsSetExpression"):
            await self.execute(frame, f"{target} = {expression}", limits.REQUEST_SECONDS)
            return await self.evaluate(frame, target)
        arguments = {"expression": target, "value": expression, "frameId": frame.native_id}
        try:
            return value_from(target, await process.change("setExpression", arguments))
        except Failure as failure:
            raise _as_evaluation(failure) from None

    async def whole_text(self, frame: Frame, value: Value) -> str:
        if value.text_handle and value.whole_text is None:
            body = await frame.thread.process.request("zxrepl.text", {"textReference": value.text_handle})
            value.whole_text = body.get("text", value.text)
            self.stop.weight += len(value.whole_text or "")
        return value.whole_text or value.text

    async def _evaluate(self, frame: Frame, text: str, how: Json, seconds: float) -> Value:
        process = frame.thread.process
        send = process.change if how["context"] == "exec" else process.request
        try:
            body = await send("evaluate", {"expression": text, "frameId": frame.native_id, **how}, seconds)
        except Failure as failure:
            raise _as_evaluation(failure) from None
        return value_from(text, {**body, "value": body.get("result", "")})


def _as_evaluation(failure: Failure) -> Failure:
    if failure.code != "adapter":
        return failure
    hint = "`locals` lists the names in this frame." if _UNKNOWN_NAME.search(failure.message) else None
    return Failure("evaluation", failure.message, failure.hint or hint)


def frame_from(thread: Thread, index: int, body: Json) -> Frame:
    source = body.get("source", {})
    path = source.get("path") or None
    is_own = bool(path) and body.get("presentationHint") not in ("subtle", "label")
    return Frame(
        thread,
        index,
        body.get("name", "??"),
        path,
        (body.get("line") or None) if path else None,
        is_own and source.get("presentationHint") != "deemphasize",
        body.get("id", 0),
        body.get("instructionPointerReference"),
        source.get("origin"),
    )


def value_from(name: str, body: Json) -> Value:
    items, named = body.get("indexedVariables"), body.get("namedVariables")
    return Value(
        name,
        str(body.get("value", "")),
        body.get("type") or None,
        "returned" if body.get("presentationHint", {}).get("kind") == "returned" else None,
        (items or 0) + (named or 0) or None,
        items,
        body.get("variablesReference", 0),
        body.get("textReference", 0),
        body.get("memoryReference"),
    )


def _scope_role(scope: Json) -> str | None:
    name = scope.get("name", "").lower()
    guessed = next((role for role in ("arguments", "locals", "registers") if name.startswith(role[:-1])), None)
    role: str | None = scope.get("presentationHint") or guessed or ("expensive" if scope.get("expensive") else None)
    return role
