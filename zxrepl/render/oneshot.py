"""Replies as text, for `zxrepl -c` without `--json`: styled on a terminal, plain anywhere else."""

import contextlib
import functools
import json
import os
import sys

from zxrepl import config
from zxrepl.language.errors import Failure
from zxrepl.render.replies import command_in, render, render_event
from zxrepl.render.text import Page, visible
from zxrepl.render.theme import AS_ASCII, Painter, is_capable


def show(line: str, reply_bytes: bytes) -> None:
    """Results go to standard output, and failures to standard error."""
    reply = json.loads(reply_bytes)
    stream = sys.stdout if reply.get("success", True) else sys.stderr
    is_styled = is_capable(stream.fileno())
    page = Page(os.get_terminal_size(stream.fileno()).columns or 80 if is_styled else None)
    paint = Painter(_config().theme, styled=is_styled)
    if "success" in reply:
        text = paint(render(command_in(line, _config().aliases), reply, page))
    elif reply["event"] == "output" and "output_dropped" not in reply:
        # A piece of a stream, which may end in mid-line.
        text = "\n".join(visible(each.expandtabs()) for each in reply["output"].split("\n"))
    else:
        text = paint(render_event(reply, page))
    stream.flush()
    stream.buffer.write(text.encode(stream.encoding, AS_ASCII))
    stream.buffer.flush()


@functools.cache
def _config() -> config.Config:
    with contextlib.suppress(Failure):  # The daemon names the mistake.
        return config.load(config.config_path(os.environ))
    return config.Config()
