"""Keeps the reservations of an open screen alive, and gives them back when it closes."""

from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from annotate.models import Cursor, Queue, Slot
from annotate.queues.annotator import AnnotatorContext, lock_answer
from annotate.queues.reservations import claim, held_by, release


def receipt_for(slot: Slot) -> str:
    """Changes whenever the reservation is made again or renewed."""
    return f"{slot.expires.timestamp():.6f}"


def renew(annotator: AnnotatorContext, answer_ids: list[int]) -> dict[int, str]:
    """New receipts for those of these answers that the person still holds."""
    queues = {queue.pk: queue for queue in annotator.all_queues}
    receipts = {}
    for answer_id, queue_id in held_by(annotator):
        if answer_id in answer_ids and queue_id in queues:
            with transaction.atomic():
                if slot := claim(lock_answer(annotator, answer_id), queues[queue_id]):
                    receipts[answer_id] = receipt_for(slot)
    return receipts


def give_back(annotator: AnnotatorContext, receipts: Mapping[int, str]) -> None:
    """A reloaded page says goodbye after its successor has reserved the same answers, so old receipts free nothing."""
    question_ids = set()
    for answer_id in {answer_id for answer_id, _queue_id in held_by(annotator)} & receipts.keys():
        with transaction.atomic():
            locked = lock_answer(annotator, answer_id)
            if any(receipt_for(slot) == receipts[answer_id] for slot in locked.slots):
                release(locked)
                question_ids.add(locked.answer.question_id)
    if question_ids:
        Cursor.objects.filter(rater=annotator.rater).update(last_slot=None)
    # A comparison reserves a whole question, which can be more than the screen has loaded.
    held = annotator.rater.slots.filter(
        done=False, queue__kind=Queue.Kind.COMPARISON, answer__question__in=question_ids
    )
    held.exclude(answer__in=receipts).update(rater=None, expires=timezone.now())
