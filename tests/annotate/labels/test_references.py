import pytest

from annotate.labels import references
from annotate.labels.adjudication import settle
from annotate.labels.criteria import find_criterion
from annotate.labels.labelling import flag_reference
from annotate.models import Flag, ReferenceEdit
from annotate.projects.lifecycle import create_project
from kappadesk.errors import ConflictError, InputError, NotFoundError
from tests.factories import add_answer, add_label, annotator_of


@pytest.fixture
def answer(project):
    return add_answer(project, "q", "Canberra", references=["Sydney"])


def in_doubt(project):
    return set(references.labels_in_doubt(find_criterion(project)).values_list("answer_id", flat=True))


def test_a_correction_keeps_the_old_wording(reviewer, answer):
    references.correct(reviewer, answer.question, [" Canberra,\r\nACT ", "", "Canberra", "Canberra"], note="since 1913")

    answer.question.refresh_from_db()
    assert answer.question.references == ["Canberra,\nACT", "Canberra"]
    edit = ReferenceEdit.objects.get()
    assert (edit.before, edit.after, edit.note) == (["Sydney"], ["Canberra,\nACT", "Canberra"], "since 1913")


def test_it_resolves_the_flags_of_that_question_only(project, reviewer, teammate, answer):
    sibling, unrelated = add_answer(project, "q", "Perth"), add_answer(project, "other", "Oslo")
    for each in (sibling, unrelated):
        flag_reference(annotator_of(project, teammate), each.pk)
    references.correct(reviewer, answer.question, ["Canberra"])
    assert dict(Flag.objects.values_list("answer", "resolved")) == {sibling.pk: True, unrelated.pk: False}


def test_no_change_and_a_change_made_meanwhile_are_refused(owner, reviewer, answer):
    with pytest.raises(InputError, match="nothing was changed"):
        references.correct(reviewer, answer.question, ["Sydney\r\n"])
    references.correct(owner, answer.question, ["Canberra"], replaces=0)
    with pytest.raises(ConflictError, match="just corrected"):
        references.correct(reviewer, answer.question, ["Perth"], replaces=0)
    assert ReferenceEdit.objects.count() == 1


def test_labels_given_before_a_correction_wait_until_they_are_confirmed(project, reviewer, answer):
    grade = find_criterion(project)
    settled, later = add_answer(project, "q", "Perth"), add_answer(project, "q", "Hobart")
    for each in (answer, settled, add_answer(project, "other", "Oslo")):
        add_label(each, "a1", "incorrect")
    settle(reviewer, grade, settled.pk, "incorrect", blind=True)
    assert in_doubt(project) == set()

    references.correct(reviewer, answer.question, ["Canberra"])
    add_label(later, "a1", "incorrect")
    assert in_doubt(project) == {answer.pk, settled.pk}

    settle(reviewer, grade, settled.pk, "incorrect", blind=True)
    assert in_doubt(project) == {answer.pk}

    references.correct(reviewer, answer.question, ["Canberra, ACT"])
    assert in_doubt(project) == {answer.pk, settled.pk, later.pk}


def test_a_flag_is_resolved_and_reopened_in_its_own_project_only(project, reviewer, teammate, answer):
    flag = flag_reference(annotator_of(project, teammate), answer.pk)
    with pytest.raises(NotFoundError):
        references.set_resolved(reviewer, create_project("Other"), flag.pk)
    references.set_resolved(reviewer, project, flag.pk)
    assert Flag.objects.get().resolved
    references.set_resolved(reviewer, project, flag.pk, False)
    assert not Flag.objects.get().resolved
