from dataclasses import replace

import pytest

from kappadesk.evaluators.base import Case
from kappadesk.rubrics.scale import CITATION_SUPPORT
from tests.evaluators.replies import items, verdict

CASE = Case(
    "Tell me about Oslo.",
    "Sure! It is a capital [1][2]. It is old and cold [2,3]. It is big. It has trams [0][9].",
    contexts=["Passage one.", "Passage two.", "Passage three."],
)


def worth(*values):
    return items(*({"checkable": value} for value in values))


@pytest.mark.parametrize(
    ("together", "third", "recall", "precision"),
    [("yes", "supported", 2 / 4, 3 / 6), ("no", "unsupported", 1 / 4, 1 / 6)],
)
def test_recall_and_precision_follow_the_protocol(judge, server, together, third, recall, precision):
    replies = map(verdict, ["full", "partial", "partial", "partial", together])
    judgement = judge("citations", CASE, worth("no", "yes", "yes", "yes", "yes"), *replies)
    assert judgement.score == recall
    assert judgement.detail["metrics"] == {"citation-recall": recall, "citation-precision": precision}
    assert judgement.detail["parts"] == {
        "citations": {"1": "not-worth-verifying", "2": "supported", "3": third, "4": "unsupported", "5": "unsupported"},
        "citation-support": {
            **{"2:1": "full", "2:2": "partial", "3:2": "partial", "3:3": "partial"},
            **{"5:0": "none", "5:9": "none"},
        },
    }
    shown = [[n for n, text in enumerate(CASE.contexts, 1) if text in request.prompt] for request in server.requests]
    assert shown == [[], [1], [2], [2], [3], [2, 3]]


def test_the_statements_that_people_labelled_are_used_as_they_are(judge):
    case = replace(CASE, statements=[{"text": "一句。又一句。", "citations": [3, 3, 1]}])
    judgement = judge("citations", case, worth("yes"), verdict("none"), verdict("full"), scale=CITATION_SUPPORT)
    assert judgement.detail["parts"]["citation-support"] == {"1:3": "none", "1:1": "full"}
    assert (judgement.score, judgement.detail["metrics"]["citation-recall"]) == (0.5, 1)


def test_one_partial_citation_does_not_support_a_statement(judge):
    judgement = judge("citations", replace(CASE, answer="奥斯陆又老又冷【1】。"), worth("yes"), verdict("partial"))
    assert judgement.detail["metrics"] == {"citation-recall": 0, "citation-precision": 0}


def test_without_citations_recall_is_zero_and_precision_is_unknown(judge):
    case = replace(CASE, answer="It is big.")
    assert judge("citations", case, worth("yes")).detail["metrics"] == {"citation-recall": 0}
    assert judge("citations", case, worth("yes"), scale=CITATION_SUPPORT).reason == "The answer has no citation."


def test_nothing_worth_verifying_is_not_applicable_and_keeps_its_parts(judge):
    judgement = judge("citations", replace(CASE, answer="Sorry!"), worth("no"))
    assert (judgement.status, judgement.score) == ("not_applicable", None)
    assert judgement.detail["parts"]["citations"] == {"1": "not-worth-verifying"}
