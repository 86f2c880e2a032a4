"""The kinds of drafted question that an evaluator's usual rules would misjudge."""

import re

from kappadesk.evaluators.base import Case, Evaluator, Judgement
from kappadesk.evaluators.references import plain_answer
from kappadesk.rubrics.scale import Scale
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.refusals import is_refusal

NO_ANSWER = {"en": "The documents do not say.", "zh": "文档中没有提到。"}  # an unanswerable question's reference
_WORD_FOR_WORD = ("exact-match", "contains")
_FREELY_WORDED = ("continue", "summary", "false-premise")
_SOURCES_SILENT = re.compile(
    r"(i (do not|don['’]t) know[.,;:] )?the (provided |given )?(documents?|passages?|sources?|context) "
    r"(do|does)( not|n['’]t) (say|(mention|state|specify|answer) (it|this|that))\.?"
    r"|(我?不知道[，。])?(提供的)?(文档|资料|段落)[中里]?(没有|并未|未)(提到|提及|说明)(这一点)?。?",
    re.IGNORECASE,
)


def judgement_by_kind(evaluator: Evaluator, case: Case, scale: Scale) -> Judgement | None:
    """None leaves the case to the evaluator."""
    kind = case.drafted.get("kind")
    if kind in _FREELY_WORDED and evaluator.name in _WORD_FOR_WORD:
        return Judgement("not_applicable", reason=_("A right answer to this kind of question can have any wording."))
    # A reviewer who finds an answer after all corrects the reference.
    if kind != "unanswerable" or not set(case.references) & set(NO_ANSWER.values()):
        return None
    if evaluator.purpose in ("retrieval", "relevant"):
        return Judgement("not_applicable", reason=_("The documents do not answer this question."))
    answer = plain_answer(case).strip()
    if evaluator.purpose != "correct" or not (is_refusal(answer) or _SOURCES_SILENT.fullmatch(answer)):
        return None
    reason = _("The answer declines, and the documents do not answer this question.")
    if evaluator.gives == "value":
        return Judgement(value=scale.top_class, reason=reason)
    return Judgement(score=1.0, reason=reason)
