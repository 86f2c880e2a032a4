"""Win rates on simulated pairs, as scenarios of tests.stats.simulations."""

from functools import partial

import numpy as np

from kappadesk.stats.arrays import ABSENT
from kappadesk.stats.correction import Target
from kappadesk.stats.predictors import verdict_predictor
from kappadesk.stats.win_rates import BOUNDS, win_rate

WORTH = np.array([1, 0, 0.5])


def side_by_side(rng, shares=(0.5, 0.35, 0.15), identical=0.0, error=0.2, favour=0.0, failures=0.0, size=1500):
    """`shares` are of wins, losses and ties. The judge calls `favour` of all pairs wins, and fails on losses."""
    same = rng.random(size) < identical
    truth = np.where(same, 2, rng.choice(3, size, p=shares))
    said = np.where(rng.random(size) < error, rng.integers(3, size=size), truth)
    said = np.where(rng.random(size) < favour, 0, said)
    said = np.where((truth == 1) & (rng.random(size) < failures), ABSENT, said)
    wins, judge = WORTH[truth], verdict_predictor(np.where(same, 2, said), WORTH, BOUNDS)

    def sample(rng, rows, n):
        labels = np.full(size, np.nan)
        chosen = rng.choice(np.flatnonzero(~same[rows]), n, replace=False)
        labels[chosen] = wins[rows][chosen]
        return labels, same[rows]

    def trial(rng, n):
        own, fresh = sample(rng, np.arange(size), n), rng.integers(size, size=size)
        found = {
            "people alone": win_rate(*own),
            "this set": win_rate(*own, [judge]),
            "questions like these": win_rate(
                *sample(rng, fresh, n), [judge.take(fresh)], target=Target.QUESTIONS_LIKE_THESE
            ),
        }
        return {figure: (score.estimate, wins.mean()) for figure, score in found.items()}

    return trial


WIN_RATES = {
    "typical": side_by_side,
    "60% identical answers": partial(side_by_side, identical=0.6),
    "70% ties": partial(side_by_side, shares=(0.2, 0.1, 0.7)),
    "one side wins 93%": partial(side_by_side, shares=(0.93, 0.04, 0.03), error=0.03),
    "judge favours one side": partial(side_by_side, favour=0.35),
    "judge favours one side rarely": partial(side_by_side, error=0, favour=0.05),
    "judge fails on 40% of losses": partial(side_by_side, failures=0.4, identical=0.2),
}
