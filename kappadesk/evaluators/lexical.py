"""Exact match, containment and token F1: the comparisons that need no model."""

from functools import partial

from kappadesk.evaluators.base import Case, Evaluator, Judgement, Model, Setup
from kappadesk.evaluators.references import plain_answer
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.tokens import contains, exact_match, token_f1

WORD_MATCHING = _(
    "Numbers, option letters, curly quotes and dashes are matched better, and <think> reasoning is no longer graded."
)
_METRICS = {"exact-match": exact_match, "contains": contains, "token-f1": token_f1}


def lexical_metrics(case: Case) -> dict[str, float]:
    """All three by name, each at its best reference. Empty where the question has no reference."""
    case = case.without_reasoning()
    return {name: _best(name, case) for name in _METRICS} if any(map(str.strip, case.references)) else {}


def _best(name: str, case: Case) -> float:
    answer = plain_answer(case)
    return float(max(_METRICS[name](answer, reference) for reference in case.references))


def _exact_match(case: Case, setup: Setup, model: Model) -> Judgement:
    if _best("exact-match", case):
        return Judgement(value=setup.scale.top_class, reason=_("The answer equals a reference."))
    return Judgement(value=setup.scale.bottom_class, reason=_("The answer equals no reference."))


def _contains(case: Case, setup: Setup, model: Model) -> Judgement:
    if any(map(partial(contains, plain_answer(case)), case.references)):
        return Judgement(value=setup.scale.top_class, reason=_("The answer contains a reference."))
    return Judgement(value=setup.scale.bottom_class, reason=_("The answer contains no reference."))


def _token_f1(case: Case, setup: Setup, model: Model) -> Judgement:
    return Judgement(score=_best("token-f1", case))


EXACT_MATCH = Evaluator(
    "exact-match",
    _("Lexical"),
    _("Whether the answer equals a reference, apart from case, punctuation and articles."),
    _exact_match,
    gives="value",
    purpose="correct",
    needs=("references",),
    changes=(WORD_MATCHING,),
)
CONTAINS = Evaluator(
    "contains",
    _("Lexical"),
    _("Whether a reference appears in the answer, as whole words."),
    _contains,
    gives="value",
    purpose="correct",
    needs=("references",),
    changes=(WORD_MATCHING,),
)
TOKEN_F1 = Evaluator(
    "token-f1",
    _("Lexical"),
    _("The overlap of words, or of Chinese characters, between the answer and a reference."),
    _token_f1,
    gives="score",
    purpose="correct",
    needs=("references",),
    changes=(WORD_MATCHING,),
)
