"""People's labels beside a judge's verdicts. On an ordered scale the weighted kappa leads."""

from dataclasses import dataclass, replace

import numpy as np

from kappadesk.report.evidence import SEED, Evidence, worth
from kappadesk.report.verdicts import Verdicts
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.agreement import Agreement, agreement, kappa_alone, kappa_within
from kappadesk.stats.arrays import Floats, Integers, Mask, row_sums
from kappadesk.stats.characters import character_agreement
from kappadesk.stats.coefficients import mismatch, squared_gaps
from kappadesk.stats.estimate import Estimate


def distances(scale: Scale, classes: tuple[str, ...]) -> Floats:
    """How much each kind of disagreement counts."""
    return squared_gaps(worth(scale, classes)) if scale.ordered else mismatch(len(classes))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Both sides are rows of weights on `classes`."""

    scale: Scale
    classes: tuple[str, ...]
    people: Floats
    judge: Floats
    clusters: Integers
    characters: Floats | None = None  # on a criterion of marked words, where kappa is over these

    @classmethod
    def of(
        cls, evidence: Evidence, verdicts: Verdicts, rows: Mask | Integers, classes: tuple[str, ...] = ()
    ) -> "Pairs":
        """For these items, by default in the judge's own classes."""
        scale, classes = evidence.scale, classes or verdicts.classes
        rows = np.arange(len(verdicts.item_codes))[rows]
        people, judge = evidence.consensus(classes), verdicts.item_weights(scale, classes)
        sides = people.take(rows, axis=0), judge.take(rows, axis=0)
        characters = None if verdicts.characters is None else verdicts.characters[rows]
        return cls(scale, classes, *sides, evidence.items.clusters[rows], characters)

    @property
    def both(self) -> Mask:
        """The rows that have a label and a verdict."""
        return row_sums(self.people) * row_sums(self.judge) > 0

    @property
    def distances(self) -> Floats:
        return distances(self.scale, self.classes)

    def agreement(self) -> Agreement:
        scores = worth(self.scale, self.classes)
        return agreement(self.people, self.judge, len(self.classes), questions=self.clusters, scores=scores, seed=SEED)

    def kappa(self) -> Estimate:
        if self.characters is not None:
            return character_agreement(self.characters[self.both], self.clusters[self.both], SEED).kappa
        return kappa_alone(self.people, self.judge, self.distances, self.clusters, SEED)

    def kappa_within(self, groups: Integers, weights: Floats) -> Estimate:
        if self.characters is None:
            return kappa_within(self.people, self.judge, groups, weights, self.distances, self.clusters)
        rows, cells = np.nonzero(self.characters)  # each stands for its characters
        sides, sizes = np.eye(2)[[cells // 2, cells % 2]], weights[rows] * self.characters[rows, cells]
        found = kappa_within(sides[0], sides[1], groups[rows], sizes, self.distances, self.clusters[rows])
        return replace(found, n=len(self.people))
