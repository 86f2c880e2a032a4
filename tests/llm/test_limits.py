"""A call ends by its deadline, and reads no more than the largest reply, whatever the server sends."""

import gzip
import json
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat

import pytest

from kappadesk.errors import JudgingError
from kappadesk.llm.bounded import LARGEST_REPLY
from kappadesk.llm.errors import TransientError
from kappadesk.llm.model import RecordingModel
from tests.installation import CHECKOUT, wait_until
from tests.llm.grading import ACCURATE, grade
from tests.model_server import Response, chat

OK, BUSY = b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 503 Busy\r\n"
GZIP = {"Content-Encoding": "gzip"}


def endless(start, piece, pause=0):
    return Response(raw=chain([start], repeat(piece)), pause=pause)


def ask(client):
    return RecordingModel(client).complete([{"role": "user", "content": "Hello"}])


def embed(client):
    return RecordingModel(embedder=client).embed(["ice"])


@pytest.mark.parametrize("call", [ask, embed])
@pytest.mark.parametrize(
    ("start", "piece"),
    [
        (OK + b"\r\n", b"\n"),
        (BUSY + b"\r\n", b" "),
        (OK + b"X-Slow: ", b"a"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\n\n\r\n"),
        (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
    ],
    ids=["body", "error", "headers", "chunks", "interim"],
)
def test_a_server_that_trickles_meets_the_deadline(connect, call, start, piece):
    _, client = connect(screen=lambda request: endless(start, piece, 0.02), timeout=0.4)
    with pytest.raises(TransientError, match=r"no reply within 0\.4 seconds"):
        call(client)


@pytest.mark.parametrize("call", [ask, embed])
def test_an_endless_reply_is_given_up(connect, call):
    _, client = connect(screen=lambda request: endless(OK + b"\r\n", b"a" * 100_000))
    with pytest.raises(JudgingError, match="larger than 16 MB"):
        call(client)


def test_an_endless_error_keeps_its_meaning(connect):
    with pytest.raises(TransientError, match="server error") as raised:
        ask(connect(endless(BUSY + b"\r\n", b"busy " * 20_000))[1])
    assert len(str(raised.value)) < 400


def test_a_compressed_reply_is_measured_as_it_is_unpacked(connect):
    _, client = connect(Response(gzip.compress(b"a" * 10**7) * 50, headers=GZIP))  # 500 MB in 0.5 MB
    tracemalloc.start()
    try:
        assert "larger than 16 MB" in grade(client).reason
        assert tracemalloc.get_traced_memory()[1] < 4 * LARGEST_REPLY
    finally:
        tracemalloc.stop()


def test_an_ordinary_compressed_reply_is_read_and_a_damaged_one_is_retried(connect):
    packed = gzip.compress(json.dumps(chat(ACCURATE).body).encode())
    _, client = connect([Response(b"not gzip", headers=GZIP), Response(packed, headers=GZIP)])
    with pytest.raises(TransientError, match="broke"):
        grade(client)
    assert grade(client).value == "accurate"


def test_closing_the_client_ends_its_calls(connect):
    server, client = connect(chat(ACCURATE, delay=600), timeout=600)
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(ask, client)
        wait_until(lambda: server.requests)
        client.close()
        assert isinstance(call.exception(60), TransientError)
    with pytest.raises(TransientError):
        ask(client)


def test_a_program_that_never_closes_its_client_still_ends(connect):
    server, _ = connect()
    code = f"from kappadesk.llm.client import Client; client = Client('{server.url}', '', 'm')"
    assert subprocess.run([sys.executable, "-c", code], cwd=CHECKOUT, timeout=120).returncode == 0
