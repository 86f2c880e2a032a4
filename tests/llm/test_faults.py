import socket
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from kappadesk.llm.client import Client
from kappadesk.llm.errors import FatalError, TransientError, UnreachableError
from tests.llm.conftest import KEY
from tests.llm.grading import ACCURATE, CASE, grade
from tests.model_server import ModelServer, Response, chat, error


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (chat(None, refusal="I cannot help with that."), "The model refused: I cannot help"),
        (chat(""), "The reply is empty"),
        (chat(None), "The reply is empty"),
        (chat(ACCURATE, finish_reason="length"), "cut off"),
        (chat(ACCURATE, finish_reason="content_filter"), "content filter blocked the reply"),
        (Response({"choices": None}), "no choices"),
        (Response({"choices": []}), "no choices"),
        (Response("<!doctype html><title>Sign in</title>"), "sent an HTML page"),
        (Response("OK"), "instead of the API's JSON"),
        (error(400, "The prompt was filtered", code="content_filter"), "content filter blocked the prompt"),
        (error(400, "This model's maximum context length is 4096 tokens; lower max_tokens"), "too long"),
        (error(400, "the request exceeds the available context size"), "too long"),
        (Response("<html>Request Entity Too Large</html>", 413), "too long"),
    ],
)
def test_an_unusable_reply_fails_the_verdict_and_gives_no_value(connect, reply, cause):
    verdict = grade(connect(reply)[1])
    assert (verdict.status, verdict.value, verdict.score) == ("failed", "", None)
    assert cause in verdict.reason


@pytest.mark.parametrize(
    ("words", "reply", "status"),
    [
        (3000, chat(ACCURATE, tokens=(1000, 20)), "failed"),
        (3000, chat(ACCURATE, tokens=(4096, 20), system_fingerprint="fp_ollama"), "failed"),
        (3000, chat(ACCURATE, tokens=(4096, 20)), "scored"),
        (3000, chat(ACCURATE, tokens=None), "scored"),
    ],
)
def test_a_prompt_that_the_server_cut_without_saying_so_fails(connect, words, reply, status):
    verdict = grade(connect(reply)[1], case=replace(CASE, answer="word " * words))
    assert verdict.status == status
    assert ("too long" in verdict.reason) == (status == "failed")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (error(401, "Incorrect API key provided"), "refused the API key"),
        (error(400, "API key not valid"), "refused the API key"),
        (error(429, "You exceeded your current quota", code="insufficient_quota"), "quota or credit"),
        (error(429, code="credit_balance_exhausted"), "quota or credit"),
        (error(429, code="project_spend_limit_exceeded"), "quota or credit"),
        (error(402, "Insufficient Balance"), "quota or credit"),
        (error(403, "Forbidden"), "not allowed to use “judge-model”"),
        (error(404, "model 'judge-model' not found"), "no model named “judge-model”"),
        (error(404, "No such deployment", code="DeploymentNotFound"), "no model named"),
        (Response("404 page not found", 404), "Check the base URL"),
    ],
)
def test_what_needs_a_person_stops_at_the_first_request(connect, reply, cause):
    server, client = connect(reply)
    with pytest.raises(FatalError, match=cause):
        grade(client)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "cause", "retry_after", "rate_limited"),
    [
        (error(429, "Rate limit reached", retry_after=7), "rate limit", 7, True),
        (error(429, retry_after=600), "rate limit", 600, True),
        (error(429, retry_after="soon"), "rate limit", None, True),
        (Response({}, 429, {"retry-after-ms": "250"}), "rate limit", 0.25, True),
        (error(500), "server error", None, False),
        (error(503, retry_after=3), "server error", 3, False),
        (Response("<html>Bad gateway</html>", 502), r"server error \(HTTP 502\)", None, False),
        (Response({"error": {"message": "Upstream is busy", "code": 429}}), "rate limit", None, True),
        (Response(hang_up=True), "broke", None, False),
    ],
)
def test_what_may_pass_is_left_to_the_caller_to_retry(connect, reply, cause, retry_after, rate_limited):
    server, client = connect([reply, ACCURATE])
    with pytest.raises(TransientError, match=cause) as raised:
        grade(client)
    assert (raised.value.retry_after, raised.value.rate_limited) == (retry_after, rate_limited)
    assert len(server.requests) == 1
    assert grade(client).value == "accurate"


def test_retry_after_may_be_a_date(connect):
    with pytest.raises(TransientError) as raised:
        grade(connect(error(429, retry_after=formatdate(time.time() + 3600, usegmt=True)))[1])
    assert raised.value.retry_after == pytest.approx(3600, abs=120)


def test_a_slow_server_times_out(connect):
    with pytest.raises(TransientError, match=r"no reply within 0\.2 seconds"):
        grade(connect(chat(ACCURATE, delay=60), timeout=0.2)[1])


def test_a_closed_port_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"
        with Client(url, KEY, "m") as client, pytest.raises(UnreachableError, match=f"Cannot reach {url}"):
            grade(client)


@pytest.mark.parametrize("url", ["", "localhost:8000", "ftp://127.0.0.1/v1", "http://", "http://127.0.0.1:port/v1"])
def test_a_bad_base_url_is_refused_before_any_request(url):
    with pytest.raises(FatalError, match="must be an http or https address"):
        Client(url, KEY, "m")


def test_the_key_is_not_sent_on_after_a_redirect(connect):
    with ModelServer() as elsewhere:
        server, client = connect(Response("", 307, {"Location": f"{elsewhere.url}/chat/completions"}))
        with pytest.raises(FatalError, match="redirects"):
            grade(client)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert elsewhere.requests == []


def test_nothing_from_the_environment_reaches_an_endpoint_without_a_key(connect, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "meant-for-another-server")
    server, client = connect(ACCURATE, key="")
    grade(client)
    assert "authorization" not in server.requests[0].headers
    assert "meant-for" not in str(server.requests[0].headers)


@pytest.mark.parametrize("echo", [KEY, "sk-test-01***cdef", "sk-***cdef"])
def test_a_key_that_the_server_echoes_is_hidden(connect, echo):
    with pytest.raises(FatalError) as raised:
        grade(connect(error(401, f"Incorrect API key provided: {echo}"))[1])
    assert "provided: [key])" in str(raised.value)
    assert raised.value.__cause__ is None


def test_a_key_in_the_model_s_own_words_is_hidden(connect):
    assert grade(connect({"reason": f"Sent {KEY}", "verdict": "accurate"})[1]).reason == "Sent [key]"
