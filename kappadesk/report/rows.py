"""What the report and the gate need, straight from native rows. It equals what the site has after one import."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from kappadesk import identity
from kappadesk.errors import InputError
from kappadesk.formats.occurrences import Occurrences
from kappadesk.formats.records import InvalidRow, Row, VerdictRecord
from kappadesk.report.dataset import NUMBERS, QUESTION_SHOWN, AnswerRow, Dataset, JudgeData, QuestionRow, Settings
from kappadesk.report.evidence import Evidence, evidence_of
from kappadesk.report.sample import Labels, SubmissionRow, SystemData, sample_of
from kappadesk.report.verdicts import Verdicts, verdicts_of
from kappadesk.rubrics.consensus import LabelRow, gather
from kappadesk.rubrics.scale import GRADE, Scale
from kappadesk.text.reasoning import final_answer


def evidence_from_rows(
    rows: Iterable[Row | InvalidRow],
    scale: Scale = GRADE,
    settings: Settings | None = None,
    *,
    random_sample: bool = False,
) -> tuple[Evidence, list[Verdicts]]:
    """Every row has its question and its answer, and speaks of one criterion, which is about whole answers."""
    if scale.unit != "answer":
        raise InputError("Labels on parts of answers need a project. Import them with `kappadesk import`.")
    table = _Table(scale, settings or Settings(), random_sample)
    for row in rows:
        if isinstance(row, InvalidRow):
            raise InputError(f"{row.where}: {row.problem}")
        placed = row.wave is not None or row.rank is not None or row.half or any(each.version for each in row.verdicts)
        if row.answer is None or not row.question or placed:
            needs = "a row needs its question and answer, and cannot give a wave, rank, half or judge version"
            raise InputError(f"{row.where}: without a project, {needs}.")
        table.add(row, row.answer)
    evidence = evidence_of(table.dataset())
    judges = [verdicts_of(evidence, JudgeData(name, said.values())) for name, said in sorted(table.verdicts.items())]
    return evidence, judges


@dataclass
class _Table:
    """A question's or an answer's id is its place in the order of first mention, from 1."""

    scale: Scale
    settings: Settings
    random_sample: bool
    questions: dict[str, tuple[int, QuestionRow, Row]] = field(default_factory=dict)  # with its rank and first row
    answers: dict[tuple[int, str], tuple[int, AnswerRow, int]] = field(default_factory=dict)  # with position and length
    given: dict[str, dict[int, list[tuple[SubmissionRow, Row]]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )
    raters: dict[str, int] = field(default_factory=dict)
    labels: list[LabelRow] = field(default_factory=list)
    wording: dict[int, str] = field(default_factory=dict)
    skipped: set[int] = field(default_factory=set)
    verdicts: dict[str, dict[int, tuple[Any, ...]]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, row: Row, text: str) -> None:
        seed, digest = self.settings.seed, identity.question_digest(row.id, row.question, row.history)
        unit, name = identity.unit_digest(digest, row.conversation), row.id or row.question[:QUESTION_SHOWN]
        new = QuestionRow(len(self.questions) + 1, digest, identity.is_sealed(seed, unit), row.conversation, name)
        rank, question, _first = self.questions.setdefault(digest, (identity.rank(seed, unit), new, row))
        own = identity.answer_digest(text, row.contexts)
        position, _draw = identity.placement(seed, digest, rank, question.conversation, own)
        found = (position, AnswerRow(len(self.answers) + 1, question.id, own), len(final_answer(text)))
        pk = self.answers.setdefault((question.id, own), found)[1].id
        if row.contexts or not text:
            self.wording[pk] = text
        sampled = row.sampled or (self.random_sample and bool(row.labels or row.skips))
        submission = SubmissionRow(
            question.id, rank, question.conversation, pk, 0, 0 if sampled else None, row.latency_ms, 1
        )
        self.given[row.system or "default"][pk].append((submission, row))
        for label in row.labels:
            rater = self.raters.setdefault(label.annotator, len(self.raters))
            value = self._value(row, label.criterion, label.value, merged=False)
            self.labels.append(LabelRow(pk, 0, "", rater, value, label.source, label.blind))
        self.skipped.update([pk] if row.skips else [])
        for verdict in row.verdicts:
            if not verdict.repeat and verdict.status != "stale":
                self.verdicts[verdict.judge].setdefault(pk, self._verdict(row, pk, verdict))

    def dataset(self) -> Dataset:
        labels: Labels = {pk: {"": said} for (pk, _criterion, _part), said in gather(self.labels).items()}
        return Dataset(
            settings=self.settings,
            scale=self.scale,
            questions=[
                each for _rank, each, _row in sorted(self.questions.values(), key=lambda q: (q[0], q[1].digest))
            ],
            answers=[each for _place, each, _size in sorted(self.answers.values(), key=lambda a: (a[0], a[1].digest))],
            sample=sample_of([self._system(name) for name in self.given], labels, self.skipped, self.wording),
            raters={pk: name for name, pk in self.raters.items()},
            lengths={answer.id: length for _place, answer, length in self.answers.values()},
            meta=[(question.id, row.meta) for _rank, question, row in self.questions.values()],
        )

    def _system(self, name: str) -> SystemData:
        given = self.given[name]
        with closing(Occurrences()) as occurrences:
            occurrences.add((pk, 0, row, len(rows) > 1) for pk, rows in given.items() for _submission, row in rows)
            counts = {count.key[0]: count for count in occurrences.counts()}
        submissions = [
            max((submission for submission, _row in rows), key=lambda each: each.sampled_in is not None)._replace(
                times=counts[pk].merged + 1 if pk in counts else 1
            )
            for pk, rows in given.items()
        ]
        model = next((row.model for rows in given.values() for _submission, row in rows if row.model), "")
        return SystemData(name, model, any(count.requests for count in counts.values()), submissions)

    def _verdict(self, row: Row, pk: int, verdict: VerdictRecord) -> tuple[Any, ...]:
        value = verdict.value and self._value(row, verdict.criterion, verdict.value, merged=True)
        said = verdict.usage | {"score": verdict.score, "confidence": verdict.confidence}
        return pk, verdict.status, value, said.get("reported_model", ""), *map(said.get, NUMBERS)

    def _value(self, row: Row, criterion: str, text: str, *, merged: bool) -> str:
        scale = self.scale
        if criterion.casefold() not in ("", scale.name.casefold()) or not (value := scale.find(text, merged=merged)):
            raise InputError(
                f"{row.where}: “{text}” is not a value of {scale.name}. Its values are: {', '.join(scale.values)}."
            )
        return value
