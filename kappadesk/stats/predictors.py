"""What a judge's verdicts tell a corrected score about each answer of one system."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kappadesk.stats.arrays import Floats, class_weights, floats, group_means, row_sums
from kappadesk.stats.estimate import Bounds

QUARTILES = (0.25, 0.5, 0.75)


@dataclass(frozen=True, eq=False)
class Predictor:
    face: Floats  # what the verdict is worth if it is believed
    indicators: Floats  # a column per kind of verdict, and a last one for failures

    def take(self, rows: ArrayLike) -> "Predictor":
        """Some of the rows, by index or mask: a slice, or the questions shared with another system."""
        chosen = np.asarray(rows)
        places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Predictor(self.face.take(places), self.indicators.take(places, axis=0))

    def by_question(self, questions: ArrayLike, weights: ArrayLike | None = None) -> "Predictor":
        """One row per question, in the order of the sorted ids, as `arrays.group_means` gives for the labels."""
        return Predictor(group_means(self.face, questions, weights), group_means(self.indicators, questions, weights))

    @cached_property
    def failures_as_average(self) -> "Predictor":
        """Rows without a verdict stop being a category, and stand at the mean of the others."""
        failed = self.failed
        if not 0 < (count := np.count_nonzero(failed)) < len(failed):
            return self
        shares, face, indicators = ~failed / (len(failed) - count), self.face.copy(), self.indicators.copy()
        face[failed], indicators[failed] = shares @ face, shares @ indicators
        return Predictor(face, indicators)

    @cached_property
    def failed(self) -> NDArray[np.bool_]:
        return self.indicators[:, -1] > 0.5

    def minus(self, other: "Predictor") -> "Predictor":
        return Predictor(self.face - other.face, np.concatenate([self.indicators, other.indicators], axis=1))


def verdict_predictor(verdicts: ArrayLike, worth: ArrayLike, bounds: Bounds) -> Predictor:
    """From class codes (ABSENT for a failure), or from rows with the share of an answer's parts in each class.

    `worth` is each class's score, or for a rate 1 for the classes that count and 0 for the others.
    """
    scores = floats(worth)
    return indicator_predictor(with_failures(class_weights(verdicts, len(scores))), scores, bounds)


def with_failures(weights: Floats) -> Floats:
    """A predictor's indicators, from rows of class weights."""
    return np.column_stack([weights, 1 - row_sums(weights)])


def indicator_predictor(indicators: Floats, worth: Floats, bounds: Bounds) -> Predictor:
    """From the indicators of `with_failures`. A failure is worth the midpoint of the bounds."""
    return Predictor(indicators @ np.array([*worth.tolist(), sum(bounds) / 2]), indicators)


def number_predictor(scores: ArrayLike, bounds: Bounds, ends: Bounds | None = None) -> Predictor:
    """From scores between 0 and 1 (NaN for a failure) on all of a system's answers.

    `ends` is what scores of 0 and 1 are worth: the bounds by default, (1, 0) for the rate of the worst class, and
    (0, 0) for the rate of a class in between.
    """
    numbers = floats(scores).clip(0, 1)
    failed = np.isnan(numbers)
    at_zero, at_one = ends or bounds
    bins = np.full(len(numbers), len(QUARTILES) + 1)
    if not failed.all():
        given = numbers[~failed]
        cuts = np.quantile(given, QUARTILES, method="lower")
        # Where a quartile is the top score itself, as with many scores of 1, cut below it.
        cuts[cuts == given.max()] = np.nextafter(given.max(), -1)
        bins[~failed] = np.searchsorted(cuts, given)
    face = np.where(failed, sum(bounds) / 2, at_zero + (at_one - at_zero) * numbers)
    return Predictor(face, np.eye(len(QUARTILES) + 2)[bins])
