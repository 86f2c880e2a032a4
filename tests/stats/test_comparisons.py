import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import contingency_tables
from statsmodels.stats.multitest import multipletests

from kappadesk.stats.arrays import ABSENT, rating_counts
from kappadesk.stats.comparisons import (
    accuracy_difference,
    holm,
    human_ceiling,
    kappa_difference,
    kappa_differences,
    mcnemar,
)
from kappadesk.stats.estimate import Reason
from tests.stats.populations import TYPICAL, rated


@pytest.fixture
def ratings():
    return rated(np.random.default_rng(0), 600, 1, TYPICAL, [0.1, 0.1, 0.1, 0.3])[1]


def test_two_judges_are_compared_on_the_answers_both_have(ratings):
    people, good, _, poor = ratings.T
    found = kappa_difference(people, good, np.where(np.arange(600) < 400, poor, ABSENT), 4)
    first, second = (cohen_kappa_score(people[:400], judge[:400]) for judge in (good, poor))
    assert (found.first.value, found.second.value, found.difference.value) == pytest.approx(
        (first, second, first - second)
    )
    assert found.difference.n == 400
    assert found.difference.low > 0


def test_identical_verdicts_are_not_proof_of_identical_judges(ratings):
    people, judge = ratings[:60, :2].T
    found = kappa_difference(people, judge, judge, 4).difference
    assert found.low < found.value == 0 < found.high


def test_the_ceiling_is_the_mean_kappa_with_one_person(ratings):
    a, b, c, judge = ratings.T
    found = human_ceiling(rating_counts(ratings[:, :3], 4), judge, 4)
    assert found.first.value == pytest.approx(np.mean([cohen_kappa_score(one, judge) for one in (a, b, c)]), abs=0.002)
    between = np.mean([cohen_kappa_score(*pair) for pair in ((a, b), (a, c), (b, c))])
    assert found.second.value == pytest.approx(between, abs=0.002)
    assert found.difference.high < 0


def test_one_rater_gives_no_ceiling(ratings):
    assert human_ceiling(rating_counts(ratings[:, :1], 4), ratings[:, 3], 4).difference.reason == Reason.NO_PAIRS


@pytest.mark.parametrize(("a", "b"), [(0, 0), (1, 0), (5, 5), (12, 3), (1400, 1510)])
def test_mcnemar_matches_statsmodels(a, b):
    assert mcnemar(a, b) == pytest.approx(contingency_tables.mcnemar([[0, a], [b, 0]]).pvalue)


def test_mcnemar_is_not_used_when_answers_share_a_question():
    sides = [0] * 60, [0] * 60, [1] * 8 + [0] * 52, 2
    apart, together = accuracy_difference(*sides), accuracy_difference(*sides, questions=np.arange(60) // 4)
    assert (apart.exact, together.exact) == (True, False)
    assert apart.p_value < 0.05 < together.p_value
    assert not together.difference.excludes(0)


def test_holm_matches_statsmodels_and_passes_over_tests_not_made():
    p_values = [0.04, 0.001, 0.6, 0.04, 0.013]
    first, *rest = holm([None, *p_values])
    assert first is None
    assert rest == pytest.approx(multipletests(p_values, method="holm")[1])


def test_shared_draws_give_each_pair_the_interval_that_it_has_alone():
    draw = np.random.default_rng(3)
    people, questions = draw.integers(3, size=400), np.arange(400) // 2
    judges = [np.where(draw.random(400) < slips, draw.integers(3, size=400), people) for slips in (0.1, 0.3, 0.5, 0)]
    pairs, sides = [(0, 1), (2, 0), (1, 2), (3, 0)], np.eye(3)
    found = kappa_differences(sides[people], list(sides[judges]), pairs, questions=questions, distances=1 - sides)
    for (a, b), shared in zip(pairs, found, strict=True):
        alone = kappa_difference(people, judges[a], judges[b], 3, questions=questions).difference
        assert (shared.value, shared.n) == (pytest.approx(alone.value), 400)
        assert (shared.low, shared.high) == pytest.approx((alone.low, alone.high), abs=0.012)
