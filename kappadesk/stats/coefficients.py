"""Agreement coefficients of stacks of square count tables. An undefined one is not finite."""

import operator
from collections.abc import Callable, Sequence

import numpy as np

from kappadesk.stats.arrays import Floats, row_sums

DOMINANT_SHARE = 0.8


def mismatch(classes: int) -> Floats:
    return 1 - np.eye(classes)


def squared_gaps(scores: Floats) -> Floats:
    return (scores[..., :, None] - scores[..., None, :]) ** 2


def cross_counts(first: Floats, second: Floats) -> Floats:
    """Each answer's own confusion table, flattened, from two sets of class weights."""
    return np.repeat(first, second.shape[1], axis=1) * np.tile(second, first.shape[1])


def coincidences(counts: Floats) -> Floats:
    """Each answer's ordered pairs of ratings, flattened. With m ratings, a pair weighs 1 / (m - 1)."""
    pairs = cross_counts(counts, counts)
    pairs[:, :: counts.shape[1] + 1] -= counts
    return pairs / np.maximum(row_sums(counts)[:, None] - 1, 1)


def cohen(tables: Floats, distances: Floats) -> Floats:
    cells = tables.reshape(-1, distances.size).T.reshape(*distances.shape, -1)  # sums then run along whole stacks
    rows, columns = cells.sum(axis=1), cells.sum(axis=0)
    observed = distances.ravel() @ cells.reshape(distances.size, -1) * rows.sum(axis=0)
    return 1 - observed / (distances.T @ rows * columns).sum(axis=0)


def label_kappa(
    first: Sequence[str], second: Sequence[str], distance: Callable[[str, str], float] = operator.ne
) -> float | None:
    """Cohen's kappa of two raters' labels, without an interval. None where there are fewer than two classes."""
    codes = {name: code for code, name in enumerate(sorted({*first, *second}))}
    if (size := len(codes)) < 2:
        return None
    cells = [codes[one] * size + codes[other] for one, other in zip(first, second, strict=True)]
    distances = np.array([[distance(one, other) for other in codes] for one in codes], float)
    return float(cohen(np.bincount(cells, minlength=size**2).astype(float), distances)[0])


def krippendorff(tables: Floats, distances: Floats) -> Floats:
    """`tables` are coincidences. `distances` is one matrix, or one for each table."""
    cells = tables.reshape(-1, *distances.shape[-2:])
    margins = cells.sum(axis=2)
    observed = (cells * distances).sum(axis=(1, 2))
    expected = (margins[:, :, None] * margins[:, None, :] * distances).sum(axis=(1, 2))
    return 1 - (margins.sum(axis=1) - 1) * observed / expected


def fleiss(agreeing: Floats, shares: Floats) -> Floats:
    return 1 - (1 - agreeing) / (shares * (1 - shares)).sum(axis=1)


def gwet(agreeing: Floats, shares: Floats) -> Floats:
    chance = (shares * (1 - shares)).sum(axis=1) / (shares.shape[1] - 1)
    return (agreeing - chance) / (1 - chance)


def dominant_class(totals: Floats) -> int | None:
    """The class that holds so many of the ratings that kappa understates agreement."""
    if totals.sum() and round(totals.max() / totals.sum(), 9) >= DOMINANT_SHARE:
        return int(totals.argmax())
    return None
