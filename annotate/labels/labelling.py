"""What a person does with an answer on the blind screen: label it, change their mind, skip it or flag it."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate.db.removals import require_staying
from annotate.labels import consensus_index
from annotate.labels.marking import read_value
from annotate.labels.parts import parts_of
from annotate.labels.tags import use_tags
from annotate.models import Answer, Criterion, Flag, Label, Question, Queue, Rater, Skip, Slot, direct
from annotate.queues.annotator import AnnotatorContext, LockedAnswer, lock_answer
from annotate.queues.exclusion import why_excluded_now
from annotate.queues.practice import is_practice
from annotate.queues.reservations import claim, release
from annotate.queues.retirement import is_retired
from kappadesk.errors import ConflictError, InputError
from kappadesk.rubrics.consensus import LabelRow
from kappadesk.rubrics.presets import translated
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS, NO_PARTS
from kappadesk.text.spans import Span
from kappadesk.text.storable import storable

_SOURCES = {kind: kind for kind in Queue.Kind.values} | {"targeted": "queue"}


class ChangedElsewhereError(ConflictError):
    """The person's own work, as from another tab, would be replaced by a screen that has not shown it."""


class Choice(NamedTuple):
    value: str
    criterion: str = ""  # empty: the project's first
    part: str = ""


def submit(
    annotator: AnnotatorContext,
    answer_id: int,
    choices: Iterable[Choice],
    *,
    note: str = "",
    seconds: float | None = None,
    guidelines_version: int | None = None,
    replaces: int | None = None,
    tags: Collection[str] | None = None,
) -> list[Label]:
    """Stores the person's labels, and returns those that are new: a repeated submit stores nothing.

    A criterion with parts needs all of them at once. One with no parts in this answer is filled in.
    `guidelines_version` is the one that they were shown. Without it, it is known only while there has been just one.
    `replaces` is the id of the last of their labels that the screen knows of, or 0. With it, no later one is replaced.
    `tags` are the answer's failure tags. Without them, a changed label keeps those that it had.
    """
    note, current = storable(note).strip(), annotator.project.guidelines_version
    if guidelines_version is not None and not 1 <= guidelines_version <= current:
        raise InputError(_("The guidelines have no version %(version)s.") % {"version": guidelines_version})
    guidelines_version = 1 if current == 1 else guidelines_version
    excluded = why_excluded_now(annotator.project, annotator.rater, guidelines_version)
    with transaction.atomic():
        locked = lock_answer(annotator, answer_id)
        values, spans = _checked(annotator, locked.answer, choices)
        require_lasting(locked, *{criterion for criterion, _part in values})
        earlier = own_labels(locked, with_excluded=bool(excluded))
        _check_citations(annotator, values, earlier)
        slot, source = None, ""
        if fresh := {criterion for criterion, part in values if (criterion.pk, part) not in earlier}:
            slot, source = _slot_for(locked, fresh)
            for criterion in annotator.asked_in(slot.queue):
                if (criterion.pk, "") not in earlier and not parts_of(locked.answer, criterion.unit):
                    values[criterion, ""] = NO_PARTS
        now = timezone.now()  # before any new tag: the label that makes one is no check for it
        labels, named = [], use_tags(annotator.project, tags or ()) or None
        for (criterion, part), value in values.items():
            label = Label(answer=locked.answer, criterion=criterion, part=part, rater=annotator.rater, value=value)
            label.note, label.seconds, label.rubric_version = note, seconds, criterion.version
            label.spans, label.time = spans.get(criterion), now
            before = earlier.get((criterion.pk, part))
            label.tags = before.tags if before and tags is None else named
            if before is None:
                label.source = source
            elif (before.value, before.spans, before.note, before.tags) == (value, label.spans, note, label.tags):
                continue
            elif replaces is not None and before.pk > replaces:
                message = _("You have labelled this answer “%(value)s” in another tab or on another device.")
                raise ChangedElsewhereError(message % {"value": translated(before.value)})
            else:
                label.source, label.blind = before.source, _still_blind(locked, before)
            label.guidelines_version = guidelines_version
            label.excluded = "" if label.source == Label.Source.PRACTICE else excluded
            labels.append(label)
        _store(locked, labels, slot)
        if labels and any(criterion.retired for criterion in annotator.all_criteria):  # as that of a tag's judge is
            consensus_index.refresh_tags(annotator.project, [answer_id])
    return labels


def require_lasting(locked: LockedAnswer, *criteria: Criterion) -> None:
    """What the person stores must not be about to go with a removal, which was agreed to without it."""
    answer, annotator = locked.answer, locked.annotator
    rows = (Answer, answer.pk), (Question, answer.question_id), (Rater, annotator.rater.pk)
    require_staying(annotator.project, *rows, *((Criterion, criterion.pk) for criterion in criteria))


def own_labels(locked: LockedAnswer, *, with_excluded: bool = False) -> dict[tuple[int, str], Label]:
    """The person's current labels by criterion id and part. What they settled as a reviewer is not among them."""
    rater = locked.annotator.rater
    if not with_excluded and not any(label.rater_id == rater.pk for label in locked.labels):
        return {}
    stored = Label.with_excluded if with_excluded else Label.objects
    labels = stored.filter(answer=locked.answer).exclude(source="adjudication").order_by("id")
    return {(label.criterion_id, label.part): label for label in labels if label.rater_id == rater.pk}


def skip(
    annotator: AnnotatorContext, answer_id: int, reason: str, *, criteria: Collection[str] = (), is_first: bool = False
) -> None:
    """A skip is no label. The answer goes to someone else, in the passes that ask these criteria.

    Skipping again changes the reason, unless the screen takes this for the first skip. A label takes the skip back.
    """
    reason, rater = storable(reason).strip(), annotator.rater
    with transaction.atomic():
        locked = lock_answer(annotator, answer_id)
        mine = Skip.objects.filter(answer=locked.answer, rater=rater)
        held = [
            queue
            for queue in annotator.all_queues
            if any(slot.rater_id == rater.pk for slot in locked.open_slots(queue))
        ]
        shown = (
            annotator.criteria.keys() & criteria
            or {name for queue in held for name in queue.criteria}
            or annotator.criteria.keys() & mine.values_list("criterion__name", flat=True)
            or annotator.criteria
        )
        labelled = {criterion_id for criterion_id, _part in own_labels(locked)}
        left = [criterion for criterion in annotator.in_passes_of(shown) if criterion.pk not in labelled]
        if not left:
            raise ConflictError(_("You have labelled this answer. Change the label instead of skipping it."))
        earlier = mine.filter(Skip.on(left))
        reasons = dict(earlier.values_list("criterion", "reason"))
        new = [] if None in reasons else [criterion for criterion in left if criterion.pk not in reasons]
        if is_first and not new and not {"", reason}.issuperset(reasons.values()):
            raise ChangedElsewhereError(_("You have skipped this answer in another tab or on another device."))
        if reason and not (is_first and new):  # it is the person's own now, even if an import brought it
            earlier.exclude(reason=reason).update(reason=reason, batch=None)
        direct.insert([Skip(answer=locked.answer, rater=rater, reason=reason, criterion=each) for each in new])
        for queue in held:
            if any(criterion.name in queue.criteria for criterion in left):
                release(locked, queue)


def flag_reference(annotator: AnnotatorContext, answer_id: int, note: str = "") -> Flag:
    with transaction.atomic():
        locked = lock_answer(annotator, answer_id)
        require_lasting(locked)
        mine = {"answer": locked.answer, "rater": annotator.rater, "resolved": False}
        flag = Flag.objects.filter(**mine).first() or Flag(**mine)
        if (note := storable(note).strip()) not in flag.note.split("\n") and not flag.note.endswith(note):
            flag.note = f"{flag.note}\n{note}".strip()  # the screen does not show the earlier one
        flag.batch = None  # it is the person's own now, even if an import brought it
        flag.save()
    return flag


def _checked(
    annotator: AnnotatorContext, answer: Answer, choices: Iterable[Choice]
) -> tuple[dict[tuple[Criterion, str], str], dict[Criterion, list[Span] | None]]:
    values, spans = {}, {}
    for choice in _without_retired(annotator, list(choices)):
        criterion = annotator.criteria.get(choice.criterion or next(iter(annotator.criteria)))
        if criterion is None:
            message = _("“%(name)s” is not asked in this project. Its criteria are: %(names)s.")
            raise InputError(message % {"name": storable(choice.criterion), "names": ", ".join(annotator.criteria)})
        has_none = choice.value == NO_PARTS and not parts_of(answer, criterion.unit)
        said = (NO_PARTS, None) if has_none else read_value(criterion, answer, choice.value)
        values[criterion, choice.part], spans[criterion] = said
    if not values:
        raise InputError(_("Choose a label first."))
    for criterion in {criterion for criterion, _part in values}:
        parts = parts_of(answer, criterion.unit)
        given = {part for named, part in values if named is criterion}
        if given != set(parts):
            given -= set(parts_of(answer, criterion.unit, ungraded_too=True)).difference(parts)
        if not parts and given and (given != {""} or values[criterion, ""] != NO_PARTS):
            message = _("This answer has nothing to label on %(criterion)s. Send the value “%(value)s”.")
            raise InputError(message % {"criterion": criterion.name, "value": NO_PARTS})
        if parts == [""] and given != {""}:
            raise InputError(_("%(criterion)s is about the whole answer, not a part.") % {"criterion": criterion.name})
        if parts and given != set(parts):
            message = _("%(criterion)s needs one label for each of these parts: %(parts)s.")
            raise InputError(message % {"criterion": criterion.name, "parts": ", ".join(parts)})
    return values, spans


def _check_citations(
    annotator: AnnotatorContext, values: Mapping[tuple[Criterion, str], str], earlier: Mapping[tuple[int, str], Label]
) -> None:
    """Citations that each support none of a statement do not support it together."""
    whole, single = annotator.criteria.get(CITATIONS.name), annotator.criteria.get(CITATION_SUPPORT.name)
    if not whole or not single or not any(criterion in (whole, single) for criterion, _part in values):
        return
    said = {key: label.value for key, label in earlier.items()}
    said |= {(criterion.pk, part): value for (criterion, part), value in values.items()}
    cited = [(part.partition(":")[0], value) for (on, part), value in said.items() if on == single.pk]
    supported_in_part = {number for number, value in cited if value != "none"}
    for number, _value in cited:
        if number not in supported_in_part and said.get((whole.pk, number)) == "supported":
            message = _("Statement %(number)s cannot be “supported” while each of its citations is marked “none”.")
            raise InputError(message % {"number": number})


def _without_retired(annotator: AnnotatorContext, choices: list[Choice]) -> list[Choice]:
    """A screen may still show a criterion that has just been retired. That must not cost its other choices."""
    if all(not choice.criterion or choice.criterion in annotator.criteria for choice in choices):
        return choices
    retired = set(annotator.project.criteria.filter(retired=True).values_list("name", flat=True))
    return [choice for choice in choices if choice.criterion not in retired] or choices


def _slot_for(locked: LockedAnswer, criteria: set[Criterion]) -> tuple[Slot, str]:
    """The person's reservation, or else a place that is still free, as after a long break; and the label's source."""
    annotator = locked.annotator
    asking = [queue for queue in annotator.all_queues if criteria.issubset(annotator.asked_in(queue))]
    for queue in asking:
        for slot in locked.open_slots(queue):
            if slot.rater_id == annotator.rater.pk:  # honoured even if it has lapsed, or its queue was closed meanwhile
                slot.queue = queue
                if len(queue.criteria) > 1:  # they may have skipped it before the queue asked all of these
                    _take_skip_back(locked, annotator.asked_in(queue))
                return slot, _SOURCES[queue.kind]
    if not asking:
        raise InputError(_("These criteria are asked in separate passes. Send them separately."))
    _take_skip_back(locked, annotator.in_passes_of([criterion.name for criterion in criteria]))
    # Which queue showed it is no longer known. Where a manager's may have, the label must not pass for a random one.
    with_slots = {slot.queue_id for slot in locked.slots}
    chosen = [queue for queue in asking if queue.kind == Queue.Kind.TARGETED and queue.pk in with_slots]
    given_back = {slot.queue_id for slot in locked.slots if slot.rater_id is None}
    known = Queue.Kind.PRACTICE if is_practice(locked.answer, criteria) else Queue.Kind.GOLD
    golds = [queue for queue in asking if queue.kind == known and queue.pk in given_back]
    for queue in asking:
        if queue.kind == Queue.Kind.COMPARISON and queue in annotator.queues and not locked.has_seen_a_grade(queue):
            for slot in locked.open_slots(queue):  # it stays open, until one person has labelled the whole question
                slot.queue = queue
                return slot, _SOURCES[(chosen or golds or [queue])[0].kind]
    for queue in (*chosen, *golds, *(queue for queue in asking if queue.kind == Queue.Kind.RANDOM)):
        if queue in annotator.queues and (claimed := claim(locked, queue)):
            return claimed, _SOURCES[(chosen[0] if chosen else queue).kind]
    if any(map(locked.has_seen_a_grade, asking)):
        raise ConflictError(_("You have seen how this answer was graded, so you cannot label it blind."))
    raise ConflictError(_("This answer is full: other people have given, or hold, all the labels that it needs."))


def _take_skip_back(locked: LockedAnswer, criteria: Collection[Criterion]) -> None:
    """A skip that names no criterion goes only with a label on all of them."""
    annotator, named = locked.annotator, ", ".join(str(criterion.pk) for criterion in criteria)
    sql = f"DELETE FROM annotate_skip WHERE answer_id = %s AND rater_id + 0 = %s AND {direct.visible()}"
    is_all = len(criteria) == len(annotator.criteria)
    direct.execute(sql if is_all else f"{sql} AND criterion_id + 0 IN ({named})", locked.answer.pk, annotator.rater.pk)


def _still_blind(locked: LockedAnswer, before: Label) -> bool:
    """Whether a change to this label is still the person's independent judgement."""
    rater = locked.annotator.rater
    has_settled = any(label.rater_id == rater.pk and label.source == "adjudication" for label in locked.labels)
    looked = rater.last_saw_verdicts_at
    return before.blind and not has_settled and (looked is None or looked < before.time)


def _store(locked: LockedAnswer, labels: list[Label], slot: Slot | None) -> None:
    if not labels:
        return
    annotator = locked.annotator
    finished_before = {queue.pk: len(locked.finished_raters(queue)) for queue in annotator.all_queues}
    direct.insert(labels)
    if any(label.excluded for label in labels):  # kept for a restore, while the answer waits for one that counts
        release(locked)
        return
    locked.labels += [LabelRow(*(getattr(label, name) for name in LabelRow._fields)) for label in labels]
    criteria = {label.criterion_id: label.criterion for label in labels}
    consensus_index.write(criteria, {locked.answer.pk: locked.answer.position}, locked.labels)
    advanced = [
        queue
        for queue in annotator.all_queues
        if queue.kind == Queue.Kind.RANDOM
        and finished_before[queue.pk] < min(len(locked.finished_raters(queue)), locked.wanted)
    ]
    answered = {label.criterion_id for label in locked.labels if label.rater_id == annotator.rater.pk}
    if (
        slot
        and slot.rater_id == annotator.rater.pk
        and answered.issuperset(each.pk for each in annotator.asked_in(slot.queue))
    ):
        slot.done = True
        direct.execute("UPDATE annotate_slot SET done = TRUE WHERE id = %s", slot.pk)
        if slot.queue.kind in (Queue.Kind.TARGETED, Queue.Kind.COMPARISON):
            advanced.append(slot.queue)
    for queue in () if is_retired(annotator.project, locked.answer.pk) else advanced:
        direct.execute("UPDATE annotate_queue SET done = done + 1 WHERE id = %s", queue.pk)
        queue.done += 1
