"""Labels and notes of the open half (the development set). Tuning reads them only here, so never the test set's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import QuerySet

from annotate.models import Answer, Criterion, Label
from annotate.queues.votes import label_rows
from judges.models import Cause, Judge, JudgeVersion, Verdict
from kappadesk.identity import unit_digest
from kappadesk.rubrics.consensus import gather

_NOT_THE_JUDGES_FAULT = (Cause.Kind.LABEL_WRONG, Cause.Kind.REFERENCE_WRONG)
_IDS_AT_ONCE = 900

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class TrainingExample:
    """The consensus label of one open answer, or one part of it, after any review."""

    answer_id: int
    part: str
    question: str  # its digest, or its conversation's: alike turns must not stand on both sides of a fold
    value: str
    merged: str


def training_examples(criterion: Criterion) -> list[TrainingExample]:
    """In the project's random order. A tie between classes teaches nothing, so it is left out."""
    scale, labels = criterion.scale, _open_labels(criterion)
    found = gather(label_rows(labels))
    rows = labels.values_list(
        "answer_id", "answer__position", "answer__question__digest", "answer__question__conversation"
    )
    places = {pk: (position, unit_digest(digest, conversation)) for pk, position, digest, conversation in rows}
    examples = []
    for (answer_id, _criterion, part), votes in found.items():
        values = [value for value in scale.values if value in votes.by_class(scale, reviewed=True)]
        if len({scale.merge(value) for value in values}) == 1:
            examples.append(TrainingExample(answer_id, part, places[answer_id][1], values[0], scale.merge(values[0])))
    return sorted(examples, key=lambda example: (places[example.answer_id], example.part))


def questions_in_view(criterion: Criterion, *earlier: Iterable[str]) -> list[str]:
    """For `tuned_on`: every labelled open question, and not only those that were picked.

    Examples are picked for being errors. Taking only those out of the sample would flatter the corrected score.
    """
    labelled = _open_labels(criterion).values_list("answer__question__digest", flat=True)
    return sorted(set(labelled).union(*earlier))


def notes_of(judge: Judge) -> dict[int, list[str]]:
    """By answer: what reviewers wrote about this judge's verdict, and then what people wrote beside their labels."""
    notes = defaultdict(list)
    for rows in (_open_causes(judge), _open_labels(judge.criterion)):
        for answer_id, note in rows.exclude(note="").order_by("-pk").values_list("answer_id", "note"):
            notes[answer_id].append(note)
    return dict(notes)


def doubted_answers(judge: Judge) -> set[int]:
    """Those where a reviewer found the label or the reference to be wrong."""
    return set(_open_causes(judge).filter(kind__in=_NOT_THE_JUDGES_FAULT).values_list("answer_id", flat=True))


def answers_of(examples: Iterable[TrainingExample]) -> dict[int, Answer]:
    answers = Answer.objects.select_related("question").defer("question__passages")
    ids = sorted({example.answer_id for example in examples})
    return {answer.pk: answer for chunk in chunks(ids) for answer in answers.filter(pk__in=chunk)}


def verdicts_on(version: JudgeVersion, answer_ids: Iterable[int], *more: str) -> dict[int, Any]:
    """By answer, for those that it has attempted: the status, value, score and confidence, and `more` fields."""
    verdicts = Verdict.objects.filter(version=version, repeat=0, status__in=Verdict.ATTEMPTED)
    rows = verdicts.values_list("answer_id", "status", "value", "score", "confidence", *more, named=True)
    return {row.answer_id: row for chunk in chunks(sorted(set(answer_ids))) for row in rows.filter(answer_id__in=chunk)}


def chunks(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _IDS_AT_ONCE] for start in range(0, len(items), _IDS_AT_ONCE))


def _open_labels(criterion: Criterion) -> QuerySet[Label]:
    return criterion.labels.filter(answer__question__sealed=False).exclude(source=Label.Source.PRACTICE)


def _open_causes(judge: Judge) -> QuerySet[Cause]:
    return judge.causes.filter(answer__question__sealed=False)
