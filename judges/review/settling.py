"""Adjudication (settling): the answers that wait for it, and whether a settlement is blind to the verdicts."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotate.labels import adjudication
from annotate.labels.references import labels_in_doubt
from annotate.models import Answer, ConsensusLabel, Criterion, Label, User
from annotate.queues.votes import label_rows
from annotate.web.keyset import Place, page_of
from judges.versions.exposure import Seen, who_has_seen
from kappadesk.rubrics.chosen import only_chosen_labels_differ
from kappadesk.rubrics.consensus import Votes, gather

DISPUTES, IN_DOUBT, SETTLED = "disputes", "corrected", "settled"
WORKLISTS = (DISPUTES, IN_DOUBT, SETTLED)


def worklist(criterion: Criterion, name: str = DISPUTES) -> QuerySet[ConsensusLabel]:
    """One row for each answer, or each part of one. It reads no verdict."""
    if name == IN_DOUBT:
        return labels_in_doubt(criterion)
    rows = ConsensusLabel.objects.filter(criterion=criterion)
    return rows.filter(settled=True) if name == SETTLED else rows.filter(disputed=True)


def next_id(rows: QuerySet[ConsensusLabel], after: ConsensusLabel | None = None) -> int | None:
    """The id of the next row. It wraps around after the last, since earlier rows may have been skipped."""
    if after is None:
        return next(iter(page_of(rows, size=1).ids), None)
    following = page_of(rows, after=Place(after.position, after.pk), size=1).ids
    return following[0] if following else next_id(rows.exclude(pk=after.pk))


def why_not_blind(answer: Answer, criterion: Criterion, votes: Votes, *, seen: Seen) -> str:
    """The reason why a settlement would not be blind, or an empty text if it would."""
    if seen.by_me:
        return _("You have been shown a verdict on this answer, so what you settle counts only after review.")
    if votes.reviewed:
        return _(
            "This was settled in review, where a verdict may have had a say, so a change counts only after review."
        )
    if only_chosen_labels_differ(votes, criterion.project.wanted_at(answer.overlap_draw)):
        return _("Only the extra labels of a manager's queue differ here, so what you settle counts only after review.")
    if seen.by_anyone and len(set(votes.ratings.values())) < 2:
        return _("People do not differ here, and a colleague has seen a verdict, so a change counts only after review.")
    return ""


def settle(
    user: User,
    criterion: Criterion,
    answer: Answer,
    value: str,
    *,
    part: str = "",
    note: str = "",
    replaces: int | None = None,
) -> Label:
    """`annotate.labels.adjudication.settle`, blind unless `why_not_blind` gives a reason."""
    with transaction.atomic():
        votes = gather(label_rows(answer.labels.all())).get((answer.pk, criterion.pk, part), Votes())
        blind = not why_not_blind(answer, criterion, votes, seen=who_has_seen(user, answer.pk))
        return adjudication.settle(
            user, criterion, answer.pk, value, blind=blind, part=part, note=note, replaces=replaces
        )
