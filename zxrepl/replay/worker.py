"""Slow work on a reproducer, in a process of its own, so that the daemon stays quick and small."""

import asyncio
import gc
import json
import sys

from zxrepl.adapters.children import describe_status
from zxrepl.dap.framing import Json
from zxrepl.language.errors import BUG_HINT, Failure

_CODE = "import sys; sys.path += sys.argv[1:]; from zxrepl.replay.worker import main; main()"


async def in_worker(job: str, arguments: Json, env: dict[str, str] | None = None) -> Json:
    pipe = asyncio.subprocess.PIPE
    argv = [sys.executable, "-I", "-Xutf8", "-c", _CODE, *sys.path]
    worker = await asyncio.create_subprocess_exec(*argv, stdin=pipe, stdout=pipe, env=env)
    written, _ = await worker.communicate(json.dumps({"job": job, "arguments": arguments}).encode())
    if not written:
        raise Failure("internal", f"The worker for `{job}` {describe_status(worker.returncode or 0)}.", BUG_HINT)
    reply: Json = json.loads(written)
    if reply.pop("success"):
        return reply
    raise Failure.from_reply(reply)


def main() -> None:
    from zxrepl.replay import packing, rerun

    gc.disable()  # Nearly all that is made here lives to the end, and looking through it doubles the time.
    asked = json.load(sys.stdin)
    try:
        job = getattr(rerun if asked["job"] == "rerun" else packing, asked["job"])
        reply = {"success": True, **job(**asked["arguments"])}
    except Failure as failure:
        reply = failure.reply()
    json.dump(reply, sys.stdout)
