"""Storing a person's choice between two answers, and reading a project's choices."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from annotate.db.removals import require_staying
from annotate.models import Answer, PairSlot, Preference, Project, Question, System
from annotate.queues import pairs
from annotate.queues.annotator import AnnotatorContext
from annotate.web.differences import marked_differences
from kappadesk.errors import ConflictError, InputError, NotFoundError
from kappadesk.rubrics.preferences import FIRST, RANDOM, SECOND, TIE, PreferenceRow, turned
from kappadesk.text.reasoning import final_answer
from kappadesk.text.storable import storable

SKIP = "skip"
CHOICES = {"left": FIRST, "right": SECOND, "tie": TIE, SKIP: ""}
LONGEST_NOTE = 5000


@dataclass(frozen=True)
class Shown:
    """One answer as people see it: without its system, its id, or reasoning that would give its model away."""

    text: str
    contexts: list[str]


@dataclass(frozen=True)
class BlindPair:
    question: Question
    left: Shown
    right: Shown

    @cached_property
    def differences(self) -> tuple[str, str]:
        return marked_differences(self.left.text, self.right.text)


def blind_pair(first: int, second: int, swapped: bool) -> BlindPair:
    answers = Answer.objects.in_bulk([first, second])
    left, right = (answers[pk] for pk in ((second, first) if swapped else (first, second)))
    question = Question.objects.defer("passages").get(pk=left.question_id)
    both = left.contexts and right.contexts  # or having contexts would tell one system from the other in every pair
    return BlindPair(
        question, *(Shown(final_answer(each.text), each.contexts if both else []) for each in (left, right))
    )


def winner_of(choice: str, swapped: bool) -> str:
    if choice not in CHOICES:
        raise InputError(_("The choice must be left, right, tie or skip."))
    return turned(CHOICES[choice], swapped)


def checked_note(note: str) -> str:
    if len(note := storable(note).strip()) > LONGEST_NOTE:
        raise InputError(_("A note can have up to %(most)s characters.") % {"most": f"{LONGEST_NOTE:,}"})
    return note


@transaction.atomic
def choose(
    annotator: AnnotatorContext,
    token: str,
    choice: str,
    *,
    note: str = "",
    seconds: float | None = None,
    guidelines_version: int | None = None,
) -> None:
    """Sending the same choice again changes nothing. Another one replaces it."""
    project, rater = annotator.project, annotator.rater
    project.lock_row()
    slot = PairSlot.objects.filter(rater=rater, token=storable(token)).select_related("queue").first()
    if slot is None:
        raise NotFoundError(_("This pair is no longer in the project, or was not shown to you."))
    queue, winner, note = slot.queue, winner_of(choice, slot.swapped), checked_note(note)
    require_staying(
        project, (Answer, slot.first_id), (Answer, slot.second_id), (System, queue.a_id), (System, queue.b_id)
    )
    own = Preference.objects.filter(pairs.on_pair(slot.first_id, slot.second_id), rater=rater, source=RANDOM)
    counting = pairs.with_exclusion(own, project).filter(is_excluded=False).order_by("pk")
    last, rating = counting.last(), counting.exclude(winner="").first()
    is_held = slot.expires > timezone.now()
    PairSlot.objects.filter(pk=slot.pk).update(expires=timezone.now())
    if last and (turned(last.winner, last.first_id != slot.first_id), last.note) == (winner, note):
        return
    if rating and not winner:
        raise ConflictError(_("You have chosen on this pair. Change the choice instead of skipping it."))
    if winner and not (rating or is_held or _has_room(slot)):
        raise ConflictError(_("Other people have taken this pair in the meantime."))
    current = project.guidelines_version
    seen_since = rating and rater.last_saw_verdicts_at and rater.last_saw_verdicts_at > rating.time
    Preference.objects.create(
        first_id=slot.first_id,
        second_id=slot.second_id,
        first_system_id=queue.a_id,
        second_system_id=queue.b_id,
        rater=rater,
        winner=winner,
        note=note,
        seconds=seconds,
        source=RANDOM,
        blind=not seen_since,
        guidelines_version=guidelines_version if (guidelines_version or 0) in range(1, current) else current,
    )


def _has_room(slot: PairSlot) -> bool:
    return pairs.with_room(slot.queue, slot.rater_id).filter(pk=slot.first_id).exists()


def count_own(annotator: AnnotatorContext) -> int:
    own = annotator.rater.preferences.filter(source=RANDOM).exclude(winner="")
    return own.values("first", "second").distinct().count()


def preferences_of(project: Project) -> QuerySet[Any]:
    """With `is_excluded`."""
    return pairs.with_exclusion(Preference.objects.filter(rater__project=project), project)


def choosers(project: Project) -> list[tuple[str, int]]:
    """Each person's name, with the number of their preferences that are not excluded."""
    counting = preferences_of(project).filter(is_excluded=False).exclude(winner="")
    return list(counting.order_by("rater__name").values_list("rater__name").annotate(Count("pk")))


def preference_rows(project: Project) -> Iterator[PreferenceRow]:
    names = ("first_system__name", "second_system__name", "rater__name")
    columns = ("first", "second", *names, "winner", "source", "blind", "sampled", "is_excluded")
    return map(PreferenceRow._make, preferences_of(project).order_by("pk").values_list(*columns))
