"""A scripted OpenAI-compatible server on loopback.

    with ModelServer([error(429, retry_after=1), {"verdict": "accurate"}]) as server:
        Client(server.url, "key", "model")

The script is one reply, a list of them (the last one repeats), or a function from a `Request` to one. A reply is a
`Response`, a string (the model's text), a dict (its text as JSON), or None, which fills in the requested schema.
Requests for embeddings are answered by `embeddings`, and use up no reply. `screen` sees every request first, and may
return a `Response` in place of the script's.
"""

import json
import socket
import threading
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict  # with names in lower case
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body.get("messages", ()))

    @property
    def material(self):
        return self.body["messages"][-1]["content"]

    @property
    def schema(self):
        return self.body.get("response_format", {}).get("json_schema", {}).get("schema")


@dataclass
class Response:
    body: dict | list | str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    hang_up: bool = False  # closes the connection without a reply
    raw: Iterable[bytes] | None = None  # sent in place of the whole response, with `pause` seconds after each piece
    pause: float = 0


def chat(content, *, finish_reason="stop", refusal=None, logprobs=None, tokens=(100, 20), delay=0, **extra):
    """`logprobs` lists (token, {alternative: log-probability}); `tokens` is (prompt, completion), or None."""
    text = json.dumps(content, ensure_ascii=False) if isinstance(content, dict) else content
    choice = {"index": 0, "message": {"role": "assistant", "content": text, "refusal": refusal}}
    choice["finish_reason"] = finish_reason
    if logprobs:
        choice["logprobs"] = {"content": [_token(token, top) for token, top in logprobs]}
    body = {"id": "chat-1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}
    if tokens:
        body["usage"] = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    return Response(body | extra, delay=delay)


def error(status, message="Something went wrong", *, code=None, param=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"error": {"message": message, "type": "error", "code": code, "param": param}}, status, headers)


def fill(schema, pick=lambda options: options[0]):
    """A value that is valid against the schema. `pick` chooses from each enum."""
    if "enum" in schema:
        return pick(schema["enum"])
    if schema["type"] == "object":
        return {name: fill(part, pick) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [fill(schema["items"], pick) for _ in range(schema.get("minItems", 1))]
    return {"string": "Some text.", "integer": 1, "number": 1, "boolean": True}[schema["type"]]


def letter_counts(text):
    """An embedding under which equal texts have cosine 1."""
    vector = [0.0] * 32
    for letter in text:
        vector[zlib.crc32(letter.encode()) % 32] += 1
    return vector


def _token(token, top):
    alternatives = [{"token": other, "logprob": logprob} for other, logprob in top.items()]
    return {"token": token, "logprob": top.get(token, 0.0), "top_logprobs": alternatives}


class ModelServer:
    def __init__(self, script=None, *, delay=0, embeddings=letter_counts, screen=lambda request: None):
        """`embeddings` is a function from a text to its vector, or a `Response`."""
        self.script, self.delay, self.embeddings, self.screen = script, delay, embeddings, screen
        self.requests = []
        self.most_at_once = 0
        self._active = self._chats = 0
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._http.shutdown()
        self._http.server_close()

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            number = self._chats
            self._chats += request.path == "/v1/chat/completions"
            self._active += 1
            self.most_at_once = max(self.most_at_once, self._active)
        try:
            response = self.screen(request) or self._response(request, number)
            stopped = self._stopped.wait(self.delay + response.delay)
            return Response(hang_up=True) if stopped else response
        finally:
            with self._lock:
                self._active -= 1

    def _response(self, request, number):
        if request.path == "/v1/embeddings":
            if isinstance(self.embeddings, Response):
                return self.embeddings
            data = [{"index": i, "embedding": self.embeddings(text)} for i, text in enumerate(request.body["input"])]
            return Response({"model": "scripted", "data": data, "usage": {"prompt_tokens": 5 * len(data)}})
        if request.path != "/v1/chat/completions":
            return Response("404 page not found", 404)
        reply = self.script[min(number, len(self.script) - 1)] if isinstance(self.script, list) else self.script
        if callable(reply):
            reply = reply(request)
        if reply is None:
            reply = fill(request.schema) if request.schema else "Some text."
        return reply if isinstance(reply, Response) else chat(reply)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        super().setup()
        self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def handle(self):
        with suppress(ConnectionError):  # the client gave up waiting
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.owner.respond(Request(self.path, headers, body))
        if response.hang_up or response.raw:
            self.close_connection = True
            for piece in response.raw or ():
                self.wfile.write(piece)
                if self.server.owner._stopped.wait(response.pause):
                    break
            return
        is_json = isinstance(response.body, dict | list)
        payload = json.dumps(response.body) if is_json else response.body
        payload = payload if isinstance(payload, bytes) else payload.encode()
        self.send_response(response.status)
        kind = "application/json" if is_json else "text/html"
        for name, value in {"Content-Type": kind, "Content-Length": len(payload), **response.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
