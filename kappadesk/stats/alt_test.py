"""Can a judge replace one of the annotators? The alt-test of Calderon, Reichart and Dror (2025)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import ABSENT, Floats, floats
from kappadesk.stats.estimate import Reason, tidy
from kappadesk.stats.intervals import linearised_mean, p_value_of

EXPERTS, SKILLED, CROWD = 0.2, 0.15, 0.1  # the handicap that each kind of annotator concedes for the judge's low cost
MIN_RATERS = 3
MIN_ANSWERS = 30
RECOMMENDED_ANSWERS = 100
FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True)
class Contest:
    rater: int  # the column in `ratings`
    n: int
    judge_wins: float  # shares of the answers; a tie counts for both
    rater_wins: float
    p_value: float
    beaten: bool


@dataclass(frozen=True)
class AltTest:
    passed: bool | None  # False means "not shown"
    winning_rate: float | None  # the share of annotators beaten
    advantage: float | None  # how often the judge does at least as well, averaged over annotators
    epsilon: float
    contests: tuple[Contest, ...] = ()
    reason: Reason | None = None


def alt_test(
    ratings: ArrayLike, verdicts: ArrayLike, *, epsilon: float = SKILLED, scores: ArrayLike | None = None
) -> AltTest:
    """Class codes, with a column per rater and one answer per question (`arrays.one_per_question`).

    A label is scored by its share of matches with the others, or with `scores` by its root mean squared error.
    """
    judge = np.asarray(verdicts, np.intp)
    people = np.asarray(ratings, np.intp)
    if people.ndim != 2 or people.shape[1] < MIN_RATERS:
        return AltTest(None, None, None, epsilon, reason=Reason.TOO_FEW_RATERS)
    usable = (judge != ABSENT) & ((people != ABSENT).sum(axis=1) > 1)
    people, judge = people[usable], judge[usable]
    raters = np.flatnonzero((people != ABSENT).sum(axis=0) >= MIN_ANSWERS).tolist()
    if len(raters) < MIN_RATERS:
        return AltTest(None, None, None, epsilon, reason=Reason.TOO_FEW_LABELS)
    margins = [_margins(people, judge, rater, scores) for rater in raters]
    p_values = [_p_value(-np.sign(margin), epsilon) for margin in margins]
    contests = tuple(
        Contest(rater, len(margin), tidy((margin >= 0).mean()), tidy((margin <= 0).mean()), p_value, beaten)
        for rater, margin, p_value, beaten in zip(raters, margins, p_values, _discoveries(p_values), strict=True)
    )
    winning_rate = sum(contest.beaten for contest in contests) / len(contests)
    advantage = tidy(sum(contest.judge_wins for contest in contests) / len(contests))
    return AltTest(winning_rate >= 0.5, winning_rate, advantage, epsilon, contests)


def _margins(people: np.ndarray, judge: np.ndarray, rater: int, scores: ArrayLike | None) -> Floats:
    """How much closer the judge is than the rater to the remaining labels, on each answer that the rater labelled."""
    rows = people[:, rater] != ABSENT
    others = np.delete(people[rows], rater, axis=1)

    def loss(labels: np.ndarray) -> Floats:
        if scores is None:
            gaps = floats(others != labels[:, None])
        else:
            gaps = (floats(scores)[others] - floats(scores)[labels, None]) ** 2
        return np.where(others != ABSENT, gaps, 0).sum(axis=1)

    return (loss(people[rows, rater]) - loss(judge[rows])).round(9)


def _p_value(leads: Floats, epsilon: float) -> float:
    """One-sided, against the rater leading the judge by at least epsilon."""
    from scipy.special import stdtr

    gap, spread = epsilon - float(leads.mean()), float(leads.std(ddof=1))
    if spread:
        return tidy(stdtr(len(leads) - 1, -gap * math.sqrt(len(leads)) / spread))
    fit = linearised_mean(leads, (-1, 1), None)
    return p_value_of(gap, lambda z: fit.distance(1, z)) / 2 if gap > 0 else 1.0


def _discoveries(p_values: list[float]) -> list[bool]:
    """By Benjamini and Yekutieli's rule."""
    ranks = range(1, len(p_values) + 1)
    step = FALSE_DISCOVERIES / len(p_values) / sum(1 / rank for rank in ranks)
    limit = max((p for rank, p in zip(ranks, sorted(p_values), strict=True) if p <= rank * step), default=-1.0)
    return [p <= limit for p in p_values]
