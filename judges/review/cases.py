"""One answer as a reviewer reads it: each part with its labels, and a verdict with its steps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from annotate.labels.marking import as_value
from annotate.labels.parts import parts_of, statements_of
from annotate.labels.tasks import Button, buttons_of
from annotate.models import Answer, ConsensusLabel, Criterion, Label
from judges.models import Judge, Verdict
from judges.review.marks import Marker, Overlay, overlay, people_markers, settling_buttons
from judges.review.settling import why_not_blind
from judges.versions.exposure import Seen
from kappadesk.rubrics.consensus import LabelRow, Votes, gather, mean_score
from kappadesk.rubrics.scale import MARKED
from kappadesk.text.spans import Span
from kappadesk.text.statements import cited_passage


@dataclass
class Part:
    """The whole answer, or a statement, citation or passage of it, on one criterion."""

    name: str
    title: str
    text: str
    passages: list[tuple[int, str | None]]  # those that it cites; None for one that the answer was not given
    votes: Votes
    ratings: list[Label]  # each person's current blind label
    settlement: Label | None
    why_not_blind: str
    share: float | None  # the blind label's score, from 0 to 1 as a judge's number is
    buttons: list[Button]  # with the keys of the labelling screen
    verdict: str = ""

    @property
    def settled_on(self) -> str:
        """The value of the button that stands for the settlement."""
        label = self.settlement
        return "" if label is None else as_value(label.spans) if label.spans else label.value

    @property
    def disputed(self) -> bool:
        return len({label.value for label in self.ratings}) > 1 and not self.settlement


@dataclass(frozen=True)
class Finding:
    """A judge's verdict, with the steps and metrics of its detail."""

    judge: Judge
    verdict: Verdict

    @property
    def steps(self) -> list[dict[str, str]]:
        steps = (step if isinstance(step, dict) else {"text": step} for step in self._detail("steps", list))
        return [{key: str(step.get(key, "")) for key in ("text", "result", "evidence")} for step in steps]

    @property
    def metrics(self) -> list[tuple[str, float]]:
        metrics = self._detail("metrics", dict)
        return [(name, value) for name, value in metrics.items() if isinstance(value, int | float)]

    def _detail(self, key: str, kind: type) -> Any:
        """The value under `key` if it has that type, or else an empty one: an imported detail can have any shape."""
        found = self.verdict.detail.get(key) if isinstance(self.verdict.detail, dict) else None
        return found if isinstance(found, kind) else kind()


def labels_of(answer: Answer) -> list[Label]:
    return list(answer.labels.select_related("rater").order_by("id"))


def consensus_by_answer(criterion: Criterion, answer_ids: Iterable[int]) -> dict[int, list[ConsensusLabel]]:
    found = defaultdict(list)
    for row in ConsensusLabel.objects.filter(answer__in=answer_ids).select_related("criterion").order_by("id"):
        if row.criterion == criterion:  # not in the query, so that it can only use the index of answers
            found[row.answer_id].append(row)
    return found


def labelled_parts(answer: Answer, criterion: Criterion, labels: Sequence[Label], *, seen: Seen) -> dict[str, Part]:
    """`labels` are `labels_of` the answer."""
    mine = [label for label in labels if label.criterion_id == criterion.pk]
    gathered = gather(LabelRow(*(getattr(label, name) for name in LabelRow._fields)) for label in mine)
    parts = {}
    for name in parts_of(answer, criterion.unit, ungraded_too=True) if mine else ():
        if (votes := gathered.get((answer.pk, criterion.pk, name))) is None:
            continue
        given = [label for label in mine if label.part == name and label.source != Label.Source.PRACTICE]
        settlements = [label for label in given if label.source == Label.Source.ADJUDICATION]
        ratings = {label.rater_id: label for label in given if label.blind and label not in settlements}
        score = mean_score(votes.consensus, criterion.scale)
        parts[name] = Part(
            name,
            *_wording(answer, criterion, name),
            votes,
            list(ratings.values()),
            settlements[-1] if settlements else None,
            why_not_blind(answer, criterion, votes, seen=seen),
            None if score is None else criterion.scale.share(score),
            buttons_of(criterion.scale),
        )
    return parts


def overlays(
    answer: Answer, criterion: Criterion, part: Part | None, findings: Iterable[Finding] = (), *, names: bool = False
) -> list[Overlay]:
    """On a criterion of marked words, the marks that are in view. They also become the part's ways to settle."""
    if criterion.unit != "span":
        return []
    markers = people_markers(part.ratings, part.settlement, names=names) if part else []
    whole = [Span(start=0, end=len(answer.text), value=criterion.scale.options[0].value)]  # if it does not say where
    markers += [
        Marker(each.judge.name, each.verdict.detail.get("spans", whole), is_judge=True)
        for each in findings
        if each.judge.criterion_id == criterion.pk and each.verdict.status == Verdict.Status.SCORED
        if "spans" in each.verdict.detail or each.verdict.value == MARKED
    ]
    if part:
        part.buttons = settling_buttons(answer, markers)
    return [overlay(answer, criterion, markers)] if markers else []


def _wording(answer: Answer, criterion: Criterion, part: str) -> tuple[str, str, list[tuple[int, str | None]]]:
    if not part:
        return "", "", []
    number, _colon, citation = part.partition(":")
    if criterion.unit == "passage":
        return _("Passage %(number)s") % {"number": number}, answer.contexts[int(number) - 1], []
    statement = statements_of(answer)[int(number) - 1]
    title = _("Statement %(number)s, citation [%(citation)s]") if citation else _("Statement %(number)s")
    cited = [int(citation)] if citation else dict.fromkeys(statement["citations"])
    passages = [(each, cited_passage(answer.contexts, each)) for each in cited]
    return title % {"number": number, "citation": citation}, statement["text"], passages
