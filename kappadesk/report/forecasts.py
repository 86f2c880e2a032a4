"""Forecasts for releases with few labels, from how a judge erred on the others. They are no corrected scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kappadesk.report.drift import errors_by_release
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.releases import first_givers, history, timeline
from kappadesk.report.scores import Scorer
from kappadesk.report.trend_values import PastForecast
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.estimate import MIN_LABELS, Estimate, Reason
from kappadesk.stats.forecast import Judged, forecast

STRAY_MODEL = 0.02  # of a release's verdicts may come from a model that has no past


class Forecast(NamedTuple):
    estimate: Estimate
    judge: str | None = None


@dataclass(frozen=True, eq=False)
class Forecaster:
    scorer: Scorer
    _judged: dict[Verdicts, Judged] = field(default_factory=dict)
    _flags: dict[Verdicts, int | None] = field(default_factory=dict)

    @property
    def evidence(self) -> Evidence:
        return self.scorer.evidence

    @cached_property
    def releases(self) -> list[Responses]:
        return history(self.evidence)

    @cached_property
    def givers(self) -> Integers:
        return first_givers(self.evidence, self.releases)

    def has_few_labels(self, release: Responses) -> bool:
        """On the answers that are new in it: those that it shares with earlier releases say nothing of the rest."""
        new = self._new_answers(release)
        known = new & self._sampled
        return len(np.unique(self.evidence.answer_questions[known])) < MIN_LABELS and bool((new & ~known).any())

    def forecast(self, release: Responses, minus: Responses | None = None, *, skips: bool = False) -> Forecast:
        """Of a score, or of its lead over another release's. `skips` counts the skipped answers against it."""
        labels, (low, high) = np.where(self._sampled, self.evidence.scores, np.nan), self.evidence.scale.bounds
        if skips:
            skipped = np.flatnonzero(self.evidence.skipped)
            labels[skipped] = np.where(np.isin(skipped, release.answers), low, high)
        return self._by_first_able([release, minus] if minus else [release], labels, len(self.releases))

    def past_forecast(self, release: Responses, score: Estimate) -> PastForecast | None:
        """Worked out anew, from the samples of earlier releases alone."""
        if self.has_few_labels(release) or score.value is None or not self._new_answers(release).any():
            return None
        place, earlier = self.releases.index(release), np.zeros(self.evidence.answer_count, bool)
        for each in self.releases[:place]:
            earlier[each.reached] = True
        found = self._by_first_able([release], np.where(earlier & self._sampled, self.evidence.scores, np.nan), place)
        return PastForecast(found.judge, found.estimate, _agree(found.estimate, score)) if found.judge else None

    @cached_property
    def _sampled(self) -> Mask:
        """By answer. Labels outside the random samples play no part."""
        return self.evidence.answers_with(self.evidence.items.counted) & self.evidence.random_sample

    def _new_answers(self, release: Responses) -> Mask:
        """Those that it was first to give. For a system's whole traffic, those of its latest period."""
        latest = release if release in self.releases else self.evidence.periods[release.name][-1]
        return self.givers == self.releases.index(latest)

    def _by_first_able(self, sides: Sequence[Responses], labels: Floats, as_of: int) -> Forecast:
        """By the most tested judge that has a past, and was not flagged before the release at place `as_of`."""
        new = self.releases.index(sides[0]) if sides[0] in self.releases else -1
        reasons = []
        for judge in self.scorer.helping(*sides):
            fair = self.evidence.answers_with(judge.measurable) & judge.attempted & ~judge.hindsight
            teaching = fair & self._sampled & ~np.isnan(labels)
            if (teaching & (self.givers != new)).sum() < MIN_LABELS:
                reasons.append(Reason.NO_HISTORY)
            elif self._flagged_before(judge, as_of) or any(_new_model(judge, side, teaching) for side in sides):
                reasons.append(Reason.JUDGE_DRIFTED)
            else:
                estimate = self._estimate(judge, sides, labels, teaching)
                return Forecast(estimate, None if estimate.value is None else judge.name)
        return Forecast(Estimate.unknown(reasons[0] if reasons else self.scorer.why_no_judge(*sides)))

    def _estimate(self, judge: Verdicts, sides: Sequence[Responses], labels: Floats, teaching: Mask) -> Estimate:
        (low, high), weights = self.evidence.scale.bounds, np.zeros(self.evidence.answer_count)
        unscored = self._sampled & np.isnan(self.evidence.scores)
        for sign, side in zip((1, -1), sides, strict=False):
            own = side.times * (side.design.weights / np.bincount(side.owners, side.times))[side.owners]
            own *= ~unscored[side.answers]
            if not own.any():
                return Estimate.unknown(Reason.NO_CASES)
            weights[side.answers] += sign * own / own.sum()
        if judge not in self._judged:
            predictor = self.scorer.measure.predictor(judge, np.arange(len(weights)))
            self._judged[judge] = Judged(predictor.face, predictor.indicators.argmax(axis=1), self.givers)
        bounds = (low, high) if len(sides) == 1 else (low - high, high - low)
        return forecast(self._judged[judge], labels, teaching, weights, high - low, bounds)

    def _flagged_before(self, judge: Verdicts, place: int) -> bool:
        """Undated systems raise no flag in the report. But if it errs otherwise on them, its past is no guide."""
        if judge not in self._flags:
            dated = timeline(self.evidence)
            orders = [dated] if dated == self.releases else [dated, self.releases]
            errors = (enumerate(errors_by_release(self.evidence, judge, order)) for order in orders)
            self._flags[judge] = min((at for rows in errors for at, each in rows if each.flagged), default=None)
        return (first := self._flags[judge]) is not None and first < place


def _new_model(judge: Verdicts, release: Responses, teaching: Mask) -> bool:
    models = judge.reported_models.values()
    return len(models) > 1 and any(
        used[release.answers].mean() > STRAY_MODEL and (used & teaching).sum() < MIN_LABELS for used in models
    )


def _agree(one: Estimate, other: Estimate) -> bool:
    """Whether the gap between two estimates is within their facing margins, added in quadrature."""
    lower, upper = sorted((one, other), key=lambda each: each.value or 0)
    below, above = lower.value or 0, upper.value or 0
    return above - below <= math.hypot((lower.high or 0) - below, above - (upper.low or 0))
