"""Textbook examples and regression cases, each with its source in golden.json."""

import json
from pathlib import Path

import numpy as np
import pytest

from kappadesk.stats.agreement import agreement
from kappadesk.stats.arrays import ABSENT, rating_counts
from kappadesk.stats.auto_accept import upper_error_bound
from kappadesk.stats.comparisons import accuracy_difference
from kappadesk.stats.correction import Target, corrected_score
from kappadesk.stats.intervals import mean, proportion
from kappadesk.stats.multi_rater import multi_rater_agreement
from tests.stats.populations import judge

CASES = json.loads(Path(__file__).with_name("golden.json").read_text())["cases"]
# Normal-theory standard errors, other distances, and another library's intervals.
NOT_OFFERED = {
    *("ac1_se", "kappa_se", "kappa_linear_se", "alpha_ratio", "kappa_linear", "kappa_score_linear"),
    *("WRONG_rank_quadratic", "ppi_py_low", "ppi_py_high"),
}


def from_counts(counts):
    classes = len(counts[0])
    found = multi_rater_agreement(counts, classes, scores=range(classes))
    return {
        "alpha_nominal": found.alpha.value,
        "alpha_ordinal": found.alpha_ordinal.value,
        "alpha_interval": found.alpha_interval.value,
        "fleiss": found.fleiss.value,
        "fleiss_with_missing": found.fleiss.value,
        "ac1": found.ac1.value,
    }


def from_ratings(units):
    codes = np.array([[ABSENT if rating is None else rating - 1 for rating in unit] for unit in units])
    return from_counts(rating_counts(codes, codes.max() + 1))


def from_table(table, scores=None):
    rows, columns = np.divmod(np.repeat(np.arange(len(table) ** 2), np.ravel(table)), len(table))
    found = agreement(rows, columns, len(table), scores=scores)
    return {"kappa": found.kappa.value, "ac1": found.ac1.value, "kappa_score_quadratic": found.weighted_kappa.value}


def from_ones(ones, n, bounds):
    found, closed_form = mean([1] * ones + [0] * (n - ones), bounds), proportion(ones, n)
    assert (found.low, found.high) == pytest.approx((closed_form.low, closed_form.high), abs=1e-9)
    return {"low": found.low, "high": found.high}


def from_discordant(only_a, only_b, n, bounds):
    both = [0] * (n - only_a - only_b)
    found = accuracy_difference([0] * n, [0] * only_a + [1] * only_b + both, [1] * only_a + [0] * only_b + both, 2)
    return {"low": found.difference.low, "high": found.difference.high, "mcnemar_exact_p": found.p_value}


def from_verdicts(labelled_verdict_label_count, unlabelled_verdict_counts, bounds):
    rows = labelled_verdict_label_count + [(int(said), np.nan, n) for said, n in unlabelled_verdict_counts.items()]
    verdicts, labels, counts = np.array(rows).T
    verdicts, labels = np.repeat([verdicts, labels], counts.astype(int), axis=1)
    figures = {}
    for name, target in (("this_set", Target.THIS_SET), ("population", Target.QUESTIONS_LIKE_THESE)):
        found = corrected_score(labels, [judge(1 - verdicts)], bounds, target=target).estimate
        figures |= {f"{name}_estimate": found.value, f"{name}_low": found.low, f"{name}_high": found.high}
    return figures


READERS = {
    "raters_by_units": lambda raters_by_units: from_ratings(zip(*raters_by_units, strict=True)),
    "units_by_ratings": lambda units_by_ratings: from_ratings(units_by_ratings),
    "units_by_category_counts": lambda units_by_category_counts: from_counts(units_by_category_counts),
    "table": from_table,
    "ones": from_ones,
    "only_a": from_discordant,
    "errors": lambda errors, n, delta: {"upper": upper_error_bound(errors, n, delta)},
    "labelled_verdict_label_count": from_verdicts,
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_matches_the_golden_values(case):
    found = READERS[next(iter(case["data"]))](**case["data"])
    expected = {name: figure["computed"] for name, figure in case["expected"].items() if name not in NOT_OFFERED}
    assert expected
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
