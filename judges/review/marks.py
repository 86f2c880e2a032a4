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
from kappadesk.rubrics.spans import far_apart
from kappadesk.stats.characters import table
from kappadesk.text.reasoning import final_stretches
from kappadesk.text.spans import Span


class Counts(NamedTuple):
    """The characters of one answer, by who marked them."""

    neither: float
    only_judge: float
    only_people: float
    both: float

    @property
    def far_apart(self) -> bool:
        return far_apart(self.both, self.only_judge + self.only_people)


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
    """The answers that the judge marked, but largely in other words than people did. Verdicts have their `detail`."""
    marked = {pk: said for pk, said in verdicts.items() if said.value == MARKED}
    return {pk for pk, counts in character_counts(criterion, marked).items() if counts.far_apart}


def character_counts(criterion: Criterion, verdicts: Mapping[int, Any], *, reviewed: bool = False) -> dict[int, Counts]:
    """By answer, for the verdicts that say whether anything is marked. They have their `detail`."""
    given = [pk for pk, said in verdicts.items() if said.status == "scored" and said.value]
    found = {}
    for some in chunks(given):
        for pk, answer in stored_marks(criterion.labels.filter(answer__in=some)).items():
            judge = answer.judged(verdicts[pk].detail.get("spans"), verdicts[pk].value == MARKED)
            found[pk] = Counts(*table(answer.consensus(answer.said, reviewed=reviewed), judge))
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
