"""Keeps review to the open half (the development set) while a judge is tuned, to protect the sealed test set."""

from django.db.models import QuerySet
from django.utils import timezone

from annotate.models import Criterion
from annotate.web.keyset import Tally, tally
from annotate.web.operations import RowT
from judges.models import Judge

OPEN, SEALED, BOTH = "open", "sealed", "both"


def is_being_tuned(judge: Judge) -> bool:
    return judge.tuning_since is not None or judge.versions.filter(tuned=True).exists()


def start_tuning(judge: Judge) -> None:
    """Marks the judge as being tuned, so that review hides its verdicts on the sealed half by default."""
    Judge.objects.filter(pk=judge.pk, tuning_since=None).update(tuning_since=timezone.now())
    judge.refresh_from_db(fields=["tuning_since"])


def note_errors_shown(judge: Judge) -> None:
    """Hides nothing and changes no figure. But a later edit may rest on those errors, and so counts as tuned."""
    if not judge.errors_shown:
        Judge.objects.filter(pk=judge.pk).update(errors_shown=True)


def half_to_show(judge: Judge | None, asked: str = "") -> str:
    if asked in (OPEN, SEALED, BOTH):
        return asked
    return OPEN if judge and is_being_tuned(judge) else BOTH


def held_back(criterion: Criterion) -> Tally:
    """Counts all labelled answers of the sealed half. A count of the judge's errors would reveal its test result."""
    sealed = criterion.standings.filter(answer__question__sealed=True)
    return tally(sealed.values("answer").distinct())


def in_half(rows: QuerySet[RowT], half: str) -> QuerySet[RowT]:
    """Narrows rows that each belong to an answer."""
    return rows if half == BOTH else rows.filter(answer__question__sealed=half == SEALED)
