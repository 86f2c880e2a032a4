import numpy as np
import pytest
from scipy.stats import binom

from kappadesk.errors import InputError
from kappadesk.stats.auto_accept import auto_accept
from kappadesk.stats.estimate import Reason
from tests.stats.populations import sampled

CONFIDENCE = np.arange(1, 1001) / 1000


def test_it_stops_at_the_first_failure_even_if_a_later_threshold_would_pass():
    found = auto_accept(CONFIDENCE, (CONFIDENCE > 0.78) & (CONFIDENCE < 0.8), 0.05)
    assert (found.chosen.confidence, found.chosen.share, found.labels_needed) == (0.8, 0.201, 90)
    assert [point.passed for point in found.curve[:6]] == [None, True, True, True, False, None]
    assert found.curve[-1].error_bound < 0.05


def test_a_threshold_passes_exactly_when_the_binomial_test_does():
    wrong = np.random.default_rng(0).random(1000) < (1 - CONFIDENCE) / 4
    tested = [point for point in auto_accept(CONFIDENCE, wrong, 0.08).curve if point.passed is not None]
    assert len(tested) > 3
    assert [point.passed for point in tested] == [binom.cdf(p.errors, p.labelled, 0.08) <= 0.1 for p in tested]


def test_it_says_why_nothing_is_accepted():
    outcomes = [
        auto_accept(CONFIDENCE, np.ones(1000), 0.05),
        auto_accept(CONFIDENCE, [0] * 89 + [None] * 911, 0.05),
        auto_accept(CONFIDENCE, [None] * 1000, 0.05),
        auto_accept([None] * 1000, np.zeros(1000), 0.05),
    ]
    assert [found.chosen for found in outcomes] == [None] * 4
    assert [found.reason for found in outcomes] == [
        None,
        Reason.TOO_FEW_LABELS,
        Reason.NO_LABELS,
        Reason.NOT_APPLICABLE,
    ]


def test_a_verdict_without_confidence_is_never_accepted_and_a_tie_is_an_error():
    chosen = auto_accept([0.9] * 300 + [None] * 100, [0.5] + [0] * 299 + [1] * 100, 0.05).chosen
    assert (chosen.share, chosen.errors) == (0.75, 1)


@pytest.mark.parametrize("limit", [0, 1, -0.1, float("nan")])
def test_an_impossible_limit_is_refused(limit):
    with pytest.raises(InputError, match="between 0 and 1"):
        auto_accept(CONFIDENCE, np.zeros(1000), limit)


@pytest.mark.parametrize(
    ("chance_of_error", "least_accepted"),
    [(lambda confidence: (1 - confidence) * 0.4, 0.1), (lambda confidence: confidence * 0 + 0.105, 0)],
    ids=["informative confidence", "just over the limit everywhere"],
)
def test_the_error_limit_is_exceeded_in_no_more_than_the_stated_share_of_runs(chance_of_error, least_accepted):
    rng, violations, accepted = np.random.default_rng(0), [], []
    for _ in range(400):
        confidence = rng.random(1000)
        risks = chance_of_error(confidence)
        chosen = auto_accept(confidence, sampled(rng, 1.0 * (rng.random(1000) < risks), 300), 0.1).chosen
        violations.append(chosen is not None and risks[confidence >= chosen.confidence].mean() > 0.1)
        accepted.append(chosen.share if chosen else 0)
    assert np.mean(violations) <= 0.1
    assert np.mean(accepted) > least_accepted
