"""What people would have scored a system, from a random sample of their labels and judges' verdicts on everything.

`labels` has one score per question of the system, and NaN for every question outside the labelled sample.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import Floats, floats
from kappadesk.stats.estimate import MIN_LABELS, Bounds, Estimate, Reason, Z, tidy
from kappadesk.stats.intervals import Residuals, p_value_of
from kappadesk.stats.predictors import Predictor

PROVISIONAL_BELOW = 50
MAX_JUDGES = 3
RIDGE = 2.0
CONTINUITY = 0.25  # of one label. A plain count moves in whole steps, and at some rates would cover only 92%


class Target(StrEnum):
    THIS_SET = "this_set"
    QUESTIONS_LIKE_THESE = "questions_like_these"


@dataclass(frozen=True)
class Plan:
    """About how many labelled questions a goal takes. None: labelling them all falls short, so add questions."""

    total: int | None
    more: int | None


@dataclass(frozen=True, eq=False)
class _Part:
    """Questions that are estimated together."""

    size: int
    labelled: int
    mean: float
    variance: float  # of people's scores over the part
    residuals: Residuals
    continuity: float = 0.0

    def reach(self, direction: int, span: float, z: float) -> float:
        if not self.labelled:
            return span / 2
        per_label = (1 - self.labelled / self.size) / self.labelled
        return self.residuals.reach(direction, span, z**2 * per_label) + self.continuity * per_label

    def step(self, span: float) -> float:
        """Allows for a small set's mean moving in steps."""
        return span * self.labelled / self.size**2 if self.labelled < self.size else 0.0


@dataclass(frozen=True, eq=False)
class _Fit:
    parts: tuple[_Part, ...]  # the last is the one that more labels would go to
    span: float
    target: Target

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def mean(self) -> float:
        return sum(part.size * part.mean for part in self.parts) / self.size

    def distance(self, direction: int, z: float = Z) -> float:
        reach = math.hypot(*(part.size * part.reach(direction, self.span, z) for part in self.parts)) / self.size
        if self.target == Target.THIS_SET:
            return reach + sum(part.size * part.step(self.span) for part in self.parts) / self.size
        variance = sum(part.size * (part.variance + (part.mean - self.mean) ** 2) for part in self.parts) / self.size
        return math.sqrt(reach**2 + z**2 * variance / self.size)

    def half_width_with(self, more: int) -> float:
        *others, last = self.parts
        rest = min(more, last.size - last.labelled)
        grown = [replace(part, labelled=min(part.size, part.labelled + more - rest)) for part in others]
        fit = replace(self, parts=(*grown, replace(last, labelled=last.labelled + rest)))
        return (fit.distance(1) + fit.distance(-1)) / 2


@dataclass(frozen=True)
class Score:
    estimate: Estimate
    target: Target
    provisional: bool = False
    _fit: _Fit | None = field(default=None, repr=False, compare=False)

    def p_value(self, against: float = 0.0) -> float | None:
        """Two-sided, and below 0.05 exactly when the interval excludes `against`."""
        fit, value = self._fit, self.estimate.value
        if fit is None or value is None:
            return None
        return p_value_of(abs(value - against), lambda z: fit.distance(-1 if value > against else 1, z))

    def plan(self, half_width: float) -> Plan | None:
        """The labels needed for ± `half_width`. To settle a threshold, pass its distance from the value."""
        fit, n = self._fit, self.estimate.n
        if fit is None:
            return None
        choices = range(fit.size - n + 1)
        more = bisect_left(choices, True, key=lambda more: fit.half_width_with(more) <= half_width)
        return Plan(n + more, more) if more in choices else Plan(None, None)


def human_score(labels: ArrayLike, bounds: Bounds, *, target: Target = Target.THIS_SET) -> Score:
    scores = floats(labels)
    if np.isnan(scores).all():
        return Score(Estimate.unknown(Reason.NO_LABELS), target)
    return _score([_human_part(scores, bounds)], bounds, target)


def corrected_score(
    labels: ArrayLike,
    judges: Sequence[Predictor],
    bounds: Bounds,
    *,
    target: Target = Target.THIS_SET,
    tuned: ArrayLike | None = None,
) -> Score:
    """Pass only judges that have attempted every answer, the most tested first: three are used.

    `tuned` marks every question whose label the tuning could see, not only those it picked as examples. People alone
    score that part, and the two parts are combined by size.
    """
    scores = floats(labels)
    labelled = ~np.isnan(scores)
    n = int(labelled.sum())
    if any(len(judge.face) != len(scores) for judge in judges):
        raise ValueError("Every judge needs one row per question, as the labels have.")
    if not n or not judges:
        return Score(Estimate.unknown(Reason.NO_JUDGE if n else Reason.NO_LABELS, n), target)
    seen = np.zeros(len(scores), bool) if tuned is None else np.asarray(tuned, bool)
    rest = ~seen
    if labelled[rest].sum() < MIN_LABELS or rest.sum() < 2:
        if labelled.all():
            return human_score(scores, bounds, target=target)
        return Score(Estimate.unknown(Reason.TOO_FEW_LABELS, int(labelled[rest].sum())), target)
    judges = judges[:MAX_JUDGES]
    if not seen.any():
        return _score([_regression_part(scores, judges)], bounds, target)
    untuned = _regression_part(scores[rest], [judge.take(rest) for judge in judges])
    return _score([_human_part(scores[seen], bounds), untuned], bounds, target)


def score_difference(
    labels_a: ArrayLike,
    labels_b: ArrayLike,
    bounds: Bounds,
    judges: Sequence[tuple[Predictor, Predictor]] = (),
    *,
    target: Target = Target.THIS_SET,
    tuned: ArrayLike | None = None,
) -> Score:
    """System A minus system B, row by row on the questions both answered. Without judges it is human-only.

    Each pair in `judges` is one judge on A and on B. `bounds` is the scale of one system.
    """
    differences = floats(labels_a) - floats(labels_b)
    span = bounds[1] - bounds[0]
    if not judges:
        return human_score(differences, (-span, span), target=target)
    return corrected_score(differences, [a.minus(b) for a, b in judges], (-span, span), target=target, tuned=tuned)


def skips_at_ends(
    labels: ArrayLike,
    skipped: ArrayLike,
    bounds: Bounds,
    judges: Sequence[Predictor] = (),
    *,
    target: Target = Target.THIS_SET,
    tuned: ArrayLike | None = None,
) -> tuple[Estimate, Estimate]:
    """The score if every skip in the sample were worst, and if every one were best. Without judges, human-only."""
    worst, best = (
        corrected_score(filled, judges, bounds, target=target, tuned=tuned)
        if judges
        else human_score(filled, bounds, target=target)
        for filled in (np.where(np.asarray(skipped, bool), end, floats(labels)) for end in bounds)
    )
    return worst.estimate, best.estimate


def label_multiplier(human: Estimate, corrected: Estimate) -> float | None:
    """How many human-only labels each label is worth with the judges' help. It can be below 1."""
    if not human.width or not corrected.width:
        return None
    return tidy((human.width / corrected.width) ** 2)


def _human_part(scores: Floats, bounds: Bounds) -> _Part:
    given = scores[~np.isnan(scores)]
    if not len(given):
        return _Part(len(scores), 0, sum(bounds) / 2, (bounds[1] - bounds[0]) ** 2 / 4, Residuals.of(np.zeros(1)))
    continuity = CONTINUITY if tuple(bounds) == (0, 1) and np.isin(given, (0, 1)).all() else 0.0
    return _Part(len(scores), len(given), float(given.mean()), float(given.var()), Residuals.of(given), continuity)


def _regression_part(scores: Floats, judges: Sequence[Predictor]) -> _Part:
    labelled = ~np.isnan(scores)
    face = np.mean([judge.face for judge in judges], axis=0)
    design = np.hstack([np.ones((len(scores), 1)), *(judge.indicators for judge in judges)])
    sample, given = design[labelled], scores[labelled]
    inverse = np.linalg.inv(sample.T @ sample + np.diag([0.0] + [RIDGE] * (design.shape[1] - 1)))
    predicted = face + design @ (inverse @ (sample.T @ (given - face[labelled])))
    errors = given - predicted[labelled]
    leverage = ((sample @ inverse) * sample).sum(axis=1)
    variance = float(predicted.var() + (errors**2).mean())
    return _Part(len(scores), len(given), float(predicted.mean()), variance, Residuals.of(errors / (1 - leverage)))


def _score(parts: list[_Part], bounds: Bounds, target: Target) -> Score:
    fit = _Fit(tuple(parts), bounds[1] - bounds[0], target)
    value = min(max(fit.mean, bounds[0]), bounds[1])
    n = sum(part.labelled for part in parts)
    estimate = Estimate.within(bounds, value, value - fit.distance(-1), value + fit.distance(1), n)
    exact = n == fit.size and target == Target.THIS_SET
    return Score(estimate, target, parts[-1].labelled < PROVISIONAL_BELOW and not exact, fit)
