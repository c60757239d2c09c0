"""Finding the first difference between a recorded reply and a new one."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure
from zxrepl.language.replies import NAMED_BY_THE_PROGRAM
from zxrepl.language.wire import to_json


class Difference(NamedTuple):
    key: str
    recorded: Any
    replayed: Any

    def failure(self, line: str, number: int, hint: str) -> Failure:
        sides = f"{to_json(self.recorded):.200} was recorded, and now it is {to_json(self.replayed):.200}"
        message = f"Command {number}, `{line:.200}`, differs in `{self.key}`: {sides}."
        return Failure("diverged", message, hint, line=line, **self._asdict())


class Comparison(NamedTuple):
    """Keys that the recording does not have are no difference: a later version may add some."""

    is_same_text: Callable[[str, str], bool] = operator.eq
    ignored: frozenset[str] = frozenset()

    def of_replies(self, recorded: Json, replayed: Json | None) -> Difference | None:
        if replayed is None or recorded.get("success") != replayed["success"]:
            return Difference("success", recorded, replayed)
        return self._of(recorded, replayed, "")

    def _of(self, recorded: Any, replayed: Any, key: str) -> Difference | None:
        if isinstance(recorded, dict) and isinstance(replayed, dict):
            names = (
                recorded | replayed
                if key in NAMED_BY_THE_PROGRAM
                else [each for each in recorded if each not in self.ignored]
            )
            parts = [(recorded.get(name), replayed.get(name), f"{key}.{name}" if key else name) for name in names]
        elif isinstance(recorded, list) and isinstance(replayed, list):
            count = max(len(recorded), len(replayed))
            parts = [(_item(recorded, index), _item(replayed, index), f"{key}[{index}]") for index in range(count)]
        else:
            both_text = isinstance(recorded, str) and isinstance(replayed, str)
            is_same = recorded == replayed or (both_text and self.is_same_text(recorded, replayed))
            return None if is_same else Difference(key, recorded, replayed)
        return next(filter(None, (self._of(*part) for part in parts)), None)


def _item(items: list[Any], index: int) -> Any:
    return items[index] if index < len(items) else None
