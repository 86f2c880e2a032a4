from django.utils import timezone

from annotate.models import Slot
from annotate.queues.reservations import give_back, next_slot, renew, token_for
from tests.factories import add_answers, annotator_of


def test_leaving_frees_an_answer_unless_a_newer_page_has_it(project, teammate, owner):
    [answer] = add_answers(project, 1)
    old = token_for(next_slot(annotator_of(project, teammate)))
    new = token_for(next_slot(annotator_of(project, teammate)))
    give_back(annotator_of(project, teammate), {answer.pk: old})
    assert next_slot(annotator_of(project, owner)) is None
    give_back(annotator_of(project, teammate), {answer.pk: new})
    assert next_slot(annotator_of(project, owner)).answer == answer


def test_renewing_keeps_what_nobody_else_has_taken(project, teammate, owner):
    first, second = add_answers(project, 2)
    next_slot(annotator_of(project, teammate))
    next_slot(annotator_of(project, teammate), besides=[first.pk])
    Slot.objects.update(expires=timezone.now())
    assert next_slot(annotator_of(project, owner)).answer == first
    assert list(renew(annotator_of(project, teammate), [first.pk, second.pk])) == [second.pk]
    assert next_slot(annotator_of(project, owner), besides=[first.pk]) is None
