"""Verdict exposure. Pages and the API get the verdicts that they show from here, which records who saw them.

Whoever has seen a verdict on an answer cannot settle it blind, and each sealed answer seen counts as test-set access.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotate.models import ConsensusLabel, Project, Rater, User
from annotate.web.access import note_verdicts_seen
from judges.models import Cause, SealedAccess, Verdict, VerdictExposure


class Seen(NamedTuple):
    """Who has been shown a verdict on an answer."""

    by_me: bool
    by_anyone: bool


SEEN_BY_ME = Seen(by_me=True, by_anyone=True)


def reveal_verdicts(
    project: Project, user: User, verdicts: QuerySet[Verdict], statuses: Collection[str] = Verdict.Status.values
) -> list[Verdict]:
    """Loads verdicts to show to a person, and records that. Those of other `statuses` come without their content."""
    found = list(verdicts.annotate(judge_id=F("version__judge")))
    _record(project, user, {(each.judge_id, each.answer_id) for each in found if each.status in statuses})
    for withheld in (each for each in found if each.status not in statuses):
        withheld.value, withheld.score, withheld.confidence, withheld.detail, withheld.raw = "", None, None, {}, ""
        if withheld.status != Verdict.Status.NOT_APPLICABLE:  # that reason tells of no grade
            withheld.reason = ""
    return list(found)


def reveal_causes(project: Project, user: User, causes: QuerySet[Cause]) -> list[Cause]:
    """The same for the causes of disagreements, since a cause gives its verdict away."""
    found = list(causes.select_related("judge", "rater"))
    _record(project, user, {(cause.judge_id, cause.answer_id) for cause in found})
    return found


def note_judged(project: Project, user: User, judge_id: int, answer_ids: Collection[int]) -> None:
    """For a verdict that was made on request and not stored. `answer_ids` are the stored answers that it was about."""
    _record(project, user, {(judge_id, pk) for pk in answer_ids})


def note_quoted(project: Project, user: User, answer_ids: Collection[int]) -> None:
    """For the verdicts that a report quotes. None is sealed, and a snapshot may outlive its judge."""
    if answer_ids:
        # A new reader is made in one step: changing them afterwards would outdate the report that they are reading.
        seen = {"saw_verdicts_at": timezone.now()}
        Rater.including_hidden.get_or_create(project=project, name=user.username, defaults=seen)
        _note_exposure(project, user, answer_ids)


@transaction.atomic(savepoint=False)
def _note_exposure(project: Project, user: User, answer_ids: Collection[int]) -> None:
    rater = note_verdicts_seen(project, user)
    VerdictExposure.objects.bulk_create(
        [VerdictExposure(rater=rater, answer_id=pk) for pk in answer_ids], ignore_conflicts=True
    )


def _record(project: Project, user: User, pairs: set[tuple[int, int]]) -> None:
    """Each pair is a judge's id and an answer's."""
    if not pairs:
        return
    answer_ids = sorted({answer_id for _judge, answer_id in pairs})
    sealed = ConsensusLabel.objects.filter(answer__in=answer_ids, answer__question__sealed=True)
    labelled = set(sealed.values_list("answer_id", flat=True))
    looks = sorted(pair for pair in pairs if pair[1] in labelled)
    with transaction.atomic():
        _note_exposure(project, user, answer_ids)
        SealedAccess.objects.bulk_create(
            [SealedAccess(project=project, judge_id=judge_id, answer_id=pk) for judge_id, pk in looks],
            ignore_conflicts=True,
        )


def who_has_seen(user: User, answer_id: int) -> Seen:
    names = set(VerdictExposure.objects.filter(answer_id=answer_id).values_list("rater__name", flat=True))
    return Seen(user.username in names, bool(names))
