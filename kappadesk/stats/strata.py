"""A weighted mean over strata, and how far the truth may lie from it. docs/methods.md gives the formulas."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kappadesk.stats.arrays import Floats, group_sums
from kappadesk.stats.estimate import Bounds, Z
from kappadesk.stats.frames import StratumFrame
from kappadesk.stats.intervals import Residuals, wilson_margin

FEWEST_EVENTS = 7.5  # with N·p·(1 − p) below this, the normal interval is too narrow
CONTINUITY = 0.25  # of one label. A plain count moves in whole steps, and at some rates would cover only 92%
_NO_RESIDUALS = Residuals.of(np.zeros(1))  # of a stratum that is known exactly


@dataclass(frozen=True, eq=False)
class Stratum:
    """Questions that are estimated together."""

    weight: float
    size: int
    labelled: int
    mean: float
    variance: float  # of people's scores
    residuals: Residuals
    limits: Bounds  # the mean if every unlabelled question were worst, and if every one were best
    design_effect: float = 1.0  # `StratumFrame` explains this, `spread` and `is_noisy`
    spread: float = 1.0
    continuity: float = 0.0
    is_noisy: bool = False

    @classmethod
    def of(cls, frame: StratumFrame, scores: Floats, predicted: Floats, leverage: Floats, bounds: Bounds) -> "Stratum":
        """The mean prediction plus the mean error of the labelled questions. Without judges, predictions are zero."""
        sample, own, n, size = frame.sample, frame.sample_shares, len(frame.sample), len(frame.rows)
        given, guesses = scores[sample], predicted[frame.rows]
        if is_predicted := np.count_nonzero(guesses):
            errors, expected = given - predicted[sample], float(frame.shares.dot(guesses))
            variance = float(frame.shares.dot((guesses - expected) ** 2))
        else:
            errors, expected, variance = given, 0.0, 0.0
        if not n:
            half = (bounds[1] - bounds[0]) / 2
            mean = min(max(expected, bounds[0]), bounds[1])
            return cls(frame.weight, size, 0, mean, half**2, Residuals.of(np.array([-half, half])), bounds)
        bias, residuals = float(own.dot(errors)), _NO_RESIDUALS
        if n < size or frame.is_noisy:
            left_out = errors / (1 - leverage[sample])  # as if each label had been kept from the regression
            sums = group_sums(own * (left_out - own.dot(left_out)), frame.sample_clusters)
            residuals = Residuals.of(sums * len(sums))
        known, unknown = float(own.dot(given)) * frame.labelled_share, 1 - frame.labelled_share
        counted = tuple(bounds) == (0, 1) and not is_predicted and not np.count_nonzero(errors * (1 - errors))
        return cls(
            weight=frame.weight,
            size=size,
            labelled=n,
            mean=expected + bias,
            variance=variance + float(own.dot((errors - bias) ** 2)),
            residuals=residuals,
            limits=(known + unknown * bounds[0], known + unknown * bounds[1]),
            design_effect=frame.design_effect,
            spread=frame.spread,
            continuity=CONTINUITY if counted else 0.0,
            is_noisy=frame.is_noisy,
        )

    def margin(self, direction: int, span: float, z: float) -> float:
        if self.labelled == self.size:
            return 0.0
        per_label = self.design_effect * (1 - self.labelled / self.size) / self.labelled
        return self.residuals.reach(direction, span * self.spread, z**2 * per_label) + self.continuity * per_label

    def margin_of_new_draws(self, direction: int, bounds: Bounds, z: float) -> float:
        """For labels alone, as draws from an endless set. Their spread holds people's noise, however large that is."""
        room = direction * (bounds[direction > 0] - self.mean)
        return self.residuals.reach(direction, room * self.spread, z**2 * self.design_effect / self.labelled)

    def step(self, span: float) -> float:
        """Allows for a small set's mean moving in steps."""
        return self.design_effect * span * self.labelled / self.size**2 if self.labelled < self.size else 0.0

    def room(self, direction: int) -> float:
        return max(0.0, direction * (self.limits[direction > 0] - self.mean))


@dataclass(frozen=True, eq=False)
class Combined:
    strata: tuple[Stratum, ...]
    bounds: Bounds
    effective_size: float | None  # for questions like these; None for this set
    noise: float = 0.0  # the variance that labelling noise gives the mean of the whole set
    overlapping: bool = False  # some cluster lies in several strata, so their errors may go the same way
    is_plain_difference: bool = False  # of people's labels, without judges

    @property
    def span(self) -> float:
        return self.bounds[1] - self.bounds[0]

    @property
    def weight(self) -> float:
        return sum(each.weight for each in self.strata)

    @property
    def size(self) -> int:
        return sum(each.size for each in self.strata)

    @property
    def labelled(self) -> int:
        return sum(each.labelled for each in self.strata)

    @property
    def mean(self) -> float:
        return sum(each.weight * each.mean for each in self.strata) / self.weight

    def margin(self, direction: int, z: float = Z) -> float:
        """Sampling errors add in quadrature. A stratum without labels could be anything, so all its room is added."""
        sampled, variance, least = [each for each in self.strata if each.labelled], self.noise, 0.0
        margins = [each.weight * each.margin(direction, self.span, z) for each in sampled]
        sampling = sum(margins) if self.overlapping else math.hypot(*margins)
        if self.effective_size is None:
            sampling += math.hypot(*(each.weight * each.step(self.span) for each in sampled))
        else:
            mean = self.mean
            spread = sum(each.weight * (each.variance + (each.mean - mean) ** 2) for each in self.strata) / self.weight
            variance = max(variance, spread / self.effective_size)
            if spread * self.effective_size < FEWEST_EVENTS * self.span**2:
                least = wilson_margin(
                    direction * (self.bounds[direction > 0] - mean), spread, z**2 / self.effective_size
                )
        if len(self.strata) > 1:
            sampling = min(sampling, sum(each.weight * each.room(direction) for each in sampled))
        unsampled = sum(each.weight * each.room(direction) for each in self.strata if not each.labelled)
        margin = max(least, math.sqrt((sampling / self.weight) ** 2 + z**2 * variance)) + unsampled / self.weight
        return min(margin, self.ceiling(direction, z))

    def ceiling(self, direction: int, z: float) -> float:
        """Sampling and noise together are no more than in new draws, but each has an upper limit of its own.

        It holds where the changed questions are one stratum, and never cuts into the margin for noise.
        """
        uncertain = [each for each in self.strata if each.is_noisy or each.labelled < each.size]
        if not (self.is_plain_difference and self.effective_size is None and len(uncertain) == 1):
            return math.inf
        changed = uncertain[0]
        if not changed.is_noisy:
            return math.inf
        drawn = changed.margin_of_new_draws(direction, self.bounds, z) * changed.weight / self.weight
        return max(drawn, z * math.sqrt(self.noise))

    def labelled_up_to(self, place: int) -> "Combined":
        """As if the queue had come to this place in the random order of all questions."""
        size = self.size
        grown = (replace(each, labelled=max(each.labelled, each.size * place // size)) for each in self.strata)
        return replace(self, strata=tuple(grown))


@dataclass(frozen=True, eq=False)
class Unpaired:
    """One mean minus another from an independent sample, each times its factor."""

    first: Combined
    second: Combined
    factors: tuple[float, float]

    @property
    def size(self) -> int:
        return max(self.first.size, self.second.size)

    @property
    def labelled(self) -> int:
        return self.first.labelled + self.second.labelled

    def margin(self, direction: int, z: float = Z) -> float:
        """Each one's upper margin adds in quadrature to the other's lower."""
        margins = self.first.margin(direction, z), self.second.margin(-direction, z)
        return math.hypot(*np.multiply(self.factors, margins))

    def labelled_up_to(self, place: int) -> "Unpaired":
        first, second = (each.labelled_up_to(place * each.size // self.size) for each in (self.first, self.second))
        return replace(self, first=first, second=second)
