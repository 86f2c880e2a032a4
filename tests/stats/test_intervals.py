import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import quantile_test
from statsmodels.stats.proportion import proportion_confint

from kappadesk.stats.arrays import one_per_question
from kappadesk.stats.estimate import Reason
from kappadesk.stats.intervals import Residuals, mean, median, proportion, share, upper_limit


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (1, 1), (3, 7), (40, 40), (812, 1000)])
def test_proportions_and_unclustered_shares_have_wilsons_interval(hits, n):
    for found in (proportion(hits, n), share(np.arange(n) < hits, np.ones(n))):
        assert (found.low, found.high) == pytest.approx(proportion_confint(hits, n, method="wilson"), abs=1e-9)


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=20), st.floats(0.01, 4), st.floats(1e-6, 50))
def test_the_reach_is_the_smallest_distance_that_meets_its_definition(errors, room, k):
    residuals = np.array(errors) - np.mean(errors)
    largest = max(room, residuals.max())
    low, high = k * largest / (1 + k), largest
    for _ in range(40):
        d = (low + high) / 2
        low, high = (low, d) if np.mean(d / ((1 + k) * d - k * residuals)) <= 1 else (d, high)
    assert Residuals.of(np.array(errors)).reach(1, room, k) == pytest.approx(high, abs=1e-8)


def test_copies_within_a_question_count_once():
    copied, once = mean(np.repeat([1] * 7 + [0] * 3, 5), (0, 1), np.arange(10).repeat(5)), proportion(7, 10)
    assert (copied.low, copied.high, copied.n) == pytest.approx((once.low, once.high, 50))


def test_a_share_of_nothing_is_unknown():
    assert {found.reason for found in (proportion(0, 0), share([0], [0]), mean([None], (0, 1)))} == {Reason.NO_CASES}


@pytest.mark.parametrize("n", [6, 7, 20, 101, 5000])
def test_the_median_matches_scipy(n):
    seconds = np.random.default_rng(n).lognormal(size=n)
    found = median([*seconds, None])
    assert (found.value, found.low, found.high) == (np.median(seconds), *quantile_test(seconds).confidence_interval())


def test_five_values_are_too_few_for_a_median_with_an_interval():
    assert (median(range(5)).reason, median([]).reason) == (Reason.TOO_FEW_LABELS, Reason.NO_LABELS)


def test_each_question_is_represented_by_its_lowest_draw():
    assert one_per_question(["b", "a", "b", "a", "c"], [9, 4, 2, 7, 5]).tolist() == [1, 2, 4]


@pytest.mark.parametrize("hits", [0, 3, 7])
def test_the_upper_limit_of_zeros_and_ones_is_wilsons(hits):
    values = np.append(np.arange(7) < hits, np.nan)
    assert upper_limit(values, (0, 1)) == pytest.approx(proportion_confint(hits, 7, method="wilson")[1], abs=1e-9)
    assert upper_limit(values[-1:], (0, 1)) is None
