"""Completion for shells. Each script holds the whole table, so that Tab starts no Python but to name sessions."""

from zxrepl.language.errors import Failure
from zxrepl.manual.completions import bash, fish, zsh
from zxrepl.manual.completions.offers import SHELLS


def completion_script(shell: str) -> str:
    if shell not in SHELLS:
        raise Failure("usage", f"There is no completion for {shell!r:.80}.", f"The shells are {', '.join(SHELLS)}.")
    return {"bash": bash.script, "zsh": zsh.script, "fish": fish.script}[shell]()
