"""The gate's check that people prefer one system's answers to another's often enough."""

from kappadesk.errors import InputError
from kappadesk.report import wording
from kappadesk.report.addresses import Addresses
from kappadesk.report.decisions import Decision, check_within, decided, undecided
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.limits import Limit
from kappadesk.report.matchups import Matchup
from kappadesk.report.preferences import opinions_of
from kappadesk.stats.correction import Target
from kappadesk.stats.estimate import MIN_LABELS, Reason
from kappadesk.stats.sequential import widening


def min_win_rate(
    evidence: Evidence,
    system: Responses,
    other: Responses,
    limit: Limit,
    answered_only: bool,
    target: Target,
    addresses: Addresses,
) -> Decision:
    check_within("--min-win-rate", limit.value, limit.bounds)
    if system is other:
        raise InputError("--against needs another system than --system.")
    matchup = Matchup(evidence, opinions_of(evidence), system.name, other.name, target)
    rate, title = matchup.figures, f"The win rate of {system.name} against {other.name}"
    seen, link = limit.seen(rate.best), addresses.link("side-by-side", "", a=system.name, b=other.name)
    if not rate.questions:
        return undecided(f"{title} is unknown: they answered no question in common.")
    if seen.value is None:
        least = min(MIN_LABELS, rate.questions - rate.identical)
        advice = f"Too little evidence: have people choose on at least {least} pairs."
        if seen.reason == Reason.PARTLY_SAMPLED:
            advice = "Questions were added, and have no preferences yet: have people choose on some of them."
        return undecided(f"{title} is unknown: {wording.reason(seen.reason)}. {advice}").settled_at(link)
    judges = f" and the verdicts of {', '.join(rate.corrected_by)}" if rate.corrected_by else " alone"
    found = f"{title} is {wording.stated(seen)}, from the preferences on {rate.labelled:,} pairs{judges}."
    if rate.identical:
        found += f" Their {rate.identical:,} identical answers count as ties."
    gap = abs(seen.value - limit.value)
    plan = matchup.best.plan(gap / widening(rate.questions) if limit.sequential else gap)
    advice = "Even with all pairs labelled it would not tell. More questions are needed."
    if plan and plan.more is not None:
        advice = f"Preferences on about {max(plan.more, 1):,} more pairs would tell."
    decision, worst = decided(seen, limit, found, advice).settled_at(link), rate.skips_as_losses or rate.best
    if rate.skipped:
        decision = decision.despite("With every skipped pair as a loss", worst, limit, "Have someone choose on them.")
    unanswered = int((system.failed if answered_only else evidence.absent(system))[other.questions].sum())
    if not unanswered:
        return decision
    said = f"{system.name} did not answer {unanswered:,} of {other.name}'s questions"
    if not decision.passed:
        return decision.noting(f"{said}, and they are left out.")
    advice = "Collect its answers to them, or pass --answered-only if it was not meant to answer them."
    worst = worst.mapped(rate.questions / (rate.questions + unanswered))
    return decision.despite(f"{said}. With those as losses", worst, limit, advice)
