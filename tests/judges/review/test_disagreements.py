import pytest

from annotate.labels.adjudication import settle
from annotate.labels.criteria import find_criterion
from annotate.models import Answer
from judges.review.disagreements import disagreements
from kappadesk.errors import InputError
from tests.factories import add_answer, add_judge, add_label
from tests.judges.review.builders import cited_answer, dispute, labelled


def keys(judge, **choice):
    return [Answer.objects.get(pk=each.answer_id).question.key for each in disagreements(judge.current, **choice)]


@pytest.fixture
def judge(project):
    def says(value, confidence=None):
        return {"value": value, "confidence": confidence}

    verdicts = {
        labelled(project, "unsure", "incorrect"): says("accurate", 0.6),
        labelled(project, "sure", "incorrect", sealed=True): says("accurate", 0.99),
        labelled(project, "silent", "perfect"): says("missing"),
        labelled(project, "agreed", "acceptable"): says("accurate", 1),
        labelled(project, "failed", "perfect"): None,
        labelled(project, "stale", "perfect"): {"status": "stale", "value": "incorrect"},
        dispute(add_answer(project, "tied", "x", sealed=False)): says("accurate", 1),
        dispute(add_answer(project, "same-class", "x"), "perfect", "acceptable"): says("perfect", 1),
        add_answer(project, "unlabelled", "x"): says("incorrect", 1),
    }
    return add_judge(project, "model", verdicts)


def test_the_most_confident_error_comes_first_and_a_tie_last(judge):
    assert keys(judge) == ["sure", "unsure", "silent", "tied"]


def test_a_cell_of_the_matrix_can_be_chosen(judge):
    assert keys(judge, human="incorrect", verdict="accurate") == ["sure", "unsure", "tied"]
    assert set(keys(judge, human="accurate", verdict="accurate")) == {"agreed", "same-class", "tied"}
    assert keys(judge, verdict="missing") == ["silent"]
    assert keys(judge, human="accurate", verdict="failed") == ["failed"]
    with pytest.raises(InputError, match="“splendid” is not a value"):
        keys(judge, human="splendid")


def test_a_half_can_be_chosen(judge):
    assert keys(judge, half="open") == ["unsure", "silent", "tied"]
    assert keys(judge, half="sealed") == ["sure"]


def test_only_a_blind_settlement_takes_an_answer_off_the_list(project, reviewer, judge):
    for key, blind in (("sure", False), ("tied", True)):
        settle(reviewer, judge.criterion, project.answers.get(question__key=key).pk, "perfect", blind=blind)
    assert keys(judge) == ["sure", "unsure", "silent"]


def test_numbers_are_listed_by_their_gap_to_the_label(project):
    # From 0 to 1: incorrect 0, missing 0.5, perfect 1, and a tie of the two ends 0.5.
    scores = {
        labelled(project, "near", "perfect"): 0.8,
        labelled(project, "middle", "missing"): 0.1,
        labelled(project, "far", "incorrect"): 0.9,
        dispute(add_answer(project, "tied", "x")): 1.0,
    }
    judge = add_judge(project, "overlap", scores)
    assert keys(judge) == ["far", "tied", "middle"]
    assert [each.gap for each in disagreements(judge.current)] == pytest.approx([0.9, 0.5, 0.4])


def test_parts_are_compared_one_by_one(project):
    answer = cited_answer(project)
    for part, value in (("1", "supported"), ("2", "unsupported")):
        add_label(answer, "a1", value, criterion="citations", part=part)
    add_label(answer, "a1", "full", criterion="citation-support", part="1:1")
    parts = {"citations": {"1": "supported", "2": "supported"}, "citation-support": {"1:1": "none"}}
    judge = add_judge(project, "cites", {answer: {"score": 1, "detail": {"parts": parts}}}, criterion="citations")

    [found] = disagreements(judge.current)
    assert (found.parts, found.gap) == (("2",), 0.5)
    assert disagreements(judge.current, human="supported", verdict="unsupported") == []
    [found] = disagreements(judge.current, criterion=find_criterion(project, "citation-support"))
    assert found.parts == ("1:1",)
