"""Which debuggers there are, and which one a target needs. A debugger's module loads only when it is used."""

import fnmatch
import importlib
import os
from pathlib import PurePath

from zxrepl.adapters.base import Debugger, Target
from zxrepl.adapters.detection import (
    language_of_interpreter,
    language_of_name,
    language_of_process,
    language_of_program,
)
from zxrepl.adapters.names import find_process, missing_program
from zxrepl.config import AdapterConfig, Config
from zxrepl.dap.framing import Json
from zxrepl.language import hints
from zxrepl.language.errors import Failure
from zxrepl.language.replies import Adapter

BUILT_IN = {
    "debugpy": "python.debugger.Debugpy",
    "lldb": "native.lldb.Lldb",
    "gdb": "native.gdb.Gdb",
    "delve": "go.delve.Delve",
    "node": "node.debugger.Node",
    "java": "java.debugger.Java",
    "zxdb": "zxdb.debugger.Zxdb",
}
_OTHER_NAMES = {"python": "debugpy", "lldb-dap": "lldb", "dlv": "delve", "go": "delve"}
_BY_LANGUAGE = {"python": "debugpy", "node": "node", "go": "delve", "java": "java"}
_SOURCES = (".c", ".cc", ".cpp", ".cxx", ".rs")
_BUILD_IT = "Build it with `-g`, and launch the executable."
_PROJECTS = {
    "Cargo.toml": "Try `launch cargo run` or `launch cargo test`.",
    "go.mod": "Name a package, as in `launch ./cmd/server` or `launch --test ./store`.",
    "CMakeLists.txt": _BUILD_IT,
    "Makefile": _BUILD_IT,
}


def debugger_type(name: str, config: Config) -> type[Debugger]:
    if name in BUILT_IN:
        return _load(BUILT_IN[name])
    return _load("configured.Configured" if name in config.adapters else "configured.Remote")


def survey(env: dict[str, str], config: Config) -> list[Adapter]:
    listed = []
    for name in dict.fromkeys([*BUILT_IN, *config.adapters]):
        kind = debugger_type(name, config)
        found = kind.find(env, config.adapters.get(name, AdapterConfig()))
        described: Adapter = {"name": name, "languages": kind.languages, "found": found is not None}
        if found is None:
            described["install"] = kind.install
        else:
            described["path"] = found.path
            if found.version:
                described["version"] = found.version
        listed.append(described)
    return listed


def without_interpreter(given: Json) -> Json:
    """`launch python app.py` means the script, not the interpreter's own C code, unless a debugger is named."""
    program, args = given.get("program", ""), given.get("args", [])
    language = None if given.keys() & {"adapter", "python"} else language_of_interpreter(program)
    script = {"program": args[0], "args": args[1:]} if args and language_of_name(args[0]) == language else None
    if language == "python" and "module" in given:
        return {**given, "python": program, "program": None}
    if language == "python" and script:
        return {**given, "python": program, **script}
    if language == "node" and (script or os.sep not in program):  # `./node` alone is more likely built from node.c.
        # Only the one on PATH is found again from the script. The adapter runs any other as it is given.
        return {**given, **script} if script and program == "node" else {**given, "adapter": "node"}
    return given


def choose(target: Target, config: Config) -> str:
    """The name of the debugger for `target`."""
    known = [*BUILT_IN, *config.adapters]
    names_nothing = target.request == "attach" and not (target.name or target.address or target.pid)
    if names_nothing and not (target.adapter == "zxdb" if target.adapter else _is_for_fuchsia(target)):
        raise Failure("usage", "`attach` needs PID|NAME|HOST:PORT.", "For example: `attach 4242`.")
    if target.adapter:
        name = _OTHER_NAMES.get(target.adapter, target.adapter)
        if name not in known:
            close = hints.nearest(name, known)
            hint = f"Did you mean `{close}`?" if close else "`adapters` lists them; your config can add one."
            raise Failure("not_found", f"There is no adapter `{name}`.", hint)
        return name
    if _is_for_fuchsia(target):
        return "zxdb"
    if target.request == "connect":
        return "dap"
    if target.options.get("class_path"):
        return "java"
    if target.module or target.python or (target.address and not target.program):
        return "debugpy"
    if target.name and target.request == "attach":
        target.pid = find_process(target.name)
    elif not target.program:
        raise missing_program(target)
    return _by_language(target, config)


def _is_for_fuchsia(target: Target) -> bool:
    if target.request == "launch":
        return bool(target.name and "://" in target.name and target.name.endswith(".cm"))
    if target.request == "connect" and target.address == ("127.0.0.1", 15678):
        return True
    if any(target.options.get(name) for name in ("weak", "recursive", "exact", "job_only")):
        return True
    directories = (target.cwd, *map(str, PurePath(target.cwd).parents))
    in_tree = any(os.path.isdir(os.path.join(directory, ".jiri_root")) for directory in directories)
    return in_tree and (target.request == "connect" or not target.address)


def _by_language(target: Target, config: Config) -> str:
    if target.pid:
        language = language_of_process(target.pid)
    else:
        assert target.program
        for name, adapter in config.adapters.items():
            if any(fnmatch.fnmatch(os.path.basename(target.program), pattern) for pattern in adapter.files):
                return name
        language = language_of_program(target.program)
    if language == "native":
        from zxrepl.adapters.native import preferred_debugger

        return preferred_debugger(target.caller_env, config)
    if language:
        return _BY_LANGUAGE[language]
    if target.program and target.program.endswith(_SOURCES):
        raise Failure("unsupported", f"{target.argv0} is source code.", _BUILD_IT)
    hints_here = (
        hint for name, hint in _PROJECTS.items() if target.program and os.path.exists(f"{target.program}/{name}")
    )
    hint = next(hints_here, "Name one with `--adapter`; `adapters` lists them, and your config can add one.")
    raise Failure("unsupported", f"No debugger is known for `{target.argv0 or target.pid}`.", hint)


def _load(dotted: str) -> type[Debugger]:
    module, _, name = dotted.rpartition(".")
    found: type[Debugger] = getattr(importlib.import_module(f"zxrepl.adapters.{module}"), name)
    return found


def library_roots(file: str, cwd: str, env: dict[str, str]) -> list[str]:
    """Where a library's source file may be, before there is any program to ask."""
    if not file.endswith(".py"):
        return []
    from zxrepl.adapters.python.interpreter import import_path

    return import_path(Target("launch", cwd, env))
