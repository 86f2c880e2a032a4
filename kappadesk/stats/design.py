"""How a system's questions were sampled, and how much each counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.estimate import lopsided


@dataclass(frozen=True, eq=False)
class Design:
    """One entry per question. The labelled questions of each stratum are a random sample of that stratum.

    Never change its arrays in place: `Frame.of` keeps what it has worked out from them.
    """

    strata: Integers
    clusters: Integers  # questions that are sampled together, as the turns of a conversation are
    weights: Floats
    unscored: Mask  # sampled, and it turned out to have nothing to score
    noise: Floats  # the variance that its score would still have if it were labelled

    @classmethod
    def simple(cls, size: int) -> "Design":
        return cls(np.zeros(size, np.intp), np.arange(size), np.ones(size), np.zeros(size, bool), np.zeros(size))

    @property
    def cluster_shares(self) -> Floats:
        return np.bincount(self.clusters, self.weights) / self.weights.sum()

    def take(self, rows: Mask | Integers) -> "Design":
        return Design(self.strata[rows], self.clusters[rows], self.weights[rows], self.unscored[rows], self.noise[rows])

    def split(self, by: ArrayLike) -> "Design":
        """Divides each stratum by codes from 0 up, which must owe nothing to the labels.

        Where that divides none, the design itself is returned, so that `Frame.of` knows it again.
        """
        codes = np.asarray(by, np.intp)
        strata = self.strata * (codes.max(initial=0) + 1) + codes
        if np.count_nonzero(np.bincount(strata)) == np.count_nonzero(np.bincount(self.strata)):
            return self
        return Design(strata, self.clusters, self.weights, self.unscored, self.noise)

    def crossed(self, other: "Design") -> "Design":
        """For the difference between two systems on the same questions."""
        weights, noise = (self.weights + other.weights) / 2, self.noise + other.noise
        return Design(self.split(other.strata).strata, self.clusters, weights, self.unscored, noise)

    def unsampled(self, labelled: ArrayLike) -> Mask:
        """Marks the questions of the strata that have no label."""
        return (np.bincount(self.strata, np.asarray(labelled, bool)) == 0)[self.strata]

    def drawn_unevenly(self, sampled: Mask, values: Floats) -> bool:
        """Whether the sample's total of these values is too far from that of a random sample of each stratum."""
        sizes, counts = np.bincount(self.strata), np.bincount(self.strata, sampled)
        centred = values - (np.bincount(self.strata, values) / np.maximum(sizes, 1))[self.strata]
        shares = (counts / np.maximum(sizes, 1))[self.strata]
        spread = np.bincount(self.clusters, centred * np.sqrt(shares * (1 - shares)))
        return lopsided(float(centred[sampled].sum()), float(spread @ spread))
