"""What people would probably score answers that they have not labelled, if the judge errs on them as it did before.

"As it did before" has two readings, and the interval holds under either. docs/methods.md has both.
"""

import math
from dataclasses import dataclass

import numpy as np

from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.estimate import Bounds, Estimate, Z

# How far a release's mean error strays, in standard deviations of one error: mid-quantiles of a half-Cauchy prior.
STRAYS = 0.4 * np.tan(np.pi / 2 * (np.arange(24) + 0.5) / 24)


@dataclass(frozen=True, eq=False)
class Judged:
    """One entry per distinct answer."""

    face: Floats  # what the verdict is worth if it is believed
    classes: Integers  # of its verdict
    releases: Integers  # the one that first gave it
    no_verdict: Mask  # failed, or not applicable

    def totals(self, rows: Mask, values: Floats) -> Floats:
        """A table of classes by releases."""
        shape = self.classes.max() + 1, self.releases.max() + 1
        cells = self.classes[rows] * shape[1] + self.releases[rows]
        return np.bincount(cells, values[rows], shape[0] * shape[1]).reshape(shape).astype(float)


def forecast(
    judged: Judged, labels: Floats, teaching: Mask, weights: Floats, scale: Bounds, bounds: Bounds
) -> Estimate:
    """The sum of people's scores times `weights`, which lies within `bounds`. `scale` is the range of one score.

    `labels` is NaN where there is none. The judge's errors are learned from the labels that `teaching` marks.
    """
    value, low, high = _if_verdicts_mean_the_same(judged, labels, teaching, weights, scale[1] - scale[0])
    lowest, highest = _if_error_rates_stay(judged, labels, teaching, weights, scale)
    return Estimate.within(bounds, value, min(low, lowest), max(high, highest), int(teaching.sum()))


def _if_verdicts_mean_the_same(
    judged: Judged, labels: Floats, teaching: Mask, weights: Floats, span: float
) -> tuple[float, float, float]:
    """A nested-error model: each class of verdict has a mean error, from which each release strays."""
    unlabelled, errors = np.isnan(labels), labels - judged.face
    counts, sums, squares = (judged.totals(teaching, errors**power) for power in range(3))
    n = counts.sum(axis=1)
    noise = (squares.sum(axis=1) - sums.sum(axis=1) ** 2 / n.clip(1) + 2 * span**2) / (n + 4)

    # The axes are the stray, the class and the release.
    between = (STRAYS[:, None] ** 2 * noise)[:, :, None]
    seen, precisions = sums / counts.clip(1), counts / (counts * between + noise[:, None])
    shared_precision = 4 / span**2 + precisions.sum(axis=2)
    shared = (precisions * seen).sum(axis=2) / shared_precision
    by_release = np.log(np.where(counts > 0, precisions, 1)) - precisions * seen**2
    fits = (by_release.sum(axis=2) + shared**2 * shared_precision - np.log(shared_precision)).sum(axis=1) / 2
    chances = np.exp(fits - fits.max())
    chances /= chances.sum()

    own = between * precisions  # how far a release's own labels decide its mean error
    open_weights = judged.totals(unlabelled, weights)
    borrowed = (open_weights * (1 - own)).sum(axis=2)
    means = weights @ np.where(unlabelled, judged.face, labels)
    means += (open_weights * own * seen).sum(axis=(1, 2)) + (borrowed * shared).sum(axis=1)
    variances = (borrowed**2 / shared_precision + (open_weights**2 * between * (1 - own)).sum(axis=2)).sum(axis=1)
    variances += noise @ judged.totals(unlabelled, weights**2).sum(axis=1)
    return float(chances @ means), *_ends(chances, means, np.sqrt(variances))


def _if_error_rates_stay(judged: Judged, labels: Floats, teaching: Mask, weights: Floats, scale: Bounds) -> Floats:
    """A worse release has more failures to let through, so a passing verdict is worth less on it than it was before.

    This regresses the verdict on the label, and inverts that by Fieller's method. An answer without a verdict could
    score anything.
    """
    unlabelled = np.isnan(labels)
    judged_only, teaching = unlabelled & ~judged.no_verdict, teaching & ~judged.no_verdict

    def possible(rows: Mask) -> Floats:
        return np.sort(np.outer(weights[rows], scale), axis=1).sum(axis=0)

    ends = possible(judged_only)
    if teaching.any() and np.ptp(labels[teaching]) > 0:
        past, new = (labels[teaching], judged.face[teaching]), (weights[judged_only], judged.face[judged_only])
        ends = _inverted(*past, *new, scale[1] - scale[0]).clip(*ends)
    return weights @ np.nan_to_num(labels) + ends + possible(unlabelled & judged.no_verdict)


def _inverted(labels: Floats, faces: Floats, weights: Floats, new_faces: Floats, span: float) -> Floats:
    """The ends of the new answers' weighted sum of labels. There are none if the slope could be zero."""
    centred, total = labels - labels.mean(), weights.sum()
    pulls = centred / (centred @ centred)  # of each verdict on the slope
    slope, is_high = pulls @ faces, (centred > 0).astype(int)
    squares = (faces - faces.mean() - slope * centred) ** 2
    noise = (np.bincount(is_high, squares, 2) + 2 * span**2) / (np.bincount(is_high, minlength=2) + 4)
    past, new = noise[is_high], noise[(new_faces > faces.mean()).astype(int)]
    gap, level = weights @ new_faces - total * faces.mean(), total / len(labels)

    # The sum lies d above the past's mean, where a·d² − 2b·d + c ≤ 0.
    a = slope**2 - Z**2 * past @ pulls**2
    b = slope * gap + Z**2 * level * past @ pulls
    c = gap**2 - Z**2 * (level**2 * past.sum() + new @ weights**2)
    if a <= 0:
        return np.array([-np.inf, np.inf])
    return total * labels.mean() + (b + np.array([-1, 1]) * math.sqrt(max(b**2 - a * c, 0))) / a


def _ends(chances: Floats, means: Floats, deviations: Floats) -> tuple[float, float]:
    """The 2.5% and 97.5% points of a mixture of normal distributions, by bisection."""
    from scipy.special import ndtr

    if not deviations.any():
        return means[0], means[0]
    low, high = np.full(2, (means - 2 * deviations).min()), np.full(2, (means + 2 * deviations).max())
    for _ in range(36):
        middle = (low + high) / 2
        short = ndtr((middle[:, None] - means) / deviations) @ chances < (0.025, 0.975)
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return low[0], high[1]
