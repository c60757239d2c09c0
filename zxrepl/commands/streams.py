"""What flows in and out of a session: the program's output and input, and events."""

from typing import cast

from zxrepl.commands.budget import cut, largest, page
from zxrepl.commands.call import Call, handles, no_program, relative_to
from zxrepl.commands.report import printable
from zxrepl.dap.framing import Json
from zxrepl.language import replies
from zxrepl.language.arguments import misuse

FOLLOWING = "following"


@handles("output")
async def output(call: Call, start: int) -> replies.Output:
    run = call.session.run
    if recording := call.client.recording:
        data = recording.output.encode(errors="replace")
        text = data[start : start + call.budget].decode(errors="surrogateescape")
        read: Json = {"start": min(start, len(data)), "text": text, "total": len(data)}
    elif run:
        read = call.session.outside.look("output", run=run.number, start=start, most=call.budget)
    else:
        raise no_program(call.session)

    def with_first(count: int) -> replies.Output:
        text = read["text"][:count]
        end = read["start"] + len(text.encode(errors="surrogateescape"))
        reply: replies.Output = {"output": printable(text), "start": read["start"], "end": end}
        if read["start"] > start:
            reply["output_dropped"] = read["start"] - start
        return cut(reply, f"output --from {end}") if end < read["total"] else reply

    return largest(with_first, len(read["text"]), call.budget)


@handles("input")
async def input_(call: Call, text: str | None, eof: bool) -> replies.Reply:
    call.session.outside.look("input", run=call.run().number, typed=text if eof else text or "", eof=eof)
    return {}


def event_for(cwd: str, entry: Json) -> replies.Event:
    return cast(replies.Event, {**entry, "file": relative_to(cwd, entry["file"])} if "file" in entry else entry)


@handles("events")
async def events(call: Call, after: int | None, wait: bool, follow: bool, timeout: float) -> replies.Events:
    log = call.session.events
    if follow and wait:
        raise misuse(call.invocation.command, "`--follow` waits already; leave out `--wait`.")
    if after is None:
        after = log.seq if wait or follow else 0
    # A number from an earlier daemon's log must not make a client wait for this one to catch up.
    seq = min(after, log.seq)
    if follow:
        return cast(replies.Events, {"event": FOLLOWING, "events": [], "seq": seq})
    if wait:
        await call.session.outside.within("event", timeout, lambda: log.seq > seq or call.is_abandoned)
    entries = [event_for(call.cwd, entry) for entry in log.after(seq)]
    missed = {"missed": log.seq - seq - len(entries)} if log.seq - seq > len(entries) else {}
    return page(
        lambda some: cast(replies.Events, {"events": some, "seq": some[-1]["seq"] if some else seq, **missed}),
        entries,
        call.budget,
        lambda count: f"events --after {entries[count - 1]['seq']}",
    )


@handles("wait-for-event")
async def wait_for_event(call: Call, after: int | None, timeout: float) -> replies.Events:
    return await events(call, after, wait=True, follow=False, timeout=timeout)
