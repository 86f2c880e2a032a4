"""Pass, fail or undecided, for CI. Each check decides on the interval, and on the worst that it leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kappadesk.errors import InputError, NotFoundError
from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Link
from kappadesk.report.decisions import Decision, GateResult, Outcome, decided
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.forecasts import Forecaster
from kappadesk.report.gate_forecast import forecast_grounds
from kappadesk.report.gate_kappa import min_kappa
from kappadesk.report.gate_scores import min_score, not_worse
from kappadesk.report.gate_win_rate import min_win_rate
from kappadesk.report.limits import Limit
from kappadesk.report.scores import Scorer
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.correction import MIN_LABELS, Target

_NOWHERE = Addresses()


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
    against: str | None = None  # the other system of a win rate
    min_win_rate: float | None = None

    def __post_init__(self) -> None:
        if (self.against is None) != (self.min_win_rate is None):
            raise InputError("--against and --min-win-rate go together.")
        if (self.judge is None) != (self.min_kappa is None):
            raise InputError("--judge and --min-kappa go together.")
        if (self.system is None) != (self.min_score is None and self.not_worse_than is None and self.against is None):
            raise InputError("--system goes with --min-score or --not-worse-than, or with --against.")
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
        found.append(min_kappa(evidence, tested, limit, checks.sampled_only, addresses))
    if checks.system is not None and checks.min_score is not None:
        system = system_named(evidence, checks.system)
        limit = Limit(checks.min_score, evidence.scale.bounds, checks.sequential)
        decision = min_score(scorer, system, limit, checks.answered_only, addresses)
        found.append(_or_forecast(decision, scorer, checks, limit, system))
    if checks.system is not None and checks.not_worse_than is not None:
        pair = system_named(evidence, checks.system), system_named(evidence, checks.not_worse_than)
        limit = Limit.on_difference(evidence.scale.bounds, checks.margin or 0, sequential=checks.sequential)
        decision = not_worse(scorer, *pair, limit, checks.answered_only, addresses)
        found.append(_or_forecast(decision, scorer, checks, limit, *pair))
    if checks.system is not None and checks.against is not None and checks.min_win_rate is not None:
        pair = system_named(evidence, checks.system), system_named(evidence, checks.against)
        limit = Limit(checks.min_win_rate, (0, 1), checks.sequential)
        found.append(min_win_rate(evidence, *pair, limit, checks.answered_only, target, addresses))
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
    decision = decided(grounds.estimate, limit, grounds.sentence, advice).settled_at(link)
    if grounds.worst:
        counted = f"With skipped and unanswered questions counted against {system.name}"
        decision = decision.despite(counted, grounds.worst, limit, "Label or collect those answers.")
    return replace(decision, forecast=True)


def system_named(evidence: Evidence, name: str) -> Responses:
    if system := evidence.system(name):
        return system
    names = ", ".join(system.name for system in evidence.systems) or "none yet"
    raise NotFoundError(f"The project has no system “{name}”. Its systems are: {names}.")
