"""Hands each person their next answer. Searches only suggest one; `claim` decides, with the answer locked."""

import random
from collections.abc import Collection, Iterator
from itertools import chain, count
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from annotate.desk import Desk, LockedAnswer, lock_answer
from annotate.models import Bookmark, Gold, Label, Queue, Skip, Slot, direct
from annotate.models.direct import visible
from annotate.queues import IS_RATING_SQL, labels_sql, ratings_sql, wanted_sql

Kind = Queue.Kind
_END = 2**63 - 1
_CANDIDATES = 8


class _Candidate(NamedTuple):
    queue: Queue
    answer_id: int
    bookmark: int | None = None  # its position, where the search passed over everything before it


def next_slot(desk: Desk, *, criterion: str = "", besides: Collection[int] = ()) -> Slot | None:
    """Reserves the person's next answer: one that they hold, then practice, a manager's queues, and the random order.

    `besides` names answers that their screen already has. `criterion` keeps to the queues that ask it.
    The slot comes with its queue.
    """
    queues = {queue.pk: queue for queue in desk.queues if not criterion or criterion in queue.criteria}
    candidates = (candidate for candidate in _candidates(desk, queues) if candidate.answer_id not in besides)
    for first in candidates:
        # Whoever loses an answer to someone else keeps SQLite's one lock for the next, or busy teams would queue anew
        # for each. On PostgreSQL, holding several answers could deadlock.
        tried = chain([first], candidates if connection.vendor == "sqlite" else ())
        # A power cut may undo a reservation: the label is taken without one.
        with direct.without_waiting_for_the_disk(), transaction.atomic():
            for queue, answer_id, bookmark in tried:
                if bookmark is not None:
                    _move_bookmark(desk, queue, bookmark)
                if queue.kind == Kind.COMPARISON:
                    slot = _claim_question(desk, queue, answer_id)
                else:
                    slot = claim(lock_answer(desk, answer_id), queue)
                if slot:
                    return slot
    return None


def claim(locked: LockedAnswer, queue: Queue) -> Slot | None:
    """The person's slot on this answer: the one that they hold, a lapsed one or a new one. None where it is full."""
    desk, now = locked.desk, timezone.now()
    finished = locked.finished_raters(queue)
    mine = next((slot for slot in locked.slots if (slot.queue_id, slot.rater_id) == (queue.pk, desk.rater.pk)), None)
    others = [slot for slot in locked.open_slots(queue) if slot is not mine]
    lapsed = [slot for slot in others if slot.expires <= now]
    if desk.rater.pk in finished or locked.has_seen_a_grade(queue):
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
    slot.queue, slot.answer, slot.rater = queue, locked.answer, desk.rater
    slot.expires, slot.done = desk.reservation_end(), False
    if slot.pk:
        slot.save()
    else:
        direct.insert([slot])
    return slot


def _claim_question(desk: Desk, queue: Queue, answer_id: int) -> Slot | None:
    """Reserves all of a comparison's answers to this one's question, and returns the slot on this one.

    Whoever takes over a half-labelled question starts it afresh, less what they have labelled themselves.
    """
    same_question = """
        SELECT s.answer_id FROM annotate_answer a JOIN annotate_answer b ON b.question_id = a.question_id
        JOIN annotate_slot s ON s.answer_id = b.id AND s.queue_id + 0 = %s WHERE a.id = %s ORDER BY s.answer_id"""
    answers = [lock_answer(desk, pk) for (pk,) in direct.execute(same_question, queue.pk, answer_id)]
    slots = {locked.answer.pk: slot for locked in answers for slot in locked.slots if slot.queue_id == queue.pk}
    raters = {locked.answer.pk: locked.finished_raters(queue) for locked in answers}
    now, me = timezone.now(), desk.rater.pk
    if not slots or any(slot.rater_id != me and not slot.done and slot.expires > now for slot in slots.values()):
        return None
    is_paired = bool(set.intersection(*raters.values()))
    skipped = set(Skip.objects.filter(answer__in=slots, rater=desk.rater).values_list("answer", flat=True))
    newly_done = 0
    for locked in sorted(answers, key=lambda each: each.answer.position):
        slot = slots[locked.answer.pk]
        was_done, slot.done = slot.done, is_paired or me in raters[locked.answer.pk]
        if slot.done == was_done and (slot.done or (slot.rater_id == me and slot.answer_id != answer_id)):
            continue  # renewing another answer that is on their screen would void its receipt
        may_label = slot.answer_id not in skipped and not locked.has_seen_a_grade(queue)
        slot.queue, slot.answer = queue, locked.answer
        slot.rater, slot.expires = (desk.rater, desk.reservation_end()) if may_label else (None, now)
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
        if slot.rater_id == locked.desk.rater.pk and not slot.done and (queue is None or slot.queue_id == queue.pk):
            slot.rater, slot.expires = None, timezone.now()
            slot.save(update_fields=["rater", "expires"])


def release_all(desk: Desk) -> None:
    """For someone who stops: others need not wait for their reservations to end."""
    for answer_id, _queue_id in held_by(desk):
        with transaction.atomic():
            release(lock_answer(desk, answer_id))


def held_by(desk: Desk) -> list[tuple[int, int]]:
    """(answer id, queue id), oldest first, so that renewing keeps the order in which they come."""
    sql = "SELECT answer_id, queue_id FROM annotate_slot WHERE rater_id = %s AND NOT done ORDER BY expires"
    return direct.execute(sql, desk.rater.pk)


def _candidates(desk: Desk, queues: dict[int, Queue]) -> Iterator[_Candidate]:
    for answer_id, queue_id in held_by(desk):
        if queue_id in queues:
            yield _Candidate(queues[queue_id], answer_id)
    of_kind = {kind: [queue for queue in queues.values() if queue.kind == kind] for kind in Kind}
    for queue in of_kind[Kind.PRACTICE]:
        yield from _known_answers(desk, queue)
    for queue in of_kind[Kind.COMPARISON]:
        if queue.done < queue.wanted:
            yield from _free_questions(desk, queue)
    for queue in of_kind[Kind.TARGETED]:
        if queue.done < queue.wanted:
            yield from _lapsed(desk, queue)
    for queue in of_kind[Kind.RANDOM]:
        golds = [gold for gold in of_kind[Kind.GOLD] if gold.criteria == queue.criteria]
        if golds and random.random() < desk.project.gold_share:
            yield from _known_answers(desk, golds[0])
        yield from _lapsed(desk, queue)
        yield from _onward(desk, queue)


def _known_answers(desk: Desk, queue: Queue) -> Iterator[_Candidate]:
    criteria = desk.asked_in(queue)
    mine = {"answer": OuterRef("answer"), "by": desk.rater.pk}
    labels = Label.objects.alias(by=F("rater") + 0, on=F("criterion") + 0)  # + 0: use the index on the answer
    golds = Gold.objects.filter(
        ~Exists(labels.filter(on__in=[criterion.pk for criterion in criteria], **mine)),
        ~Exists(Skip.objects.alias(by=F("rater") + 0).filter(**mine)),
        criterion__in=criteria,
        practice=queue.kind == Kind.PRACTICE,
    )
    for answer_id in golds.order_by("id" if queue.kind == Kind.PRACTICE else "?").values_list("answer", flat=True)[:20]:
        yield _Candidate(queue, answer_id)


def _new_to_me_sql(desk: Desk, queue: Queue, answer: str) -> str:
    """`claim` would refuse any other answer, and a bookmark could never pass it."""
    criterion_ids = [criterion.pk for criterion in desk.asked_in(queue)]
    mine = f"l.rater_id + 0 = {desk.rater.pk}"  # + 0: use the index on the answer
    return f"""
        (SELECT COUNT(DISTINCT l.criterion_id) < {len(criterion_ids)}
                AND COUNT(CASE WHEN NOT ({IS_RATING_SQL}) THEN 1 END) = 0
            FROM annotate_label l WHERE {mine} AND {labels_sql(criterion_ids, answer)})
        AND NOT EXISTS (SELECT 1 FROM annotate_skip l WHERE l.answer_id = {answer} AND {mine} AND {visible("l")})"""


def _free_questions(desk: Desk, queue: Queue) -> Iterator[_Candidate]:
    """A comparison's answers to the open questions that nobody else holds, and that the person can label in full."""
    mine = f"l.rater_id + 0 = {desk.rater.pk}"  # + 0: use the index on the answer
    on_this = labels_sql([criterion.pk for criterion in desk.asked_in(queue)], "b.id")
    sql = f"""
        SELECT s.position, s.answer_id, a.question_id FROM annotate_slot s JOIN annotate_answer a ON a.id = s.answer_id
        WHERE s.queue_id = {queue.pk} AND NOT s.done AND s.expires <= %s AND NOT EXISTS (
                SELECT 1 FROM annotate_answer b JOIN annotate_slot t ON t.answer_id = b.id
                WHERE b.question_id = a.question_id AND t.queue_id + 0 = {queue.pk} AND (
                    (NOT t.done AND t.expires > %s AND t.rater_id <> {desk.rater.pk})
                    OR EXISTS (SELECT 1 FROM annotate_skip l WHERE l.answer_id = b.id AND {mine} AND {visible("l")})
                    OR EXISTS (SELECT 1 FROM annotate_label l WHERE {mine} AND {on_this} AND NOT ({IS_RATING_SQL}))))
            AND s.position >= %s AND (s.position > %s OR s.answer_id > %s)
        ORDER BY s.position, s.answer_id"""
    for _position, _answer_id, question_id in _in_order(sql, [_now(), _now()], 0):
        answers = queue.slots.filter(answer__question=question_id).order_by("position")
        yield from (_Candidate(queue, answer_id) for answer_id in answers.values_list("answer", flat=True))


def _lapsed(desk: Desk, queue: Queue) -> Iterator[_Candidate]:
    """Slots that were given back, abandoned or never taken."""
    sql = f"""
        SELECT s.position, s.answer_id FROM annotate_slot s
        WHERE s.queue_id = {queue.pk} AND NOT s.done AND s.expires <= %s AND s.position >= %s
            AND (s.position > %s OR s.answer_id > %s) AND {_new_to_me_sql(desk, queue, "s.answer_id")}
        ORDER BY s.position, s.answer_id"""
    for _position, answer_id in _in_order(sql, [_now()], 0):
        yield _Candidate(queue, answer_id)


def _onward(desk: Desk, queue: Queue) -> Iterator[_Candidate]:
    """Answers in the random order that want another label, from the person's bookmark on."""
    criterion_ids = [criterion.pk for criterion in desk.asked_in(queue)]
    sql = f"""
        SELECT a.position, a.id FROM annotate_answer a
        WHERE a.project_id = {desk.project.pk} AND a.position >= %s AND (a.position > %s OR a.id > %s)
            AND {visible("a")}
            AND (SELECT COUNT(*) FROM annotate_slot s
                    WHERE s.answer_id = a.id AND s.queue_id + 0 = {queue.pk} AND NOT s.done)
                + (SELECT COUNT(*) FROM (
                    SELECT 1 FROM annotate_label l WHERE {ratings_sql(criterion_ids, "a.id")}
                    GROUP BY l.rater_id HAVING COUNT(DISTINCT l.criterion_id) = {len(criterion_ids)}) finished
                ) < {wanted_sql(desk.project)}
            AND {_new_to_me_sql(desk, queue, "a.id")}
        ORDER BY a.position, a.id"""
    mark = "SELECT position FROM annotate_bookmark WHERE queue_id = %s AND rater_id = %s AND epoch = %s"
    start = next((at for (at,) in direct.execute(mark, queue.pk, desk.rater.pk, desk.project.queue_epoch)), 0)
    found = _in_order(sql, [], start)
    if first := next(found, None):
        yield _Candidate(queue, first[1], bookmark=first[0])
    elif start != _END:
        _move_bookmark(desk, queue, _END)
    for _position, answer_id in found:
        yield _Candidate(queue, answer_id)


def _move_bookmark(desk: Desk, queue: Queue, position: int) -> None:
    mark = Bookmark(queue=queue, rater=desk.rater, position=position, epoch=desk.project.queue_epoch)
    direct.insert([mark], "(queue_id, rater_id) DO UPDATE SET position = excluded.position, epoch = excluded.epoch")


def _now() -> str | None:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def _in_order(sql: str, parameters: list[str | None], position: int) -> Iterator[tuple[int, ...]]:
    """Pages through rows that start with (position, answer id), so that no read stays open while a claim writes."""
    answer_id = 0
    while True:
        page = direct.execute(f"{sql} LIMIT {_CANDIDATES}", *parameters, position, position, answer_id)
        yield from page
        if len(page) < _CANDIDATES:
            return
        position, answer_id = page[-1][:2]
