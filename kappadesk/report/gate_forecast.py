"""What the gate's `--forecast` decides on, for a system that has few labels of its own."""

import math
from typing import NamedTuple

from kappadesk.report import wording
from kappadesk.report.evidence import Responses
from kappadesk.report.forecasts import Forecaster
from kappadesk.report.releases import timeline
from kappadesk.report.unpaired import on_other_questions
from kappadesk.stats.correction import Target
from kappadesk.stats.estimate import Estimate, Z


class Grounds(NamedTuple):
    estimate: Estimate
    sentence: str


def forecast_grounds(
    forecaster: Forecaster, system: Responses, other: Responses | None, answered_only: bool
) -> Grounds | None:
    """Skipped and unanswered questions count against the system. None where labels are enough to do without."""
    sides = [system, other] if other else [system]
    if not any(map(forecaster.has_few_labels, sides)):
        return None
    own = [forecaster.forecast(side) for side in sides]
    estimate, judge = forecaster.forecast(system, other, skips=True)
    if judge is None:
        return Grounds(estimate, f"There is no forecast: {wording.reason(estimate.reason)}.")
    evidence, apart = forecaster.evidence, other is not None and on_other_questions(system, other)
    if apart or forecaster.scorer.target == Target.QUESTIONS_LIKE_THESE:
        estimate = _for_like_questions(forecaster, estimate, sides, [each.estimate for each in own])
    unanswered = system.failed if answered_only or apart else evidence.unanswered(system)
    counted = ""
    if unanswered.any():
        alone = own[0].estimate
        lost = (alone.value or 0) - (forecaster.scorer.with_unanswered(system, alone, unanswered).value or 0)
        estimate = estimate.mapped(offset=-max(lost, 0))
        counted = f", with {unanswered.sum():,} unanswered questions counted as missing"
    title = f"{system.name} minus {other.name}" if other else f"the score of {system.name}"
    return Grounds(
        estimate,
        f"The forecast for {title} is {wording.stated(estimate)}{counted}. It is not a measurement: it holds only if "
        f"{judge} errs as it did on {estimate.n:,} labelled answers. {_record(forecaster)}",
    )


def _for_like_questions(
    forecaster: Forecaster, estimate: Estimate, sides: list[Responses], scores: list[Estimate]
) -> Estimate:
    """Adds the luck of each side's questions, at the largest variance that a score with its mean can have."""
    (low, high), variance = forecaster.evidence.scale.bounds, 0.0
    for side, score in zip(sides, scores, strict=True):
        mean, shares = (low + high) / 2 if score.value is None else score.value, side.design.cluster_shares
        variance += (high - mean) * (mean - low) * float(shares @ shares)
    value, luck = estimate.value or 0, Z * math.sqrt(variance)
    down, up = (math.hypot(luck, value - (end or 0)) for end in (estimate.low, estimate.high))
    bounds = (low, high) if len(sides) == 1 else (low - high, high - low)
    return Estimate.within(bounds, value, value - down, value + up, estimate.n)


def _record(forecaster: Forecaster) -> str:
    releases = timeline(forecaster.evidence) or forecaster.releases
    checked = (forecaster.past_forecast(each, forecaster.scorer.score(each).best.estimate) for each in releases)
    past = [each.held for each in checked if each]
    if not past:
        return "No earlier forecast has been checked against labels yet."
    return f"Earlier forecasts that later labels bore out: {sum(past)} of {len(past)}."
