"""Ragas context relevancy, as first published: the share of the passages' sentences that the question needs."""

from kappadesk.errors import JudgingError, NotApplicableError
from kappadesk.evaluators.asking import list_of, record, step
from kappadesk.evaluators.base import NO_PASSAGES, SCORES_MISSES, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.quoting import ask, quote_each, quote_question
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.statements import split_sentences

_PROMPT = """\
The numbered sentences were retrieved to help answer a question. List the numbers of those that are needed to answer \
it. Leave out any that is only on the same topic. The list is empty when none helps."""
_SCHEMA = record(needed=list_of({"type": "integer", "description": "sentence number"}))


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    if not case.has_contexts:
        return Judgement(score=0.0, reason=NO_PASSAGES)
    sentences = [sentence for passage in case.contexts for sentence in split_sentences(passage)]
    if not sentences:
        raise NotApplicableError(_("The passages have no sentence."))
    reply = ask(model, _PROMPT, [*quote_question(case), *quote_each("sentence", sentences)], _SCHEMA)
    needed = sorted(set(reply.data["needed"]))
    if unknown := [number for number in needed if not 1 <= number <= len(sentences)]:
        raise JudgingError(
            _("The reply names sentence %(n)s, and the sentences run from 1 to %(total)s.")
            % {"n": unknown[0], "total": len(sentences)}
        )
    return Judgement(
        score=len(needed) / len(sentences),
        reason=_("Sentences that the question needs: %(n)s of %(total)s.")
        % {"n": len(needed), "total": len(sentences)},
        detail={"steps": [step(sentences[number - 1], "needed") for number in needed]},
    )


CONTEXT_RELEVANCY = Evaluator(
    "context-relevancy",
    "Ragas",
    _("Sentence by sentence: the share of the passages that is needed to answer the question."),
    _evaluate,
    gives="score",
    purpose="retrieval",
    scores_misses=True,
    needs=("contexts",),
    chat_calls=1,
    changes=(SCORES_MISSES,),
)
