"""Replies as text, for `zxrepl -c` without `--json`: styled on a terminal, plain anywhere else."""

import contextlib
import functools
import json
import os
import sys

from zxrepl import config
from zxrepl.language.errors import Failure
from zxrepl.language.parser import expand_alias
from zxrepl.render.replies import invocation_of, render, render_event
from zxrepl.render.text import Page, visible_stream
from zxrepl.render.theme import AS_ASCII, Painter, is_capable


def show(line: str, reply_bytes: bytes) -> None:
    """Results go to standard output, and failures to standard error."""
    reply = json.loads(reply_bytes)
    stream = sys.stdout if reply.get("success", True) else sys.stderr
    is_styled = is_capable(stream.fileno())
    page = Page(os.get_terminal_size(stream.fileno()).columns or 80 if is_styled else None)
    paint = Painter(_config().theme, styled=is_styled)
    if "success" in reply:
        invocation = invocation_of(expand_alias(line, _config().aliases))
        text = paint(render(invocation.command if invocation else None, reply, page))
    elif reply["event"] == "output" and "output_dropped" not in reply:
        # A piece of a stream, which may end in mid-line.
        text = visible_stream(reply["output"])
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
