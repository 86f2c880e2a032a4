import pytest

from kappadesk.evaluators.base import Case, Setup
from kappadesk.evaluators.registry import evaluate
from kappadesk.llm import local
from kappadesk.llm.errors import FatalError
from kappadesk.llm.model import RecordingModel
from kappadesk.rubrics.scale import GRADE

pytestmark = [
    pytest.mark.local_models,
    pytest.mark.skipif(not local.is_installed(), reason="the local extra is not installed"),
]

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
SMALL_ENCODER = {"encoder": SMALL, "layer": 5}


def measure(name, answer, *references, **settings):
    return evaluate(name, Case("Q", answer, references), Setup(GRADE, settings=settings), RecordingModel())


def test_bertscore_matches_bert_score():
    bert_score = pytest.importorskip("bert_score")
    answers = ["The tower is 330 metres tall.", "Paris", "No, it was never built!", "北京是中国的首都。"]
    references = ["Its height is 330 m.", "The capital is Paris, France.", "It opened in 1889.", "中国的首都是北京。"]
    theirs = bert_score.score(answers, references, model_type=SMALL, num_layers=5, batch_size=1)
    for answer, reference, *expected in zip(answers, references, *(each.tolist() for each in theirs), strict=True):
        ours = measure("bertscore", answer, reference, **SMALL_ENCODER)
        assert [*ours.detail["metrics"].values(), ours.score] == pytest.approx(expected, abs=1e-4)


def test_bertscore_of_an_identical_text_is_one_and_of_an_empty_one_zero():
    assert measure("bertscore", "北京是首都。", "Other", "北京是首都。", **SMALL_ENCODER).score == pytest.approx(
        1, abs=1e-5
    )
    assert measure("bertscore", " ", "北京是首都。", **SMALL_ENCODER).score == 0


def test_a_text_longer_than_the_model_is_read_to_its_end():
    _, is_word = local.token_vectors(SMALL, 5, "word " * 600)
    assert (is_word.sum(), len(is_word)) == (600, 604)


def test_a_layer_that_the_model_lacks_stops_the_run():
    with pytest.raises(FatalError, match="no layer 9: it has 6"):
        measure("bertscore", "a", "b", encoder=SMALL)


def test_a_folder_without_a_model_stops_the_run(tmp_path):
    with pytest.raises(FatalError, match="could not be loaded"):
        measure("bertscore", "a", "b", encoder=str(tmp_path))


def test_the_default_embeddings_put_a_translation_near_and_another_topic_far():
    answer = "北京是中国的首都。"
    assert measure("semantic-similarity", answer, answer).score == 1
    assert measure("semantic-similarity", answer, "Beijing is the capital of China.").score > 0.8
    assert measure("semantic-similarity", answer, "我的猫喜欢吃鱼。").score < 0.3
