"""A number with its 95% interval, or the reason why there is none."""

import math
from dataclasses import dataclass
from enum import StrEnum

Z = 1.959963984540054
DIGITS = 12  # drops the last bits of a sum, which depend on the order of its terms
MIN_LABELS = 30  # for a corrected score

Bounds = tuple[float, float]


class Reason(StrEnum):
    NO_LABELS = "no_labels"
    TOO_FEW_LABELS = "too_few_labels"
    NO_PAIRS = "no_pairs"  # no answer was rated by both sides
    ONE_CLASS = "one_class"  # every rating is the same, so chance alone agrees perfectly
    NO_VARIATION = "no_variation"  # a score, length or label that never changes
    NO_CASES = "no_cases"  # a share of nothing, such as the recall of a class that nobody gave
    TOO_FEW_RATERS = "too_few_raters"
    NO_JUDGE = "no_judge"
    PARTLY_SAMPLED = "partly_sampled"  # a third of the answers or more have no sample
    # Only the caller can know of these.
    JUDGE_INCOMPLETE = "judge_incomplete"
    JUDGE_UNEVEN = "judge_uneven"  # it did not judge the labelled answers as it did the others
    NO_RANDOM_SAMPLE = "no_random_sample"
    NOT_APPLICABLE = "not_applicable"
    JUDGE_DRIFTED = "judge_drifted"  # its error rates or its model changed, so its past is no guide
    NO_HISTORY = "no_history"  # too few labels on other releases for a forecast
    DIFFERENT_RATERS = "different_raters"  # nobody labelled both systems' answers to a question


@dataclass(frozen=True)
class Estimate:
    """Either value, low and high are all numbers, or all are None and `reason` says why."""

    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: Reason | None = None

    @classmethod
    def unknown(cls, reason: Reason, n: int = 0) -> "Estimate":
        return cls(None, None, None, n, reason)

    @classmethod
    def within(cls, bounds: Bounds, value: float, low: float, high: float, n: int) -> "Estimate":
        value, low, high = (tidy(min(max(number, bounds[0]), bounds[1])) for number in (value, low, high))
        return cls(value, min(low, value), max(high, value), int(n))

    @property
    def width(self) -> float | None:
        return None if self.low is None or self.high is None else self.high - self.low

    def mapped(self, factor: float = 1, offset: float = 0) -> "Estimate":
        """The estimate of `factor` times this, plus `offset`."""
        if self.value is None or self.low is None or self.high is None:
            return self
        value, *ends = (tidy(factor * each + offset) for each in (self.value, self.low, self.high))
        return Estimate(value, min(ends), max(ends), self.n)

    def widened(self, factor: float, bounds: Bounds) -> "Estimate":
        """With both margins times `factor`."""
        value, low, high = self.value, self.low, self.high
        if value is None or low is None or high is None:
            return self
        return Estimate.within(bounds, value, value - factor * (value - low), value + factor * (high - value), self.n)

    def excludes(self, number: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= number <= self.high


def small_sample_factor(questions: int) -> float:
    """How much wider Student's interval is than one that takes the observed spread to be the true one."""
    freedom = max(questions - 1, 1)
    return (1 + (Z**2 + 1) / (4 * freedom)) * math.sqrt((freedom + 1) / freedom)


def lopsided(excess: float, variance: float) -> bool:
    """Whether a count is further from what a random sample would have than happens once in a thousand."""
    return abs(excess) > 3.3 * math.sqrt(variance) + 0.5


def tidy(number: float) -> float:
    """A plain float, rounded, and never negative zero."""
    return round(float(number), DIGITS) + 0.0
