"""Labels and verdicts on a criterion of unit `span`: a value that says whether anything is marked, and the spans."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any

from kappadesk.errors import InputError
from kappadesk.rubrics.scale import MARKED, UNMARKED, Scale
from kappadesk.text.language import gettext as _
from kappadesk.text.spans import Span, covered, locate, markable
from kappadesk.text.storable import storable

MOST_SPANS = 1000
LEAST_F1 = 0.5  # of two sets of marks on one answer, for them to agree


class NotInAnswerError(InputError):
    """A mark quotes words that the answer does not have."""


def value_of(spans: Any) -> str:
    return MARKED if spans else UNMARKED


def far_apart(both: float, only_one: float) -> bool:
    """Whether two sets of marks are largely on other words, from the characters that both and only one of them has."""
    return 2 * both < LEAST_F1 * (2 * both + only_one)


def marked_apart(text: str, each_ones: Iterable[Sequence[Span] | None]) -> bool:
    """Whether any two people's marks on an answer are far apart."""
    compared = set(markable(text))
    places = [covered(spans or ()) & compared for spans in each_ones]
    return any(far_apart(len(one & other), len(one ^ other)) for one, other in combinations(places, 2))


def checked_spans(scale: Scale, text: str, value: str, given: Any, *, whole: bool = False) -> list[Span] | None:
    """The spans that come with a value, in the order of the text. None on a criterion of another unit.

    Each has a `start` and an `end`, or quotes its `text`. `whole` lets “marked” stand without spans, as a judge may.
    """
    if scale.unit != "span":
        if given is not None:
            raise InputError(_("“%(name)s” is not a criterion of marked words, so it takes no spans") % vars(scale))
        return None
    if given is None:
        if value == MARKED and not whole:
            raise InputError(_("a label that says “marked” needs its spans"))
        return [] if value == UNMARKED else None
    if not isinstance(given, list | tuple) or len(given) > MOST_SPANS:
        raise InputError(_("the spans must be a list of at most %(most)s") % {"most": MOST_SPANS})
    if value not in ("", value_of(given)):
        raise InputError(_("the value “%(value)s” goes against its spans") % {"value": value})
    spans: list[Span] = []
    for entry in given:
        spans.append(_span(scale, text, entry if isinstance(entry, Mapping) else {"text": entry}, spans))
    return sorted(spans, key=lambda span: (span["start"], span["end"], span["value"]))


def _span(scale: Scale, text: str, entry: Mapping[str, Any], earlier: list[Span]) -> Span:
    start, end, quotation = entry.get("start"), entry.get("end"), entry.get("text")
    figures = {"start": _short(start), "end": _short(end), "length": len(text), "text": _short(quotation)}
    if start is None and end is None and isinstance(quotation, str):
        if (place := locate(text, quotation, str(entry.get("before") or ""), earlier)) is None:
            raise NotInAnswerError(_("the quotation “%(text)s” is not in the answer") % figures)
        start, end = place
    elif not (_is_whole(start) and _is_whole(end) and 0 <= start < end <= len(text)):  # type: ignore[operator]
        message = _("the span from %(start)s to %(end)s does not lie in the answer, which has %(length)s code points")
        raise InputError(message % figures)
    elif isinstance(quotation, str) and text[int(start) : int(end)].strip() != quotation.strip():  # type: ignore[arg-type]
        message = _("the span from %(start)s to %(end)s is not “%(text)s”. Places count code points, from 0")
        raise InputError(message % figures)
    return Span(start=int(start), end=int(end), value=_kind(scale, entry.get("value")))  # type: ignore[arg-type]


def _kind(scale: Scale, named: Any) -> str:
    """Without a name, the criterion's first."""
    kinds = {option.value.casefold(): option.value for option in scale.options}
    if named is None or named == "":
        return scale.options[0].value
    if (kind := kinds.get(str(named).strip().casefold())) is None:
        message = _("“%(value)s” is not a kind of mark of %(criterion)s. Its kinds are: %(kinds)s")
        raise InputError(
            message % {"value": _short(named), "criterion": scale.name, "kinds": ", ".join(kinds.values())}
        )
    return kind


def _is_whole(number: Any) -> bool:
    return type(number) is int or (isinstance(number, float) and number.is_integer())


def _short(value: Any) -> str:
    return storable(str(value)[:80])
