"""One answer as the blind screen shows it. What is not in a `Task` cannot reach an annotator."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.safestring import SafeString

from annotate.labels.marking import Marking, marking_of
from annotate.labels.parts import parts_of, statements_of
from annotate.models import Answer, Criterion, Label, Queue, Slot
from annotate.queues.annotator import AnnotatorContext, question_of
from annotate.queues.reservations import token_for
from annotate.web.answer_html import answer_html
from annotate.web.highlight import mark_html, mark_text, terms_of
from kappadesk.formats.contexts import ContextSource, with_sources
from kappadesk.rubrics.consensus import ON_SCREEN
from kappadesk.rubrics.presets import translated
from kappadesk.rubrics.scale import CITATIONS, Scale
from kappadesk.text.reasoning import split_reasoning

_FOLDED_FROM = 320  # characters
_BLANK_LINES = re.compile(r"\n(?:[ \t\r]*\n){2,}")

Contexts = Mapping[int, tuple[str, ContextSource]]  # by the number that cites each


class Button(NamedTuple):
    value: str
    key: str
    title: str
    meaning: str
    tone: str


class Row(NamedTuple):
    """One choice to make."""

    criterion: str
    part: str
    question: str
    buttons: list[Button]
    chosen: str
    ruled_out: str  # a value that cannot be true of this part
    marking: Marking | None = None  # then the buttons are the kinds of mark


class Passage(NamedTuple):
    number: int
    html: SafeString | None  # None: the answer cites a passage that it was not given
    is_long: bool
    rows: list[Row]
    source: ContextSource


class Statement(NamedTuple):
    number: int
    text: str
    cited: list[Passage]
    rows: list[Row]


@dataclass
class Task:
    answer_id: int
    question: str
    asked_at: str
    history: list[dict[str, str]]
    references: list[str]
    answer: str
    answer_html: SafeString
    reasoning: str
    legend: list[Row]  # one for each criterion
    rows: list[Row]  # about the whole answer
    statements: list[Statement]
    passages: list[Passage]
    is_practice: bool = False
    token: str = ""  # of the reservation; empty for an answer that the person has labelled
    note: str = ""

    @property
    def has_parts(self) -> bool:
        return bool(self.statements) or any(passage.rows for passage in self.passages)

    @property
    def has_long_references(self) -> bool:
        return sum(map(len, self.references)) > _FOLDED_FROM


def task_for(annotator: AnnotatorContext, slot: Slot) -> Task:
    task = _task(slot.answer, annotator.asked_in(slot.queue), {})
    task.is_practice, task.token = slot.queue.kind == Queue.Kind.PRACTICE, token_for(slot)
    return task


def earlier_task(annotator: AnnotatorContext, besides: Collection[int] = ()) -> Task | None:
    """The answer that the person labelled last, apart from these, with their own labels on it."""
    mine = Label.objects.filter(rater=annotator.rater, source__in=ON_SCREEN, criterion__in=annotator.criteria.values())
    last = mine.exclude(answer_id__in=besides).order_by("-id").first()
    if last is None:
        return None
    own = {(label.criterion_id, label.part): label for label in mine.filter(answer=last.answer).order_by("id")}
    labelled = {criterion_id for criterion_id, _part in own}
    passes = (annotator.asked_in(queue) for queue in annotator.all_queues if queue.kind == Queue.Kind.RANDOM)
    together = next((criteria for criteria in passes if last.criterion in criteria), [last.criterion])
    task = _task(last.answer, [criterion for criterion in together if criterion.pk in labelled], own)
    task.note = last.note
    return task


def buttons_of(scale: Scale) -> list[Button]:
    """Keys count from 1, unless the values are digits themselves: on a scale from 0, the key 1 must not mean 0."""
    are_digits = all(len(value) == 1 and value in "0123456789" for value in scale.values)
    keys = scale.values if are_digits else [*"1234567890", *[""] * len(scale.values)]
    return [
        Button(option.value, key, translated(option.value), translated(option.description), scale.tone(option.value))
        for option, key in zip(scale.choices, keys, strict=False)
    ]


def _kinds_of(scale: Scale) -> list[Button]:
    return [
        Button(kind.value, str(place + 1), translated(kind.value), translated(kind.description), f"kind-{place % 4}")
        for place, kind in enumerate(scale.options)
    ]


def _task(answer: Answer, criteria: Sequence[Criterion], own: Mapping[tuple[int, str], Label]) -> Task:
    question = question_of(answer)
    legend = list(map(_blank_row, criteria))
    rows: dict[tuple[str, str], list[Row]] = {}
    for criterion, blank in zip(criteria, legend, strict=True):
        for part in parts_of(answer, criterion.unit):
            label = own.get((criterion.pk, part))
            row = blank._replace(part=part, chosen=label.value if label else "")
            if criterion.unit == "span":
                row = row._replace(marking=marking_of(answer, label.spans if label else None))
            rows.setdefault((criterion.unit if part else "answer", part), []).append(row)
    terms = terms_of(question.references)
    reasoning, final = split_reasoning(answer.text)
    contexts = dict(enumerate(with_sources(answer.contexts, answer.sources), 1))
    is_split = any(unit in ("statement", "citation") for unit, _part in rows)
    return Task(
        answer_id=answer.pk,
        question=question.text,
        asked_at=str(question.meta.get("query_time") or ""),  # the rest of `meta` may name a system or a grade
        history=question.history,
        references=question.references,
        answer=final,
        answer_html=mark_html(answer_html(final), terms),
        reasoning=reasoning,
        legend=legend,
        rows=rows.get(("answer", ""), []),
        statements=_statements(answer, contexts, rows) if is_split else [],
        passages=[
            _passage(number, contexts, frozenset(), rows.get(("passage", str(number)), [])) for number in contexts
        ],
    )


def _blank_row(criterion: Criterion) -> Row:
    buttons = _kinds_of(criterion.scale) if criterion.unit == "span" else buttons_of(criterion.scale)
    return Row(criterion.name, "", translated(criterion.question or criterion.name), buttons, "", "")


def _passage(number: int, contexts: Contexts, terms: frozenset[str], rows: list[Row]) -> Passage:
    if number not in contexts:
        return Passage(number, None, False, rows, {})
    text, source = contexts[number]
    text = _BLANK_LINES.sub("\n\n", text.strip())
    return Passage(number, mark_text(text, terms), len(text) > _FOLDED_FROM or text.count("\n") > 4, rows, source)


def _statements(answer: Answer, contexts: Contexts, rows: Mapping[tuple[str, str], list[Row]]) -> list[Statement]:
    statements = []
    for number, statement in enumerate(statements_of(answer), 1):
        terms = terms_of([statement["text"]])
        cited = [
            _passage(cite, contexts, terms, rows.get(("citation", f"{number}:{cite}"), []))
            for cite in dict.fromkeys(statement["citations"])
        ]
        about_it = [
            row._replace(ruled_out="supported") if row.criterion == CITATIONS.name and not cited else row
            for row in rows.get(("statement", str(number)), [])
        ]
        if about_it or any(passage.rows for passage in cited):
            statements.append(Statement(number, statement["text"], cited, about_it))
    return statements
