"""TruLens ground-truth agreement: one rating of how far the answer agrees with a reference."""

from kappadesk.evaluators.asking import ask_rating
from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.quoting import quote, quote_question
from kappadesk.evaluators.references import best_reference
from kappadesk.text.language import gettext_noop as _

_PROMPT = """\
Rate from 0 to 10 how far the answer agrees with the reference, which you take to be true. Compare what they say, \
not their wording or language.
- 10: it says the same.
- 7 to 9: it agrees on the main point, and differs in details.
- 1 to 6: it agrees in part.
- 0: it disagrees, or gives no answer."""


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    if not case.answer.strip():
        return Judgement(score=0.0, reason=_("The answer is empty."))
    asked, answer = quote_question(case), quote("answer", case.answer)
    return best_reference(case, lambda text: ask_rating(model, _PROMPT, [*asked, quote("reference", text), answer]))


GROUND_TRUTH = Evaluator(
    "ground-truth",
    "TruLens",
    _("A rating of how far the answer agrees with a reference."),
    _evaluate,
    gives="score",
    purpose="correct",
    needs=("references",),
    chat_calls=1,
    changes=(SKIPS_REASONING,),
)
