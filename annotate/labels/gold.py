"""Answers whose label is known. Gold ones check people unseen; practice ones come first and give feedback."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Subquery
from django.utils.translation import gettext as _

from annotate.labels.criteria import checked_value
from annotate.models import Answer, ConsensusLabel, Criterion, Gold, Label
from annotate.queues import planning
from annotate.queues.annotator import AnnotatorContext
from annotate.queues.votes import label_rows
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.rubrics.consensus import gather
from kappadesk.text.storable import storable

MOST_PICKED = 200
_CANDIDATES = 2000


class Feedback(NamedTuple):
    criterion: Criterion
    given: str
    expected: str
    explanation: str


class _Agreed(NamedTuple):
    answer_id: int
    question_id: int
    value: str


def set_gold(
    answer: Answer, criterion: Criterion, value: str, *, explanation: str = "", practice: bool = False
) -> Gold:
    """Makes or changes the known label. An answer is gold or practice on all of its criteria at once."""
    _check_criterion(criterion)
    if answer.project_id != criterion.project_id:
        raise NotFoundError(_("The project has no answer %(id)s.") % {"id": answer.pk})
    known = {"value": checked_value(criterion, value), "explanation": storable(explanation).strip()}
    # Those who practise on it can never label it blind, so unlabelled it would hold up the sample for ever.
    if practice and not ConsensusLabel.objects.filter(answer=answer, criterion=criterion).exists():
        raise ConflictError(_("A practice answer must already have a label, since practice labels do not count."))
    was_practice = Gold.objects.filter(answer=answer, practice=True).exists()
    with transaction.atomic():
        gold, _created = Gold.objects.update_or_create(
            answer=answer, criterion=criterion, defaults={**known, "practice": practice, "batch": None}
        )
        Gold.objects.filter(answer=answer).update(practice=practice)
        planning.sync(criterion.project)
    if practice or was_practice:  # only these change how many labels the queues want
        planning.recount(criterion.project)
    return gold


def remove_gold(answer: Answer, criterion: Criterion) -> None:
    """The labels that people gave it stay."""
    was_practice = Gold.objects.filter(answer=answer, practice=True).exists()
    with transaction.atomic():
        Gold.objects.filter(answer=answer, criterion=criterion).delete()
        planning.sync(criterion.project)
    if was_practice:
        planning.recount(criterion.project)


def pick_agreed(criterion: Criterion, count: int, *, practice: bool = False) -> int:
    """Makes known answers of up to `count` on which two or more people all agree, and returns how many it found.

    The values alternate, so that nobody passes by always giving the commonest one. No question comes twice.
    """
    _check_criterion(criterion)
    if not 1 <= count <= MOST_PICKED:
        raise InputError(_("Pick from 1 to %(most)s answers.") % {"most": MOST_PICKED})
    by_value: dict[str, list[_Agreed]] = defaultdict(list)
    for agreed in _agreed(criterion):
        by_value[agreed.value].append(agreed)
    by_question: dict[int, _Agreed] = {}
    for agreed in filter(None, chain.from_iterable(zip_longest(*by_value.values()))):
        by_question.setdefault(agreed.question_id, agreed)
    picked = [
        Gold(answer_id=agreed.answer_id, criterion=criterion, value=agreed.value, practice=practice)
        for agreed in islice(by_question.values(), count)
    ]
    if not picked:
        raise InputError(_("There is no further answer that two or more people have labelled alike."))
    with transaction.atomic():
        Gold.objects.bulk_create(picked, ignore_conflicts=True)
        planning.sync(criterion.project)
    if practice:
        planning.recount(criterion.project)
    return len(picked)


def practice_feedback(annotator: AnnotatorContext, answer_id: int) -> list[Feedback]:
    """Empty unless the person has practised on this answer."""
    mine = Label.objects.filter(answer_id=answer_id, rater=annotator.rater, source=Label.Source.PRACTICE)
    given = dict(mine.order_by("id").values_list("criterion_id", "value"))
    golds = Gold.objects.filter(answer_id=answer_id, criterion_id__in=given, practice=True)
    return [
        Feedback(gold.criterion, given[gold.criterion_id], gold.value, gold.explanation)
        for gold in golds.select_related("criterion").order_by("criterion_id")
    ]


def _check_criterion(criterion: Criterion) -> None:
    if criterion.unit != "answer" or criterion.retired:
        message = _("A known answer needs a criterion that is asked about the whole answer, and “%(name)s” is not.")
        raise InputError(message % {"name": criterion.name})


def _agreed(criterion: Criterion) -> Iterator[_Agreed]:
    # Adding 0 keeps SQLite from the criterion's index, which would have it read every label for each answer.
    labels = Label.objects.alias(on=F("criterion") + 0).filter(answer=OuterRef("answer"), on=criterion.pk, blind=True)
    raters = labels.values("answer").annotate(count=Count("rater", distinct=True)).values("count")
    undisputed = criterion.standings.annotate(raters=Subquery(raters)).filter(
        ~Exists(Gold.objects.filter(answer=OuterRef("answer"))), disputed=False, raters__gte=2
    )
    questions = dict(undisputed.order_by("position").values_list("answer_id", "answer__question_id")[:_CANDIDATES])
    votes = gather(label_rows(criterion.labels.filter(answer_id__in=list(questions))))
    for answer_id, question_id in questions.items():
        said = votes.get((answer_id, criterion.pk, ""))
        if said and len(said.ratings) >= 2 and len(values := {*said.ratings.values(), *said.after_review}) == 1:
            yield _Agreed(answer_id, question_id, values.pop())
