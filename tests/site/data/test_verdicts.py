import pytest

from annotate.models import Answer
from judges.models import Judge, Verdict
from kappadesk.errors import InputError
from kappadesk.rubrics.presets import FAITHFULNESS
from kappadesk.rubrics.scale import GRADE
from tests.factories import add_judge
from tests.site.data.moving import row, store


def judged(judge="j", **verdict):
    return row(verdicts=[{"judge": judge, **verdict}])


def test_verdicts_belong_to_a_recorded_judge(project):
    verdicts = [
        {"judge": "gpt-4", "value": "Accurate", "confidence": 0.9, "reason": "It matches."},
        {"judge": "overlap", "score": 0},
        {"judge": "broken", "status": "failed"},
    ]
    store(project, row(verdicts=verdicts))
    assert {judge.current.evaluator for judge in project.judges.all()} == {"recorded"}
    assert list(Verdict.objects.order_by("id").values_list("status", "value", "score", "confidence")) == [
        ("scored", "accurate", None, 0.9),
        ("scored", "", 0, None),
        ("failed", "", None, None),
    ]
    assert store(project, row(verdicts=verdicts)).present["verdicts"] == 3


def test_a_verdict_outside_the_rubric_is_refused(project):
    with pytest.raises(InputError, match=r"“yes” is not a value of grade.*accurate"):
        store(project, judged(value="yes"))


def test_a_judge_speaks_on_the_criterion_of_its_name_or_else_the_first(project):
    rows = judged("faithfulness", score=1), judged(score=1), judged(score=0, criterion="faithfulness")
    store(project, *rows, rubric=[GRADE, FAITHFULNESS])
    assert list(Judge.objects.values_list("name", "criterion__name")) == [
        ("faithfulness", "faithfulness"),
        ("j", "grade"),
        ("j (faithfulness)", "faithfulness"),
    ]


def test_within_an_import_the_first_verdict_on_an_answer_stands(project):
    for _again in range(2):
        assert "another verdict" in store(project, judged(value="accurate"), judged(value="incorrect")).warnings[0]
        assert Verdict.objects.get().value == "accurate"


@pytest.mark.parametrize("together", [True, False])
def test_a_verdict_replaces_a_failure(project, together):
    rows = [judged(status="failed", reason="Timed out"), judged(value="accurate"), judged(status="failed")]
    for some in [rows] if together else [[each] for each in rows]:
        store(project, *some)
    assert list(Verdict.objects.values_list("status", "value", "reason")) == [("scored", "accurate", "")]


def test_imported_verdicts_are_not_mixed_into_a_judge_that_runs_here(project):
    add_judge(project, "crag", evaluator="crag")
    with pytest.raises(InputError, match="“crag” is a judge that runs in this project"):
        store(project, judged("crag", value="accurate"))


def test_references_that_come_later_make_the_verdicts_that_lacked_them_stale(project):
    store(project, judged(value="accurate"))
    add_judge(project, "exact-match", {Answer.objects.get(): {"status": "not_applicable"}}, evaluator="exact-match")
    store(project, row(references=["Paris"]))
    assert dict(Verdict.objects.values_list("version__judge__name", "status")) == {
        "j": "scored",
        "exact-match": "stale",
    }
