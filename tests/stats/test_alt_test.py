import numpy as np
import pytest
from scipy.stats import binom, false_discovery_control, norm, ttest_1samp

from kappadesk.stats.alt_test import CROWD, EXPERTS, _discoveries, alt_test
from kappadesk.stats.arrays import ABSENT, one_per_question
from kappadesk.stats.estimate import Reason
from tests.stats.populations import TYPICAL, rated


def test_who_is_beaten_follows_benjamini_and_yekutieli():
    for p_values in np.random.default_rng(0).uniform(0, 0.04, (200, 4)).round(3):
        assert _discoveries(p_values.tolist()) == (false_discovery_control(p_values, method="by") <= 0.05).tolist()


def test_a_worked_example():
    # All agree on 30; the judge alone differs on 6; the first rater alone differs on 4.
    ratings = np.repeat([[0, 0, 0], [0, 0, 0], [1, 0, 0]], [30, 6, 4], axis=0)
    found = alt_test(ratings, np.repeat([0, 1, 0], [30, 6, 4]), epsilon=EXPERTS)
    first, second, _ = found.contests
    assert (first.judge_wins, first.rater_wins, second.judge_wins, second.rater_wins) == (0.85, 0.9, 0.85, 1)
    assert first.p_value == pytest.approx(ttest_1samp([0] * 30 + [1] * 6 + [-1] * 4, 0.2, alternative="less").pvalue)
    # 0.032 would pass alone, but not the 0.05 / 3 / (1 + 1/2 + 1/3) that the smallest of three must meet.
    assert first.p_value < 0.05
    assert (found.passed, found.winning_rate, found.advantage) == (False, 0, 0.85)


def test_with_scores_a_near_miss_beats_a_far_one():
    ratings, verdicts = [[2, 0, 0]] * 30, [1] * 30
    assert alt_test(ratings, verdicts).contests[0].rater_wins == 1
    assert alt_test(ratings, verdicts, scores=[1, 0, -1]).contests[0].rater_wins == 0


@pytest.mark.parametrize(("n", "passed"), [(30, False), (100, True)])
def test_all_ties_are_judged_by_the_score_interval(n, passed):
    found = alt_test(np.zeros((n, 3)), np.zeros(n), epsilon=0.05)
    assert found.contests[0].p_value == pytest.approx(norm.sf(np.sqrt(n * 0.05 / 0.95)), abs=1e-6)
    assert found.passed == passed


def test_it_needs_three_raters_with_thirty_shared_answers():
    assert alt_test(np.zeros((50, 2)), np.zeros(50)).reason == Reason.TOO_FEW_RATERS
    found = alt_test([[0, 0, 0]] * 29 + [[0, 0, ABSENT], [ABSENT, ABSENT, 0]], np.zeros(31))
    assert (found.passed, found.reason) == (None, Reason.TOO_FEW_LABELS)


def pass_rate(n, errors, epsilon, systems=1, draws=200):
    rng, passes = np.random.default_rng(0), 0
    for _ in range(draws):
        _, ratings, questions = rated(rng, n, systems, TYPICAL, errors)
        chosen = ratings[one_per_question(questions, rng.random(len(questions)))]
        passes += alt_test(chosen[:, :3], chosen[:, 3], epsilon=epsilon).passed
    return passes / draws


def test_a_judge_as_good_as_the_people_usually_passes_on_a_hundred_answers():
    assert pass_rate(100, [0.1] * 4, EXPERTS, draws=50) >= 0.9


def test_a_judge_that_trails_by_epsilon_does_not_pass_on_a_lucky_run_of_ties():
    # About 4% of these samples are all ties, which have no variance.
    assert pass_rate(30, [0, 0, 0, CROWD], CROWD) <= 0.05


def test_one_answer_per_question_keeps_the_false_passes_of_independent_answers():
    # Against unanimous raters, the t-test passes up to two errors in 50. That is 11% of samples, not its nominal 5%.
    assert pass_rate(50, [0, 0, 0, CROWD], CROWD, systems=5) == pytest.approx(binom.cdf(2, 50, CROWD), abs=0.045)
