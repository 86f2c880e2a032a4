"""The confidence above which a judge's verdicts can be accepted unseen, with a guarantee on their error rate."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.errors import InputError
from kappadesk.stats.arrays import floats
from kappadesk.stats.estimate import Estimate, Reason, tidy
from kappadesk.stats.intervals import proportion

STRICTEST_FIRST = np.arange(95, -1, -5) / 100


@dataclass(frozen=True)
class Threshold:
    confidence: float  # verdicts at least this confident are accepted
    share: float  # of all answers
    labelled: int  # accepted answers that have a label
    errors: int
    error_rate: Estimate
    error_bound: float  # exact and one-sided; the guarantee holds only for the chosen threshold
    passed: bool | None  # None: not tested, for too few labels or after a failure


@dataclass(frozen=True)
class AutoAccept:
    chosen: Threshold | None  # None: accept nothing
    curve: tuple[Threshold, ...]  # strictest first
    labels_needed: int  # accepted, labelled answers that a threshold must expect before it is tested
    reason: Reason | None = None  # set when no threshold could be tested at all


def auto_accept(confidence: ArrayLike, wrong: ArrayLike, error_limit: float, *, risk: float = 0.1) -> AutoAccept:
    """With probability 1 - `risk`, accepted verdicts disagree with people at a rate of at most `error_limit`.

    Pass one answer per question, labelled or not. `confidence` is NaN where there is none. `wrong` is NaN outside the
    random sample, and above 0 for an error: a tied consensus label counts as one. Split `risk` across a cascade.
    """
    if not (0 < error_limit < 1 and 0 < risk < 1):
        raise InputError("The error limit and the risk must each lie between 0 and 1.")
    confidences, errors = floats(confidence), floats(wrong)
    needed = 2 * math.ceil(math.log(risk) / math.log1p(-error_limit))
    given, labelled = confidences[~np.isnan(confidences)], ~np.isnan(errors)
    if not len(given):
        return AutoAccept(None, (), needed, Reason.NOT_APPLICABLE)
    curve, stopped = [], False
    for level in np.unique(np.quantile(given, STRICTEST_FIRST, method="lower"))[::-1].tolist():
        accepted = confidences >= level
        share = float(accepted.mean())
        n, mistakes = int((accepted & labelled).sum()), int((accepted & (errors > 0)).sum())
        bound = upper_error_bound(mistakes, n, risk)
        passed = None if stopped or tidy(share * labelled.sum()) < needed else bound <= error_limit
        stopped = stopped or passed is False
        curve.append(Threshold(level, share, n, mistakes, proportion(mistakes, n), bound, passed))
    chosen = next((point for point in reversed(curve) if point.passed), None)
    untested = Reason.TOO_FEW_LABELS if labelled.any() else Reason.NO_LABELS
    return AutoAccept(chosen, tuple(curve), needed, None if chosen or stopped else untested)


def upper_error_bound(errors: int, n: int, risk: float) -> float:
    """Clopper and Pearson's: the rate at which so few errors would be seen with probability `risk`."""
    from scipy.special import betaincinv

    return 1.0 if errors == n else float(betaincinv(errors + 1, n - errors, 1 - risk))
