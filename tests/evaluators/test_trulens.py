from dataclasses import replace

import pytest

from kappadesk.evaluators.base import Case
from kappadesk.rubrics.scale import Option, Scale
from tests.evaluators.replies import PASSAGE_RELEVANCE, items, results, verdict

CASE = Case("塔有多高？", "你好！高330米。建于1887年。", ["330米"], ["埃菲尔铁塔高 330 米，位于巴黎。", "无关。"])


def rated(rating, evidence="", kind="claim"):
    return {"kind": kind, "evidence": evidence, "rating": rating}


def test_groundedness_averages_claims_and_checks_each_quotation(judge):
    scale = Scale("grounded", (Option("yes", 1), Option("no", 0)), unit="statement")
    reply = items(rated(0, kind="trivial"), rated("10", "高330米"), rated(4, "1887年建成"))
    judgement = judge("groundedness", CASE, reply, scale=scale)
    assert judgement.score == pytest.approx(0.7)
    assert results(judgement) == ["trivial", "10/10", "4/10, but the quotation is not in the passages"]
    assert judgement.detail["steps"][1]["evidence"] == "高330米"
    assert judgement.detail["parts"] == {"grounded": {"2": "yes", "3": "no"}}


def test_groundedness_of_nothing_but_trivia_is_not_applicable(judge):
    assert judge("groundedness", replace(CASE, answer="好"), items(rated(0, kind="trivial"))).status == "not_applicable"


def test_an_abstention_is_grounded_unless_it_is_penalised_and_the_passages_had_the_answer(judge):
    case, reply = replace(CASE, answer="不知道"), items(rated(0, kind="abstention"))
    assert judge("groundedness", case, reply).score == 1
    assert judge("groundedness", case, reply, verdict("no"), penalise_abstention=True).score == 1
    assert judge("groundedness", case, reply, verdict("yes"), penalise_abstention=True).score == 0


@pytest.mark.parametrize(("reply", "score"), [(verdict("7"), 0.7), (verdict(10), 1), ("0", 0)])
def test_answer_relevance_is_a_rating_out_of_ten(judge, reply, score):
    assert judge("answer-relevance", CASE, reply).score == score


@pytest.mark.parametrize("reply", [verdict(11), verdict(-1), verdict(7.5), "Between 2 and 9"])
def test_a_rating_off_the_scale_is_a_failure(judge, reply):
    assert judge("answer-relevance", CASE, reply).status == "failed"


@pytest.mark.parametrize("answer", ["", "I don't know."])
def test_answer_relevance_of_no_answer_is_the_minimum(judge, answer):
    assert judge("answer-relevance", replace(CASE, answer=answer)).score == 0


def test_context_relevance_rates_each_passage_alone_under_its_own_number(judge, server):
    case = replace(CASE, contexts=[CASE.contexts[0], " ", "无关。"])
    judgement = judge("context-relevance", case, verdict("9"), verdict("4"), scale=PASSAGE_RELEVANCE)
    assert judgement.score == pytest.approx(0.65)
    assert judgement.detail["parts"] == {"relevance": {"1": "fully", "3": "partly"}}
    assert ["无关" in request.material for request in server.requests] == [False, True]


def test_ground_truth_takes_the_best_reference_and_stops_at_full_agreement(judge):
    case = replace(CASE, references=["a", "b", "c"])
    judgement = judge("ground-truth", case, verdict("3"), verdict("8", "Close."), verdict("5"))
    assert (judgement.score, judgement.reason, judgement.detail) == (0.8, "Close.", {"reference": "b"})
    assert judge("ground-truth", case, verdict("10")).score == 1
    assert judge("ground-truth", replace(case, answer="")).score == 0
