"""Pass, fail or undecided, for CI. Each check decides on the interval, and on the worst that it leaves out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from kappadesk.errors import InputError, NotFoundError
from kappadesk.report import wording
from kappadesk.report.addresses import Addresses
from kappadesk.report.agreement import headline_agreement
from kappadesk.report.blocks import Link
from kappadesk.report.differences import difference
from kappadesk.report.doubts import doubts, within_systems
from kappadesk.report.drift import errors_by_release
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.forecasts import Forecaster
from kappadesk.report.gate_forecast import UNLIKE_QUESTIONS, forecast_grounds
from kappadesk.report.limits import Limit, grown_samples
from kappadesk.report.markdown import escaped
from kappadesk.report.releases import timeline
from kappadesk.report.scores import Scored, Scorer
from kappadesk.report.unpaired import on_other_questions
from kappadesk.report.values import Doubt, DoubtKind
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.correction import MIN_LABELS, Target
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.trust import labels_to_clear

_CAUSES = {
    "skipped": "{:,} skipped answers",
    "unsampled": "share of answers that have no sample",
    "failed": "{:,} failed verdicts",
    "not_applicable": "{:,} verdicts of not applicable",
    "corrected": "{:,} verdicts made with hindsight",
}
_NOWHERE = Addresses()
_ONE_PERSON = "Have one person label both answers to each question: open a comparison queue, under Settings, Queues."


class Outcome(StrEnum):
    """From best to worst."""

    PASS = "pass"
    UNDECIDED = "undecided"
    FAIL = "fail"


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    why: str
    forecast: bool = False  # it rests on the judge's past, and not on the system's own labels
    link: str = ""  # while it is undecided: the page that serves the labels that it asks for

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASS

    def noting(self, sentence: str) -> "Decision":
        return replace(self, why=wording.joined(self.why, sentence))

    def settled_at(self, link: Link | None) -> "Decision":
        return replace(self, link=link.url) if link and self.outcome == Outcome.UNDECIDED else self

    def despite(self, counted: str, worst: Estimate, limit: Limit, advice: str, *, certain: bool = False) -> "Decision":
        """A pass must also hold for `worst`, which can make it a failure only if `certain` and not a mere bound."""
        if not self.passed:
            return self
        worst = limit.seen(worst)
        found = f"{self.why} {counted}, it is {wording.stated(worst) if worst.value is not None else 'unknown'}"
        outcome = _outcome(worst, limit)
        if outcome == Outcome.PASS:
            return Decision(outcome, f"{found}.")
        return Decision(outcome if certain else Outcome.UNDECIDED, f"{found}, which is not enough. {advice}")


@dataclass(frozen=True)
class GateResult:
    checks: tuple[Decision, ...]

    @property
    def outcome(self) -> Outcome:
        return max((check.outcome for check in self.checks), key=list(Outcome).index)

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASS

    @property
    def reason(self) -> str:
        """Each check's outcome and its grounds, the worst first."""
        return "\n".join(f"{check.outcome.upper()}: {check.why}" for check in self._worst_first())

    def to_markdown(self) -> str:
        """For a comment on a pull request."""
        lines = [f"### Kappadesk gate: {self.outcome.upper()}", ""]
        for check in self._worst_first():
            link = f"[Label these first](<{check.link}>)" if "://" in check.link else f"Label them at `{check.link}`"
            lines.append(f"- **{check.outcome.title()}.** {escaped(check.why)}" + (f" {link}" if check.link else ""))
        return "\n".join(lines) + "\n"

    def _worst_first(self) -> list[Decision]:
        return sorted(self.checks, key=lambda check: -list(Outcome).index(check.outcome))

    def __bool__(self) -> bool:
        """So that `assert result` cannot pass a failure."""
        return self.passed

    def to_dict(self) -> dict[str, object]:
        checks = [{"outcome": each.outcome, "passed": each.passed} | vars(each) for each in self.checks]
        return {"outcome": self.outcome, "passed": self.passed, "checks": checks}


@dataclass(frozen=True)
class Checks:
    """What the gate is asked."""

    judge: str | None = None
    min_kappa: float | None = None
    system: str | None = None
    min_score: float | None = None
    not_worse_than: str | None = None
    margin: float | None = None
    answered_only: bool = False  # leaves out the questions that the system was never asked
    sampled_only: bool = False  # lets a kappa pass without the systems that have no sample
    forecast: bool = False  # lets a forecast decide for a system that has few labels
    sequential: bool = False  # widens the intervals, so that it may be asked after every label

    def __post_init__(self) -> None:
        if (self.judge is None) != (self.min_kappa is None):
            raise InputError("--judge and --min-kappa go together.")
        if (self.system is None) != (self.min_score is None and self.not_worse_than is None):
            raise InputError("--system goes with --min-score or --not-worse-than.")
        if self.margin is not None and self.not_worse_than is None:
            raise InputError("--margin goes with --not-worse-than.")
        if self.forecast and self.system is None:
            raise InputError("--forecast goes with --system.")
        if self.judge is None and self.system is None:
            raise InputError(
                "Say what to check: --judge with --min-kappa, or --system with --min-score or --not-worse-than."
            )


def decide(
    evidence: Evidence,
    checks: Checks,
    tested: Verdicts | None,
    judges: Sequence[Verdicts],
    target: Target,
    addresses: Addresses = _NOWHERE,
) -> GateResult:
    """`tested` is the judge that the checks name, and `judges` are those that may correct a score."""
    found, scorer = [], Scorer(evidence, judges, target)
    if tested and checks.min_kappa is not None:
        limit = Limit(checks.min_kappa, (-1, 1), checks.sequential)
        found.append(_min_kappa(evidence, tested, limit, checks.sampled_only, addresses))
    if checks.system is not None and checks.min_score is not None:
        system = system_named(evidence, checks.system)
        limit = Limit(checks.min_score, evidence.scale.bounds, checks.sequential)
        decision = _min_score(scorer, system, limit, checks.answered_only, addresses)
        found.append(_or_forecast(decision, scorer, checks, limit, system))
    if checks.system is not None and checks.not_worse_than is not None:
        pair = system_named(evidence, checks.system), system_named(evidence, checks.not_worse_than)
        limit = Limit.on_difference(evidence.scale.bounds, checks.margin or 0, sequential=checks.sequential)
        decision = not_worse(scorer, *pair, limit, checks.answered_only, addresses)
        found.append(_or_forecast(decision, scorer, checks, limit, *pair))
    return GateResult(tuple(found))


def _or_forecast(
    decision: Decision, scorer: Scorer, checks: Checks, limit: Limit, system: Responses, other: Responses | None = None
) -> Decision:
    """What labels have decided stands."""
    if not checks.forecast or decision.outcome != Outcome.UNDECIDED:
        return decision
    grounds = forecast_grounds(Forecaster(scorer), system, other, checks.answered_only)
    if grounds is None or grounds.estimate.value is None:
        return decision.noting(grounds.sentence if grounds else "")
    advice = f"Label at least {MIN_LABELS} of its new answers in the queue, for a score that needs no forecast."
    limit, link = replace(limit, sequential=False), Link("", decision.link)  # a forecast states its own interval
    decision = _decision(grounds.estimate, limit, grounds.sentence, advice).settled_at(link)
    if grounds.worst:
        counted = f"With skipped and unanswered questions counted against {system.name}"
        decision = decision.despite(counted, grounds.worst, limit, "Label or collect those answers.")
    return replace(decision, forecast=True)


def _drift(evidence: Evidence, verdicts: Verdicts) -> str:
    """Its first flag in words, or nothing."""
    for release in errors_by_release(evidence, verdicts, timeline(evidence)):
        for test in (each for each in release.tests if each.flagged):
            now, before = (wording.stated(each, wording.whole_percent) for each in (test.now, test.before))
            where = release.system + (f" from {release.period}" if release.period else "")
            advice = "Tune it, or judge again with a new version."
            if release.different_raters:
                advice = "Different people labelled it, so the change may be theirs: have the same people label it."
            return (
                f"{verdicts.name} has drifted: on {where} it {test.rate.replace('_', ' ')} {now}, against {before} "
                f"before. One kappa cannot speak for it. {advice}"
            )
    return ""


def _min_kappa(
    evidence: Evidence, verdicts: Verdicts, limit: Limit, sampled_only: bool, addresses: Addresses
) -> Decision:
    _check_within("--min-kappa", limit.value, limit.bounds)
    judge, criterion = verdicts.name, evidence.scale.name
    # Only the sealed half measures a tuned judge, and it gets half of what people label.
    times, half = (2, " on the sealed half") if verdicts.tuned else (1, "")
    if verdicts.gives == "score":
        return _undecided(f"{judge} gives scores, so it has no kappa. Fit thresholds with `kappadesk tune`.")
    if not evidence.random_sample and evidence.items.counted.any():
        return _undecided(
            f"{judge}: The labels are not a random sample, so they say nothing about the other answers. Label about "
            f"{times * MIN_LABELS} questions in the queue, or import them with --random-sample if they are one."
        ).settled_at(
            addresses.labels_first(
                criterion, {each.name: times * MIN_LABELS for each in evidence.systems if not each.data.retired}
            )
        )
    if waiting := int((evidence.answers_with(verdicts.measurable) & ~verdicts.attempted).sum()):
        return _undecided(
            f"{judge} has yet to judge {waiting:,} labelled answers. Run `kappadesk judge`, or import them."
        )
    if drift := _drift(evidence, verdicts):
        return Decision(Outcome.FAIL, drift)
    kappa = headline_agreement(evidence, verdicts)
    if kappa.value is None:
        more = times * max(MIN_LABELS - kappa.n, 10)
        why = f"{judge} has no kappa{half}: {wording.reason(kappa.reason)}."
        decision = _undecided(f"{why} Too little evidence: it needs at least {more} more labels.")
        return decision.settled_at(addresses.labels_first(criterion, answers=more))
    kind = "weighted kappa" if evidence.scale.ordered else "kappa"
    seen = limit.seen(kappa)
    found = f"{judge} has {kind} {wording.stated(seen)}{half}, from {kappa.n:,} labels."
    needed = labels_to_clear(seen, limit.value)
    wanted = None if needed is None else times * max(needed, 1)
    decision = _decision(seen, limit, found, _kappa_advice(evidence, wanted))
    decision = decision.settled_at(addresses.labels_first(criterion, answers=wanted) if wanted else None)
    within = within_systems(evidence, verdicts)
    for doubt in doubts(evidence, verdicts, kappa, within, every_system=not sampled_only):
        counted, advice = _doubt_wording(doubt)
        decision = decision.despite(counted, doubt.kappa, limit, advice, certain=doubt.kind != DoubtKind.UNMEASURED)
    if unmeasured := [system.name for system in evidence.systems if not (system.labelled.any() or system.data.retired)]:
        way_out = "" if decision.passed else " Label those, or pass --sampled-only."
        decision = decision.noting(f"It is not measured on {wording.listed(unmeasured)}, without a sample.{way_out}")
    return decision


def _kappa_advice(evidence: Evidence, more: int | None) -> str:
    if more is None:
        return "It is so near that more labels would hardly tell."
    unlabelled = int((~evidence.has_label & ~evidence.retired).sum())
    advice = f"About {more:,} more labels would tell."
    if evidence.scale.unit == "answer" and more > unlabelled:
        advice += f" Only {unlabelled:,} answers have no label, so more questions are needed."
    return advice


def _doubt_wording(doubt: Doubt) -> tuple[str, str]:
    if doubt.kind == DoubtKind.SYSTEMS:
        return "Within each system", "It may only be recognising which system answered."
    if doubt.kind == DoubtKind.MODEL:
        return (
            f"Its model has changed. On the verdicts of {doubt.model}",
            "Judge the labelled answers again, as a new version.",
        )
    if doubt.kind == DoubtKind.UNEVEN:
        return "Weighted to stand for all answers", "Label more of the answers that have the fewest labels."
    causes = wording.listed(_CAUSES[name].format(n) for name, n in doubt.causes.items())
    return f"With its {causes} counted as wrong", "Label or judge those answers."


def _min_score(scorer: Scorer, system: Responses, limit: Limit, answered_only: bool, addresses: Addresses) -> Decision:
    evidence, name = scorer.evidence, system.name
    _check_within("--min-score", limit.value, limit.bounds)
    scored = scorer.score(system)
    worst = scored.best.estimate
    decision = _on_score(
        scored, limit, f"The score of {name}", [system], partial(addresses.labels_first, evidence.scale.name)
    )
    if unsampled := scorer.unsampled(system):
        decision = decision.noting(
            f"No label speaks for {unsampled.questions:,} of its questions, which could score anything."
        )
    if decision.passed and (skips := scorer.skip_range(system, scored)):
        worst = skips.worst
        decision = decision.despite(
            f"With every skipped answer counted against {name}", worst, limit, "Label the skipped answers."
        )
    for lenient in [each for each in scorer.raters.severities(system) if each.shift > 0][:1]:
        worst = worst.mapped(offset=-lenient.shift)
        counted = f"{lenient.rater} grades higher than others. Graded as they do"
        decision = decision.despite(counted, worst, limit, "Settle the disagreements, or have others label more.")
    unanswered = system.failed if answered_only else evidence.unanswered(system)
    if not unanswered.any():
        return decision
    counted, advice, certain = _unanswered_wording(system, int(unanswered.sum()), "the project's")
    if not decision.passed:
        return decision.noting(f"{counted}.")
    worst = scorer.with_unanswered(system, worst, unanswered)
    return decision.despite(
        f"{counted}. With those counted as missing", worst, limit, advice, certain=certain and not system.skipped.any()
    )


def not_worse(
    scorer: Scorer,
    first: Responses,
    second: Responses,
    limit: Limit,
    answered_only: bool = False,
    addresses: Addresses = _NOWHERE,
) -> Decision:
    evidence, name, other = scorer.evidence, first.name, second.name
    _check_within("--margin", -limit.value, (0, limit.bounds[1]))
    if first is second:
        raise InputError("--not-worse-than needs another system than --system.")
    found = difference(scorer, first, second)
    title = f"The {'paired' if found.paired else 'unpaired'} difference {name} minus {other}"

    def serving(sizes: dict[str, int]) -> Link | None:
        if found.changes is None:
            return addresses.labels_first(evidence.scale.name, sizes)
        return addresses.comparison(evidence.scale.name, name, other, abs(limit.value))

    if found.different_raters and not found.paired:
        return _undecided(f"{title} is unknown: different people labelled them. Have the same people label both.")
    if found.best.estimate.reason == Reason.DIFFERENT_RATERS:
        return _undecided(
            f"{title} is unknown: different people labelled them, and one may be more lenient. {_ONE_PERSON}"
        ).settled_at(serving({}))
    decision = _on_score(found, limit, title, [first, second], serving)
    skips = bool(first.skipped.any() or second.skipped.any() or (found.changes and found.changes.skipped))
    if found.different_raters:
        decision = decision.noting("That counts only the questions on which one person labelled both answers.")
        decision = decision.noting(
            _ONE_PERSON if decision.outcome == Outcome.UNDECIDED and found.best.estimate.n < found.questions else ""
        )
    if skips and found.best.estimate.value is None:
        decision = Decision(Outcome.PASS, f"{title} is unknown.")  # the worst case alone decides
    if decision.passed and skips:
        worst = difference(scorer, first, second, skips=True).best.estimate
        decision = decision.despite(
            f"With every skipped answer counted against {name}", worst, limit, "Label the skipped answers."
        )
    if on_other_questions(first, second):
        return _on_other_questions(decision, scorer, first, second, limit, skips)
    if extra := len(first.questions) - found.questions:
        decision = decision.noting(f"{other} did not answer {extra:,} of {name}'s questions, and they are left out.")
    absent, unanswered = (
        len(second.questions) - found.questions,
        first.failed if answered_only else evidence.absent(first),
    )
    counted = int(unanswered[second.questions].sum())
    if counted and decision.passed:
        said, advice, certain = _unanswered_wording(first, counted, f"{other}'s")
        worst = difference(scorer, first, second, skips=skips, unanswered=unanswered).best.estimate
        return decision.despite(
            f"{said}. With those counted as missing", worst, limit, advice, certain=certain and not skips
        )
    return decision.noting(
        f"{name} did not answer {absent:,} of {other}'s questions, and they are left out." if absent else ""
    )


def _on_other_questions(
    decision: Decision, scorer: Scorer, first: Responses, second: Responses, limit: Limit, skips: bool
) -> Decision:
    """Neither was meant to answer the other's questions, so only failures count as unanswered."""
    decision = decision.noting(UNLIKE_QUESTIONS)
    if not (decision.passed and first.failed.any()):
        return decision
    said, advice, _certain = _unanswered_wording(first, int(first.failed.sum()), "its")
    worst = difference(scorer, first, second, skips=skips, unanswered=first.failed).best.estimate
    return decision.despite(f"{said}. With those counted as missing", worst, limit, advice, certain=not skips)


def _unanswered_wording(system: Responses, n: int, whose: str) -> tuple[str, str, bool]:
    """What happened, what to do, and whether the system failed on them all."""
    if system.failed.sum() >= n:
        return f"{system.name} failed on {n:,} of {whose} questions", "Ask it again with `kappadesk answer`.", True
    advice = "Collect its answers to them, or pass --answered-only if it was not meant to answer them."
    return f"{system.name} did not answer {n:,} of {whose} questions", advice, False


def _on_score(
    scored: Scored,
    limit: Limit,
    title: str,
    systems: Sequence[Responses],
    serving: Callable[[dict[str, int]], Link | None],
) -> Decision:
    """`serving` gives the page for the labels that bring the systems' samples to some sizes."""
    estimate = limit.seen(scored.best.estimate)
    if estimate.value is None:
        open_to_labels = len(scored.changes.questions) if scored.changes else scored.questions
        least = min(MIN_LABELS, open_to_labels) if scored.paired else MIN_LABELS
        why = f"{title} is unknown: {wording.reason(estimate.reason)}."
        decision = _undecided(f"{why} Too little evidence: label at least {least} questions in the queue.")
        return decision.settled_at(serving(grown_samples(systems, None)))
    judges = f" and the verdicts of {', '.join(scored.judges)}" if scored.judges else " alone"
    found = f"{title} is {wording.stated(estimate)}, from the labels on {estimate.n:,} questions{judges}."
    if more := limit.labels_to_span(scored, abs(estimate.value - limit.value)):
        advice = f"Labels on about {more:,} more questions would tell."
        return _decision(estimate, limit, found, advice).settled_at(serving(grown_samples(systems, more)))
    everything = f"all {scored.questions:,}" if scored.paired else "all"
    advice = f"Even with {everything} labelled it would not tell. More questions are needed."
    return _decision(estimate, limit, found, advice)


def _outcome(estimate: Estimate, limit: Limit) -> Outcome:
    if estimate.low is not None and estimate.low >= limit.value:
        return Outcome.PASS
    return Outcome.FAIL if estimate.high is not None and estimate.high < limit.value else Outcome.UNDECIDED


def _decision(estimate: Estimate, limit: Limit, found: str, advice: str) -> Decision:
    outcome, shown = _outcome(estimate, limit), wording.plain(limit.value)
    interval = "sequential 95% interval" if limit.sequential else "95% interval"
    why = {
        Outcome.PASS: f"All of its {interval} is at or above {shown}.",
        Outcome.FAIL: f"All of its {interval} is below {shown}.",
        Outcome.UNDECIDED: f"Too little evidence: its {interval} holds {shown}. {advice}",
    }
    return Decision(outcome, f"{found} {why[outcome]}")


def _undecided(why: str) -> Decision:
    return Decision(Outcome.UNDECIDED, why)


def system_named(evidence: Evidence, name: str) -> Responses:
    if system := evidence.system(name):
        return system
    names = ", ".join(system.name for system in evidence.systems) or "none yet"
    raise NotFoundError(f"The project has no system “{name}”. Its systems are: {names}.")


def _check_within(flag: str, value: float, bounds: tuple[float, float]) -> None:
    if math.isnan(value) or not bounds[0] <= value <= bounds[1]:
        raise InputError(f"{flag} must be from {bounds[0]:g} to {bounds[1]:g}, not {value:g}.")
