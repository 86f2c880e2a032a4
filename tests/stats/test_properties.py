"""Whatever the data: plain finite numbers or a reason, and no trace of the order of rows or the names of things."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kappadesk.stats.agreement import agreement, class_figures
from kappadesk.stats.alt_test import alt_test
from kappadesk.stats.arrays import ABSENT, rating_counts
from kappadesk.stats.auto_accept import auto_accept
from kappadesk.stats.bias import length_bias, self_preference
from kappadesk.stats.comparisons import accuracy_difference, human_ceiling, kappa_difference
from kappadesk.stats.confidence import recalibrated_brier, reliability
from kappadesk.stats.consistency import verdict_consistency
from kappadesk.stats.correction import corrected_score, human_score
from kappadesk.stats.dawid_skene import dawid_skene
from kappadesk.stats.estimate import Estimate
from kappadesk.stats.multi_rater import multi_rater_agreement
from kappadesk.stats.predictors import number_predictor
from kappadesk.stats.ranking import kendall, roc, spearman
from tests.stats.populations import BOUNDS, VERDICT_SCORES, judge, noisy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@st.composite
def tables(draw):
    """Three people's and two judges' classes, a number from 0 to 1, and a question, for each answer."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    n = draw(st.sampled_from([90, 0, 1, 2, 6, 45]))
    truth = rng.integers(draw(st.sampled_from([3, 1, 2])), size=n)
    codes = noisy(rng, np.tile(truth[:, None], 5), draw(st.sampled_from([0.3, 0])))
    codes[rng.random((n, 5)) < draw(st.lists(st.sampled_from([0, 0.3, 1]), min_size=5, max_size=5))] = ABSENT
    return (
        codes,
        rng.random(n).round(draw(st.sampled_from([3, 0, 1]))),
        np.arange(n) // draw(st.sampled_from([1, 2, 99])),
    )


def everything(codes, numbers, questions):
    counts, first, second = rating_counts(codes[:, :3], 3), codes[:, 3], codes[:, 4]
    leaders = (counts == counts.max(axis=1, keepdims=True)) & (counts > 0)
    reference = leaders / np.maximum(leaders.sum(axis=1, keepdims=True), 1)
    human = np.where(counts.any(axis=1), reference @ VERDICT_SCORES, np.nan)
    top = np.where(counts.any(axis=1), reference[:, 0], np.nan)
    faces, by = (judge(first).face, judge(second).face), {"questions": questions}
    alt = alt_test(codes[:, :3], first)
    return [
        human_score(human, BOUNDS).estimate,
        corrected_score(human, [judge(first), number_predictor(numbers, BOUNDS)], BOUNDS).estimate,
        corrected_score(human, [judge(second)], BOUNDS, tuned=numbers > 0.7).estimate,
        agreement(reference, first, 3, scores=VERDICT_SCORES, **by),
        class_figures(reference, first, 3, **by),
        multi_rater_agreement(counts, 3, scores=VERDICT_SCORES, **by),
        verdict_consistency(codes[:, :3], 3, **by),
        human_ceiling(counts, first, 3, **by),
        kappa_difference(reference, first, second, 3, **by),
        accuracy_difference(reference, first, second, 3, **by),
        [spearman(numbers, human, **by), kendall(numbers, human, **by), roc(numbers, top, **by)],
        [reliability(numbers, top, **by), recalibrated_brier(numbers, top, **by), auto_accept(numbers, top, 0.3)],
        [
            length_bias(faces[0], human, 500 * numbers, BOUNDS, **by),
            self_preference(*faces, human, numbers > 0.5, BOUNDS),
        ],
        [alt.passed, alt.advantage, dawid_skene(codes, 3).prevalence],
    ]


def leaves(result):
    if isinstance(result, Estimate):
        assert (result.value is None) == (result.reason is not None)
        assert result.reason or result.low <= result.value <= result.high
    if dataclasses.is_dataclass(result):
        result = list(vars(result).values())
    return [leaf for part in result for leaf in leaves(part)] if isinstance(result, list | tuple) else [result]


@settings(max_examples=25)
@given(tables(), st.permutations(range(3)))
def test_results_are_plain_and_ignore_row_order_rater_order_and_question_ids(table, raters):
    codes, numbers, questions = table
    found = leaves(everything(codes, numbers, questions))
    json.dumps(found, allow_nan=False)
    rng = np.random.default_rng(0)
    rows, names = rng.permutation(len(codes)), rng.permutation(100).astype(str)
    moved = everything(codes[rows][:, [*raters, 3, 4]], numbers[rows], names[questions[rows]])
    assert leaves(moved) == pytest.approx(found, abs=1e-10)


@settings(max_examples=25)
@given(tables())
def test_it_does_not_matter_which_of_two_raters_is_named_first(table):
    codes, _, questions = table
    a, b = (agreement(*pair, 3, questions=questions, scores=VERDICT_SCORES) for pair in (codes.T[:2], codes.T[1::-1]))
    assert (a.kappa, a.weighted_kappa, a.ac1, a.raw) == (b.kappa, b.weighted_kappa, b.ac1, b.raw)


def test_importing_every_module_loads_neither_django_nor_scipy():
    script = (
        "import importlib, pkgutil, sys, kappadesk.stats as stats\n"
        "for module in pkgutil.iter_modules(stats.__path__):\n"
        "    importlib.import_module(f'kappadesk.stats.{module.name}')\n"
        "print(sorted({'django', 'numpy', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "['numpy']"
