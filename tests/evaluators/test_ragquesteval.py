from dataclasses import replace

import pytest

from kappadesk.evaluators.base import Case
from tests.evaluators.replies import items, results

CASE = Case("概括这条新闻。", "大会在中国北京召开。", ["大会于五月在北京召开，三百人参加。"])
QUESTIONS = {"questions": ["在哪里？", "谁主持？", "什么时候？", "多少人？"]}


def answers(*texts):
    return items(*({"answerable": "yes" if text else "no", "answer": text} for text in texts))


FROM_REFERENCE = answers("北京", "", "五月", "三百人")


def test_recall_and_precision_leave_out_what_the_reference_cannot_answer(judge):
    judgement = judge("ragquesteval", CASE, QUESTIONS, FROM_REFERENCE, answers("中国北京", "", "三百人"))
    assert judgement.score == pytest.approx(2 / 3)
    assert judgement.detail["metrics"]["precision"] == pytest.approx((2 / 3 + 1) / 2)
    assert results(judgement) == ["F1 0.67", "unanswerable", "F1 1.00"]


def test_every_system_faces_the_same_questions(judge, server):
    store = {}
    judge("ragquesteval", CASE, QUESTIONS, FROM_REFERENCE, answers("北京", "", ""), store=store)
    other = judge(
        "ragquesteval", replace(CASE, answer="五月。"), answers("", "五月", ""), store=store, score="precision"
    )
    assert other.score == 1
    assert "多少人？" in server.requests[-1].material
    assert CASE.references[0] not in server.requests[-1].prompt


def test_an_empty_answer_has_recall_zero_and_no_precision(judge):
    case = replace(CASE, answer="")
    assert judge("ragquesteval", case, QUESTIONS, FROM_REFERENCE).detail["metrics"] == {"recall": 0}
    assert judge("ragquesteval", case, QUESTIONS, FROM_REFERENCE, score="precision").status == "not_applicable"


def test_a_reference_without_questions_is_not_applicable(judge):
    assert judge("ragquesteval", CASE, {"questions": []}).status == "not_applicable"


@pytest.mark.parametrize("reply", [answers("北京"), items(*[{"answerable": "yes", "answer": ""}] * 4)])
def test_answers_that_do_not_match_the_questions_fail_and_are_not_remembered(judge, reply):
    store = {}
    assert (judge("ragquesteval", CASE, QUESTIONS, reply, store=store).status, store) == ("failed", {})
