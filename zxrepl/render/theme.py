"""What each kind of text looks like, and the escapes that say so to a terminal."""

import codecs
import io
import os
from collections.abc import Iterable

from rich.color import ColorSystem
from rich.console import Console
from rich.text import Text
from rich.theme import Theme

_WITHOUT_COLOUR = {
    "muted": "dim",
    "comment": "dim",
    "chip": "reverse",
    **dict.fromkeys(("function", "typed", "heading", "current", "changed", "error", "marker", "prompt"), "bold"),
    **dict.fromkeys(("stopped", "running", "other"), "bold"),
    **dict.fromkeys(("place", "name", "keyword", "string", "number", "builtin", "breakpoint", "warning"), "none"),
}


def _coloured(red: str, green: str, cyan: str, purple: str, orange: str, current: str) -> dict[str, str]:
    return _WITHOUT_COLOUR | {
        "place": cyan,
        "number": cyan,
        "builtin": cyan,
        "keyword": purple,
        "string": green,
        "breakpoint": red,
        "error": f"bold {red}",
        "warning": orange,
        "changed": f"bold {orange}",
        "current": current,
        "marker": f"bold {green}",
        "prompt": f"bold {cyan}",
        "other": f"bold {purple}",
        "stopped": f"bold {orange}",
        "running": f"bold {green}",
    }


# `auto` keeps to the terminal's own palette, less the blue and the yellow that vanish on one background or the other.
THEMES = {
    "auto": _coloured("red", "green", "cyan", "magenta", "#d75f00", "bold"),
    "dark": _coloured("#ff5f5f", "#87d787", "#5fd7ff", "#d787ff", "#ffaf5f", "on #3a3a3a"),
    "light": _coloured("#d70000", "#005f00", "#005faf", "#8700af", "#af5f00", "on #e4e4e4"),
    "none": _WITHOUT_COLOUR,
}

_ASCII = dict(zip("●○▶│─├└…·›←◀×■⠋⠙⠹⠸⠼⠴⠦⠧", "*o>|-|`~-><<x#|/-\\|/-\\", strict=True))


def styles_of(theme: str) -> dict[str, str]:
    return THEMES["none" if os.environ.get("NO_COLOR") else theme]


def is_capable(descriptor: int) -> bool:
    """Whether this is a terminal that obeys escapes."""
    return os.isatty(descriptor) and os.environ.get("TERM") not in ("dumb", "unknown")


def _as_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _ASCII.get(error.object[error.start], "?"), error.start + 1


# An error handler for a terminal whose encoding lacks our marks.
AS_ASCII = "zxrepl.as_ascii"
codecs.register_error(AS_ASCII, _as_ascii)


class Painter:
    def __init__(self, theme: str, *, styled: bool) -> None:
        self._styled = styled
        self._console = Console(file=io.StringIO(), theme=Theme(styles_of(theme), inherit=False), color_system="256")

    def __call__(self, lines: Iterable[Text]) -> str:
        return "".join(f"{self._painted(line)}\n" for line in lines)

    def _painted(self, line: Text) -> str:
        if not (self._styled and line.spans):
            return line.plain
        return "".join(
            style.render(text, color_system=ColorSystem.EIGHT_BIT) if style else text
            for text, style, _ in line.render(self._console)
        )
