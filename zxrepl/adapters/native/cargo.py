"""Finding what `cargo run` or `cargo test` would run, so that it is debugged in cargo's place."""

import dataclasses
import json
import os
import re
import sys
from pathlib import Path

from zxrepl.adapters.base import Target
from zxrepl.adapters.building import run_builder
from zxrepl.adapters.children import Child
from zxrepl.dap.framing import Json
from zxrepl.language.errors import Failure

# As cargo's "runner" this is given the very arguments, directory and environment that the program would be.
_RECORDER = (
    "import json, os, sys; run = {'argv': sys.argv[2:], 'cwd': os.getcwd(), 'env': dict(os.environ)}; "
    "print(json.dumps(run), file=open(sys.argv[1], 'a'), flush=True)"
)
_CHOOSES_TARGETS = re.compile(r"--(lib|bins?|examples?|tests?|bench(es)?|all-targets|doc)(=|$)")
_TEST_EXECUTABLE = re.compile(r"/deps/[^/]+-[0-9a-f]{16}$")


def is_cargo(target: Target) -> bool:
    return os.path.basename(target.program or "") == "cargo"


def settings_for_tests(program: str) -> dict[str, str]:
    """The harness would hold back a test's output until it ends, and with it the message of its panic."""
    return {"RUST_TEST_NOCAPTURE": "1"} if _TEST_EXECUTABLE.search(program) else {}


async def built(target: Target, directory: str) -> Target:
    """Builds, and gives the target for the one executable that cargo would then run."""
    assert target.program
    toolchain = [word for word in target.args[:1] if word.startswith("+")]
    verb, *words = target.args[len(toolchain) :] or [""]
    is_test, options = verb in ("test", "t"), words[: [*words, "--"].index("--")]
    if not (is_test or verb in ("run", "r")) or "--doc" in options:
        raise Failure("unsupported", "Of cargo's commands, `run` and `test` can be debugged, doc tests aside.")
    record = Path(directory, "cargo-runs")
    record.write_text("")
    runner = json.dumps([sys.executable, "-I", "-c", _RECORDER, str(record)], ensure_ascii=False)
    ours = ["--quiet"] * (not {"-q", "--quiet", "-v", "--verbose"} & {*options})
    ours += ["--config", f'target."cfg(all())".runner={runner}']
    ours += ["--tests"] * (is_test and not any(map(_CHOOSES_TARGETS.match, options)))
    project = dataclasses.replace(target, argv0="The project")
    await run_builder([target.program, *toolchain, verb, *ours, *words], target.cwd, project)
    runs = [json.loads(line) for line in record.read_text().splitlines()]
    if is_test and len(runs) > 1:
        runs = [each for each in runs if await _has_tests(each, directory)]
    if not runs:
        raise Failure("not_found", "cargo found no test to run." if is_test else "cargo used a runner of its own.")
    if len(runs) > 1:
        names = ", ".join(os.path.basename(each["argv"][0]).rpartition("-")[0] for each in runs)
        hint = "Name a test, or choose with `launch cargo test -- --lib`, `-- --test NAME` or `-- -p PACKAGE`."
        raise Failure("ambiguous", f"Those tests are in several executables: {names}.", hint)
    (program, *args), cwd, env = runs[0].values()
    program = os.path.join(cwd, program)
    return dataclasses.replace(target, program=program, argv0=program, args=args, cwd=cwd, env=env)


async def _has_tests(run: Json, directory: str) -> bool:
    with Path(directory, "cargo-tests").open("w+b") as listing:
        lister = await Child.start([*run["argv"], "--list"], run["cwd"], run["env"], stdout=listing, grace=0)
        try:
            await lister.wait()
        finally:
            await lister.kill()
        listing.seek(0)
        return any(line.endswith(b": test\n") for line in listing)
