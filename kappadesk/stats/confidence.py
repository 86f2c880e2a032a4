"""Whether a judge is right as often as it says."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kappadesk.stats.arrays import Floats, floats, group_codes, group_sums, subset
from kappadesk.stats.estimate import Estimate, Reason, tidy
from kappadesk.stats.intervals import mean

MIN_BIN = 30
MAX_BINS = 10
FOLDS = 5


@dataclass(frozen=True)
class ReliabilityBin:
    confidence: float  # the mean in the bin
    accuracy: Estimate


@dataclass(frozen=True)
class Reliability:
    brier: Estimate
    ece: float | None = None  # None, with no bins, below 30 answers
    ece_by_chance: float | None = None  # what a perfectly calibrated judge would show on a sample of this size
    bins: tuple[ReliabilityBin, ...] = ()


def reliability(confidence: ArrayLike, correct: ArrayLike, *, questions: ArrayLike | None = None) -> Reliability:
    """`correct` is 1, 0, or a fraction for a tied label. For a numeric judge, pass its score and the top class."""
    stated, right, questions = _complete(confidence, correct, questions)
    if not len(stated):
        return Reliability(Estimate.unknown(Reason.NO_PAIRS))
    brier = mean(_squared_errors(stated, right), (0, 1), questions)
    if len(stated) < MIN_BIN:
        return Reliability(brier)
    bins, gap, chance = [], 0.0, 0.0
    for rows in _bins(stated):
        bins.append(ReliabilityBin(tidy(stated[rows].mean()), mean(right[rows], (0, 1), subset(questions, rows))))
        gap += abs((right[rows] - stated[rows]).sum())
        chance += np.sqrt(2 / np.pi * (stated[rows] * (1 - stated[rows])).sum())
    return Reliability(brier, tidy(gap / len(stated)), tidy(chance / len(stated)), tuple(bins))


def recalibrated_brier(confidence: ArrayLike, correct: ArrayLike, *, questions: ArrayLike | None = None) -> Estimate:
    """The Brier score after isotonic recalibration, with each question predicted by a fit that has not seen it."""
    stated, right, questions = _complete(confidence, correct, questions)
    codes = group_codes(questions, len(stated))
    if codes.max(initial=-1) + 1 < MIN_BIN:
        return Estimate.unknown(Reason.TOO_FEW_LABELS, len(stated))
    # Dealt by content, so that neither the order of rows nor the ids decide the folds.
    content = group_sums(np.column_stack([right * stated, right, stated**2, stated]), codes).round(9)
    folds = (np.lexsort(content.T).argsort() % FOLDS)[codes]
    predicted = np.empty(len(stated))
    for fold in range(FOLDS):
        held = folds == fold
        predicted[held] = np.interp(stated[held], *isotonic_fit(stated[~held], right[~held]))
    return mean(_squared_errors(predicted, right), (0, 1), questions)


def isotonic_fit(stated: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The distinct confidences, and the rising curve through them that fits best, by pooling adjacent violators.

    scikit-learn gives the same, but takes longer to import than most reports take to build.
    """
    levels, places = np.unique(stated, return_inverse=True)
    pools: list[tuple[float, int, int]] = []  # the sum, the answers and the levels in each
    for total, count in zip(np.bincount(places, right).tolist(), np.bincount(places).tolist(), strict=True):
        width = 1
        while pools and pools[-1][0] * count >= total * pools[-1][1]:
            before = pools.pop()
            total, count, width = total + before[0], count + before[1], width + before[2]
        pools.append((total, count, width))
    totals, counts, widths = np.array(pools).T
    return levels, np.repeat(totals / counts, widths.astype(np.intp))


def _complete(
    confidence: ArrayLike, correct: ArrayLike, questions: ArrayLike | None
) -> tuple[Floats, Floats, NDArray | None]:
    stated, right = floats(confidence), floats(correct)
    both = ~(np.isnan(stated) | np.isnan(right))
    return stated[both].clip(0, 1), right[both], subset(questions, both)


def _squared_errors(stated: Floats, right: Floats) -> Floats:
    return right * (1 - stated) ** 2 + (1 - right) * stated**2


def _bins(stated: Floats) -> list[NDArray[np.bool_]]:
    """Bins of about equal counts. Equal confidences stay together."""
    ordered = np.sort(stated)
    size = len(stated) // min(MAX_BINS, len(stated) // MIN_BIN)
    edges, start = [-np.inf], 0
    while start + size <= len(ordered):
        edge = ordered[start + size - 1]
        start = int(np.searchsorted(ordered, edge, side="right"))
        if len(ordered) - start < max(MIN_BIN, size // 2):
            break
        edges.append(edge)
    places = np.searchsorted(edges, stated)
    return [places == place for place in range(1, len(edges) + 1)]
