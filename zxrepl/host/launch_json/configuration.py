"""One configuration, read key by key. What is never read is what could not be honoured."""

import json
import os
import shlex
from typing import Any

from zxrepl.dap.framing import Json
from zxrepl.host.launch_json.variables import Variables
from zxrepl.language.errors import Failure

_NEVER_RUN = (
    *("preLaunchTask", "postDebugTask", "serverReadyAction", "cargo", "pipeTransport", "autorun", "dlvFlags"),
    *("miDebuggerPath", "gdbpath", "gdb", "dlvToolPath", "debugServer", "debugServerPath"),
    *("debugAdapterExecutable", "debugAdapterPath", "debugAdapterPython"),
)


def _runs_something(key: str) -> bool:
    """Whether it would run something other than the program."""
    return key in _NEVER_RUN or key.endswith("Commands")


class Configuration:
    """Variables are filled in as a key is read, so one in a key that has no effect is no obstacle."""

    def __init__(self, fields: Json, variables: Variables, path: str) -> None:
        self.workspace = variables.workspace
        self.env = variables.env
        self.name: str = fields["name"]
        self.remarks: list[str] = []
        self._unread = {key: value for key, value in fields.items() if key != "name" and value is not None}
        self._variables = variables
        self._where = f"{path}, in {self.name!r}"

    def mistake(self, problem: str) -> Failure:
        return Failure("bad_file", f"{self._where}: {problem}.")

    def peek(self, key: str) -> Any:
        return self._unread.get(key)

    def take(self, *keys: str) -> tuple[str, Any]:
        """The first of these keys that is there, and its value."""
        key = next((each for each in keys if each in self._unread), keys[0])
        return key, self._filled(self._unread.pop(key, None), key)

    def take_rest(self) -> Json:
        return dict(self.take(key) for key in list(self._unread) if not _runs_something(key))

    def pass_over(self, *keys: str, when: tuple[object, ...] = ()) -> None:
        """These ask for nothing that is not so already; or do so `when` they have one of these values."""
        for key in keys:
            if not when or self._unread.get(key) in when:
                self._unread.pop(key, None)

    def text(self, *keys: str) -> str:
        key, value = self.take(*keys)
        return "" if value is None else self.scalar(value, key)

    def scalar(self, value: object, key: str) -> str:
        if isinstance(value, list | dict) or value is None:
            raise self.mistake(f"`{key}` has {json.dumps(value):.60} where it needs a string")
        return value if isinstance(value, str) else json.dumps(value)

    def flag(self, *keys: str) -> bool | None:
        key, value = self.take(*keys)
        if value not in (True, False, None, "true", "false"):
            raise self.mistake(f"`{key}` must be true or false")
        return None if value is None else value in (True, "true")

    def words(self, *keys: str) -> list[str]:
        """A list; or one string, split as by a shell."""
        key, value = self.take(*keys)
        if isinstance(value, list):
            return [self.scalar(each, key) for each in value]
        try:
            return shlex.split("" if value is None else self.scalar(value, key))
        except ValueError as error:
            raise self.mistake(f"`{key}` cannot be split into words: {error}") from None

    def table(self, key: str) -> Json:
        value = self.take(key)[1] or {}
        if not isinstance(value, dict):
            raise self.mistake(f"`{key}` must be an object")
        return value

    def path(self, *keys: str) -> str:
        text = self.text(*keys)
        return text and self.located(text)

    def located(self, name: str, *directories: str) -> str:
        """A path as it is from the first of `directories` that has it, or else from the workspace."""
        if name.startswith("~/"):
            name = self._variables.filled("${userHome}", "") + name[1:]
        spellings = (name, name.replace("\\", "/"))  # The file may have been written on Windows.
        paths = [os.path.join(each, spelled) for each in (*directories, self.workspace) for spelled in spellings]
        return os.path.normpath(next(filter(os.path.exists, paths), paths[-2]))

    def _filled(self, value: Any, key: str, depth: int = 0) -> Any:
        if depth > 20:
            raise self.mistake(f"`{key}` is nested too deeply")
        if isinstance(value, str):
            if "\0" in value:
                raise self.mistake(f"`{key}` holds a NUL character")
            return self._variables.filled(value, key)
        if isinstance(value, list):
            return [self._filled(each, key, depth + 1) for each in value if each != "${command:pickArgs}"]
        if isinstance(value, dict):
            return {self._filled(name, key): self._filled(each, key, depth + 1) for name, each in value.items()}
        return value

    def notes(self) -> list[str]:
        unread = [key for key, value in self._unread.items() if value not in ("", [], {})]
        withheld = [key for key in unread if _runs_something(key)]
        others = [key for key in unread if key not in withheld]
        kinds = {"Not run, as a project's files start nothing but the program": withheld, "Not honoured": others}
        notes = [f"{heading}: {', '.join(keys)}." for heading, keys in kinds.items() if keys]
        return [*notes, *self.remarks, *self._variables.notes]
