"""Running a compiler on what is to be launched."""

import tempfile

from zxrepl.adapters.base import Target
from zxrepl.adapters.children import Child
from zxrepl.language.errors import Failure

_COMPLAINT_CHARS = 2000


async def run_builder(argv: list[str], cwd: str, target: Target) -> None:
    """Raises `launch_failed` with the start of what it said, where the first error is."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        builder = await Child.start(argv, cwd, target.env | {"PWD": cwd}, stdout=log, grace=0)
        try:
            status = await builder.wait()
        finally:
            await builder.kill()
        if status:
            log.seek(0)
            raise Failure("launch_failed", f"{target.argv0} does not build:\n{log.read(_COMPLAINT_CHARS).strip()}")
