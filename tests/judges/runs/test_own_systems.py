"""A user's function or HTTP service as a system."""

import json
import sys

import pytest
from django.apps import apps
from django.urls import reverse

from annotate.accounts.links import issue_token
from annotate.models import Answer, Submission
from judges.models import Attempt, Endpoint, Run
from judges.runs import control, tasks
from kappadesk.errors import ConflictError, InputError
from kappadesk.llm.service_file import read_service
from tests.api.caller import Caller
from tests.factories import add_answer
from tests.model_server import ModelServer, Response

SECRET = "s3cret/0123456789"
AWKWARD = 'Who said "${RAG_KEY}"\nand {history}?'
TOML = """url = "%s/ask"
answer = "result.text"
contexts = "result.sources[].{text: content, url: link}"
headers = { Authorization = "Bearer ${RAG_KEY}" }
body = { query = "{question}", turns = "{history}", top_k = 5 }
"""
REPLY = Response({"result": {"text": "Ada", "sources": [{"content": "Notes", "link": "https://example.org/n"}]}})


@pytest.fixture
def service(project, tmp_path, monkeypatch):
    add_answer(project, "q", "Old", question=AWKWARD)
    monkeypatch.setenv("RAG_KEY", SECRET)
    with ModelServer(screen=lambda request: REPLY) as server:
        (tmp_path / "rag.toml").write_text(TOML % server.url)
        server.command = "answer", "trial", "--system", "v2", "--http", tmp_path / "rag.toml"
        yield server


def everything_stored():
    return str([list(model._base_manager.values()) for model in apps.get_models()])


def test_a_function_answers_and_other_code_needs_another_name(kappadesk, project, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    add_answer(project, "a", "Old", passages=["P"])
    add_answer(project, "b", "Old")
    (path := tmp_path / "rag.py").write_text("def ask(passages):\n return dict(answer=passages[0], contexts=passages)")
    command = "answer", "trial", "--system", "v2", "--python", f"{path}:ask"
    status, out, err = kappadesk(*command)
    assert (status, "1 of 2 questions; 1 failed" in out, "IndexError" in err) == (1, True, True)
    given = Submission.objects.get(system__name="v2")
    assert (given.answer.text, given.answer.contexts, given.latency_ms > 0) == ("P", ["P"], True)
    path.write_text("def ask(question):\n return 'New'")
    assert "Use a new system name" in kappadesk(*command)[2]


def test_a_service_gets_the_question_as_it_is_and_is_tried_again(kappadesk, service):
    replies = [REPLY, Response("Busy", 503), Response("", 307, {"Location": "/v1/ask/"})]
    service.screen = lambda request: replies.pop()
    assert kappadesk(*service.command)[0] == 0
    assert [each.path for each in service.requests] == ["/v1/ask", "/v1/ask/", "/v1/ask"]
    sent = service.requests[-1]
    assert sent.body == {"query": AWKWARD, "turns": [], "top_k": 5}
    assert (sent.headers["authorization"], sent.headers["content-type"]) == (f"Bearer {SECRET}", "application/json")
    answer = Answer.objects.get(text="Ada")
    assert (answer.contexts, answer.sources) == (["Notes"], [{"url": "https://example.org/n"}])
    assert answer.submissions.get().latency_ms > 0
    assert not Endpoint.objects.exists()


def test_failures_are_no_answers_and_hold_no_secret(kappadesk, service, monkeypatch):
    for reply, reason in (
        (Response(f"Bad key {SECRET}", 400), "HTTP 400: Bad key ${RAG_KEY}"),
        (Response({"result": {"key": SECRET}}), "no text at “result.text”"),
        (Response("<html>"), "not JSON"),
        (Response(delay=60), "timed out"),
    ):
        service.screen = lambda request, reply=reply: reply
        status, _, err = kappadesk(*service.command, "--timeout", 0.05 if reply.delay else 60)
        assert (status, reason in err, Attempt.objects.get().status) == (1, True, "failed"), err
        assert SECRET not in err + everything_stored()
    monkeypatch.delenv("RAG_KEY")
    status, _, err = kappadesk(*service.command)
    assert (status, "variable RAG_KEY" in err) == (2, True)


def test_a_secret_in_the_url_is_not_logged(kappadesk, service, caplog):
    service.command[-1].write_text((TOML % service.url).replace("/ask", "/ask?key=${RAG_KEY}"))
    caplog.set_level("DEBUG")
    assert kappadesk(*service.command)[0] == 0
    assert "0123456789" in service.requests[0].path and "0123456789" not in caplog.text


def test_a_redirect_elsewhere_pauses_a_run_that_the_server_cannot_resume(kappadesk, service, owner, client_of):
    with ModelServer() as other:
        service.screen = lambda request: Response("", 307, {"Location": other.url})
        assert "redirects elsewhere" in kappadesk(*service.command)[2]
        assert not other.requests
    with pytest.raises(ConflictError):
        control.resume(Run.objects.get())
    Caller(issue_token(owner)).post(f"runs/{Run.objects.get().pk}/work/", 409, take=1)
    page = client_of(owner).post(
        reverse("collect", args=["trial"]), {"system": "v3", "service": Run.objects.get().endpoint_id}
    )
    assert ("--http rag.toml" in page.text, Run.objects.count()) == (True, 1)


def test_the_administrator_describes_a_service_and_a_manager_asks_it(service, administrator, owner, client_of):
    form = {"name": "rag", "service": TOML % service.url, "concurrency": 2, "timeout_seconds": 30}
    assert client_of(owner).post(reverse("service-add"), form).status_code in (403, 404)
    admin = client_of(administrator)
    own_secret = form | {"service": form["service"].replace("RAG_KEY", "DATABASE_URL")}
    assert "own secret" in admin.post(reverse("service-add"), own_secret).text
    admin.post(reverse("service-add"), form)
    client_of(owner).post(reverse("collect", args=["trial"]), {"system": "v2", "service": Endpoint.every_kind.get().pk})
    tasks.join(Run.objects.get().pk)
    assert Submission.objects.get(system__name="v2").answer.text == "Ada"
    again = Caller(issue_token(owner)).post("collect/", system="v3", service="rag")
    admin.post(
        reverse("service", args=[Endpoint.every_kind.get().pk]),
        form | {"service": form["service"].replace("5 }", "9 }")},
    )
    tasks.join(again["id"])
    assert "has changed" in Run.objects.get(system__name="v3").cause
    assert (len(service.requests), SECRET in everything_stored()) == (1, False)


def test_a_question_stays_inside_its_part_of_the_url():
    file = read_service('url = "${BASE}/ask/{question}?q={question}&key=${KEY}"\nanswer = "a"')
    secrets = file.secrets_in({"BASE": "http://localhost:1", "KEY": "a&{question}"})
    asked = "%40h%2F%24%7BKEY%7D%26"
    url = f"http://localhost:1/ask/{asked}?q={asked}&key=a%26%7Bquestion%7D"
    assert file.filled_url({"question": "@h/${KEY}&"}, secrets) == url
    assert "/ask/%2E%2E?" in file.filled_url({"question": ".."}, secrets)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"url": "http://{question}/ask"}, "host"),
        ({"url": "${BASE}{question}"}, "host"),
        ({"url": "file:///{question}"}, "http or https"),
        ({"url": "${BASE}/{query}"}, "no placeholder {query}"),
        ({"url": "${BASE}/"}, "Put {question}"),
        ({"answer": "result.["}, "JMESPath"),
        ({"anwser": "a"}, "“anwser”"),
    ],
)
def test_a_bad_description_is_refused(fields, problem):
    given = {"url": "${BASE}/{question}", "answer": "a"} | fields
    with pytest.raises(InputError) as raised:
        read_service("\n".join(f"{key} = {json.dumps(value)}" for key, value in given.items())).secrets_in(
            {"BASE": "http://localhost"}
        )
    assert problem in str(raised.value)
