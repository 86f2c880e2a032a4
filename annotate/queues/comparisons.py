"""What a comparison queue asks for: two systems' answers to the same question, labelled by the same person.

Pairing the labels cancels each person's severity out of the difference between the systems.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotate.models import Criterion, Queue, Slot, Submission, System
from annotate.queues.practice import practice_answers
from annotate.queues.votes import counted_votes

MAX_ANSWERS = 50_000


def queue_of(first: System, second: System, criterion: Criterion) -> QuerySet[Queue]:
    """There is at most one."""
    systems = sorted([first.pk, second.pk])
    return criterion.project.queues.filter(kind=Queue.Kind.COMPARISON, systems=systems, criteria=[criterion.name])


def unpaired(system_ids: Sequence[int], criterion: Criterion) -> list[dict[int, int]]:
    """The questions that two systems answer differently, and whose answers no one person has all labelled.

    Each is {answer id: position}. They come in the project's random order, up to `MAX_ANSWERS` answers.
    """
    given: dict[int, dict[int, Counter[int]]] = defaultdict(lambda: defaultdict(Counter))
    positions = {}
    submissions = Submission.objects.filter(system__in=system_ids).values_list(
        "question", "system", "answer", "answer__position", Coalesce(Sum("requests__times"), "times")
    )
    for question_id, system_id, answer_id, position, times in submissions.order_by("answer__position"):
        given[question_id][system_id][answer_id], positions[answer_id] = times, position
    raters: dict[int, set[int]] = defaultdict(set)
    for answer_id, parts in counted_votes(criterion).items():
        raters[answer_id].update(rater for votes in parts.values() for rater in votes.ratings)
    practice = set(practice_answers(criterion.project, [criterion.name]).values_list("pk", flat=True))

    questions, room = [], MAX_ANSWERS
    for by_system in given.values():
        if len(by_system) < 2 or _same_shares(*by_system.values()):
            continue
        answers = {answer_id: positions[answer_id] for counts in by_system.values() for answer_id in counts}
        if practice.isdisjoint(answers) and not set.intersection(*(raters[answer_id] for answer_id in answers)):
            if (room := room - len(answers)) < 0:
                break
            questions.append(answers)
    return questions


def refresh(queue: Queue) -> None:
    """Gives the queue an open slot on each question that is unpaired now, and finishes those that no longer are."""
    if queue.project.systems.filter(pk__in=queue.systems, retired=True).exists():  # it waits, and wants nothing
        queue.wanted = queue.done = 0
        queue.save(update_fields=["wanted", "done"])
        return
    questions = unpaired(queue.systems, queue.project.criteria.get(name=queue.criteria[0]))
    slots = {slot.answer_id: slot for slot in queue.slots.all()}
    needed = {answer_id: position for answers in questions for answer_id, position in answers.items()}
    now = timezone.now()
    for answer_id, slot in slots.items():
        if not slot.done and answer_id not in needed:
            Slot.objects.filter(pk=slot.pk, expires__lte=now).update(done=True)
    for answers in questions:
        if all(answer_id in slots and slots[answer_id].done for answer_id in answers):  # a label has been taken back
            queue.slots.filter(answer__in=answers).update(done=False, rater=None, expires=now)
    added = [Slot(queue=queue, answer_id=pk, position=at, number=1) for pk, at in needed.items() if pk not in slots]
    with transaction.atomic():
        Slot.objects.bulk_create(added, batch_size=2000, ignore_conflicts=True)
        Queue.objects.select_for_update(no_key=True).get(pk=queue.pk)  # so that the count misses no label
        queue.wanted, queue.done = queue.slots.count(), queue.slots.filter(done=True).count()
        queue.save(update_fields=["wanted", "done"])


def _same_shares(first: Counter[int], second: Counter[int]) -> bool:
    return all(first[pk] * second.total() == second[pk] * first.total() for pk in first | second)
