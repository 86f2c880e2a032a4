"""Ragas context precision: whether the useful passages are ranked first. Useless ones at the end cost nothing."""

from collections.abc import Sequence
from statistics import fmean

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.asking import YES_OR_NO, ask_verdict, step
from kappadesk.evaluators.base import SCORES_MISSES, SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.parts import as_labels, numbered_passages, passage_line
from kappadesk.evaluators.quoting import quote, quote_question
from kappadesk.evaluators.references import best_reference
from kappadesk.text.language import gettext_noop as _

_PROMPT = """\
A passage was retrieved to help answer a question. Give "yes" when the passage holds information that is used in the \
given answer or is needed to arrive at it. Give "no" when it does not, even if it is on the same topic."""


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    def compare(answer: str) -> Judgement:
        useful, steps = {}, []
        for part, passage in numbered_passages(case).items():
            material = [*quote_question(case), quote("answer", answer), quote("passage", passage)]
            reply = ask_verdict(model, _PROMPT, material, YES_OR_NO).data
            useful[part] = reply["verdict"] == "yes"
            steps.append(step(passage_line(part, passage), "useful" if useful[part] else "not useful", reply["reason"]))
        return Judgement(
            score=_average_precision(list(useful.values())),
            reason=_("Useful passages: %(n)s of %(total)s.") % {"n": sum(useful.values()), "total": len(useful)},
            detail={"steps": steps} | as_labels(useful, "passage", setup.scale),
        )

    if setup.settings["useful_for"] == "reference":
        return best_reference(case, compare)
    if not case.answer.strip():
        raise NotApplicableError(_("The answer is empty."))
    return compare(case.answer)


def _average_precision(useful: Sequence[bool]) -> float:
    ranks = [rank for rank, is_useful in enumerate(useful, 1) if is_useful]
    return fmean(found / rank for found, rank in enumerate(ranks, 1)) if ranks else 0.0


CONTEXT_PRECISION = Evaluator(
    "context-precision",
    "Ragas",
    _("Whether the passages that lead to the reference are ranked first."),
    _evaluate,
    gives="score",
    purpose="retrieval",
    scores_misses=True,
    needs=("contexts",),
    uses=("references",),
    chat_calls=5,
    settings=(
        Setting(
            "useful_for",
            "reference",
            _("Useful for"),
            _("What a useful passage leads to."),
            (_("reference"), _("answer")),
        ),
    ),
    changes=(SKIPS_REASONING, SCORES_MISSES),
)
