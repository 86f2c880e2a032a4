import pytest

from kappadesk.evaluators.base import Setup
from kappadesk.evaluators.registry import evaluate
from kappadesk.llm.client import Client
from kappadesk.llm.model import RecordingModel
from kappadesk.rubrics.scale import GRADE
from tests.model_server import ModelServer, Response, letter_counts


@pytest.fixture(scope="package")
def endpoint():
    with ModelServer() as server, Client(server.url, "", "judge-model", timeout=30) as client:
        yield server, client


@pytest.fixture
def server(endpoint):
    endpoint[0].requests.clear()
    return endpoint[0]


@pytest.fixture
def judge(server, endpoint):
    """Judges a case through the real client. The model must be asked exactly once for each of the replies."""

    def run(
        name, case, *replies, scale=GRADE, vectors=None, store=None, prompt="", guidelines="", examples=(), **given
    ):
        waiting = list(replies)
        server.script = lambda request: waiting.pop(0) if waiting else Response("One call too many", 500)
        server.embeddings = vectors.get if vectors else letter_counts
        model = RecordingModel(endpoint[1], endpoint[1], store=store)
        judgement = evaluate(name, case, Setup(scale, guidelines, prompt, examples, given), model)
        assert not waiting
        return judgement

    return run
