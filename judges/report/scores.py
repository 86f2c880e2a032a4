"""One system's score, and the paired difference of two, from the random sample and the judges that may help."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judges.evaluators.registry import EVALUATORS
from judges.models.judges import RECORDED
from judges.report.evidence import Evidence, Mask, Responses
from judges.report.measures import Measure, score_measure
from judges.report.verdicts import Verdicts
from kappadesk.stats.arrays import Floats, Integers
from kappadesk.stats.correction import MAX_JUDGES, MIN_LABELS, Plan, Score, Target, corrected_score, human_score
from kappadesk.stats.estimate import Bounds, Estimate, Reason
from kappadesk.stats.predictors import Predictor


@dataclass(frozen=True)
class Fit:
    """An estimate that can also be tested and planned for."""

    estimate: Estimate
    score: Score | None = None
    stretch: float = 1.0  # of the interval, where only some answers have a score

    @property
    def provisional(self) -> bool:
        return self.score is not None and self.score.provisional

    def p_value(self, against: float = 0.0) -> float | None:
        if self.score is None or self.estimate.value is None:
            return None
        return self.score.p_value(against + (self.estimate.value - against) * (1 - 1 / self.stretch))

    def plan(self, half_width: float) -> Plan | None:
        return self.score.plan(half_width / self.stretch) if self.score else None


@dataclass(frozen=True)
class Scored:
    human: Fit
    corrected: Fit
    judges: tuple[str, ...]  # those in the corrected score
    questions: int

    @property
    def best(self) -> Fit:
        """The corrected score where there is one. The rule is fixed, and never picks the narrower interval."""
        return self.human if self.corrected.estimate.value is None else self.corrected


@dataclass(frozen=True, eq=False)
class _Rows:
    """By question."""

    human: Floats
    labelled: Mask  # has blind labels, in the sample or not
    sampled: Mask
    predictors: list[Predictor]

    def take(self, rows: Mask | Integers) -> "_Rows":
        return _Rows(self.human[rows], self.labelled[rows], self.sampled[rows], [p.take(rows) for p in self.predictors])


def system_score(
    evidence: Evidence,
    system: Responses,
    judges: Sequence[Verdicts],
    *,
    target: Target = Target.THIS_SET,
    measure: Measure | None = None,
    skips_as: float | None = None,
) -> Scored:
    """Pass any judges: those that may enter are chosen here. `skips_as` is a score to give the skipped questions."""
    measure = measure or score_measure(evidence)
    helpers = helping_judges(evidence, [system], judges)
    rows = _rows(system, helpers, measure)
    if skips_as is not None:
        filled = np.where(system.skipped, skips_as, rows.human)
        rows = _Rows(filled, rows.labelled | system.skipped, rows.sampled | system.skipped, rows.predictors)
    return _scored(rows, system.questions, measure.bounds, helpers, _why_no_judge([system], judges), target)


def slice_scores(
    evidence: Evidence, system: Responses, judges: Sequence[Verdicts], slices: Sequence[Mask], target: Target
) -> list[Scored]:
    """Each slice is a mask over the project's questions."""
    measure, helpers = score_measure(evidence), helping_judges(evidence, [system], judges)
    rows, reason = _rows(system, helpers, measure), _why_no_judge([system], judges)
    return [
        _scored(rows.take(kept), system.questions[kept], measure.bounds, helpers, reason, target)
        for kept in (within[system.questions] for within in slices)
    ]


def system_difference(
    evidence: Evidence,
    a: Responses,
    b: Responses,
    judges: Sequence[Verdicts],
    *,
    target: Target = Target.THIS_SET,
    measure: Measure | None = None,
) -> Scored:
    """a minus b, question by question, on the questions that both answered."""
    measure, helpers = measure or score_measure(evidence), helping_judges(evidence, [a, b], judges)
    questions, in_a, in_b = np.intersect1d(a.questions, b.questions, assume_unique=True, return_indices=True)
    first, second = _rows(a, helpers, measure).take(in_a), _rows(b, helpers, measure).take(in_b)
    rows = _Rows(
        first.human - second.human,
        first.labelled & second.labelled,
        first.sampled & second.sampled,
        [one.minus(other) for one, other in zip(first.predictors, second.predictors, strict=True)],
    )
    span = measure.bounds[1] - measure.bounds[0]
    return _scored(rows, questions, (-span, span), helpers, _why_no_judge([a, b], judges), target)


def lead_despite_skips(
    evidence: Evidence, ahead: Responses, behind: Responses, judges: Sequence[Verdicts]
) -> float | None:
    """The difference if every skipped answer went against the leader. One that both gave moves neither."""
    measure = score_measure(evidence)
    human, labelled = measure.human.copy(), measure.labelled.copy()
    for system, end in zip((ahead, behind), measure.bounds, strict=True):
        skipped = system.answers[_skipped_answers(system, measure)]
        human[skipped], labelled[skipped] = end, True
    a, b = (replace(system, labelled=system.labelled | system.skipped) for system in (ahead, behind))
    filled = replace(measure, human=human, labelled=labelled)
    return system_difference(evidence, a, b, judges, measure=filled).best.estimate.value


def helping_judges(evidence: Evidence, systems: Sequence[Responses], judges: Sequence[Verdicts]) -> list[Verdicts]:
    """The most tested of the judges that have attempted every answer of these systems, and not failed on them all.

    How well a judge agrees plays no part: choosing by the same labels would make the interval too narrow.
    """

    def preference(judge: Verdicts) -> tuple[int, bool, bool, str]:
        tested = int(judge.attempted[evidence.items.answers[judge.measurable]].sum())
        # Among equals, a model comes before a rule or a metric, which an imported judge can be by its name.
        evaluator = EVALUATORS.get(judge.name if judge.version.evaluator == RECORDED else judge.version.evaluator)
        return -tested, bool(evaluator and not evaluator.chat_calls), judge.gives == "score", judge.name

    complete = [
        judge
        for judge in judges
        if all(judge.attempted[s.answers].all() and not np.isnan(judge.face[s.answers]).all() for s in systems)
    ]
    return sorted(complete, key=preference)[:MAX_JUDGES]


def _why_no_judge(systems: Sequence[Responses], judges: Sequence[Verdicts]) -> Reason:
    unfinished = any(not judge.attempted[system.answers].all() for judge in judges for system in systems)
    return Reason.JUDGE_INCOMPLETE if unfinished else Reason.NO_JUDGE


def _rows(system: Responses, judges: Sequence[Verdicts], measure: Measure) -> _Rows:
    predictors = [measure.predictor(judge, system.answers) for judge in judges]
    # Labels are what moves a failure off the midpoint. Where people skip most of the same answers, too few come.
    skipped, sampled = _skipped_answers(system, measure), system.labelled[system.owners]
    predictors = [
        each.failures_as_average() if each.failed[skipped].sum() > each.failed[sampled].sum() else each
        for each in predictors
    ]
    if len(system.answers) > len(system.questions):
        predictors = [predictor.by_question(system.owners) for predictor in predictors]
    labelled = system.every(measure.labelled)
    return _Rows(system.mean(measure.human), labelled, system.labelled & labelled, predictors)


def _skipped_answers(system: Responses, measure: Measure) -> Mask:
    """Over the system's own answers."""
    return system.skipped[system.owners] & ~measure.labelled[system.answers]


def _scored(
    rows: _Rows, questions: Integers, bounds: Bounds, judges: Sequence[Verdicts], no_judge: Reason, target: Target
) -> Scored:
    if not rows.sampled.any():
        nothing = Fit(Estimate.unknown(Reason.NO_RANDOM_SAMPLE if rows.labelled.any() else Reason.NO_LABELS))
        return Scored(nothing, nothing, (), len(questions))
    human = fit_mean(rows.human, rows.sampled, [], None, bounds, target)
    if not judges:
        return Scored(human, Fit(Estimate.unknown(no_judge, human.estimate.n)), (), len(questions))
    if rows.sampled.sum() < MIN_LABELS:
        return Scored(human, Fit(Estimate.unknown(Reason.TOO_FEW_LABELS, human.estimate.n)), (), len(questions))
    tuned = np.any([judge.tuned_on[questions] for judge in judges], axis=0)
    # Once the tuned questions are all labelled they need no sampling, so it does not matter how they were chosen.
    used = rows.sampled | tuned if rows.labelled[tuned].all() else rows.sampled
    corrected = fit_mean(rows.human, used, rows.predictors, tuned, bounds, target)
    names = () if corrected.estimate.value is None else tuple(judge.name for judge in judges)
    return Scored(human, corrected, names, len(questions))


def fit_mean(
    values: Floats, used: Mask, predictors: list[Predictor], tuned: Mask | None, bounds: Bounds, target: Target
) -> Fit:
    """The mean of `values` over the questions that have one, from the `used` ones. Without predictors, people only."""
    unscored = used & np.isnan(values)
    n = int((used & ~unscored).sum())

    def score(unscored_as: float) -> Score:
        labels = np.where(unscored, unscored_as, np.where(used, values, np.nan))
        if predictors:
            return corrected_score(labels, predictors, bounds, target=target, tuned=tuned)
        return human_score(labels, bounds, target=target)

    if not unscored.any():
        whole = score(np.nan)
        return Fit(whole.estimate, whole if whole.estimate.value is not None else None)
    if not n or (predictors and n < MIN_LABELS and not used.all()):
        return Fit(Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_CASES, n))
    # Some answers have nothing to score, and which of the unlabelled ones is unknown. The mean of the others is the
    # value that stays the same when it stands in for them: a ratio estimator, whose interval is wider by their share.
    at_low, at_high = (score(end).estimate for end in bounds)
    if at_low.value is None or at_high.value is None:
        return Fit(replace(at_low, n=n))
    kept = 1 - (at_high.value - at_low.value) / (bounds[1] - bounds[0])
    if kept <= 0:
        return Fit(Estimate.unknown(Reason.NO_CASES, n))
    fitted = score(bounds[0] + (at_low.value - bounds[0]) / kept)
    value, low, high = fitted.estimate.value, fitted.estimate.low, fitted.estimate.high
    assert value is not None and low is not None and high is not None
    # An end that was clipped to the scale stays there, since stretching only moves it further out.
    wider = Estimate.within(bounds, value, value - (value - low) / kept, value + (high - value) / kept, n)
    return Fit(wider, fitted, 1 / kept)
