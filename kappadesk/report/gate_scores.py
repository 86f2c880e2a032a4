"""The gate's checks of a system: is its score high enough, and is it no worse than another?"""

from collections.abc import Callable, Sequence
from functools import partial

from kappadesk.errors import InputError
from kappadesk.report import wording
from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Link
from kappadesk.report.decisions import Decision, Outcome, check_within, decided, undecided
from kappadesk.report.differences import difference
from kappadesk.report.evidence import Responses
from kappadesk.report.gate_forecast import UNLIKE_QUESTIONS
from kappadesk.report.limits import Limit, grown_samples
from kappadesk.report.scores import Scored, Scorer
from kappadesk.report.unpaired import on_other_questions
from kappadesk.stats.correction import MIN_LABELS
from kappadesk.stats.estimate import Reason

_NOWHERE = Addresses()

_ONE_PERSON = "Have one person label both answers to each question: open a comparison queue, under Settings, Queues."


def min_score(scorer: Scorer, system: Responses, limit: Limit, answered_only: bool, addresses: Addresses) -> Decision:
    evidence, name = scorer.evidence, system.name
    check_within("--min-score", limit.value, limit.bounds)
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
    check_within("--margin", -limit.value, (0, limit.bounds[1]))
    if first is second:
        raise InputError("--not-worse-than needs another system than --system.")
    found = difference(scorer, first, second)
    title = f"The {'paired' if found.paired else 'unpaired'} difference {name} minus {other}"

    def serving(sizes: dict[str, int]) -> Link | None:
        if found.changes is None:
            return addresses.labels_first(evidence.scale.name, sizes)
        return addresses.comparison(evidence.scale.name, name, other, abs(limit.value))

    if found.different_raters and not found.paired:
        return undecided(f"{title} is unknown: different people labelled them. Have the same people label both.")
    if found.best.estimate.reason == Reason.DIFFERENT_RATERS:
        return undecided(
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
        decision = undecided(f"{why} Too little evidence: label at least {least} questions in the queue.")
        return decision.settled_at(serving(grown_samples(systems, None)))
    judges = f" and the verdicts of {', '.join(scored.judges)}" if scored.judges else " alone"
    found = f"{title} is {wording.stated(estimate)}, from the labels on {estimate.n:,} questions{judges}."
    if more := limit.labels_to_span(scored, abs(estimate.value - limit.value)):
        advice = f"Labels on about {more:,} more questions would tell."
        return decided(estimate, limit, found, advice).settled_at(serving(grown_samples(systems, more)))
    everything = f"all {scored.questions:,}" if scored.paired else "all"
    advice = f"Even with {everything} labelled it would not tell. More questions are needed."
    return decided(estimate, limit, found, advice)
