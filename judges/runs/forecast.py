"""Trying a judge on a few answers, and what the rest would take."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotate.models import Answer
from judges import recipes
from judges.endpoints import cost_of
from judges.models import JudgeVersion, Run, Verdict
from judges.runs import control
from judges.runs.planning import SETTLED
from judges.runs.step import evaluator_of
from kappadesk.errors import ConflictError

TRIAL_SIZE = 5
_SAMPLE_SIZE = 500


@dataclass(frozen=True)
class Coverage:
    answers: int
    scored: int = 0
    not_applicable: int = 0
    failed: int = 0

    @property
    def judged(self) -> int:
        return self.scored + self.not_applicable

    @property
    def left(self) -> int:
        """What a run would work on: the failed, the stale and those never asked."""
        return max(self.answers - self.judged, 0)


@dataclass(frozen=True)
class Forecast:
    answers: int
    calls: int
    measured_on: int = 0  # the verdicts that it is drawn from; without any, `calls` is the evaluator's usual number
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


def coverage_of(version: JudgeVersion) -> Coverage:
    statuses = {status.value: Count("pk", filter=Q(status=status)) for status in (*SETTLED, Verdict.Status.FAILED)}
    return Coverage(version.judge.project.answer_count, **version.verdicts.filter(repeat=0).aggregate(**statuses))


def start_trial(version: JudgeVersion, **limits: Any) -> Run:
    """A real run, so its verdicts are kept. It stays in the open half, as the prompt may be edited in their light."""
    control.check_runnable(version)
    version = recipes.renewed(version)
    judged = version.verdicts.filter(answer=OuterRef("pk"), repeat=0, status__in=SETTLED)
    waiting = Answer.objects.filter(~Exists(judged), project=version.judge.project_id).order_by("position")
    chosen = list(waiting.filter(question__sealed=False).values_list("pk", flat=True)[:TRIAL_SIZE])
    chosen = chosen or list(waiting.values_list("pk", flat=True)[:TRIAL_SIZE])
    if not chosen:
        raise ConflictError(_("No answer is waiting for this judge."))
    options = {"scope": "chosen", "answers": sorted(chosen), "repeats": 1, "trial": True}
    return control.start_selection(version, options, **limits)


def forecast(version: JudgeVersion, answers: int) -> Forecast:
    """For this many more verdicts, from the means of those that the version has given."""
    kind = evaluator_of(version)
    if kind is None or version.endpoint is None:
        return Forecast(answers, 0)
    given = version.verdicts.filter(repeat=0, status__in=SETTLED).order_by("answer_id")
    sample = list(given.values_list("detail__calls", "input_tokens", "output_tokens")[:_SAMPLE_SIZE])
    if not any(calls for calls, _read, _written in sample):
        return Forecast(answers, answers * (kind.chat_calls + bool(version.settings.get("embedding_model"))))
    calls, read, written = (
        round(answers * fmean(each or 0 for each in column)) for column in zip(*sample, strict=True)
    )
    return Forecast(answers, calls, len(sample), read, written, cost_of(version.endpoint, read, written))


def commonest_failures(rows: QuerySet[Any], most: int) -> list[tuple[str, int]]:
    """Each reason among these verdicts or attempts, with how often it was given."""
    counted = rows.filter(status="failed").values_list("reason").annotate(count=Count("pk"))
    return list(counted.order_by("-count", "reason")[:most])
