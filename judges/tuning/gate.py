"""Pass or fail for CI. Each check decides on the interval, and too little evidence fails."""

import math
from dataclasses import dataclass

import numpy as np

from annotate.models import Criterion
from judges.models import Judge
from judges.report import wording
from judges.report.agreement import headline_agreement
from judges.report.evidence import SEED, Evidence, Responses, load_evidence
from judges.report.scores import Scored, lead_despite_skips, system_difference, system_score
from judges.report.verdicts import Verdicts, judges_of, load_verdicts
from kappadesk.errors import InputError, NotFoundError
from kappadesk.stats.agreement import agreement
from kappadesk.stats.correction import MIN_LABELS, Target
from kappadesk.stats.estimate import Estimate, tidy
from kappadesk.stats.trust import labels_to_clear

_NO_SAMPLE = (
    "The labels are not a random sample, so they say nothing about the other answers. Label about {} questions in the "
    "queue, or import them with --random-sample if they are one."
)


@dataclass(frozen=True)
class Decision:
    passed: bool
    why: str


class Gate:
    def __init__(self, criterion: Criterion, target: Target = Target.THIS_SET) -> None:
        self.evidence, self.target = load_evidence(criterion), target

    def min_kappa(self, judge: Judge, limit: float) -> Decision:
        _check_within("--min-kappa", limit, (-1, 1))
        evidence = self.evidence
        assert judge.current is not None
        verdicts = load_verdicts(evidence, judge.current)
        # Only the sealed half measures a tuned judge, and it gets half of what people label.
        times, half = (2, " on the sealed half") if verdicts.tuned else (1, "")
        if verdicts.gives == "score":
            return Decision(False, f"{judge} gives scores, so it has no kappa. Fit thresholds with `kappadesk tune`.")
        if not evidence.random_sample and evidence.items.counted.any():
            return Decision(False, f"{judge}: {_NO_SAMPLE.format(times * MIN_LABELS)}")
        if waiting := int((evidence.answers_with(verdicts.measurable) & ~verdicts.attempted).sum()):
            return Decision(False, f"{judge} has yet to judge {waiting:,} labelled answers. Run `kappadesk judge`.")
        kappa = headline_agreement(evidence, verdicts)
        found = f"{judge} has kappa {wording.stated(kappa)}{half}, from {kappa.n:,} labels."
        if passed_over := int((evidence.answers_with(verdicts.measurable) & verdicts.not_applicable).sum()):
            found += f" Labelled answers that it leaves out as not applicable: {passed_over:,}."
        if kappa.value is None:
            more = times * max(MIN_LABELS - kappa.n, 10)
            why = f"{judge} has no kappa{half}: {wording.reason(kappa.reason)}."
            return Decision(False, f"{why} Too little evidence: it needs at least {more} more labels.")
        if decided := _decided(kappa, limit, found):
            return _despite_failures(evidence, verdicts, limit, decided) if decided.passed else decided
        needed = labels_to_clear(kappa, limit)
        if needed is None:
            return Decision(False, f"{found} {_undecided(limit)} It is so near that more labels would hardly tell.")
        more, unlabelled = times * max(needed, 1), int((~evidence.has_label).sum())
        advice = f"About {more:,} more labels would tell."
        if evidence.scale.unit == "answer" and more > unlabelled:
            advice += f" Only {unlabelled:,} answers have no label, so more questions are needed."
        return Decision(False, f"{found} {_undecided(limit)} {advice}")

    def min_score(self, name: str, limit: float) -> Decision:
        _check_within("--min-score", limit, self.evidence.scale.bounds)
        evidence, system, judges = self.evidence, self._system(name), self._judges()
        decision = self._on_score(
            system_score(evidence, system, judges, target=self.target), limit, name, "the score of"
        )
        if decision.passed and system.skipped.any():
            worst = system_score(evidence, system, judges, target=self.target, skips_as=evidence.scale.bounds[0])
            return _despite_skips(decision, name, worst.best.estimate.value, limit)
        return decision

    def not_worse(self, name: str, other: str, margin: float) -> Decision:
        low, high = self.evidence.scale.bounds
        _check_within("--margin", margin, (0, high - low))
        first, second = self._system(name), self._system(other)
        if first is second:
            raise InputError("--not-worse-than needs another system than --system.")
        judges = self._judges()
        scored = system_difference(self.evidence, first, second, judges, target=self.target)
        if not scored.questions:
            return Decision(False, f"{name} and {other} have answered no question in common.")
        decision = self._on_score(scored, -margin, f"{name} minus {other}", "the paired difference")
        if decision.passed and (first.skipped.any() or second.skipped.any()):
            decision = _despite_skips(decision, name, lead_despite_skips(self.evidence, first, second, judges), -margin)
        if absent := len(second.questions) - scored.questions:
            left_out = f"{name} did not answer {absent:,} of {other}'s questions, and they are left out."
            return Decision(decision.passed, f"{decision.why} {left_out}")
        return decision

    def _on_score(self, scored: Scored, limit: float, subject: str, what: str) -> Decision:
        fit = scored.best
        estimate, title = fit.estimate, f"{what.capitalize()} {subject}"
        if estimate.value is None:
            more = min(MIN_LABELS, scored.questions)
            why = f"{title} is unknown: {wording.reason(estimate.reason)}."
            return Decision(False, f"{why} Too little evidence: label at least {more} questions in the queue.")
        judges = f" and the verdicts of {', '.join(scored.judges)}" if scored.judges else " alone"
        found = f"{title} is {wording.stated(estimate)}, from the labels on {estimate.n:,} questions{judges}."
        if decided := _decided(estimate, limit, found):
            return decided
        plan = fit.plan(abs(estimate.value - limit))
        if plan is None or plan.more is None:
            advice = f"Even with all {scored.questions:,} labelled it would not tell. More questions are needed."
        else:
            advice = f"Labels on about {max(plan.more, 1):,} more questions would tell."
        return Decision(False, f"{found} {_undecided(limit)} {advice}")

    def _system(self, name: str) -> Responses:
        if system := self.evidence.system(name):
            return system
        names = ", ".join(system.name for system in self.evidence.systems) or "none yet"
        raise NotFoundError(f"The project has no system “{name}”. Its systems are: {names}.")

    def _judges(self) -> list[Verdicts]:
        judges = judges_of(self.evidence.criterion)
        return [load_verdicts(self.evidence, judge.current) for judge in judges if judge.current]


def _decided(estimate: Estimate, limit: float, found: str) -> Decision | None:
    if estimate.low is not None and estimate.low >= limit:
        return Decision(True, f"{found} All of its 95% interval is at or above {wording.plain(limit)}.")
    if estimate.high is not None and estimate.high < limit:
        return Decision(False, f"{found} All of its 95% interval is below {wording.plain(limit)}.")
    return None


def _undecided(limit: float) -> str:
    return f"Too little evidence: its 95% interval holds {wording.plain(limit)}."


def _despite_skips(passed: Decision, name: str, worst: float | None, limit: float) -> Decision:
    """A score leaves out skipped answers, and a system must not pass by answers that people could not grade."""
    found = "unknown" if worst is None else wording.plain(round(worst, 3))
    counted = f"{passed.why} With every skipped answer counted against {name}, it is {found}"
    if worst is not None and tidy(worst) >= limit:
        return Decision(True, f"{counted}.")
    return Decision(False, f"{counted}, which is not enough. Label the skipped answers.")


def _despite_failures(evidence: Evidence, verdicts: Verdicts, limit: float, passed: Decision) -> Decision:
    """Kappa leaves out failed verdicts, and a judge must not pass by failing on the hard answers."""
    items, rows = evidence.items, verdicts.measurable
    failed = verdicts.failed[items.answers[rows]]
    if not failed.any():
        return passed
    people = np.column_stack([items.reference[rows] @ evidence.merging(verdicts.classes), np.zeros(len(failed))])
    judge = np.column_stack([verdicts.item_weights(evidence.scale, verdicts.classes)[rows], failed])
    kappa = agreement(people, judge, people.shape[1], questions=items.questions[rows], seed=SEED).kappa
    counted = f"With its {int(failed.sum()):,} failed verdicts counted as wrong, it is {wording.stated(kappa)}"
    if kappa.low is not None and kappa.low >= limit:
        return Decision(True, f"{passed.why} {counted}.")
    return Decision(False, f"{passed.why} {counted}, which is not enough. Retry them with `kappadesk judge`.")


def _check_within(flag: str, value: float, bounds: tuple[float, float]) -> None:
    if math.isnan(value) or not bounds[0] <= value <= bounds[1]:
        raise InputError(f"{flag} must be from {bounds[0]:g} to {bounds[1]:g}, not {value:g}.")
