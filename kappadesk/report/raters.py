"""Who labelled what: the figures that depend on the people and not on the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kappadesk.report.evidence import Evidence, Responses, mean_by, ratio, worth
from kappadesk.report.values import Severity
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.comparisons import among_many
from kappadesk.stats.estimate import Estimate, tidy
from kappadesk.stats.intervals import mean
from kappadesk.stats.raters import label_variance, unpaired_gap, variances_within

FEWEST_SHARED = 10  # answers, for comparing a person with others on the same answers
OTHER_PEOPLE = 0.4  # the sum of squared gaps in raters' shares. Replacing one of two raters makes it 0.5


@dataclass(frozen=True, eq=False)
class Raters:
    evidence: Evidence
    names: list[str]
    rows: Integers  # by answer: its row in `scores`. All that have no rating share the last
    scores: Floats  # each rater's score of each answer, or NaN

    @classmethod
    def of(cls, evidence: Evidence) -> "Raters":
        items, values = evidence.items, worth(evidence.scale, evidence.scale.values)
        names = sorted({name for ratings in items.ratings for name in ratings})
        columns = {name: column for column, name in enumerate(names)}
        rated = np.unique(items.answers)
        rows = np.full(evidence.answer_count, len(rated))
        rows[rated] = np.arange(len(rated))
        given = [
            (row, columns[name], code)
            for row, ratings in zip(rows[items.answers].tolist(), items.ratings, strict=True)
            for name, code in ratings.items()
        ]
        places, raters, codes = np.array(given, np.intp).reshape(-1, 3).T
        shape = len(rated) + 1, len(names)
        scores = mean_by(places * len(names) + raters, values[codes], shape[0] * shape[1])
        return cls(evidence, names, rows, scores.reshape(shape))

    def by_question(self, system: Responses, places: Integers) -> tuple[Floats, Floats]:
        """For these of its questions, with a column per rater: their share of the label, and their own score."""
        if len(system.answers) == len(system.questions):
            rows = self.rows[system.answers[places]]
            return self._label_shares.take(rows, axis=0), self.scores.take(rows, axis=0)
        kept = np.bincount(places, minlength=len(system.questions))[system.owners] > 0
        owners, times = np.searchsorted(places, system.owners[kept]), system.times[kept, None]
        rows = self.rows[system.answers[kept]]
        shares, own = np.zeros((2, len(places), len(self.names)))
        np.add.at(shares, owners, times * self._label_shares[rows])
        np.add.at(own, owners, times * self.scores[rows])
        totals = np.bincount(owners, times[:, 0], len(places))[:, None]
        return shares / totals, own / totals

    @cached_property
    def _label_shares(self) -> Floats:
        """Like `scores`: each rater's share of each answer's label."""
        rated = ~np.isnan(self.scores)
        return rated / np.maximum(rated.sum(axis=1, keepdims=True), 1)

    def differ(self, some: Sequence[Responses], others: Sequence[Responses]) -> bool:
        """Whether largely other people labelled their samples, or someone lenient or strict did more of one side."""
        first, second = self._shares(some), self._shares(others)
        if not (first.any() and second.any()):
            return False
        gaps, margin = np.abs(first - second), self.evidence.settings.target_margin
        if gaps @ gaps > OTHER_PEOPLE:
            return True
        return bool(gaps.max() * np.ptp(self.evidence.scale.bounds) >= margin) and any(
            abs(each.gap.value or 0) * gaps[self.names.index(each.rater)] >= margin
            for system in (*some, *others)
            for each in self.severities(system)
        )

    def _shares(self, systems: Sequence[Responses]) -> Floats:
        """By rater: their share of the labels in these samples."""
        labels = np.sum([self.by_question(each, np.flatnonzero(each.labelled))[0].sum(axis=0) for each in systems], 0)
        return labels / max(labels.sum(), 1)

    def noise(self, a: Responses, b: Responses) -> float | None:
        """An upper limit on the noise variance of the gap between two consensus labels. It takes double labels."""
        if (pair := frozenset((a, b))) not in self._noises:
            self._noises[pair] = self._noise(a, b)
        return self._noises[pair]

    @cached_property
    def _noises(self) -> dict[frozenset[Responses], float | None]:
        return {}

    def _noise(self, a: Responses, b: Responses) -> float | None:
        evidence, items = self.evidence, self.evidence.items
        if not evidence.scale.whole or np.isnan(self._values).any():
            return None
        given = evidence.given_by(a) | evidence.given_by(b)
        rows = (items.counted & given[items.answers]).nonzero()[0]
        variance = label_variance(self._variances[rows], self._values, items.clusters[rows])
        return None if variance is None else variance * float(2 - self._halved[rows].sum() / len(rows))

    @cached_property
    def _values(self) -> Floats:
        return worth(self.evidence.scale, self.evidence.scale.values)

    @cached_property
    def _variances(self) -> Floats:
        return variances_within(self.evidence.items.counts, self._values)

    @cached_property
    def _halved(self) -> Mask:
        """The mean of two labels has half the noise. Where an answer divides people, a majority of three has it all."""
        return (self.evidence.items.counts.sum(axis=1) == 2) & ~self.evidence.items.adjudicated

    def severities(self, system: Responses) -> list[Severity]:
        """The people whose grading, set against the others', moves this system's score, most unusual first."""
        sampled = (
            system.labelled[system.owners]
            & ~self.evidence.answers_with(self.evidence.items.adjudicated)[system.answers]
        )
        if len(self.names) < 2 or not sampled.any():
            return []
        scores, strata = self.scores[self.rows[system.answers[sampled]]], system.design.strata[system.owners[sampled]]
        # The answers that a release changed differ from those that it kept, whoever labels them.
        strata = strata.astype(np.int64) * self.evidence.answer_count + self._givers[system.answers[sampled]]
        found = [
            self._severity(rater, scores, strata, int(system.labelled[system.owners].sum()))
            for rater in range(len(self.names))
        ]
        return sorted(filter(None, found), key=lambda each: -abs(each.shift * (each.gap.value or 0)))

    def _severity(self, rater: int, scores: Floats, strata: Integers, sampled: int) -> Severity | None:
        low, high = self.evidence.scale.bounds
        own, others = scores[:, rater], _mean_of_others(scores, rater)
        rated, counts = ~np.isnan(own), (~np.isnan(scores)).sum(axis=1)
        if not rated.any():
            return None
        gap = self._paired_gaps[rater]
        if gap.n < FEWEST_SHARED:
            gap = unpaired_gap(
                np.where(rated, own, others)[counts > 0], rated[counts > 0], strata[counts > 0], high - low
            )
        if gap.value is None or not among_many(gap, len(self.names), (low - high, high - low)).excludes(0):
            return None
        # Alone, a person decides the label, and as one of two, half of it. Among more they are outvoted.
        shift = (gap.value * (rated & (counts == 1)).sum() + (own - others)[rated & (counts == 2)].sum() / 2) / sampled
        if abs(shift) < self.evidence.settings.target_margin:
            return None
        return Severity(self.names[rater], tidy(rated.sum() / sampled), gap, tidy(shift))

    @cached_property
    def _givers(self) -> Integers:
        """By answer: a code for the set of systems that gave it."""
        codes = np.zeros(self.evidence.answer_count, np.int64)
        for system in self.evidence.systems:
            codes[system.answers] += len(codes)
            codes = np.unique(codes, return_inverse=True)[1]
        return codes

    @cached_property
    def _paired_gaps(self) -> list[Estimate]:
        """Each person's score minus the others' on the same answers."""
        low, high = self.evidence.scale.bounds
        shared: Mask = (~np.isnan(self.scores)).sum(axis=1) > 1
        scores, clusters = self.scores[shared], self.evidence.answer_clusters[shared[self.rows]]
        return [
            mean(scores[:, rater] - _mean_of_others(scores, rater), (low - high, high - low), clusters)
            for rater in range(len(self.names))
        ]


def _mean_of_others(scores: Floats, rater: int) -> Floats:
    others = np.delete(scores, rater, axis=1)
    return ratio(np.nansum(others, axis=1), (~np.isnan(others)).sum(axis=1))
