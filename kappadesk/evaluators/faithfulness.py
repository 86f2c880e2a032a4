"""Ragas faithfulness: the share of the answer's claims that the passages support."""

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.claims import check_claims, count_supported, split_claims
from kappadesk.evaluators.references import plain_answer
from kappadesk.text.language import gettext_noop as _


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    claims = split_claims(model, case, plain_answer(case))
    if not claims:
        raise NotApplicableError(_("The answer makes no claim."))
    steps = check_claims(model, case, claims, case.contexts)
    supported = count_supported(steps)
    reason = _("Claims that the passages support: %(n)s of %(total)s.") % {"n": supported, "total": len(claims)}
    return Judgement(score=supported / len(claims), reason=reason, detail={"steps": steps})


FAITHFULNESS = Evaluator(
    "faithfulness",
    "Ragas",
    _("The share of the answer's claims that the passages support."),
    _evaluate,
    gives="score",
    purpose="grounded",
    needs=("contexts",),
    chat_calls=2,
    changes=(SKIPS_REASONING,),
)
