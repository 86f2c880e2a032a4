"""Ragas answer relevancy: how close the questions that an answer suggests are to the one that was asked."""

from statistics import fmean

from kappadesk.errors import JudgingError, NotApplicableError
from kappadesk.evaluators.asking import YES_OR_NO, record, step, text
from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.quoting import ask, quote
from kappadesk.evaluators.references import plain_answer
from kappadesk.evaluators.semantic_similarity import EMBEDDING_SETTINGS, cosines
from kappadesk.text.language import gettext_noop as _

_PROMPT = """\
You see an answer without its question. Write three questions that it could be the reply to, in the language of the \
answer. Then say whether the answer is evasive: "yes" when it declines, says that it does not know, or is too vague \
to commit to anything."""
_QUESTIONS = ("question_1", "question_2", "question_3")
_SCHEMA = record(**dict.fromkeys(_QUESTIONS, text("a question")), evasive=YES_OR_NO)


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    if not case.question.strip():
        raise NotApplicableError(_("The question is empty."))
    if not case.answer.strip():
        return Judgement(score=0.0, reason=_("The answer is empty."))
    reply = ask(model, _PROMPT, [quote("answer", plain_answer(case))], _SCHEMA).data
    if reply["evasive"] == "yes":
        return Judgement(score=0.0, reason=_("The answer is evasive."))
    questions = [reply[name] for name in _QUESTIONS]
    if not all(questions):
        raise JudgingError(_("The reply does not have three questions."))
    closeness = cosines(model, case.question, questions)
    steps = [step(question, f"{cosine:.2f}") for question, cosine in zip(questions, closeness, strict=True)]
    return Judgement(score=max(fmean(closeness), 0.0), detail={"steps": steps, "metrics": {"cosine": fmean(closeness)}})


ANSWER_RELEVANCY = Evaluator(
    "answer-relevancy",
    "Ragas",
    _("No rating: a model guesses the question from the answer, and embeddings measure how close it came."),
    _evaluate,
    gives="score",
    purpose="relevant",
    chat_calls=1,
    embeds=True,
    settings=EMBEDDING_SETTINGS,
    changes=(SKIPS_REASONING,),
)
