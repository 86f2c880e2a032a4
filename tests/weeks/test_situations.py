"""One seeded draw of each situation. tests/benchmarks/weeks.py counts how often each holds."""

import numpy as np
import pytest

from tests.weeks import projects
from tests.weeks.situations import SITUATIONS

# Here no figure is the right answer.
WITHOUT_A_FIGURE = {"the same, after a fully labelled set", "a lenient person labels v2"}


@pytest.mark.parametrize("name", SITUATIONS)
def test_the_report_and_the_gate_claim_nothing_untrue(db, name):
    seen = SITUATIONS[name](np.random.default_rng(0))
    for figure, (estimate, truth) in seen.figures.items():
        assert (estimate.value is None) == (name in WITHOUT_A_FIGURE), figure
        assert estimate.value is None or estimate.low - 1e-9 <= truth <= estimate.high + 1e-9, figure
    assert [claim for claim, made in seen.false.items() if made] == []
    assert [claim for claim, made in seen.true.items() if not made] == [], seen.opening


@pytest.mark.parametrize(
    "name", ["a log of requests", "the same, partly labelled again", "clearly better, from a sample"]
)
def test_the_benchmarks_shortcut_gives_what_an_import_does(db, monkeypatch, name):
    imported = SITUATIONS[name](np.random.default_rng(0))
    monkeypatch.setattr(projects, "IN_MEMORY", True)
    assert SITUATIONS[name](np.random.default_rng(0)) == imported
