"""TruLens groundedness: each statement is rated against the passages, with the words that back it."""

import html
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.asking import RATING, YES_OR_NO, ask_each, ask_verdict, one_of, step, text
from kappadesk.evaluators.base import SKIPS_HEADINGS, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.parts import as_labels, numbered_statements
from kappadesk.evaluators.quoting import quote_each, quote_question
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.tokens import words

_PROMPT = """\
The items are the statements of an answer, in order. For each, give:
- kind: "claim" when it says something that could be checked, "abstention" when it says that the answer is not \
known, or "trivial" when it is only a greeting, a heading or a link between other statements.
- evidence: the shortest stretch of one passage that backs it, copied word for word. Empty when there is none.
- rating: how far the passages back it, from 0 (not at all, or they contradict it) through 5 (about half of it) to \
10 (all of it). Use only the passages, and nothing that you know yourself."""
_FIELDS = {"kind": one_of(["claim", "abstention", "trivial"]), "evidence": text("a quotation"), "rating": RATING}
_ANSWERABLE = 'Give "yes" when the passages hold enough to answer the question, and "no" when they do not.'


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    statements = {part: statement["text"] for part, statement in numbered_statements(case).items()}
    material = [*quote_question(case), *quote_each("passage", case.contexts)]
    replies = ask_each(model, _PROMPT, material, statements.values(), **_FIELDS)
    may_abstain = True
    if setup.settings["penalise_abstention"] and any(reply["kind"] == "abstention" for reply in replies):
        may_abstain = ask_verdict(model, _ANSWERABLE, material, YES_OR_NO).data["verdict"] == "no"
    scores, steps = {}, []
    for (part, statement), reply in zip(statements.items(), replies, strict=True):
        if reply["kind"] != "trivial":
            scores[part] = int(reply["rating"]) / 10 if reply["kind"] == "claim" else float(may_abstain)
        steps.append(_step(statement, reply, case.contexts))
    if not scores:
        raise NotApplicableError(_("The answer makes no claim."))
    return Judgement(
        score=fmean(scores.values()), detail={"steps": steps} | as_labels(scores, "statement", setup.scale)
    )


def _step(statement: str, reply: Mapping[str, Any], passages: Sequence[str]) -> dict[str, str]:
    if reply["kind"] != "claim":
        return step(statement, reply["kind"])
    quoted = _letters(reply["evidence"])
    invented = quoted and not any(quoted in _letters(passage) for passage in passages)
    note = ", but the quotation is not in the passages" if invented else ""
    return step(statement, f"{reply['rating']}/10{note}", reply["evidence"])


def _letters(quotation: str) -> str:
    return "".join(words(html.unescape(quotation), characters=True))


GROUNDEDNESS = Evaluator(
    "groundedness",
    "TruLens",
    _("How far the passages back each statement of the answer, with quoted evidence."),
    _evaluate,
    gives="score",
    purpose="grounded",
    needs=("contexts",),
    chat_calls=1,
    settings=(
        Setting(
            "penalise_abstention",
            False,
            _("Penalise abstention"),
            _("Score “I don't know” as 0 where the passages had the answer."),
        ),
    ),
    changes=(SKIPS_HEADINGS,),
)
