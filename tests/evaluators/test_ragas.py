from dataclasses import replace

import pytest

from kappadesk.evaluators.base import Case
from tests.evaluators.replies import PASSAGE_RELEVANCE, items, results, supported, verdict

CASE = Case(
    "爱因斯坦在哪里出生？",
    "德国，1880年。",
    ["他生于德国。时间是1879年。"],
    ["他生于德国。他喜欢小提琴。", "天气很好。"],
)


def test_faithfulness_is_the_share_of_supported_claims(judge):
    judgement = judge("faithfulness", CASE, {"claims": ["甲", "乙", "丙", "甲", ""]}, supported("yes", "no", "yes"))
    assert judgement.score == pytest.approx(2 / 3)
    assert judgement.detail["steps"][1] == {"text": "乙", "result": "unsupported", "evidence": "Because."}


def test_faithfulness_of_no_claim_is_not_applicable(judge):
    assert judge("faithfulness", CASE, {"claims": []}).status == "not_applicable"


def test_a_blank_of_the_form_is_not_a_claim(judge):
    assert judge("faithfulness", CASE, {"claims": ["<one sentence>"]}).status == "failed"


def test_a_skipped_claim_fails_the_verdict_and_does_not_shrink_the_denominator(judge):
    assert judge("faithfulness", CASE, {"claims": ["甲", "乙"]}, supported("yes")).status == "failed"


def test_many_claims_are_checked_in_batches(judge):
    claims = {"claims": [f"Claim {n}" for n in range(12)]}
    judgement = judge("faithfulness", CASE, claims, supported(*["yes"] * 10), supported("no", "yes"))
    assert judgement.score == pytest.approx(11 / 12)
    assert [step["text"] for step in judgement.detail["steps"] if step["result"] == "unsupported"] == ["Claim 10"]


def questions(*texts, evasive="no"):
    return {f"question_{n}": text for n, text in enumerate(texts, 1)} | {"evasive": evasive}


def test_answer_relevancy_is_the_mean_cosine_of_questions_written_blind(judge, server):
    vectors = {CASE.question: [2, 0], "same": [1, 0], "near": [3, 4], "far": [0, 1]}
    judgement = judge("answer-relevancy", CASE, questions("same", "near", "far"), vectors=vectors)
    assert judgement.score == pytest.approx((1 + 0.6 + 0) / 3)
    assert CASE.question not in server.requests[0].prompt


def test_answer_relevancy_of_an_evasive_or_empty_answer_is_zero(judge):
    assert judge("answer-relevancy", CASE, questions("a", "b", "c", evasive="yes")).score == 0
    assert judge("answer-relevancy", replace(CASE, answer="")).score == 0


def test_answer_relevancy_needs_all_three_questions(judge):
    assert judge("answer-relevancy", CASE, questions("a", "b")).status == "failed"


@pytest.mark.parametrize(("needed", "score"), [([1], 1 / 3), ([3, 1, 1], 2 / 3), (["1", 2.0], 2 / 3), ([], 0)])
def test_context_relevancy_is_the_share_of_needed_sentences(judge, needed, score):
    assert judge("context-relevancy", CASE, {"needed": needed}).score == pytest.approx(score)


@pytest.mark.parametrize("needed", [[0], [4], ["他生于德国。"], [True], [1.5]])
def test_context_relevancy_refuses_a_sentence_that_is_not_there(judge, needed):
    assert judge("context-relevancy", CASE, {"needed": needed}).status == "failed"


@pytest.mark.parametrize(
    ("useful", "score"),
    [("yes no yes", (1 + 2 / 3) / 2), ("no yes yes", (1 / 2 + 2 / 3) / 2), ("yes no no", 1), ("no no no", 0)],
)
def test_context_precision_measures_the_ranking(judge, useful, score):
    case = replace(CASE, contexts=["A.", "B.", "C."])
    assert judge("context-precision", case, *map(verdict, useful.split())).score == pytest.approx(score)


def test_context_precision_can_use_the_answer_and_label_passages(judge):
    case = replace(CASE, references=[])
    assert judge("context-precision", case).reason == "The question has no reference answer."
    replies = verdict("no"), verdict("yes")
    judgement = judge("context-precision", case, *replies, useful_for="answer", scale=PASSAGE_RELEVANCE)
    assert (judgement.score, judgement.detail["parts"]) == (0.5, {"relevance": {"1": "off", "2": "fully"}})


def test_context_recall_takes_the_best_reference(judge):
    case = replace(CASE, references=["乌尔姆", *CASE.references])
    judgement = judge("context-recall", case, supported("no"), supported("yes", "no"))
    assert (judgement.score, judgement.detail["reference"]) == (0.5, CASE.references[0])
    assert [step["text"] for step in judgement.detail["steps"]] == ["他生于德国。", "时间是1879年。"]


def test_a_failure_on_one_reference_is_not_hidden_by_another(judge):
    case = replace(CASE, references=["乌尔姆", "德国"])
    assert judge("context-recall", case, supported("no"), "???").status == "failed"


def test_semantic_similarity_is_the_best_cosine_and_never_negative(judge):
    vectors = {"a": [1, 0], "near": [3, 4], "opposite": [-1, 0], "zero": [0, 0]}
    assert judge("semantic-similarity", Case("Q", "a", ["opposite", "near"]), vectors=vectors).score == 0.6
    opposite = judge("semantic-similarity", Case("Q", "a", ["opposite"]), vectors=vectors)
    assert (opposite.score, opposite.detail["metrics"]) == (0, {"cosine": -1})
    assert judge("semantic-similarity", Case("Q", "a", ["zero"]), vectors=vectors).status == "failed"
    assert judge("semantic-similarity", Case("Q", "北京是首都。", ["北京是首都。"])).score == 1


def test_answer_correctness_mixes_the_f1_of_claims_with_similarity(judge):
    replies = {"claims": ["a", "b", "c"]}, {"claims": ["a", "d"]}, supported("yes", "no", "no"), supported("yes", "no")
    judgement = judge("answer-correctness", CASE, *replies, vectors={CASE.answer: [1, 0], CASE.references[0]: [4, 3]})
    assert judgement.detail["metrics"] == pytest.approx({"f1": 1 / (1 + (2 + 1) / 2), "cosine": 0.8})
    assert judgement.score == pytest.approx(0.75 * 0.4 + 0.25 * 0.8)
    assert results(judgement) == ["supported", "unsupported", "unsupported", "left out"]


def test_answer_correctness_splits_a_reference_once_and_may_skip_embeddings(judge, server):
    shared = {"store": {}, "similarity_weight": 0}
    assert judge("answer-correctness", CASE, {"claims": []}, {"claims": ["a"]}, supported("no"), **shared).score == 0
    other = replace(CASE, answer="德国。")
    assert (
        judge("answer-correctness", other, {"claims": ["a"]}, supported("yes"), supported("yes"), **shared).score == 1
    )
    assert all("messages" in request.body for request in server.requests)


def test_answer_correctness_has_f1_1_where_neither_text_has_a_claim(judge):
    assert judge("answer-correctness", CASE, {"claims": []}, {"claims": []}).detail["metrics"]["f1"] == 1


def test_an_item_s_value_is_read_as_strictly_as_a_verdict(judge):
    assert judge("faithfulness", CASE, {"claims": ["甲"]}, items({"supported": "yes, mostly"})).status == "failed"
