"""Which kappa leads: the weighted one on an ordered scale, and otherwise the plain one."""

from kappadesk.report.evidence import SEED, worth
from kappadesk.rubrics.scale import Scale
from kappadesk.stats.agreement import agreement
from kappadesk.stats.arrays import Floats, Integers
from kappadesk.stats.coefficients import mismatch, squared_gaps
from kappadesk.stats.estimate import Estimate


def distances(scale: Scale, classes: tuple[str, ...]) -> Floats:
    """How much each kind of disagreement counts."""
    return squared_gaps(worth(scale, classes)) if scale.ordered else mismatch(len(classes))


def headline_kappa(
    scale: Scale, people: Floats, judge: Floats, classes: tuple[str, ...], clusters: Integers
) -> Estimate:
    found = agreement(people, judge, len(classes), questions=clusters, scores=worth(scale, classes), seed=SEED)
    return found.weighted_kappa if scale.ordered else found.kappa
