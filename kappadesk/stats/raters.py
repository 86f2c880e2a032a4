"""What the people who label add to a figure: their noise, and one person's severity."""

import math

import numpy as np

from kappadesk.stats.arrays import Floats, Integers, Mask, rated_by_all, row_sums
from kappadesk.stats.estimate import Estimate, Reason, Z, small_sample_factor
from kappadesk.stats.intervals import upper_limit

SWAPS = 400
UNBALANCED_P = 0.05
FEWEST_LABELS = 5  # on each side of a comparison of people


def variances_within(counts: Floats, scores: Floats) -> Floats:
    """Of the scores that people gave each answer, from how many gave each value. NaN where fewer than two did."""
    raters = counts.sum(axis=1)
    raters[raters < 2] = np.nan
    return (counts @ scores**2 - (counts @ scores) ** 2 / raters) / (raters - 1)


def label_variance(variances: Floats, scores: Floats, clusters: Integers) -> float | None:
    """An upper 97.5% limit on the variance of one label's score, from `variances_within`. None without any."""
    return upper_limit(variances, (0, float(scores.max() - scores.min()) ** 2 / 2), clusters)


def difference_noise(differences: Floats, span: float, measured: float | None) -> float:
    """The variance that labelling noise gives the difference between two answers' scores.

    `measured` comes from double labels. Without it, every difference seen may be noise. Both are upper limits.
    """
    most = upper_limit(differences**2, (0, span**2)) or span**2
    return most if measured is None else min(measured, most)


def unbalanced(first: Floats, second: Floats, seed: int = 0) -> bool:
    """Whether some people labelled one system more than the other, by more than chance would have it.

    Each side has a row per question and a column per rater, with that rater's share of the label. The test swaps the
    two systems at random within each question.
    """
    rated = rated_by_all(first, second)
    first, second = first.take(rated, axis=0), second.take(rated, axis=0)
    lean = (first - second).compress(row_sums(np.abs(first - second)) > 0, axis=0)
    if not len(lean):
        return False
    if not (first.any(axis=0) & second.any(axis=0)).any():
        return True
    signs = 2.0 * np.random.default_rng(seed).integers(2, size=(SWAPS, len(lean))) - 1
    by_chance = row_sums((signs @ lean) ** 2)
    return bool((by_chance >= (lean.sum(axis=0) ** 2).sum() - 1e-9).mean() < UNBALANCED_P)


def unpaired_gap(scores: Floats, own: Mask, strata: Integers, span: float) -> Estimate:
    """One person's mean score minus the others', on different answers of the same strata."""
    gaps, precisions, n = [], [], 0
    for code in np.unique(strata):
        theirs, others = scores[own & (strata == code)], scores[~own & (strata == code)]
        if min(len(theirs), len(others)) >= FEWEST_LABELS:
            variance = (np.append(theirs, others).var() * (len(theirs) + len(others)) + span**2 / 4) / (
                len(theirs) + len(others)
            )
            gaps.append(theirs.mean() - others.mean())
            precisions.append(1 / (variance * (1 / len(theirs) + 1 / len(others))))
            n += len(theirs)
    if not gaps:
        return Estimate.unknown(Reason.NO_PAIRS)
    gap, margin = float(np.average(gaps, weights=precisions)), Z * small_sample_factor(n) / math.sqrt(sum(precisions))
    return Estimate.within((-span, span), gap, gap - margin, gap + margin, n)
