import threading
import time
from datetime import timedelta
from itertools import pairwise

import pytest
from django.db import connection
from django.utils import timezone

from annotate.projects.lifecycle import create_project
from judges.models import Endpoint, Memo, Run, Verdict
from judges.runs import calls, control, leases, planning
from judges.runs.driver import drive, run_version
from judges.runs.tasks import sweep_runs
from judges.versions.editing import save_judge
from judges.versions.endpoints import save_endpoint
from kappadesk.errors import ConflictError, InputError
from kappadesk.site.workers import workers
from tests.factories import add_answer, add_answers, add_label
from tests.installation import wait_until
from tests.judges.runs.builders import ACCURATE, INCORRECT, KEY, PRICES, crag_at, endpoint_of, statuses
from tests.model_server import ModelServer, Response, chat, error, fill


@pytest.fixture
def answers(project):
    return add_answers(project, 10)


def timed(script):
    """The script, and the times at which it was asked."""
    times = []

    def reply(request):
        times.append(time.monotonic())
        return script[min(len(times), len(script)) - 1]

    return reply, times


def once_done(count, act):
    """A watcher that acts one time, when this many are done."""
    acted = []

    def watch(run):
        if run.done >= count and not acted:
            acted.append(act(Run.objects.get(pk=run.pk)))

    return watch


def test_a_verdict_records_what_it_cost(project):
    add_answers(project, 1)
    with ModelServer(ACCURATE) as server:
        run = run_version(crag_at(project, server, **PRICES))
    verdict = Verdict.objects.get()
    assert (verdict.value, verdict.reason, verdict.reported_model) == ("accurate", "It agrees.", "scripted")
    assert (verdict.input_tokens, verdict.output_tokens, verdict.detail["calls"]) == (100, 20, 1)
    assert verdict.cost == run.spent == Endpoint.objects.get().spent == pytest.approx(0.2)
    assert '"verdict": "accurate"' in verdict.raw and verdict.lease_until is None


def test_without_prices_the_cost_is_unknown_and_not_zero(project, answers):
    with ModelServer(ACCURATE) as server:
        run = run_version(crag_at(project, server))
    assert run.spent is None and set(Verdict.objects.values_list("cost", flat=True)) == {None}


def test_labelled_answers_come_first_and_the_rest_in_the_random_order(project, answers, monkeypatch):
    monkeypatch.setattr(planning, "ANSWERS_PER_TRANSACTION", 3)
    labelled = [answers[6], answers[9]]
    for answer in labelled:
        add_label(answer, "a1", "perfect")
    with ModelServer(ACCURATE) as server:
        run = run_version(crag_at(project, server, concurrency=1))
    expected = labelled + [answer for answer in answers if answer not in labelled]
    assert run.total == run.done == 10
    assert all(answer.text in sent.material for answer, sent in zip(expected, server.requests, strict=True))


def test_a_judge_without_a_model_stores_the_same_with_and_without_pending_rows(project, answers, monkeypatch):
    monkeypatch.setattr(planning, "ANSWERS_PER_TRANSACTION", 3)
    monkeypatch.setattr("judges.runs.judging.DIRECT_BATCH", 4)
    add_label(answers[4], "a1", "perfect")

    def judged(name):
        pending = []
        version = save_judge(project, "rouge-l", name=name)
        run = run_version(version, watch=lambda run: pending.append(run.total - run.done))
        assert (run.state, run.done, run.total) == ("finished", 10, 10)
        rows = version.verdicts.order_by("answer").values()
        return max(pending), [row | dict.fromkeys(["id", "version_id", "run_id"]) for row in rows]

    direct = judged("direct")
    monkeypatch.setattr("judges.runs.judging._DIRECT_CHARACTERS", 0)
    assert (direct[0], judged("leased")) == (0, (10, direct[1]))


def test_a_run_can_be_kept_to_chosen_or_labelled_answers(project, answers):
    foreign = add_answer(create_project("Other"), "q", "Not ours")
    version = save_judge(project, "token-f1")
    assert run_version(version, answers=[answers[0].pk, foreign.pk]).total == 1
    add_label(answers[4], "a1", "perfect")
    assert run_version(version, scope="labelled").total == 1
    assert {verdict.answer for verdict in version.verdicts.all()} == {answers[0], answers[4]}


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [
        (error(500), "server error", 4),
        (Response(hang_up=True), "broke", 4),
        (Response("<html>Sign in</html>"), "HTML page", 1),
        (chat("", refusal="No."), "refused", 1),
        (chat('{"reason": "', finish_reason="length"), "cut off", 2),
        (error(400, "This exceeds the context length"), "too long", 1),
        (chat("Prose.", tokens=(10**30, 1)), "no verdict", 1),
    ],
)
def test_a_fault_is_a_failed_verdict_and_never_a_grade(project, reply, reason, requests):
    add_answers(project, 1)
    with ModelServer(reply) as server:
        run = run_version(crag_at(project, server))
    verdict = Verdict.objects.get()
    assert (run.state, run.failed, verdict.status, verdict.value) == ("finished", 1, "failed", "")
    assert reason in verdict.reason and len(server.requests) == requests


def test_a_time_out_is_tried_again(project):
    add_answers(project, 1)
    with ModelServer([chat(INCORRECT, delay=30), ACCURATE]) as server:
        run_version(crag_at(project, server, timeout_seconds=1))
    assert Verdict.objects.get().value == "accurate"


def test_a_reply_with_nul_is_stored(project):
    add_answers(project, 1)
    with ModelServer('{"reason": "a\\u0000b\\ud800", "verdict": "accurate"}') as server:
        run_version(crag_at(project, server))
    assert Verdict.objects.get().value == "accurate"


@pytest.mark.parametrize(
    ("reply", "cause", "requests"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "refused the API key", 1),
        (error(429, code="insufficient_quota"), "quota", 1),
        (error(402), "quota", 1),
        (error(404, "The model `m` does not exist"), "no model named", 1),
        (error(429, retry_after=7200), "7200 seconds", 1),
        (error(429), "rate limit", 7),
    ],
)
def test_what_no_answer_can_get_past_pauses_the_run(project, answers, reply, cause, requests):
    with ModelServer([ACCURATE, reply]) as server:
        version = crag_at(project, server, concurrency=1)
        run = run_version(version)
        assert (run.state, statuses(version)) == ("paused", {"scored": 1, "pending": 9})
        assert cause in run.cause and KEY not in run.cause and len(server.requests) == 1 + requests
        server.script = ACCURATE
        control.resume(run)
        assert (drive(run).state, run.cause, statuses(version)) == ("finished", "", {"scored": 10})


def test_a_server_that_has_gone_pauses_the_run(project, answers):
    with ModelServer(ACCURATE) as server:
        version = crag_at(project, server)
    run = run_version(version)
    assert (run.state, run.failed) == ("paused", 0) and "Cannot reach" in run.cause


def test_endless_failures_pause_the_run(project, answers, monkeypatch):
    monkeypatch.setattr(calls, "MOST_FAILURES_IN_A_ROW", 4)
    with ModelServer("Prose.") as server:
        run = run_version(crag_at(project, server, concurrency=1))
    assert (run.state, run.failed, len(server.requests)) == ("paused", 4, 4)


def test_retry_after_holds_back_every_call_and_is_shared(project, answers):
    script, times = timed([error(429, retry_after=1), chat(ACCURATE, delay=0.5), ACCURATE])
    with ModelServer(script) as server:
        before = timezone.now()
        version = crag_at(project, server, concurrency=2)
        run_version(version)
    assert statuses(version) == {"scored": 10} and times[2] - times[0] >= 1
    assert Endpoint.objects.get().next_request_at >= before + timedelta(seconds=1)


def test_a_wait_that_another_process_was_given_is_kept(project, answers):
    script, times = timed([ACCURATE])
    with ModelServer(script) as server:
        version = crag_at(project, server)
        started = time.monotonic()
        Endpoint.objects.update(next_request_at=timezone.now() + timedelta(seconds=1.5))
        run_version(version)
    assert times[0] - started >= 1.5


def test_the_rate_limit_counts_requests_and_not_verdicts(project):
    for number in range(4):
        add_answer(project, f"q{number}", "The sky is blue.", contexts=["The sky is blue."])
    script, times = timed([None])
    with ModelServer(script) as server:
        endpoint = endpoint_of(server, requests_per_minute=600)
        started = time.monotonic()
        run_version(save_judge(project, "faithfulness", endpoint=endpoint, model="m"))
    assert len(times) == 8
    assert all(at - started >= 0.1 * number - 0.005 for number, at in enumerate(times))


def test_steps_that_were_answered_are_not_paid_again_after_an_error(project):
    add_answer(project, "q", "The sky is blue.", contexts=["The sky is blue."])
    with ModelServer([None, error(503), None]) as server:
        run = run_version(save_judge(project, "faithfulness", endpoint=endpoint_of(server, **PRICES), model="m"))
    assert (len(server.requests), run.failed, run.spent) == (3, 0, pytest.approx(0.4))


def test_what_a_version_works_out_once_is_kept(project):
    for system in "ab":  # they are judged at the same time
        add_answer(project, "q", f"Answer of {system}", system=system)
    with ModelServer(delay=0.05) as server:
        version = save_judge(project, "ragquesteval", endpoint=endpoint_of(server), model="m")
        run_version(version)
    assert statuses(version) == {"scored": 2} and Memo.objects.count() == 1
    assert len({request.prompt for request in server.requests}) == len(server.requests)


def test_what_the_server_rejects_is_remembered_for_the_next_run(project, answers):
    def script(request):
        return error(400, "logprobs is not supported") if "logprobs" in request.body else ACCURATE

    with ModelServer(script) as server:
        version = crag_at(project, server)
        run_version(version, answers=[answers[0].pk])
        run_version(version)
    assert len(server.requests) == 11


def test_a_cap_is_never_passed_and_can_be_raised(project, answers):
    with ModelServer(ACCURATE, delay=0.02) as server:
        run = run_version(crag_at(project, server, **PRICES), spending_cap=0.9)
        assert (run.state, run.cause, len(server.requests)) == ("paused", leases.RUN_CAP, 4)
        control.set_cap(run, 2)
        control.resume(run)
        assert (drive(run).state, run.spent, len(server.requests)) == ("finished", pytest.approx(2), 10)


def test_an_endpoints_cap_covers_all_of_its_runs(project, answers):
    with ModelServer(ACCURATE) as server:
        first = crag_at(project, server, **PRICES, spending_cap=2.7)
        assert run_version(first).state == "finished"
        run = run_version(save_judge(project, "crag", name="second", endpoint=first.endpoint, model="n"))
    assert (run.cause, len(server.requests)) == (leases.ENDPOINT_CAP, 13)


def test_a_cap_without_prices_is_refused(project, answers):
    with ModelServer() as server, pytest.raises(InputError, match="needs the endpoint's prices"):
        control.start_run(crag_at(project, server), spending_cap=1)
    assert not Run.objects.exists()


def test_pausing_keeps_the_calls_under_way(project, answers):
    with ModelServer(ACCURATE, delay=0.05) as server:
        version = crag_at(project, server, concurrency=2)
        run = run_version(version, watch=once_done(2, control.pause))
        assert run.state == "paused" and 2 <= run.done == len(server.requests) < 10
        assert run_version(version).pk == run.pk
    assert len(server.requests) == 10


def test_cancelling_keeps_verdicts_and_failures_and_leaves_nothing_pending(project, answers):
    with ModelServer([ACCURATE, "Prose.", ACCURATE], delay=0.05) as server:
        version = crag_at(project, server, concurrency=1)
        run = run_version(version, watch=once_done(3, control.cancel))
    assert (run.state, statuses(version)) == ("cancelled", {"scored": len(server.requests) - 1, "failed": 1})
    assert run.finished and run.done < 10
    with pytest.raises(ConflictError):
        control.resume(run)
    retry = control.start_run(version, scope="failed")
    planning.plan_some(retry, version)
    assert statuses(version)["pending"] == 1
    control.cancel(retry)
    assert statuses(version)["failed"] == 1


def test_retrying_failures_leaves_unjudged_answers_alone(project, answers):
    with ModelServer(["Prose.", ACCURATE]) as server:
        version = crag_at(project, server)
        run_version(version, answers=[answer.pk for answer in answers[:3]])
        run = run_version(version, scope="failed")
    assert (run.total, len(server.requests), statuses(version)) == (1, 4, {"scored": 3})


def test_a_new_run_takes_over_what_a_paused_one_left(project, answers):
    with ModelServer([error(401)]) as server:
        version = crag_at(project, server)
        paused = run_version(version, answers=[answers[0].pk])
        server.script = ACCURATE
        assert run_version(version).done == 10
    paused.refresh_from_db()
    assert (paused.state, paused.total) == ("finished", 0)


def test_a_late_reply_never_overwrites_the_verdict_of_whoever_took_over(project):
    add_answers(project, 1)
    with ModelServer(ACCURATE, delay=0.6) as server:

        def take_over(run):
            if server.requests:
                Verdict.objects.filter(status="pending").update(status="scored", value="missing", lease_holder="")

        run = run_version(crag_at(project, server, **PRICES), watch=take_over)
    assert (Verdict.objects.get().value, run.done, run.spent) == ("missing", 0, pytest.approx(0.2))


def test_a_slow_call_keeps_its_lease(project, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.6))
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0)
    add_answers(project, 1)
    with ModelServer(ACCURATE, delay=1.5) as server:
        run_version(crag_at(project, server))
    assert len(server.requests) == 1


def test_repeats_give_confidence_where_the_server_gives_none(project):
    add_answers(project, 1)
    with ModelServer([ACCURATE, INCORRECT, ACCURATE]) as server:
        version = crag_at(project, server, concurrency=1)
        run_version(version)
        assert version.verdicts.get().confidence is None
        run_version(version, repeats=4)
    assert [request.body["temperature"] for request in server.requests] == [0, 0.7, 0.7, 0.7]
    assert version.verdicts.get(repeat=0).confidence == 0.75


def test_a_changed_address_pauses_the_run_and_never_gets_the_key(project, answers, administrator):
    with ModelServer(ACCURATE, delay=0.05) as server, ModelServer(ACCURATE) as other:
        version = crag_at(project, server, concurrency=1)
        move = once_done(2, lambda run: save_endpoint(run.endpoint, administrator, base_url=other.url))
        run = run_version(version, watch=move)
        assert run.state == "paused" and not other.requests
        control.resume(run)
        assert drive(run).done == 10
    assert other.requests and not any("authorization" in request.headers for request in other.requests)


@pytest.mark.parametrize("evaluator", ["rubric", "citations", "semantic-similarity", "answer-correctness", "bleu"])
def test_other_kinds_of_evaluator_run(project, evaluator):
    add_answer(project, "q", "The sky is blue [1].", contexts=["The sky is blue."])
    with ModelServer(lambda request: fill(request.schema)) as server:
        settings = {"embedding_model": "e"} if evaluator == "answer-correctness" else {}
        version = save_judge(project, evaluator, endpoint=endpoint_of(server), model="m", settings=settings)
        run_version(version)
    assert statuses(version) == {"scored": 1}


def test_a_local_judge_works_in_batches(project, django_assert_max_num_queries):
    add_answers(project, 150)
    version = save_judge(project, "token-f1")
    with django_assert_max_num_queries(90):
        assert run_version(version).done == 150


def test_a_run_whose_key_left_with_its_command_is_paused_by_the_sweep(project, answers):
    with ModelServer() as server:
        run = control.start_run(crag_at(project, server), borrows_key=True)
        assert drive(run).done == 0
    Run.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    sweep_runs()
    assert Run.objects.get().state == "paused" and not server.requests


@pytest.mark.django_db(transaction=True)
def test_two_runs_and_their_drivers_share_an_endpoints_limit(project, answers):
    def work(run):
        drive(Run.objects.get(pk=run.pk))
        connection.close()

    with ModelServer(ACCURATE, delay=0.15) as server:
        first = crag_at(project, server, concurrency=4)
        second = save_judge(project, "crag", name="second", endpoint=first.endpoint, model="n")
        runs = [control.start_run(version) for version in (first, second)]
        threads = [threading.Thread(target=work, args=[run]) for run in runs * 2]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    models = [request.body["model"] for request in server.requests]
    assert (len(models), statuses(first), statuses(second)) == (20, {"scored": 10}, {"scored": 10})
    assert server.most_at_once <= 4 and sum(one != other for one, other in pairwise(models)) > 1


@pytest.mark.django_db(transaction=True)
def test_workers_take_up_runs_from_before_and_after_they_started(project, answers):
    control.start_run(save_judge(project, "contains"))
    with workers():
        control.start_run(save_judge(project, "token-f1"))
        wait_until(lambda: not Run.objects.open().exists())
    assert Verdict.objects.filter(status="scored").count() == 20
