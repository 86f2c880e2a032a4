import pytest

from kappadesk.errors import InputError, JudgingError
from kappadesk.evaluators.base import Setup
from kappadesk.evaluators.registry import EVALUATORS, evaluate
from kappadesk.llm import local
from kappadesk.llm.connection import check_connection
from kappadesk.llm.embedders import open_embedder, with_embedding_model
from kappadesk.llm.errors import FatalError, TransientError
from kappadesk.llm.model import RecordingModel
from kappadesk.rubrics.scale import GRADE
from tests.llm.grading import ACCURATE, CASE
from tests.model_server import Response, chat, error

QUESTION = [{"role": "user", "content": "Capital of France?"}]


def test_a_failed_verdict_keeps_its_cost_and_raw_replies(connect):
    replies = [chat("Hmm", finish_reason="length", tokens=(200, 1024)), chat("No idea", tokens=(200, 3))]
    model = RecordingModel(connect(replies)[1])
    assert evaluate("crag", CASE, Setup(GRADE), model).status == "failed"
    usage = model.usage()
    assert (usage["prompt_tokens"], usage["completion_tokens"]) == (400, 1027)
    assert (usage["model"], usage["mode"]) == ("scripted", "json_schema")
    assert [call["reply"] for call in usage["calls"]] == ["Hmm", "No idea"]


def test_tokens_are_estimated_where_the_server_counts_none(connect):
    server, client = connect(chat(ACCURATE, tokens=None))
    model = RecordingModel(client)
    evaluate("crag", CASE, Setup(GRADE), model)
    assert model.calls[0].tokens_estimated
    assert model.calls[0].prompt_tokens == pytest.approx(len(server.requests[0].prompt) / 4, abs=1)


def test_steps_that_were_answered_are_not_paid_for_again_and_every_request_is_announced(connect):
    server, client = connect([None, error(500), None])
    announced = []
    model = RecordingModel(client, before_request=lambda: announced.append(len(server.requests)))
    with pytest.raises(TransientError):
        evaluate("faithfulness", CASE, Setup(GRADE), model)
    assert evaluate("faithfulness", CASE, Setup(GRADE), model).score == 1
    assert (announced, len(model.calls)) == ([0, 1, 2], 2)


def test_a_judge_that_needs_a_chat_model_says_so():
    with pytest.raises(FatalError, match="needs a chat model"):
        evaluate("crag", CASE, Setup(GRADE), RecordingModel())


def test_a_system_s_answer_comes_whole(connect):
    server, client = connect("<think>Easy.</think>\nParis")
    assert RecordingModel(client).complete(QUESTION) == "<think>Easy.</think>\nParis"
    assert "response_format" not in server.requests[0].body


def test_a_system_s_answer_may_stop_only_at_a_limit_that_was_asked_for(connect):
    model = RecordingModel(connect(chat("It is", finish_reason="length"))[1])
    assert model.complete(QUESTION, max_tokens=2) == "It is"
    with pytest.raises(JudgingError, match="cut off"):
        model.complete(QUESTION)


def test_embeddings_are_fetched_as_floats_in_batches(connect):
    server, client = connect(embeddings=lambda text: [float(text), 1])
    assert RecordingModel(embedder=client).embed([str(n) for n in range(40)]) == [[n, 1] for n in range(40)]
    assert [(len(r.body["input"]), r.body["encoding_format"]) for r in server.requests] == [(32, "float"), (8, "float")]


@pytest.mark.parametrize("vectors", [[], [[1.0]], [[1.0], [1.0, 2.0]], ["AAAA", "AAAA"], [[1.0], [float("nan")]]])
def test_broken_embeddings_are_a_failure(connect, vectors):
    _, client = connect(embeddings=Response({"data": [{"embedding": vector} for vector in vectors]}))
    with pytest.raises(JudgingError, match="one embedding for each text"):
        RecordingModel(embedder=client).embed(["a", "b"])


@pytest.mark.parametrize(
    "reply",
    [
        error(501, "This server does not support embeddings"),
        error(403, "You are not allowed to generate embeddings from this model"),
        error(400, "The model does not support Embeddings API"),
    ],
)
def test_a_model_that_cannot_embed_stops_the_run_and_names_the_setting(connect, reply):
    with pytest.raises(FatalError, match="embedding_model"):
        RecordingModel(embedder=connect(embeddings=reply)[1]).embed(["a"])


@pytest.mark.parametrize(
    ("judge", "given", "model", "installed", "expected"),
    [
        ("semantic-similarity", {}, "m", True, {"embedding_model": "m"}),
        ("semantic-similarity", {}, "", True, {"local_model": local.DEFAULT_EMBEDDING_MODEL}),
        ("answer-relevancy", {}, "m", True, {"local_model": local.DEFAULT_EMBEDDING_MODEL}),
        ("answer-relevancy", {}, "m", False, {"embedding_model": "m"}),
        ("answer-relevancy", {"embedding_model": "e"}, "m", True, {"embedding_model": "e"}),
        ("crag", {}, "m", False, {}),
    ],
)
def test_a_version_names_its_source_of_embeddings(monkeypatch, judge, given, model, installed, expected):
    monkeypatch.setattr(local, "is_installed", lambda: installed)
    assert with_embedding_model(EVALUATORS[judge], given, model) == expected


@pytest.mark.parametrize("judge", ["bertscore", "semantic-similarity"])
def test_a_missing_extra_is_named_before_a_run(monkeypatch, judge):
    monkeypatch.setattr(local, "is_installed", lambda: False)
    with pytest.raises(InputError, match="pip install torch transformers"):
        with_embedding_model(EVALUATORS[judge], {}, "")


def test_an_endpoint_s_embedding_model_needs_an_endpoint():
    with pytest.raises(FatalError, match="needs an endpoint"):
        open_embedder({"embedding_model": "e"})


def test_a_connection_check_says_what_works(connect):
    server, _ = connect(
        lambda request: error(400, "json_schema is unavailable") if request.schema else {"verdict": "yes"}
    )
    found = check_connection(server.url, "", "m", embedding_model="e")
    assert (found.ok, found.capabilities.mode, found.confidence, found.dimensions) == (True, "json_object", False, 32)


def test_a_connection_check_reports_each_problem(connect):
    server, _ = connect(error(401), embeddings=error(500))
    found = check_connection(server.url, "", "m", embedding_model="e")
    assert not found.ok
    assert "refused the API key" in found.chat_problem
    assert "server error" in found.embeddings_problem


def test_embeddings_are_not_paid_again_when_a_later_step_is_tried_again(connect):
    server, client = connect()
    model = RecordingModel(embedder=client)
    assert model.embed(["ice", "steam"]) == model.embed(["ice", "steam"]) and len(server.requests) == 1
