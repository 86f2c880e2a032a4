"""How a system's questions were sampled, and how much each counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.estimate import lopsided


@dataclass(frozen=True, eq=False)
class Design:
    """One entry per question. The labelled questions of each stratum are a random sample of that stratum."""

    strata: Integers
    clusters: Integers  # questions that are sampled together, as the turns of a conversation are
    weights: Floats

    @classmethod
    def simple(cls, size: int) -> "Design":
        return cls(np.zeros(size, np.intp), np.arange(size), np.ones(size))

    def take(self, rows: ArrayLike) -> "Design":
        kept = np.asarray(rows)
        return Design(self.strata[kept], self.clusters[kept], self.weights[kept])

    def split(self, by: ArrayLike) -> "Design":
        """Divides each stratum by codes from 0 up, which must owe nothing to the labels."""
        codes = np.asarray(by, np.intp)
        return Design(self.strata * (codes.max(initial=0) + 1) + codes, self.clusters, self.weights)

    def unsampled(self, labelled: ArrayLike) -> Mask:
        """Marks the questions of the strata that have no label."""
        return ~np.isin(self.strata, self.strata[np.asarray(labelled, bool)])

    def drawn_unevenly(self, sampled: Mask, values: Floats) -> bool:
        """Whether the sample's total of these values is too far from that of a random sample of each stratum."""
        sizes, counts = np.bincount(self.strata), np.bincount(self.strata, sampled)
        centred = values - (np.bincount(self.strata, values) / np.maximum(sizes, 1))[self.strata]
        shares = (counts / np.maximum(sizes, 1))[self.strata]
        spread = np.bincount(self.clusters, centred * np.sqrt(shares * (1 - shares)))
        return lopsided(float(centred[sampled].sum()), float(spread @ spread))
