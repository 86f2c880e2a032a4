"""How many answers a version has judged, and what the rest would take."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from django.db.models import Count, Q, QuerySet

from annotate.queues.retirement import live
from judges.models import JudgeVersion, Verdict
from judges.runs.planning import SETTLED
from judges.runs.scopes import applicable_answers, unsettled
from judges.versions import configs
from judges.versions.endpoints import cost_of
from judges.versions.grading import evaluator_of
from kappadesk.evaluators.registry import needs_of

_SAMPLE_SIZE = 500


@dataclass(frozen=True)
class Coverage:
    answers: int  # the live ones, which all the counts are of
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
    project = version.judge.project
    verdicts = live(version.verdicts.filter(repeat=0), project)
    return Coverage(project.answer_count - project.retired_answer_count, **verdicts.aggregate(**statuses))


def forecast(version: JudgeVersion, answers: int) -> Forecast:
    """For those of this many more answers that the version applies to, from the means of its verdicts on such."""
    kind = evaluator_of(version)
    if kind is None or version.endpoint is None:
        return Forecast(answers, 0)
    given = version.verdicts.filter(repeat=0, status__in=SETTLED).order_by("answer_id")
    if needs_of(kind, version.prompt):
        applicable = applicable_answers(version)
        running = configs.successor(version) if configs.why_outdated(version) else version
        answers = min(answers, (unsettled(applicable, running) if running else applicable).count())
        given = given.filter(answer__in=applicable)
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
