"""What people would have scored a system, from a random sample of their labels and judges' verdicts on everything.

`labels` has one score per question of the system, and NaN for every question outside the labelled sample. `design` says
how the sample was drawn; without it, it is a simple random one.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial, reduce

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats.arrays import Floats, Integers, Mask, floats
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import MIN_LABELS, Bounds, Estimate, Reason, Z, tidy
from kappadesk.stats.frames import Frame
from kappadesk.stats.intervals import p_value_of
from kappadesk.stats.predictors import Predictor
from kappadesk.stats.strata import Combined, Stratum, Unpaired

PROVISIONAL_BELOW = 50
MAX_JUDGES = 3
RIDGE = 2.0
MOST_UNSAMPLED = 1 / 3  # with this share of the weight in strata without labels, there is no figure


class Target(StrEnum):
    THIS_SET = "this_set"
    QUESTIONS_LIKE_THESE = "questions_like_these"


@dataclass(frozen=True)
class Plan:
    """About how many labelled questions a goal takes. None: labelling them all falls short, so add questions."""

    total: int | None
    more: int | None


@dataclass(frozen=True)
class Score:
    estimate: Estimate
    target: Target
    provisional: bool = False
    _fit: Combined | Unpaired | None = field(default=None, repr=False, compare=False)
    _scored_share: float = field(default=1.0, repr=False, compare=False)

    def p_value(self, against: float = 0.0) -> float | None:
        """Two-sided, and below 0.05 exactly when the interval excludes `against`."""
        fit, value = self._fit, self.estimate.value
        if fit is None or value is None:
            return None
        gap = abs(value - against) * self._scored_share
        return p_value_of(gap, lambda z: fit.margin(-1 if value > against else 1, z))

    def plan(self, half_width: float) -> Plan | None:
        """The labels needed for ± `half_width`. To settle a threshold, pass its distance from the value."""
        fit = self._fit
        if fit is None:
            return None

        def enough(place: int) -> bool:
            grown = fit.labelled_up_to(place)
            return (grown.margin(1) + grown.margin(-1)) / 2 <= half_width * self._scored_share

        place = bisect_left(range(fit.size + 1), True, key=enough)
        if place > fit.size:
            return Plan(None, None)
        more = fit.labelled_up_to(place).labelled - fit.labelled
        return Plan(self.estimate.n + more, more)


def human_score(
    labels: ArrayLike, bounds: Bounds, *, target: Target = Target.THIS_SET, design: Design | None = None
) -> Score:
    scores = floats(labels)
    return _over_scored(scores, (), np.ones(len(scores), bool), bounds, target, design or Design.simple(len(scores)))


def corrected_score(
    labels: ArrayLike,
    judges: Sequence[Predictor],
    bounds: Bounds,
    *,
    target: Target = Target.THIS_SET,
    tuned: ArrayLike | None = None,
    design: Design | None = None,
) -> Score:
    """Pass only judges that have attempted every answer, the most tested first: three are used.

    `tuned` marks every question whose label the tuning could see, not only those it picked as examples. People alone
    score that part, and the two parts are combined by size.
    """
    scores = floats(labels)
    labelled, design = ~np.isnan(scores), design or Design.simple(len(scores))
    if any(len(judge.face) != len(scores) for judge in judges):
        raise ValueError("Every judge needs one row per question, as the labels have.")
    if not labelled.any() or not judges:
        reason = Reason.NO_JUDGE if labelled.any() else Reason.NO_LABELS
        return Score(Estimate.unknown(reason, int(labelled.sum())), target)
    seen = np.zeros(len(scores), bool) if tuned is None else np.asarray(tuned, bool)
    if (usable := int(labelled[~seen].sum())) < MIN_LABELS:
        if (labelled | design.unscored).all():
            return human_score(scores, bounds, target=target, design=design)
        return Score(Estimate.unknown(Reason.TOO_FEW_LABELS, usable), target)
    return _over_scored(scores, judges[:MAX_JUDGES], seen, bounds, target, design)


def score_difference(
    labels_a: ArrayLike,
    labels_b: ArrayLike,
    bounds: Bounds,
    judges: Sequence[tuple[Predictor, Predictor]] = (),
    *,
    target: Target = Target.THIS_SET,
    tuned: ArrayLike | None = None,
    design: Design | None = None,
    same: ArrayLike | None = None,
) -> Score:
    """System A minus system B, row by row on the questions both answered. Without judges it is human-only.

    Each pair in `judges` is one judge on A and on B. `bounds` is the scale of one system. `same` marks the questions
    on which both gave the same answer, where the difference is zero whether labelled or not.
    """
    differences = floats(labels_a) - floats(labels_b)
    n, span = int((~np.isnan(differences)).sum()), bounds[1] - bounds[0]
    if same is not None and (known := np.asarray(same, bool)).any():
        differences = np.where(known, 0.0, differences)
        design = (design or Design.simple(len(known))).split(known)
        tuned = known if tuned is None else known | np.asarray(tuned, bool)
    if judges:
        pairs = [a.minus(b) for a, b in judges]
        found = corrected_score(differences, pairs, (-span, span), target=target, tuned=tuned, design=design)
    else:
        found = _as_plain_difference(human_score(differences, (-span, span), target=target, design=design))
    return found if found.estimate.value is None else replace(found, estimate=replace(found.estimate, n=n))


def _as_plain_difference(score: Score) -> Score:
    value, low, high = score.estimate.value, score.estimate.low, score.estimate.high
    if value is None or low is None or high is None or not isinstance(score._fit, Combined) or score._scored_share < 1:
        return score
    fit = replace(score._fit, is_plain_difference=True)
    ends = max(low, value - fit.ceiling(-1, Z)), min(high, value + fit.ceiling(1, Z))
    estimate = Estimate.within(fit.bounds, value, *ends, score.estimate.n)
    return replace(score, estimate=estimate, _fit=fit)


def unpaired_difference(
    a: Score, b: Score, bounds: Bounds, shares: tuple[float, float] = (1, 1), offset: float = 0
) -> Score:
    """A minus B from independent samples, each times its share, plus `offset`. `bounds` is the scale of one system."""
    first, second, span = a.estimate.value, b.estimate.value, bounds[1] - bounds[0]
    if first is None or second is None:
        return a if first is None else b
    assert isinstance(a._fit, Combined) and isinstance(b._fit, Combined)
    fit = Unpaired(a._fit, b._fit, (shares[0] / a._scored_share, shares[1] / b._scored_share))
    value, n = shares[0] * first - shares[1] * second + offset, a.estimate.n + b.estimate.n
    estimate = Estimate.within((-span, span), value, value - fit.margin(-1), value + fit.margin(1), n)
    return Score(estimate, a.target, a.provisional or b.provisional, fit)


def skips_at_ends(
    labels: ArrayLike,
    skipped: ArrayLike,
    bounds: Bounds,
    judges: Sequence[Predictor] = (),
    *,
    target: Target = Target.THIS_SET,
    tuned: ArrayLike | None = None,
    design: Design | None = None,
) -> tuple[Estimate, Estimate]:
    """The score if every skip in the sample were worst, and if every one were best. Without judges, human-only."""
    worst, best = (
        corrected_score(filled, judges, bounds, target=target, tuned=tuned, design=design)
        if judges
        else human_score(filled, bounds, target=target, design=design)
        for filled in (np.where(np.asarray(skipped, bool), end, floats(labels)) for end in bounds)
    )
    return worst.estimate, best.estimate


def label_multiplier(human: Estimate, corrected: Estimate) -> float | None:
    """How many human-only labels each label is worth with the judges' help. It can be below 1."""
    if not human.width or not corrected.width:
        return None
    return tidy((human.width / corrected.width) ** 2)


def _over_scored(
    scores: Floats, judges: Sequence[Predictor], people_only: Mask, bounds: Bounds, target: Target, design: Design
) -> Score:
    """The ratio estimator, for when some questions have nothing to score, and which unlabelled ones is unknown.

    The mean of the others is the value that stays the same when it stands in for them. Its interval is wider by their
    share.
    """
    fit = partial(_fit, judges=judges, people_only=people_only, bounds=bounds, target=target, design=design)
    if not (empty := design.unscored).any():
        return fit(scores)
    n = int((~np.isnan(scores)).sum())
    at_low, at_high = (fit(np.where(empty, end, scores)) for end in bounds)
    if at_low.estimate.value is None or at_high.estimate.value is None:
        return replace(at_low, estimate=replace(at_low.estimate, n=n))
    share = 1 - (at_high.estimate.value - at_low.estimate.value) / (bounds[1] - bounds[0])
    if not n or share <= 0:
        return Score(Estimate.unknown(Reason.NO_CASES, n), at_low.target)
    fitted = fit(np.where(empty, bounds[0] + (at_low.estimate.value - bounds[0]) / share, scores))
    value, low, high = fitted.estimate.value, fitted.estimate.low, fitted.estimate.high
    assert value is not None and low is not None and high is not None
    # An end that was clipped to the scale stays there, since stretching only moves it further out.
    wider = Estimate.within(bounds, value, value - (value - low) / share, value + (high - value) / share, n)
    return replace(fitted, estimate=wider, _scored_share=share)


def _fit(
    scores: Floats, judges: Sequence[Predictor], people_only: Mask, bounds: Bounds, target: Target, design: Design
) -> Score:
    labelled = ~np.isnan(scores)
    if not (n := int(np.count_nonzero(labelled))):
        return Score(Estimate.unknown(Reason.NO_LABELS), target)
    frame = Frame.of(design, labelled)
    if sum(each.weight for each in frame.strata if not len(each.sample)) >= MOST_UNSAMPLED * frame.weight:
        return Score(Estimate.unknown(Reason.PARTLY_SAMPLED, n), target)
    predicted, leverage, fitted = np.zeros(len(scores)), np.zeros(len(scores)), labelled
    is_exact = n == len(scores) and target == Target.THIS_SET
    if judges and not is_exact:
        fitted = labelled & ~people_only
        predicted, leverage = _regress(scores, fitted.nonzero()[0], judges)
        predicted[people_only] = 0
    if judges:
        frame = Frame.of(design.split(people_only), labelled)
    for each in frame.strata:
        if not len(each.sample) and people_only[each.rows[0]]:
            predicted[each.rows] = scores[labelled].sum() / n
    strata = tuple(Stratum.of(each, scores, predicted, leverage, bounds) for each in frame.strata)
    size = frame.effective_size if target == Target.QUESTIONS_LIKE_THESE else None
    fit = Combined(strata, bounds, size, frame.noise, frame.overlapping)
    value = min(max(fit.mean, bounds[0]), bounds[1])
    estimate = Estimate.within(bounds, value, value - fit.margin(-1), value + fit.margin(1), n)
    return Score(estimate, target, bool(np.count_nonzero(fitted) < PROVISIONAL_BELOW and not is_exact), fit)


def _regress(scores: Floats, labelled: Integers, judges: Sequence[Predictor]) -> tuple[Floats, Floats]:
    """Each question's predicted score, and its leverage if it is among the labelled."""
    face, leverage = reduce(np.add, [judge.face for judge in judges]) / len(judges), np.zeros(len(scores))
    columns = np.concatenate([np.ones((len(scores), 1)), *(judge.indicators for judge in judges)], axis=1)
    sample = columns.take(labelled, axis=0)
    products = sample.T @ sample
    products.flat[len(products) + 1 :: len(products) + 1] += RIDGE  # so a verdict that the sample lacks gets no weight
    weights = sample @ np.linalg.inv(products)
    leverage[labelled] = np.vecdot(weights, sample)
    return face + columns @ ((scores - face)[labelled] @ weights), leverage
