"""The questions that two systems answer differently. Only they need labels: elsewhere the difference is zero."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kappadesk.report.change_values import ChangedQuestion, ChangedQuestions
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.strata import Stratum
from kappadesk.stats.arrays import Floats, Integers
from kappadesk.stats.estimate import tidy


@dataclass(frozen=True, eq=False)
class Changes:
    """What a difference rests on."""

    questions: Integers  # all the changed ones, in the random order
    first: Floats  # each system's score on them, and NaN where the difference does not use it
    second: Floats
    left: int  # those that labels could still add
    skipped: int
    unshared: int = 0  # those used whose answers no one person has labelled, which a comparison queue asks for again

    @property
    def used(self) -> Integers:
        return np.flatnonzero(~np.isnan(self.first - self.second))


def sampled_among(evidence: Evidence, system: Responses, places: Integers, before: int | None = None) -> Responses:
    """The system with these of its questions as a stratum, whose sample is the finished start of their own order.

    `before` is the question at which that sample ends at the latest. Where nothing changes, it is the same object.
    """
    if before is None and not _goes_further(evidence, system, places):
        return system
    ids, among = evidence.question_ids[system.questions], np.zeros(len(system.questions), bool)
    among[places] = True
    chosen = set(ids[among].tolist())
    progress = evidence.data.sample.progress
    strata = [
        Stratum.of((each for each in own.responses if each.question_id in chosen), own.declared, progress)
        for own in system.sample.strata
    ]
    kept = ~among | (before is None or system.questions < before)
    labelled = system.labelled | np.isin(ids, [each.question_id for own in strata for each in own.labelled])
    skipped = system.skipped | np.isin(ids, [each.question_id for own in strata for each in own.skipped])
    return replace(system, labelled=labelled & kept, skipped=skipped & kept, design=system.design.split(among))


def _goes_further(evidence: Evidence, system: Responses, places: Integers) -> bool:
    """Whether in some stratum the first of these questions beyond the system's sample has been begun."""
    beyond = places[~(system.labelled | system.skipped)[places]]
    if not len(beyond):
        return False
    firsts = beyond[np.unique(system.design.strata[beyond], return_index=True)[1]]
    answers = system.answers[np.searchsorted(system.owners, firsts)]
    return any(evidence.answer_ids[row] in evidence.data.sample.progress.finished for row in answers)


def changed_questions(evidence: Evidence, a: Responses, b: Responses, changes: Changes, most: int) -> ChangedQuestions:
    """Where a did worse than b and where better, with the `most` largest of each."""
    gaps = (changes.first - changes.second).round(9)
    largest = sorted(changes.used.tolist(), key=lambda place: -abs(gaps[place]))
    worse, better = ([place for place in largest if sign * gaps[place] > 0] for sign in (-1, 1))
    answers = {place: _telling(evidence, a, b, changes.questions[place]) for place in worse[:most] + better[:most]}
    texts = evidence.data.texts([pk for pair in answers.values() for pk in pair])

    def shown(places: Sequence[int]) -> tuple[ChangedQuestion, ...]:
        return tuple(
            ChangedQuestion(*texts[new], texts[old][1], tidy(changes.first[place]), tidy(changes.second[place]))
            for place in places[:most]
            for new, old in [answers[place]]
            if new in texts and old in texts  # a removal may have begun meanwhile
        )

    counts = len(changes.questions), len(largest), len(worse), len(better)
    return ChangedQuestions(a.name, b.name, *counts, shown(worse), shown(better))


def _telling(evidence: Evidence, a: Responses, b: Responses, question: int) -> tuple[int, int]:
    """The id of the answer that each gave most often, beyond the other."""
    leads = np.zeros(evidence.answer_count)
    for sign, system in ((1, a), (-1, b)):
        own = system.questions[system.owners] == question
        leads[system.answers[own]] += sign * system.times[own] / system.times[own].sum()
    return evidence.answer_ids[leads.argmax()], evidence.answer_ids[leads.argmin()]
