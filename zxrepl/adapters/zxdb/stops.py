"""What a stop of zxdb's really is."""

from zxrepl.dap.framing import Json

_ASSERTION = "Test assertion implementation"
FAILED_TEST = {"type": "test failure", "message": "An assertion failed. `continue` lets the suite go on."}


def is_in_assertion(frames: list[Json]) -> bool:
    """Whether the runtime's frames on top of the stack include a test framework's."""
    for frame in frames:
        if frame.get("source", {}).get("origin") == _ASSERTION:
            return True
        if frame.get("presentationHint") != "subtle" and frame.get("source", {}).get("path"):
            break
    return False


def is_unexplained(stop: Json) -> bool:
    """Whether only the stack can tell that it is a failed test."""
    return stop.get("reason") not in ("step", "pause") and not stop.get("hitBreakpointIds")


def explained(stop: Json, our_ids: set[int], *, ends_step: bool) -> Json:
    """Any stop but a failed test."""
    reason, hit, description = stop.get("reason"), stop.get("hitBreakpointIds"), stop.get("description", "")
    if hit and not our_ids.intersection(hit):
        # With an id that it does not know, the engine would take it for a deleted breakpoint, and go on.
        return {**stop, "hitBreakpointIds": [], "note": "The breakpoint was set in zxdb's own console."}
    if ends_step and not hit and reason in ("unknown", "breakpoint"):
        return {**stop, "reason": "step"}
    if reason in ("exception", "unknown"):
        # Only four kinds of fault are called an exception.
        return {**stop, "reason": "exception", "exception": {"type": description or "exception", "message": ""}}
    return stop
