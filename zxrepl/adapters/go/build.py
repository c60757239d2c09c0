"""Building a Go file, package or test without optimisation."""

import asyncio
import os
import re
import shutil
from pathlib import Path

from zxrepl.adapters.base import Target
from zxrepl.adapters.building import run_builder
from zxrepl.language.errors import Failure

_MAIN = re.compile(rb"^func main\(", re.MULTILINE)
_TEST_FLAG = re.compile(r"--?(?=(bench|benchtime|count|cpu|failfast|list|parallel|run|short|shuffle|skip|v)(=|$))")


def is_test(target: Target) -> bool:
    return bool(target.options.get("test")) or (target.program or "").endswith("_test.go")


def is_source(program: str) -> bool:
    return program.endswith(".go") or os.path.isdir(program)


def package_directory(program: str) -> str:
    return program if os.path.isdir(program) else os.path.dirname(program)


def test_arguments(arguments: list[str]) -> list[str]:
    """`go test` takes `-run`, but the binary that it builds takes only `-test.run`."""
    return [_TEST_FLAG.sub("-test.", word, 1) if _TEST_FLAG.match(word) else word for word in arguments]


async def build(target: Target, directory: str) -> str:
    """Returns the executable, which is put in `directory`."""
    assert target.program
    go = shutil.which("go", path=target.caller_env.get("PATH"))
    if not go:
        raise Failure("launch_failed", f"{target.argv0} must be built, and `go` is not on the PATH.")
    testing, package = is_test(target), Path(package_directory(target.program))
    executable = os.path.join(directory, f"{package.name}.test" if testing else Path(target.program).stem)
    argv = [
        *([go, "test", "-c", "-vet=off"] if testing else [go, "build"]),
        *("-gcflags=all=-N -l", "-o", executable),
        *target.settings["buildFlags"],
        *await asyncio.to_thread(_what_to_build, Path(target.program), package, testing),
    ]
    await run_builder(argv, str(package), target)
    if not os.access(executable, os.X_OK):
        if testing:
            raise Failure("launch_failed", f"{target.argv0} has no tests.")
        raise Failure("launch_failed", f"{target.argv0} is not a main package.", "`--test` debugs its tests.")
    return executable


def _what_to_build(program: Path, package: Path, testing: bool) -> list[str]:
    """A file stands for its package, unless its directory holds several programs, as one of scripts does."""
    files = sorted(each for each in package.glob("*.go") if each.is_file() and not each.name.startswith((".", "_")))
    sources = [each for each in files if not each.name.endswith("_test.go")]
    programs = [each for each in sources if _MAIN.search(each.read_bytes())]
    if program in programs and len(programs) > 1 and not testing:
        return [program.name]
    if any((each / "go.mod").exists() for each in (package, *package.parents)):
        return ["."]
    return [each.name for each in (files if testing else sources)]
