"""What the report and the gate need, straight from native rows. It equals what the site has after one import.

Rows that the site would read by rules that need a project are refused.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from functools import partial

from kappadesk import identity
from kappadesk.errors import InputError, NotFoundError, RowError
from kappadesk.formats import cells, merging
from kappadesk.formats.notices import Warn, ignore_warning, sentence
from kappadesk.formats.occurrences import Occurrences
from kappadesk.formats.records import InvalidRow, LabelRecord, Row
from kappadesk.report.dataset import QUESTION_SHOWN, Dataset, QuestionRow, Settings, TagData
from kappadesk.report.drafted import drafted_of
from kappadesk.report.evidence import Evidence, evidence_of
from kappadesk.report.exclusions import DatedLabel, Guidelines, excluded_of, guidelines_of
from kappadesk.report.marks import MarkedAnswer, marked_answers
from kappadesk.report.periods import by_period
from kappadesk.report.row_pairs import pair_data
from kappadesk.report.row_table import RowTable, TableAnswer
from kappadesk.report.sample import COVERED, Labels, SubmissionRow, SystemData, finished_while_retired, sample_of
from kappadesk.report.tag_sample import TagSampler
from kappadesk.report.verdicts import Verdicts, verdicts_of
from kappadesk.rubrics.chosen import set_aside_chosen_labels
from kappadesk.rubrics.consensus import NOT_RATINGS, ON_SCREEN, LabelRow, gather
from kappadesk.rubrics.scale import Scale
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
                table = RowTable(header, rubric, settings or Settings(), system, warn)
            elif row.project:
                raise RowError(f"an export cannot follow other rows without a project. {_USE_A_PROJECT}")
            (table.add_pair if row.pair else table.add)(row)
        except (RowError, cells.CellError) as error:
            raise InputError(sentence(row.where, error)) from None
    if table is None:
        raise InputError("There are no rows.")
    table.set_calendar(dates or {}, period)
    try:
        return _evidence(table, criterion, random_sample)
    except cells.CellError as error:
        raise InputError(f"The export cannot be read: {error}.") from None


def _evidence(table: RowTable, criterion: str, random_sample: bool) -> tuple[Evidence, list[Verdicts]]:
    evidence = evidence_of(_dataset(table, criterion, random_sample))
    corrections, speaking = table.corrections(), (judge for _name, judge in sorted(table.judges.items()))
    judges = (judge.data(corrections, table.judges) for judge in speaking if judge.scale == evidence.scale)
    return evidence, [verdicts_of(evidence, judge) for judge in judges if judge]


def _dataset(table: RowTable, criterion: str, random_sample: bool) -> Dataset:
    if criterion and criterion.casefold() not in table.scales:
        names = ", ".join(scale.name for scale in table.scales.values())
        raise NotFoundError(f"There is no criterion “{criterion}”. The criteria are: {names}.")
    scale, answers = table.scale(criterion), {each.row.id: each for each in table.answers.values()}
    if not scale.whole:
        raise InputError(f"“{scale.name}” is about parts of answers, which needs a project. {_USE_A_PROJECT}.")
    given = [(pk, label) for pk, label in table.labels[scale.name] if label.source != "practice"]
    given += table.tags.derived_labels(scale.name)
    labels, excluded = ([each for each in given if bool(each[1].excluded) == side] for side in (False, True))
    lost = {pk for pk, label in excluded if label.blind and label.source not in (*ON_SCREEN, *NOT_RATINGS)}
    votes, skipped = _votes(table, labels), {pk for pk, each in answers.items() if each.skipped_at(scale)}
    skipped.update(pk for pk, _label in excluded if scale.name in answers[pk].practice_on)
    skipped.update(pk for pk, label in table.labels[scale.name] if label.source == "practice")
    drawn = {each.row.question_id for each in answers.values() if each.labelled or each.skipped}
    systems = [_system(table, name, drawn if random_sample else set()) for name in table.given]
    systems = [_dated(table, system, scale, labels) for system in systems]
    if not random_sample and any(label.source == "import" for _pk, label in labels):
        _check_sample_is_its_own(scale, systems, answers, votes.keys() | skipped | lost)
    wording = {pk: each.text for pk, each in answers.items() if each.has_contexts or not each.text}
    version = table.described("criteria").get(scale.name, {}).get("version") or 1
    saw = {name: cells.moment(each.get("saw_verdicts_at")) for name, each in table.described("annotators").items()}
    sample, is_first = sample_of(systems, votes, skipped, wording, lost), scale == table.scale("")
    if table.tags.has_criterion(scale.name) and not is_first:
        sample = TagSampler(_dataset(table, "", random_sample).sample, table.tags.votes.in_part).with_votes(votes)
    tags = TagData(table.tags.vocabulary, table.tags.votes, partial(_evidence, table, random_sample=random_sample))
    asked = {each.id: each.row.question for each in table.questions.values()}
    return Dataset(
        settings=table.settings,
        scale=scale,
        questions=[
            QuestionRow(
                each.id,
                digest,
                each.sealed,
                each.row.conversation,
                each.row.id or each.row.question[:QUESTION_SHOWN],
            )
            for digest, each in sorted(table.questions.items(), key=lambda pair: (pair[1].rank, pair[0]))
        ],
        answers=[each.row for each in sorted(answers.values(), key=lambda each: (each.position, each.row.digest))],
        sample=sample,
        raters={pk: name for name, pk in table.raters.items()},
        lengths={pk: len(final_answer(answers[pk].text)) for pk in votes},
        meta=[(each.id, each.row.meta) for each in table.questions.values()],
        drafted=drafted_of(each.row.drafted for each in table.questions.values()),
        rubric_version=version,
        judge_count=sum(judge.scale == scale and judge.in_use for judge in table.judges.values()),
        labels_on_older_rubric=sum((label.rubric_version or version) < version for _pk, label in labels),
        labelled_after_verdicts=Counter(
            label.annotator
            for _pk, label in labels
            if label.blind and label.source in (*ON_SCREEN, DERIVED)
            if _is_after(label.time, saw.get(label.annotator))
        ),
        excluded=excluded_of(
            [(label.excluded, label.annotator) for _pk, label in excluded],
            cells.moment(table.header.get("excluded_before")),
            cells.whole(table.header.get("excluded_before_guidelines")) or 1,
            sample.gaps,
        ),
        guidelines=_guidelines(table, labels),
        pairs=lambda: pair_data(table.pairs, random_sample),
        lengths_of=lambda ids: {pk: len(final_answer(answers[pk].text)) for pk in ids},
        tags=lambda: tags if is_first else None,
        texts=lambda ids: {pk: (asked[answers[pk].row.question_id], answers[pk].text) for pk in ids},
        marks=_marks(table, labels, answers) if scale.unit == "span" else {},
    )


def _marks(
    table: RowTable, labels: list[tuple[int, LabelRecord]], answers: Mapping[int, TableAnswer]
) -> dict[int, MarkedAnswer]:
    given = ((_label_row(table, pk, each), each.spans) for pk, each in labels)
    return marked_answers(given, {pk: answers[pk].text for pk, _label in labels})


def _label_row(table: RowTable, answer_id: int, label: LabelRecord) -> LabelRow:
    return LabelRow(answer_id, 0, "", table.raters[label.annotator], label.value, label.source, label.blind)


def _guidelines(table: RowTable, labels: list[tuple[int, LabelRecord]]) -> Guidelines:
    earlier = cells.objects(table.header.get("earlier_guidelines"))
    dated = (
        DatedLabel(pk, "", each.annotator, each.guidelines_version, each.time or table.began) for pk, each in labels
    )
    return guidelines_of(dated, len(earlier) + 1, cells.moment(earlier[-1].get("replaced_at")) if earlier else None)


def _dated(table: RowTable, system: SystemData, scale: Scale, labels: list[tuple[int, LabelRecord]]) -> SystemData:
    """With the date and the retirement that an export gives it."""
    entry, own = table.described("systems").get(system.name, {}), table.given[system.name]
    day, retired_at, restored_at = (cells.moment(entry.get(key)) for key in ("date", "retired_at", "restored_at"))
    released = table.dates.get(system.name, day.date() if day else None)
    system = replace(system, date=released, retired=bool(entry.get("retired")))
    if retired_at is None:
        return system
    given = [(pk, each.time or table.began, each.source) for pk, each in labels if each.blind and pk in own]
    given += [(pk, time, "skip") for pk, each in own.items() if (time := each.answer.skipped_at(scale))]
    return replace(system, late=finished_while_retired(retired_at, None if system.retired else restored_at, given))


def _votes(table: RowTable, labels: list[tuple[int, LabelRecord]]) -> Labels:
    found = gather(_label_row(table, pk, each) for pk, each in labels)
    given = cells.mapping(table.header.get("settings"))
    wanted, share = cells.whole(given.get("labels_wanted")) or 1, cells.number(given.get("overlap_share", 1)) or 0
    place = {
        each.row.id: (each.position, identity.wanted_at(each.overlap_draw, wanted, share))
        for each in table.answers.values()
    }
    set_aside_chosen_labels([(pk, votes) for (pk, _criterion, _part), votes in found.items()], place)
    return {pk: {"": votes} for (pk, _criterion, _part), votes in found.items()}


def _system(table: RowTable, name: str, drawn: set[int]) -> SystemData:
    """`drawn` are the questions whose labelled rows were declared a random sample.

    A system's sample is its own labelled rows. But if all of its answers to the drawn questions have labels, the
    rows gave each shared answer's labels once, and those answers are its sample.
    """
    given = table.given[name].values()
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
    models = [table.described("systems").get(name, {}).get("model"), *(row.model for s in given for row in s.rows)]
    asked_at = ((pk, *request) for pk, count in counts.items() for request in count.requests.items())
    requests = by_period(asked_at, table.settings.period)
    return SystemData(name, next(filter(None, models), ""), bool(requests), submissions, requests=requests)


def _check_sample_is_its_own(
    scale: Scale, systems: list[SystemData], answers: Mapping[int, TableAnswer], finished: set[int]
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
