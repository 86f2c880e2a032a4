"""A proxy on loopback that can lose a server's replies, or answer in its place."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: bytes


class Proxy(ThreadingHTTPServer):
    """`reply(request)` gives (status, headers, body), or None to cut the connection."""

    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.requests, self.url = reply, [], f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def forward(request, url):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    try:
        connection.request(request.method, request.path, request.body, request.headers)
        reply = connection.getresponse()
        passed = {name: value for name, value in reply.getheaders() if name.startswith(("Content-", "Allow"))}
        return reply.status, passed, reply.read()
    finally:
        connection.close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(request := Request(self.command, self.path, dict(self.headers), body))
        if reply := self.server.reply(request):
            status, headers, content = reply
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_):
        pass
