"""Whatever answers in the server's place, the error names the cause, and the token stays secret."""

import json
import socket
import threading
import traceback

import pytest

from kappadesk import AccessError, Client, InputError, ServerError
from tests.client.proxy import Proxy

TOKEN = "kd_" + "secret" * 5


def listing(*slugs, following=None):
    projects = [{"slug": slug, "name": slug.title()} for slug in slugs]
    return 200, {}, json.dumps({"results": projects, "next": following}).encode()


def refusal(kind, url, token=TOKEN, **options):
    with pytest.raises(kind) as caught:
        Client(url, token, **options).project("support")
    assert TOKEN not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, "<html><title>Sign in\n to Acme</title>", "an HTML page, “Sign in to Acme”, with status 200"),
        (403, f"<html><title>Blocked {TOKEN}</title>", "“Blocked [token]”, with status 403"),
        (404, '{"detail": "Not Found"}', "something else with status 404, not Kappadesk's API"),
        (200, '{"ok": true}', "not Kappadesk's API"),
        (502, "<h1>Bad Gateway</h1>", "a server that is down"),
        (413, "<h1>Too large</h1>", "larger than the server, or a proxy before it, allows"),
    ],
)
def test_a_reply_that_is_not_the_apis_is_named(status, body, cause):
    with Proxy(lambda request: (status, {}, body.encode())) as proxy:
        assert cause in refusal(ServerError, proxy.url)
    assert len(proxy.requests) == (3 if status == 502 else 1)


def test_the_token_follows_no_redirect_next_page_or_proxy_setting(monkeypatch):
    with Proxy(lambda request: listing("stolen")) as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        monkeypatch.setenv("NO_PROXY", "")
        with Proxy(lambda request: (307, {"Location": other.url + request.path}, b"")) as moved:
            assert f"redirects to {other.url}," in refusal(ServerError, moved.url)
        pages = [listing("first", following=f"{other.url}/api/v1/projects/?after=7"), listing("support")]
        with Proxy(lambda request: pages.pop(0)) as server, Client(f"{server.url}/api/v1/", f"{TOKEN}\n") as client:
            project = client.project(" Support ")
    assert other.requests == []
    assert server.requests[1].path == "/api/v1/projects/?limit=500&after=7"
    assert server.requests[1].headers["Authorization"] == f"Token {TOKEN}"
    assert (repr(client), repr(project)) == (f"Client('{server.url}')", f"<Project support at {server.url}>")


def test_a_closed_port_and_a_silent_server():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "Cannot reach" in refusal(ServerError, f"http://127.0.0.1:{unused.getsockname()[1]}")
    over = threading.Event()
    with Proxy(lambda request: over.wait(20) and None) as silent:
        assert "did not reply within 0.2 seconds" in refusal(ServerError, silent.url, timeout=0.2)
        over.set()


def test_a_server_that_has_answered_gets_more_than_three_tries(monkeypatch):
    busy = 503, {"Retry-After": "2"}, b""
    replies, waits = [listing(), None, busy, (429, {}, b""), None, listing("support")], []
    monkeypatch.setattr("kappadesk.client.connection.time.sleep", waits.append)
    with Proxy(lambda request: replies.pop(0)) as server:
        client = Client(server.url, TOKEN)
        assert client.projects() == []
        assert client.project("support").slug == "support"
    assert waits == [0.1, 2, 0.4, 0.8]


def test_a_bad_address_or_token_is_refused_before_anything_is_sent():
    with Proxy(lambda request: listing()) as server:
        assert "first argument" in refusal(InputError, TOKEN, server.url)
        assert "first argument" in refusal(InputError, server.url.removeprefix("http://"))
        assert "user name" in refusal(InputError, server.url.replace("//", "//me:pass@"))
        assert "No token" in refusal(AccessError, server.url, None)
        assert "Copy it again" in refusal(AccessError, server.url, f"“{TOKEN}”")
        assert "timeout" in refusal(InputError, server.url, timeout=0)
    assert server.requests == []
