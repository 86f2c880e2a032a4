"""What showing a verdict costs: that person's blindness on the answer, and perhaps a look at the sealed half."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction

from annotate.access import note_verdicts_seen, rater_for
from annotate.models import Project, Standing, User
from judges.models import Judge, SealedLook, Sighting


class Seen(NamedTuple):
    """Who has been shown a verdict on an answer."""

    by_me: bool
    by_anyone: bool


SEEN_BY_ME = Seen(by_me=True, by_anyone=True)


def note_shown(project: Project, user: User, shown: Iterable[tuple[Judge, int]]) -> None:
    """Call with each (judge, answer id) whose verdict a page or an API reply shows, or gives away by a filter."""
    pairs = set(shown)
    if not pairs:
        return
    answer_ids = sorted({answer_id for _judge, answer_id in pairs})
    sealed = Standing.objects.filter(answer__in=answer_ids, answer__question__sealed=True)
    labelled = set(sealed.values_list("answer_id", flat=True))
    looks = sorted((judge.pk, answer_id) for judge, answer_id in pairs if answer_id in labelled)
    rater = rater_for(project, user)
    with transaction.atomic():
        note_verdicts_seen(project, user)
        Sighting.objects.bulk_create([Sighting(rater=rater, answer_id=pk) for pk in answer_ids], ignore_conflicts=True)
        SealedLook.objects.bulk_create(
            [SealedLook(project=project, judge_id=judge_id, answer_id=pk) for judge_id, pk in looks],
            ignore_conflicts=True,
        )


def who_has_seen(user: User, answer_id: int) -> Seen:
    names = set(Sighting.objects.filter(answer_id=answer_id).values_list("rater__name", flat=True))
    return Seen(user.username in names, bool(names))
