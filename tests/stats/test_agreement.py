import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix, precision_recall_fscore_support
from statsmodels.stats.inter_rater import cohens_kappa, fleiss_kappa

from kappadesk.stats.agreement import agreement, class_figures, kappa_alone
from kappadesk.stats.arrays import ABSENT, rating_counts
from kappadesk.stats.coefficients import mismatch, squared_gaps
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.multi_rater import multi_rater_agreement
from kappadesk.stats.resampling import DRAWS, Patterns, resample
from kappadesk.stats.trust import Level, Trust, trust
from tests.stats.populations import GRADE_SCORES, TYPICAL, rated


@pytest.fixture
def ratings():
    return rated(np.random.default_rng(0), 2000, 1, TYPICAL, [0.1, 0.2, 0.3])[1]


def test_kappas_match_scikit_learn_and_statsmodels(ratings):
    a, b, _ = ratings.T
    found, table = agreement(a, b, 4, scores=GRADE_SCORES), confusion_matrix(a, b)
    assert np.array_equal(found.table, table)
    assert (found.kappa.value, found.raw.value) == pytest.approx((cohen_kappa_score(a, b), (a == b).mean()))
    weights = np.subtract.outer(GRADE_SCORES, GRADE_SCORES) ** 2 / 4
    for ours, theirs in ((found.kappa, cohens_kappa(table)), (found.weighted_kappa, cohens_kappa(table, weights))):
        assert ours.value == pytest.approx(theirs.kappa)
        assert (ours.low, ours.high) == pytest.approx((theirs.kappa_low, theirs.kappa_upp), abs=0.004)


def test_fleiss_matches_statsmodels(ratings):
    counts = rating_counts(ratings, 4)
    assert multi_rater_agreement(counts, 4).fleiss.value == pytest.approx(fleiss_kappa(counts))


def test_ordinal_alpha_orders_classes_by_score_and_not_by_place(ratings):
    counts, shuffle = rating_counts(ratings, 4), [2, 0, 3, 1]
    ordered = multi_rater_agreement(counts, 4, scores=GRADE_SCORES)
    shuffled = multi_rater_agreement(counts[:, shuffle], 4, scores=GRADE_SCORES[shuffle])
    assert shuffled.alpha_ordinal.value == pytest.approx(ordered.alpha_ordinal.value)


def test_class_figures_match_scikit_learn(ratings):
    a, b, _ = ratings.T
    found = class_figures(a, b, 4)
    ours = [(one.precision.value, one.recall.value, one.f1.value, one.support) for one in found]
    np.testing.assert_allclose(np.transpose(ours), precision_recall_fscore_support(a, b, labels=range(4)))
    assert found[3].called[0].value == pytest.approx((b[a == 3] == 0).mean())


def test_a_class_that_never_occurs_has_no_figures_rather_than_zeros():
    unused = class_figures([0, 1, 0], [0, 0, 0], 3)
    assert unused[2].recall == unused[2].precision == unused[2].f1 == Estimate.unknown(Reason.NO_CASES)
    assert (unused[1].recall.value, unused[1].precision.value) == (0, None)


def test_a_tied_reference_label_splits_its_weight():
    found = agreement([[1, 0], [0.5, 0.5], [0, 1], [0, 1]], [0, 0, 1, 1], 2)
    assert (found.n, found.table) == (4, ((1.5, 0), (0.5, 2)))
    expected = cohen_kappa_score([0, 0, 1, 1, 1], [0, 0, 0, 1, 1], sample_weight=[1, 0.5, 0.5, 1, 1])
    assert found.kappa.value == pytest.approx(expected)


def test_copies_of_a_question_do_not_narrow_the_interval(ratings):
    a, b, _ = ratings[:200].T
    copied = agreement(a.repeat(6), b.repeat(6), 4, questions=np.arange(200).repeat(6))
    assert copied.kappa.width == pytest.approx(agreement(a, b, 4).kappa.width, rel=0.1)


def test_perfect_agreement_on_a_sample_is_not_certain():
    found = agreement([0, 1] * 25, [0, 1] * 25, 2).kappa
    assert (found.value, found.high) == (1, 1)
    assert found.low < 0.92


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ([], [], Reason.NO_PAIRS),
        ([0, ABSENT], [ABSENT, 1], Reason.NO_PAIRS),
        ([0], [1], Reason.TOO_FEW_LABELS),
        ([1] * 7, [1] * 7, Reason.ONE_CLASS),
    ],
)
def test_an_undefined_coefficient_has_a_reason(a, b, reason):
    panel = multi_rater_agreement(rating_counts(np.transpose([a, b]), 3), 3, scores=[1, 0.3, -1])
    pair = agreement(a, b, 3, scores=[1, 0.3, -1])
    for found in (
        pair.kappa,
        pair.weighted_kappa,
        panel.alpha,
        panel.alpha_ordinal,
        panel.alpha_interval,
        panel.fleiss,
    ):
        assert (found.value, found.reason) == (None, reason)


def test_a_constant_side_is_flagged_and_a_negative_kappa_is_kept():
    constant = agreement([0, 1, 1], [1, 1, 1], 2)
    assert (constant.kappa.value, constant.constant_sides) == (0, (False, True))
    assert agreement([0, 1, 0, 1], [1, 0, 1, 0], 2).kappa.value == -1


def test_an_option_without_a_score_rules_out_weights():
    found = agreement([0, 1, 2], [0, 1, 1], 3, scores=[1, 0, None])
    assert found.weighted_kappa.reason == Reason.NOT_APPLICABLE


def test_high_agreement_with_a_low_kappa_names_the_dominant_class():
    cells = [590, 33, 27, 19]
    found = agreement(np.repeat([0, 0, 1, 1], cells), np.repeat([0, 1, 0, 1], cells), 2)
    assert (round(found.raw.value, 3), round(found.kappa.value, 3), found.dominant_class) == (0.910, 0.340, 0)
    assert agreement([0, 1], [0, 1], 2).dominant_class is None


@pytest.mark.parametrize("codes", [[0, 3], [0, -2], [0, 0.5]])
def test_a_code_outside_the_classes_is_refused(codes):
    with pytest.raises(ValueError, match="from 0 to 2"):
        agreement(codes, [0, 1], 3)


@pytest.mark.parametrize(
    ("kappa", "expected"),
    [
        (Estimate(0.7, 0.6, 0.8, 100), Trust(Level.WELL)),
        (Estimate(0.2, 0.1, 0.39, 100), Trust(Level.POORLY)),
        (Estimate(0.5, 0.4, 0.59, 100), Trust(Level.MODERATELY)),
        (Estimate(0.725, 0.475, 0.9, 100), Trust(Level.NOT_YET_KNOWN, pytest.approx(300, abs=1))),
        (Estimate(0.5, 0.35, 0.8, 100), Trust(Level.NOT_YET_KNOWN, pytest.approx(800, abs=1))),
        (Estimate(0.6, 0.5, 0.7, 100), Trust(Level.NOT_YET_KNOWN)),
        (Estimate.unknown(Reason.NO_PAIRS), Trust(Level.NOT_YET_KNOWN)),
    ],
)
def test_the_words_follow_the_interval(kappa, expected):
    assert trust(kappa) == expected


def test_a_project_can_move_the_limits():
    assert trust(Estimate(0.7, 0.62, 0.78, 100), well=0.8).level == Level.MODERATELY


def test_kappa_alone_matches_scikit_learn_and_has_the_interval_of_the_full_agreement(ratings):
    (a, b, _), questions, scores = ratings[:80].T, np.arange(80) // 2, np.arange(4.0)
    full, sides = agreement(a, b, 4, questions=questions, scores=scores), np.eye(4)[[a, b]]
    plain, weighted = (kappa_alone(*sides, each, questions) for each in (mismatch(4), squared_gaps(scores)))
    assert plain.value == pytest.approx(cohen_kappa_score(a, b))
    assert weighted.value == pytest.approx(cohen_kappa_score(a, b, labels=range(4), weights="quadratic"))
    assert (plain, weighted) == (full.kappa, full.weighted_kappa)
    assert kappa_alone(*sides[:, :1], mismatch(4), questions[:1]).reason == Reason.TOO_FEW_LABELS


def test_shared_draws_of_whole_and_half_counts_are_exact():
    first = np.random.default_rng(0).integers(0, 10_000, 300) / 2
    totals = resample(Patterns.of(np.column_stack([first, 5000 - first]), None), np.eye(2), 300, 0).totals
    assert set(totals[: 1 + DRAWS].sum(axis=1)) == {300 * 5000}


def test_fleiss_stays_on_its_scale_where_few_answers_have_two_labels():
    """The two pairs disagree, and 99% of the labels are one class: the formula alone gives about 1 - 1 / 0.02."""
    found = multi_rater_agreement([[1, 0]] * 98 + [[1, 1]] * 2, 2).fleiss
    assert found.low == found.value == -1
