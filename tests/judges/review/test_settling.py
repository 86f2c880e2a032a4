import pytest

from annotate.labels.criteria import find_criterion
from annotate.labels.labelling import Choice, submit
from annotate.models import Rater
from annotate.projects.lifecycle import change_project
from annotate.queues.votes import counted_votes
from judges.models import SealedAccess, Verdict
from judges.review.settling import settle
from judges.versions.exposure import reveal_verdicts
from judges.versions.halves import half_to_show, start_tuning
from tests.factories import add_answer, add_answers, add_judge, add_label, annotator_of
from tests.judges.review.builders import dispute, labelled


def show(user, judge, *answers):
    for answer in answers:
        Verdict.objects.get_or_create(version=judge.current, answer=answer, status="scored", value="missing")
    reveal_verdicts(judge.project, user, judge.current.verdicts.all())


@pytest.fixture
def is_blind(project):
    return lambda user, answer, value="missing": settle(user, find_criterion(project), answer, value).blind


def test_a_verdict_ends_blindness_for_that_person_and_answer_only(project, owner, reviewer, is_blind):
    seen, seen_too, unseen = (dispute(add_answer(project, key, "x")) for key in "abc")
    judge = add_judge(project, "model")
    show(reviewer, judge, seen, seen_too)

    assert not is_blind(reviewer, seen)
    assert is_blind(reviewer, unseen)
    assert is_blind(owner, seen_too)
    assert Rater.objects.get(name="reviewer").saw_verdicts_at


def test_a_colleague_cannot_make_a_reviewed_label_blind(project, owner, reviewer, is_blind):
    answer = dispute(add_answer(project, "q", "x"))
    show(reviewer, add_judge(project, "model"), answer)
    assert not is_blind(reviewer, answer, "perfect")
    assert not is_blind(owner, answer, "perfect")
    assert not is_blind(owner, answer, "missing")


def test_a_dispute_that_a_managers_queue_stirred_up_is_not_settled_blind(project, reviewer, is_blind):
    stirred, genuine = labelled(project, "a", "perfect"), dispute(add_answer(project, "b", "x"))
    add_label(stirred, "rater-3", "incorrect", source="queue")
    add_label(genuine, "rater-3", "incorrect", source="queue")
    assert not is_blind(reviewer, stirred)
    assert is_blind(reviewer, genuine)


def test_a_sealed_labelled_answer_is_one_look_however_often_it_is_shown(project, owner, reviewer):
    sealed, opened = labelled(project, "a", "perfect", sealed=True), labelled(project, "b", "perfect")
    unlabelled, judge = add_answer(project, "c", "x", sealed=True), add_judge(project, "model")
    for user in (owner, reviewer):
        show(user, judge, sealed, opened, unlabelled)
    assert list(SealedAccess.objects.values_list("judge", "answer", "version")) == [(judge.pk, sealed.pk, None)]


def test_tuning_makes_the_open_half_the_default(project):
    plain, tuned = add_judge(project, "plain"), add_judge(project, "tuned", tuned=True)
    assert [half_to_show(plain), half_to_show(tuned), half_to_show(tuned, "sealed")] == ["both", "open", "sealed"]
    start_tuning(plain)
    assert half_to_show(plain) == "open"


def test_a_label_that_only_a_judge_disputes_cannot_be_overruled_blind_by_a_colleague(
    project, owner, reviewer, is_blind
):
    objected, unseen = labelled(project, "a", "perfect"), labelled(project, "b", "perfect")
    show(owner, add_judge(project, "model"), objected)
    assert not is_blind(reviewer, objected)
    assert is_blind(reviewer, unseen)


@pytest.mark.parametrize("page", ["review/", "review/list/", "answers/{}/", None])
def test_a_change_of_mind_after_reading_a_colleagues_label_is_not_blind(project, reviewer, client_of, page):
    answer = add_answer(project, "q", "x")
    add_label(answer, "reviewer", "perfect")
    add_label(answer, "rater-2", "incorrect")
    if page:
        client_of(reviewer).get("/p/trial/" + page.format(answer.pk))
    (change,) = submit(annotator_of(project, reviewer), answer.pk, [Choice("incorrect")])
    assert change.blind == (page is None)
    assert not Rater.objects.get(name="reviewer").saw_verdicts_at


def test_a_change_of_mind_after_settling_is_not_blind(project, reviewer, is_blind):
    answer = dispute(add_answer(project, "q", "x"))
    add_label(answer, "reviewer", "perfect")
    assert is_blind(reviewer, answer)
    (change,) = submit(annotator_of(project, reviewer), answer.pk, [Choice("missing")])
    assert not change.blind


@pytest.mark.parametrize(
    ("wanted", "blind", "in_the_end"), [(1, False, {"perfect": 1}), (2, True, {"incorrect": 1})], ids=["extra", "early"]
)
def test_settling_over_a_managers_label_counts_exactly_when_that_label_does(
    project, reviewer, is_blind, wanted, blind, in_the_end
):
    first, second = add_answers(project, 2)
    change_project(project, labels_wanted=wanted)
    for answer in (first, second):
        add_label(answer, "a1", "perfect")
    add_label(first, "a2", "incorrect", source="queue")

    assert is_blind(reviewer, first, "incorrect") == blind
    votes = counted_votes(find_criterion(project))[first.pk][""]
    assert (votes.consensus, votes.after_review) == ({"perfect": 1}, {"incorrect": 1})

    add_label(second, "a2", "perfect")  # the random queue's second ratings have now passed the first answer
    assert counted_votes(find_criterion(project))[first.pk][""].consensus == in_the_end
