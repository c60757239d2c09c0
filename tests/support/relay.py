"""The scripted adapter's process: `relay.py PORT [ADDRESS]` carries bytes between the daemon and the test's PORT.

The daemon is on stdio, or else connects to ADDRESS, a port or the path of a socket.
"""

import os
import socket
import sys
import threading


def carry(source, sink):
    while data := os.read(source, 1 << 16):
        while data:
            data = data[os.write(sink, data) :]


def relay(incoming, outgoing):
    with socket.create_connection(("127.0.0.1", int(sys.argv[1]))) as test:
        test.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        threading.Thread(target=carry, args=(incoming, test.fileno()), daemon=True).start()
        carry(test.fileno(), outgoing)
    print("The script hung up.", file=sys.stderr, flush=True)
    os._exit(1)


def serve(address):
    where, family = (("127.0.0.1", int(address)), socket.AF_INET) if address.isdigit() else (address, socket.AF_UNIX)
    listener = socket.create_server(where, family=family)
    while True:
        daemon = listener.accept()[0].detach()
        threading.Thread(target=relay, args=(daemon, daemon)).start()


serve(sys.argv[2]) if sys.argv[2:] else relay(0, 1)
