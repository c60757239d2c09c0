"""From what `launch`, `attach` or `connect` was given to a checked description of what to debug."""

import json
import os
import re
import shutil

from zxrepl.adapters.base import Target
from zxrepl.adapters.registry import without_interpreter
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

_DEBUGGERS_OWN = ("test", "weak", "recursive", "exact", "job_only")
_ADDRESS = re.compile(r"\[?([\w.:%-]*?)\]?:([0-9]{1,5})")


def resolve(given: Json, env: dict[str, str]) -> Target:
    """`given` has the command's arguments, with its name as `request` and the caller's directory as `caller`."""
    if "config" not in given:
        given = without_interpreter(given)
    if given.get("module") and (given.get("program") or given.get("config")):
        raise Failure("usage", "`launch` takes `-m MODULE` in place of PROGRAM or `--config NAME`, not beside it.")
    if "config" in given:
        from zxrepl.host.launch_json import with_configuration

        given = with_configuration(given, env)
    caller = given["caller"]
    target = Target(
        given["request"],
        cwd=_existing(caller, given.get("cwd") or caller, "directory"),
        env=env | dict(pair.split("=", 1) for pair in given.get("variables", [])),
        caller_env=env,
        adapter=given.get("adapter"),
        module=given.get("module"),
        args=given.get("args", []),
        tty=not given.get("no_tty"),
        stop_on_entry=given.get("stop_on_entry", False),
        settings={key: _setting(text) for key, text in (pair.split("=", 1) for pair in given.get("settings", []))},
    )
    target.notes = list(given.get("notes", []))
    target.options = {name: given[name] for name in _DEBUGGERS_OWN if name in given}
    if class_path := given.get("class_path"):
        entries = [os.path.normpath(os.path.join(caller, each)) for each in class_path.split(os.pathsep)]
        target.options["class_path"] = entries
    if target.cwd != caller and "PWD" in target.env:
        target.env["PWD"] = target.cwd
    if python := given.get("python"):
        target.python = os.path.join(caller, python) if os.sep in python else python
    target.stdin = given.get("stdin") and _existing(caller, given["stdin"], "file")
    target.core = given.get("core") and _existing(caller, given["core"], "file")
    if program := given.get("program"):
        _set_program(target, program, caller)
    if target.request == "connect":
        target.address = _address(given["address"]) or _address(f":{given['address']}")
        if not target.address:
            raise Failure("usage", f"{given['address']!r:.80} is not HOST:PORT.")
    elif target.request == "attach" and "to" in given:
        _set_attachment(target, given["to"])
    return target


def _existing(caller: str, name: str, kind: str) -> str:
    path = os.path.normpath(os.path.join(caller, name))
    if not os.path.exists(path) or os.path.isdir(path) != (kind == "directory"):
        raise Failure("not_found", f"There is no {kind} {name}.")
    return path


def _setting(text: str) -> object:
    """JSON, or else the text itself, so that a plain word needs no quotes of its own."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if text.startswith(("{", "[", '"')):
            raise Failure(
                "usage", f"The value {text!r:.80} of `--set` is not JSON.", "Put it in single quotes."
            ) from None
        return text


def _set_program(target: Target, typed: str, caller: str) -> None:
    for directory in (caller, target.cwd):
        path = os.path.normpath(os.path.join(directory, typed))
        if os.path.exists(path):
            target.program, target.argv0 = path, typed if directory == target.cwd else path
            return
    found = shutil.which(typed, path=target.env.get("PATH")) if os.sep not in typed else None
    if found:
        target.program = target.argv0 = os.path.join(caller, found)
    else:
        target.name = target.argv0 = typed  # Not a file; but some debuggers launch a class or a URL.


def _address(text: str) -> tuple[str, int] | None:
    found = _ADDRESS.fullmatch(text)
    return (found[1] or "127.0.0.1", int(found[2])) if found and int(found[2]) < 1 << 16 else None


def _set_attachment(target: Target, text: str) -> None:
    target.address = _address(text)
    if not target.address:
        target.name = text
