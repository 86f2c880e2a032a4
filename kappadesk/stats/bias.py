"""Probes for what else a judge responds to. Both show association only, and leave out rows with a NaN."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import Floats, floats, group_codes, subset
from kappadesk.stats.estimate import Bounds, Estimate, Reason, small_sample_factor
from kappadesk.stats.intervals import Linearised

MIN_ANSWERS = 30
MAX_LEVELS = 20  # labels averaged over parts can take any value, and are then grouped


def length_bias(
    judge: ArrayLike,
    human: ArrayLike,
    lengths: ArrayLike,
    bounds: Bounds,
    *,
    systems: ArrayLike | None = None,
    questions: ArrayLike | None = None,
) -> Estimate:
    """How much more the judge scores an answer twice as long, at the same human score and from the same system."""
    controls = [_levels(human, bounds), *([] if systems is None else [systems])]
    doublings = np.log2(np.maximum(floats(lengths), 1))
    return _slope(floats(judge) - floats(human), doublings, controls, bounds, questions)


def self_preference(
    judge: ArrayLike,
    others: ArrayLike,
    human: ArrayLike,
    own: ArrayLike,
    bounds: Bounds,
    *,
    questions: ArrayLike | None = None,
) -> Estimate:
    """How much further the judge scores above `others`, the mean of the other judges, on its own family's answers.

    `own` marks those answers. They are compared only with answers of the same human score.
    """
    gaps = np.where(np.isnan(floats(human)), np.nan, floats(judge) - floats(others))
    return _slope(gaps, floats(own), [_levels(human, bounds)], bounds, questions)


def _levels(human: ArrayLike, bounds: Bounds) -> Floats:
    return (floats(human) * MAX_LEVELS / (bounds[1] - bounds[0])).round()


def _slope(
    outcome: Floats, cause: Floats, controls: Sequence[ArrayLike], bounds: Bounds, questions: ArrayLike | None
) -> Estimate:
    """The least-squares coefficient of `cause`, beside an indicator for each value of each control."""
    kept = ~(np.isnan(outcome) | np.isnan(cause))
    n = int(kept.sum())
    if n < MIN_ANSWERS:
        return Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n)
    codes = [group_codes(subset(control, kept), n) for control in controls]
    design = np.hstack([np.eye(code.max() + 1)[code] for code in codes])
    both = np.column_stack([outcome[kept], cause[kept]])
    solver = np.linalg.pinv(design.T @ design, 1e-10, hermitian=True)
    y, x = (both - design @ (solver @ (design.T @ both))).T
    variance = float((x**2).mean())
    if variance < 1e-12:
        return Estimate.unknown(Reason.NO_VARIATION, n)
    slope = float((x * y).mean() / variance)
    leverage = ((design @ solver) * design).sum(axis=1) + x**2 / (n * variance)
    influence = x * (y - slope * x) / variance / np.maximum(1 - leverage, 1 / n)
    questions = subset(questions, kept)
    influence *= small_sample_factor(int(group_codes(questions, n).max()) + 1)
    # An unseen error spans the scale, at a value of the cause that carries typical weight in the slope.
    room = (bounds[1] - bounds[0]) * float((np.abs(x) ** 3).mean()) / variance**2 / 2
    return Linearised.of(slope, influence, (room, room), questions).estimate((-np.inf, np.inf), n)
