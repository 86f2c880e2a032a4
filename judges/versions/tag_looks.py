"""Test-set access for the judges of failure tags, whose prompt is a description written from the tagged answers.

The description comes before the judge, so a look waits in the audit log until there is a judge to count it for.
"""

from collections.abc import Collection

from django.db import transaction

from annotate.accounts import audit
from annotate.models import Project, User
from judges.models import SealedAccess
from judges.versions.open_half import chunks

_LOOKED = "tags-sealed-seen"


@transaction.atomic
def count_tag_looks(project: Project, user: User, answer_ids: Collection[int]) -> None:
    """For answers that are listed with their notes and tags. They show every tag, so they count for every judge."""
    sealed = set(project.answers.filter(pk__in=answer_ids, question__sealed=True).values_list("pk", flat=True))
    if sealed and (new := sealed - _seen(project)):
        audit.record(user, project, _LOOKED, answers=sorted(new))
    _count(project, sealed)


def count_earlier_looks(project: Project) -> None:
    """Call after making a tag's judge."""
    for chunk in chunks(sorted(_seen(project))):
        _count(project, list(project.answers.filter(pk__in=chunk).values_list("pk", flat=True)))


def _seen(project: Project) -> set[int]:
    details = audit.entries_of(project).filter(action=_LOOKED).values_list("detail", flat=True)
    return {pk for detail in details for pk in detail["answers"]}


def _count(project: Project, answer_ids: Collection[int]) -> None:
    if answer_ids:
        judges = project.judges.filter(criterion__tags__isnull=False)
        looks = [SealedAccess(project=project, judge=judge, answer_id=pk) for judge in judges for pk in answer_ids]
        SealedAccess.objects.bulk_create(looks, ignore_conflicts=True)
