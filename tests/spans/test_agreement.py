"""From rows to the report and the gate, against scikit-learn on arrays of characters."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

from judges.reports.build import build_report
from kappadesk import calibrate
from kappadesk.report.formats import render_report
from tests.site.data.moving import assert_same_report_elsewhere, row, store
from tests.spans.rows import RUBRIC, characters, marked_rows, span
from tests.spans.simulations import SPANS
from tests.stats.test_coverage import shortfalls


def report_of(rows):
    return calibrate(rows, rubric=RUBRIC, random_sample=True).to_dict()


def label(number):
    return lambda data: data["labels"][number]["spans"]


def verdict(number):
    return lambda data: data["verdicts"][number]["spans"]


def figures(found):
    return [found["kappa"]["value"], *(found["spans"][name]["value"] for name in ("precision", "recall", "f1"))]


def expected(truth, said, weights=None):
    scores = precision_recall_fscore_support(truth, said, average="binary", sample_weight=weights)
    return pytest.approx([cohen_kappa_score(truth, said, sample_weight=weights), *scores[:3]])


def test_two_raters_and_a_judge_match_scikit_learn_with_ties_split():
    rows = marked_rows(150)
    report = report_of(rows)
    one, other, said = (characters(rows, each) for each in (label(0), label(1), verdict(0)))
    [pair], (far, near) = report["humans"]["pairs"], report["judges"]
    assert figures(pair) == expected(one, other)
    assert figures(near) == expected(np.append(one, other), np.tile(said, 2))
    anything = [[bool(each(data)) for data in rows] for each in (label(0), label(1))]
    assert pair["spans"]["any_kappa"]["value"] == pytest.approx(cohen_kappa_score(*anything))
    assert report["systems"][0]["rates"]["marked"]["human"]["value"] == pytest.approx(np.mean(anything))
    # With two raters, alpha is Scott's pi, up to a factor that vanishes over so many characters.
    pi = cohen_kappa_score(np.append(one, other), np.append(other, one))
    assert report["humans"]["alpha"]["value"] == pytest.approx(pi, abs=1e-4)
    assert near["ceiling"]["people"]["value"] == pytest.approx(pi)
    assert near["ceiling"]["judge"]["value"] == pytest.approx(near["kappa"]["value"])
    # A judge that finds the right answers and the wrong words is no good judge.
    assert far["spans"]["any_kappa"]["value"] > 0.8
    assert (far["trust"]["level"], near["trust"]["level"]) == ("poorly", "well")
    [difference] = report["judge_differences"]
    assert difference["real"]
    assert difference["kappa"]["value"] == pytest.approx(far["kappa"]["value"] - near["kappa"]["value"])


@pytest.mark.filterwarnings("ignore:.*which this one replaces")
def test_the_majority_decides_each_character_unless_it_was_settled():
    rows = marked_rows(30, raters=("a1", "a2", "a3"), judges=("near",))
    said = characters(rows, verdict(0))
    majority = sum(characters(rows, label(n)) for n in range(3)) > 1
    assert figures(report_of(rows)["judges"][0]) == expected(majority, said)
    for data in rows:
        data["labels"].append({"annotator": "lead", "source": "adjudication", "spans": [span(12, 20)]})
        data["labels"].append(
            {"annotator": "lead", "source": "adjudication", "blind": False, "spans": verdict(0)(data)}
        )
    [judge] = report_of(rows)["judges"]
    assert figures(judge) == expected(characters(rows, label(3)), said)
    assert judge["after_review"]["kappa"]["value"] == 1


def test_reasoning_is_not_compared_and_a_judge_that_does_not_say_where_marks_everything():
    def given(key, marks, said):
        labels, verdicts = [{"annotator": "a1", "spans": marks}], [{"judge": "j", "value": said}]
        return row(key, "<think>long thought</think> ab cd", labels=labels, verdicts=verdicts)

    [judge] = report_of([given("q1", [span(28, 30)], "marked"), given("q2", [], "unmarked")])["judges"]
    assert figures(judge) == expected([1, 1, 0, 0, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0, 0, 0])


def test_the_site_gives_the_same_report_and_its_gate_counts_characters(project, kappadesk, tmp_path):
    rows = marked_rows(80) + marked_rows(80, system="v2", seed=1)
    for number, data in enumerate(rows):
        fails = number % 4 == 0
        data["verdicts"].append({"judge": "shy"} | ({"status": "failed"} if fails else {"spans": verdict(0)(data)}))
    store(project, *rows, random_sample=True)
    assert_same_report_elsewhere(project, tmp_path)
    report = build_report(project)
    far, near, shy = report.judges
    assert near.within_systems.value == pytest.approx(near.kappa.value, abs=0.01)
    assert shy.doubts[0].kappa.value < shy.kappa.value - 0.2
    assert f"| near | {near.kappa.value:.2f}" in render_report(report, "md").decode()
    assert b"Answers with a mark" in render_report(report, "html")
    assert render_report(report, "xlsx")
    statuses = [kappadesk("gate", "trial", "--judge", each.name, "--min-kappa", 0.6)[0] for each in (near, far, shy)]
    assert statuses[:2] == [0, 1]
    assert statuses[2] != 0


@pytest.mark.parametrize("n", [50, 100, 300])
@pytest.mark.parametrize(
    "name", ["the judge marks 2% of answers whole", "marks in 8% of answers", "share of answers marked"]
)
def test_intervals_cover_the_truth(name, n):
    assert not shortfalls(SPANS[name], n, 60)
