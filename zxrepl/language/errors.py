"""The ways in which a command can fail."""

from typing import Any, Literal

Code = Literal[
    "usage",
    "unknown_command",
    "no_program",
    "busy",
    "not_stopped",
    "not_found",
    "ambiguous",
    "evaluation",
    "unsupported",
    "launch_failed",
    "permission",
    "adapter",
    "timeout",
    "stale_ref",
    "not_captured",
    "diverged",
    "bad_file",
    "too_large",
    "daemon",
    "internal",
]

MEANINGS: dict[Code, str] = {
    "usage": "The line or request is malformed.",
    "unknown_command": "There is no such command.",
    "no_program": "The command needs a live program.",
    "busy": "A program is live already.",
    "not_stopped": "The command needs the program, or that process, to be stopped.",
    "not_found": "No such file, line, thread, frame, breakpoint or process.",
    "ambiguous": "A name fits several files or processes.",
    "evaluation": "An expression or statement failed.",
    "unsupported": "This debugger, or this kind of session, cannot do that.",
    "launch_failed": "The program or its debugger did not start.",
    "permission": "The system refused access.",
    "adapter": "The debugger refused a request, or died.",
    "timeout": "The debugger or the daemon did not answer in time.",
    "stale_ref": "The ref belongs to an earlier stop.",
    "not_captured": "That was not recorded.",
    "diverged": "A replay or a rerun differs from its recording.",
    "bad_file": "A config, command file or reproducer cannot be read.",
    "too_large": "A request or a file is over its limit.",
    "daemon": "The daemon cannot be reached or started.",
    "internal": "A bug in zxrepl.",
}
BUG_HINT = "This is a bug in zxrepl. `reproducer generate` saves the session so far, for a report."


class Failure(Exception):
    """A command failed in a way that its caller can act on. `details` become further keys of the reply."""

    def __init__(self, code: Code, message: str, hint: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.code: Code = code
        self.message = message
        self.hint = hint
        self.details = details

    def reply(self) -> dict[str, Any]:
        hint = {"hint": self.hint} if self.hint else {}
        return {"success": False, "error": self.code, "message": self.message, **hint, **self.details}

    @classmethod
    def from_reply(cls, reply: dict[str, Any]) -> "Failure":
        details = {key: value for key, value in reply.items() if key not in ("success", "error", "message", "hint")}
        return cls(reply["error"], reply["message"], reply.get("hint"), **details)
