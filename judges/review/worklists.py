"""Lists of answers to adjudicate, in the project's random order. Nothing here reads a verdict."""

from django.db.models import QuerySet

from annotate.labels.references import labels_in_doubt
from annotate.models import ConsensusLabel, Criterion
from annotate.web.keyset import Place, page_of

DISPUTES, IN_DOUBT, SETTLED = "disputes", "corrected", "settled"
WORKLISTS = (DISPUTES, IN_DOUBT, SETTLED)


def worklist(criterion: Criterion, name: str = DISPUTES) -> QuerySet[ConsensusLabel]:
    """One row for each answer, or each part of one."""
    if name == IN_DOUBT:
        return labels_in_doubt(criterion)
    standings = ConsensusLabel.objects.filter(criterion=criterion)
    return standings.filter(settled=True) if name == SETTLED else standings.filter(disputed=True)


def next_id(rows: QuerySet[ConsensusLabel], after: ConsensusLabel | None = None) -> int | None:
    """The id of the next row. It wraps around after the last, since earlier rows may have been skipped."""
    if after is None:
        return next(iter(page_of(rows, size=1).ids), None)
    following = page_of(rows, after=Place(after.position, after.pk), size=1).ids
    return following[0] if following else next_id(rows.exclude(pk=after.pk))
