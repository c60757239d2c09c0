"""Scopes, variables and expressions. The describing is done inside the program, by inside/values.js."""

import functools
import json
import re
from dataclasses import dataclass
from typing import Any

from zxrepl.adapters.node.inspector import Inspector, as_argument, context_of, result_of
from zxrepl.adapters.node.scripts import INSIDE, OUR_SCHEME
from zxrepl.adapters.node.stack import MODULE, Frame
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json
from zxrepl.language import limits
from zxrepl.language.errors import Failure

_GROUP = "backtrace"  # V8 releases this group when the program goes on.
_LISTED_CHARS = limits.LISTED_VALUE_CHARS + 1
_WHOLE_CHARS = limits.LARGEST_REPLY_BYTES // 2
_BLOCKS = ("block", "catch", "with")
_RETURNED = "(returned)"
_SLOTS = ("[[PromiseState]]", "[[PromiseResult]]", "[[Target]]", "[[Handler]]", "[[PrimitiveValue]]", "[[BoundThis]]")
_REPLAY = "globalThis[Symbol.for('zxrepl.evaluate')]"


@dataclass
class _Held:
    """A value that the describer of that context keeps for us."""

    context: int
    index: int


@dataclass
class _Scope:
    """One of V8's scopes; or all those of the frame's own function, which has one for each block."""

    frame: Frame
    positions: range
    extras: dict[str, Json]  # `this`, and what a call has just returned
    evaluations: int = 0  # how many had been made when V8's copies were last true

    @property
    def objects(self) -> list[Json]:
        return [self.frame.scopes[position]["object"] for position in self.positions]


@functools.cache
def _describer_source() -> str:
    return f"{(INSIDE / 'values.js').read_text()}//# sourceURL={OUR_SCHEME}values"


class Values:
    def __init__(self, inspector: Inspector) -> None:
        self._inspector = inspector
        self._describers: dict[int, str] = {}  # by context; 0 is the main one
        self._stop = 0
        self._references: list[_Held | _Scope] = []
        self._scopes: dict[Frame, list[Json]] = {}
        self._evaluations = 0

    def forget(self) -> None:
        """The program goes on."""
        self._stop += 1
        self._references, self._scopes, self._evaluations = [], {}, 0

    def scopes(self, frame: Frame, returned: Json | None) -> list[Json]:
        if frame not in self._scopes and frame.scopes:
            kinds = [scope["type"] for scope in frame.scopes]
            count = next((at for at, kind in enumerate(kinds, 1) if kind not in _BLOCKS), len(kinds))
            own = _Scope(frame, range(count), _extras(frame, returned))
            self._scopes[frame] = [{"name": "Locals", "variablesReference": self._refer(own)}]
            for position in range(count, len(kinds)):
                reference = self._refer(_Scope(frame, range(position, position + 1), {}))
                # Blocks and closures may repeat, and a scope is known by its name.
                number = kinds[count : position + 1].count(kinds[position])
                name = kinds[position].capitalize() + (f" {number}" if number > 1 else "")
                self._scopes[frame].append(
                    {"name": name, "variablesReference": reference, "expensive": name == "Global"}
                )
        return self._scopes.get(frame, [])

    async def variables(self, reference: int, start: int, count: int) -> Json:
        parent, paging = self._referent(reference), (start, count or limits.SCOPE_VARIABLES, _LISTED_CHARS)
        if isinstance(parent, _Held):
            context, secrets = parent.context, await self._secrets(parent)
            found = await self._ask(context, "children", parent.index, *paging, list(secrets), *secrets.values())
        else:
            await self._refresh(parent)
            context, is_top_level = _context(parent.objects[0]), parent.frame.name == MODULE and 0 in parent.positions
            extras = {name: each for name, each in parent.extras.items() if _context(each) in (0, context)}
            values = *extras.values(), *parent.objects
            found = await self._ask(context, "variables", is_top_level, *paging, list(extras), *values)
        return {"variables": [self._described(context, each) for each in found["page"]], "total": found["total"]}

    async def text(self, reference: int) -> str:
        held = self._referent(reference)
        assert isinstance(held, _Held)
        return str(await self._ask(held.context, "text", held.index, _WHOLE_CHARS))

    async def evaluate(self, frame: Frame, top_frame_id: str, source: str, seconds: float) -> Json:
        """Always on some frame of V8's: in a pause, no other kind of evaluation keeps to a time limit."""
        self._evaluations += 1
        if frame.scopes and not frame.raw:
            source = await self._revived(frame, source)
        elif frame.is_global:
            source = f"(0, eval)({json.dumps(source)})"
        elif not frame.raw:
            raise Failure("evaluation", "V8 keeps no variables of this frame.", "It awaits, or it has ended.")
        try:
            answer = await self._inspector.call(
                "Debugger.evaluateOnCallFrame",
                callFrameId=frame.raw["callFrameId"] if frame.raw else top_frame_id,
                expression=source,
                includeCommandLineAPI=frame.is_global,  # for `require`
                objectGroup=_GROUP,
                silent=True,
                # V8 heeds nobody while it evaluates, so it gets a limit of its own, a little short of our deadline.
                timeout=1000 * max(seconds * 0.8, seconds - 0.5),
            )
            return result_of(answer)
        except Refused as refusal:
            if str(refusal).startswith("SyntaxError") and re.search(r"\bawait\b", source):
                hint = "Leave out `await`: a promise that has settled shows its value."
                raise Failure("evaluation", "Nothing can be awaited while the program is stopped.", hint) from None
            if "Execution was terminated" not in str(refusal):
                raise
            hint = "It was stopped, and the program is as it left it. `--timeout S` allows it longer."
            raise Failure("timeout", f"The expression did not finish within {seconds:g} s.", hint) from None

    async def describe(self, value: Json) -> Json:
        if value["type"] in ("number", "bigint"):
            return {"value": value["description"], "type": value["type"], "variablesReference": 0}
        context = _context(value)
        return self._described(context, await self._ask(context, "describe", "", value, limits.REPLY_BYTES))

    async def _revived(self, frame: Frame, source: str) -> str:
        """An expression that evaluates `source` among the variables that were kept of an ended frame."""
        scopes = [scope["object"] for scope in reversed(frame.scopes) if scope["type"] != "global"]
        within = "".join(f"with (arguments[{index + 1}]) " for index in range(len(scopes)))
        run = f"function () {{ delete {_REPLAY}; {within}return eval({json.dumps(source)}); }}"
        await self._inspector.call(
            "Runtime.callFunctionOn",
            functionDeclaration=f"(self, ...scopes) => {{ {_REPLAY} = ({run}).bind(self, 0, ...scopes); }}",
            objectId=frame.scopes[0]["object"]["objectId"],
            arguments=[as_argument(each) for each in (frame.this or {}, *scopes)],
        )
        return f"{_REPLAY}()"

    async def _refresh(self, scope: _Scope) -> None:
        """V8 copies each scope when it pauses, and an evaluation may have assigned to its variables since."""
        frame, context = scope.frame, _context(scope.objects[0])
        if scope.evaluations == self._evaluations or not frame.raw:
            return
        scope.evaluations = self._evaluations
        chain = [each["object"] for each in frame.scopes[: scope.positions.stop] if each["type"] != "global"]
        reader = await self._ask(context, "reader", *chain)
        fresh = await self._inspector.call(
            "Debugger.evaluateOnCallFrame", callFrameId=frame.raw["callFrameId"], expression=reader, objectGroup=_GROUP
        )
        if "exceptionDetails" not in fresh:
            await self._ask(context, "refresh", fresh["result"], *chain)

    async def _secrets(self, held: _Held) -> dict[str, Json]:
        """Private fields and the like, which JavaScript cannot read."""
        value = await self._call(held.context, "secretive", held.index, objectGroup=_GROUP)
        if "objectId" not in value:
            return {}
        found = await self._inspector.call(
            "Runtime.getProperties", objectId=value["objectId"], ownProperties=True, nonIndexedPropertiesOnly=True
        )
        slots = [each for each in found.get("internalProperties", []) if each["name"] in _SLOTS]
        secrets = found.get("privateProperties", []) + slots
        return {each["name"]: each["value"] for each in secrets if "value" in each}

    def _described(self, context: int, found: Json) -> Json:
        reference = self._refer(_Held(context, found["index"])) if "index" in found else 0
        described = {"name": found["name"], "value": found["text"], "type": found.get("type", "")}
        described["variablesReference"] = reference if found["opens"] else 0
        if found["isCut"]:
            described["textReference"] = reference
        if found.get("items"):
            described["indexedVariables"] = found["items"]
        if found["name"] == _RETURNED:
            described["presentationHint"] = {"kind": "returned"}
        return described

    def _refer(self, referent: _Held | _Scope) -> int:
        self._references.append(referent)
        return len(self._references)

    def _referent(self, reference: int) -> _Held | _Scope:
        if not 0 < reference <= len(self._references):
            raise Refused(f"There is no reference {reference} at this stop.")
        return self._references[reference - 1]

    async def _ask(self, context: int, method: str, *arguments: object) -> Any:
        return (await self._call(context, method, *arguments, returnByValue=True)).get("value")

    async def _call(self, context: int, method: str, *arguments: object, **how: object) -> Json:
        """Call a method of the describer. An argument that is a dict stands for a value in the program."""
        if context not in self._describers:
            where = {"contextId": context} if context else {}
            made = await self._inspector.call(
                "Runtime.evaluate", expression=_describer_source(), includeCommandLineAPI=True, **where
            )
            self._describers[context] = result_of(made)["objectId"]
        answer = await self._inspector.call(
            "Runtime.callFunctionOn",
            functionDeclaration="function (stop, method, ...rest) { return this.at(stop)[method](...rest); }",
            objectId=self._describers[context],
            arguments=[
                as_argument(each) if isinstance(each, dict) else {"value": each}
                for each in (self._stop, method, *arguments)
            ],
            silent=True,
            **how,
        )
        return result_of(answer)


def _context(value: Json) -> int:
    return context_of(value["objectId"]) if "objectId" in value else 0


def _extras(frame: Frame, returned: Json | None) -> dict[str, Json]:
    extras = {_RETURNED: returned} if returned else {}
    if frame.this and frame.this["type"] != "undefined" and frame.name != MODULE:
        extras["this"] = frame.this
    return extras
