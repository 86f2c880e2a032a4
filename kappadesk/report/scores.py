"""One system's score, from the random sample and the judges that may help."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kappadesk.evaluators.registry import EVALUATORS
from kappadesk.report.dataset import RECORDED
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.measures import Measure, score_measure
from kappadesk.report.values import SkipRange, Unsampled
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.correction import (
    MAX_JUDGES,
    MIN_LABELS,
    Score,
    Target,
    corrected_score,
    diluted,
    human_score,
    skips_at_ends,
)
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Bounds, Estimate, Reason, tidy
from kappadesk.stats.predictors import Predictor

MOST_HINDSIGHT = 0.02  # of the sample


@dataclass(frozen=True)
class Scored:
    human: Score
    corrected: Score
    judges: tuple[str, ...]  # those in the corrected score
    questions: int

    @classmethod
    def unknown(cls, reason: Reason, target: Target, questions: int) -> "Scored":
        nothing = Score(Estimate.unknown(reason), target)
        return cls(nothing, nothing, (), questions)

    @property
    def best(self) -> Score:
        """The corrected score where there is one. The rule is fixed, and never picks the narrower interval."""
        return self.human if self.corrected.estimate.value is None else self.corrected


@dataclass(frozen=True, eq=False)
class Rows:
    """One system on one measure, by question."""

    human: Floats
    labelled: Mask  # has blind labels, in the sample or not
    sampled: Mask
    skipped: Mask
    tuned: Mask  # a judge that helps was tuned on it
    unseen: Floats  # the variance of a sampled question's score, from its answers that have no label
    design: Design
    predictors: list[Predictor]

    @classmethod
    def of(cls, system: Responses, judges: Sequence[Verdicts], measure: Measure) -> "Rows":
        predictors = [measure.predictor(judge, system.answers) for judge in judges]
        # Labels are what moves a failure off the midpoint. Where people skip most of the same answers, too few come.
        skipped, sampled = skipped_answers(system, measure), system.labelled[system.owners]
        predictors = [
            each.failures_as_average() if each.failed[skipped].sum() > each.failed[sampled].sum() else each
            for each in predictors
        ]
        if len(system.answers) > len(system.questions):
            predictors = [predictor.by_question(system.owners, system.times) for predictor in predictors]
        missed = system.mean(~measure.labelled)
        partly = system.labelled & (missed > 0) & (missed < 1)
        labelled = (missed == 0) | partly
        given = np.bincount(system.owners, measure.labelled[system.answers], len(missed))
        unseen = partly * missed * np.ptp(measure.bounds) ** 2 / 4 / np.maximum(given, 1)
        tuned = np.any([labelled & False, *(judge.tuned_on[system.questions] for judge in judges)], axis=0)
        human = system.mean(measure.human)
        return cls(
            human, labelled, system.labelled & labelled, system.skipped, tuned, unseen, system.design, predictors
        )

    def take(self, rows: Mask | Integers) -> "Rows":
        arrays = (
            each[rows] for each in (self.human, self.labelled, self.sampled, self.skipped, self.tuned, self.unseen)
        )
        return Rows(*arrays, self.design.take(rows), [each.take(rows) for each in self.predictors])  # type: ignore[call-arg,arg-type]

    def used(self, *, corrected: bool) -> Mask:
        """Tuned questions that are all labelled need no sampling, so it does not matter how they were chosen."""
        return self.sampled | self.tuned if corrected and self.labelled[self.tuned].all() else self.sampled

    def noise(self) -> float:
        """What `unseen` adds to the variance of the mean of the whole set."""
        weights = self.design.weights
        return float(weights**2 @ self.unseen / weights.sum() ** 2 / self.sampled.mean()) if self.unseen.any() else 0.0

    def labels(self, used: Mask) -> Floats:
        return np.where(used, self.human, np.nan)


def system_score(
    evidence: Evidence,
    system: Responses,
    judges: Sequence[Verdicts],
    *,
    target: Target = Target.THIS_SET,
    measure: Measure | None = None,
) -> Scored:
    """Pass any judges: those that may enter are chosen here."""
    return slice_scores(evidence, system, judges, [np.ones(len(evidence.sealed), bool)], target, measure)[0]


def slice_scores(
    evidence: Evidence,
    system: Responses,
    judges: Sequence[Verdicts],
    slices: Sequence[Mask],
    target: Target,
    measure: Measure | None = None,
) -> list[Scored]:
    """Each slice is a mask over the project's questions."""
    measure, helpers = measure or score_measure(evidence), helping_judges(evidence, [system], judges)
    rows, reason = Rows.of(system, helpers, measure), why_no_judge([system], judges)
    return [_scored(rows.take(within[system.questions]), measure.bounds, helpers, reason, target) for within in slices]


def skip_range(evidence: Evidence, system: Responses, judges: Sequence[Verdicts], scored: Scored) -> SkipRange | None:
    """The score with every skipped question at the worst, and at the best."""
    if not (system.skipped.any() and system.labelled.any()):
        return None
    helpers = [judge for judge in judges if judge.name in scored.judges]
    rows = Rows.of(system, helpers, score_measure(evidence))
    used = rows.used(corrected=bool(helpers))
    return SkipRange(
        *skips_at_ends(
            rows.labels(used),
            rows.skipped,
            evidence.scale.bounds,
            rows.predictors,
            target=scored.human.target,
            tuned=rows.tuned,
            design=rows.design,
            unscored=used & np.isnan(rows.human),
            noise=rows.noise(),
        )
    )


def unsampled_part(
    evidence: Evidence, system: Responses, judges: Sequence[Verdicts], target: Target
) -> Unsampled | None:
    left_out, weights = system.design.unsampled(system.labelled), system.design.weights
    if left_out.all() or not left_out.any():
        return None
    others = np.bincount(system.questions[~left_out], minlength=len(evidence.sealed)) > 0
    (scored,) = slice_scores(evidence, system, judges, [others], target)
    return Unsampled(int(left_out.sum()), tidy(weights[left_out].sum() / weights.sum()), scored.best.estimate)


def with_unanswered(evidence: Evidence, system: Responses, estimate: Estimate, unanswered: Mask) -> Estimate:
    """A score with these questions counted as missing."""
    sampled = system.mean(evidence.scores)[system.labelled]
    answered = system.design.weights.sum() * (1 - np.isnan(sampled).sum() / max(len(sampled), 1))
    return diluted(estimate, answered / max(answered + unanswered.sum(), 1), evidence.scale.missing_score)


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
        and not any(_uneven(judge, system) for system in systems)
    ]
    return sorted(complete, key=preference)[:MAX_JUDGES]


def why_no_judge(systems: Sequence[Responses], judges: Sequence[Verdicts]) -> Reason:
    unfinished = any(not judge.attempted[system.answers].all() for judge in judges for system in systems)
    uneven = any(_uneven(judge, system) for judge in judges for system in systems)
    return Reason.JUDGE_INCOMPLETE if unfinished else Reason.JUDGE_UNEVEN if uneven else Reason.NO_JUDGE


def _uneven(judge: Verdicts, system: Responses) -> bool:
    """A correction carries what the judge does on the sample over to the rest, so both must have been judged alike.

    Runs take labelled answers first, so an outage or a new model falls on the others.
    """
    reached = system.labelled | system.skipped
    if reached.all() or not reached.any():
        return False
    if system.mean(judge.hindsight)[reached].mean() > MOST_HINDSIGHT:
        return True
    marks = [
        judge.failed | judge.not_applicable,
        *(judge.reported_models.values() if len(judge.reported_models) > 1 else ()),
    ]
    return any(system.design.drawn_unevenly(reached, system.mean(each)) for each in marks if each.any())


def skipped_answers(system: Responses, measure: Measure) -> Mask:
    """Over the system's own answers."""
    return system.skipped[system.owners] & ~measure.labelled[system.answers]


def with_correction(
    human: Score, correct: Callable[[], Score], sampled: Mask, judges: Sequence[Verdicts], no_judge: Reason
) -> Scored:
    """Adds the corrected score, where there are judges and enough labels."""
    if judges and sampled.sum() >= MIN_LABELS:
        corrected = correct()
    else:
        corrected = Score(
            Estimate.unknown(Reason.TOO_FEW_LABELS if judges else no_judge, human.estimate.n), human.target
        )
    names = () if corrected.estimate.value is None else tuple(judge.name for judge in judges)
    return Scored(human, corrected, names, len(sampled))


def _scored(rows: Rows, bounds: Bounds, judges: Sequence[Verdicts], no_judge: Reason, target: Target) -> Scored:
    if not rows.sampled.any():
        return Scored.unknown(
            Reason.NO_RANDOM_SAMPLE if rows.labelled.any() else Reason.NO_LABELS, target, len(rows.human)
        )
    empty, design, used = np.isnan(rows.human), rows.design, rows.used(corrected=True)

    def correct() -> Score:
        labels = rows.labels(used)
        return corrected_score(
            labels,
            rows.predictors,
            bounds,
            target=target,
            tuned=rows.tuned,
            design=design,
            unscored=used & empty,
            noise=rows.noise(),
        )

    human = human_score(
        rows.labels(rows.sampled),
        bounds,
        target=target,
        design=design,
        unscored=rows.sampled & empty,
        noise=rows.noise(),
    )
    return with_correction(human, correct, rows.sampled, judges, no_judge)
