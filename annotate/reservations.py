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
                if slot := claim(lock_answer(desk, answer_id), queue):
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
    slot = mine or next(iter(lapsed), None)
    if slot is None:
        if queue.kind == Kind.TARGETED:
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


def _lapsed(desk: Desk, queue: Queue) -> Iterator[_Candidate]:
    """Slots that were given back, abandoned or never taken."""
    sql = f"""
        SELECT s.position, s.answer_id FROM annotate_slot s
        WHERE s.queue_id = {queue.pk} AND NOT s.done AND s.expires <= %s AND s.position >= %s
            AND (s.position > %s OR s.answer_id > %s) AND {_new_to_me_sql(desk, queue, "s.answer_id")}
        ORDER BY s.position, s.answer_id"""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    for _position, answer_id in _in_order(sql, [now], 0):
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


def _in_order(sql: str, parameters: list[str | None], position: int) -> Iterator[tuple[int, int]]:
    """Pages through (position, answer id), so that no read stays open while a claim writes."""
    answer_id = 0
    while True:
        page = direct.execute(f"{sql} LIMIT {_CANDIDATES}", *parameters, position, position, answer_id)
        yield from page
        if len(page) < _CANDIDATES:
            return
        position, answer_id = page[-1]
