"""One system's score, from the random sample and the judges that may help."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from kappadesk.evaluators.registry import EVALUATORS
from kappadesk.report.changes import Changes
from kappadesk.report.dataset import RECORDED
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.measures import Measure, score_measure
from kappadesk.report.raters import Raters
from kappadesk.report.values import NOT_APPLICABLE, SkipRange, Unsampled
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats import correction
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.correction import MAX_JUDGES, MIN_LABELS, Score, Target
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Estimate, Reason, tidy
from kappadesk.stats.predictors import Predictor

MOST_HINDSIGHT = 0.02  # of the sample


@dataclass(frozen=True)
class Scored:
    human: Score
    corrected: Score
    judges: tuple[str, ...]  # those in the corrected score
    questions: int
    different_raters: bool = False  # a difference that rests only on labels by a person who labelled both answers
    paired: bool = True  # a difference that is taken question by question
    changes: Changes | None = None  # of a difference between systems that share their questions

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
    design: Design
    predictors: list[Predictor]

    @classmethod
    def of(cls, system: Responses, judges: Sequence[Verdicts], measure: Measure) -> "Rows":
        predictors = [measure.predictor(judge, system.answers) for judge in judges]
        # Labels are what moves a failure off the midpoint. Where people skip most of the same answers, too few come.
        unreached = skipped_answers(system, measure).astype(int) - system.labelled[system.owners]
        predictors = [each.failures_as_average if each.failed @ unreached > 0 else each for each in predictors]
        labelled, design = measure.labelled[system.answers], system.design
        if len(system.answers) > len(system.questions):
            predictors = [predictor.by_question(system.owners, system.times) for predictor in predictors]
            labelled, design = _with_partial_labels(system, measure)
        tuned = np.zeros(len(labelled), bool)
        for judge in judges:
            tuned |= judge.tuned_on[system.questions]
        human, sampled = system.mean(measure.human), system.labelled & labelled
        return cls(human, labelled, sampled, system.skipped, tuned, design, predictors)

    def take(self, rows: Mask | Integers) -> "Rows":
        masks = self.labelled[rows], self.sampled[rows], self.skipped[rows], self.tuned[rows]
        return Rows(self.human[rows], *masks, self.design.take(rows), [each.take(rows) for each in self.predictors])

    def sample(self, *, corrected: bool) -> tuple[Floats, Design]:
        """The labels to estimate from. Tuned questions that are all labelled need no sampling, so they all count."""
        used = self.sampled | self.tuned if corrected and self.labelled[self.tuned].all() else self.sampled
        unscored = used & np.isnan(self.human)
        design = replace(self.design, unscored=unscored) if unscored.any() else self.design
        return np.where(used, self.human, np.nan), design


@dataclass(frozen=True, eq=False)
class Scorer:
    """Takes any judges, and chooses those that may enter each score."""

    evidence: Evidence
    judges: Sequence[Verdicts]
    target: Target

    @cached_property
    def raters(self) -> Raters:
        return Raters.of(self.evidence)

    @cached_property
    def measure(self) -> Measure:
        return score_measure(self.evidence)

    @cached_property
    def like_these(self) -> "Scorer":
        return replace(self, target=Target.QUESTIONS_LIKE_THESE)

    def score(self, system: Responses, measure: Measure | None = None) -> Scored:
        judges = self.helping(system)
        rows = Rows.of(system, judges, measure) if measure else self.rows(system, judges)
        return self.score_rows(system, rows, measure or self.measure)

    def rows(self, system: Responses, judges: Sequence[Verdicts]) -> Rows:
        """On the criterion's score. Every pair of systems asks for the same ones again."""
        if (key := (system, tuple(judges))) not in self._rows:
            self._rows[key] = Rows.of(system, judges, self.measure)
        return self._rows[key]

    @cached_property
    def _rows(self) -> dict[tuple[Responses, tuple[Verdicts, ...]], Rows]:
        return {}

    def slices(self, system: Responses, slices: Sequence[Mask]) -> list[Scored]:
        """Each slice is a mask over the project's questions."""
        rows = self.rows(system, self.helping(system))
        return [self.score_rows(system, rows.take(within[system.questions]), self.measure) for within in slices]

    def skip_range(self, system: Responses, scored: Scored) -> SkipRange | None:
        """The score with every skipped question at the worst, and at the best."""
        if not (system.skipped.any() and system.labelled.any()):
            return None
        rows = self.rows(system, self.helping(system) if scored.judges else [])
        labels, design = rows.sample(corrected=bool(scored.judges))
        at_ends = partial(correction.skips_at_ends, target=self.target, tuned=rows.tuned, design=design)
        return SkipRange(*at_ends(labels, rows.skipped, self.measure.bounds, rows.predictors))

    def unsampled(self, system: Responses) -> Unsampled | None:
        left_out, weights = system.design.unsampled(system.labelled), system.design.weights
        if left_out.all() or not left_out.any():
            return None
        others = self.score_rows(system, self.rows(system, self.helping(system)).take(~left_out), self.measure)
        return Unsampled(int(left_out.sum()), tidy(weights[left_out].sum() / weights.sum()), others.best.estimate)

    def with_unanswered(self, system: Responses, estimate: Estimate, unanswered: Mask) -> Estimate:
        """A score with these questions counted as missing."""
        sampled = system.mean(self.evidence.scores)[system.labelled]
        answered = system.design.weights.sum() * (1 - np.isnan(sampled).sum() / max(len(sampled), 1))
        share = answered / max(answered + unanswered.sum(), 1)
        return estimate.mapped(share, (1 - share) * self.evidence.scale.missing_score)

    def helping(self, *systems: Responses) -> list[Verdicts]:
        """The most tested of the judges that can correct the scores of all these systems.

        How well a judge agrees plays no part: choosing by the same labels would make the interval too narrow.
        """
        able = (judge for judge in self._preferred if not any(self._obstacles[judge, system] for system in systems))
        return list(islice(able, MAX_JUDGES))

    def fit_for(self, *samples: Responses) -> "Scorer":
        """Without the judges that treated these further samples of its systems otherwise than the rest."""
        uneven = [j for j in self.judges if any(_obstacle(j, each) == Reason.JUDGE_UNEVEN for each in samples)]
        return replace(self, judges=[judge for judge in self.judges if judge not in uneven]) if uneven else self

    def why_no_judge(self, *systems: Responses) -> Reason:
        found = {self._obstacles[judge, system] for judge in self.judges for system in systems}
        return next((each for each in (Reason.JUDGE_INCOMPLETE, Reason.JUDGE_UNEVEN) if each in found), Reason.NO_JUDGE)

    def estimate(
        self, systems: Sequence[Responses], rows: Rows, fit: Callable[[bool], Score], *, only_best: bool = False
    ) -> Scored:
        """People's figure and, where there are judges and enough labels, the corrected one: `fit(corrected)`."""
        judges = self.helping(*systems)
        corrected = fit(True) if judges and rows.sampled.sum() >= MIN_LABELS else None
        names = tuple(judge.name for judge in judges) if corrected and corrected.estimate.value is not None else ()
        human = Score(NOT_APPLICABLE, self.target) if only_best and names else fit(False)
        reason = Reason.TOO_FEW_LABELS if judges else self.why_no_judge(*systems)
        corrected = corrected or Score(Estimate.unknown(reason, human.estimate.n), self.target)
        return Scored(human, corrected, names, len(rows.human))

    def unknown(self, rows: Rows, reason: Reason | None = None) -> Scored:
        reason = reason or (Reason.NO_RANDOM_SAMPLE if rows.labelled.any() else Reason.NO_LABELS)
        nothing = Score(Estimate.unknown(reason), self.target)
        return Scored(nothing, nothing, (), len(rows.human))

    def score_rows(self, system: Responses, rows: Rows, measure: Measure) -> Scored:
        def fit(corrected: bool) -> Score:
            (labels, design), bounds, target = rows.sample(corrected=corrected), measure.bounds, self.target
            if corrected:
                return correction.corrected_score(
                    labels, rows.predictors, bounds, target=target, tuned=rows.tuned, design=design
                )
            return correction.human_score(labels, bounds, target=target, design=design)

        return self.estimate([system], rows, fit) if rows.sampled.any() else self.unknown(rows)

    @cached_property
    def _preferred(self) -> list[Verdicts]:
        def preference(judge: Verdicts) -> tuple[int, bool, bool, str]:
            tested = int(judge.attempted[self.evidence.items.answers[judge.measurable]].sum())
            # Among equals, a model comes before a rule or a metric, which an imported judge can be by its name.
            evaluator = EVALUATORS.get(judge.name if judge.version.evaluator == RECORDED else judge.version.evaluator)
            return -tested, bool(evaluator and not evaluator.chat_calls), judge.gives == "score", judge.name

        return sorted(self.judges, key=preference)

    @cached_property
    def _obstacles(self) -> dict[tuple[Verdicts, Responses], Reason | None]:
        return {(judge, each): _obstacle(judge, each) for judge in self.judges for each in self.evidence.populations}


def _with_partial_labels(system: Responses, measure: Measure) -> tuple[Mask, Design]:
    """A question with labels on only some of its answers is known less well, by at most the variance of a coin."""
    missed = system.mean(~measure.labelled)
    labelled = (missed == 0) | (system.labelled & (missed < 1))
    given = np.bincount(system.owners, measure.labelled[system.answers], len(missed)).clip(1)
    noise = labelled * missed * (measure.bounds[1] - measure.bounds[0]) ** 2 / 4 / given
    if not noise.any():
        return labelled, system.design
    return labelled, replace(system.design, noise=noise / (system.labelled & labelled).mean())


def skipped_answers(system: Responses, measure: Measure) -> Mask:
    """Over the system's own answers."""
    return system.skipped[system.owners] & ~measure.labelled[system.answers]


def _obstacle(judge: Verdicts, system: Responses) -> Reason | None:
    """Why a judge cannot correct a system's score, if it cannot.

    A correction carries what the judge does on the sample over to the rest, so both must have been judged alike. Runs
    take labelled answers first, so an outage or a new model falls on the others.
    """
    if not judge.attempted[system.answers].all():
        return Reason.JUDGE_INCOMPLETE
    reached, models = system.labelled | system.skipped, list(judge.reported_models.values())
    if reached.any() and not reached.all():
        marks = [judge.failed | judge.not_applicable, *(models if len(models) > 1 else ())]
        uneven = any(system.design.drawn_unevenly(reached, system.mean(each)) for each in marks if each.any())
        if uneven or system.mean(judge.hindsight)[reached].mean() > MOST_HINDSIGHT:
            return Reason.JUDGE_UNEVEN
    return Reason.NO_JUDGE if np.isnan(judge.face[system.answers]).all() else None
