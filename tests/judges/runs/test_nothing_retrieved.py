"""An answer without contexts is a miss for a system that records them, and unknown for one that does not."""

import pytest

from judges.reports.build import build_report
from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from kappadesk import load_judge
from kappadesk.evaluators.base import Case, Setup
from kappadesk.evaluators.registry import evaluate
from kappadesk.rubrics.scale import GRADE, Scale
from tests.site.data.moving import row, store

SOURCE = "It opened in 1910."
DRAFTED = {"evidence": [{"text": SOURCE}]}
RETRIEVAL = ["source-retrieved", "context-recall", "context-precision", "context-relevance", "context-relevancy"]


def rows(system, found=0, numbers=range(10), answer=""):
    """It retrieves the source for the first `found` questions, and nothing for the others."""
    return [
        row(f"q{n}", answer or system, system=system, drafted=DRAFTED, contexts=[SOURCE] * (n < found)) for n in numbers
    ]


def scores(project):
    project.refresh_from_db()
    judge = project.judges.first()
    run_version(judge.current if judge else save_judge(project, "source-retrieved"))
    return {each.name: each.uncorrected["source-retrieved"] for each in build_report(project).systems}


def test_five_sources_in_ten_questions_score_a_half(project):
    store(project, *rows("shy", 5), *rows("bold", 10), *rows("silent"))
    low, high = GRADE.bounds
    assert scores(project) == {"shy": (low + high) / 2, "bold": high, "silent": None}


def test_the_next_run_follows_later_imports(project):
    low, high = GRADE.bounds
    store(project, *rows("shy", 5, range(5, 10), "No idea"))
    assert scores(project) == {"shy": None}
    store(project, *rows("shy", 5, range(5)))
    assert scores(project) == {"shy": (low + high) / 2}
    store(project, *rows("silent", 0, range(5, 10), "No idea"))  # the same answers, so the same verdicts
    assert scores(project)["silent"] is None


def test_a_batch_goes_by_the_rows_of_each_system():
    with load_judge("source-retrieved") as judge:
        found = judge.batch(rows("shy", 1, range(2)) + rows("silent", 0, range(1)), progress=False)
    assert [each.score for each in found] == [1, 0, None]


@pytest.mark.parametrize("name", RETRIEVAL)
def test_each_retrieval_evaluator_scores_a_miss_0_without_a_model(name):
    def judged(scale=GRADE, references=(SOURCE,), drafted=DRAFTED, **known):
        return evaluate(name, Case("When?", "1910", references, drafted=drafted, **known), Setup(scale), None)

    assert judged(records_contexts=True).score == 0
    assert judged().status == "not_applicable"
    unanswerable = {"references": ["The documents do not say."], "drafted": DRAFTED | {"kind": "unanswerable"}}
    assert judged(records_contexts=True, **unanswerable).status == "not_applicable"
    by_passage = Scale("useful", GRADE.options, "passage")  # where people have nothing to label either
    assert judged(by_passage, records_contexts=True).status == "not_applicable"


@pytest.mark.parametrize("name", ["source-retrieved", "context-recall", "context-precision", "faithfulness"])
def test_a_miss_is_not_scored_where_there_is_nothing_to_measure(name):
    case = Case("When?", "1910", records_contexts=True)
    assert evaluate(name, case, Setup(GRADE), None).status == "not_applicable"
