"""What evaluators that compare an answer with its references have in common."""

from collections.abc import Callable
from dataclasses import replace

from kappadesk.errors import NotApplicableError
from kappadesk.evaluators.base import Case, Judgement, Setting
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.statements import find_citations, strip_citations

CHINESE_TOKENS = Setting(
    "chinese_tokens", "words", _("Chinese tokens"), _("What Chinese text is cut into."), (_("words"), _("characters"))
)


def plain_answer(case: Case) -> str:
    """The answer without its citation markers, unless the brackets may be part of what it says."""
    if not case.contexts or any(map(find_citations, case.references)):
        return case.answer
    return strip_citations(case.answer) or case.answer


def best_reference(case: Case, compare: Callable[[str], Judgement]) -> Judgement:
    """The highest score. A failure on one reference fails the verdict, since that one may have been the best."""
    scored: dict[str, Judgement] = {}
    lacking = NotApplicableError(_("The question has no reference answer."))
    for reference in case.references:
        try:
            scored[reference] = compare(reference)
        except NotApplicableError as error:
            lacking = error
            continue
        if scored[reference].score == 1:
            break
    if not scored:
        raise lacking
    reference, best = max(scored.items(), key=lambda pair: pair[1].score or 0)
    return replace(best, detail=best.detail | {"reference": reference}) if len(case.references) > 1 else best


def f1_judgement(precision: float, recall: float) -> Judgement:
    f1 = 2 * precision * recall / (precision + recall) if precision and recall else 0.0
    return Judgement(score=f1, detail={"metrics": {"precision": precision, "recall": recall}})
