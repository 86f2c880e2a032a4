"""How well two sides agree: two people, or the consensus label and a judge.

A side is one class code per answer, or one row of class weights where labels can be tied (`arrays.class_weights`).
Answers that either side did not rate are left out. `questions` gives each answer's question, which is what gets
resampled; leave it out only where every answer has a question of its own.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kappadesk.stats import coefficients
from kappadesk.stats.arrays import (
    Floats,
    Integers,
    class_weights,
    floats,
    group_codes,
    group_means,
    rated_by_all,
    row_sums,
    subset,
)
from kappadesk.stats.estimate import DIGITS, Estimate, Reason, tidy
from kappadesk.stats.intervals import Linearised, share
from kappadesk.stats.resampling import Patterns, Resamples, resample


@dataclass(frozen=True)
class Agreement:
    n: int
    table: tuple[tuple[float, ...], ...]  # the first side's classes are the rows
    raw: Estimate
    kappa: Estimate
    weighted_kappa: Estimate
    ac1: Estimate
    dominant_class: int | None
    constant_sides: tuple[bool, bool]  # a side that always says the same makes kappa 0, whatever the other does


@dataclass(frozen=True)
class ClassFigures:
    support: float  # how many consensus labels have this class
    precision: Estimate
    recall: Estimate
    f1: Estimate
    called: tuple[Estimate, ...]  # the share of this class that the judge put in each class


def agreement(
    first: ArrayLike,
    second: ArrayLike,
    classes: int,
    *,
    questions: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    seed: int = 0,
) -> Agreement:
    """`scores`, one per class, gives the weighted kappa. It is not applicable unless every class has one."""
    a, b, questions = _paired(first, second, classes, questions)
    n, table = len(a), a.T @ b
    if n < 2:
        raw = kappa = weighted = ac1 = Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n)
    else:
        draws = _resampled(a, b, questions, seed)
        raw = draws.estimate(lambda tables: tables[:, :: classes + 1].sum(axis=1) / tables.sum(axis=1))
        kappa = draws.estimate(lambda tables: coefficients.cohen(tables, coefficients.mismatch(classes)))
        weighted = _weighted_kappa(draws, scores)
        ac1 = draws.estimate(lambda tables: _ac1(tables.reshape(-1, classes, classes)))
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    return Agreement(
        n=n,
        table=tuple(map(tuple, table.round(DIGITS - 3).tolist())),
        raw=raw,
        kappa=kappa,
        weighted_kappa=weighted,
        ac1=ac1,
        dominant_class=coefficients.dominant_class(rows + columns),
        constant_sides=(int(np.count_nonzero(rows)) == 1, int(np.count_nonzero(columns)) == 1),
    )


def kappa_alone(first: Floats, second: Floats, distances: Floats, questions: Integers, seed: int = 0) -> Estimate:
    """The kappa of `agreement` without its other figures, weighted by `distances`."""
    a, b, clusters = _paired(first, second, len(distances), questions)
    if len(a) < 2:
        return Estimate.unknown(Reason.TOO_FEW_LABELS if len(a) else Reason.NO_PAIRS, len(a))
    return _resampled(a, b, clusters, seed).estimate(lambda tables: coefficients.cohen(tables, distances))


def _resampled(a: Floats, b: Floats, questions: ArrayLike | None, seed: int) -> Resamples:
    classes = a.shape[1]
    transposed = np.arange(classes**2).reshape(classes, classes).T.ravel()
    patterns = Patterns.of(coefficients.cross_counts(a, b), questions).either_way(transposed)
    return resample(patterns, np.eye(classes**2), len(a), seed)


def kappa_within(
    first: Floats, second: Floats, groups: Integers, weights: Floats, distances: Floats, questions: Integers
) -> Estimate:
    """Kappa with chance agreement worked out inside each group, so that telling the groups apart earns nothing.

    Both sides are rows of class weights. The interval is the score interval on its influence function.
    """
    if len(first) < 2:
        return Estimate.unknown(Reason.TOO_FEW_LABELS if len(first) else Reason.NO_PAIRS, len(first))
    codes, weights = group_codes(groups, len(first)), weights / weights.mean()
    usual_first, usual_second = (group_means(side, codes, weights).take(codes, axis=0) for side in (first, second))

    def apart(a: Floats, b: Floats) -> Floats:
        return row_sums((a @ distances) * b)

    observed = apart(first, second)
    expected = apart(first, usual_second) + apart(usual_first, second) - apart(usual_first, usual_second)
    chance = float(weights @ expected) / len(first)
    if chance < 1e-12:
        return Estimate.unknown(Reason.ONE_CLASS, len(first))
    ratio = float(weights @ observed) / len(first) / chance
    room = float(distances.max()) / chance
    fit = Linearised.of(1 - ratio, weights * (ratio * expected - observed) / chance, (room, room * ratio), questions)
    return fit.estimate((-1, 1), len(first))


def as_disagreement(given: Floats, usual: Floats, distances: Floats) -> Floats:
    """The other side's class that is worst for kappa: the farthest from the given one, and then the most usual."""
    return np.eye(len(usual))[(given @ distances + 1e-6 * usual / (usual.sum() + 1)).argmax(axis=1)]


def class_figures(
    reference: ArrayLike, verdicts: ArrayLike, classes: int, *, questions: ArrayLike | None = None
) -> tuple[ClassFigures, ...]:
    """The share of incorrect answers that a judge lets through is `figures[incorrect].called[accurate]`."""
    people, judge, questions = _paired(reference, verdicts, classes, questions)
    figures = []
    for index, (truth, said) in enumerate(zip(people.T, judge.T, strict=True)):
        both = truth * said
        called = tuple(share(truth * column, truth, questions) for column in judge.T)
        f1 = _f1(share(both, truth + said - both, questions))
        figures.append(
            ClassFigures(round(float(truth.sum()), 9), share(both, said, questions), called[index], f1, called)
        )
    return tuple(figures)


def _paired(
    first: ArrayLike, second: ArrayLike, classes: int, questions: ArrayLike | None
) -> tuple[Floats, Floats, NDArray | None]:
    a, b = class_weights(first, classes), class_weights(second, classes)
    if len(a) != len(b):
        raise ValueError("Both sides need one row per answer.")
    both = rated_by_all(a, b)
    return a.take(both, axis=0), b.take(both, axis=0), subset(questions, both)


def _weighted_kappa(draws: Resamples, scores: ArrayLike | None) -> Estimate:
    if scores is None or np.isnan(floats(scores)).any():
        return Estimate.unknown(Reason.NOT_APPLICABLE, draws.n)
    distances = coefficients.squared_gaps(floats(scores))
    return draws.estimate(lambda tables: coefficients.cohen(tables, distances))


def _ac1(tables: Floats) -> Floats:
    total = np.einsum("dij->d", tables)
    shares = (np.einsum("dij->di", tables) + np.einsum("dij->dj", tables)) / (2 * total[:, None])
    return coefficients.gwet(np.einsum("dii->d", tables) / total, shares)


def _f1(overlap: Estimate) -> Estimate:
    """F1 rises with the share of hits among the answers that either side put in the class, so their ends match."""
    if overlap.value is None or overlap.low is None or overlap.high is None:
        return overlap
    value, low, high = (tidy(2 * end / (1 + end)) for end in (overlap.value, overlap.low, overlap.high))
    return Estimate(value, low, high, overlap.n)
