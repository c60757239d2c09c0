"""The command line and the environment that start a Node program under our preload."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator

from zxrepl.adapters.base import Target
from zxrepl.adapters.detection import language_of_program
from zxrepl.adapters.node import sourcemap
from zxrepl.adapters.node.scripts import INSIDE
from zxrepl.language.errors import Failure

INSTALL = "Install Node.js 20 or newer: https://nodejs.org/"
PRELOAD = str(INSIDE / "preload.cjs")
_LOADER = re.compile(r"(^| )(-r|--import|--require|--(experimental-)?(loader|strip-types|transform-types))\b")
_BUILT_AS = {".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs"}


def command_line(target: Target, runtime: list[str], flags: list[str]) -> list[str]:
    """`runtime` is what the user has said to run in place of `node`, if anything."""
    assert target.program
    assert target.argv0
    if os.access(target.program, os.X_OK) and language_of_program(target.program) != "node" and _is_command(target):
        return [target.program, *target.args]  # Such as a shell script: the Node processes that it starts are debugged.
    name, *own_flags = runtime or ["node"]
    # As in an npm script, a name may be that of one of the project's own tools.
    path = target.env.get("PATH", os.defpath) + (f"{os.pathsep}{target.cwd}/node_modules/.bin" if runtime else "")
    executable = shutil.which(os.path.join(target.cwd, name) if os.sep in name else name, path=path)
    if not executable:
        raise Failure("launch_failed", f"There is no `{name}` on your PATH.", None if runtime else INSTALL)
    flags = [each for each in flags if not each.startswith("--inspect")]  # They would wait for another debugger.
    script = target.program if target.argv0.startswith("-") else target.argv0
    options = " ".join([*own_flags, *flags, target.env.get("NODE_OPTIONS", "")])
    has_loader = not re.fullmatch(r"node(js)?[-\d.]*", os.path.basename(name)) or _LOADER.search(options)
    if os.path.splitext(script)[1] in _BUILT_AS and not has_loader:
        script = _runnable(target, executable)
    return [executable, *own_flags, *flags, script, *target.args]


def _is_command(target: Target) -> bool:
    assert target.program
    if not os.path.isfile(target.program):
        return False
    with open(target.program, "rb") as file:
        return file.read(2) == b"#!" or language_of_program(target.program) == "native"


def environment(env: dict[str, str], socket_path: str, *, children: bool) -> dict[str, str]:
    options = env.get("NODE_OPTIONS")
    quoted = re.sub(r'(["\\])', r"\\\1", PRELOAD)
    return {
        "npm_config_progress": "false",  # Its spinner would litter the output.
        **env,
        # V8 cannot step through those of Node's files that come from its start-up snapshot without stopping in them.
        "NODE_OPTIONS": f'--no-node-snapshot --require "{quoted}" {options or ""}'.strip(),
        "ZXREPL_NODE": json.dumps({"socketPath": socket_path, "children": children, "nodeOptions": options}),
    }


def _runnable(target: Target, node: str) -> str:
    """For a TypeScript file: what was built from it; or else itself, if this Node strips types."""
    assert target.program
    source = os.path.realpath(target.program)
    if built := max(_built_from(source), key=os.path.getmtime, default=None):
        shown = os.path.relpath(built, target.cwd)
        is_stale = os.path.getmtime(built) < os.path.getmtime(source)
        target.notes.append(f"Running {shown}" + (f", which is older than {target.argv0}." if is_stale else "."))
        return built
    if ask(node, target.env, "-p", "process.features.typescript") in ("strip", "transform"):
        return target.program
    hint = "Build it with `tsc --sourceMap`, or name a loader: `--set runtimeExecutable=tsx`."
    raise Failure("launch_failed", f"This Node cannot run TypeScript, and no source map leads to {target.argv0}.", hint)


def _built_from(source: str) -> Iterator[str]:
    stem, extension = os.path.splitext(os.path.basename(source))
    name = stem + _BUILT_AS.get(extension, ".js")
    for directory, subdirectories, files in os.walk(_project_of(source)):
        subdirectories[:] = [each for each in subdirectories if each != "node_modules" and not each.startswith(".")]
        if name in files:
            path = os.path.join(directory, name)
            with open(path, errors="replace") as file:
                urls = re.findall(r"//[#@] sourceMappingURL=(.+)", file.read())
            if urls and (found := sourcemap.load(path, urls[-1].strip())) and source in found.sources:
                yield path


def _project_of(source: str) -> str:
    directory = os.path.dirname(source)
    while directory != "/":
        if any(os.path.exists(os.path.join(directory, name)) for name in ("tsconfig.json", "package.json", ".git")):
            return directory
        directory = os.path.dirname(directory)
    return os.path.dirname(source)


def ask(node: str, env: dict[str, str], *arguments: str) -> str | None:
    """What Node prints when it is run so."""
    try:
        done = subprocess.run([node, *arguments], env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.decode(errors="replace").strip()
