"""A run that is held up says why, and for how long, on its page, in the API and in the terminal."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape

from annotate.accounts.links import issue_token
from judges.models import Endpoint, Run
from judges.runs import calls, control, driver, leases, planning
from judges.runs.driver import drive
from judges.runs.waits import wait_of
from judges.versions.editing import save_judge
from tests.api.caller import Caller
from tests.factories import add_answers
from tests.judges.runs.builders import ACCURATE, crag_at
from tests.model_server import ModelServer, chat, error


class SeenError(Exception):
    pass


@pytest.fixture(autouse=True)
def answers(project, monkeypatch):
    monkeypatch.setattr(driver, "SECONDS_TO_FINISH", 0)
    monkeypatch.setattr(leases, "LEASE", timedelta(minutes=5))
    return add_answers(project, 4)


@pytest.fixture
def told(owner, client_of):
    """What the API says of a run's wait, having checked that the page gives the same cause."""

    def ask(run):
        waiting = Caller(issue_token(owner)).get(f"runs/{run.pk}/")["waiting"]
        page = client_of(owner).get(reverse("run-progress", args=["trial", run.pk])).text
        assert escape(waiting["message"][:30]) in page
        return waiting

    return ask


def first_wait(run, told):
    """Drives the run until it waits, as if a minute had passed since each of its steps."""

    def watch(_run):
        Run.objects.filter(pk=run.pk).update(progressed=timezone.now() - timedelta(minutes=1))
        if wait_of(Run.objects.get(pk=run.pk)):
            raise SeenError(told(run))

    with pytest.raises(SeenError) as seen:
        drive(run, watch=watch)
    return seen.value.args[0]


def holding_every_answer(version, **options):
    """A run with calls under way in some other process."""
    run = control.start_run(version, **options)
    while run.bookmark:
        planning.plan_some(run, version)
    run.save()
    leases.claim(run, 4)
    return run


@pytest.fixture
def no_slow_replies(monkeypatch):
    monkeypatch.setattr("judges.runs.waits.SLOW_REPLY_SECONDS", 10_000)


@pytest.mark.parametrize(
    ("reply", "limits", "reason", "words"),
    [
        (error(429, "Slow down", retry_after=60), {}, "rate_limit", "(HTTP 429: Slow down). Next request in"),
        (error(429), {}, "rate_limit", "rate limit was reached"),
        (error(503, "Loading"), {}, "retry", "(HTTP 503: Loading). Next request in"),
        (ACCURATE, {"requests_per_minute": 1}, "pacing", "limited to 1 requests a minute"),
    ],
)
def test_a_wait_with_a_known_end(project, told, monkeypatch, no_slow_replies, reply, limits, reason, words):
    monkeypatch.setattr(calls, "BACKOFF", (48,))
    monkeypatch.setattr(calls, "RATE_LIMIT_BACKOFF", (48,))
    with ModelServer(reply) as server:
        run = control.start_run(crag_at(project, server, **limits))
        waiting = first_wait(run, told)
    assert waiting["reason"] == reason and words in waiting["message"] and 20 < waiting["seconds_left"] <= 60
    control.pause(run)
    assert wait_of(run) is None


def test_a_wait_that_the_endpoint_gave_another_run(project, told, no_slow_replies):
    with ModelServer(ACCURATE) as server:
        run = control.start_run(crag_at(project, server, requests_per_minute=600))
        Endpoint.objects.update(next_request_at=timezone.now() + timedelta(minutes=5))
        waiting = first_wait(run, told)
    assert waiting["reason"] == "rate_limit" and 240 < waiting["seconds_left"] <= 300


def test_a_slow_reply(project, told):
    with ModelServer(chat(ACCURATE, delay=600)) as server:
        waiting = first_wait(control.start_run(crag_at(project, server)), told)
    assert (waiting["reason"], waiting["seconds_left"]) == ("reply", None) and waiting["seconds_waited"] >= 60
    assert "given up after 120 s. Waiting for" in waiting["message"]


def test_another_run_that_fills_the_endpoint_or_has_the_same_answers(project, told):
    with ModelServer(ACCURATE) as server:
        first = crag_at(project, server, concurrency=4)
        holding_every_answer(first)
        second = save_judge(project, "crag", name="second", endpoint=first.endpoint, model="n")
        assert "is using the endpoint" in first_wait(control.start_run(second), told)["message"]
        waiting = first_wait(control.start_run(first, repeats=2), told)
    assert waiting["reason"] == "other_run" and "the same answers" in waiting["message"]


def test_a_panel_behind_its_members(project, told):
    holding_every_answer(save_judge(project, "contains"))
    save_judge(project, "token-f1")
    panel = save_judge(project, "panel", settings={"members": "contains,token-f1"})
    assert "The judges that it combines" in first_wait(control.start_run(panel), told)["message"]


def test_no_worker(project, told):
    run = control.start_run(save_judge(project, "contains"))
    assert wait_of(run) is None
    then = timezone.now() - timedelta(minutes=10)
    Run.objects.update(heartbeat=then, progressed=then)
    waiting = told(run)
    assert waiting["reason"] == "no_worker" and waiting["seconds_waited"] >= 600


def test_the_terminal_says_it_once(project, kappadesk):
    with ModelServer([error(429, "Slow down", retry_after=3), ACCURATE]) as server:
        status, _, err = kappadesk("judge", "trial", "crag", "--base-url", server.url, "--model", "m")
    assert status == 0 and err.count("(HTTP 429: Slow down). Next request in") == 1
