import numpy as np
import pytest
from ppi_py import ppi_mean_ci

from kappadesk.stats.arrays import ABSENT, group_means
from kappadesk.stats.correction import (
    Plan,
    Target,
    corrected_score,
    human_score,
    label_multiplier,
    score_difference,
    skips_at_ends,
)
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.predictors import number_predictor
from tests.stats.populations import BOUNDS, NO_HALVES, graded, judge, keep, sampled


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("size", [1, 5, 29, 200])
def test_a_fully_labelled_set_has_the_human_mean_and_no_width(rng, size):
    scores, verdicts = (column[:size] for column in graded(rng))
    found = corrected_score(scores, [judge(verdicts)], BOUNDS)
    assert found.estimate.value == pytest.approx(scores.mean(), abs=1e-12)
    assert (found.estimate.width, found.provisional) == (0, False)


@pytest.mark.parametrize("n", [30, 500, 999])
def test_a_sample_without_disagreements_still_has_width(rng, n):
    scores, verdicts = graded(rng, NO_HALVES, error=0)
    found = corrected_score(sampled(rng, scores, n), [judge(verdicts)], BOUNDS).estimate
    assert found.low < found.value < found.high


@pytest.mark.parametrize(
    ("n", "reason", "provisional"),
    [(0, Reason.NO_LABELS, False), (29, Reason.TOO_FEW_LABELS, False), (30, None, True), (50, None, False)],
)
def test_few_labels_give_no_score_or_a_provisional_one(rng, n, reason, provisional):
    scores, verdicts = graded(rng)
    found = corrected_score(sampled(rng, scores, n), [judge(verdicts)], BOUNDS)
    assert (found.estimate.reason, found.provisional, found.estimate.n) == (reason, provisional, n)
    assert (found.p_value() is None) == (found.plan(0.1) is None) == (reason is not None)


def test_without_a_judge_there_is_no_corrected_score():
    assert corrected_score([1.0] * 40, [], BOUNDS).estimate == Estimate.unknown(Reason.NO_JUDGE, 40)


def test_only_the_first_three_judges_are_used(rng):
    scores, _ = graded(rng)
    labels, judges = sampled(rng, scores, 60), [judge(rng.integers(3, size=1000)) for _ in range(4)]
    two, three, four = (corrected_score(labels, judges[:count], BOUNDS) for count in (2, 3, 4))
    assert two != three == four


def test_a_judge_that_failed_everywhere_leaves_the_human_mean(rng):
    labels = sampled(rng, graded(rng)[0], 80)
    for useless in (judge(np.full(1000, ABSENT)), number_predictor(np.full(1000, np.nan), BOUNDS)):
        assert corrected_score(labels, [useless], BOUNDS).estimate.value == pytest.approx(np.nanmean(labels))


def test_large_samples_agree_with_ppi_py(rng):
    scores, verdicts = graded(rng, (0.6, 0, 0, 0.4), error=0, size=40_000)
    verdicts = np.where(rng.random(40_000) < 0.12, 2 - verdicts, verdicts)
    face = 1.0 - verdicts
    low, high = np.ravel(ppi_mean_ci(scores[:3000], face[:3000], face[3000:], alpha=0.05))
    found = corrected_score(keep(scores, slice(3000)), [judge(verdicts)], BOUNDS, target=Target.QUESTIONS_LIKE_THESE)
    assert (found.estimate.low, found.estimate.high) == pytest.approx((low, high), abs=0.001)


def test_the_tuned_part_and_the_rest_are_combined_by_size(rng):
    scores, verdicts = graded(rng)
    labels, tuned = keep(scores, slice(260)), np.arange(1000) < 200
    rest = corrected_score(labels[200:], [judge(verdicts[200:])], BOUNDS).estimate
    found = corrected_score(labels, [judge(verdicts)], BOUNDS, tuned=tuned).estimate
    known = scores[:200].mean()
    assert [found.value, found.low, found.high] == pytest.approx(
        [0.2 * known + 0.8 * end for end in (rest.value, rest.low, rest.high)]
    )
    assert corrected_score(labels, [judge(np.where(tuned, 0, verdicts))], BOUNDS, tuned=tuned).estimate == found


def test_tuned_questions_do_not_count_towards_the_thirty_labels(rng):
    scores, verdicts = graded(rng)
    found = corrected_score(keep(scores, slice(100)), [judge(verdicts)], BOUNDS, tuned=np.arange(1000) < 80)
    assert found.estimate == Estimate.unknown(Reason.TOO_FEW_LABELS, 20)


def test_a_tuned_part_without_labels_may_lie_anywhere():
    labels, tuned = [np.nan] * 10 + [1.0] * 90, np.arange(100) < 10
    found = corrected_score(labels, [judge(np.zeros(100))], BOUNDS, tuned=tuned).estimate
    assert (found.low, found.high) == pytest.approx((0.8, 1))


def test_swapping_two_systems_mirrors_their_difference(rng):
    (a, said_a), (b, said_b) = graded(rng), graded(rng)
    a, b = keep(a, slice(90)), keep(b, slice(70))
    forward = score_difference(a, b, BOUNDS, [(judge(said_a), judge(said_b))]).estimate
    back = score_difference(b, a, BOUNDS, [(judge(said_b), judge(said_a))]).estimate
    assert forward.n == 70
    assert (forward.value, forward.low, forward.high) == pytest.approx((-back.value, -back.high, -back.low))


@pytest.mark.parametrize("target", Target)
def test_the_p_value_is_five_percent_at_each_end_of_the_interval(rng, target):
    scores, verdicts = graded(rng)
    found = corrected_score(sampled(rng, scores, 80), [judge(verdicts)], BOUNDS, target=target)
    assert [found.p_value(found.estimate.low), found.p_value(found.estimate.high)] == pytest.approx(
        [0.05] * 2, abs=1e-6
    )
    assert found.p_value(found.estimate.value) == 1


def test_a_fully_labelled_difference_is_certain():
    assert score_difference([1, 1], [1, 0], BOUNDS).p_value() == 0
    assert score_difference([1, 0], [0, 1], BOUNDS).p_value() == 1


def test_following_the_plan_gives_about_the_width_that_was_asked_for(rng):
    scores, verdicts = graded(rng, size=5000)
    pilot = corrected_score(sampled(rng, scores, 200), [judge(verdicts)], BOUNDS)
    plan = pilot.plan(0.04)
    assert plan.total == 200 + plan.more

    def score(n):
        return corrected_score(sampled(rng, scores, n), [judge(verdicts)], BOUNDS)

    widths = [score(score(200).plan(0.04).total).estimate.width for _ in range(15)]
    assert np.median(widths) == pytest.approx(0.08, rel=0.1)
    assert pilot.plan(0.5) == Plan(200, 0)
    assert pilot.plan(0) == Plan(5000, 4800)


def test_the_plan_says_when_the_questions_run_out(rng):
    found = human_score(sampled(rng, graded(rng)[0], 100), BOUNDS, target=Target.QUESTIONS_LIKE_THESE)
    assert found.plan(0.01) == Plan(None, None)


def test_skips_are_set_to_each_end_of_the_scale():
    worst, best = skips_at_ends([1, 1, 0, None, None], [False, False, False, True, False], BOUNDS)
    assert (worst.value, best.value, best.n) == (0.25, 0.75, 4)


def test_the_multiplier_is_the_squared_ratio_of_widths():
    wide, narrow = Estimate(0, -0.2, 0.2, 50), Estimate(0, -0.1, 0.1, 50)
    assert (label_multiplier(wide, narrow), label_multiplier(narrow, wide)) == (4, 0.25)
    assert label_multiplier(wide, Estimate(0, 0, 0, 50)) is None
    assert label_multiplier(wide, Estimate.unknown(Reason.NO_JUDGE)) is None


def test_a_numeric_judge_gets_quartile_bins_and_a_place_for_failures():
    found = number_predictor([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 1, None], BOUNDS)
    assert found.indicators.argmax(axis=1).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4]
    assert found.face[[0, 5, 7, 8]].tolist() == [-1, 0, 1, 0]


@pytest.mark.parametrize("common", [0, 1])
def test_a_score_that_is_mostly_at_one_end_still_gets_two_bins(common):
    bins = number_predictor([common] * 9 + [1 - common], BOUNDS).indicators.argmax(axis=1)
    assert bins[0] != bins[-1]


def test_repeated_answers_are_averaged_by_question():
    questions = ["b", "a", "b", "a"]
    assert judge([0, 2, 2, 2]).by_question(questions).face.tolist() == [-1, 0]
    np.testing.assert_equal(group_means([1, np.nan, 0, 1], questions), [np.nan, 0.5])


@pytest.mark.parametrize("size", [2, 6])
def test_a_design_of_another_length_is_refused(size):
    with pytest.raises(ValueError, match="one entry per question"):
        human_score([1, 1, 0, 0], (0, 1), design=Design.simple(size))


def test_one_design_serves_several_samples_in_turn():
    design = Design.simple(4)
    samples = [1, 0, np.nan, np.nan], [np.nan, np.nan, 1, 1], [1, 0, 0, 0], [1, 1, np.nan, np.nan]
    assert [human_score(each, (0, 1), design=design).estimate.value for each in samples] == [0.5, 1, 0.25, 1]
