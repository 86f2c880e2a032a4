"""TruLens context relevance: each passage is rated alone, and the ratings are averaged."""

from statistics import fmean

from kappadesk.evaluators.asking import RATING, ask_verdict, step
from kappadesk.evaluators.base import NO_PASSAGES, SCORES_MISSES, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.parts import as_labels, numbered_passages, passage_line
from kappadesk.evaluators.quoting import quote, quote_question
from kappadesk.text.language import gettext_noop as _

_PROMPT = """\
Rate from 0 to 10 how relevant the passage is to the question. Length makes no difference.
- 9 or 10: it has what is needed to answer all of the question.
- 5 to 8: it helps with most of the question.
- 2 to 4: it helps with a part of the question.
- 0 or 1: it does not help."""


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    if not case.has_contexts:
        return Judgement(score=0.0, reason=NO_PASSAGES)
    scores, steps = {}, []
    for part, passage in numbered_passages(case).items():
        reply = ask_verdict(model, _PROMPT, [*quote_question(case), quote("passage", passage)], RATING).data
        scores[part] = int(reply["verdict"]) / 10
        steps.append(step(passage_line(part, passage), f"{reply['verdict']}/10", reply["reason"]))
    return Judgement(score=fmean(scores.values()), detail={"steps": steps} | as_labels(scores, "passage", setup.scale))


CONTEXT_RELEVANCE = Evaluator(
    "context-relevance",
    "TruLens",
    _("Passage by passage: the mean rating of how relevant each is to the question."),
    _evaluate,
    gives="score",
    purpose="retrieval",
    scores_misses=True,
    needs=("contexts",),
    chat_calls=5,
    changes=(SCORES_MISSES,),
)
