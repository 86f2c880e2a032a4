"""Marked words in review: everyone's marks over one text, and the marks that a reviewer can settle on."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotate.labels.marking import as_value
from annotate.labels.tasks import Button
from annotate.models import Answer, Criterion, Label
from judges.versions.open_half import chunks
from kappadesk.report.marks import MarkedAnswer, marked_answers
from kappadesk.rubrics.consensus import LabelRow
from kappadesk.rubrics.scale import MARKED, UNMARKED
from kappadesk.text.reasoning import final_stretches
from kappadesk.text.spans import Span

LEAST_F1 = 0.5  # of two sets of marks on one answer, for them to agree


class Marker(NamedTuple):
    """A person, a settlement or a judge."""

    name: str
    spans: Sequence[Span]
    is_judge: bool = False


class Run(NamedTuple):
    text: str
    by_people: bool
    by_judge: bool
    ending: list[str]  # whose marks end here


class Overlay(NamedTuple):
    criterion: Criterion
    runs: list[Run]
    quotations: list[tuple[Marker, list[tuple[str, str]]]]  # each one's words and their kinds


def people_markers(ratings: Sequence[Label], settlement: Label | None, *, names: bool) -> list[Marker]:
    found = [
        Marker(label.rater.name if names else _("Person %(number)s") % {"number": number}, label.spans or [])
        for number, label in enumerate(ratings, 1)
    ]
    return [*found, Marker(_("Settled"), settlement.spans or [])] if settlement else found


def overlay(answer: Answer, criterion: Criterion, markers: Sequence[Marker]) -> Overlay:
    text, runs = answer.text, []
    marks = [(marker, span["start"], span["end"]) for marker in markers for span in marker.spans]
    edges = {edge for _marker, *ends in marks for edge in ends}
    for first, last in final_stretches(text):
        for start, end in pairwise(sorted({first, last, *(edge for edge in edges if first < edge < last)})):
            over = [(marker, min(until, last)) for marker, since, until in marks if since <= start < until]
            sides = {marker.is_judge for marker, _until in over}
            ending = list(dict.fromkeys(marker.name for marker, until in over if until == end))
            runs.append(Run(text[start:end], False in sides, True in sides, ending))
    quoted = [(each, [(text[span["start"] : span["end"]], span["value"]) for span in each.spans]) for each in markers]
    return Overlay(criterion, runs, quoted)


def marked_elsewhere(criterion: Criterion, verdicts: Mapping[int, Any]) -> set[int]:
    """The answers that people and the judge both marked, but largely in other words. Verdicts have their `detail`."""
    marked = {pk: said for pk, said in verdicts.items() if (said.status, said.value) == ("scored", MARKED)}
    found = set()
    for some in chunks(list(marked)):
        for pk, answer in stored_marks(criterion.labels.filter(answer__in=some)).items():
            people, judge = answer.consensus(answer.said), answer.weights(marked[pk].detail.get("spans"))
            if 2 * people @ judge < LEAST_F1 * (people.sum() + judge.sum()):
                found.add(pk)
    return found


def stored_marks(labels: QuerySet[Label]) -> dict[int, MarkedAnswer]:
    """By answer, from labels on one criterion."""
    given = labels.order_by("id").values_list(*LabelRow._fields, "spans")
    texts = Answer.objects.filter(pk__in=labels.values("answer")).values_list("pk", "text")
    return marked_answers(((LabelRow(*label), spans) for *label, spans in given), dict(texts))


def settling_buttons(answer: Answer, markers: Iterable[Marker]) -> list[Button]:
    """No marks, each distinct set of them, and all of them together."""
    offered: dict[str, tuple[str, Sequence[Span]]] = {}
    for marker in (each for each in markers if each.spans):
        offered.setdefault(as_value(marker.spans), (_("The marks of %(name)s") % {"name": marker.name}, marker.spans))
    if together := _together(span for _title, spans in offered.values() for span in spans):
        offered.setdefault(as_value(together), (_("All the marks together"), together))
    buttons = [Button(UNMARKED, "0", _("Nothing to mark"), "", "best")]
    for number, (value, (title, spans)) in enumerate(offered.items(), 1):
        words = " … ".join(answer.text[span["start"] : span["end"]] for span in spans)
        buttons.append(Button(value, str(number) * (number < 10), title, words[:120], "worst"))
    return buttons


def _together(spans: Iterable[Span]) -> list[Span]:
    """Marks that overlap become one, of the kind of the first."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda each: each["start"]):
        if joined and span["start"] < joined[-1]["end"]:
            joined[-1]["end"] = max(joined[-1]["end"], span["end"])
        else:
            joined.append(span.copy())
    return joined
