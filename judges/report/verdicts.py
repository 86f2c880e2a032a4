"""What one judge version has said, as arrays that line up with the evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
from django.db.models import F
from django.utils.translation import gettext as _

from annotate.models import Criterion
from annotate.references import edits_of
from annotate.scale import Scale
from judges.models import Judge, JudgeVersion, Verdict
from judges.models.judges import RECORDED
from judges.report.evidence import Evidence, Mask, merging, ratio, worth
from judges.runs.step import reads_references
from kappadesk.errors import InputError, NotFoundError
from kappadesk.stats.arrays import ABSENT, Floats, Integers, class_weights, floats

Gives = Literal["value", "score", "parts"]
Parts = dict[str, dict[str, str]]  # by criterion and part

ROWS_AT_ONCE = 500
_NUMBERS = ("score", "confidence", "cost", "latency_ms", "input_tokens", "output_tokens")


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Arrays are by answer unless they say otherwise. NaN is a number that was not given."""

    name: str
    version: JudgeVersion
    gives: Gives
    classes: tuple[str, ...]  # what it speaks in: the scale's values, or its merged classes
    attempted: Mask  # scored, not applicable or failed
    failed: Mask
    not_applicable: Mask
    shares: Floats  # of the classes that have a score; zeros where it gave none of them
    face: Floats  # its verdict on the criterion's scale
    numbers: dict[str, Floats]  # score, confidence, cost, latency_ms, input_tokens, output_tokens
    parts: dict[int, Parts]
    item_codes: Integers  # by item: its class, or ABSENT
    tuned_on: Mask  # by question
    measurable: Mask  # by item: counted, and out of the tuning's reach
    reported_models: dict[str, Mask]
    fair: Mask  # by question: out of the tuning's reach
    hindsight: Mask  # its only verdict was made on a reference that review had corrected
    renewed: "Verdicts | None" = None  # as it stands now, where corrected references have changed any verdict

    @property
    def tuned(self) -> bool:
        return self.version.tuned or bool(self.version.tuned_on)

    def item_weights(self, scale: Scale, classes: tuple[str, ...]) -> Floats:
        """Its verdict on each item in `classes`, which may be coarser than its own."""
        return class_weights(self.item_codes, len(self.classes)) @ merging(scale, self.classes, classes)


def judges_of(criterion: Criterion) -> list[Judge]:
    """The judges that speak about a criterion, by name. One judge can speak about the parts of several criteria."""
    judges = criterion.project.judges.filter(removed=False, current__isnull=False).select_related("current")
    return sorted((judge for judge in judges if _speaks_about(judge, criterion)), key=lambda judge: judge.name)


def find_judges(criterion: Criterion, names: Sequence[str]) -> list[Judge]:
    """A judge of another criterion may be chosen, if it gives numbers or this criterion's values."""
    judges = criterion.project.judges.filter(removed=False, current__isnull=False).select_related("current")
    known = {judge.name: judge for judge in judges}
    chosen = {}
    for name in names:
        judge = known.get(name) or next((known[own] for own in known if own.casefold() == name.casefold()), None)
        if judge is None:
            message = _("The project has no judge “%(name)s”. Its judges are: %(names)s.")
            raise NotFoundError(message % {"name": name, "names": ", ".join(sorted(known)) or _("none yet")})
        if not _speaks_about(judge, criterion):
            others = Verdict.objects.filter(version=judge.current)
            if others.exclude(value__in=("", *criterion.scale.values, *criterion.scale.classes)).exists():
                message = _("The verdicts of “%(name)s” are not values of “%(criterion)s”.")
                raise InputError(message % {"name": judge.name, "criterion": criterion.name})
        chosen[judge.name] = judge
    return [chosen[name] for name in sorted(chosen)]


def load_verdicts(evidence: Evidence, version: JudgeVersion, *, blind: bool = True) -> Verdicts:
    """Blind, a verdict is what it was before review corrected its reference: only labelled answers get that help."""
    scale = evidence.scale
    statuses, values, models, numbers, replaced = _load_columns(evidence, version, blind)
    scored, not_applicable, failed = (statuses.equal(status) for status in Verdict.ATTEMPTED)
    numbers["score"][~scored] = np.nan
    parts = _load_parts(evidence, version)
    said_of_parts = {row: each[scale.name] for row, each in parts.items() if scale.name in each}
    spoken = {*values.texts, *(value for each in said_of_parts.values() for value in each.values())}
    classes = _vocabulary(scale, spoken, version)
    code_of = _codes(scale, classes)
    codes = np.where(scored, np.array([code_of.get(text, ABSENT) for text in values.texts])[values.codes], ABSENT)

    counts = class_weights(codes, len(classes))
    for row, said in said_of_parts.items():
        tally = Counter(code_of.get(value) for value in said.values())
        counts[row] = [tally[code] for code in range(len(classes))]
    scores = worth(scale, classes)
    counts *= ~np.isnan(scores)
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    gives = _gives(bool(said_of_parts), codes, numbers["score"])
    low, high = scale.bounds
    items = evidence.items
    item_codes = codes[items.answers]
    if scale.unit != "answer":
        for index, (row, part) in enumerate(zip(items.answers.tolist(), items.parts, strict=True)):
            if part:
                item_codes[index] = code_of.get(said_of_parts.get(row, {}).get(part, ""), ABSENT)

    learned = set(version.tuned_on)
    tuned_on = np.array([digest in learned for digest in evidence.question_digests], bool)
    fair = evidence.sealed & ~tuned_on if version.tuned or learned else np.ones(len(tuned_on), bool)
    return Verdicts(
        name=version.judge.name,
        version=version,
        gives=gives,
        classes=classes,
        attempted=scored | failed | not_applicable,
        failed=failed,
        not_applicable=not_applicable,
        shares=np.nan_to_num(shares),
        face=low + (high - low) * numbers["score"] if gives == "score" else shares @ np.nan_to_num(scores),
        numbers=numbers,
        parts=parts,
        item_codes=item_codes,
        tuned_on=tuned_on,
        measurable=items.counted & fair[items.questions],
        reported_models={model: models.equal(model) for model in sorted(models.texts) if model},
        fair=fair,
        hindsight=_corrected_before(evidence, version) & ~replaced,
        renewed=load_verdicts(evidence, version, blind=False) if replaced.any() else None,
    )


def load_repeats(evidence: Evidence, verdicts: Verdicts) -> tuple[Integers, Floats]:
    """The answers that were judged again, and a column per repeat of their class codes or scores. NaN: none."""
    scored = verdicts.version.verdicts.filter(status=Verdict.Status.SCORED)
    again = scored.filter(repeat__gt=0).values("answer_id")
    found = list(scored.filter(answer_id__in=again).values_list("answer_id", "repeat", "value", "score"))
    found = [row for row in found if row[0] in evidence.answer_rows]
    rows, places = np.unique(np.array([evidence.answer_rows[row[0]] for row in found], np.intp), return_inverse=True)
    repeats, columns = np.unique([row[1] for row in found], return_inverse=True)
    code_of = _codes(evidence.scale, verdicts.classes)
    table = np.full((len(rows), len(repeats)), np.nan)
    said = [code_of.get(value) if verdicts.gives == "value" else score for *_, value, score in found]
    table[places, columns] = np.array(said, float)
    return rows, table


class _Texts:
    """A column of a few distinct texts, by answer. It starts out empty."""

    def __init__(self, size: int) -> None:
        self.texts = {"": 0}
        self.codes = np.zeros(size, np.intp)

    def put(self, rows: Integers, texts: Sequence[str]) -> None:
        for text in set(texts):
            self.texts.setdefault(text, len(self.texts))
        self.codes[rows] = [self.texts[text] for text in texts]

    def equal(self, text: str) -> Mask:
        return self.codes == self.texts.get(text, ABSENT)


def _corrected_before(evidence: Evidence, version: JudgeVersion) -> Mask:
    """The answers whose reference was corrected after they were labelled, and before this version judged them."""
    edits = edits_of(evidence.project).filter(question__answers__labels__time__lt=F("time"))
    if version.evaluator == RECORDED:
        edits = edits.filter(time__lt=version.created)
    elif not reads_references(version):
        edits = edits.none()
    return np.isin(evidence.question_ids, list(edits.values_list("question_id", flat=True)))[evidence.answer_questions]


def _load_columns(
    evidence: Evidence, version: JudgeVersion, blind: bool
) -> tuple[_Texts, _Texts, _Texts, dict[str, Floats], Mask]:
    """Statuses, values, reported models, numbers, and which verdicts are those from before a correction.

    Rows are read a few at a time, which keeps memory flat.
    """
    texts = statuses, values, models = [_Texts(evidence.answer_count) for _column in range(3)]
    numbers = {name: np.full(evidence.answer_count, np.nan) for name in _NUMBERS}
    attempted = version.verdicts.filter(repeat=0, status__in=Verdict.ATTEMPTED)
    found = attempted.values_list("answer_id", "status", "value", "reported_model", *_NUMBERS).iterator(ROWS_AT_ONCE)
    known = (row for row in found if row[0] in evidence.answer_rows)
    while chunk := list(islice(known, ROWS_AT_ONCE)):
        ids, *columns = zip(*chunk, strict=True)
        rows = np.array([evidence.answer_rows[pk] for pk in ids])
        for column, given in zip(texts, columns, strict=False):
            column.put(rows, given)
        for name, given in zip(_NUMBERS, columns[len(texts) :], strict=True):
            if given.count(None) < len(given):
                numbers[name][rows] = np.array(given, float)
    replaced = np.zeros(evidence.answer_count, bool)
    earlier = version.verdicts.filter(repeat=0, before_review__isnull=False).values_list("answer_id", "before_review")
    for pk, said in earlier if blind else ():
        if said and (row := evidence.answer_rows.get(pk)) is not None:
            statuses.put(np.array([row]), [said["status"]])
            values.put(np.array([row]), [said["value"]])
            numbers["score"][row], numbers["confidence"][row] = floats([said["score"], said["confidence"]])
            replaced[row] = True
    return statuses, values, models, numbers, replaced


def _speaks_about(judge: Judge, criterion: Criterion) -> bool:
    if judge.criterion_id == criterion.pk:
        return True
    verdicts = Verdict.objects.filter(version=judge.current)
    return criterion.unit != "answer" and verdicts.filter(detail__parts__has_key=criterion.name).exists()


def _load_parts(evidence: Evidence, version: JudgeVersion) -> dict[int, Parts]:
    if evidence.scale.unit == "answer":
        return {}
    answered = version.verdicts.filter(repeat=0, status__in=(Verdict.Status.SCORED, Verdict.Status.NOT_APPLICABLE))
    # An imported verdict's detail can hold anything.
    return {
        evidence.answer_rows[pk]: {
            name: {part: str(value) for part, value in said.items()}
            for name, said in parts.items()
            if isinstance(said, dict)
        }
        for pk, parts in answered.values_list("answer_id", "detail__parts")
        if isinstance(parts, dict) and pk in evidence.answer_rows
    }


def _vocabulary(scale: Scale, spoken: set[str], version: JudgeVersion) -> tuple[str, ...]:
    fine, coarse = set(scale.values) - set(scale.classes), set(scale.classes) - set(scale.values)
    if spoken & coarse or not (spoken & fine or version.evaluator == "rubric"):
        return scale.classes
    return scale.values


def _codes(scale: Scale, classes: tuple[str, ...]) -> dict[str, int]:
    merged = {value: classes.index(scale.merge(value)) for value in scale.values if value not in classes}
    return merged | {name: code for code, name in enumerate(classes)}


def _gives(has_parts: bool, codes: Integers, scores: Floats) -> Gives:
    if has_parts:
        return "parts"
    only_scored = ~np.isnan(scores) & (codes == ABSENT)
    return "score" if only_scored.sum() > (codes != ABSENT).sum() else "value"
