"""Intervals for statistics of count tables, by resampling whole questions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kappadesk.pacing import give_way
from kappadesk.stats.arrays import Floats, Integers, group_sums
from kappadesk.stats.estimate import Bounds, Estimate, Reason, Z, small_sample_factor

DRAWS = 2000
PSEUDO_ANSWERS = 2.0
CELLS_AT_ONCE = 100_000  # keeps the weights in the processor's cache, and memory flat
DRAWS_AT_ONCE = 100  # likewise, of the shared draws; it must divide DRAWS
MOST_SHARED = 1500  # questions; their shared draws take 16 KB each
FEW_KINDS = 400  # of pseudo-answer, at 16 KB each. Comparing two judges on 20 classes takes 8,000
FEW_PATTERNS = 8  # with more questions than this to a pattern, it is quicker to draw for each pattern


@dataclass(frozen=True, eq=False)
class Patterns:
    """The distinct sums of counts that questions have, sorted so that the order of rows cannot matter."""

    rows: Floats
    questions: Integers  # how many have each
    question_size: float = 1.0  # how many answers the question of a random answer has

    @classmethod
    def of(cls, counts: Floats, questions: ArrayLike | None) -> "Patterns":
        sizes = group_sums(np.ones(len(counts)), questions)
        patterns = cls.merged(group_sums(counts, questions).round(10))
        return cls(patterns.rows, patterns.questions, float((sizes**2).sum() / sizes.sum()))

    @classmethod
    def merged(cls, rows: Floats, repeats: Integers | None = None) -> "Patterns":
        order = np.lexsort(rows.T)
        ordered = rows[order]
        starts = np.flatnonzero(np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1)))
        weights = np.ones(len(rows), np.intp) if repeats is None else repeats[order]
        return cls(ordered[starts], np.add.reduceat(weights, starts))

    def either_way(self, swapped_columns: Integers) -> "Patterns":
        """The same patterns whichever of two sides is named first."""
        other = Patterns.merged(self.rows[:, swapped_columns], self.questions)
        swapped = Patterns(other.rows, other.questions, self.question_size)
        return min(self, swapped, key=lambda patterns: (patterns.rows.tobytes(), patterns.questions.tobytes()))


@dataclass(frozen=True, eq=False)
class Resamples:
    totals: Floats  # the observed totals, then the ordinary draws, then the smoothed ones
    n: int
    tail: float

    def estimate(self, statistic: Callable[[Floats], Floats], bounds: Bounds = (-np.inf, 1.0)) -> Estimate:
        """The envelope of the value and both percentile intervals. `statistic` maps rows of totals to numbers."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.estimate_from(statistic(self.totals), bounds)

    def estimate_from(self, values: Floats, bounds: Bounds) -> Estimate:
        """`values` has the statistic of each row of totals."""
        give_way()
        if not np.isfinite(values[0]):
            return Estimate.unknown(Reason.ONE_CLASS, self.n)
        ends = [values[0]]
        for draws in values[1:].reshape(2, DRAWS):
            defined = np.sort(draws[np.isfinite(draws)])
            if len(defined):
                outside = int(self.tail * len(defined))
                ends += [defined[outside], defined[-1 - outside]]
        return Estimate.within(bounds, values[0], min(ends), max(ends), self.n)


def resample(patterns: Patterns, pseudo_answers: Floats, n: int, seed: int) -> Resamples:
    """`pseudo_answers` has the counts of every kind of answer that could occur. The smoothed draws add a few."""
    give_way()
    questions = int(patterns.questions.sum())
    if questions <= min(MOST_SHARED, FEW_PATTERNS * len(patterns.rows)):
        return Resamples(_with_shared_draws(patterns, pseudo_answers, seed), n, _tail(questions))
    generator = np.random.default_rng(seed)
    step = max(1, CELLS_AT_ONCE // len(patterns.rows))
    ordinary, smoothed = [], []
    for start in range(0, DRAWS, step):
        give_way()
        draws = min(step, DRAWS - start)
        ordinary.append(_redrawn(generator, patterns.questions, draws) @ patterns.rows)
        # The sum of m weights from Exp(1) is Gamma(m).
        smoothed.append(generator.standard_gamma(patterns.questions, (draws, len(patterns.rows))) @ patterns.rows)
    unseen = _unseen(generator, len(pseudo_answers), patterns.question_size) @ pseudo_answers
    totals = np.vstack([patterns.questions @ patterns.rows, *ordinary, np.vstack(smoothed) + unseen])
    return Resamples(totals, n, _tail(questions))


def _with_shared_draws(patterns: Patterns, pseudo_answers: Floats, seed: int) -> Floats:
    """Every judge and pair of judges with as many questions uses the same weights, which are drawn once."""
    rows, used = np.repeat(patterns.rows, patterns.questions, axis=0), patterns.rows.any(axis=0)
    (ordinary, smoothed), counts = _question_weights(len(rows), seed), rows[:, used].T.astype(np.float32)
    unseen = _small_unseen if len(pseudo_answers) <= FEW_KINDS else _large_unseen
    totals = np.zeros((rows.shape[1], 1 + 2 * DRAWS))
    totals[:, 0] = rows.sum(axis=0)
    totals[:, -DRAWS:] = pseudo_answers.T @ unseen(len(pseudo_answers), patterns.question_size, seed).T
    totals[used, 1:-DRAWS] = counts @ ordinary
    totals[used, -DRAWS:] += counts @ smoothed
    return totals.T


@lru_cache(maxsize=2)
def _question_weights(questions: int, seed: int) -> NDArray[np.float32]:
    """Of the ordinary draws and the smoothed ones, by question and draw.

    Single precision halves the memory to read. Ordinary draws of whole and half counts stay exact up to 8 million, so
    an end that lies on a limit stays on it. Other ends move by about 1e-6, and the value itself not at all.
    """
    generator, once = np.random.default_rng(seed), np.ones(questions, np.intp)
    ordinary, smoothed = weights = np.empty((2, questions, DRAWS), np.float32)
    for start in range(0, DRAWS, DRAWS_AT_ONCE):
        give_way()
        ordinary[:, start : start + DRAWS_AT_ONCE] = _redrawn(generator, once, DRAWS_AT_ONCE).T
    for row in smoothed:
        row[:] = generator.standard_exponential(DRAWS)
    return weights


def _seeded_unseen(kinds: int, clump: float, seed: int) -> Floats:
    return _unseen(np.random.default_rng([seed, 1]), kinds, clump)


_small_unseen, _large_unseen = lru_cache(maxsize=8)(_seeded_unseen), lru_cache(maxsize=2)(_seeded_unseen)


def _unseen(generator: np.random.Generator, kinds: int, clump: float) -> Floats:
    """Errors come in clumps within a question, so the pseudo-answers do too. Their mean weight stays the same."""
    return generator.gamma(PSEUDO_ANSWERS / kinds / clump, clump, (DRAWS, kinds))


def _tail(questions: int) -> float:
    """A little under 2.5%, because plain percentiles are too narrow on few questions."""
    return math.erfc(Z * small_sample_factor(questions) / math.sqrt(2)) / 2


def _redrawn(generator: np.random.Generator, repeats: Integers, draws: int) -> Floats:
    """Multinomial counts. Drawing the questions one by one is quicker unless many share a pattern."""
    total, kinds = int(repeats.sum()), len(repeats)
    if total > FEW_PATTERNS * kinds:
        return generator.multinomial(total, repeats / total, draws).astype(np.float64)
    picks = np.repeat(np.arange(kinds), repeats)[generator.integers(total, size=(draws, total))]
    picks += np.arange(draws)[:, None] * kinds
    return np.bincount(picks.ravel(), minlength=draws * kinds).reshape(draws, kinds).astype(np.float64)
