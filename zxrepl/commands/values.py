"""Reading and changing the program's data."""

from collections import deque
from typing import cast

from zxrepl.commands.budget import clip, cut, fits, is_cut, largest, page, shown
from zxrepl.commands.call import Call, handles
from zxrepl.commands.report import cell, printable, unread_output
from zxrepl.engine.stops import Frame, Value
from zxrepl.language import limits, replies
from zxrepl.language.arguments import misuse
from zxrepl.language.errors import Failure


@handles("locals")
async def locals_(call: Call, start: int) -> replies.Locals:
    frame = await call.frame()
    values = [each for each in await call.inspector().locals(frame) if each.role != "returned"][start:]
    chars = min(limits.LISTED_VALUE_CHARS, call.budget // 8)

    def build(some: list[Value]) -> replies.Locals:
        reply: replies.Locals = {"locals": {each.name: shown(each, chars) for each in some}}
        long = next((each for each in some if is_cut(each, chars)), None)
        return cut(reply, _rest_of(call, frame, long, 0)) if long else reply

    unread = next((each for each in frame.local_scopes if len(each.children) < (each.total or 0)), None)

    def more(count: int) -> str:
        if unread and count == len(values):
            return f"variables {call.ref(frame, unread)} --start {len(unread.children)}"
        return f"locals --thread {frame.thread.id} --frame {frame.index} --start {start + count}"

    return page(build, values, call.budget, more, goes_on=unread is not None)


def _rest_of(call: Call, frame: Frame, value: Value, start: int) -> str:
    return f"value {call.ref(frame, value)}" + (f" --start {start}" if start else "")


def _describe(call: Call, frame: Frame, value: Value, chars: int, *, named: bool = True) -> replies.Value:
    described: replies.Value = {"name": value.name} if named else {}
    described["value"] = shown(value, chars)
    if value.type:
        described["type"] = clip(value.type, limits.REPORT_VALUE_CHARS)
    if value.handle or value.children:
        described["ref"] = call.ref(frame, value)
    if is_cut(value, chars):
        return cut(described, _rest_of(call, frame, value, min(chars - 1, len(value.text))))
    return described


@handles("scopes")
async def scopes(call: Call) -> replies.Scopes:
    frame = await call.frame()
    return {
        "scopes": [{"name": each.name, "ref": call.ref(frame, each)} for each in await call.inspector().scopes(frame)]
    }


@handles("variables")
async def variables(call: Call, ref: int, start: int, count: int) -> replies.Variables:
    frame, parent = call.referent(ref)
    asked = min(count, call.budget // 24)
    children = [
        each for each in await call.inspector().children(frame, parent, start, asked) if each.role != "returned"
    ]
    chars = min(limits.LISTED_VALUE_CHARS, call.budget // 8)
    total = {} if parent.total is None else {"total": parent.total}
    return page(
        lambda some: cast(replies.Variables, {"variables": some, **total}),
        [_describe(call, frame, each, chars) for each in children],
        call.budget,
        lambda shown: f"variables {ref} --start {start + shown} --count {count}",
        goes_on=bool(children) and (parent.total is None or start + len(children) < parent.total),
    )


@handles("value")
async def value_(call: Call, ref: int, start: int) -> replies.Text:
    return text_page(call, await call.inspector().whole_text(*call.referent(ref)), start, f"value {ref}")


def text_page(call: Call, text: str, start: int, command: str, afterwards: str | None = None) -> replies.Text:
    """`afterwards` is the `more` of the last page."""
    return page(
        lambda some: replies.Text(text=some, start=start, total=len(text)),
        text[start : start + call.budget],
        call.budget,
        lambda count: afterwards if afterwards and start + count >= len(text) else f"{command} --start {start + count}",
        goes_on=len(text) > start + call.budget or afterwards is not None,
    )


@handles("print")
async def print_(call: Call, expression: str, depth: int, timeout: float) -> replies.Value:
    frame = await call.frame()
    value = await call.inspector().evaluate(frame, expression.strip(), _some_time(call, timeout))
    if value.text_handle and call.budget > limits.REPLY_BYTES and not depth and not call.is_in_past:
        value.text, value.text_handle = await call.inspector().whole_text(frame, value), 0
    if depth and (value.handle or value.children):
        return await _with_children(call, frame, value, depth)
    return _whole(call, frame, value)


def _some_time(call: Call, timeout: float) -> float:
    if not timeout:
        raise misuse(call.invocation.command, "Nothing can be evaluated within `--timeout 0`.")
    return timeout


def _whole(call: Call, frame: Frame, value: Value, **extra: str) -> replies.Value:
    def build(chars: int) -> replies.Value:
        return cast(replies.Value, {**_describe(call, frame, value, chars, named=False), **extra})

    return largest(build, len(value.text) + 1, call.budget)


async def _with_children(call: Call, frame: Frame, root: Value, depth: int) -> replies.Value:
    """Breadth first, so that what the budget cuts is the deepest."""
    reply = _describe(call, frame, root, limits.REPORT_VALUE_CHARS, named=False)
    unopened = deque([(root, reply, depth)])
    more = None
    while unopened:
        parent, described, levels = unopened.popleft()
        if call.is_in_past and parent is not root and not parent.children:
            continue
        children = await call.inspector().children(frame, parent, 0, limits.PAGE_VARIABLES)
        entries = described["children"] = [_describe(call, frame, each, limits.REPORT_VALUE_CHARS) for each in children]
        while entries and not fits(reply, call.budget - 100):
            entries.pop()
        if len(entries) < (len(children) + 1 if parent.total is None else parent.total):
            rest = f"variables {call.ref(frame, parent)} --start {len(entries)}"
            described["truncated"], described["more"], more = True, rest, more or rest
        if len(entries) < len(children):
            break
        if levels > 1:
            unopened += [
                (each, entry, levels - 1) for each, entry in zip(children, entries, strict=True) if "ref" in entry
            ]
    return cut(reply, more) if more else reply


@handles("set")
async def set_(call: Call, name: str, value: str) -> replies.Value:
    inspector = call.live()
    frame = await call.frame()
    assigned = await inspector.assign(frame, name, value.strip())
    await inspector.locals(frame)  # So that the next step's `changed` is the program's doing alone.
    return _whole(call, frame, assigned)


@handles("exec")
async def exec_(call: Call, text: str, timeout: float) -> replies.Value:
    inspector, run, outside = call.live(), call.run(), call.session.outside
    frame = await call.frame()
    before = outside.look("output", run=run.number, start=0, most=0)["total"]
    result = await inspector.execute(frame, text, _some_time(call, timeout))
    written = outside.look("output", run=run.number, start=before, most=call.budget // 4)
    if before == unread_output(call, run):
        call.client.run, call.client.output_read = run.number, written["end"]
    output = {"output": printable(written["text"])} if written["text"] else {}
    reply = _whole(call, frame, result, **output) if result.text else cast(replies.Value, output)
    return cut(reply, f"output --from {written['end']}") if written["end"] < written["total"] else reply


@handles("display")
async def display(call: Call, expression: str | None) -> replies.Displays:
    session = call.session
    if expression is None:
        return await _displays(call)
    ids = {shown: number for number, shown in session.displays.items()}
    number = ids.get(expression.strip())
    if number is None:
        number = session.last_display = session.last_display + 1
        session.displays[number] = expression.strip()
    return {"id": number, **await _displays(call)}


@handles("undisplay")
async def undisplay(call: Call, number: int) -> replies.Displays:
    if call.session.displays.pop(number, None) is None:
        raise Failure("not_found", f"There is no display {number}.", "`display` lists them.")
    return await _displays(call)


async def _displays(call: Call) -> replies.Displays:
    listed: list[replies.Display] = [
        {"id": number, "expression": text} for number, text in call.session.displays.items()
    ]
    if (call.client.visiting if call.is_in_past else call.session.state == "stopped") and call.inspector().stop.place:
        frame = await call.frame()
        for each in listed:
            each["value"] = await cell(call.inspector(), frame, each["expression"])
    return {"displays": listed}
