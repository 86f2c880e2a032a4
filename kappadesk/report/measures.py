"""What a system can be scored on: the criterion's score, the rate of each class, and the citation measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean

import numpy as np

from kappadesk.report.evidence import Evidence, worth
from kappadesk.report.verdicts import Parts, Verdicts
from kappadesk.rubrics.consensus import Votes
from kappadesk.rubrics.scale import CITATION_SCALES, CITATION_SUPPORT, CITATIONS
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.estimate import Bounds
from kappadesk.stats.predictors import Predictor, indicator_predictor, number_predictor
from kappadesk.text.citations import citation_precision, citation_recall

Metric = Callable[[Parts], float | None]


@dataclass(frozen=True, eq=False)
class Measure:
    bounds: Bounds
    human: Floats  # by answer; NaN where it has no label, or nothing in it has a score
    labelled: Mask
    face: Callable[[Verdicts, Integers], Floats | None]  # of some answers; None if the judge does not speak of this
    predictor: Callable[[Verdicts, Integers], Predictor]  # for some answers


def score_measure(evidence: Evidence) -> Measure:
    scale = evidence.scale
    predictor = _predictors(lambda classes: np.nan_to_num(worth(scale, classes)), scale.bounds, scale.bounds)
    made: dict[tuple[Verdicts, bytes], Predictor] = {}  # each pair of systems asks for the same ones again

    def remembered(verdicts: Verdicts, answers: Integers) -> Predictor:
        if (key := (verdicts, answers.tobytes())) not in made:
            made[key] = predictor(verdicts, answers)
        return made[key]

    return Measure(scale.bounds, evidence.scores, evidence.has_label, lambda judge, own: judge.face[own], remembered)


def rate_measures(evidence: Evidence) -> dict[str, Measure]:
    """Each merged class that has a score, followed by the values that merge into it."""
    scale = evidence.scale
    names = [name for own in scale.classes for name in (own, *(v for v in scale.values if scale.merge(v) == own))]
    return {name: _rate(evidence, name) for name in dict.fromkeys(names) if name in scale.scores}


def citation_measures(evidence: Evidence, judges: Sequence[Verdicts]) -> dict[str, Measure]:
    """Recall and precision, in the report of either of the two criteria that citation labelling has."""
    votes = {scale.name: labels for scale, labels in evidence.data.citations.items()}
    if evidence.scale.name not in votes or CITATIONS.name not in votes:
        return {}
    if any(not set(scale.values) <= set(CITATION_SCALES[scale.name].values) for scale in evidence.data.citations):
        return {}
    measures = {"recall": _citation(evidence, judges, {CITATIONS.name: votes[CITATIONS.name]}, _recall)}
    if CITATION_SUPPORT.name in votes:
        measures["precision"] = _citation(evidence, judges, votes, _precision)
    return measures


def _rate(evidence: Evidence, name: str) -> Measure:
    scale = evidence.scale
    is_class = name in scale.classes

    @cache
    def counts(classes: tuple[str, ...]) -> Floats:
        """Believed as it is, a merged verdict means the best of its values, as its score does."""
        in_class = np.array([name in (each, scale.merge(each)) or each == scale.merge(name) for each in classes])
        return (in_class if is_class else in_class & (worth(scale, classes) == scale.scores[name])).astype(float)

    def face(verdicts: Verdicts, answers: Integers) -> Floats | None:
        if verdicts.gives == "score" or not (is_class or name in verdicts.classes):
            return None
        shares = verdicts.shares.take(answers, axis=0) @ counts(verdicts.classes)
        return np.where(np.isnan(verdicts.face[answers]), np.nan, shares)

    ends = float(name == scale.bottom_class), float(scale.scores[name] == scale.bounds[1])
    members = np.array([name in (value, scale.merge(value)) for value in scale.values], float)
    shares = (
        evidence.shares_of(evidence.items.merged) if is_class and scale.classes != scale.values else evidence.shares
    )
    return Measure((0, 1), shares @ members, evidence.has_label, face, _predictors(counts, (0, 1), ends))


def _predictors(
    worth_of: Callable[[tuple[str, ...]], Floats], bounds: Bounds, ends: Bounds
) -> Callable[[Verdicts, Integers], Predictor]:
    """`worth_of` gives what each of a judge's classes is worth, and `ends` what its scores of 0 and 1 are."""

    def predictor(verdicts: Verdicts, answers: Integers) -> Predictor:
        if verdicts.gives == "score":
            return number_predictor(verdicts.numbers["score"][answers], bounds, ends)
        return indicator_predictor(verdicts.indicators.take(answers, axis=0), worth_of(verdicts.classes), bounds)

    return predictor


def _recall(parts: Parts) -> float | None:
    return citation_recall(parts.get(CITATIONS.name, {}))


def _precision(parts: Parts) -> float | None:
    return citation_precision(parts.get(CITATIONS.name, {}), parts.get(CITATION_SUPPORT.name, {}))


def _citation(
    evidence: Evidence, judges: Sequence[Verdicts], votes: dict[str, dict[int, dict[str, Votes]]], metric: Metric
) -> Measure:
    human, labelled = np.full(evidence.answer_count, np.nan), np.zeros(evidence.answer_count, bool)
    for answer_id in votes[CITATIONS.name].keys() & evidence.answer_rows.keys():
        row = evidence.answer_rows[answer_id]
        references = {
            name: {part: each.consensus for part, each in by_answer.get(answer_id, {}).items() if each.consensus}
            for name, by_answer in votes.items()
        }
        labelled[row] = bool(references[CITATIONS.name])
        # A tie counts half at its worst value and half at its best.
        ends = [metric(_untied(references, pick)) for pick in (min, max)]
        if given := [end for end in ends if end is not None]:
            human[row] = fmean(given)
    said = {}
    for judge in judges:
        said[judge] = np.full(evidence.answer_count, np.nan)
        said[judge][list(judge.parts)] = np.array([metric(parts) for parts in judge.parts.values()], float)
    return Measure(
        (0, 1),
        human,
        labelled,
        lambda judge, answers: said[judge][answers] if judge.parts else None,
        lambda judge, answers: number_predictor(said[judge][answers], (0, 1)),
    )


def _untied(references: dict[str, dict[str, dict[str, float]]], pick: Callable[..., str]) -> Parts:
    scores = CITATIONS.scores | CITATION_SUPPORT.scores
    return {
        name: {part: pick(tied, key=lambda value: scores.get(value, 0.5)) for part, tied in parts.items()}
        for name, parts in references.items()
    }
