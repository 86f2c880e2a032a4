"""Marked words on the labelling screen, and as a page or the API sends them: JSON in place of a label's value."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotate.labels.criteria import checked_value
from annotate.models import Answer, Criterion
from kappadesk.errors import InputError
from kappadesk.rubrics.spans import checked_spans, value_of
from kappadesk.text.reasoning import final_stretches
from kappadesk.text.spans import Span


class Marking(NamedTuple):
    """Both as JSON, which keeps the line ends that HTML would change."""

    stretches: str  # [start, text] for each piece of the final answer
    spans: str


def marking_of(answer: Answer, spans: Sequence[Span] | None) -> Marking:
    stretches = [[start, answer.text[start:end]] for start, end in final_stretches(answer.text)]
    return Marking(as_value(stretches), as_value(spans or []))


def as_value(spans: Any) -> str:
    """One spelling for equal spans: PostgreSQL does not keep the order of keys."""
    return json.dumps(spans, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def sent_value(given: Mapping[str, Any]) -> str:
    """From a request to the API, which has a `value` or `spans`."""
    if "spans" in given:
        return as_value(given["spans"])
    if "value" not in given:
        raise InputError(_("A label needs a value, or spans."))
    return given["value"]


def read_value(criterion: Criterion, answer: Answer, sent: str) -> tuple[str, list[Span] | None]:
    """A label's value, and its spans on a criterion of marked words."""
    if criterion.unit != "span" and (not sent.startswith("[") or criterion.scale.find(sent)):
        return checked_value(criterion, sent), None
    try:
        value, given = ("", json.loads(sent)) if sent.startswith("[") else (checked_value(criterion, sent), None)
        spans = checked_spans(criterion.scale, answer.text, value, given)
    except (InputError, ValueError, RecursionError) as error:
        raise InputError(_("The marks cannot be stored: %(problem)s.") % {"problem": str(error).rstrip(".")}) from None
    return value_of(spans), spans
