"""Intervals that may be looked at after every label."""

import math

from kappadesk.stats.estimate import MIN_LABELS, Bounds, Estimate, Z


def sequential_z(labels: int) -> float:
    """Grows as the law of the iterated logarithm has it. The constants come from tests/benchmarks/comparisons.py."""
    return math.sqrt(5 + 3 * math.log(math.log(max(labels, MIN_LABELS))))


def widening(labels: int) -> float:
    return sequential_z(labels) / Z


def watched(estimate: Estimate, bounds: Bounds) -> Estimate:
    """The interval that holds at every look together, from the one that holds at a single look."""
    return estimate.widened(widening(estimate.n), bounds)
