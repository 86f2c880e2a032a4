"""How well a numeric judge orders answers. Rows where either number is NaN are left out.

Each interval is the score interval on the statistic's influence function, summed by question.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kappadesk.stats.arrays import Floats, floats, subset
from kappadesk.stats.estimate import Estimate, Reason, tidy
from kappadesk.stats.intervals import Linearised

MIN_ANSWERS = 5
ROC_POINTS = 200
# An answer ranked at the wrong end pulls a rank correlation about this many times as far as it would pull a mean.
OUTLIER_PULL = 2.0


@dataclass(frozen=True)
class RocPoint:
    threshold: float | None  # scores at least this high count as the top class; None is the corner that passes nothing
    false_positive_rate: float
    true_positive_rate: float


@dataclass(frozen=True)
class Roc:
    auc: Estimate
    points: tuple[RocPoint, ...] = ()


class _Order:
    """Compares each value with all the others, in linear time."""

    def __init__(self, values: Floats) -> None:
        distinct, self.places = np.unique(values, return_inverse=True)
        self.levels = len(distinct)

    def lead(self, weights: Floats) -> Floats:
        """For each i, the mean over j of sign(value i - value j) * weight j."""
        totals = np.bincount(self.places, weights)
        return (2 * totals.cumsum() - totals - totals.sum())[self.places] / len(weights)

    def untied(self) -> Floats:
        return 1 - np.bincount(self.places)[self.places] / len(self.places)


def spearman(scores: ArrayLike, labels: ArrayLike, *, questions: ArrayLike | None = None) -> Estimate:
    a, b, questions = _complete(scores, labels, questions)
    if reason := _why_not(a, b):
        return Estimate.unknown(reason, len(a))
    x, y = _Order(a), _Order(b)
    u, v = x.lead(np.ones(len(a))), y.lead(np.ones(len(a)))
    joint = (u * v - x.lead(v) - y.lead(u)) / 3
    return _correlation(joint, (u**2 - 2 * x.lead(u)) / 3, (v**2 - 2 * y.lead(v)) / 3, questions, degree=3)


def kendall(scores: ArrayLike, labels: ArrayLike, *, questions: ArrayLike | None = None) -> Estimate:
    """Tau-b, which allows for ties."""
    a, b, questions = _complete(scores, labels, questions)
    if reason := _why_not(a, b):
        return Estimate.unknown(reason, len(a))
    few, many = sorted((_Order(a), _Order(b)), key=lambda order: order.levels)
    concordance = np.zeros(len(a))
    for level in range(few.levels):
        concordance += np.sign(few.places - level) * many.lead(floats(few.places == level))
    return _correlation(concordance, few.untied(), many.untied(), questions, degree=2)


def roc(scores: ArrayLike, top: ArrayLike, *, questions: ArrayLike | None = None) -> Roc:
    """`top` is the consensus label's weight on the top class: 1, 0, or a fraction for a tie."""
    numbers, positive, questions = _complete(scores, top, questions)
    n, negative = len(numbers), 1 - positive
    if n < MIN_ANSWERS:
        return Roc(Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n))
    if not (positive.any() and negative.any()):
        return Roc(Estimate.unknown(Reason.ONE_CLASS, n))
    order = _Order(numbers)
    positive_weight, negative_weight = positive / positive.mean(), negative / negative.mean()
    above, below = (1 + order.lead(negative_weight)) / 2, (1 - order.lead(positive_weight)) / 2
    auc = float((positive_weight * above).mean())
    influence = positive_weight * (above - auc) + negative_weight * (below - auc)
    pull = 1 / min(positive.mean(), negative.mean())  # the rarer class decides how much one answer matters
    fit = Linearised.of(auc, influence, (auc * pull, (1 - auc) * pull), questions)
    return Roc(fit.estimate((0, 1), n), _roc_points(numbers, positive))


def _complete(
    scores: ArrayLike, labels: ArrayLike, questions: ArrayLike | None
) -> tuple[Floats, Floats, NDArray | None]:
    # Mean labels that differ only in their last bits are ties.
    a, b = floats(scores), floats(labels).round(12)
    both = ~(np.isnan(a) | np.isnan(b))
    return a[both], b[both], subset(questions, both)


def _why_not(a: Floats, b: Floats) -> Reason | None:
    if len(a) < MIN_ANSWERS:
        return Reason.TOO_FEW_LABELS if len(a) else Reason.NO_PAIRS
    return None if np.ptp(a) and np.ptp(b) else Reason.NO_VARIATION


def _correlation(joint: Floats, first: Floats, second: Floats, questions: ArrayLike | None, degree: int) -> Estimate:
    """mean(joint) / sqrt(mean(first) * mean(second)). `degree` is 2 for means over pairs, and 3 over triples."""
    scale = math.sqrt(first.mean() * second.mean())
    value = float(joint.mean() / scale)
    influence = degree * (joint / scale - value * (first / first.mean() + second / second.mean()) / 2)
    room = OUTLIER_PULL * (1 + value), OUTLIER_PULL * (1 - value)
    return Linearised.of(value, influence, room, questions).estimate((-1, 1), len(joint))


def _roc_points(scores: Floats, positive: Floats) -> tuple[RocPoint, ...]:
    levels, places = np.unique(scores, return_inverse=True)
    false, true = (
        np.append(0, np.bincount(places, side)[::-1].cumsum()) / side.sum() for side in (1 - positive, positive)
    )
    kept = np.unique(np.linspace(0, len(levels), ROC_POINTS).round().astype(int))
    return tuple(RocPoint(float(levels[-i]) if i else None, tidy(false[i]), tidy(true[i])) for i in kept)
