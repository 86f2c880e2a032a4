"""What one judge version has said, as arrays that line up with the evidence."""

from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Literal

import numpy as np

from kappadesk.evaluators.registry import EVALUATORS
from kappadesk.pacing import give_way
from kappadesk.report.characters import against_consensus
from kappadesk.report.dataset import NUMBERS, JudgeData
from kappadesk.report.evidence import Evidence, merging, ratio, worth
from kappadesk.report.sample import COVERED
from kappadesk.rubrics.scale import MARKED, Scale
from kappadesk.stats.arrays import ABSENT, Floats, Integers, Mask, class_weights, floats
from kappadesk.stats.design import Design
from kappadesk.stats.predictors import with_failures

Gives = Literal["value", "score", "parts"]
Parts = dict[str, dict[str, str]]  # by criterion and part

ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Arrays are by answer unless they say otherwise. NaN is a number that was not given."""

    name: str
    version: JudgeData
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
    hindsight: Mask  # its only verdict was made after review: on a corrected reference, or as a second try
    passed_over: tuple[str, ...]  # retired systems that it has not judged, and is not measured on
    in_scope: Mask  # False where an answer is in the sample through those systems alone
    renewed: "Verdicts | None" = None  # as it stands now, where corrected references have changed any verdict
    characters: Floats | None = None  # by item, on a criterion of marked words: see kappadesk.stats.characters

    @property
    def tuned(self) -> bool:
        return self.version.tuned or bool(self.version.tuned_on)

    @property
    def marked(self) -> Mask:
        """By item, on a criterion of marked words."""
        return self.item_codes == self.classes.index(MARKED)

    @cached_property
    def indicators(self) -> Floats:
        """`shares`, and a last column for the answers that have none."""
        return with_failures(self.shares)

    def item_weights(self, scale: Scale, classes: tuple[str, ...]) -> Floats:
        """Its verdict on each item in `classes`, which may be coarser than its own."""
        return np.vstack([merging(scale, self.classes, classes), np.zeros(len(classes))]).take(self.item_codes, axis=0)


def verdicts_of(evidence: Evidence, version: JudgeData, *, blind: bool = True) -> Verdicts:
    """Blind, a verdict is what it was before review corrected its reference: only labelled answers get that help."""
    columns = _read_columns(evidence, version)
    now = _verdicts(evidence, version, columns)
    earlier = {
        evidence.answer_rows[pk]: said for pk, said in version.before_review.items() if pk in evidence.answer_rows
    }
    if not (blind and earlier):
        return now
    statuses, values, _models, numbers = columns = deepcopy(columns)
    rows = np.array(list(earlier))
    statuses.put(rows, [said["status"] for said in earlier.values()])
    values.put(rows, [said["value"] for said in earlier.values()])
    for name in ("score", "confidence"):
        numbers[name][rows] = floats([said[name] for said in earlier.values()])
    spans = {**version.spans, **{pk: said.get("spans") for pk, said in version.before_review.items()}}
    return replace(_verdicts(evidence, replace(version, spans=spans), columns), renewed=now)


def _verdicts(evidence: Evidence, version: JudgeData, columns: "_Columns") -> Verdicts:
    scale, (statuses, values, models, numbers) = evidence.scale, columns
    scored, not_applicable, failed = (statuses.equal(status) for status in ("scored", "not_applicable", "failed"))
    numbers["score"][~scored] = np.nan
    parts = _parts(evidence, version)
    said_of_parts = {row: each[scale.name] for row, each in parts.items() if scale.name in each}
    spoken = {*values.texts, *(value for each in said_of_parts.values() for value in each.values())}
    classes = _vocabulary(scale, spoken, version)
    code_of = _codes(scale, classes)
    codes = np.where(scored, np.array([code_of.get(text, ABSENT) for text in values.texts])[values.codes], ABSENT)

    gives = _gives(bool(said_of_parts), codes, numbers["score"])
    if scale.whole:
        codes, numbers = _in_one_kind(scale, classes, gives, codes, numbers)

    counts = class_weights(codes, len(classes))
    for row, said in said_of_parts.items():
        tally = Counter(code_of.get(value) for value in said.values())
        counts[row] = [tally[code] for code in range(len(classes))]
    scores = worth(scale, classes)
    counts *= ~np.isnan(scores)
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    low, high = scale.bounds
    items = evidence.items
    item_codes = codes[items.answers]
    if not scale.whole:
        for index, (row, part) in enumerate(zip(items.answers.tolist(), items.parts, strict=True)):
            if part:
                item_codes[index] = code_of.get(said_of_parts.get(row, {}).get(part, ""), ABSENT)

    learned = set(version.tuned_on)
    tuned_on = np.array([digest in learned for digest in evidence.question_digests], bool)
    seen = np.isin(evidence.clusters, evidence.clusters[tuned_on])  # one turn gives its whole conversation away
    fair = evidence.sealed & ~seen if version.tuned or learned else np.ones(len(tuned_on), bool)
    attempted = scored | failed | not_applicable
    passed_over, in_scope = _scope(evidence, attempted, fair)
    found = Verdicts(
        name=version.name,
        version=version,
        gives=gives,
        classes=classes,
        attempted=attempted,
        passed_over=passed_over,
        in_scope=in_scope,
        failed=failed,
        not_applicable=not_applicable,
        shares=np.nan_to_num(shares),
        face=low + (high - low) * numbers["score"] if gives == "score" else shares @ np.nan_to_num(scores),
        numbers=numbers,
        parts=parts,
        item_codes=item_codes,
        tuned_on=tuned_on,
        measurable=items.counted & fair[items.questions] & in_scope[items.answers],
        reported_models={
            model: models.equal(model) for model in sorted({*models.texts, version.untried_model}) if model
        },
        fair=fair,
        hindsight=np.isin(evidence.question_ids, list(version.corrected_questions))[evidence.answer_questions]
        | _redone(evidence, version),
    )
    if scale.unit != "span":
        return found
    return replace(found, characters=against_consensus(evidence, version.spans, found.marked))


def _in_one_kind(
    scale: Scale, classes: tuple[str, ...], gives: Gives, codes: Integers, numbers: dict[str, Floats]
) -> tuple[Integers, dict[str, Floats]]:
    """A judge may give grades on some answers and scores on others, as in `False if not answer else similarity`.

    Leaving out the rarer kind would measure it on answers of its own choosing. So a grade among scores counts as its
    share of the scale, and a score among grades as the nearest grade.
    """
    scores, graded = numbers["score"], codes != ABSENT
    only_graded, only_scored = graded & np.isnan(scores), ~graded & ~np.isnan(scores)
    if not (only_graded.any() and only_scored.any() and scale.scores):
        return codes, numbers
    shares = floats([scale.share(scale.scores[name]) if name in scale.scores else np.nan for name in classes])
    if gives == "score":
        return np.where(only_graded, ABSENT, codes), numbers | {"score": np.where(only_graded, shares[codes], scores)}
    codes = codes.copy()
    codes[only_scored] = np.nanargmin(np.abs(scores[only_scored, None] - shares), axis=1)
    return codes, numbers | {"score": np.where(only_scored, np.nan, scores)}


def _scope(evidence: Evidence, attempted: Mask, fair: Mask) -> tuple[tuple[str, ...], Mask]:
    """A judge that came after a system's retirement has judged only its shared answers, which are no sample of it."""
    if not evidence.random_sample:
        return (), attempted | ~evidence.retired
    own = evidence.retired & evidence.has_label & fair[evidence.answer_questions]
    passed_over, in_scope = [], np.ones(evidence.answer_count, bool)
    for system in (each for each in evidence.systems if each.data.retired):
        wanted = system.reached[own[system.reached]]
        if attempted[wanted].sum() < COVERED * len(wanted):
            passed_over.append(system.name)
            in_scope[system.reached] = False
    for system in (each for each in evidence.systems if passed_over and each.name not in passed_over):
        in_scope[system.reached] = True
    return tuple(passed_over), in_scope


def _redone(evidence: Evidence, version: JudgeData) -> Mask:
    """The verdicts that differ from its previous version's, if the labelled answers alone were judged again."""
    if not version.changed:
        return np.zeros(evidence.answer_count, bool)
    changed, labelled = np.isin(evidence.answer_ids, list(version.changed)), evidence.has_label
    return changed & labelled & Design.simple(len(changed)).drawn_unevenly(labelled, floats(changed))


def repeats_of(evidence: Evidence, verdicts: Verdicts) -> tuple[Integers, Floats]:
    """The answers that were judged again, and a column per repeat of their class codes or scores. NaN: none."""
    found = [row for row in verdicts.version.repeats if row[0] in evidence.answer_rows]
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


_Columns = tuple[_Texts, _Texts, _Texts, dict[str, Floats]]  # statuses, values, reported models and numbers


def _read_columns(evidence: Evidence, version: JudgeData) -> _Columns:
    """Rows are read a few at a time, which keeps memory flat."""
    texts = statuses, values, models = [_Texts(evidence.answer_count) for _column in range(3)]
    numbers = {name: np.full(evidence.answer_count, np.nan) for name in NUMBERS}
    known = (row for row in version.verdicts if row[0] in evidence.answer_rows)
    while chunk := list(islice(known, ROWS_AT_ONCE)):
        give_way()
        ids, *columns = zip(*chunk, strict=True)
        rows = np.array([evidence.answer_rows[pk] for pk in ids])
        for column, given in zip(texts, columns, strict=False):
            column.put(rows, given)
        for name, given in zip(NUMBERS, columns[len(texts) :], strict=True):
            if given.count(None) < len(given):
                numbers[name][rows] = np.array(given, float)
    return statuses, values, models, numbers


def _parts(evidence: Evidence, version: JudgeData) -> dict[int, Parts]:
    # An imported verdict's detail can hold anything.
    return {
        evidence.answer_rows[pk]: {
            name: {part: str(value) for part, value in said.items()}
            for name, said in parts.items()
            if isinstance(said, dict)
        }
        for pk, parts in version.parts.items()
        if isinstance(parts, dict) and pk in evidence.answer_rows
    }


def _vocabulary(scale: Scale, spoken: set[str], version: JudgeData) -> tuple[str, ...]:
    kind = EVALUATORS.get(version.evaluator)
    fine, coarse = set(scale.values) - set(scale.classes), set(scale.classes) - set(scale.values)
    if spoken & coarse or not (spoken & fine or (kind and kind.follows_rubric)):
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
