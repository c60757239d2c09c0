"""The session as a whole, from what is known already: this never waits for the debugger."""

from typing import cast

from zxrepl.commands.budget import cut, largest
from zxrepl.commands.call import Call, handles, no_program
from zxrepl.dap.framing import Json
from zxrepl.engine.processes import Process, Thread
from zxrepl.engine.stops import Stop
from zxrepl.language import replies


@handles("get-state")
async def get_state(call: Call) -> replies.SessionState:
    session = call.session
    known = _recorded_state(call) if call.client.recording else _live_state(call)
    known["capturing"] = session.is_capturing or None
    known = {key: value for key, value in known.items() if value is not None}
    about = session.outside.look("daemon")
    processes = _processes(call)
    most = max(map(len, processes.values()), default=0)

    def with_first(count: int) -> replies.SessionState:
        listed = [_describe(call, process, threads[:count]) for process, threads in processes.items()]
        reply = cast(replies.SessionState, {**known, "processes": listed, "seq": session.events.seq, **about})
        return cut(reply, "threads") if count < most else reply

    return largest(with_first, most, call.budget)


def _live_state(call: Call) -> Json:
    session, run = call.session, call.session.run
    known: Json = {"state": session.state}
    if run:
        known |= {"adapter": run.adapter, "program": run.program, "attached": run.attached or None}
        known["launched_by"] = run.launched_by
    if run and run.ending:
        known |= {"exit_code": run.ending.exit_code, "signal": run.ending.signal, "note": run.ending.lost}
    elif session.was_lost:
        known["note"] = no_program(session).message
    stop = call.client.visiting or (run and run.stop)
    return known | _selection(call, stop) if stop else known


def _recorded_state(call: Call) -> Json:
    recording, stop = call.client.recording, call.client.visiting
    assert recording
    where = {"state": "stopped", **_selection(call, stop)} if stop else {**(recording.ending or {}), "output": None}
    return {**where, "reproducer": recording.path}


def _selection(call: Call, stop: Stop) -> Json:
    has_chosen = call.client.stop == stop.number
    thread, index = (call.client.thread, call.client.frame) if has_chosen else (stop.thread.id, stop.frame)
    known: Json = {"stop": stop.number, "reason": stop.reason, "thread": thread, "frame": index}
    for frame in stop.stacks[thread].frames[index : index + 1] if thread in stop.stacks else []:
        known |= call.place(frame)
    return known | {"exception": stop.exception}


def _processes(call: Call) -> dict[Process, list[Thread]]:
    if not call.client.recording:
        run = call.session.run
        return {process: list(process.threads.values()) for process in (run.processes.values() if run else [])}
    processes: dict[Process, list[Thread]] = {}
    for thread in call.threads() if call.client.visiting else []:
        processes.setdefault(thread.process, []).append(thread)
    return processes


def _describe(call: Call, process: Process, threads: list[Thread]) -> replies.Process:
    is_recorded = call.client.recording is not None
    listed: list[replies.Thread] = []
    for thread in threads:
        state = call.state_of(thread) if is_recorded else thread.state
        listed.append({"id": thread.id, "name": thread.name, "state": state})
        if thread.native_id != thread.id:
            listed[-1]["native_id"] = thread.native_id
    is_running = listed[0]["state"] == "running" if is_recorded and listed else process.state == "starting"
    described = {
        "id": process.id,
        "name": process.name,
        **({"pid": process.pid} if process.pid else {}),
        "state": "running" if is_running else "stopped" if is_recorded else process.state,
        "threads": listed,
    }
    return cast(replies.Process, described)
