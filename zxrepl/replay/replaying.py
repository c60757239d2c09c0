"""`zxrepl --replay FILE`."""

import itertools
import logging
from collections.abc import Callable

from zxrepl import __version__
from zxrepl.dap.framing import Json
from zxrepl.journal import archive
from zxrepl.language.spec import Effect
from zxrepl.replay.compare import Comparison
from zxrepl.replay.player import Played, Player, effect_of


def replay(path: str, show: Callable[[str, Json], None]) -> None:
    """Show each command with the reply that it gets now. Raises `diverged` at the first that differs."""
    recorded = archive.read(path)
    numbers = itertools.count(1)
    version = recorded.manifest["version"]
    hint = "`reproducer open` still shows what was recorded."
    if version != __version__:
        hint = f"It was recorded by zxrepl {version:.40}, and this is {__version__}. {hint}"

    def check(index: int, played: Played) -> None:
        effect, number = effect_of(played.request), next(numbers)
        # Help comes from this version's own table, not from the recording.
        if effect is not Effect.NONE and (found := Comparison().of_replies(played.recorded, played.replayed)):
            raise found.failure(played.request.text, number, hint)
        if played.replayed and not played.request.quiet:
            show(played.request.text, played.replayed)

    # What the engine logs about a recording that makes no sense shows as a difference anyway.
    logging.disable()
    try:
        Player(recorded.records).play(check)
    finally:
        logging.disable(logging.NOTSET)
