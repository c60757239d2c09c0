"""`zxrepl --mcp`, through the SDK's own client."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from support.driver import ZXREPL, pick

from zxrepl.language.table import COMMANDS


def talk(conversation, mode="auto"):
    """The server starts outside the project, as desktop hosts start it."""

    async def main():
        server = StdioServerParameters(command=ZXREPL, args=["--mcp"], env=dict(os.environ), cwd="/")
        async with Client(server, mode=mode) as client:
            await conversation(client)

    asyncio.run(main())


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    replies = [json.loads(line) for line in content.text.splitlines()]
    assert result.is_error == any(not reply["success"] for reply in replies)
    return replies


def test_two_small_tools_that_need_no_daemon_to_explain_themselves(zx):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["run", "help"]
        assert sum(len(tool.model_dump_json(by_alias=True, exclude_none=True).encode()) for tool in tools) < 4000
        assert [name for name in COMMANDS if not re.search(rf"[:,] {name}\b", tools[0].description)] == []
        assert (await call(client, "help", command="b"))[0]["example"] == COMMANDS["break"].example
        assert "trace" in (await call(client, "help"))[0]["topics"]["Moving"]
        for tool, arguments, complaint in [
            ("help", {"command": "brake"}, "brake"),
            ("run", {}, "'lines' is a required"),
            ("run", {"lines": "next"}, "`lines`: 'next' is not of type 'array'"),
            ("run", {"lines": ["next"], "cwd": "/no/such"}, "no directory /no/such"),
            ("next", {}, "no tool 'next'"),
        ]:
            assert complaint in (await call(client, tool, **arguments))[0]["message"]

    talk(conversation, mode="legacy")
    assert list(zx.runtime.iterdir()) == []


def test_debugging_in_the_session_that_the_shell_sees(zx):
    zx.copy("orders.py")
    zx.write("spin.py", "print('spinning', flush=True)\nwhile True:\n    pass\n")
    (zx.directory / ".git").mkdir()

    async def conversation(client):
        lines = ["launch orders.py -b orders.py:26", "up", "p nothing", "next"]
        stop, _, failure = await call(client, "run", lines=lines, cwd=str(zx.directory))
        assert (stop["file"], stop["locals"]["subtotal"], failure["error"]) == ("orders.py", "67.0", "evaluation")
        assert zx.shell_json("-c", "frame")[1][0]["function"] == "invoice"
        refusal, selected = await call(client, "run", lines=["events --follow", "frame"], keep_going=True)
        assert "`events --wait`" in refusal["hint"]
        assert pick(selected, "function", "file") == ("main", "orders.py")

        await call(client, "run", lines=["launch spin.py --until-output spinning --timeout inf"], session="second")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(call(client, "run", lines=["wait --timeout inf", "kill"], session="second"), 0.2)
        # More than any pool of threads that Python makes by itself.
        waiting = asyncio.gather(
            *(call(client, "run", lines=["wait --timeout inf"], session="second") for _ in range(33))
        )
        await asyncio.sleep(0)
        assert (await call(client, "run", lines=["pause"], session="second"))[0]["reason"] == "pause"
        assert {report["file"] for [report] in await waiting} == {"spin.py"}

    talk(conversation)
    assert zx.shell_json("-c", "p subtotal")[1][0]["value"] == "67.0"
    assert zx.another(session="second")("status")["state"] == "stopped"


def test_without_the_sdk(zx):
    code = "import sys; sys.modules['mcp'] = None; from zxrepl.cli import run; run()"
    done = subprocess.run([sys.executable, "-c", code, "--mcp"], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (1, "")
    assert "zxrepl[mcp]" in done.stderr and "Traceback" not in done.stderr
