"""The gate's check of a judge: is its kappa high enough?"""

from kappadesk.report import wording
from kappadesk.report.addresses import Addresses
from kappadesk.report.agreement import headline_agreement
from kappadesk.report.decisions import Decision, Outcome, check_within, decided, undecided
from kappadesk.report.doubts import doubts, within_systems
from kappadesk.report.drift import errors_by_release
from kappadesk.report.evidence import Evidence
from kappadesk.report.limits import Limit
from kappadesk.report.releases import timeline
from kappadesk.report.values import Doubt, DoubtKind
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.correction import MIN_LABELS
from kappadesk.stats.trust import labels_to_clear

_CAUSES = {
    "skipped": "{:,} skipped answers",
    "unsampled": "share of answers that have no sample",
    "failed": "{:,} failed verdicts",
    "not_applicable": "{:,} verdicts of not applicable",
    "corrected": "{:,} verdicts made with hindsight",
}


def min_kappa(
    evidence: Evidence, verdicts: Verdicts, limit: Limit, sampled_only: bool, addresses: Addresses
) -> Decision:
    check_within("--min-kappa", limit.value, limit.bounds)
    judge, criterion = verdicts.name, evidence.scale.name
    # Only the sealed half measures a tuned judge, and it gets half of what people label.
    times, half = (2, " on the sealed half") if verdicts.tuned else (1, "")
    if verdicts.gives == "score":
        return undecided(f"{judge} gives scores, so it has no kappa. Fit thresholds with `kappadesk tune`.")
    if not evidence.random_sample and evidence.items.counted.any():
        return undecided(
            f"{judge}: The labels are not a random sample, so they say nothing about the other answers. Label about "
            f"{times * MIN_LABELS} questions in the queue, or import them with --random-sample if they are one."
        ).settled_at(
            addresses.labels_first(
                criterion, {each.name: times * MIN_LABELS for each in evidence.systems if not each.data.retired}
            )
        )
    if waiting := int((evidence.answers_with(verdicts.measurable) & ~verdicts.attempted).sum()):
        return undecided(
            f"{judge} has yet to judge {waiting:,} labelled answers. Run `kappadesk judge`, or import them."
        )
    if drift := _drift(evidence, verdicts):
        return Decision(Outcome.FAIL, drift)
    kappa = headline_agreement(evidence, verdicts)
    if kappa.value is None:
        more = times * max(MIN_LABELS - kappa.n, 10)
        why = f"{judge} has no kappa{half}: {wording.reason(kappa.reason)}."
        decision = undecided(f"{why} Too little evidence: it needs at least {more} more labels.")
        return decision.settled_at(addresses.labels_first(criterion, answers=more))
    kind = "weighted kappa" if evidence.scale.ordered else "kappa"
    seen = limit.seen(kappa)
    found = f"{judge} has {kind} {wording.stated(seen)}{half}, from {kappa.n:,} labels."
    needed = labels_to_clear(seen, limit.value)
    wanted = None if needed is None else times * max(needed, 1)
    decision = decided(seen, limit, found, _kappa_advice(evidence, wanted))
    decision = decision.settled_at(addresses.labels_first(criterion, answers=wanted) if wanted else None)
    within = within_systems(evidence, verdicts)
    for doubt in doubts(evidence, verdicts, kappa, within, every_system=not sampled_only):
        counted, advice = _doubt_wording(doubt)
        decision = decision.despite(counted, doubt.kappa, limit, advice, certain=doubt.kind != DoubtKind.UNMEASURED)
    if unmeasured := [system.name for system in evidence.systems if not (system.labelled.any() or system.data.retired)]:
        way_out = "" if decision.passed else " Label those, or pass --sampled-only."
        decision = decision.noting(f"It is not measured on {wording.listed(unmeasured)}, without a sample.{way_out}")
    return decision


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


def _kappa_advice(evidence: Evidence, more: int | None) -> str:
    if more is None:
        return "It is so near that more labels would hardly tell."
    unlabelled = int((~evidence.has_label & ~evidence.retired).sum())
    advice = f"About {more:,} more labels would tell."
    if evidence.scale.whole and more > unlabelled:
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
