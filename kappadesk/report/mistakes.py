"""Chooses a few answers to show. They are the first in the project's random order, and never from the sealed half."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kappadesk.report.evidence import Evidence, Responses, worth
from kappadesk.report.mistake_values import Mistake, Mistakes
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import ABSENT, Integers, Mask

SHOWN = 3


def find_mistakes(evidence: Evidence, judge: Verdicts | None, system: Responses | None) -> Mistakes:
    """Only on a criterion about whole answers."""
    if not evidence.scale.whole:
        return Mistakes()
    return Mistakes(
        judge.name if judge else None,
        _of_judge(evidence, judge) if judge else (),
        system.name if system else None,
        _of_system(evidence, system) if system else (),
    )


def _of_judge(evidence: Evidence, judge: Verdicts) -> tuple[Mistake, ...]:
    items, people = evidence.items, evidence.consensus(judge.classes).argmax(axis=1)
    # A verdict that was made again after review has lost its first reason.
    redone = judge.hindsight | np.isin(evidence.answer_ids, list(judge.version.before_review))
    wrong = judge.measurable & (judge.item_codes != ABSENT) & (judge.item_codes != people) & ~redone[items.answers]
    rows = _first(evidence, wrong & _undisputed(evidence, judge.classes))
    ids = [evidence.answer_ids[answer] for answer in items.answers[rows]]
    reasons = judge.version.reasons(ids)
    return tuple(
        replace(mistake, verdict=judge.classes[judge.item_codes[row]], reason=reasons.get(pk, ""))
        for row, pk in zip(rows, ids, strict=True)
        for mistake in _quoted(evidence, row, judge.classes[people[row]])
    )


def _of_system(evidence: Evidence, system: Responses) -> tuple[Mistake, ...]:
    scale, items = evidence.scale, evidence.items
    people = items.consensus.argmax(axis=1)
    worst = worth(scale, scale.values)[people] == scale.bounds[0]
    rows = _first(evidence, worst & evidence.given_by(system)[items.answers] & _undisputed(evidence, scale.values))
    return tuple(mistake for row in rows for mistake in _quoted(evidence, row, scale.values[people[row]]))


def _undisputed(evidence: Evidence, classes: Sequence[str]) -> Mask:
    """By item. People's label is the only one given, and review has left it: nobody has still to settle it blind."""
    given = evidence.items.counts @ evidence.merging(tuple(classes))
    blind, reviewed = (evidence.consensus(tuple(classes), reviewed=each) for each in (False, True))
    return ((given > 0).sum(axis=1) == 1) & (blind.max(axis=1) == 1) & (blind == reviewed).all(axis=1)


def _first(evidence: Evidence, among: Mask) -> Integers:
    """Items, at most one to a question."""
    items = evidence.items
    rows = np.flatnonzero(among & items.counted & ~evidence.sealed[items.questions])
    rows = rows[np.argsort(items.answers[rows], kind="stable")]
    return rows[np.unique(items.questions[rows], return_index=True)[1][:SHOWN]]


def _quoted(evidence: Evidence, item: int, label: str) -> list[Mistake]:
    """Empty if the answer has just been removed."""
    row, question = evidence.items.answers[item], evidence.items.questions[item]
    digests = evidence.question_digests[question], evidence.answer_digests[row]
    return [Mistake(*texts, label, *digests) for texts in evidence.data.texts([evidence.answer_ids[row]]).values()]
