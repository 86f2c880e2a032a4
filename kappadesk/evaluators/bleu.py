"""Sentence BLEU, from sacrebleu, on English or Chinese tokens."""

from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setting, Setup
from kappadesk.evaluators.references import CHINESE_TOKENS, best_reference, plain_answer
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.tokens import has_chinese, space_chinese


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    return best_reference(case, lambda reference: _bleu(plain_answer(case), reference, setup))


def _bleu(answer: str, reference: str, setup: Setup) -> Judgement:
    from sacrebleu.metrics import BLEU

    by_character = setup.settings["chinese_tokens"] == "characters" and has_chinese(answer + reference)
    if not by_character:
        answer, reference = space_chinese(answer), space_chinese(reference)
    bleu = BLEU(
        tokenize="zh" if by_character else "13a",
        smooth_method="exp" if setup.settings["smoothing"] else "none",
        effective_order=True,  # or an answer of under four tokens would score 0 against itself
    ).sentence_score(answer, [reference])
    score = bleu.score / 100
    if bleu.bp and not setup.settings["brevity_penalty"]:
        score /= bleu.bp
    orders = enumerate(zip(bleu.counts, bleu.totals, strict=True), 1)
    metrics = {f"bleu-{order}": count / total for order, (count, total) in orders if total}
    return Judgement(score=round(score, 12), detail={"metrics": metrics | {"brevity-penalty": bleu.bp}})


BLEU_JUDGE = Evaluator(
    "bleu",
    "CRUD-RAG",
    _("The share of the answer's runs of one to four words that a reference has too."),
    _evaluate,
    gives="score",
    purpose="correct",
    needs=("references",),
    settings=(
        CHINESE_TOKENS,
        Setting(
            "smoothing", False, _("Smoothing"), _("Give more than 0 to an answer that shares no run of four words.")
        ),
        Setting(
            "brevity_penalty",
            True,
            _("Brevity penalty"),
            _("Lower the score of an answer that is shorter than the reference."),
        ),
    ),
    changes=(SKIPS_REASONING,),
)
