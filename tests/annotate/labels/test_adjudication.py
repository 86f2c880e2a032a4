import pytest

from annotate.labels.adjudication import settle
from annotate.labels.criteria import find_criterion
from annotate.models import AuditEntry, ConsensusLabel, Label
from annotate.projects.lifecycle import create_project
from annotate.queues.votes import counted_votes
from kappadesk.errors import ConflictError, InputError, NotFoundError
from tests.factories import add_answer
from tests.judges.review.builders import cited_answer, dispute


@pytest.fixture
def grade(project):
    return find_criterion(project)


@pytest.fixture
def answer(project):
    return dispute(add_answer(project, "q", "Paris"))


def standing():
    return ConsensusLabel.objects.values_list("value", "final", "disputed", "settled").get()


def test_a_blind_settlement_is_the_reference_and_the_originals_stay(reviewer, grade, answer):
    settle(reviewer, grade, answer.pk, " Acceptable", blind=True, note="near enough")

    assert standing() == ("acceptable", "acceptable", False, True)
    votes = counted_votes(grade)[answer.pk][""]
    assert list(votes.ratings.values()) == ["perfect", "incorrect"]
    entry = AuditEntry.objects.get(action="adjudicated")
    assert entry.actor == "reviewer"
    assert entry.detail == {"answer": answer.pk, "criterion": "grade", "value": "acceptable", "blind": True}


def test_one_made_with_a_verdict_in_view_counts_only_after_review(reviewer, grade, answer):
    settle(reviewer, grade, answer.pk, "perfect", blind=False)
    assert standing() == ("", "perfect", False, True)


def test_a_change_after_seeing_a_verdict_leaves_the_blind_settlement(reviewer, grade, answer):
    settle(reviewer, grade, answer.pk, "perfect", blind=True)
    settle(reviewer, grade, answer.pk, "missing", blind=False)
    assert standing() == ("perfect", "missing", False, True)


def test_a_repeat_stores_nothing_and_a_change_is_appended(reviewer, grade, answer):
    for value in ("perfect", "perfect", "missing"):
        settle(reviewer, grade, answer.pk, value, blind=True, replaces=0)
    assert [label.value for label in Label.objects.filter(source="adjudication").order_by("id")] == [
        "perfect",
        "missing",
    ]
    assert AuditEntry.objects.filter(action="adjudicated").count() == 2


def test_nobody_overrules_a_settlement_that_they_have_not_seen(owner, reviewer, grade, answer):
    first = settle(owner, grade, answer.pk, "perfect", blind=True, replaces=0)
    with pytest.raises(ConflictError, match="settled this as “perfect”"):
        settle(reviewer, grade, answer.pk, "missing", blind=True, replaces=0)
    settle(reviewer, grade, answer.pk, "missing", blind=True, replaces=first.pk)
    assert standing()[0] == "missing"


def test_each_part_is_settled_by_itself(project, reviewer):
    answer = cited_answer(project)
    for part in "12":
        dispute(answer, "supported", "unsupported", criterion="citations", part=part)
    settle(reviewer, find_criterion(project, "citations"), answer.pk, "unsupported", blind=True, part="2")
    assert dict(ConsensusLabel.objects.values_list("part", "disputed")) == {"1": True, "2": False}


def test_what_cannot_be_settled_is_refused_with_the_reason(project, reviewer, grade, answer):
    elsewhere = dispute(add_answer(create_project("Other"), "q", "Paris"))
    with pytest.raises(InputError, match="“accurate” is not a value of grade"):
        settle(reviewer, grade, answer.pk, "accurate", blind=True)
    with pytest.raises(InputError, match="no part “3”"):
        settle(reviewer, grade, answer.pk, "perfect", blind=True, part="3")
    with pytest.raises(ConflictError, match="Nobody has labelled"):
        settle(reviewer, grade, add_answer(project, "new", "Rome").pk, "perfect", blind=True)
    with pytest.raises(NotFoundError):
        settle(reviewer, grade, elsewhere.pk, "perfect", blind=True)
    assert not Label.objects.filter(source="adjudication").exists()
