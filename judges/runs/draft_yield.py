"""What a run of drafting has made, and a forecast of the rest."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Sum

from judges.models import Draft, Run
from judges.runs.forecast import commonest_failures
from judges.versions.endpoints import cost_of

Status = Draft.Status


@dataclass(frozen=True)
class Yield:
    """Of one run."""

    kinds: dict[str, int]  # the kept drafts, by each kind that was asked for
    dropped: list[tuple[str, int]]  # by reason, the commonest first
    failed: list[tuple[str, int]]

    @property
    def kept(self) -> int:
        return sum(self.kinds.values())


@dataclass(frozen=True)
class DraftForecast:
    drafts: int
    input_tokens: int
    output_tokens: int
    cost: float | None  # None without prices


def yield_of(run: Run) -> Yield:
    kept = Counter(run.drafts.filter(status=Status.KEPT).values_list("kind", flat=True))
    dropped = run.drafts.filter(status=Status.DROPPED).values_list("reason").annotate(count=Count("pk"))
    kinds = {kind: kept[kind] for kind in run.options["kinds"]}
    return Yield(kinds, list(dropped.order_by("-count", "reason")), commonest_failures(run.drafts.all(), 5))


def forecast_after(trial: Run) -> DraftForecast | None:
    """For the drafts that it was a trial of, at its tokens for each one kept. So dropped tries are paid for too."""
    kept = trial.drafts.filter(status=Status.KEPT).count()
    left = trial.options["count"] - kept
    used = trial.drafts.aggregate(read=Sum("input_tokens"), written=Sum("output_tokens"))
    if not (trial.options["trial"] and trial.state == Run.State.FINISHED and kept and left and used["read"]):
        return None
    read, written = (round(tokens * left / kept) for tokens in (used["read"], used["written"]))
    return DraftForecast(left, read, written, cost_of(trial.endpoint, read, written))
