"""Paired comparisons of two judges, and of a judge with a person. Sides are passed as in `agreement`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats import coefficients
from kappadesk.stats.arrays import Floats, class_weights, floats, rated_by_all, row_sums, subset
from kappadesk.stats.estimate import Bounds, Estimate, Reason, Z
from kappadesk.stats.intervals import linearised_mean
from kappadesk.stats.resampling import Patterns, resample


@dataclass(frozen=True)
class KappaDifference:
    """Two kappas on the same answers, and the first minus the second."""

    first: Estimate
    second: Estimate
    difference: Estimate


@dataclass(frozen=True)
class AccuracyDifference:
    difference: Estimate  # the first judge's share of matches with the consensus label, minus the second's
    only_first: int  # answers on which the first judge does better
    only_second: int
    p_value: float | None
    exact: bool  # McNemar's exact test; otherwise the p-value is the interval's own


def kappa_difference(
    reference: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    classes: int,
    *,
    questions: ArrayLike | None = None,
    seed: int = 0,
    distances: Floats | None = None,
) -> KappaDifference:
    """Two judges, or two versions, on the answers that have a consensus label and both verdicts.

    With `distances` between the classes, the kappas are weighted.
    """
    people, a, b = (class_weights(side, classes) for side in (reference, first, second))
    kept = rated_by_all(people, a, b)

    def tables(people: Floats, a: Floats, b: Floats) -> Floats:
        return np.hstack([coefficients.cross_counts(people, a), coefficients.cross_counts(people, b)])

    counts = tables(people[kept], a[kept], b[kept])
    return two_kappas(counts, tables(*_every_triple(classes)), classes, subset(questions, kept), seed, distances)


def kappa_differences(
    people: Floats,
    judges: Sequence[Floats],
    pairs: Sequence[tuple[int, int]],
    *,
    questions: ArrayLike | None = None,
    seed: int = 0,
    distances: Floats,
) -> list[Estimate]:
    """The `difference` of `kappa_difference` for many pairs, which are places in `judges`, from one set of draws.

    The sides are rows of class weights, and all of them have rated every answer.
    """
    n, classes = people.shape
    if n < 2:
        return [Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n)] * len(pairs)
    # After the judges' tables come two that hold only pseudo-answers: those of a pair's first judge, and its second.
    counts = np.hstack([*(coefficients.cross_counts(people, each) for each in judges), np.zeros((n, 2 * classes**2))])
    truth, *said = _every_triple(classes)
    unseen = [coefficients.cross_counts(truth, each) for each in said]
    pseudo_answers = np.hstack([np.zeros((len(truth), len(judges) * classes**2)), *unseen])
    draws = resample(Patterns.of(counts, questions), pseudo_answers, n, seed)
    *tables, of_first, of_second = np.hsplit(draws.totals, len(judges) + 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        first = {a: coefficients.cohen(tables[a] + of_first, distances) for a in {a for a, _b in pairs}}
        second = {b: coefficients.cohen(tables[b] + of_second, distances) for b in {b for _a, b in pairs}}
        return [draws.estimate_from(first[a] - second[b], (-2, 2)) for a, b in pairs]


def human_ceiling(
    counts: ArrayLike,
    verdicts: ArrayLike,
    classes: int,
    *,
    questions: ArrayLike | None = None,
    seed: int = 0,
    distances: Floats | None = None,
) -> KappaDifference:
    """The judge against one person (first), and one person against another (second), averaged over the people.

    `counts` is how many blind labels each answer has in each class. Answers with fewer than two are left out.
    """
    ratings, judge = floats(counts).reshape(-1, classes), class_weights(verdicts, classes)
    kept = (row_sums(ratings) > 1) & (row_sums(judge) > 0)

    def tables(ratings: Floats, judge: Floats) -> Floats:
        both = np.hstack([coefficients.cross_counts(ratings, judge), coefficients.coincidences(ratings)])
        return both / row_sums(ratings)[:, None]

    one, another, verdict = _every_triple(classes)
    observed = tables(ratings[kept], judge[kept])
    return two_kappas(observed, tables(one + another, verdict), classes, subset(questions, kept), seed, distances)


def accuracy_difference(
    reference: ArrayLike, first: ArrayLike, second: ArrayLike, classes: int, *, questions: ArrayLike | None = None
) -> AccuracyDifference:
    people, a, b = (class_weights(side, classes) for side in (reference, first, second))
    kept = rated_by_all(people, a, b)
    gains = row_sums(people * (a - b))[kept].round(9)
    if not len(gains):
        return AccuracyDifference(Estimate.unknown(Reason.NO_PAIRS), 0, 0, None, False)
    fit = linearised_mean(gains, (-1, 1), subset(questions, kept))
    only_first, only_second = int((gains > 0).sum()), int((gains < 0).sum())
    exact = fit.questions == len(gains) and bool(np.isin(gains, (-1, 0, 1)).all())
    p_value = mcnemar(only_first, only_second) if exact else fit.p_value()
    return AccuracyDifference(fit.estimate((-1, 1), len(gains)), only_first, only_second, p_value, exact)


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p-value, from the two counts of discordant pairs."""
    n = only_first + only_second
    log_whole = math.lgamma(n + 1) - n * math.log(2)
    tail = range(min(only_first, only_second) + 1)
    return min(1.0, 2 * sum(math.exp(log_whole - math.lgamma(k + 1) - math.lgamma(n - k + 1)) for k in tail))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted p-values in the same order. None is a test that could not be made, and does not count."""
    tested = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for place, (p, index) in enumerate(tested):
        adjusted[index] = highest = min(1.0, max(highest, (len(tested) - place) * p))
    return adjusted


def among_many(estimate: Estimate, looked_at: int, bounds: Bounds) -> Estimate:
    """Widens an interval so that it holds for whichever of several stands out, by Bonferroni's rule."""
    return estimate if looked_at < 2 else estimate.widened(NormalDist().inv_cdf(1 - 0.025 / looked_at) / Z, bounds)


def _every_triple(classes: int) -> Floats:
    return np.eye(classes)[np.indices((classes,) * 3).reshape(3, -1)]


def two_kappas(
    counts: Floats,
    pseudo_answers: Floats,
    classes: int,
    questions: ArrayLike | None,
    seed: int,
    distances: Floats | None = None,
) -> KappaDifference:
    """`counts` holds two flattened tables side by side."""
    n, cells = len(counts), classes**2
    if n < 2:
        return KappaDifference(*[Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n)] * 3)
    draws = resample(Patterns.of(counts, questions), pseudo_answers, n, seed)
    apart = coefficients.mismatch(classes) if distances is None else distances

    def first(totals: Floats) -> Floats:
        return coefficients.cohen(totals[:, :cells], apart)

    def second(totals: Floats) -> Floats:
        return coefficients.cohen(totals[:, cells:], apart)

    difference = draws.estimate(lambda totals: first(totals) - second(totals), (-2, 2))
    return KappaDifference(draws.estimate(first), draws.estimate(second), difference)
