"""Which of the JVM's exceptions are stops, and what to say of one."""

import asyncio
import contextlib

from zxrepl.adapters.java.calls import Calls
from zxrepl.adapters.java.events import Event
from zxrepl.adapters.java.jdwp import NULL, Value
from zxrepl.adapters.java.mirror import JDK_PACKAGES, Mirror
from zxrepl.dap.connection import Refused
from zxrepl.dap.framing import Json

_CALL_SECONDS = 3


async def exception_stop(mirror: Mirror, calls: Calls, event: Event) -> Json | None:
    """The JDK throws many that are nobody's business, and calls any uncaught that native code will catch."""
    thrown_at, thrown, caught_at = event.details
    if caught_at.type_id:
        places = [thrown_at, caught_at]
    else:
        places = [frame.location for frame in await mirror.frames(event.thread, 0, -1)]
        places = places[: next((at for at, each in enumerate(places) if each.offset < 0 < at), len(places))]
    own = [place for place in places if not (await mirror.type_at(place)).name.startswith(JDK_PACKAGES)]
    if not own:
        return None
    message, trace = (await mirror.fields(thrown))["detailMessage"], NULL
    with contextlib.suppress(Refused, TimeoutError):
        async with asyncio.timeout(_CALL_SECONDS):
            if not message.data:  # That of a null pointer is worked out on demand.
                message = await calls.call(event.thread, thrown, "getMessage", [])
            if not caught_at.type_id:
                trace = await calls.call(event.thread, thrown, "getStackTrace", [])
    await calls.interrupt()
    text = await mirror.text(message) if message.data else ""
    stop: Json = {"reason": "exception", "exception": {"type": (await mirror.type_of(thrown)).name, "message": text}}
    # A `finally` block, or a `try` with resources, throws it again far from where it began.
    here = f"{(await mirror.type_at(own[0])).source_file}:{await mirror.line_at(own[0])}"
    if trace.data and (origin := await _origin(mirror, trace)) not in (None, here):
        stop["note"] = f"The exception comes from {origin}."
    return stop


async def _origin(mirror: Mirror, trace: Value) -> str | None:
    for element in await mirror.items(trace, 0, await mirror.length(trace)):
        fields = await mirror.fields(element)
        if fields["fileName"].data and not (await mirror.text(fields["declaringClass"])).startswith(JDK_PACKAGES):
            return f"{await mirror.text(fields['fileName'])}:{fields['lineNumber'].data}"
    return None
