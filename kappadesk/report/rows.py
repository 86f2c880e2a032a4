"""What the report and the gate need, straight from native rows. It equals what the site has after one import.

Rows that the site would read by rules that need a project are refused.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, date, datetime
from functools import cached_property, partial
from itertools import chain
from typing import Any

from kappadesk import identity
from kappadesk.errors import InputError, NotFoundError, RowError
from kappadesk.formats import cells, merging
from kappadesk.formats.notices import Warn, ignore_warning, sentence
from kappadesk.formats.occurrences import Occurrences
from kappadesk.formats.records import InvalidRow, LabelRecord, Row, VerdictRecord
from kappadesk.report.dataset import QUESTION_SHOWN, AnswerRow, Dataset, QuestionRow, Settings, TagData
from kappadesk.report.drafted import drafted_of
from kappadesk.report.evidence import Evidence, evidence_of
from kappadesk.report.exclusions import DatedLabel, Guidelines, excluded_of, guidelines_of
from kappadesk.report.marks import MarkedAnswer, marked_answers
from kappadesk.report.periods import by_period, check_period
from kappadesk.report.row_judges import RowJudge
from kappadesk.report.row_pairs import pair_data
from kappadesk.report.row_tags import RowTags, Said
from kappadesk.report.sample import COVERED, Labels, SubmissionRow, SystemData, finished_while_retired, sample_of
from kappadesk.report.tag_sample import TagSampler
from kappadesk.report.verdicts import Verdicts, verdicts_of
from kappadesk.rubrics.chosen import set_aside_chosen_labels
from kappadesk.rubrics.consensus import NOT_RATINGS, ON_SCREEN, LabelRow, gather
from kappadesk.rubrics.files import parse_rubric
from kappadesk.rubrics.scale import GRADE, Scale
from kappadesk.rubrics.tags import DERIVED
from kappadesk.text.reasoning import final_answer

_USE_A_PROJECT = "Use `kappadesk import` and `kappadesk report`"


def evidence_from_rows(
    rows: Iterable[Row | InvalidRow],
    rubric: Sequence[Scale] = (),
    settings: Settings | None = None,
    *,
    criterion: str = "",
    system: str = "",
    random_sample: bool = False,
    dates: Mapping[str, date] | None = None,
    period: str = "",
    warn: Warn = ignore_warning,
) -> tuple[Evidence, list[Verdicts]]:
    """The criterion defaults to the rubric's first. An export brings its own rubric, seed and settings.

    `dates`, by system, and `period` come before an export's.
    """
    table = None
    for row in rows:
        if isinstance(row, InvalidRow):
            raise InputError(sentence(row.where, row.problem.rstrip(".")))
        try:
            if table is None:
                header = json.loads(json.dumps(row.project or {}))  # a reader's numbers are of a type of their own
                merging.check_format(header)
                table = _Table(header, rubric, settings or Settings(), system, warn)
            elif row.project:
                raise RowError(f"an export cannot follow other rows without a project. {_USE_A_PROJECT}")
            (table.add_pair if row.pair else table.add)(row)
        except (RowError, cells.CellError) as error:
            raise InputError(sentence(row.where, error)) from None
    if table is None:
        raise InputError("There are no rows.")
    table.set_calendar(dates or {}, period)
    try:
        return table.evidence(criterion, random_sample)
    except cells.CellError as error:
        raise InputError(f"The export cannot be read: {error}.") from None


@dataclass
class _Question:
    id: int
    rank: int
    sealed: bool
    row: Row  # its first, with what later ones added
    unnamed_answer: str | None = None  # the digest of its first answer on a row that names no system
    corrected_at: list[datetime] = field(default_factory=list)  # when its references were


@dataclass
class _Answer:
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
    answer: _Answer
    rows: list[Row] = field(default_factory=list)

    @property
    def annotated(self) -> bool:
        return any(row.labels or row.skips for row in self.rows)


class _Table:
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
        self.answers: dict[tuple[int, str], _Answer] = {}
        self.given: dict[str, dict[int, _Submission]] = {name: {} for name in self._described("systems")}
        self.answered: dict[tuple[str, int], dict[int, _Answer]] = defaultdict(dict)  # by system and question
        self.pairs: list[tuple[Row, list[int]]] = []  # with the ids of the two answers
        self.raters = {name: pk for pk, name in enumerate(self._described("annotators"))}
        self.chains: dict[tuple[Any, ...], list[merging.KnownLabel]] = defaultdict(list)
        self.labels: dict[str, list[tuple[int, LabelRecord]]] = defaultdict(list)  # by criterion, with their answers
        self.in_order: list[Said] = []
        self.taggings: list[tuple[int, dict[str, Any]]] = []
        self.judges = {
            name: RowJudge(name, self._scale(cells.text(entry.get("criterion"))), entry)
            for name, entry in self._described("judges").items()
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
            answer = _Answer(AnswerRow(len(self.answers) + 1, question.id, own), *place, row.answer, bool(row.contexts))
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
            answer.skips.append((skip.criterion and self._scale(skip.criterion).name, skip.time or self.began))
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

    def _add_label(self, row: Row, answer: _Answer, latest: LabelRecord) -> None:
        scale, steps, where, answer_id = self._scale(latest.criterion), [], row.where, answer.row.id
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

    def _add_verdict(self, row: Row, answer: _Answer, verdict: VerdictRecord) -> None:
        name, named = verdict.judge, self._scale(verdict.criterion) if verdict.criterion else None
        if named and name in self.judges and self.judges[name].scale != named:
            name = merging.judge_on_another_criterion(name, named.name)
        if name not in self.judges:
            self.judges[name] = RowJudge(name, named or self.scales.get(name.casefold()) or self._scale(""))
        judge = self.judges[name]
        merging.check_spans(judge.scale, verdict, row, answer.text, self.warn)
        verdict.value = verdict.value and merging.checked_value(judge.scale, verdict.value, merged=True)
        if not judge.add(answer.row.id, verdict):
            self.warn(row.where, f"“{name}” already has another verdict on this answer, which was kept")

    def _scale(self, name: str) -> Scale:
        if not name:
            described = self._described("criteria")
            return min(self.scales.values(), key=lambda scale: bool(described.get(scale.name, {}).get("retired")))
        if name.casefold() not in self.scales:
            raise merging.no_such_criterion(name, (scale.name for scale in self.scales.values()))
        return self.scales[name.casefold()]

    def _described(self, kind: str) -> dict[str, dict[str, Any]]:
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

    def evidence(self, criterion: str, random_sample: bool) -> tuple[Evidence, list[Verdicts]]:
        evidence = evidence_of(self.dataset(criterion, random_sample))
        corrections, speaking = self.corrections(), (judge for _name, judge in sorted(self.judges.items()))
        judges = (judge.data(corrections, self.judges) for judge in speaking if judge.scale == evidence.scale)
        return evidence, [verdicts_of(evidence, judge) for judge in judges if judge]

    def dataset(self, criterion: str, random_sample: bool) -> Dataset:
        if criterion and criterion.casefold() not in self.scales:
            names = ", ".join(scale.name for scale in self.scales.values())
            raise NotFoundError(f"There is no criterion “{criterion}”. The criteria are: {names}.")
        scale, answers = self._scale(criterion), {each.row.id: each for each in self.answers.values()}
        if not scale.whole:
            raise InputError(f"“{scale.name}” is about parts of answers, which needs a project. {_USE_A_PROJECT}.")
        given = [(pk, label) for pk, label in self.labels[scale.name] if label.source != "practice"]
        given += self.tags.derived_labels(scale.name)
        labels, excluded = ([each for each in given if bool(each[1].excluded) == side] for side in (False, True))
        lost = {pk for pk, label in excluded if label.blind and label.source not in (*ON_SCREEN, *NOT_RATINGS)}
        votes, skipped = self._votes(labels), {pk for pk, each in answers.items() if each.skipped_at(scale)}
        skipped.update(pk for pk, _label in excluded if scale.name in answers[pk].practice_on)
        skipped.update(pk for pk, label in self.labels[scale.name] if label.source == "practice")
        drawn = {each.row.question_id for each in answers.values() if each.labelled or each.skipped}
        systems = [self._system(name, drawn if random_sample else set()) for name in self.given]
        systems = [self._dated(system, scale, labels) for system in systems]
        if not random_sample and any(label.source == "import" for _pk, label in labels):
            _check_sample_is_its_own(scale, systems, answers, votes.keys() | skipped | lost)
        wording = {pk: each.text for pk, each in answers.items() if each.has_contexts or not each.text}
        version = self._described("criteria").get(scale.name, {}).get("version") or 1
        saw = {name: cells.moment(each.get("saw_verdicts_at")) for name, each in self._described("annotators").items()}
        sample, is_first = sample_of(systems, votes, skipped, wording, lost), scale == self._scale("")
        if self.tags.has_criterion(scale.name) and not is_first:
            sample = TagSampler(self.dataset("", random_sample).sample, self.tags.votes.in_part).with_votes(votes)
        tags = TagData(self.tags.vocabulary, self.tags.votes, partial(self.evidence, random_sample=random_sample))
        asked = {each.id: each.row.question for each in self.questions.values()}
        return Dataset(
            settings=self.settings,
            scale=scale,
            questions=[
                QuestionRow(
                    each.id,
                    digest,
                    each.sealed,
                    each.row.conversation,
                    each.row.id or each.row.question[:QUESTION_SHOWN],
                )
                for digest, each in sorted(self.questions.items(), key=lambda pair: (pair[1].rank, pair[0]))
            ],
            answers=[each.row for each in sorted(answers.values(), key=lambda each: (each.position, each.row.digest))],
            sample=sample,
            raters={pk: name for name, pk in self.raters.items()},
            lengths={pk: len(final_answer(answers[pk].text)) for pk in votes},
            meta=[(each.id, each.row.meta) for each in self.questions.values()],
            drafted=drafted_of(each.row.drafted for each in self.questions.values()),
            rubric_version=version,
            judge_count=sum(judge.scale == scale and judge.in_use for judge in self.judges.values()),
            labels_on_older_rubric=sum((label.rubric_version or version) < version for _pk, label in labels),
            labelled_after_verdicts=Counter(
                label.annotator
                for _pk, label in labels
                if label.blind and label.source in (*ON_SCREEN, DERIVED)
                if _is_after(label.time, saw.get(label.annotator))
            ),
            excluded=excluded_of(
                [(label.excluded, label.annotator) for _pk, label in excluded],
                cells.moment(self.header.get("excluded_before")),
                cells.whole(self.header.get("excluded_before_guidelines")) or 1,
                sample.gaps,
            ),
            guidelines=self._guidelines(labels),
            pairs=lambda: pair_data(self.pairs, random_sample),
            lengths_of=lambda ids: {pk: len(final_answer(answers[pk].text)) for pk in ids},
            tags=lambda: tags if is_first else None,
            texts=lambda ids: {pk: (asked[answers[pk].row.question_id], answers[pk].text) for pk in ids},
            marks=self._marks(labels, answers) if scale.unit == "span" else {},
        )

    def _marks(self, labels: list[tuple[int, LabelRecord]], answers: Mapping[int, _Answer]) -> dict[int, MarkedAnswer]:
        given = ((self._label_row(pk, each), each.spans) for pk, each in labels)
        return marked_answers(given, {pk: answers[pk].text for pk, _label in labels})

    def _label_row(self, answer_id: int, label: LabelRecord) -> LabelRow:
        return LabelRow(answer_id, 0, "", self.raters[label.annotator], label.value, label.source, label.blind)

    def _guidelines(self, labels: list[tuple[int, LabelRecord]]) -> Guidelines:
        earlier = cells.objects(self.header.get("earlier_guidelines"))
        dated = (
            DatedLabel(pk, "", each.annotator, each.guidelines_version, each.time or self.began) for pk, each in labels
        )
        return guidelines_of(dated, len(earlier) + 1, cells.moment(earlier[-1].get("replaced_at")) if earlier else None)

    def _dated(self, system: SystemData, scale: Scale, labels: list[tuple[int, LabelRecord]]) -> SystemData:
        """With the date and the retirement that an export gives it."""
        entry, own = self._described("systems").get(system.name, {}), self.given[system.name]
        day, retired_at, restored_at = (cells.moment(entry.get(key)) for key in ("date", "retired_at", "restored_at"))
        released = self.dates.get(system.name, day.date() if day else None)
        system = replace(system, date=released, retired=bool(entry.get("retired")))
        if retired_at is None:
            return system
        given = [(pk, each.time or self.began, each.source) for pk, each in labels if each.blind and pk in own]
        given += [(pk, time, "skip") for pk, each in own.items() if (time := each.answer.skipped_at(scale))]
        return replace(system, late=finished_while_retired(retired_at, None if system.retired else restored_at, given))

    def _votes(self, labels: list[tuple[int, LabelRecord]]) -> Labels:
        found = gather(self._label_row(pk, each) for pk, each in labels)
        given = cells.mapping(self.header.get("settings"))
        wanted, share = cells.whole(given.get("labels_wanted")) or 1, cells.number(given.get("overlap_share", 1)) or 0
        place = {
            each.row.id: (each.position, identity.wanted_at(each.overlap_draw, wanted, share))
            for each in self.answers.values()
        }
        set_aside_chosen_labels([(pk, votes) for (pk, _criterion, _part), votes in found.items()], place)
        return {pk: {"": votes} for (pk, _criterion, _part), votes in found.items()}

    def _system(self, name: str, drawn: set[int]) -> SystemData:
        """`drawn` are the questions whose labelled rows were declared a random sample.

        A system's sample is its own labelled rows. But if all of its answers to the drawn questions have labels, the
        rows gave each shared answer's labels once, and those answers are its sample.
        """
        given = self.given[name].values()
        with closing(Occurrences()) as occurrences:
            rows = ((each, row) for each in given for row in each.rows if not row.pair)
            occurrences.add((each.answer.row.id, 0, row, len(each.rows) > 1) for each, row in rows)
            counts = {count.key[0]: count for count in occurrences.counts()}
        covered = all(each.answer.labelled or each.answer.skipped for each in given if each.question.id in drawn)
        last_wave = max((each.rows[0].wave or 0 for each in given), default=0)
        submissions = []
        for each in given:
            question, pk, first = each.question, each.answer.row.id, each.rows[0]
            wave, sampled_in = first.wave or 0, None
            if question.id in drawn and (covered or each.annotated):
                sampled_in = last_wave
            elif any(row.sampled for row in each.rows):
                sampled_in = wave if first.wave is None or first.sampled_in is None else first.sampled_in
            times = counts[pk].merged + 1 if pk in counts else 1
            asked = question.id, question.rank, question.row.conversation
            submissions.append(SubmissionRow(*asked, pk, wave, sampled_in, first.latency_ms, times))
        models = [self._described("systems").get(name, {}).get("model"), *(row.model for s in given for row in s.rows)]
        asked_at = ((pk, *request) for pk, count in counts.items() for request in count.requests.items())
        requests = by_period(asked_at, self.settings.period)
        return SystemData(name, next(filter(None, models), ""), bool(requests), submissions, requests=requests)


def _exported_settings(header: Mapping[str, Any], settings: Settings) -> Settings:
    if "seed" not in header:
        return settings
    given = cells.mapping(header.get("settings")) | {"seed": cells.name(header["seed"])}
    return replace(settings, **{each.name: given[each.name] for each in fields(Settings) if each.name in given})


def _check_sample_is_its_own(
    scale: Scale, systems: list[SystemData], answers: Mapping[int, _Answer], finished: set[int]
) -> None:
    """A project can tell, from the order of its imports, whether such labels were picked from another's sample."""
    declared = {row.answer_id for system in systems for row in system.submissions if row.sampled_in is not None}
    if len(declared & finished) < COVERED * len(declared) and any(answers[pk].labelled for pk in declared - finished):
        raise InputError(
            f"Many sampled rows have labels only on other criteria than “{scale.name}”. If its labels are a random "
            f"sample too, pass random_sample=True. Otherwise this needs a project. {_USE_A_PROJECT}."
        )


def _is_after(time: datetime | None, moment: datetime | None) -> bool:
    return time is not None and moment is not None and time > moment
