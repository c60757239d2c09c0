"""VS Code's `${...}` variables, as far as they mean something without an editor."""

import os
import re

from zxrepl.host.launch_json import files
from zxrepl.language.errors import Failure

_VARIABLE = re.compile(r"\$\{([^${}]*)\}")
_EDITORS_OWN = ("lineNumber", "columnNumber", "selectedText", "execPath", "defaultBuildTask")
# What the editor would ask for, and here is simply left to the command line or to the default.
_LEFT_EMPTY = ("command:pickArgs", "command:python.interpreterPath")


class Variables:
    def __init__(self, workspace: str, file: str | None, env: dict[str, str], inputs: object) -> None:
        self.workspace = workspace
        self.env = env
        self.has_used_file = False
        self.notes: list[str] = []
        self._file = file
        self._inputs = [each for each in inputs if isinstance(each, dict)] if isinstance(inputs, list) else []

    def filled(self, text: str, key: str) -> str:
        return _VARIABLE.sub(lambda found: self._value(found[1], key), text)

    def _value(self, name: str, key: str) -> str:
        kind, colon, argument = name.partition(":")
        if kind == "env" and colon:
            return self.env.get(argument, "")
        if name in _LEFT_EMPTY:
            return ""
        if (value := self._of_workspace(name)) is not None or (value := self._of_file(name, key)) is not None:
            return value
        if kind in ("input", "config") and (value := self._stored(kind, argument)) is not None:
            return _VARIABLE.sub(lambda found: self._of_workspace(found[1]) or found[0], value)
        if not (colon and kind in ("input", "config", "command", "workspaceFolder")) and name not in _EDITORS_OWN:
            return f"${{{name}}}"  # VS Code leaves it too: it may be meant for a shell.
        hint = "Use `attach PID`." if "process" in name.lower() else "Put the value itself in the file."
        raise Failure("unsupported", f"`{key}` uses ${{{name}}}, which only the editor can fill in.", hint)

    def _of_workspace(self, name: str) -> str | None:
        folder = os.path.basename(self.workspace)
        return {
            **dict.fromkeys(("workspaceFolder", f"workspaceFolder:{folder}", "workspaceRoot", "cwd"), self.workspace),
            **dict.fromkeys(("workspaceFolderBasename", "workspaceRootFolderName"), folder),
            **dict.fromkeys(("pathSeparator", "/"), os.sep),
            "fileWorkspaceFolder": self.workspace,
            "userHome": self.env.get("HOME") or os.path.expanduser("~"),
        }.get(name)

    def _of_file(self, name: str, key: str) -> str | None:
        file = self._file or self.workspace
        directory, base = os.path.split(file)
        value = {
            "file": file,
            "fileBasename": base,
            "fileBasenameNoExtension": os.path.splitext(base)[0],
            "fileExtname": os.path.splitext(base)[1],
            "fileDirname": directory,
            "fileDirnameBasename": os.path.basename(directory),
            "relativeFile": os.path.relpath(file, self.workspace),
            "relativeFileDirname": os.path.relpath(directory, self.workspace),
        }.get(name)
        if value is not None and not self._file:
            message = f"`{key}` uses ${{{name}}}, the file that is open in the editor."
            raise Failure("usage", message, "Name one: `launch --config NAME FILE`.")
        self.has_used_file |= value is not None
        return value

    def _stored(self, kind: str, name: str) -> str | None:
        """An input's default, or one of the workspace's settings."""
        if kind == "input":
            value = next((each.get("default") for each in self._inputs if each.get("id") == name), None)
            self.notes.append(f"The input `{name}` has its default.")
        else:
            path = os.path.join(self.workspace, ".vscode", "settings.json")
            value = files.read_object(path).get(name) if os.path.exists(path) else None
        return str(value) if type(value) in (str, int) else None
