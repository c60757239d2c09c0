"""Delve's JSON-RPC API, over a connection that looks to its owner like one for DAP."""

import json

from zxrepl.dap.connection import Connection, Peer
from zxrepl.dap.framing import Json


class RpcConnection(Connection):
    """`send("Eval", ...)` calls the method `RPCServer.Eval`. Each message is one line, and there are no events."""

    def __init__(self, peer: Peer) -> None:
        super().__init__(peer)
        self._unfinished = bytearray()

    def data_received(self, data: bytes) -> None:
        self._unfinished += data
        if b"\n" not in data:
            return
        *lines, self._unfinished = self._unfinished.split(b"\n")
        for line in lines:
            try:
                answer = json.loads(line)
                number, error = answer["id"], answer["error"]
            except (ValueError, LookupError, TypeError):
                self._problem = f"it is not a headless Delve: it sent {bytes(line[:80])!r}"
                self.close()
                return
            response = {"type": "response", "request_seq": number, "success": not error, "message": error}
            self._receive({**response, "body": answer.get("result")})

    def _write(self, message: Json) -> int:
        number = next(self._numbers)
        if self._transport and not self._transport.is_closing():
            call = {"id": number, "method": f"RPCServer.{message['command']}", "params": [message["arguments"]]}
            self._transport.write(json.dumps(call).encode() + b"\n")
        return number
