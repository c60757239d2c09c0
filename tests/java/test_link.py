"""The link against a JVM that answers when it is told to."""

import asyncio
import struct
from unittest.mock import Mock

from zxrepl.adapters.java.jdwp import Command
from zxrepl.adapters.java.link import JavaLink
from zxrepl.adapters.java.sources import Sources
from zxrepl.adapters.tasks import Background


def test_a_step_that_timed_out_in_a_frozen_jvm_goes_on_when_it_thaws():
    async def scene():
        debugger, packets = Mock(target=Mock(stop_on_entry=False)), asyncio.Queue()
        link = JavaLink(debugger, Sources([]), Background())
        link.jdwp.connection_made(Mock(write=packets.put_nowait, is_closing=bool))
        link.jdwp.data_received(await packets.get())

        async def expect(command):
            _, serial, _, *sent = struct.unpack_from(">IIBBB", await packets.get())
            assert tuple(sent) == command.value[:2]
            return lambda: link.jdwp.data_received(struct.pack(">IIBHi", 15, serial, 0x80, 0, 0))

        await link.request("configurationDone", {})
        pausing = asyncio.ensure_future(link.request("pause", {"threadId": 1}))
        for command in (Command.SUSPEND, Command.ALL_THREADS, Command.THREAD_STATUS):
            (await expect(command))()
        await pausing

        stepping = asyncio.ensure_future(link.request("next", {"threadId": 1}))
        answer = await expect(Command.REQUEST_EVENT)
        stepping.cancel()
        await asyncio.wait([stepping])
        answer()
        await expect(Command.RESUME)

    asyncio.run(asyncio.wait_for(scene(), 20))
