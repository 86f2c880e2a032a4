"""What the gate's `--forecast` decides on, for a system that has few labels of its own."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kappadesk.report import wording
from kappadesk.report.differences import difference
from kappadesk.report.evidence import Responses
from kappadesk.report.forecasts import Forecaster
from kappadesk.report.releases import timeline
from kappadesk.report.unpaired import on_other_questions
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.correction import Target
from kappadesk.stats.estimate import MIN_LABELS, Estimate, Z

UNLIKE_QUESTIONS = "They answered different questions, which must be alike for this to be fair."


class Grounds(NamedTuple):
    estimate: Estimate
    sentence: str
    worst: Estimate | None = None  # with skipped and unanswered questions counted against the system, if it has any


def forecast_grounds(
    forecaster: Forecaster, system: Responses, other: Responses | None, answered_only: bool
) -> Grounds | None:
    """None where the labels are enough to do without a forecast."""
    sides, scorer = [system, other] if other else [system], forecaster.scorer
    if not any(map(forecaster.has_few_labels, sides)):
        return None
    changes = difference(scorer, system, other).changes if other else None
    if changes and len(changes.used) >= MIN_LABELS:
        return None
    evidence, apart = scorer.evidence, other is not None and on_other_questions(system, other)
    unanswered = system.failed if answered_only or apart else evidence.unanswered(system)
    shared = asked = None
    if other and not apart:  # as a measured difference is, it is taken on the questions that both answered
        shared = ~evidence.absent(system) & ~evidence.absent(other)
        unanswered = (system.failed if answered_only else evidence.absent(system)) & ~evidence.absent(other)
        asked = shared | unanswered
    estimate, judge = forecaster.forecast(system, other, within=shared)
    if judge is None:
        return Grounds(estimate, f"There is no forecast: {wording.reason(estimate.reason)}.")
    scores = [forecaster.forecast(side, within=shared).estimate for side in sides]
    worst = forecaster.forecast(system, other, skips=True, within=asked).estimate
    if apart or scorer.target == Target.QUESTIONS_LIKE_THESE:
        estimate, worst = (_for_like_questions(forecaster, each, sides, scores) for each in (estimate, worst))
    if other:
        answered = system.design.weights[slice(None) if shared is None else shared[system.questions]].sum()
        lead = (scores[0].value or 0) - evidence.scale.missing_score
        worst = worst.mapped(offset=-max(lead, 0) * unanswered.sum() / (answered + unanswered.sum()))
    else:
        worst = scorer.with_unanswered(system, worst, unanswered)
    title = f"{system.name} minus {other.name}" if other else f"the score of {system.name}"
    if shared is not None and shared.sum() < max(len(side.questions) for side in sides):
        title += f", on the {shared.sum():,} questions that both answered,"
    sentence = wording.joined(
        f"The forecast for {title} is {wording.stated(estimate)}. It is not a measurement: it holds only if {judge} "
        f"errs as it did on {estimate.n:,} labelled answers.",
        *_blind_spots(next(each for each in scorer.judges if each.name == judge), sides),
        UNLIKE_QUESTIONS if apart else "",
        _record(forecaster),
    )
    return Grounds(estimate, sentence, worst if unanswered.any() or any(s.skipped.any() for s in sides) else None)


def _blind_spots(judge: Verdicts, sides: list[Responses]) -> Iterator[str]:
    answers = np.unique(np.concatenate([side.answers for side in sides]))
    if silent := int((judge.failed | judge.not_applicable)[answers].sum()):
        yield f"It gave no verdict on {silent:,} answers, which could score anything until they are labelled."
    if judge.gives == "score":
        yield "It gives only numbers, so it is not tested for drift."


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
