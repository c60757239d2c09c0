"""Serves prices, with a bug: a name in the path is never unquoted."""
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

PRICES = {"hex bolt": 2.5, "nut": 0.5}


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/")
        price = PRICES.get(name, 0.0)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{price}\n".encode())


server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Shop)
print("Listening")
server.serve_forever()
