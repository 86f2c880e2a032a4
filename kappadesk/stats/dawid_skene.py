"""Dawid and Skene's estimate of each rater's accuracy. A diagnostic only: raters who share errors look accurate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import ABSENT, Floats, class_weights
from kappadesk.stats.estimate import Reason
from kappadesk.stats.resampling import Patterns

MIN_RATERS = 3
MIN_ANSWERS = 30
MAX_ROUNDS = 500
SMOOTHING = 0.01
DIGITS = 6


@dataclass(frozen=True)
class LatentRater:
    n: int
    accuracy: float | None  # None for a rater who shares no answer with another
    confusion: tuple[tuple[float, ...], ...]  # rows are the inferred classes; each sums to 1


@dataclass(frozen=True)
class DawidSkene:
    n: int
    prevalence: tuple[float, ...] = ()
    raters: tuple[LatentRater, ...] = ()
    reason: Reason | None = None


def dawid_skene(ratings: ArrayLike, classes: int) -> DawidSkene:
    """Class codes, with a row per answer and a column per person or judge. Answers with one rating are left out."""
    codes = np.atleast_2d(np.asarray(ratings, np.intp))
    codes = codes[(codes != ABSENT).sum(axis=1) > 1]
    given = (codes != ABSENT).sum(axis=0)
    if np.count_nonzero(given) < MIN_RATERS:
        return DawidSkene(len(codes), reason=Reason.TOO_FEW_RATERS)
    if len(codes) < MIN_ANSWERS:
        return DawidSkene(len(codes), reason=Reason.TOO_FEW_LABELS)
    if np.ptp(codes[codes != ABSENT]) == 0:
        return DawidSkene(len(codes), reason=Reason.ONE_CLASS)
    patterns = Patterns.merged(codes.astype(np.float64))
    votes = np.stack([class_weights(column, classes) for column in patterns.rows.T], axis=1)
    prevalence, confusion = _maximise_likelihood(votes, patterns.questions.astype(np.float64))
    raters = tuple(
        LatentRater(
            n, round(float(prevalence @ table.diagonal()), DIGITS), tuple(map(tuple, table.round(DIGITS).tolist()))
        )
        if n
        else LatentRater(0, None, ())
        for n, table in zip(given.tolist(), confusion, strict=True)
    )
    return DawidSkene(len(codes), tuple(prevalence.round(DIGITS).tolist()), raters)


def _maximise_likelihood(votes: Floats, repeats: Floats) -> tuple[Floats, Floats]:
    """Expectation-maximisation from the vote shares. `votes` is pattern by rater by class."""
    patterns, raters, classes = votes.shape
    flat = votes.reshape(patterns, -1)
    belief = votes.sum(axis=1) / flat.sum(axis=1, keepdims=True)
    for _ in range(MAX_ROUNDS):
        weighted = belief * repeats[:, None]
        prevalence = (weighted.sum(axis=0) + SMOOTHING) / (repeats.sum() + classes * SMOOTHING)
        confusion = (weighted.T @ flat).reshape(classes, raters, classes) + SMOOTHING
        confusion /= confusion.sum(axis=2, keepdims=True)
        evidence = np.log(prevalence) + flat @ np.log(confusion).reshape(classes, -1).T
        previous, belief = belief, np.exp(evidence - evidence.max(axis=1, keepdims=True))
        belief /= belief.sum(axis=1, keepdims=True)
        if np.abs(belief - previous).max() < 1e-7:
            break
    return prevalence, confusion.transpose(1, 0, 2)
