"""Short runs of the simulations, which catch a broken interval. The coverage benchmark measures them precisely."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import binom, hypergeom
from statsmodels.stats.proportion import proportion_confint

from kappadesk.stats.comparisons import holm
from kappadesk.stats.correction import Target, human_score, score_difference
from tests.stats import simulations
from tests.stats.populations import BOUNDS, graded, judge, keep

FLOOR = 0.935


def shortfalls(scenario, n, draws):
    """The figures that cover less often than an interval at the floor would in 99 runs of 100.

    Among so many figures a few will be unlucky, so a shortfall has to show again in a longer run.
    """

    def run(draws, seed):
        found = simulations.measure(scenario, n, draws, seed)
        assert found
        return {name for name, (cover, _, made) in found.items() if binom.cdf(round(cover * made), made, FLOOR) < 0.01}

    return run(draws, seed=1) and run(5 * draws, seed=2)


@pytest.mark.parametrize("name", simulations.SCORES)
def test_scores_cover_the_truth(name):
    assert not shortfalls(simulations.SCORES[name], 50, 100)


@pytest.mark.parametrize("n", [100, 300])
@pytest.mark.parametrize("name", ["judge lenient on 2%", "system scoring 0.9"])
def test_the_hardest_scores_cover_at_larger_sizes(name, n):
    assert not shortfalls(simulations.SCORES[name], n, 100)


@pytest.mark.parametrize(
    "scenario", [*simulations.KAPPAS.values(), *simulations.AGREEMENT.values(), *simulations.DIAGNOSTICS.values()]
)
def test_agreement_and_diagnostics_cover_the_truth(scenario, monkeypatch):
    monkeypatch.setattr(simulations, "LARGE", 10_000)
    assert not shortfalls(scenario, 50, 40)


def test_the_short_run_does_catch_a_judge_scored_on_what_it_learned():
    assert shortfalls(partial(simulations.tuned_judge, declared=False), 100, 40)


@pytest.mark.parametrize("n", [50, 100])
def test_a_human_only_rate_covers_at_every_true_rate(n):
    found = [human_score([1] * ones + [0] * (n - ones) + [None] * (1000 - n), (0, 1)).estimate for ones in range(n + 1)]
    low, high = np.array([(one.low, one.high) for one in found]).T
    ones = np.arange(0, 501, 5)[:, None]
    chances = hypergeom.pmf(np.arange(n + 1), 1000, ones, n)
    assert (chances * ((low <= ones / 1000) & (ones / 1000 <= high))).sum(axis=1).min() >= FLOOR


def test_holm_keeps_false_differences_among_equal_systems_rare():
    rng = np.random.default_rng(0)
    systems = [(scores, judge(verdicts)) for scores, verdicts in (graded(rng, error=0.3) for _ in range(5))]
    plain = adjusted = 0
    for _ in range(100):
        rows = rng.choice(1000, 100, replace=False)
        pairs = [score_difference(keep(a, rows), b, BOUNDS, [(x, y)]) for (a, x), (b, y) in combinations(systems, 2)]
        # A pair whose interval holds zero has p above 0.05, and its exact value cannot change the outcome.
        p_values = [pair.p_value() if pair.estimate.excludes(0) else 1.0 for pair in pairs]
        plain += min(p_values) < 0.05
        adjusted += min(holm(p_values)) < 0.05
    assert adjusted <= 7 < 15 <= plain


@pytest.mark.parametrize(("size", "rate"), [(30, 0.95), (100, 0.97), (50, 0.9), (10, 0.85)])
def test_a_fully_labelled_set_covers_the_rate_of_questions_like_these(size, rate):
    target = Target.QUESTIONS_LIKE_THESE
    found = [human_score([1] * ones + [0] * (size - ones), (0, 1), target=target).estimate for ones in range(size + 1)]
    assert binom.pmf(range(size + 1), size, rate) @ [not each.excludes(rate) for each in found] >= FLOOR
    assert found[-1].low == pytest.approx(proportion_confint(size, size, method="wilson")[0])
