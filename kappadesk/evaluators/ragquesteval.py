"""RAGQuestEval (Lyu and others, 2024): questions are drawn from a reference, then answered from the answer."""

from collections.abc import Sequence
from statistics import fmean

from kappadesk.errors import JudgingError, NotApplicableError
from kappadesk.evaluators.asking import YES_OR_NO, ask_each, ask_list, step, text
from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.claims import memory_key
from kappadesk.evaluators.quoting import quote, quote_question
from kappadesk.evaluators.references import best_reference, plain_answer
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.tokens import overlap_f1, token_f1, words

_WRITE = """\
Find the key facts of the text: its names, numbers, dates, places and other important noun phrases. For each, write \
one question to which it is the answer. A question is in the language of the text, can be understood alone, and does \
not give its answer away. Write at most ten. The question that you are shown only says what the text is about."""
_READ = """\
Each item is a question. Give "yes" for answerable only when the text answers it, and then copy the few words of the \
text that do. Otherwise give "no" and an empty answer. Use nothing that you know yourself. The question before the \
text only says what the text is about."""


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    def compare(reference: str) -> Judgement:
        key = memory_key("quiz", *quote_question(case), reference)
        quiz = model.remember(key, lambda: _write_quiz(model, case, reference))
        if not quiz:
            raise NotApplicableError(_("No question could be drawn from the reference."))
        found = _read(model, case, plain_answer(case), [question for question, _answer in quiz])
        f1s, steps = [], []
        for (question, expected), given in zip(quiz, found, strict=True):
            if given:
                f1s.append(overlap_f1(words(given), words(expected)) if words(expected) else token_f1(given, expected))
            steps.append(step(f"{question} → {expected}", f"F1 {f1s[-1]:.2f}" if given else "unanswerable", given))
        metrics = {"recall": len(f1s) / len(quiz)} | ({"precision": fmean(f1s)} if f1s else {})
        if setup.settings["score"] not in metrics:
            raise NotApplicableError(_("The answer answers none of the questions, so it has no precision."))
        return Judgement(
            score=metrics[setup.settings["score"]],
            reason=_("Questions that can be answered from the answer: %(n)s of %(total)s.")
            % {"n": len(f1s), "total": len(quiz)},
            detail={"steps": steps, "metrics": metrics},
        )

    return best_reference(case, compare)


def _write_quiz(model: Model, case: Case, reference: str) -> list[list[str]]:
    """Pairs of a question and its answer, without the questions that the reference itself cannot answer."""
    questions = ask_list(model, _WRITE, [*quote_question(case), quote("text", reference)], "questions")
    answers = _read(model, case, reference, questions)
    return [[question, answer] for question, answer in zip(questions, answers, strict=True) if answer]


def _read(model: Model, case: Case, source: str, questions: Sequence[str]) -> list[str]:
    """An answer to each question, which is empty where the source has none."""
    if not source.strip():
        return [""] * len(questions)
    material = [*quote_question(case), quote("text", source)]
    replies = ask_each(model, _READ, material, questions, answerable=YES_OR_NO, answer=text("a few words"))
    if any(reply["answerable"] == "yes" and not reply["answer"] for reply in replies):
        raise JudgingError(_("The reply calls a question answerable, and gives no answer to it."))
    return [reply["answer"] if reply["answerable"] == "yes" else "" for reply in replies]


RAGQUESTEVAL = Evaluator(
    "ragquesteval",
    "CRUD-RAG",
    _("How many questions about a reference the answer can answer (recall), and how exactly (precision)."),
    _evaluate,
    gives="score",
    purpose="correct",
    needs=("references",),
    chat_calls=3,
    settings=(
        Setting(
            "score",
            "recall",
            _("Score"),
            _("Which of the two is the score. Both are kept."),
            (_("recall"), _("precision")),
        ),
    ),
    changes=(SKIPS_REASONING,),
)
