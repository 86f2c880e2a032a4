"""Forecasts for releases with few labels, from how a judge erred on the others. They are no corrected scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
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

    def forecast(
        self, release: Responses, minus: Responses | None = None, *, skips: bool = False, within: Mask | None = None
    ) -> Forecast:
        """Of a score, or of its lead over another release's, on the questions `within`, or else on all of each one's.

        `skips` counts the skipped answers against it.
        """
        labels, (low, high) = np.where(self._sampled, self.evidence.scores, np.nan), self.evidence.scale.bounds
        if skips:
            skipped = np.flatnonzero(self.evidence.skipped)
            labels[skipped] = np.where(np.isin(skipped, release.answers), low, high)
        return self._by_first_able([release, minus] if minus else [release], labels, len(self.releases), within)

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
        """By answer. Labels outside the random samples can only widen a forecast."""
        return self.evidence.answers_with(self.evidence.items.counted) & self.evidence.random_sample

    def _new_answers(self, release: Responses) -> Mask:
        """Those that it was first to give. For a system's whole traffic, those of its latest period."""
        latest = release if release in self.releases else self.evidence.periods[release.name][-1]
        return self.givers == self.releases.index(latest)

    def _by_first_able(
        self, sides: Sequence[Responses], labels: Floats, as_of: int, within: Mask | None = None
    ) -> Forecast:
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
                estimate = self._estimate(judge, sides, labels, teaching & ~_by_other_models(judge, sides), within)
                return Forecast(estimate, None if estimate.value is None else judge.name)
        return Forecast(Estimate.unknown(reasons[0] if reasons else self.scorer.why_no_judge(*sides)))

    def _estimate(
        self, judge: Verdicts, sides: Sequence[Responses], labels: Floats, teaching: Mask, within: Mask | None
    ) -> Estimate:
        evidence = self.evidence
        (low, high), weights = evidence.scale.bounds, np.zeros(evidence.answer_count)
        counted = ~(self._sampled & np.isnan(evidence.scores))
        if within is not None:
            counted &= within[evidence.answer_questions]
        for sign, side in zip((1, -1), sides, strict=False):
            own = side.times * (side.design.weights / np.bincount(side.owners, side.times))[side.owners]
            own *= counted[side.answers]
            if not own.any():
                return Estimate.unknown(Reason.NO_CASES)
            weights[side.answers] += sign * own / own.sum()
        bounds = (low, high) if len(sides) == 1 else (low - high, high - low)
        from_labels = partial(forecast, self._verdicts_of(judge), weights=weights, scale=(low, high), bounds=bounds)
        found, picked = from_labels(labels, teaching), self._picked(sides)
        if not picked.any():
            return found
        fair = picked & judge.fair[evidence.answer_questions] & ~judge.hindsight
        return _reaching(found, from_labels(np.where(picked, evidence.scores, labels), teaching | fair))

    def _picked(self, sides: Sequence[Responses]) -> Mask:
        """Their new answers with labels outside the sample, such as a comparison's, which may show the judge wrong."""
        picked = np.zeros(self.evidence.answer_count, bool)
        for side in filter(self.has_few_labels, sides):
            picked |= self._new_answers(side)
        return picked & ~self._sampled & ~np.isnan(self.evidence.scores)

    def _verdicts_of(self, judge: Verdicts) -> Judged:
        """Each model has classes of its own."""
        if judge not in self._judged:
            predictor = self.scorer.measure.predictor(judge, np.arange(self.evidence.answer_count))
            classes = predictor.indicators.argmax(axis=1)
            for place, used in enumerate(judge.reported_models.values()):
                classes[used] += place * predictor.indicators.shape[1]
            self._judged[judge] = Judged(predictor.face, classes, self.givers, predictor.failed)
        return self._judged[judge]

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


def _by_other_models(judge: Verdicts, sides: Sequence[Responses]) -> Mask:
    """By answer: its verdict came from a model that hardly judged these releases."""
    others = np.zeros(len(judge.attempted), bool)
    if len(judge.reported_models) > 1:
        for used in judge.reported_models.values():
            others |= used & (not any(used[side.answers].mean() > STRAY_MODEL for side in sides))
    return others


def _reaching(estimate: Estimate, other: Estimate) -> Estimate:
    ends = [end for each in (estimate, other) for end in (each.low, each.high) if end is not None]
    return replace(estimate, low=min(ends), high=max(ends))


def _agree(one: Estimate, other: Estimate) -> bool:
    """Whether the gap between two estimates is within their facing margins, added in quadrature."""
    lower, upper = sorted((one, other), key=lambda each: each.value or 0)
    below, above = lower.value or 0, upper.value or 0
    return above - below <= math.hypot((lower.high or 0) - below, above - (upper.low or 0))
