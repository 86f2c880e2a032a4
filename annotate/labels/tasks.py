"""One answer as the blind screen shows it. What is not in a `Task` cannot reach an annotator."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q
from django.utils.safestring import SafeString

from annotate.labels.marking import Marking, marking_of
from annotate.labels.parts import parts_of, statements_of
from annotate.labels.tag_votes import vocabulary_of
from annotate.models import Answer, Criterion, Label, Queue, Skip, Slot
from annotate.queues.annotator import AnnotatorContext, question_of
from annotate.queues.practice import is_practice
from annotate.queues.reservations import token_for
from annotate.web.answer_html import answer_html
from annotate.web.highlight import mark_html, mark_text, terms_of
from kappadesk.formats.contexts import ContextSource, with_sources
from kappadesk.rubrics.consensus import ON_SCREEN
from kappadesk.rubrics.presets import translated
from kappadesk.rubrics.scale import CITATION_SCALES, CITATIONS, Scale
from kappadesk.text.reasoning import split_reasoning

MOST_CHOICES = 1000  # on one screen. Each takes three of the fields that a request may have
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
    tags: str = "[]"  # as JSON
    version: int = 0  # the id of the person's last label on it
    skipped: str | None = None  # the reason, where the person has skipped it
    too_many: int = 0  # its number of choices, where they are more than a screen takes. It then offers none

    @property
    def asks_citations(self) -> bool:
        return any(row.criterion in CITATION_SCALES for row in self.legend)

    most_choices = MOST_CHOICES

    @property
    def has_parts(self) -> bool:
        return bool(self.statements) or any(passage.rows for passage in self.passages)

    @property
    def has_long_references(self) -> bool:
        return sum(map(len, self.references)) > _FOLDED_FROM


def task_for(annotator: AnnotatorContext, slot: Slot) -> Task:
    asked = annotator.asked_in(slot.queue)
    if len(asked) > 1:  # some may have been added since the person labelled the others
        given = set(Label.objects.filter(answer=slot.answer).values_list("rater", "criterion"))
        asked = [criterion for criterion in asked if (annotator.rater.pk, criterion.pk) not in given] or asked
    task = _task(slot.answer, asked, {})
    task.is_practice, task.token = slot.queue.kind == Queue.Kind.PRACTICE, token_for(slot)
    return task


def earlier_task(annotator: AnnotatorContext, besides: Mapping[str, list[int]], criterion: str = "") -> Task | None:
    """The answer that the person labelled or skipped last. `criterion` keeps to its pass.

    `besides` has the ids of answers to leave out, by a criterion of the pass that showed them, or by "" for any pass.
    """
    asked = annotator.in_passes_of([criterion] if criterion else annotator.criteria)
    shown = Q(pk__in=[])
    for name, answer_ids in besides.items():
        together = annotator.in_passes_of([name]) or asked
        shown |= Q(answer_id__in=answer_ids) & (Q(criterion__in=together) | Q(criterion=None))
    mine = Label.objects.filter(rater=annotator.rater, source__in=ON_SCREEN, criterion__in=asked)
    last = mine.exclude(shown).order_by("-id").first()
    skip = annotator.rater.skips.filter(Skip.on(asked)).exclude(shown).order_by("-id").first()
    if skip and (last is None or last.time < skip.time):
        return _skipped_task(annotator, skip, skip.criterion or asked[0])
    if last is None:
        return None
    own = {(label.criterion_id, label.part): label for label in mine.filter(answer=last.answer).order_by("id")}
    labelled = {criterion_id for criterion_id, _part in own}
    together = annotator.in_passes_of([last.criterion.name])
    task = _task(last.answer, [each for each in together if each.pk in labelled], own)
    task.note, task.version = last.note, last.pk
    if last.tags:
        task.tags = json.dumps(sorted(vocabulary_of(annotator.project).meant(last.tags)))
    return task


def _skipped_task(annotator: AnnotatorContext, skip: Skip, criterion: Criterion) -> Task:
    skipped = set(skip.answer.skips.filter(rater=annotator.rater).values_list("criterion", flat=True))
    asked = [each for each in annotator.in_passes_of([criterion.name]) if skipped & {each.pk, None}]
    task = _task(skip.answer, asked, {})
    task.skipped, _, task.note = skip.reason.partition("\n")
    task.is_practice = is_practice(skip.answer, asked)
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
    choices = sum(map(len, rows.values()))
    if choices > MOST_CHOICES:
        rows = {}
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
        too_many=choices if choices > MOST_CHOICES else 0,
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
