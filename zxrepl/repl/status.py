"""What the prompt knows of the session, and the bar that shows it. Nothing here does I/O."""

import time
from dataclasses import dataclass, field

from rich.text import Text

from zxrepl.journal import secrets
from zxrepl.render.text import Json, fit, join, muted, plain

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧"
_NOTICEABLE_SECONDS = 0.3


@dataclass
class Work:
    """A command of ours that has not been answered yet."""

    name: str
    moves: bool = False
    # How long the program must have run before a typed line is for it, and not the next command typed ahead.
    grace: float | None = None
    began: float = field(default_factory=time.monotonic)


@dataclass
class Status:
    session: str
    state: Json = field(default_factory=dict)  # the latest `get-state`
    locals: dict[str, str] = field(default_factory=dict)  # of the frame that was shown last
    work: Work | None = None
    running_since: float | None = None
    unfinished_line: str = ""  # of the program's output: often a question

    @property
    def is_live(self) -> bool:
        return self.state.get("state") in ("running", "stopped")

    @property
    def is_moving(self) -> bool:
        return bool(self.work and self.work.moves)

    @property
    def takes_input(self) -> bool:
        """Whether a typed line goes to the program."""
        if not self.work or self.work.grace is None or self.running_since is None:
            return False
        seconds = time.monotonic() - max(self.running_since, self.work.began)
        return bool(self.unfinished_line) or seconds > self.work.grace

    @property
    def takes_a_secret(self) -> bool:
        return self.takes_input and secrets.is_asked_for(self.unfinished_line)

    def set_running(self, is_running: bool) -> None:
        self.running_since = (self.running_since or time.monotonic()) if is_running else None

    def learn(self, state: Json) -> None:
        self.state = state
        self.set_running(state.get("state") == "running")

    def bar(self, width: int, mode: str = "") -> Text:
        """The least needed parts go first when the terminal is narrow."""
        chip, parts = self._activity() or self._standing()
        parts += [plain("capturing", "breakpoint")] if self.state.get("capturing") else []
        right = [part for part in (mode, f"session {self.session}") if part]
        while True:
            line, aside = join(chip, join(*parts, between=" · "), between=" "), muted("  ".join(right))
            gap = width - line.cell_len - aside.cell_len - 1
            if gap >= 2:
                return join(line, " " * gap, aside)
            if not right:
                return fit(line, width - 1)
            if len(right[-1]) > 12 and gap > 12 - len(right[-1]):
                right[-1] = fit(plain(right[-1].removeprefix("session ")), len(right[-1]) + gap - 2).plain
            else:
                right.pop()

    def _activity(self) -> tuple[Text, list[Text]] | None:
        seconds = time.monotonic() - self.work.began if self.work else 0
        if not self.work or (seconds < _NOTICEABLE_SECONDS and not self.takes_input):
            return None
        spinner = _SPINNER[int(seconds * 10) % len(_SPINNER)]
        parts = [muted(f"{seconds:.0f} s")] if seconds >= 1 else []
        if self.work.moves and self.running_since is not None:
            parts += [muted("Ctrl-C pauses"), *[muted("typing goes to the program")] * self.takes_input]
            return _chip(f"{spinner} running", "running"), parts
        return _chip(f"{spinner} {self.work.name}", "heading"), [*parts, muted("Ctrl-C gives up")]

    def _standing(self) -> tuple[Text, list[Text]]:
        state = self.state
        name = state.get("state", "no daemon")
        parts = [muted(state["program"].rpartition("/")[2])] if "program" in state and name != "stopped" else []
        if name == "stopped":
            parts += [muted(f"thread {state.get('thread', 1)}"), muted(f"frame {state.get('frame', 0)}")]
            where = f"{state['file'].rpartition('/')[2]}:{state.get('line', '')}" if "file" in state else None
            parts += [join(fit(plain(state.get("function", "")), 28), where, between=" ")]
        elif name == "exited" and (ending := state.get("signal", state.get("exit_code"))) is not None:
            parts.append(muted(f"status {ending}" if isinstance(ending, int) else ending))
        if "reproducer" in state:
            file = state["reproducer"].rpartition("/")[2]
            return _chip(f"replaying {file}", "other"), [muted(f"stop {state.get('stop', '-')}"), *parts]
        if state.get("past"):
            return _chip("past", "other"), [muted(f"stop {state.get('stop', '-')}"), *parts]
        return _chip(name, name if name in ("stopped", "running") else "heading"), parts


def _chip(label: str, style: str) -> Text:
    chip = plain(f" {label} ", style)
    chip.stylize("chip")
    return chip
