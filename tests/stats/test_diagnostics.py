import numpy as np
import pytest
from pandas import DataFrame
from scipy.stats import kendalltau, spearmanr
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss, roc_auc_score, roc_curve
from statsmodels.formula.api import ols

from kappadesk.stats.arrays import ABSENT
from kappadesk.stats.bias import length_bias, self_preference
from kappadesk.stats.confidence import isotonic_fit, recalibrated_brier, reliability
from kappadesk.stats.consistency import score_drift, verdict_consistency
from kappadesk.stats.dawid_skene import dawid_skene
from kappadesk.stats.estimate import Reason, Z
from kappadesk.stats.ranking import kendall, roc, spearman
from tests.stats.populations import BOUNDS, GRADE_SCORES, TYPICAL, noisy, rated


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (spearman, lambda scores, labels: spearmanr(scores, labels)[0]),
        (kendall, lambda scores, labels: kendalltau(scores, labels)[0]),
        (lambda scores, labels: roc(scores, labels > 0).auc, lambda scores, labels: roc_auc_score(labels > 0, scores)),
    ],
    ids=["Spearman", "Kendall", "AUC"],
)
def test_rank_statistics_match_their_oracle_and_its_jackknife(rng, ours, theirs):
    labels = rng.choice(GRADE_SCORES, 400)
    scores = (labels + rng.normal(size=400)).round()
    found = ours(scores, labels)
    assert found.value == pytest.approx(theirs(scores, labels))
    _, first, repeats = np.unique([scores, labels], axis=1, return_index=True, return_counts=True)
    left_out = np.repeat([theirs(np.delete(scores, row), np.delete(labels, row)) for row in first], repeats)
    assert found.width == pytest.approx(2 * Z * np.sqrt(399 * left_out.var()), rel=0.04)


def test_the_roc_curve_splits_a_tied_label():
    found = roc([0.9, 0.8, 0.5, 0.2, 0.1, None], [1, 1, 0.5, 0, 0, 1])
    rates = [(point.threshold, point.false_positive_rate, point.true_positive_rate) for point in found.points]
    assert rates == [(None, 0, 0), (0.9, 0, 0.4), (0.8, 0, 0.8), (0.5, 0.2, 1), (0.2, 0.6, 1), (0.1, 1, 1)]
    assert found.auc.value == pytest.approx(0.98)


def test_rank_statistics_need_variation():
    assert spearman([0.5] * 9, range(9)).reason == kendall(range(9), [1] * 9).reason == Reason.NO_VARIATION
    assert roc(range(9), [1] * 9).auc.reason == Reason.ONE_CLASS
    assert (spearman([], []).reason, kendall([1, 2], [1, 2]).reason) == (Reason.NO_PAIRS, Reason.TOO_FEW_LABELS)


def test_both_probes_match_a_clustered_regression(rng):
    n = 3000
    data = {"human": rng.choice(GRADE_SCORES, n), "system": rng.integers(3, size=n), "other": rng.normal(0, 0.1, n)}
    data["doublings"] = 7 + data["human"] + data["system"] + rng.normal(size=n)
    data["judge"] = 0.03 * data["doublings"] + 0.1 * (data["system"] == 0) + rng.normal(0, 0.3, n)
    questions = np.arange(n) // 3
    judge, human = data["judge"], data["human"]
    probes = {
        "I(judge - human) ~ C(human) + C(system) + doublings": length_bias(
            judge, human, 2 ** data["doublings"], BOUNDS, systems=data["system"], questions=questions
        ),
        "I(judge - other) ~ C(human) + I(1.0 * (system == 0))": self_preference(
            judge, data["other"], human, data["system"] == 0, BOUNDS, questions=questions
        ),
    }
    for formula, found in probes.items():
        fit = ols(formula, DataFrame(data)).fit(cov_type="cluster", cov_kwds={"groups": questions})
        assert found.value == pytest.approx(fit.params.iloc[-1])
        assert (found.low, found.high) == pytest.approx(tuple(fit.conf_int().iloc[-1]), abs=0.002)


def test_a_probe_needs_something_to_compare():
    human = [1, -1] * 20
    assert length_bias(human, human, [50, 9] * 20, BOUNDS).reason == Reason.NO_VARIATION
    assert self_preference(human, human, human, [True] * 40, BOUNDS).reason == Reason.NO_VARIATION
    assert length_bias(human[:9], human[:9], range(9), BOUNDS).reason == Reason.TOO_FEW_LABELS


def test_reliability_on_a_worked_example():
    confidence, correct = [0.6] * 40 + [0.9] * 60, [1, 0] * 20 + [1, 1, 1, 1, 0] * 12
    found = reliability(confidence, correct)
    assert [(one.confidence, one.accuracy.value, one.accuracy.n) for one in found.bins] == [
        (0.6, 0.5, 40),
        (0.9, 0.8, 60),
    ]
    assert (found.ece, found.brier.value) == pytest.approx((0.1, brier_score_loss(correct, confidence)))


@pytest.mark.parametrize(("n", "sizes"), [(29, []), (59, [59]), (95, [31, 31, 33]), (1000, [100] * 10)])
def test_bins_have_equal_counts_of_at_least_thirty(rng, n, sizes):
    assert [one.accuracy.n for one in reliability(rng.random(n), np.ones(n)).bins] == sizes


def test_a_calibrated_judge_shows_about_the_ece_expected_by_chance(rng):
    found = [reliability(stated, rng.random(150) < stated) for stated in rng.uniform(0.5, 1, (60, 150))]
    assert np.mean([one.ece for one in found]) == pytest.approx(found[0].ece_by_chance, rel=0.15)


@pytest.mark.parametrize("digits", [1, 6])
def test_the_roc_curve_and_the_isotonic_fit_are_scikit_learn_s(rng, digits):
    scores = rng.random(150).round(digits)
    right = (rng.random(150) < scores).astype(float)
    false, true, thresholds = roc_curve(right, scores, drop_intermediate=False)
    found = [list(vars(point).values()) for point in roc(scores, right).points[1:]]
    assert found == pytest.approx(np.column_stack([thresholds, false, true])[1:])
    right[:20], anywhere = 0.5, np.linspace(0, 1, 333)
    expected = IsotonicRegression(out_of_bounds="clip").fit(scores, right).predict(anywhere)
    assert np.interp(anywhere, *isotonic_fit(scores, right)) == pytest.approx(expected)


def test_recalibration_helps_an_overconfident_judge_but_cannot_learn_noise(rng):
    stated = rng.uniform(0.9, 1, (20, 100))
    correct = rng.random((20, 100)) < 0.5
    assert 0.25 < np.mean([recalibrated_brier(*run).value for run in zip(stated, correct, strict=True)]) < 0.28
    assert reliability(stated.ravel(), correct.ravel()).brier.value > 0.4


def test_consistency_counts_only_answers_with_two_verdicts():
    found = verdict_consistency([[0, 0, 0], [1, 1, ABSENT], [0, 1, 1], [1, ABSENT, ABSENT]], 2)
    assert (found.unanimous.value, found.unanimous.n, found.same_twice.value) == pytest.approx((2 / 3, 3, 7 / 9))
    assert verdict_consistency([[0], [1]], 2).unanimous.reason == Reason.NO_PAIRS


def test_drift_is_the_mean_gap_between_repeats():
    assert score_drift([[0.2, 0.5, None], [0, 0.3, 0.9], [1, None, None]]).value == pytest.approx((0.3 + 0.6) / 2)
    assert score_drift([]).reason == Reason.NO_PAIRS


def test_dawid_skene_recovers_independent_raters(rng):
    _, ratings, _ = rated(rng, 8000, 1, TYPICAL, [0.05, 0.15, 0.3, 0.2])
    ratings[::2, 3] = ABSENT
    found = dawid_skene(ratings, 4)
    assert [rater.accuracy for rater in found.raters] == pytest.approx([0.95, 0.85, 0.7, 0.8], abs=0.02)
    assert found.prevalence == pytest.approx(TYPICAL, abs=0.02)


def test_dawid_skene_is_fooled_by_shared_errors(rng):
    truth, ratings, _ = rated(rng, 2000, 1, TYPICAL, [0.25])
    copies = [noisy(rng, ratings[:, 0], 0.02, 4) for _ in range(2)]
    person, judge, _ = dawid_skene(np.column_stack([truth, *copies]), 4).raters
    assert person.accuracy < 0.8 < 0.95 < judge.accuracy


def test_dawid_skene_says_what_it_lacks():
    cases = ([], [[0, 1]] * 50, [[0, 1, 1]] * 9, [[1, 1, 1]] * 50)
    reasons = [Reason.TOO_FEW_RATERS, Reason.TOO_FEW_RATERS, Reason.TOO_FEW_LABELS, Reason.ONE_CLASS]
    assert [dawid_skene(ratings, 2).reason for ratings in cases] == reasons
