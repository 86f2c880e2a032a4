"""The labels and skips of one chunk. A repeat counts once, and a conflicting label supersedes."""

from collections import defaultdict
from datetime import datetime
from functools import partial
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotate.data.content import ChunkAnswer, Content
from annotate.data.session import Session, check_names
from annotate.data.summary import RowError
from annotate.data.writing import among, as_json, as_time, insert
from annotate.labels.parts import parts_of
from annotate.models import Answer, Criterion, Label, Provenance, Skip
from annotate.queues.exclusion import FOR_THEIR_AGE, Why
from kappadesk.formats.merging import KnownLabel, LabelStep, check_spans, merge_labels, replacement_key
from kappadesk.formats.records import LabelRecord, Row
from kappadesk.rubrics.scale import NO_PARTS
from kappadesk.text.statements import split_statements

COLUMNS = "criterion_id part rater_id value note seconds source blind rubric_version time guidelines_version excluded"
COLUMNS += " spans tags checked_for"
_TAGGED_LATER = gettext_noop(
    "this adds tags to a label from before. They count in no rate unless that label was checked for them. "
    "If these files replace an earlier import, undo that one"
)


class Labels:
    def __init__(self, session: Session, content: Content, rows: list[Row]) -> None:
        self.session, self.content = session, content
        self._chains: dict[tuple[Any, ...], list[KnownLabel]] = defaultdict(list)
        self._skipped: dict[tuple[ChunkAnswer, int | None, int | None], int] = {}
        self._labels: list[tuple[ChunkAnswer, tuple[Any, ...]]] = []
        self._skips: list[tuple[ChunkAnswer, tuple[Any, ...]]] = []
        stored, batch_id = content.answers, session.batch.pk
        if stored and any(row.labels for row in rows):
            labels = Label.including_hidden.filter(answer_id__in=among(stored)).order_by("id")
            fields = ("pk", "batch", "answer", "criterion", "part", "rater", "source", "blind", "value", "note", "time")
            found = labels.values_list("batch__created", "rater__name", "excluded", "spans", "tags", *fields)
            for imported, name, why, spans, tags, *label in found:
                pk, batch, answer, on, part, rater, source, blind, value, note, time = label
                dated = imported is None or time < imported
                known = KnownLabel(rater, value, note, blind, time, 0 if batch == batch_id else pk, dated, name)
                known.asked_again, known.spans = why in FOR_THEIR_AGE, spans
                known.tags = sorted(session.tags.vocabulary.meant(tags)) if tags else ()
                self._chains[stored[answer], *replacement_key(on, part, rater, source, blind)].append(known)
        if stored and any(row.skips for row in rows):
            skips = Skip.including_hidden.filter(answer_id__in=among(stored))
            for pk, batch, answer, rater, on in skips.values_list("pk", "batch", "answer", "rater", "criterion"):
                self._skipped[stored[answer], rater, on] = 0 if batch == batch_id else pk

    def check(self, row: Row, answer: ChunkAnswer) -> None:
        """Also leaves the row's values as the rubric spells them, and its statements as its labels count them."""
        check_names(*(skip.annotator for skip in row.skips))
        for name in filter(None, (skip.criterion for skip in row.skips)):
            self.session.criterion(name)
        for latest in row.labels:
            for label in (*latest.history, latest):
                check_names(label.annotator)
                criterion = self.session.criterion(label.criterion)
                check_spans(criterion.scale, label, row, answer.text, self.session.warn)
                if criterion.scale.whole and not label.part:
                    label.value = self.session.value(criterion, label.value)
                else:
                    self._check_part(label, criterion, self._split(row, answer, criterion))

    def _check_part(self, label: LabelRecord, criterion: Criterion, answer: Answer) -> None:
        parts = parts_of(answer, criterion.scale.unit)
        if not parts and not label.part and label.value.casefold() == NO_PARTS:
            label.value = NO_PARTS
        elif label.part in parts or label.part in parts_of(answer, criterion.scale.unit, ungraded_too=True):
            label.value = self.session.value(criterion, label.value)
        elif parts == [""]:
            raise RowError(_("%(criterion)s is about the whole answer, not a part") % {"criterion": criterion.name})
        else:
            message = _("the answer has no part “%(part)s” on %(criterion)s. Its parts are: %(parts)s")
            listed = ", ".join(parts[:40]) or _("none, so its label is “%(value)s”") % {"value": NO_PARTS}
            raise RowError(message % {"part": label.part[:40], "criterion": criterion.name, "parts": listed})

    def _split(self, row: Row, answer: ChunkAnswer, criterion: Criterion) -> Answer:
        """The answer's parts, as the row's labels count them."""
        self.content.read_parts(answer)
        if criterion.scale.unit in ("statement", "citation"):
            if row.statements is None:
                row.statements = split_statements(answer.text) if answer.statements is None else answer.statements
            elif answer.statements is not None and _wording(answer.statements) != _wording(row.statements):
                raise RowError(_("the answer is already split into other statements, so these labels would not fit"))
        return Answer(contexts=answer.contexts, statements=row.statements or [])

    def add(self, row: Row, answer: ChunkAnswer) -> bool:
        """Whether any of the row's labels or skips is new."""
        before, summary = len(self._labels) + len(self._skips), self.session.summary
        for label in row.labels:
            self._add_label(row.where, answer, label)
        for skip in row.skips:
            rater_id = self.session.rater_id(skip.annotator) if skip.annotator else None
            on = self.session.criterion(skip.criterion).pk if skip.criterion else None
            if (answer, rater_id, on) not in self._skipped:
                self._skipped[answer, rater_id, on] = 0
                self._skips.append((answer, (rater_id, on, skip.reason, as_time(skip.time or timezone.now()))))
                summary.added["skips"] += 1
            elif earlier_id := self._skipped[answer, rater_id, on]:
                self.session.count_present("skips", earlier_id)
                given = {"reason": skip.reason, "time": (skip.time or timezone.now()).isoformat()}
                self.session.provenance.note(Provenance.Kind.GIVEN, Skip, earlier_id, given)
        return len(self._labels) + len(self._skips) > before

    def _add_label(self, where: str, answer: ChunkAnswer, latest: LabelRecord) -> None:
        session, steps = self.session, []
        for label in (*latest.history, latest):
            criterion, rater_id = session.criterion(label.criterion), session.rater_id(label.annotator)
            if label.tags or label.checked_for:
                session.tags.read(label, partial(session.warn, where))
            key = replacement_key(criterion.pk, label.part, rater_id, label.source, label.blind)
            steps.append((label, rater_id, self._chains[answer, *key]))
        if answer.earlier and any(chain and chain[0].earlier_id for _label, _rater, chain in steps):
            self._record(answer, steps)
        new, present = merge_labels(steps, session.batch.created, partial(session.warn, where))
        self._count_present(present)
        for label, given, before in new:
            self._count_replaced(before, given)
            if label.tags and before and before[0].earlier_id and not before[-1].tags:
                session.warn(where, _(_TAGGED_LATER))
            self._labels.append((answer, self._values(label, given.rater_id, as_time(given.time or timezone.now()))))
            session.summary.added["labels"] += 1

    def _values(self, label: LabelRecord, rater_id: int, time: datetime | str | None) -> tuple[Any, ...]:
        """Those of COLUMNS."""
        criterion = self.session.criterion(label.criterion)
        said = (label.value, label.note, label.seconds, label.source, label.blind)
        guidelines = label.guidelines_version if label.guidelines_version in self.session.guidelines_versions else None
        marks = (guidelines, Why.FILE.value if label.excluded else "")  # until a rule of the project covers it
        version = label.rubric_version or criterion.version
        lists = [None if each is None else as_json(each) for each in _lists(label).values()]
        return criterion.pk, label.part, rater_id, *said, version, time, *marks, *lists

    def _record(self, answer: ChunkAnswer, steps: list[LabelStep]) -> None:
        """Whether these labels are stored depends on earlier ones, whose import may be undone."""
        entry = []
        for label, rater_id, _chain in steps:
            values = self._values(label, rater_id, label.time.isoformat() if label.time else None)
            entry.append((dict(zip(COLUMNS.split(), values, strict=True)) | _lists(label), label.rubric_version))
        self.session.provenance.note(Provenance.Kind.LABELS, Answer, answer.id, entry)

    def _count_replaced(self, chain: list[KnownLabel], given: KnownLabel) -> None:
        """Compares the label from before this import with the files' last word, however many come between."""
        if stored := next((known for known in reversed(chain) if known.earlier_id), None):
            summary, last = self.session.summary, chain[-1]
            change = (given.said != stored.said) - (last.said != stored.said)
            summary.count_replaced_label(stored.annotator, change)
            if stored.note:
                summary.overwritten["notes"] += (given.note != stored.note) - (last.note != stored.note)

    def _count_present(self, labels: list[KnownLabel]) -> None:
        for known in labels:
            if known.earlier_id:
                self.session.count_present("labels", known.earlier_id)

    def write(self) -> None:
        batch_id = self.session.batch.pk
        labels = [(batch_id, answer.id, *values) for answer, values in self._labels]
        insert(Label, f"batch_id answer_id {COLUMNS}", labels)
        skips = [(batch_id, answer.id, *values) for answer, values in self._skips]
        insert(Skip, "batch_id answer_id rater_id criterion_id reason time", skips)


def _lists(label: LabelRecord) -> dict[str, Any]:
    """The last of COLUMNS, which hold JSON."""
    return {"spans": label.spans, "tags": label.tags or None, "checked_for": label.checked_for}


def _wording(statements: list[dict[str, Any]]) -> list[tuple[str, list[int]]]:
    return [(statement["text"].strip(), statement["citations"]) for statement in statements]
