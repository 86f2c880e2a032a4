"""Citation recall and precision (Liu, Zhang and Liang, 2023), on the statements and citations that people label."""

from collections.abc import Mapping
from typing import Any

from kappadesk.evaluators.asking import YES_OR_NO, ask_each, ask_verdict, one_of, step
from kappadesk.evaluators.base import SKIPS_HEADINGS, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.parts import cited_numbers, numbered_statements
from kappadesk.evaluators.quoting import quote, quote_question
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS
from kappadesk.text.citations import citation_precision, citation_recall
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.statements import cited_passage, strip_citations

_WORTH = """\
The items are the statements of an answer, in order. Give "yes" for one that says something about the world, which a \
source could confirm or refute, however obvious it is. Give "no" for a greeting, a heading, a question to the reader, \
or a remark about the speaker such as "I could not find that"."""
_EVIDENCE = """\
Only passages are evidence: not what you know yourself, nor the question or the text before the item, which only show \
what the item refers to."""
_ALONE = f"""\
The item is a statement that cites the passage. Give "full" when the passage supports everything in the statement, \
"partial" when it supports only some of it, and "none" when it supports none of it, contradicts it, or cannot be \
understood. {_EVIDENCE}"""
_TOGETHER = f"""\
The item is a statement that cites the passages. Give "yes" when together they support everything in it, and "no" \
when anything in it is left without support. {_EVIDENCE}"""


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    statements = numbered_statements(case)
    texts = [strip_citations(statement["text"]) for statement in statements.values()]
    worth = ask_each(model, _WORTH, quote_question(case), texts, checkable=YES_OR_NO)
    supports: dict[str, str] = {}
    values, steps = {}, []
    for index, (part, statement) in enumerate(statements.items()):
        before = [quote("text", " ".join(texts[max(index - 2, 0) : index]))] if index else []
        material = [*quote_question(case), *before, quote("item", texts[index])]
        alone = {number: _support(model, case, material, number) for number in cited_numbers(statement)}
        if worth[index]["checkable"] == "no":
            values[part] = "not-worth-verifying"
        else:
            values[part] = "supported" if _supported(model, case, material, alone) else "unsupported"
        supports |= {f"{part}:{number}": reply["verdict"] for number, reply in alone.items()}
        evidence = [f"[{number}] {reply['verdict']}. {reply['reason']}".strip() for number, reply in alone.items()]
        steps.append(step(statement["text"], values[part], "\n".join(evidence)))
    recall, precision = citation_recall(values), citation_precision(values, supports)
    metrics = {"citation-recall": recall, "citation-precision": precision}
    detail = {
        "steps": steps,
        "metrics": {name: value for name, value in metrics.items() if value is not None},
        "parts": {CITATIONS.name: values, CITATION_SUPPORT.name: supports},
    }
    score = precision if setup.scale.unit == "citation" else recall
    if score is None:
        reason = _("The answer has no citation.")
        if recall is None:
            reason = _("The answer has no statement that is worth verifying.")
        return Judgement("not_applicable", reason=reason, detail=detail)
    return Judgement(score=score, detail=detail)


def _support(model: Model, case: Case, material: list[str], number: int) -> dict[str, Any]:
    """Each passage has a call to itself, so that another one cannot lend it support."""
    passage = cited_passage(case.contexts, number) or ""
    if not passage.strip():
        return {"verdict": "none", "reason": _("There is no such passage.")}
    return ask_verdict(model, _ALONE, [*material, quote("passage", passage)], one_of(CITATION_SUPPORT.values)).data


def _supported(model: Model, case: Case, material: list[str], alone: Mapping[int, Mapping[str, Any]]) -> bool:
    verdicts = [reply["verdict"] for reply in alone.values()]
    passages = [quote("passage", text, n=n) for n in alone if (text := cited_passage(case.contexts, n))]
    if "full" in verdicts or "partial" not in verdicts or len(passages) < 2:
        return "full" in verdicts
    return ask_verdict(model, _TOGETHER, [*material, *passages], YES_OR_NO).data["verdict"] == "yes"


CITATION_JUDGE = Evaluator(
    "citations",
    _("Citations"),
    _("Whether each statement is supported by the passages that it cites: citation recall and precision."),
    _evaluate,
    gives="score",
    purpose="grounded",
    needs=("contexts",),
    chat_calls=5,
    reads_statements=True,
    changes=(SKIPS_HEADINGS,),
)
