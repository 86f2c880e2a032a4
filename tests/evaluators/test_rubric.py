from dataclasses import replace

from kappadesk.evaluators.base import Case
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS, Option, Scale
from tests.evaluators.replies import PASSAGE_RELEVANCE, verdict

CASE = Case("Where?", "Hello! In Oslo [2][1]. Since 1901.", ["The reference."], ["First passage.", "Second passage."])
FLUENCY = Scale("fluency", tuple(Option(str(n), n) for n in range(1, 6)), question="Does it read well?")


def test_the_prompt_is_written_from_the_options_and_the_guidelines(judge, server):
    assert judge("rubric", CASE, verdict("acceptable"), guidelines="Dates must be {exact}.").value == "acceptable"
    [request] = server.requests
    assert request.schema["properties"]["verdict"]["enum"] == ["perfect", "acceptable", "missing", "incorrect"]
    assert '"acceptable": Useful, with small errors' in request.prompt
    assert "Dates must be {exact}." in request.prompt
    assert "The reference." in request.material
    assert "Second passage." in request.material


def test_a_bare_scale_is_given_its_direction_and_needs_no_reference(judge, server):
    assert judge("rubric", Case("Where?", "Oslo"), {"verdict": 4}, scale=FLUENCY).value == "4"
    assert '"5" is the best and "1" is the worst' in server.requests[0].prompt
    assert "Does it read well?" in server.requests[0].prompt


def test_references_and_passages_can_be_hidden_in_examples_too(judge, server):
    examples = [{"question": "When?", "answer": "Me go.", "references": ["The reference."], "value": "1"}]
    hidden = {"show_references": False, "show_passages": False}
    judge("rubric", CASE, verdict("5"), scale=FLUENCY, prompt="Rate style.", examples=examples, **hidden)
    prompt = server.requests[0].prompt
    assert prompt.startswith("Rate style.")
    assert "Me go.\n</answer>\n<verdict>\n1\n</verdict>" in prompt
    assert "The reference." not in prompt
    assert "First passage." not in prompt


def test_statements_are_judged_one_by_one_and_unscored_values_are_left_out(judge):
    values = {"1": "not-worth-verifying", "2": "supported", "3": "unsupported"}
    judgement = judge("rubric", CASE, *map(verdict, values.values()), scale=CITATIONS)
    assert (judgement.value, judgement.score, judgement.detail["parts"]) == ("", 0.5, {"citations": values})


def test_citations_have_the_part_names_that_people_label(judge, server):
    judgement = judge("rubric", CASE, verdict("full"), verdict("partial"), scale=CITATION_SUPPORT)
    assert (judgement.score, judgement.detail["parts"]) == (
        0.75,
        {"citation-support": {"2:2": "full", "2:1": "partial"}},
    )
    assert ["Second passage." in request.material for request in server.requests] == [True, False]


def test_passage_scores_are_rescaled_from_0_to_1(judge):
    judgement = judge("rubric", CASE, verdict("off"), verdict("partly"), scale=PASSAGE_RELEVANCE)
    assert (judgement.score, judgement.detail["parts"]) == (0.25, {"relevance": {"1": "off", "2": "partly"}})


def test_an_answer_without_such_parts_is_not_applicable(judge):
    judgement = judge("rubric", replace(CASE, answer="Oslo."), scale=CITATION_SUPPORT)
    assert (judgement.status, judgement.reason) == ("not_applicable", "The answer has no citation to judge.")
