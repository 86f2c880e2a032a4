"""Native rows gathered into questions, answers, labels and verdicts, by the rules of an import."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime
from functools import cached_property, partial
from itertools import chain
from typing import Any

from kappadesk import identity
from kappadesk.errors import NotFoundError, RowError
from kappadesk.formats import cells, merging
from kappadesk.formats.notices import Warn
from kappadesk.formats.records import LabelRecord, Row, VerdictRecord
from kappadesk.report.dataset import AnswerRow, Settings
from kappadesk.report.periods import check_period
from kappadesk.report.row_judges import RowJudge
from kappadesk.report.row_tags import RowTags, Said
from kappadesk.rubrics.files import parse_rubric
from kappadesk.rubrics.scale import GRADE, Scale


@dataclass
class _Question:
    id: int
    rank: int
    sealed: bool
    row: Row  # its first, with what later ones added
    unnamed_answer: str | None = None  # the digest of its first answer on a row that names no system
    corrected_at: list[datetime] = field(default_factory=list)  # when its references were


@dataclass
class TableAnswer:
    row: AnswerRow
    position: int
    overlap_draw: float
    text: str
    has_contexts: bool
    labelled: bool = False  # on any criterion
    skipped: bool = False  # on any criterion
    skips: list[tuple[str, datetime]] = field(default_factory=list)  # each one's criterion, or "" for all; and time
    practice_on: set[str] = field(default_factory=set)  # criteria

    def skipped_at(self, scale: Scale) -> datetime | None:
        return min((time for name, time in self.skips if name in ("", scale.name)), default=None)


@dataclass
class _Submission:
    question: _Question
    answer: TableAnswer
    rows: list[Row] = field(default_factory=list)

    @property
    def annotated(self) -> bool:
        return any(row.labels or row.skips for row in self.rows)


class RowTable:
    """A question's or an answer's id is its place in the order of first mention, from 1."""

    def __init__(
        self, header: Mapping[str, Any], rubric: Sequence[Scale], settings: Settings, system: str, warn: Warn
    ) -> None:
        self.header, self.system, self.warn, self.began = header, system, warn, datetime.now(UTC)
        self.settings = _exported_settings(header, settings)
        self.scales: dict[str, Scale] = {}
        for scale in [*rubric, *(parse_rubric(header) if "criteria" in header else ())] or [GRADE]:
            self.scales.setdefault(scale.name.casefold(), scale)
        self.dates: Mapping[str, date] = {}
        self.questions: dict[str, _Question] = {}
        self.has_id: dict[str, bool] = {}  # by the digest of a question's text
        self.answers: dict[tuple[int, str], TableAnswer] = {}
        self.given: dict[str, dict[int, _Submission]] = {name: {} for name in self.described("systems")}
        self.answered: dict[tuple[str, int], dict[int, TableAnswer]] = defaultdict(dict)  # by system and question
        self.pairs: list[tuple[Row, list[int]]] = []  # with the ids of the two answers
        self.raters = {name: pk for pk, name in enumerate(self.described("annotators"))}
        self.chains: dict[tuple[Any, ...], list[merging.KnownLabel]] = defaultdict(list)
        self.labels: dict[str, list[tuple[int, LabelRecord]]] = defaultdict(list)  # by criterion, with their answers
        self.in_order: list[Said] = []
        self.taggings: list[tuple[int, dict[str, Any]]] = []
        self.judges = {
            name: RowJudge(name, self.scale(cells.text(entry.get("criterion"))), entry)
            for name, entry in self.described("judges").items()
        }

    def add(self, row: Row) -> None:
        digest = identity.question_digest(row.id, row.question, row.history)
        question = self._question(row, digest)
        edits = cells.objects(row.review.get("reference_edits"))
        question.corrected_at += [cells.moment(edit.get("time")) or self.began for edit in edits]
        if row.answer is None:
            if row.labels or row.verdicts or row.skips:
                raise RowError('the row has labels or verdicts, but no answer. Write an empty answer as ""')
            return
        own = identity.answer_digest(row.answer, row.contexts)
        if (answer := self.answers.get((question.id, own))) is None:
            place = identity.placement(self.settings.seed, digest, question.rank, question.row.conversation, own)
            answer = TableAnswer(
                AnswerRow(len(self.answers) + 1, question.id, own), *place, row.answer, bool(row.contexts)
            )
            self.answers[question.id, own] = answer
        system = row.system or self.system or merging.DEFAULT_SYSTEM
        given = self.given.setdefault(system, {})
        self.answered[system, question.id][answer.row.id] = answer
        if not row.system and question.unnamed_answer not in (None, own) and not row.asked_at:
            self.warn(row.where, merging.SEVERAL_UNNAMED)
        question.unnamed_answer = question.unnamed_answer or (None if row.system else own)
        given.setdefault(answer.row.id, _Submission(question, answer)).rows.append(row)
        answer.labelled, answer.skipped = answer.labelled or bool(row.labels), answer.skipped or bool(row.skips)
        for skip in row.skips:
            answer.skips.append((skip.criterion and self.scale(skip.criterion).name, skip.time or self.began))
        golds = cells.objects(row.review.get("gold"))
        answer.practice_on.update(cells.text(gold.get("criterion")) for gold in golds if gold.get("practice"))
        self.taggings += [(answer.row.id, entry) for entry in cells.objects(row.review.get("taggings"))]
        for label in row.labels:
            self._add_label(row, answer, label)
        for verdict in row.verdicts:
            self._add_verdict(row, answer, verdict)
        for look in cells.objects(row.review.get("sealed_looks")):
            if judge := self.judges.get(cells.text(look.get("judge"))):
                judge.sealed_answers_seen.add(answer.row.id)

    def add_pair(self, row: Row) -> None:
        question = self._question(row, identity.question_digest(row.id, row.question, row.history))
        self.pairs.append((row, [self._side(question, side) for side in row.sides()]))

    def _side(self, question: _Question, row: Row) -> int:
        """It may only name its system, or quote the answer without its contexts."""
        given = self.answered[row.system, question.id]
        quoted = None if row.answer is None else identity.canonical(row.answer)
        meant = [pk for pk, each in given.items() if quoted in (None, identity.canonical(each.text))]
        if len(meant) == 1 and not row.contexts:
            return meant[0]
        if row.answer is None:
            raise RowError(f"the pair needs the answer of “{row.system}”")
        self.add(row)
        return self.answers[question.id, identity.answer_digest(row.answer, row.contexts)].row.id

    def _question(self, row: Row, digest: str) -> _Question:
        if known := self.questions.get(digest):
            merging.check_same_question(row, known.row.question, known.row.history)
            known.row = replace(known.row, **merging.question_gains(row, known.row))
            return known
        if not row.question:
            raise RowError(f"the question is missing: the row has only the id “{row.id[:80]}”")
        by_text = identity.question_digest("", row.question, row.history)
        if row.rank is None and self.has_id.setdefault(by_text, bool(row.id)) != bool(row.id):
            raise RowError("this question has an id on some rows and none on others. Give it on all of them")
        rank, sealed = merging.rank_and_half(self.settings.seed, digest, row)
        return self.questions.setdefault(digest, _Question(len(self.questions) + 1, rank, sealed, row))

    def _add_label(self, row: Row, answer: TableAnswer, latest: LabelRecord) -> None:
        scale, steps, where, answer_id = self.scale(latest.criterion), [], row.where, answer.row.id
        if not scale.whole:
            return
        for label in (*latest.history, latest):
            if label.part:
                raise RowError(f"{scale.name} is about the whole answer, not a part")
            merging.check_spans(scale, label, row, answer.text, self.warn)
            label.value = merging.checked_value(scale, label.value)
            rater = self.raters.setdefault(label.annotator, len(self.raters))
            key = merging.replacement_key(0, "", rater, label.source, label.blind)
            steps.append((label, rater, self.chains[answer_id, scale.name, *key]))
        new, _present = merging.merge_labels(steps, self.began, partial(self.warn, where))
        added = [replace(label, time=known.time) for label, known, _before in new]
        self.labels[scale.name] += [(answer_id, label) for label in added]
        self.in_order += [(answer_id, scale.name, label) for label in added]

    def _add_verdict(self, row: Row, answer: TableAnswer, verdict: VerdictRecord) -> None:
        name, named = verdict.judge, self.scale(verdict.criterion) if verdict.criterion else None
        if named and name in self.judges and self.judges[name].scale != named:
            name = merging.judge_on_another_criterion(name, named.name)
        if name not in self.judges:
            self.judges[name] = RowJudge(name, named or self.scales.get(name.casefold()) or self.scale(""))
        judge = self.judges[name]
        merging.check_spans(judge.scale, verdict, row, answer.text, self.warn)
        verdict.value = verdict.value and merging.checked_value(judge.scale, verdict.value, merged=True)
        if not judge.add(answer.row.id, verdict):
            self.warn(row.where, f"“{name}” already has another verdict on this answer, which was kept")

    def scale(self, name: str) -> Scale:
        if not name:
            described = self.described("criteria")
            return min(self.scales.values(), key=lambda scale: bool(described.get(scale.name, {}).get("retired")))
        if name.casefold() not in self.scales:
            raise merging.no_such_criterion(name, (scale.name for scale in self.scales.values()))
        return self.scales[name.casefold()]

    def described(self, kind: str) -> dict[str, dict[str, Any]]:
        """An export's criteria, systems, annotators or judges, by name."""
        return {cells.name(entry.get("name")): entry for entry in cells.objects(self.header.get(kind))}

    def corrections(self) -> list[tuple[int, datetime]]:
        """Each correction of a reference that came after a label of its question, as the question's id and the time."""
        asked = {each.row.id: each.row.question_id for each in self.answers.values()}
        first: dict[int, datetime] = {}
        for pk, label in chain.from_iterable(self.labels.values()):
            first[asked[pk]] = min(time := label.time or self.began, first.get(asked[pk], time))
        labelled = (each for each in self.questions.values() if each.id in first)
        return [(each.id, time) for each in labelled for time in each.corrected_at if first[each.id] < time]

    def set_calendar(self, dates: Mapping[str, date], period: str) -> None:
        if unknown := dates.keys() - self.given.keys():
            raise NotFoundError(f"There is no system “{min(unknown)}”. The systems are: {', '.join(self.given)}.")
        self.dates, self.settings = dates, replace(self.settings, period=check_period(period or self.settings.period))

    @cached_property
    def tags(self) -> RowTags:
        return RowTags(self.header, self.in_order, self.taggings, self.raters, self.scales.values())


def _exported_settings(header: Mapping[str, Any], settings: Settings) -> Settings:
    if "seed" not in header:
        return settings
    given = cells.mapping(header.get("settings")) | {"seed": cells.name(header["seed"])}
    return replace(settings, **{each.name: given[each.name] for each in fields(Settings) if each.name in given})
