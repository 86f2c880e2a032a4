"""What people would probably score answers that they have not labelled, if the judge errs on them as it did before.

A nested-error model: each class of verdict has a mean error, from which each release strays. docs/methods.md has it.
"""

from dataclasses import dataclass

import numpy as np

from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.estimate import Bounds, Estimate

# How far a release's mean error strays, in standard deviations of one error: mid-quantiles of a half-Cauchy prior.
STRAYS = 0.4 * np.tan(np.pi / 2 * (np.arange(24) + 0.5) / 24)


@dataclass(frozen=True, eq=False)
class Judged:
    """One entry per distinct answer."""

    face: Floats  # what the verdict is worth if it is believed
    classes: Integers  # of its verdict
    releases: Integers  # the one that first gave it

    def totals(self, rows: Mask, values: Floats) -> Floats:
        """A table of classes by releases."""
        shape = self.classes.max() + 1, self.releases.max() + 1
        cells = self.classes[rows] * shape[1] + self.releases[rows]
        return np.bincount(cells, values[rows], shape[0] * shape[1]).reshape(shape).astype(float)


def forecast(judged: Judged, labels: Floats, teaching: Mask, weights: Floats, span: float, bounds: Bounds) -> Estimate:
    """The sum of people's scores times `weights`, which lies within `bounds`. `span` is the range of one score.

    `labels` is NaN where there is none. The judge's errors are learned from the labels that `teaching` marks.
    """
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
    return Estimate.within(bounds, chances @ means, *_ends(chances, means, np.sqrt(variances)), int(teaching.sum()))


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
