"""Searches for the answers that a person could label next. They take no locks, so a reservation may still fail."""

import random
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Exists, F, OuterRef, Sum
from django.utils import timezone

from annotate.models import Cursor, Gold, Label, Queue, Skip, Slot, direct
from annotate.models.direct import visible
from annotate.queues.annotator import AnnotatorContext
from annotate.queues.planning import IS_RATING_SQL, labels_sql, wanted_sql
from annotate.queues.retirement import live, live_sql

Kind = Queue.Kind
_END = 2**63 - 1
_CANDIDATES = 8
_NOW = "%(now)s"
TURN = 10  # answers of one pass, before a person gets the next pass


class Candidate(NamedTuple):
    queue: Queue
    answer_id: int
    # For a random queue:
    question_id: int = 0
    is_awaited: bool = False  # people who are working through its question will give all the labels that it needs
    cursor: int = 0  # the position before which the queue has nothing new for this person


def candidates(annotator: AnnotatorContext, queues: Collection[Queue], *, is_idle: bool) -> Iterator[Candidate]:
    """The best first. The caller asks for another only if it could not reserve the last.

    Gold answers that chance has not mixed in follow the rest. An answer to somebody else's question comes last, and
    only for a person who would otherwise be idle.
    """
    of_kind = {kind: [queue for queue in queues if queue.kind == kind] for kind in Kind}
    for queue in of_kind[Kind.PRACTICE]:
        yield from _known_answers(annotator, queue)
    chosen = [queue for queue in (*of_kind[Kind.COMPARISON], *of_kind[Kind.TARGETED]) if queue.done < queue.wanted]
    for queue in sorted(chosen, key=lambda each: -each.put_first_at.timestamp() if each.put_first_at else 0):
        if queue.kind == Kind.COMPARISON:
            yield from _free_questions(annotator, queue)
        else:
            yield from (Candidate(queue, row[1]) for row in _lapsed(annotator, queue))
    golds = of_kind[Kind.GOLD] if annotator.project.gold_share else []
    yield from _from_passes(annotator, of_kind[Kind.RANDOM], golds, is_idle=is_idle)


def _from_passes(
    annotator: AnnotatorContext, passes: list[Queue], golds: list[Queue], *, is_idle: bool
) -> Iterator[Candidate]:
    last_resort, unseen_gold = [], []
    if len(passes) > 1:
        passes = _in_turn(annotator, passes)
        for queue in passes[1:]:  # a turn ends only between two questions
            yield from (each for each in _in_random_order(annotator, queue, only_own=True) if not each.is_awaited)
    for queue in passes:
        if gold := next((gold for gold in golds if gold.criteria == queue.criteria), None):
            unseen_gold.append(gold)
            if random.random() < annotator.project.gold_share:
                yield from _known_answers(annotator, gold)
        lost = set()  # questions that somebody has begun since the search
        for candidate in _in_random_order(annotator, queue):
            if candidate.is_awaited or candidate.question_id in lost:
                last_resort.append(candidate)
            else:
                yield candidate
                lost.add(candidate.question_id)
    for queue in unseen_gold:
        yield from _known_answers(annotator, queue)
    if is_idle:
        yield from last_resort


def move_cursor(annotator: AnnotatorContext, queue: Queue, position: int, slot: Slot | None = None) -> None:
    """With a slot, its question becomes the one that the person is working through."""
    cursor = Cursor(queue=queue, rater=annotator.rater, position=position, epoch=annotator.project.queue_epoch)
    changed = ["position", "epoch"]
    if slot:
        cursor.last_question, cursor.last_slot = slot.answer.question_id, slot.pk
        cursor.served = 1
        changed += ["last_question", "last_slot"]
    changes = ", ".join(f"{name} = excluded.{name}" for name in changed)
    changes += ", served = annotate_bookmark.served + excluded.served"
    direct.insert([cursor], f"(queue_id, rater_id) DO UPDATE SET {changes}")


def _in_turn(annotator: AnnotatorContext, passes: list[Queue]) -> list[Queue]:
    """The pass whose turn it is comes first. A random queue is seldom finished, so none may wait for another's end."""
    served = Cursor.objects.filter(rater=annotator.rater).aggregate(all=Sum("served", default=0))["all"]
    first = served // TURN % len(passes)
    return passes[first:] + passes[:first]


def _in_random_order(annotator: AnnotatorContext, queue: Queue, *, only_own: bool = False) -> Iterator[Candidate]:
    """The rest of the person's own question, then slots that have lapsed, then answers from their cursor on."""
    # One cheap query says which of the first two searches can find anything.
    sql = f"""
        SELECT CASE WHEN b.epoch = %s THEN b.position ELSE 0 END,
            (SELECT a.question_id FROM annotate_answer a WHERE a.question_id = b.last_question AND NOT EXISTS (
                SELECT 1 FROM annotate_slot s WHERE s.answer_id = a.id AND s.queue_id + 0 = q.id
                    AND s.rater_id + 0 = b.rater_id) LIMIT 1),
            EXISTS (SELECT 1 FROM annotate_slot s WHERE s.queue_id = {queue.pk} AND NOT s.done AND s.expires <= %s)
        FROM annotate_queue q LEFT JOIN annotate_bookmark b ON b.queue_id = q.id AND b.rater_id = %s
        WHERE q.id = {queue.pk}"""
    found = direct.execute(sql, annotator.project.queue_epoch, _now(), annotator.rater.pk)
    start, unfinished, has_lapsed = found[0] if found else (0, None, False)
    own = _with_room(annotator, queue, question_id=unfinished) if unfinished else ()
    lapsed = _lapsed(annotator, queue) if has_lapsed and not only_own else ()
    for _position, answer_id, question_id, is_awaited in chain(own, lapsed):
        yield Candidate(queue, answer_id, question_id, is_awaited, start)
    if only_own:
        return
    first = _END
    for position, answer_id, question_id, is_awaited in _with_room(annotator, queue, start=start):
        first = min(first, position)  # the cursor never passes an awaited answer, since its person may leave
        yield Candidate(queue, answer_id, question_id, is_awaited, first)
    if first == _END != start:
        move_cursor(annotator, queue, _END)


def _with_room(
    annotator: AnnotatorContext, queue: Queue, *, start: int = 0, question_id: int = 0
) -> Iterator[tuple[Any, ...]]:
    """Answers that want another label: one question's, or those from `start` on that have a slot left to make."""
    among = f"a.question_id = {question_id}" if question_id else f"a.project_id = {annotator.project.pk}"
    sql = f"""
        SELECT a.position, a.id, a.question_id, {_awaited_sql(annotator, queue)} FROM annotate_answer a
        WHERE {among} AND {visible("a")} AND {_room_sql(annotator, queue, lapsed_are_free=bool(question_id))} > 0
            AND {_new_to_me_sql(annotator, queue, "a.id")} AND {_after_sql("a.position", "a.id")}
            AND {live_sql(annotator.project, "a.id")}
        ORDER BY a.position, a.id"""
    return _in_order(sql, start)


def _lapsed(annotator: AnnotatorContext, queue: Queue) -> Iterator[tuple[Any, ...]]:
    """Slots that were given back, abandoned or never taken."""
    sql = f"""
        SELECT s.position, s.answer_id, a.question_id, {_awaited_sql(annotator, queue)}
        FROM annotate_slot s JOIN annotate_answer a ON a.id = s.answer_id
        WHERE s.queue_id = {queue.pk} AND NOT s.done AND s.expires <= {_NOW}
            AND {_new_to_me_sql(annotator, queue, "s.answer_id")} AND {_after_sql("s.position", "s.answer_id")}
            AND {live_sql(annotator.project, "s.answer_id")}
        ORDER BY s.position, s.answer_id"""
    return _in_order(sql)


def _room_sql(annotator: AnnotatorContext, queue: Queue, *, lapsed_are_free: bool) -> str:
    """How many labels an answer `a` wants, besides those that are given or reserved."""
    criterion_ids = [criterion.pk for criterion in annotator.asked_in(queue)]
    return f"""({wanted_sql(annotator.project)}
        - (SELECT COUNT(*) FROM annotate_slot t WHERE t.answer_id = a.id AND t.queue_id + 0 = {queue.pk}
            AND NOT t.done {f"AND t.expires > {_NOW}" if lapsed_are_free else ""})
        - (SELECT COUNT(*) FROM (
            SELECT 1 FROM annotate_label l WHERE {labels_sql(criterion_ids, "a.id")} AND {IS_RATING_SQL}
            GROUP BY l.rater_id HAVING COUNT(DISTINCT l.criterion_id) = {len(criterion_ids)}) finished))"""


def _awaited_sql(annotator: AnnotatorContext, queue: Queue) -> str:
    """`Candidate.is_awaited` for an answer `a`. People are on a question while their last reservation lasts."""
    # Planning the count takes PostgreSQL longer than the search, so leave it out where its result is known.
    room = _room_sql(annotator, queue, lapsed_are_free=True) if annotator.project.labels_wanted > 1 else "1"
    return f"""(
        SELECT CASE WHEN COUNT(*) > 0 THEN COUNT(*) >= {room} ELSE FALSE END
        FROM annotate_bookmark b JOIN annotate_slot held ON held.id = b.last_slot
        WHERE b.queue_id = {queue.pk} AND b.last_question = a.question_id AND b.rater_id <> {annotator.rater.pk}
            AND held.rater_id + 0 = b.rater_id AND held.expires > {_NOW}
            AND NOT EXISTS (SELECT 1 FROM annotate_slot t WHERE t.answer_id = a.id AND t.rater_id + 0 = b.rater_id
                AND t.queue_id + 0 = {queue.pk})
            AND NOT {_skipped_sql(annotator, queue, "a.id", "b.rater_id")})"""


def _skipped_sql(annotator: AnnotatorContext, queue: Queue, answer: str, rater: str = "") -> str:
    """Whether a person, by default this one, has skipped the answer on all of the queue that they have not labelled.

    A criterion can join a pass after the skip. Were it never asked, its sample would end at this answer.
    """
    asked, rater = [criterion.pk for criterion in annotator.asked_in(queue)], rater or str(annotator.rater.pk)
    skips = f"""
        annotate_skip k WHERE k.answer_id = {answer} AND k.rater_id + 0 = {rater}
            AND COALESCE(k.criterion_id IN ({", ".join(map(str, asked))}), TRUE) AND {visible("k")}"""
    if len(asked) == 1:
        return f"EXISTS (SELECT 1 FROM {skips})"
    return f"""(EXISTS (SELECT 1 FROM {skips}) AND (
        SELECT COUNT(criterion_id) < COUNT(*) OR COUNT(*) = {len(asked)} FROM (
            SELECT k.criterion_id FROM {skips} UNION SELECT l.criterion_id FROM annotate_label l
            WHERE l.rater_id + 0 = {rater} AND {labels_sql(asked, answer)}) dealt_with))"""


def _known_answers(annotator: AnnotatorContext, queue: Queue) -> Iterator[Candidate]:
    criteria = annotator.asked_in(queue)
    mine = {"answer": OuterRef("answer"), "by": annotator.rater.pk}
    labels = Label.objects.alias(by=F("rater") + 0, on=F("criterion") + 0)  # + 0: use the index on the answer
    golds = live(Gold.objects.all(), annotator.project).filter(
        ~Exists(labels.filter(on__in=[criterion.pk for criterion in criteria], **mine)),
        ~Exists(Skip.objects.alias(by=F("rater") + 0).filter(Skip.on(criteria), **mine)),
        criterion__in=criteria,
        practice=queue.kind == Kind.PRACTICE,
    )
    for answer_id in golds.order_by("id" if queue.kind == Kind.PRACTICE else "?").values_list("answer", flat=True)[:20]:
        yield Candidate(queue, answer_id)


def _new_to_me_sql(annotator: AnnotatorContext, queue: Queue, answer: str) -> str:
    """`claim` would refuse any other answer, and a cursor could never pass it."""
    criterion_ids = [criterion.pk for criterion in annotator.asked_in(queue)]
    mine = f"l.rater_id + 0 = {annotator.rater.pk}"  # + 0: use the index on the answer
    return f"""
        (SELECT COUNT(DISTINCT l.criterion_id) < {len(criterion_ids)}
                AND COUNT(CASE WHEN NOT ({IS_RATING_SQL}) THEN 1 END) = 0
            FROM annotate_label l WHERE {mine} AND {labels_sql(criterion_ids, answer)})
        AND NOT {_skipped_sql(annotator, queue, answer)}"""


def _free_questions(annotator: AnnotatorContext, queue: Queue) -> Iterator[Candidate]:
    """A comparison's answers to the open questions that nobody else holds, and that the person can label in full."""
    mine = f"l.rater_id + 0 = {annotator.rater.pk}"  # + 0: use the index on the answer
    on_this = labels_sql([criterion.pk for criterion in annotator.asked_in(queue)], "b.id")
    sql = f"""
        SELECT s.position, s.answer_id, a.question_id FROM annotate_slot s JOIN annotate_answer a ON a.id = s.answer_id
        WHERE s.queue_id = {queue.pk} AND NOT s.done AND s.expires <= {_NOW} AND NOT EXISTS (
                SELECT 1 FROM annotate_answer b JOIN annotate_slot t ON t.answer_id = b.id
                WHERE b.question_id = a.question_id AND t.queue_id + 0 = {queue.pk} AND (
                    (NOT t.done AND t.expires > {_NOW} AND t.rater_id <> {annotator.rater.pk})
                    OR {_skipped_sql(annotator, queue, "b.id")}
                    OR EXISTS (SELECT 1 FROM annotate_label l WHERE {mine} AND {on_this} AND NOT ({IS_RATING_SQL}))))
            AND {_after_sql("s.position", "s.answer_id")}
        ORDER BY s.position, s.answer_id"""
    for _position, _answer_id, question_id in _in_order(sql):
        answers = queue.slots.filter(answer__question=question_id).order_by("position")
        yield from (Candidate(queue, answer_id) for answer_id in answers.values_list("answer", flat=True))


def _now() -> str | None:
    return connection.ops.adapt_datetimefield_value(timezone.now())


def _after_sql(position: str, answer_id: str) -> str:
    return f"{position} >= %(position)s AND ({position} > %(position)s OR {answer_id} > %(answer)s)"


def _in_order(sql: str, position: int = 0) -> Iterator[tuple[Any, ...]]:
    """Pages through rows that start with (position, answer id), so that no read stays open while a claim writes."""
    now, answer_id = _now(), 0
    while True:
        with connection.cursor() as cursor:
            cursor.execute(f"{sql} LIMIT {_CANDIDATES}", {"now": now, "position": position, "answer": answer_id})
            page = cursor.fetchall()
        yield from page
        if len(page) < _CANDIDATES:
            return
        position, answer_id = page[-1][:2]
