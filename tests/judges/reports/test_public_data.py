"""The published figures of public data, through the real import."""

import json
from collections import defaultdict
from statistics import fmean

import pytest
from sklearn.metrics import cohen_kappa_score

from judges.reports.build import build_report
from kappadesk.evaluators.base import Case
from kappadesk.evaluators.lexical import lexical_metrics
from kappadesk.report.formats import render_report
from kappadesk.rubrics.files import read_rubric
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS
from kappadesk.site.demos import nq301
from tests import public_data
from tests.judges.reports.cases import data_of, load

PAPER = {  # exact match and token F1, in percent
    "InstructGPT zero-shot": (12.6, 27.5),
    "InstructGPT few-shot": (33.9, 50.5),
    "DPR": (45.8, 52.3),  # 138 of 301, which the paper prints as 45.9
    "FiD": (47.8, 55.4),
    "ANCE+ FiD": (48.2, 55.9),
}


def with_lexical_verdicts(row):
    found = lexical_metrics(Case(row["question"], row["answer"], row["references"]))
    matched = {"judge": "exact-match", "value": "accurate" if found["exact-match"] else "incorrect"}
    return row | {"verdicts": [*row["verdicts"], matched, {"judge": "token-f1", "score": found["token-f1"]}]}


def test_nq301_gives_its_published_figures(db, shared):
    data = data_of(load("nq301", map(with_lexical_verdicts, nq301.rows(shared / "data/nq301"))))
    (pair,) = data["humans"]["pairs"]
    assert (pair["a"], pair["b"], pair["kappa"]["n"]) == ("annotator1", "annotator2", 1617)
    assert round(pair["kappa"]["value"], 4) == 0.7404
    judges = {judge["name"]: judge for judge in data["judges"]}
    kappas = [judges[name]["kappa"] for name in ("gpt-4", "text-davinci-003", "bem")]
    assert [(round(each["value"], 4), each["n"]) for each in kappas] == [(0.7053, 1622), (0.6923, 1624), (0.6358, 1624)]
    assert judges["gpt-4"]["failed"] == 2
    ceiling = judges["gpt-4"]["ceiling"]
    assert ceiling["judge"]["value"] == pytest.approx((0.684 + 0.603) / 2, abs=0.002)
    assert ceiling["difference"]["high"] < 0
    systems = {system["name"]: system for system in data["systems"]}
    raw = {name: tuple(round(100 * systems[name]["raw"][j], 1) for j in ("exact-match", "token-f1")) for name in PAPER}
    assert raw == PAPER
    # Neither people nor those judges rated 27 of EMDR2's answers, so there is nothing to correct.
    assert systems["EMDR2"]["corrected"]["value"] == pytest.approx(systems["EMDR2"]["human"]["value"], abs=0.001)
    assert systems["FiD"]["corrected_by"] == ["bem", "gpt-4", "text-davinci-003"]
    assert [data["method"][key] for key in ("submissions", "answers", "skipped")] == [3612, 1665, 41]
    # Its own model's answers come first of twelve, and people do not put them there.
    assert max(systems, key=lambda name: systems[name]["uncorrected"]["text-davinci-003"]) == "InstructGPT zero-shot"
    assert ("text-davinci-003", "InstructGPT zero-shot") in {(r["judge"], r["prefers"]) for r in data["reversals"]}
    assert judges["text-davinci-003"]["self_preference"]["low"] > 0
    assert data["summary"][0]["text"].startswith("Use gpt-4.")


def test_mtrag_gives_its_alpha_and_the_correlation_of_ragas(db, shared, tmp_path):
    (tmp_path / "rubric.json").write_text(json.dumps(public_data.mtrag_rubric()))
    # The published figures count both rows of the one repeated answer, so its second row is told apart.
    rows = [row | {"contexts": [row["system"]]} for row in public_data.mtrag_rows(shared)]
    report = build_report(load("mtrag", rows, rubric=read_rubric(tmp_path / "rubric.json")), "faithfulness")
    assert (round(report.humans.alpha_ordinal.value, 3), round(report.humans.alpha.value, 3)) == (0.470, 0.263)
    assert (round(report.judges[0].spearman.value, 3), report.judges[0].spearman.n) == (0.582, 477)
    assert [pair.kappa.reason for pair in report.humans.pairs].count("one_class") == 1
    page = render_report(report, "html").decode()
    for expected in ("alpha 0.47", "ROC curve", "Reliability", "By answerability"):
        assert expected in page


def test_citations_agree_often_with_a_low_kappa_and_the_report_says_why(db, shared):
    rows = public_data.citation_rows(shared)
    # The published figures count the two answers that come twice both times.
    project = load(
        "cited",
        [row | {"contexts": [*row["contexts"], str(n)]} for n, row in enumerate(rows)],
        rubric=[CITATIONS, CITATION_SUPPORT],
    )
    report = build_report(project, "citation-support")
    assert all(system.fully_labelled for system in report.systems)  # an answer without citations holds nothing up
    (judge,) = report.judges
    assert judge.confusion == ((590, 0, 33), (0, 0, 0), (27, 0, 19))
    assert (round(judge.kappa.value, 3), judge.dominant.name) == (0.340, "full")
    text = render_report(report, "md").decode()
    assert "Agreement: 91.0%" in text
    assert "One class dominates" in text.partition("## Systems")[0]

    pairs, recalls = [], defaultdict(lambda: defaultdict(list))
    for row in rows:
        people = {each["part"]: each["value"] for each in row["labels"] if each["criterion"] == "citations"}
        pairs += [(value, row["verdicts"][0]["detail"]["parts"]["citations"][part]) for part, value in people.items()]
        recalls[row["system"]][row["id"]].append(fmean(value == "supported" for value in people.values()))
    statements = build_report(project, "citations")
    assert statements.judges[0].kappa.value == pytest.approx(cohen_kappa_score(*zip(*pairs, strict=True)))
    found = {system.name: system.citations["recall"].human.value for system in statements.systems}
    assert found == pytest.approx({name: fmean(map(fmean, each.values())) for name, each in recalls.items()})
