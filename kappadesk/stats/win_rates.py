"""How often people would prefer one system's answer to another's, a tie counting half."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kappadesk.stats.arrays import Floats, Mask
from kappadesk.stats.correction import Score, Target, corrected_score, human_score
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.predictors import Predictor

BOUNDS = (0.0, 1.0)
EVEN = 0.5


def win_rate(
    wins: Floats,
    identical: Mask,
    judges: Sequence[Predictor] = (),
    *,
    target: Target = Target.THIS_SET,
    design: Design | None = None,
) -> Score:
    """`wins` has a value from 0 to 1 for each sampled question, and NaN for the others. Without judges, human-only.

    Identical answers tie whether labelled or not, so they are a stratum that is known in full.
    """
    n = int((~np.isnan(wins) & ~identical).sum())
    if not n and not (identical.size and identical.all()):
        return Score(Estimate.unknown(Reason.NO_LABELS if identical.size else Reason.NO_PAIRS), target)
    known, design = np.where(identical, EVEN, wins), (design or Design.simple(len(wins))).split(identical)
    if judges:
        found = corrected_score(known, judges, BOUNDS, target=target, tuned=identical, design=design)
    else:
        found = human_score(known, BOUNDS, target=target, design=design)
    return replace(found, estimate=replace(found.estimate, n=n))
