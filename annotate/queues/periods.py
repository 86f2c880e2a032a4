"""Gives every period of traffic a sample, however little of the traffic it has.

The random order alone would label each period in proportion to its size. So the start of each period's own order gets
its slots beforehand, and a random queue serves those first.
"""

from collections import defaultdict
from datetime import date

from django.db import transaction

from annotate.models import Answer, Label, Project, Queue, Request, Slot, System
from annotate.queues.exclusion import IS_RATING
from kappadesk.report.periods import MOST_RELEASES, first_day
from kappadesk.stats.estimate import MIN_LABELS

ANSWERS_AT_ONCE = 900


def open_slots(project: Project) -> None:
    """Every step can be repeated. A slot that has become needless is dropped when somebody comes to it."""
    first = sorted({pk for system in project.systems.filter(retired=False) for pk in _first_answers(system, project)})
    for queue in project.queues.filter(kind=Queue.Kind.RANDOM) if first else ():
        for start in range(0, len(first), ANSWERS_AT_ONCE):
            _make_slots(project, queue, first[start : start + ANSWERS_AT_ONCE])


@transaction.atomic
def _make_slots(project: Project, queue: Queue, answer_ids: list[int]) -> None:
    labelled = Label.objects.filter(IS_RATING, answer__in=answer_ids, criterion__name__in=queue.criteria)
    waiting = Answer.objects.filter(pk__in=set(answer_ids) - set(labelled.values_list("answer", flat=True)))
    locked = waiting.select_for_update(no_key=True, of=["self"]).order_by("pk")  # as whoever reserves one does
    slots = [
        Slot(queue=queue, answer_id=pk, position=position, number=number + 1)
        for pk, position, draw in locked.values_list("pk", "position", "overlap_draw")
        for number in range(project.wanted_at(draw))
    ]
    Slot.objects.bulk_create(slots, ignore_conflicts=True)


def _first_answers(system: System, project: Project) -> set[int]:
    """Those to the first questions of each period: enough for a corrected score, unless a sample was imported."""
    fields = ("question", "question__rank", "answer", "sampled_in")
    requests = Request.objects.filter(submission__system=system).order_by("submission__question__rank")
    rows = requests.values_list("asked_at", *(f"submission__{name}" for name in fields))
    drawn: dict[date, set[int]] = defaultdict(set)
    starts: dict[date, dict[int, tuple[int, set[int]]]] = defaultdict(dict)  # each question's rank and answers
    for asked_at, question_id, rank, answer_id, sampled_in in rows.iterator(5000):
        start = starts[day := first_day(asked_at, project.period)]
        if sampled_in is not None:
            drawn[day].add(question_id)
        elif len(start) < MIN_LABELS or rank == start[next(reversed(start))][0]:  # a conversation's turns share a rank
            start.setdefault(question_id, (rank, set()))[1].add(answer_id)
    thin = [day for day in sorted(starts)[-MOST_RELEASES:] if len(drawn[day]) < MIN_LABELS and len(starts) > 1]
    return {pk for day in thin for _rank, answers in starts[day].values() for pk in answers}
