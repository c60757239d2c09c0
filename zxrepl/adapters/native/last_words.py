"""A runtime says why it is about to abort only in the program's output."""

import re

from zxrepl.dap.framing import Json

_PANIC = re.compile(r"panicked at (?:[^\n]*:\d+:\n)?(.*?)\n(?:note: run with|stack backtrace:|\Z)", re.DOTALL)
_UNCAUGHT = re.compile(
    r"(?:terminate called after throwing an instance of '(.*)'(?:\n  what\(\):  ((?s:.*)))?"
    r"|terminating (?:due to|with) uncaught exception of type (.*?)(?:: (.*))?)\Z"
)
_FAILED_CHECK = re.compile(
    r"(Assertion .*failed.*|\*\*\* .* \*\*\*.*|\w+\(\): .*|double free or .*|fatal runtime error.*)\Z"
)


def explained(exception: Json, output: str) -> Json:
    """`exception`, with whatever the end of the output adds to it."""
    if exception["type"] == "panic":
        messages = _PANIC.findall(output + "\n")
        return {"type": "panic", "message": messages[-1] if messages else "The program has panicked."}
    if exception["type"] == "SIGABRT":
        if uncaught := _UNCAUGHT.search(output):
            return {"type": uncaught[1] or uncaught[3], "message": uncaught[2] or uncaught[4] or "It was not caught."}
        if check := _FAILED_CHECK.search(output):
            return {"type": "SIGABRT", "message": check[1]}
    return exception
