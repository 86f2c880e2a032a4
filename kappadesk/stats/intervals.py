"""A score interval that allows for errors not yet seen, and the means, shares and medians that have intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.pacing import give_way
from kappadesk.stats.arrays import Floats, floats, group_codes, subset
from kappadesk.stats.estimate import DIGITS, Bounds, Estimate, Reason, Z, tidy

LARGEST_Z = 10.0
SECANTS = 8


@dataclass(frozen=True, eq=False)
class Residuals:
    """Centred residuals, as their distinct values in rising order and the share of each."""

    values: Floats
    shares: Floats

    @classmethod
    def of(cls, errors: Floats) -> "Residuals":
        ordered = (errors - errors.sum() / len(errors)).round(DIGITS)
        ordered.sort()
        edges = np.concatenate(([True], ordered[1:] != ordered[:-1], [True])).nonzero()[0]
        return cls(ordered[edges[:-1]], (edges[1:] - edges[:-1]) / len(errors))

    def reach(self, direction: int, room: float, k: float) -> float:
        """How far the true mean may lie above (1) or below (-1), if an unseen residual can be as large as `room`.

        `k` is z² / n, times the share of the population that is unlabelled.
        """
        give_way()
        squares, variance, centre = self._moments
        top = -1 if direction > 0 else 0
        highest = direction * self.values.item(top)
        largest = max(room, highest)
        if k <= 0 or largest <= 0:
            return 0.0
        # The smallest d with mean(d / (d - pull)) <= 1 + k, where a pull is a residual times `shrink`. As the pulls sum
        # to zero, that is mean(pull² / (d - pull)) <= k d, whose left side is convex: Newton's method climbs to it from
        # below. It starts at the highest of three lower bounds. Both d and the pulls are divided by `shrink` here.
        shrink = k / (1 + k)
        past_the_pole = (highest + math.sqrt(highest**2 + 4 * squares.item(top) / k)) / 2
        by_jensen = (direction * centre + math.sqrt(centre**2 + 4 * variance / k)) / 2
        distance = max(largest, past_the_pole, by_jensen)
        while distance * shrink < largest:
            inverse = np.reciprocal(direction * distance - self.values)
            terms = squares * inverse
            step = (direction * float(squares.dot(inverse)) - k * distance) / (float(terms.dot(inverse)) + k)
            if not step > max(1e-7 * (distance - highest), 1e-14 * distance):  # later steps are negligible
                return min((distance + max(0.0, step)) * shrink, largest)
            distance += step
        return largest

    @cached_property
    def _moments(self) -> tuple[Floats, float, float]:
        """Each value's part of the variance, their sum, and the mean of the values weighted by them."""
        weighted = self.shares * self.values
        squares, variance = weighted * self.values, float(weighted.dot(self.values))
        return squares, variance, float(squares.dot(self.values)) / variance if variance else 0.0


def p_value_of(gap: float, distance_at: Callable[[float], float]) -> float:
    """The two-sided level at which an interval, reaching `distance_at(z)`, just spans the gap."""
    if (nearest := distance_at(0.0)) >= gap:
        return 1.0
    if (farthest := distance_at(LARGEST_Z)) < gap:
        return 0.0
    # Bisection, which skips each step whose outcome is known. A few secants first close in on the answer.
    short, enough = 0.0, LARGEST_Z
    before, last = (short, nearest), (enough, farthest)
    for _ in range(SECANTS):
        if last[1] == before[1]:
            break
        z = last[0] + (gap - last[1]) * (last[0] - before[0]) / (last[1] - before[1])
        if not short < z < enough or abs(z - last[0]) < 1e-9:
            break
        before, last = last, (z, distance_at(z))
        short, enough = (z, enough) if last[1] < gap else (short, z)
    for z in (last[0] - 2e-8, last[0] + 2e-8):
        if short < z < enough:
            short, enough = (z, enough) if distance_at(z) < gap else (short, z)
    low, high = 0.0, LARGEST_Z
    for _ in range(30):
        z = (low + high) / 2
        low, high = (z, high) if z <= short or (z < enough and distance_at(z) < gap) else (low, z)
    return math.erfc(low / math.sqrt(2))


@dataclass(frozen=True, eq=False)
class Linearised:
    """A statistic whose error is nearly a mean of independent terms, one per question."""

    value: float
    residuals: Residuals
    questions: int
    room_below: float
    room_above: float

    @classmethod
    def of(
        cls, value: float, influence: Floats, room: tuple[float, float], questions: ArrayLike | None
    ) -> "Linearised":
        """Each answer moves the value by `influence` / n. An unseen one might move it down or up by `room` / n."""
        if questions is None:
            return cls(value, Residuals.of(influence), len(influence), *room)
        codes = group_codes(questions, len(influence))
        sizes = np.bincount(codes)
        usual = len(influence) / len(sizes)
        residuals = Residuals.of(np.bincount(codes, influence) / usual)
        # An unseen error may take a whole question with it, and is likelier to sit in a large one.
        spread = float(sizes @ sizes) / len(sizes) / usual**2
        return cls(value, residuals, len(sizes), room[0] * spread, room[1] * spread)

    def distance(self, direction: int, z: float = Z) -> float:
        room = self.room_above if direction > 0 else self.room_below
        return self.residuals.reach(direction, room, z**2 / self.questions)

    def estimate(self, bounds: Bounds, n: int) -> Estimate:
        return Estimate.within(bounds, self.value, self.value - self.distance(-1), self.value + self.distance(1), n)

    def p_value(self) -> float:
        """Against zero."""
        return p_value_of(abs(tidy(self.value)), lambda z: self.distance(-1 if self.value > 0 else 1, z))


def linearised_mean(values: Floats, bounds: Bounds, questions: ArrayLike | None) -> Linearised:
    centre = float(values.sum()) / len(values)
    return Linearised.of(centre, values - centre, (centre - bounds[0], bounds[1] - centre), questions)


def mean(values: ArrayLike, bounds: Bounds, questions: ArrayLike | None = None) -> Estimate:
    """The mean of bounded values, leaving out NaN. It is Wilson's interval for 0 and 1, and Tango's for -1, 0 and 1."""
    array = floats(values)
    given = ~np.isnan(array)
    if not given.any():
        return Estimate.unknown(Reason.NO_CASES)
    return linearised_mean(array[given], bounds, subset(questions, given)).estimate(bounds, int(given.sum()))


def upper_limit(values: Floats, bounds: Bounds, questions: ArrayLike | None = None) -> float | None:
    """Only the high end of `mean`."""
    given = ~np.isnan(values)
    if not given.any():
        return None
    fit = linearised_mean(values[given], bounds, subset(questions, given))
    return tidy(min(fit.value + fit.distance(1), bounds[1]))


def share(hits: ArrayLike, trials: ArrayLike, questions: ArrayLike | None = None) -> Estimate:
    """sum(hits) / sum(trials), from one pair of weights per answer. A tied label is a fraction of a trial."""
    weights = floats(trials)
    tried = weights > 0
    if not tried.any():
        return Estimate.unknown(Reason.NO_CASES)
    successes, weights = floats(hits)[tried], weights[tried]
    total = float(weights.sum())
    value = float(successes.sum()) / total
    influence = (successes - value * weights) * (len(weights) / total)
    fit = Linearised.of(value, influence, (value, 1 - value), subset(questions, tried))
    return fit.estimate((0, 1), len(weights))


def proportion(hits: float, n: int) -> Estimate:
    """Wilson's interval for `hits` among `n` independent trials."""
    if not 0 <= hits <= n:
        raise ValueError(f"{hits} hits cannot come from {n} trials.")
    if not n:
        return Estimate.unknown(Reason.NO_CASES)
    value, k = hits / n, Z**2 / n
    below, above = (wilson_margin(room, value * (1 - value), k) for room in (value, 1 - value))
    return Estimate.within((0, 1), value, value - below, value + above, n)


def wilson_margin(room: float, variance: float, k: float) -> float:
    """Wilson's margin for any bounded score: even a fully labelled set may lack scores that are `room` away."""
    if room <= 0:
        return 0.0
    pull = k * (room - variance / room)
    return (pull + math.sqrt(pull**2 + 4 * (1 + k) * k * variance)) / (2 * (1 + k))


def median(values: ArrayLike) -> Estimate:
    """The median between two order statistics, leaving out NaN. Fewer than six values cannot give 95%."""
    array = floats(values)
    ordered = np.sort(array[np.isfinite(array)])
    n = len(ordered)
    counts = np.arange(1, n + 1)
    log_chances = np.cumsum(np.log(np.append(1.0, (n - counts + 1) / counts))) - n * math.log(2)
    outside = int((np.cumsum(np.exp(log_chances)) <= 0.025).sum())
    if not outside:
        return Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_LABELS, n)
    return Estimate(float(np.median(ordered)), float(ordered[outside - 1]), float(ordered[-outside]), n)
