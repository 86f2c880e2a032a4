"""Agreement on marked words, character by character, with intervals that resample whole questions.

Each answer is one row of four counts: its characters that neither side marked, only the second, only the first, and
both. The first side is the one that precision and recall take as right.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats import coefficients
from kappadesk.stats.arrays import Floats, Mask
from kappadesk.stats.comparisons import KappaDifference, two_kappas
from kappadesk.stats.estimate import Estimate, Reason, Z, tidy
from kappadesk.stats.resampling import Patterns, resample

NEITHER, ONLY_SECOND, ONLY_FIRST, BOTH = range(4)
_APART = coefficients.mismatch(2)
WIDER = 1.1  # percentiles are too narrow for a ratio of sums as skewed as these


@dataclass(frozen=True)
class CharacterAgreement:
    kappa: Estimate
    precision: Estimate
    recall: Estimate
    f1: Estimate


def table(first: Floats, second: Floats) -> Floats:
    """One answer's row, from each side's weight on "marked" for each character."""
    both, ones, others = first @ second, first.sum(), second.sum()
    return np.array([len(first) - ones - others + both, others - both, ones - both, both])


def kappa_of(tables: ArrayLike) -> float | None:
    """Without an interval."""
    with np.errstate(divide="ignore", invalid="ignore"):
        [kappa] = coefficients.cohen(np.reshape(tables, (-1, 4)).sum(axis=0, keepdims=True), _APART)
    return float(kappa) if np.isfinite(kappa) else None


def character_agreement(tables: Floats, questions: ArrayLike | None = None, seed: int = 0) -> CharacterAgreement:
    if (n := len(tables)) < 2:
        return CharacterAgreement(*[Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n)] * 4)
    draws = resample(Patterns.of(tables, questions), _unseen(tables), n, seed)

    def hits_among(misses: Callable[[Floats], Floats]) -> Estimate:
        found = draws.estimate(lambda sums: sums[:, BOTH] / (sums[:, BOTH] + misses(sums)), (0, 1))
        return replace(found, reason=Reason.NO_CASES) if found.reason else found.widened(WIDER, (0, 1))

    return CharacterAgreement(
        kappa=draws.estimate(lambda sums: coefficients.cohen(sums, _APART)).widened(WIDER, (-1, 1)),
        precision=hits_among(lambda sums: sums[:, ONLY_SECOND]),
        recall=hits_among(lambda sums: sums[:, ONLY_FIRST]),
        f1=hits_among(lambda sums: (sums[:, ONLY_FIRST] + sums[:, ONLY_SECOND]) / 2),
    )


def character_alpha(coincidences: Floats, questions: ArrayLike | None = None, seed: int = 0) -> Estimate:
    """Krippendorff's alpha. A row counts the ordered pairs of ratings of an answer's characters."""
    if (n := len(coincidences)) < 2:
        return Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n)
    unseen = _unseen(coincidences)
    unseen = (unseen + unseen[:, [NEITHER, ONLY_FIRST, ONLY_SECOND, BOTH]]) / 2
    draws = resample(Patterns.of(coincidences, questions), unseen, n, seed)
    return draws.estimate(lambda sums: coefficients.krippendorff(sums, _APART)).widened(WIDER, (-1, 1))


def character_kappas(first: Floats, second: Floats, questions: ArrayLike | None, seed: int = 0) -> KappaDifference:
    """The kappas of two sets of tables on the same answers, and their difference."""
    unseen = _unseen(np.vstack([first, second])) if len(first) else np.eye(4)
    every_two = np.hstack([np.repeat(unseen, len(unseen), axis=0), np.tile(unseen, (len(unseen), 1))])
    found = two_kappas(np.hstack([first, second]), every_two, 2, questions, seed)
    one, other = (each.widened(WIDER, (-1, 1)) for each in (found.first, found.second))
    return KappaDifference(one, other, found.difference.widened(WIDER, (-2, 2)))


def p_value_of(difference: Estimate) -> float | None:
    """From its interval, taking the margin on the side of zero as normal."""
    if difference.value is None or difference.low is None or difference.high is None:
        return None
    margin = difference.value - difference.low if difference.value > 0 else difference.high - difference.value
    return tidy(math.erfc(Z * abs(difference.value) / max(margin, 1e-12) / math.sqrt(2)))


def with_mistakes(tables: Floats, wrong: Mask, misses: Mask) -> Floats:
    """With the `wrong` answers made wholly wrong, and an answer added for each of `misses`: a miss, or a false alarm.

    Where nobody says how long the stretch is, it is of the mean length.
    """
    lengths, marked = tables.sum(axis=1), tables[:, ONLY_FIRST:].sum(axis=1)
    usual = marked[marked > 0].mean() if marked.any() else 1.0
    missed = np.append(marked, usual * misses)
    alarms = usual * (missed == 0)
    rest = np.append(lengths, np.full(len(misses), lengths.mean())) - missed - alarms
    worst = np.column_stack([np.maximum(rest, 0), alarms, missed, np.zeros(len(rest))])
    worst[np.flatnonzero(~wrong)] = tables[~wrong]
    return worst


def _unseen(tables: Floats) -> Floats:
    """Six pseudo-answers: an unmarked one, a false alarm, a miss, a hit, and either error on a whole answer.

    Characters are marked a stretch at a time, and a few long stretches hold most of them. So the first four have as
    many as the answer of a random marked character has. One side may also mark all of an answer, which outweighs dozens
    of marks, and a small sample often has no such answer.
    """
    marked, length = tables[:, ONLY_SECOND:].sum(axis=1), tables.sum(axis=1).mean()
    stretch = marked @ marked / marked.sum() if marked.any() else 1.0
    usual = stretch * np.eye(4)
    usual[:, NEITHER] += max(length - stretch, 0)
    whole = max(length, stretch) * np.eye(4)[[ONLY_SECOND, ONLY_FIRST]]
    return np.vstack([usual, whole])
