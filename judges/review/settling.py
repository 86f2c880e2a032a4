"""Adjudicates (settles) an answer, and decides whether that was blind to the judges' verdicts."""

from django.db import transaction
from django.utils.translation import gettext as _

from annotate.labels import adjudication
from annotate.models import Answer, Criterion, Label, User
from annotate.queues.votes import label_rows, only_chosen_labels_differ
from judges.versions.exposure import Seen, who_has_seen
from kappadesk.rubrics.consensus import Votes, gather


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
        seen = who_has_seen(user, answer.pk)
        blind = not why_not_blind(answer, criterion, votes, seen=seen)
        return adjudication.settle(
            user, criterion, answer.pk, value, blind=blind, part=part, note=note, replaces=replaces
        )
