"""Which Python the caller means."""

import os
import re
import shutil
import subprocess
import sys

from zxrepl.adapters.base import Target
from zxrepl.language.errors import Failure


def interpreter_for(target: Target) -> str:
    """`--python`; an installed script's own; the active environment's; the project's `.venv`; the one on PATH."""
    path = target.env.get("PATH")
    if target.python:
        if found := shutil.which(target.python, path=path):
            return found
        raise Failure("not_found", f"There is no Python at {target.python}.")
    homes = [target.env.get("VIRTUAL_ENV"), *_project_environments(target)]
    candidates = [_named_by_script(target.program), *(os.path.join(home, "bin", "python") for home in homes if home)]
    for candidate in filter(None, [*candidates, "python3", "python"]):
        if found := shutil.which(candidate, path=path):
            return found
    return sys.executable


def import_path(target: Target) -> list[str]:
    argv = [interpreter_for(target), "-c", "import sys; print(*sys.path[1:], sep='\\n')"]
    try:
        listed = subprocess.run(argv, cwd=target.cwd, env=target.env, capture_output=True, timeout=10, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return []
    return os.fsdecode(listed.stdout).splitlines()


def _project_environments(target: Target) -> list[str]:
    """Each `.venv` from the working directory up to the project's root, and then likewise from the program's."""
    if target.env.get("CONDA_PREFIX") and target.env.get("CONDA_DEFAULT_ENV") != "base":
        return [target.env["CONDA_PREFIX"]]
    found = []
    for directory in filter(None, [target.cwd, os.path.dirname(target.program or "")]):
        while directory != "/" and _is_trusted(directory):
            found.append(os.path.join(directory, ".venv"))
            if os.path.exists(os.path.join(directory, ".git")):
                break
            directory = os.path.dirname(directory)
    return found


def _is_trusted(directory: str) -> bool:
    """Anyone could have put a `.venv` in a directory such as /tmp."""
    return os.path.isdir(directory) and not os.stat(directory).st_mode & 0o002


def _named_by_script(program: str | None) -> str | None:
    """A command such as `black` only works on the Python that it was installed for."""
    if not program or program.endswith(".py") or not os.path.isfile(program):
        return None
    with open(program, "rb") as script:
        shebang = re.match(rb"#!\s*(/\S*/(?:python|pypy)[\w.]*)\s", script.read(1024))
    return os.fsdecode(shebang[1]) if shebang else None
