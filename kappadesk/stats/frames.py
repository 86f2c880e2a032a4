"""Which questions of each stratum are labelled, and what follows from that before any score is read."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kappadesk.stats.arrays import Floats, Integers, Mask, group_sums
from kappadesk.stats.design import Design


@dataclass(frozen=True, eq=False)
class StratumFrame:
    rows: Integers
    shares: Floats  # of its weight, by row
    sample: Integers  # the labelled rows
    sample_shares: Floats
    sample_clusters: Integers | None  # None where each labelled question is a cluster of its own
    weight: float
    labelled_share: float  # of its weight
    design_effect: float  # how many labels it takes to be worth one independent label
    spread: float  # how much more than an average cluster the cluster of an unseen error may weigh
    is_noisy: bool  # its scores would still vary if all of it were labelled

    @classmethod
    def of(cls, design: Design, rows: Integers, labelled: Mask) -> "StratumFrame":
        sample = rows[labelled[rows]]
        weights, own, n = design.weights[rows], design.weights[sample], len(sample)
        total, sampled = float(weights.sum()), float(own.sum())
        everywhere = group_sums(weights, design.clusters[rows])
        clusters = design.clusters[sample] if len(everywhere) < len(rows) else None
        heavier = max(1.0, (1 - sampled / total) / (1 - n / len(rows))) if n < len(rows) else 1.0
        return cls(
            rows=rows,
            shares=weights / total,
            sample=sample,
            sample_shares=own / sampled if n else own,
            sample_clusters=clusters,
            weight=total,
            labelled_share=sampled / total,
            design_effect=heavier * n / len(group_sums(own, clusters)) if n else 1.0,
            spread=float(everywhere.dot(everywhere)) * len(everywhere) / total**2,
            is_noisy=bool(np.count_nonzero(design.noise[rows])),
        )


@dataclass(frozen=True, eq=False)
class Frame:
    design: Design
    strata: tuple[StratumFrame, ...]

    @classmethod
    def of(cls, design: Design, labelled: Mask) -> "Frame":
        """The last two are kept, since a system's score and its rates, corrected or not, all have the same one."""
        if labelled.shape != design.strata.shape:
            raise ValueError("The design needs one entry per question, as the labels have.")
        return _frame(design, labelled.tobytes())

    @cached_property
    def weight(self) -> float:
        return sum(each.weight for each in self.strata)

    @cached_property
    def noise(self) -> float:
        """The variance that labelling noise gives the mean of the whole set."""
        return float((self.design.weights**2).dot(self.design.noise)) / self.weight**2

    @cached_property
    def effective_size(self) -> float:
        return self.weight**2 / float((group_sums(self.design.weights, self.design.clusters) ** 2).sum())

    @cached_property
    def overlapping(self) -> bool:
        """Whether some cluster lies in several strata that are not wholly labelled."""
        groups = [self.design.clusters[each.rows] for each in self.strata if len(each.sample) < len(each.rows)]
        return len(groups) > 1 and len(np.unique(np.concatenate(groups))) < sum(len(np.unique(each)) for each in groups)


@lru_cache(maxsize=2)
def _frame(design: Design, labelled: bytes) -> Frame:
    mask, codes = np.frombuffer(labelled, bool), np.bincount(design.strata).nonzero()[0]
    return Frame(design, tuple(StratumFrame.of(design, (design.strata == code).nonzero()[0], mask) for code in codes))
