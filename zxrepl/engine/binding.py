"""Keeping each debugger's breakpoints equal to the session's."""

from collections.abc import Callable
from typing import NamedTuple

from zxrepl.dap.framing import Json
from zxrepl.engine.breakpoints import Breakpoint, Breakpoints
from zxrepl.engine.processes import Process
from zxrepl.language.errors import Failure

Key = tuple[str, str]  # a request, and the file that it is for
OnChange = Callable[[Breakpoint], None]


class _Order(NamedTuple):
    arguments: Json
    groups: list[list[Breakpoint]]  # what each entry of its `breakpoints` stands for


async def synchronise(process: Process, breakpoints: Breakpoints, on_change: OnChange) -> None:
    """Send whatever differs from what the debugger was last told."""
    bindings = process.bindings
    async with bindings.lock:
        # A second round, because two breakpoints may turn out to be on one line, where a debugger keeps only one.
        for _ in range(2):
            for key, order in _orders(process, breakpoints).items():
                if bindings.sent.get(key) != order.arguments:
                    await _send(process, key, order, on_change)
                else:
                    _share_binding(process, key, order)


def hear(process: Process, breakpoints: Breakpoints, body: Json, on_change: OnChange) -> None:
    """A debugger says that a breakpoint has bound, or moved."""
    bindings = process.bindings
    known = [
        answer for answers in bindings.answers.values() for answer in answers if answer.get("id") == body.get("id")
    ]
    for answer in known:
        answer.update(body)
    if not known and "id" in body:
        bindings.early[body["id"]] = body
    for key in bindings.keys_of(body.get("id", 0)):
        if key in breakpoints.by_key and breakpoints.by_key[key].bind(body):
            on_change(breakpoints.by_key[key])


def _orders(process: Process, breakpoints: Breakpoints) -> dict[Key, _Order]:
    places: dict[Key, dict[str | int, list[Breakpoint]]] = {
        key: {} for key, sent in process.bindings.sent.items() if "breakpoints" in sent
    }
    for each in breakpoints.active():
        if each.path and each.line:
            places.setdefault(("setBreakpoints", each.path), {}).setdefault(each.line, []).append(each)
        elif each.function and process.offers("supportsFunctionBreakpoints"):
            places.setdefault(("setFunctionBreakpoints", ""), {}).setdefault(each.function, []).append(each)
        elif each.function:
            each.bind({"message": "This debugger cannot break on a function by name."})
        elif each.data and (process.is_hub or each.data[0] == process.number):
            places.setdefault(("setDataBreakpoints", ""), {}).setdefault(each.data[1], []).append(each)
    orders = {key: _order(process, key, groups) for key, groups in places.items()}
    if process.offers("exceptionBreakpointFilters"):
        filters = [offered["filter"] for offered, is_on in breakpoints.catches.states(process) if is_on]
        orders["setExceptionBreakpoints", ""] = _Order({"filters": filters}, [])
    if process.offers("supportsSignals") and (
        breakpoints.catches.signals or ("zxrepl.signals", "") in process.bindings.sent
    ):
        orders["zxrepl.signals", ""] = _Order({"stop": dict(breakpoints.catches.signals)}, [])
    return orders


def _order(process: Process, key: Key, groups: dict[str | int, list[Breakpoint]]) -> _Order:
    request, path = key
    entries = []
    for place, group in groups.items():
        if request == "setBreakpoints":
            # Where breakpoints share a line, each hit comes to us and we try their conditions ourselves.
            delegated = len(group) == 1 and group[0].condition and process.offers("supportsConditionalBreakpoints")
            entries.append({"line": place, **({"condition": group[0].condition} if delegated else {})})
        elif request == "setFunctionBreakpoints":
            entries.append({"name": place})
        else:
            access = "readWrite" if any(each.reads for each in group) else "write"
            entries.append({"dataId": place, "accessType": access})
    source = {"source": {"path": path, "name": path.rpartition("/")[2]}} if path else {}
    return _Order({**source, "breakpoints": entries}, list(groups.values()))


async def _send(process: Process, key: Key, order: _Order, on_change: OnChange) -> None:
    bindings = process.bindings
    try:
        answers = (await process.request(key[0], order.arguments)).get("breakpoints", [])
    except Failure as failure:
        if failure.code != "adapter":
            raise
        answers = [{"message": failure.message}] * len(order.groups)
    bindings.sent[key] = order.arguments
    bindings.answers[key] = [{**each, **bindings.early.pop(each.get("id"), {})} for each in answers]
    for changed in _share_binding(process, key, order):
        on_change(changed)


def _share_binding(process: Process, key: Key, order: _Order) -> list[Breakpoint]:
    """Apply the debugger's last answer to the breakpoints that its entries now stand for."""
    bindings, changed = process.bindings, []
    bindings.ids[key] = {}
    entries = order.arguments.get("breakpoints", [])
    for group, entry, answer in zip(order.groups, entries, bindings.answers[key], strict=False):
        if "id" in answer:
            bindings.ids[key].setdefault(answer["id"], []).extend(each.key for each in group)
        for each in group:
            (bindings.conditions_checked.add if "condition" in entry else bindings.conditions_checked.discard)(each.key)
            if each.bind(answer):
                changed.append(each)
    return changed
