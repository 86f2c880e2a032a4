"""Reserves, renews and releases answers. Searches only suggest one; `claim` decides, with the answer locked."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import chain, count

from django.db import connection, transaction
from django.utils import timezone

from annotate.models import Cursor, Queue, Skip, Slot, direct
from annotate.queues.annotator import AnnotatorContext, LockedAnswer, lock_answer
from annotate.queues.candidates import Candidate, candidates, move_cursor
from annotate.queues.retirement import is_retired
from kappadesk.errors import NotFoundError

Kind = Queue.Kind


def next_slot(annotator: AnnotatorContext, *, criterion: str = "", besides: Collection[int] = ()) -> Slot | None:
    """Reserves the person's next answer: one that they hold, then practice, a manager's queues, and the random order.

    `besides` names answers that their screen already has. `criterion` keeps to the queues that ask it.
    The slot comes with its queue.
    """
    if annotator.rater.excluded:
        return None
    queues = {queue.pk: queue for queue in annotator.queues if not criterion or criterion in queue.criteria}
    held = [Candidate(queues[queue_id], answer_id) for answer_id, queue_id in held_by(annotator) if queue_id in queues]
    found = chain(held, candidates(annotator, queues.values(), is_idle=not besides))
    remaining = (candidate for candidate in found if candidate.answer_id not in besides)
    for first in remaining:
        # Whoever loses an answer to someone else keeps SQLite's one lock for the next, or busy teams would queue anew
        # for each. On PostgreSQL, holding several answers could deadlock.
        tried = chain([first], remaining if connection.vendor == "sqlite" else ())
        # A power cut may undo a reservation: the label is taken without one.
        with direct.without_waiting_for_the_disk(), transaction.atomic():
            for candidate in tried:
                with suppress(NotFoundError):  # it has just been removed
                    if slot := _reserve(annotator, candidate):
                        return slot
    return None


def _reserve(annotator: AnnotatorContext, candidate: Candidate) -> Slot | None:
    is_comparison = candidate.queue.kind == Kind.COMPARISON
    if (is_comparison and not candidate.queue.wanted) or is_retired(annotator.project, candidate.answer_id):
        release(lock_answer(annotator, candidate.answer_id), candidate.queue)  # held since before its system retired
        return None
    if is_comparison:
        return _claim_question(annotator, candidate.queue, candidate.answer_id)
    slot = claim(lock_answer(annotator, candidate.answer_id), candidate.queue)
    if slot and candidate.question_id:
        move_cursor(annotator, candidate.queue, candidate.cursor, slot)
    return slot


def claim(locked: LockedAnswer, queue: Queue) -> Slot | None:
    """The person's slot on this answer: the one that they hold, a lapsed one or a new one. None where it is full."""
    annotator, now = locked.annotator, timezone.now()
    finished = locked.finished_raters(queue)
    mine = next(
        (slot for slot in locked.slots if (slot.queue_id, slot.rater_id) == (queue.pk, annotator.rater.pk)), None
    )
    others = [slot for slot in locked.open_slots(queue) if slot is not mine]
    lapsed = [slot for slot in others if slot.expires <= now]
    if annotator.rater.pk in finished or locked.has_seen_a_grade(queue):
        release(locked, queue)
        return None
    is_held = mine is not None and not mine.done and mine.expires > now
    if queue.kind == Kind.RANDOM and not is_held and len(finished) + len(others) - len(lapsed) >= locked.wanted:
        # Any lapsed slot has become needless, through an import or less overlap.
        Slot.objects.filter(pk__in=[slot.pk for slot in locked.open_slots(queue) if slot.expires <= now]).delete()
        return None
    if queue.kind in (Kind.GOLD, Kind.PRACTICE):  # these have room for everyone, so nobody loses their place
        lapsed = [slot for slot in lapsed if slot.rater_id is None]
    slot = mine if mine or queue.kind == Kind.COMPARISON else next(iter(lapsed), None)
    if slot is None:
        if queue.kind in (Kind.TARGETED, Kind.COMPARISON):
            return None
        used = {slot.number for slot in locked.slots if slot.queue_id == queue.pk}
        number = next(number for number in count(1) if number not in used)
        slot = Slot(answer=locked.answer, number=number, position=locked.answer.position)
        locked.slots.append(slot)
    slot.queue, slot.answer, slot.rater = queue, locked.answer, annotator.rater
    slot.expires, slot.done = annotator.reservation_end(), False
    if slot.pk:
        slot.save()
    else:
        direct.insert([slot])
    return slot


def _claim_question(annotator: AnnotatorContext, queue: Queue, answer_id: int) -> Slot | None:
    """Reserves all of a comparison's answers to this one's question, and returns the slot on this one.

    Whoever takes over a half-labelled question starts it afresh, less what they have labelled themselves.
    """
    same_question = """
        SELECT s.answer_id FROM annotate_answer a JOIN annotate_answer b ON b.question_id = a.question_id
        JOIN annotate_slot s ON s.answer_id = b.id AND s.queue_id + 0 = %s WHERE a.id = %s ORDER BY s.answer_id"""
    answers = [lock_answer(annotator, pk) for (pk,) in direct.execute(same_question, queue.pk, answer_id)]
    slots = {locked.answer.pk: slot for locked in answers for slot in locked.slots if slot.queue_id == queue.pk}
    raters = {locked.answer.pk: locked.finished_raters(queue) for locked in answers}
    now, me = timezone.now(), annotator.rater.pk
    if not slots or any(slot.rater_id != me and not slot.done and slot.expires > now for slot in slots.values()):
        return None
    is_paired = bool(set.intersection(*raters.values()))
    skips = Skip.objects.filter(Skip.on(annotator.asked_in(queue)), answer__in=slots, rater=annotator.rater)
    skipped = set(skips.values_list("answer", flat=True))
    newly_done = 0
    for locked in sorted(answers, key=lambda each: each.answer.position):
        slot = slots[locked.answer.pk]
        was_done, slot.done = slot.done, is_paired or me in raters[locked.answer.pk]
        if slot.done == was_done and (slot.done or (slot.rater_id == me and slot.answer_id != answer_id)):
            continue  # renewing another answer that is on their screen would void its token
        may_label = slot.answer_id not in skipped and not locked.has_seen_a_grade(queue)
        slot.queue, slot.answer = queue, locked.answer
        slot.rater, slot.expires = (annotator.rater, annotator.reservation_end()) if may_label else (None, now)
        slot.save()
        newly_done += slot.done - was_done
    if newly_done:
        direct.execute("UPDATE annotate_queue SET done = done + %s WHERE id = %s", newly_done, queue.pk)
        queue.done += newly_done
    slot = slots[answer_id]
    return slot if slot.rater_id == me and not slot.done else None


def release(locked: LockedAnswer, queue: Queue | None = None) -> None:
    """Gives back what the person holds of this answer, in one queue or in all."""
    for slot in locked.slots:
        if (
            slot.rater_id == locked.annotator.rater.pk
            and not slot.done
            and (queue is None or slot.queue_id == queue.pk)
        ):
            slot.rater, slot.expires = None, timezone.now()
            slot.save(update_fields=["rater", "expires"])


def release_all(annotator: AnnotatorContext) -> None:
    """For someone who stops: others need not wait for their reservations to end."""
    for answer_id, _queue_id in held_by(annotator):
        with transaction.atomic():
            release(lock_answer(annotator, answer_id))
    Cursor.objects.filter(rater=annotator.rater).update(last_slot=None)


def held_by(annotator: AnnotatorContext) -> list[tuple[int, int]]:
    """(answer id, queue id), oldest first, so that renewing keeps the order in which they come."""
    sql = "SELECT answer_id, queue_id FROM annotate_slot WHERE rater_id = %s AND NOT done ORDER BY expires"
    return direct.execute(sql, annotator.rater.pk)


def token_for(slot: Slot) -> str:
    """Identifies a reservation. It changes whenever that is made again or renewed."""
    return f"{slot.expires.timestamp():.6f}"


def renew(annotator: AnnotatorContext, answer_ids: list[int]) -> dict[int, str]:
    """New tokens for those of these answers that the person still holds."""
    queues = {queue.pk: queue for queue in annotator.all_queues}
    tokens = {}
    for answer_id, queue_id in held_by(annotator):
        if answer_id in answer_ids and queue_id in queues:
            with transaction.atomic():
                if slot := claim(lock_answer(annotator, answer_id), queues[queue_id]):
                    tokens[answer_id] = token_for(slot)
    return tokens


def give_back(annotator: AnnotatorContext, tokens: Mapping[int, str]) -> None:
    """Releases these answers, unless the person has reserved them again since, as a reloaded page does."""
    question_ids = set()
    for answer_id in {answer_id for answer_id, _queue_id in held_by(annotator)} & tokens.keys():
        with transaction.atomic():
            locked = lock_answer(annotator, answer_id)
            if any(token_for(slot) == tokens[answer_id] for slot in locked.slots):
                release(locked)
                question_ids.add(locked.answer.question_id)
    if question_ids:
        Cursor.objects.filter(rater=annotator.rater).update(last_slot=None)
    # A comparison reserves a whole question, which can be more than the screen has loaded.
    held = annotator.rater.slots.filter(
        done=False, queue__kind=Queue.Kind.COMPARISON, answer__question__in=question_ids
    )
    held.exclude(answer__in=tokens).update(rater=None, expires=timezone.now())
