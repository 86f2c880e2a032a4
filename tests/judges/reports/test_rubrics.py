"""The same methods on criteria that are not the four grades."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from judges.reports.build import build_report
from kappadesk.report.formats import CONTENT_TYPES, render_report
from kappadesk.rubrics.scale import Option, Scale
from tests.judges.reports.cases import load

SCALES = [
    Scale("harm", (Option("severe", -10), Option("mild", -1), Option("none", 0))),
    Scale("marks", (Option("0", 0), Option("100", 100), Option("40", 40))),
    Scale("nested", (Option("great", 3), Option("good", 2, merges_into="great"), Option("bad", 1))),
    Scale(
        "split", (Option("ok", 1), Option("slip", 0.3, merges_into="not-ok"), Option("lie", 0, merges_into="not-ok"))
    ),
]


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale.name)
def test_kappa_and_the_corrected_score_follow_their_formulas(db, scale):
    random = np.random.default_rng(0)
    people = random.choice(scale.values, 120).tolist()
    said = [scale.merge(value if random.random() < 0.8 else str(random.choice(scale.values))) for value in people]
    rows = [
        {"id": f"q{n}", "question": f"{n}?", "answer": "So.", "verdicts": [{"judge": "j", "value": said[n]}]}
        | ({"sampled": True, "labels": [{"annotator": "a1", "value": people[n]}]} if n < 50 else {})
        for n in range(120)
    ]
    report = build_report(load("odd", rows, rubric=[scale]))
    (judge,), (system,) = report.judges, report.systems
    assert judge.kappa.value == pytest.approx(cohen_kappa_score(list(map(scale.merge, people[:50])), said[:50]))

    y, f = (np.array([scale.scores[value] for value in side]) for side in (people[:50], said))
    x = np.array([[1, *(value == name for name in scale.classes)] for value in said], float)
    beta = np.linalg.solve(x[:50].T @ x[:50] + np.diag([0] + [2] * len(scale.classes)), x[:50].T @ (y - f[:50]))
    assert (system.human.value, system.uncorrected["j"]) == pytest.approx((y.mean(), f.mean()))
    assert system.corrected.value == pytest.approx((f + x @ beta).mean())
    assert sum(system.rates[name].corrected.value for name in scale.classes) == pytest.approx(1)
    assert all(render_report(report, name) for name in CONTENT_TYPES)
