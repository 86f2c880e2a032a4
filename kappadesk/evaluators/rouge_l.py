"""ROUGE-L: the F1 of the longest common subsequence, on English or Chinese tokens."""

from collections import defaultdict
from collections.abc import Sequence

from kappadesk.evaluators.base import SKIPS_REASONING, Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.references import CHINESE_TOKENS, best_reference, f1_judgement, plain_answer
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.tokens import words


def _evaluate(case: Case, setup: Setup, model: Model) -> Judgement:
    def tokens(text: str) -> list[str]:  # a text of symbols alone keeps them
        return words(text, characters=setup.settings["chinese_tokens"] == "characters") or text.split()

    answer = tokens(plain_answer(case))
    if not answer:
        return Judgement(score=0.0, reason=_("The answer is empty."))

    def compare(reference: str) -> Judgement:
        expected = tokens(reference)
        common = _longest_common(answer, expected)
        return f1_judgement(common / len(answer), common / len(expected))

    return best_reference(case, compare)


def _longest_common(first: Sequence[str], second: Sequence[str]) -> int:
    """The usual table, with a whole row held in the bits of one integer: a 0 marks where the length grows."""
    first, second = sorted((first, second), key=len)  # the bits are the shorter text's
    places: dict[str, int] = defaultdict(int)
    for place, token in enumerate(first):
        places[token] |= 1 << place
    row = ones = (1 << len(first)) - 1
    for found in filter(None, map(places.get, second)):
        matches = row & found
        row = ((row + matches) | (row - matches)) & ones
    return len(first) - row.bit_count()


ROUGE_L = Evaluator(
    "rouge-l",
    "CRUD-RAG",
    _("The F1 of the longest sequence of words that the answer and a reference share in order."),
    _evaluate,
    gives="score",
    purpose="correct",
    needs=("references",),
    settings=(CHINESE_TOKENS,),
    changes=(SKIPS_REASONING,),
)
