"""Runs against the habits of particular servers, in the wording that those servers use."""

import json

import pytest

from judges.models import Verdict
from judges.runs import leases
from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from kappadesk.llm.client import Client
from kappadesk.llm.errors import TransientError
from kappadesk.llm.model import RecordingModel
from tests.factories import add_answer, add_answers
from tests.judges.runs.builders import ACCURATE, PRICES, crag_at, endpoint_of, statuses
from tests.llm.grading import grade
from tests.model_server import ModelServer, Response, chat, error

QUOTA = "You exceeded your current quota, please check your plan and billing details."
MODERATED = {"code": 403, "message": "m requires moderation.", "metadata": {"reasons": ["violence"]}}
TOO_LARGE = (
    "Request too large for m in organization org-1 on tokens per min (TPM): Limit 30000, Requested 45000. "
    "The input or output tokens must be reduced in order to run successfully."
)
CONTEXT = "This model's maximum context length is 4096 tokens"
VLLM = [
    CONTEXT + ". However, you requested {total} tokens ({prompt} in the messages, {limit} in the completion).",
    "'max_tokens' or 'max_completion_tokens' is too large: {limit}. "
    + CONTEXT
    + " and your request has {prompt} input tokens.",
    CONTEXT + ". However, you requested {limit} output tokens and your prompt contains at least {least} input tokens.",
]


def gemini(quota, delay):
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    return Response([{"error": {"code": 429, "message": QUOTA, "details": details}}], 429)


def judge(project, script, count=3, **endpoint):
    add_answers(project, count)
    with ModelServer(script) as server:
        version = crag_at(project, server, **{"concurrency": 1, **endpoint})
        return run_version(version), statuses(version), server.requests


@pytest.mark.parametrize(
    ("usage", "written"),
    [
        ({"completion_tokens": 20, "total_tokens": 600}, 500),
        ({"total_tokens": 600}, 500),
        ({"completion_tokens": 500, "total_tokens": 0}, 500),
    ],
)
def test_reasoning_that_only_the_total_counts_is_paid_for_under_the_cap(project, usage, written):
    reply = chat(ACCURATE, usage={"prompt_tokens": 100, **usage})
    run, found, _ = judge(project, reply, 5, **PRICES, spending_cap=6)
    assert (run.cause, found["scored"], run.spent) == (leases.ENDPOINT_CAP, 2, pytest.approx(2 * (0.1 + 2.5)))
    assert set(Verdict.objects.filter(status="scored").values_list("output_tokens", flat=True)) == {written}


@pytest.mark.parametrize(
    ("read", "status"),
    [(4096, "failed"), (4095, "failed"), (2050, "failed"), (1026, "failed"), (4094, "scored"), (1023, "scored")],
)
def test_a_prompt_that_ollama_cut_fails(project, read, status):
    assert judge(project, chat(ACCURATE, tokens=(read, 20), system_fingerprint="fp_ollama"), 1)[1] == {status: 1}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Response({"error": MODERATED}, 403), "content filter"),
        (Response({"error": MODERATED}), "content filter"),
        (error(400, "Input data may contain inappropriate content.", code="data_inspection_failed"), "content filter"),
        (error(429, TOO_LARGE, code="rate_limit_exceeded"), "too long"),
    ],
)
def test_a_rejection_of_one_input_fails_that_verdict_alone(project, reply, reason):
    run, found, requests = judge(project, [reply, ACCURATE])
    assert (run.state, found, len(requests)) == ("finished", {"failed": 1, "scored": 2}, 3)
    assert reason in Verdict.objects.get(status="failed").reason


@pytest.mark.parametrize(
    "reply",
    [
        gemini("GenerateRequestsPerMinutePerProjectPerModel", "0.05s"),
        error(429, f"{QUOTA} See: https://help.aliyun.com/zh/error-code#token-limit", code="insufficient_quota"),
        error(429, "Too many tokens, please wait before trying again."),
        Response("\n\n\n"),
        Response(""),
    ],
)
def test_a_limit_worded_as_a_quota_and_an_empty_reply_are_tried_again(project, reply):
    run, found, requests = judge(project, [reply, ACCURATE])
    assert (run.state, found, len(requests)) == ("finished", {"scored": 3}, 4)


def test_the_wait_is_as_long_as_gemini_says():
    reply = gemini("GenerateRequestsPerMinutePerProjectPerModel", "37s")
    with ModelServer(reply) as server, Client(server.url, "", "m") as client, pytest.raises(TransientError) as raised:
        grade(client)
    assert (raised.value.retry_after, raised.value.rate_limited) == (37, True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (gemini("GenerateRequestsPerDayPerProjectPerModel", "37s"), "quota or credit"),
        (Response([{"error": {"code": 400, "message": "API key not valid."}}], 400), "refused the API key"),
    ],
)
def test_a_daily_quota_or_a_wrong_key_in_a_list_pauses_the_run(project, reply, cause):
    run, _, requests = judge(project, reply)
    assert (run.state, len(requests)) == ("paused", 1) and cause in run.cause


def test_blank_lines_before_a_reply_do_no_harm(project):
    assert judge(project, Response("\n" * 50 + json.dumps(chat(ACCURATE).body)))[1] == {"scored": 3}


def test_a_batch_of_embeddings_is_halved_until_it_is_taken():
    def ten_at_most(request):
        if len(request.body["input"]) > 10:
            return error(400, "Value error, batch size is invalid, it should not be larger than 10.: input.contents")
        return None

    texts = ["a" * length for length in range(1, 41)]
    server = ModelServer(screen=ten_at_most, embeddings=lambda text: [len(text)])
    with server, Client(server.url, "", "e") as client:
        assert RecordingModel(embedder=client).embed(texts) == [[length] for length in range(1, 41)]
        RecordingModel(embedder=client).embed(texts[:16])
    assert [len(request.body["input"]) for request in server.requests] == [32, 16, 8, 8, 8, 8, 8, 8, 8]


@pytest.mark.parametrize("wording", VLLM)
@pytest.mark.parametrize(("prompt", "status"), [(3000, "scored"), (3900, "scored"), (4090, "failed")])
def test_a_token_limit_that_overflows_the_context_is_lowered(project, wording, prompt, status):
    def vllm(request):
        limit = request.body["max_tokens"]
        if prompt + limit > 4096:
            return error(400, wording.format(prompt=prompt, limit=limit, total=prompt + limit, least=4097 - limit))
        return ACCURATE

    # The first answer needs a long reply, which raises the limit for those after it.
    run, _, requests = judge(project, [chat("<think>", finish_reason="length"), ACCURATE, vllm], 2)
    assert [request.body["max_tokens"] for request in requests[:3]] == [1024, 4096, 4096]
    last = Verdict.objects.order_by("pk").last()
    assert (run.state, last.status, "too long" in last.reason) == ("finished", status, status == "failed")


def test_a_server_that_rejects_everything_pauses_the_run(project):
    run, found, requests = judge(project, error(400, "Region not served"), 40, concurrency=8)
    assert (run.state, found) == ("paused", {"pending": 40}) and len(requests) <= 16
    assert run.cause == "The endpoint rejects even the plainest request (HTTP 400: Region not served)."


def test_a_server_that_begins_to_reject_everything_pauses_the_run(project):
    run, found, _ = judge(project, [ACCURATE, error(400, "Region not served")], 40)
    assert (run.state, found) == ("paused", {"scored": 1, "failed": 2, "pending": 37})


def test_a_server_that_rejects_every_embedding_pauses_the_run(project):
    add_answers(project, 5)
    with ModelServer(embeddings=error(400, "Region not served")) as server:
        run = run_version(save_judge(project, "semantic-similarity", endpoint=endpoint_of(server), model="e"))
    assert (run.state, run.failed) == ("paused", 0) and "Region not served" in run.cause


def test_answers_that_are_rejected_without_a_cause_never_hold_the_run_up(project):
    for number in range(5):
        add_answer(project, f"odd{number}", f"Odd text {number}")
    run, found, _ = judge(project, lambda request: error(400) if "Odd text" in request.prompt else ACCURATE)
    assert (run.state, found) == ("finished", {"failed": 5, "scored": 3})


@pytest.mark.parametrize(("size", "reason"), [(2 * 10**6, "a million characters"), (2 * 10**7, "16 MB")])
def test_a_huge_reply_fails_and_is_not_stored(project, size, reason):
    judge(project, {"reason": "a" * size, "verdict": "accurate"}, 1)
    verdict = Verdict.objects.get()
    assert verdict.status == "failed" and reason in verdict.reason and len(verdict.raw) <= 2000


def test_a_verdict_names_the_model_that_was_asked_for_if_the_server_names_none(project):
    judge(project, chat(ACCURATE, model=None), 1)
    assert Verdict.objects.get().reported_model == "m"
