"""TruLens answer relevance: one rating of how fully the answer addresses the question."""

from kappadesk.evaluators.asking import ask_rating
from kappadesk.evaluators.base import ASKS_WHEN_UNSURE, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.quoting import quote, quote_question
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.refusals import is_refusal

_PROMPT = """\
Rate from 0 to 10 how relevant the answer is to the question. Length makes no difference.
- 9 or 10: it addresses all of the question.
- 5 to 8: it addresses most of it.
- 2 to 4: it addresses a part of it.
- 0 or 1: it is about something else, is confidently false, declines, or says that it does not know."""


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    if not case.answer.strip():
        return Judgement(score=0.0, reason=_("The answer is empty."))
    if is_refusal(case.answer):
        return Judgement(score=0.0, reason=_("The answer declines to answer."))
    return ask_rating(model, _PROMPT, [*quote_question(case), quote("answer", case.answer)])


ANSWER_RELEVANCE = Evaluator(
    "answer-relevance",
    "TruLens",
    _("A model rates how fully the answer addresses the question. The simpler of the two to start with."),
    _evaluate,
    gives="score",
    purpose="relevant",
    chat_calls=1,
    changes=(ASKS_WHEN_UNSURE,),
)
