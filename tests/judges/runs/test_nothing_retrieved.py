"""An answer without contexts is a miss for a system that records them, and unknown for one that does not."""

from itertools import chain

import pytest
from django.urls import reverse

from judges.models import Verdict
from judges.reports.build import build_report
from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from kappadesk import load_judge
from kappadesk.evaluators.base import Case, Setup
from kappadesk.evaluators.registry import LACKS, evaluate
from kappadesk.report.formats import render_report
from kappadesk.rubrics.scale import GRADE, Scale
from tests.site.data.moving import assert_same_report_elsewhere, row, store
from tests.site.data.removal.test_undo import undo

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


@pytest.mark.parametrize("blank", [[""], ["", ""], [" "], ["\n", "\t \u3000"]])
def test_blank_contexts_are_none(project, blank):
    blanks = [each | {"contexts": blank} for name in ("silent", "shy") for each in rows(name, 0, range(5, 10))]
    store(project, *rows("silent", 0, range(5)), *rows("shy", 5, range(5)), *blanks)
    assert scores(project) == {"silent": None, "shy": sum(GRADE.bounds) / 2}


def test_an_undo_of_a_systems_only_contexts_takes_its_zeros_away(project, owner, client_of, tmp_path):
    store(project, *rows("late", 0, range(5)))
    store(project, *rows("late", 10, range(5, 10)))
    assert scores(project) == {"late": sum(GRADE.bounds) / 2}
    assert_same_report_elsewhere(project, tmp_path)
    undo(project, discard_work=True)
    (late,) = build_report(project).systems
    assert (late.uncorrected, late.unjudged) == ({"source-retrieved": None}, {"source-retrieved": 5})
    page = client_of(owner).get(reverse("judge", args=["trial", project.judges.get().pk]))
    assert "Run on all answers" in page.text


def test_an_undo_leaves_the_verdicts_of_earlier_rules(project):
    store(project, *rows("shy", 5))
    scores(project)
    store(project, *rows("bold", 10))
    project.judges.get().versions.update(evaluator="context-recall", revision=1)
    Verdict.objects.filter(score=0).update(status="not_applicable", score=None, reason=LACKS["contexts"])
    undo(project)
    assert Verdict.objects.filter(status="not_applicable").count() == 5


def test_a_panel_follows_its_members(project):
    def panel_score():
        project.refresh_from_db()
        for version in (*members, panel):
            run_version(version)
        return build_report(project).systems[0].raw["panel"]

    store(project, *rows("late", 0, range(5)))
    members = [save_judge(project, "source-retrieved", name=name) for name in ("one", "two")]
    panel = save_judge(project, "panel", settings={"members": "one,two"})
    assert panel_score() is None
    store(project, *rows("late", 10, range(5, 10)))
    assert panel_score() == 0.5


def test_the_command_and_the_page_count_each_systems_misses(project, kappadesk, owner, client_of):
    store(project, *rows("shy", 7), *rows("bold", 10), *rows("silent"))
    store(project, *(each | {"contexts": ["Elsewhere"]} for each in rows("lost")))  # 0, but it retrieved something
    said = "as if nothing was retrieved: shy (3). If"
    assert said in kappadesk("judge", "trial", "source-retrieved")[2]
    assert said in client_of(owner).get(reverse("judge", args=["trial", project.judges.get().pk])).text


def test_a_figure_that_leaves_shared_misses_out_says_so_and_has_no_rank(project):
    """Both shy and rare found their source wherever they have a grade, and steady in 8 of 10 questions."""
    unsure = [
        rows("shy", 0, range(5, 10), "No idea"),
        rows("rare", 0, [9], "No idea"),
        rows("silent", 0, answer="No idea"),
    ]
    store(project, *rows("shy", 5, range(5)), *rows("rare", 9, range(9)), *rows("steady", 8), *chain(*unsure))
    scores(project)
    text = render_report(build_report(project), "md").decode()
    ranks, raw = text.split("On the criterion's scale")[1].split("As each judge reports it")
    assert "| shy | – | 1.00 (5 without a grade) |" in ranks
    assert "| rare | – | 1.00 (rank 1, 1 without a grade) |" in ranks
    assert "| steady | – | 0.60 (rank 2) |" in ranks
    assert "| shy | 100% (5 without a grade) |" in raw
    assert "an answer without passages either gets the worst score" in text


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
