"""What flows in and out of a session: the program's output and input, events, and the state as a whole."""

from typing import cast

from zxrepl.commands.budget import cut, largest, page
from zxrepl.commands.call import Call, handles, no_program, relative_to
from zxrepl.commands.report import printable
from zxrepl.dap.framing import Json
from zxrepl.engine.processes import Process, Thread
from zxrepl.language import replies
from zxrepl.language.arguments import misuse

FOLLOWING = "following"


@handles("output")
async def output(call: Call, start: int) -> replies.Output:
    run = call.session.run
    if not run:
        raise no_program(call.session)
    read = call.session.outside.look("output", run=run.number, start=start, most=call.budget)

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
    call.session.outside.look("input", run=call.run().number, line=text if eof else text or "", eof=eof)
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


@handles("get-state")
async def get_state(call: Call) -> replies.SessionState:
    session, run = call.session, call.session.run
    known: Json = {"state": session.state}
    if run:
        known |= {"adapter": run.adapter, "program": run.program, "attached": run.attached or None}
        known["launched_by"] = run.launched_by
    if run and run.ending:
        known |= {"exit_code": run.ending.exit_code, "signal": run.ending.signal, "note": run.ending.lost}
    elif run and (stop := run.stop):
        has_chosen = call.client.stop == stop.number
        thread, index = (call.client.thread, call.client.frame) if has_chosen else (stop.thread.id, stop.frame)
        known |= {"stop": stop.number, "reason": stop.reason, "thread": thread, "frame": index}
        for frame in stop.stacks[thread].frames[index : index + 1] if thread in stop.stacks else []:
            known |= call.place(frame)
        known["exception"] = stop.exception
    elif session.was_lost:
        known["note"] = no_program(session).message
    known = {key: value for key, value in known.items() if value is not None}
    about = session.outside.look("daemon")
    processes = list(run.processes.values()) if run else []
    most = max((len(each.threads) for each in processes), default=0)

    def with_first(count: int) -> replies.SessionState:
        listed = [_describe(each, count) for each in processes]
        reply = cast(replies.SessionState, {**known, "processes": listed, "seq": session.events.seq, **about})
        return cut(reply, "threads") if count < most else reply

    return largest(with_first, most, call.budget)


def _describe(process: Process, most_threads: int) -> replies.Process:
    threads = list(process.threads.values())[:most_threads]
    return cast(
        replies.Process,
        {
            "id": process.id,
            "name": process.name,
            **({"pid": process.pid} if process.pid else {}),
            "state": "running" if process.state == "starting" else process.state,
            "threads": [_describe_thread(each) for each in threads],
        },
    )


def _describe_thread(thread: Thread) -> replies.Thread:
    described: replies.Thread = {"id": thread.id, "name": thread.name, "state": thread.state}
    if thread.native_id != thread.id:
        described["native_id"] = thread.native_id
    return described
