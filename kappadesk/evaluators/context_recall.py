"""Ragas context recall: the share of a reference's statements that the passages support."""

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.base import SCORES_MISSES, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.claims import check_claims, count_supported
from kappadesk.evaluators.references import best_reference
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.statements import split_sentences


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    def compare(reference: str) -> Judgement:
        statements = split_sentences(reference)  # by rule, so that every system has the same denominator
        if not statements:
            raise NotApplicableError(_("The reference has no statement."))
        steps = check_claims(model, case, statements, case.contexts)
        supported = count_supported(steps)
        reason = _("Statements of the reference that the passages support: %(n)s of %(total)s.") % {
            "n": supported,
            "total": len(steps),
        }
        return Judgement(score=supported / len(steps), reason=reason, detail={"steps": steps})

    return best_reference(case, compare)


CONTEXT_RECALL = Evaluator(
    "context-recall",
    "Ragas",
    _("The share of a reference's statements that the passages support."),
    _evaluate,
    gives="score",
    purpose="retrieval",
    scores_misses=True,
    needs=("references", "contexts"),
    chat_calls=1,
    changes=(SCORES_MISSES,),
)
