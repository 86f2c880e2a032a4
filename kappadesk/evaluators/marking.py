"""A judge's marks on an answer's words. It quotes them, and they are located here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kappadesk.errors import InputError, JudgingError
from kappadesk.evaluators.asking import REASON, list_of, one_of, record, text
from kappadesk.evaluators.base import Judgement, Model
from kappadesk.evaluators.quoting import ask
from kappadesk.rubrics.scale import Scale
from kappadesk.rubrics.spans import checked_spans, value_of
from kappadesk.text.language import gettext_noop as _
from kappadesk.text.spans import in_whole_text

TASK = (
    "Mark each stretch of the answer that is of one of the kinds below, and no more words than it takes. Copy it from "
    'the answer letter for letter as "text", and the few words that come just before it as "before". Never quote a '
    "passage or a reference. Give an empty list when there is nothing to mark. The kinds are:"
)


def judge(model: Model, instructions: str, material: Sequence[str], answer: str, scale: Scale) -> Judgement:
    mark = record(
        before=text("the words before it in the answer, if any"),
        text=text("a quotation from the answer"),
        value=one_of(option.value for option in scale.options),
    )
    reply = ask(model, instructions, material, record(reason=REASON, marks=list_of(mark))).data
    return judgement(scale, answer, reply["marks"], reply["reason"])


def judgement(scale: Scale, answer: str, marks: Any, reason: str) -> Judgement:
    """One mark that is not in the answer fails it all: dropping that one would flatter the judge."""
    try:
        spans = checked_spans(scale, answer, "", marks)
    except InputError as error:
        raise JudgingError(_("The judge's marks cannot be used: %(cause)s.") % {"cause": error}) from None
    return Judgement(value=value_of(spans), reason=reason, detail={"spans": spans})


def placed(judged: Judgement, whole: str) -> Judgement:
    """A judge sees the answer without its reasoning, and spans count from the start of the whole text."""
    if not (spans := judged.detail.get("spans")):
        return judged
    return replace(judged, detail=judged.detail | {"spans": in_whole_text(spans, whole)})
