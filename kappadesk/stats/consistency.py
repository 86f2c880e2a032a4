"""Whether a judge says the same when asked again. A row is an answer, and a column is a repeat."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import floats, rating_counts, subset
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.intervals import mean
from kappadesk.stats.multi_rater import multi_rater_agreement


@dataclass(frozen=True)
class Consistency:
    unanimous: Estimate  # the share of repeated answers whose verdicts are all the same
    same_twice: Estimate  # the chance that two repeats agree
    alpha: Estimate


def verdict_consistency(
    repeats: ArrayLike, classes: int, *, questions: ArrayLike | None = None, seed: int = 0
) -> Consistency:
    """From class codes, with ABSENT where a repeat failed or was not made."""
    counts = rating_counts(repeats, classes)
    repeated = counts.sum(axis=1) > 1
    counts, questions = counts[repeated], subset(questions, repeated)
    panel = multi_rater_agreement(counts, classes, questions=questions, seed=seed)
    unanimous = mean(np.count_nonzero(counts, axis=1) == 1, (0, 1), questions) if panel.n else panel.raw
    return Consistency(unanimous, panel.raw, panel.alpha)


def score_drift(repeats: ArrayLike, *, questions: ArrayLike | None = None) -> Estimate:
    """The mean gap between two repeats of a score from 0 to 1. NaN is a repeat that failed or was not made."""
    scores = np.atleast_2d(floats(repeats))
    given = (~np.isnan(scores)).sum(axis=1)
    repeated = given > 1
    if not repeated.any():
        return Estimate.unknown(Reason.NO_PAIRS)
    scores, given = scores[repeated], given[repeated]
    gaps = sum(np.nansum(np.abs(scores - column[:, None]), axis=1) for column in scores.T)
    return mean(gaps / (given * (given - 1)), (0, 1), subset(questions, repeated))
