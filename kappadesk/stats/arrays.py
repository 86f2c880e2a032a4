"""The shapes in which labels, verdicts and questions are passed."""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kappadesk.pacing import give_way

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]

ABSENT = -1  # the class code of a rating that was not given, or of a verdict that failed


def floats(values: ArrayLike) -> Floats:
    """None becomes NaN, which stands for "not given" in an input and never appears in a result."""
    return np.asarray(values, dtype=np.float64)


def class_weights(labels: ArrayLike, classes: int) -> Floats:
    """One row of weights per answer, from class codes or from such rows. A tie is split; no rating is all zeros."""
    array = np.asarray(labels)
    if array.ndim == 2:
        if array.shape[1] != classes:
            raise ValueError(f"Expected weights for {classes} classes, not {array.shape[1]}.")
        return floats(array)
    codes = array.astype(np.intp)
    if ((codes != array) | (codes < ABSENT) | (codes >= classes)).any():
        raise ValueError(f"Class codes must be whole numbers from 0 to {classes - 1}, or {ABSENT} for none.")
    return np.eye(classes + 1, classes).take(codes, axis=0)


def row_sums(table: Floats) -> Floats:
    """Along short rows, a product takes a tenth of the time of `sum`."""
    return table @ np.ones(table.shape[1])


def rated_by_all(*sides: Floats) -> Integers:
    """The rows that have some weight on every side."""
    return reduce(np.logical_and, (row_sums(each) > 0 for each in sides)).nonzero()[0]


def rating_counts(ratings: ArrayLike, classes: int) -> Floats:
    """How many raters gave each class, from class codes with one row per answer and one column per rater."""
    counts = np.zeros((len(floats(ratings)), classes))
    for rater in np.asarray(ratings).T:
        counts += class_weights(rater, classes)
    return counts


def group_codes(groups: ArrayLike | None, rows: int) -> Integers:
    """Ids of any kind as 0, 1, 2 and so on. Without ids, every row is a group of its own."""
    if groups is None:
        return np.arange(rows)
    give_way()
    ids = np.asarray(groups)
    if ids.dtype.kind == "i" and len(ids) and ids.min() >= 0 and ids.max() < 20 * len(ids):  # these need no sorting
        codes = (np.bincount(ids) > 0).cumsum()[ids] - 1
    else:
        codes = np.unique(ids, return_inverse=True)[1]
    if len(codes) != rows:
        raise ValueError(f"Expected {rows} ids, one per row, not {len(codes)}.")
    return codes


def subset(groups: ArrayLike | None, kept: ArrayLike) -> NDArray | None:
    return None if groups is None else np.asarray(groups)[np.asarray(kept)]


def group_sums(values: Floats, groups: ArrayLike | None) -> Floats:
    """The sums of rows by group, in the order of the sorted ids."""
    if groups is None or not len(values):
        return values
    ids = np.asarray(groups)
    if len(ids) == len(values) and ids.dtype.kind == "i" and (ids[1:] > ids[:-1]).all():  # each row is its own group
        return floats(values)
    codes = group_codes(groups, len(values))
    if values.ndim == 1:
        return floats(np.bincount(codes, values))
    sums = np.zeros((codes.max() + 1, values.shape[1]))
    for index in np.flatnonzero(np.ones(len(values)) @ np.abs(values)):  # most cells of most tables are empty
        sums[:, index] = np.bincount(codes, values[:, index])
    return sums


def group_means(values: ArrayLike, groups: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """The means of rows by group, in the order of the sorted ids. A group with a NaN has the mean NaN."""
    array = floats(values)
    counts = np.ones(len(array)) if weights is None else floats(weights)
    return (group_sums((array.T * counts).T, groups).T / group_sums(counts, groups)).T


def one_per_question(questions: ArrayLike, draws: ArrayLike) -> Integers:
    """The index of each question's answer with the lowest draw. Draws must owe nothing to labels or verdicts."""
    order = np.argsort(np.asarray(draws), kind="stable")
    return order[np.unique(np.asarray(questions)[order], return_index=True)[1]]
