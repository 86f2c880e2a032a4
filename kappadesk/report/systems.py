"""All that the report says about the systems."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from kappadesk.report.agreement import SIGNIFICANT
from kappadesk.report.differences import difference as difference_of
from kappadesk.report.differences import survives_skips
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.measures import Measure, citation_measures, rate_measures
from kappadesk.report.scores import Scored, Scorer
from kappadesk.report.values import Figures, Reversal, SystemDifference, SystemReport
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import Floats
from kappadesk.stats.comparisons import holm
from kappadesk.stats.correction import label_multiplier
from kappadesk.stats.estimate import tidy
from kappadesk.stats.intervals import median


def system_reports(scorer: Scorer) -> tuple[SystemReport, ...]:
    evidence = scorer.evidence
    rates, citations = rate_measures(evidence), citation_measures(evidence, scorer.judges)
    return tuple(_system(scorer, system, rates, citations) for system in evidence.systems)


def system_differences(scorer: Scorer) -> tuple[SystemDifference, ...]:
    return differences_of(scorer, list(combinations(scorer.evidence.systems, 2)))


def differences_of(scorer: Scorer, pairs: Sequence[tuple[Responses, Responses]]) -> tuple[SystemDifference, ...]:
    """Which of them are real allows for their number, by Holm's method."""
    found = [difference_of(scorer, a, b) for a, b in pairs]
    p_values = [each.best.p_value() for each in found]
    differences = (
        SystemDifference(
            a=a.name,
            b=b.name,
            questions=each.questions,
            human=each.human.estimate,
            corrected=each.corrected.estimate,
            provisional=each.corrected.provisional,
            p_value=p_value,
            p_holm=adjusted,
            real=adjusted is not None and adjusted < SIGNIFICANT and (each.paired or not each.different_raters),
            different_raters=each.different_raters,
            paired=each.paired,
        )
        for (a, b), each, p_value, adjusted in zip(pairs, found, p_values, holm(p_values), strict=True)
    )
    return tuple(_tested_further(scorer, *pair, each) for pair, each in zip(pairs, differences, strict=True))


def _tested_further(scorer: Scorer, a: Responses, b: Responses, difference: SystemDifference) -> SystemDifference:
    """A lead can come from the questions that are left out of it."""
    if not difference.real:
        return difference
    ahead, behind = (a, b) if (difference.best.value or 0) > 0 else (b, a)
    if difference.questions < len(behind.questions) and not ahead.data.traffic:
        lead = difference_of(scorer, ahead, behind, unanswered=scorer.evidence.absent(ahead)).best.estimate
        holds = lead.low is not None and lead.low > 0
        counted = lead if ahead is a else lead.mapped(-1)
        difference = replace(difference, real=holds, rests_on_unanswered=not holds, with_unanswered=counted)
    progress = scorer.evidence.data.sample.progress
    if difference.real and len(progress.finished) > len(progress.labelled):  # some answer is skipped
        holds = survives_skips(scorer, ahead, behind)
        difference = replace(difference, real=holds, rests_on_skips=not holds)
    return difference


def reversals(systems: Sequence[SystemReport], differences: Sequence[SystemDifference]) -> tuple[Reversal, ...]:
    """Pairs that a judge, believed as it is, puts in the opposite order to the estimates."""
    by_name, found = {system.name: system for system in systems}, []
    for difference in differences:
        a, b, paired = by_name[difference.a], by_name[difference.b], difference.best.value
        if a.best.value is None or b.best.value is None or a.best.value == b.best.value:
            continue
        better, worse = (a, b) if a.best.value > b.best.value else (b, a)
        real = difference.real and paired is not None and (paired > 0) == (better is a)
        for judge, low in better.uncorrected.items():
            high = worse.uncorrected[judge]
            if low is not None and high is not None and high > low and not a.unjudged[judge] + b.unjudged[judge]:
                found.append(Reversal(judge, worse.name, better.name, real))
    return tuple(sorted(found, key=lambda each: (each.judge, not each.real, each.prefers, each.over)))


def _system(
    scorer: Scorer, system: Responses, rates: dict[str, Measure], citations: dict[str, Measure]
) -> SystemReport:
    evidence, judges = scorer.evidence, scorer.judges

    def figures(measure: Measure) -> Figures:
        return _figures(system, judges, measure, scorer.score(system, measure))

    scored = scorer.score(system)
    top = rates[evidence.scale.top_class]
    latencies = np.array([row.latency_ms for row in system.data.submissions if row.latency_ms is not None], float)
    unanswered, conversations = evidence.unanswered(system), len(np.unique(system.design.clusters))
    return SystemReport(
        **vars(_figures(system, judges, scorer.measure, scored)),
        name=system.name,
        model=system.data.model,
        date=system.data.date.isoformat() if system.data.date else None,
        retired=system.data.retired,
        questions=len(system.questions),
        answers=len(system.answers),
        labelled=int(system.labelled.sum()),
        skipped=int(system.skipped.sum()),
        unscored=int(np.isnan(system.mean(evidence.scores)[system.labelled]).sum()),
        added_later=system.sample.added_later,
        held_up_by=_question_of(evidence, system.sample.held_up_by),
        raw={judge.name: _mean(system, _raw(judge, system, top)) for judge in judges},
        unjudged={judge.name: int((~judge.attempted[system.answers]).sum()) for judge in judges},
        rates={name: figures(measure) for name, measure in rates.items()},
        citations={name: figures(measure) for name, measure in citations.items()},
        skips=scorer.skip_range(system, scored),
        plan=scored.best.plan(evidence.settings.target_margin),
        label_multiplier=label_multiplier(scored.human.estimate, scored.corrected.estimate),
        labels_saved=_labels_saved(system, scored),
        latency_ms=median(latencies),
        latency_p95_ms=tidy(np.quantile(latencies, 0.95)) if len(latencies) else None,
        unit="requests" if system.data.traffic else "questions",
        partly_labelled=int((system.mean(~evidence.has_label)[system.labelled] > 0).sum()),
        rows=int(system.times.sum()),
        conversations=conversations if conversations < len(system.questions) else None,
        failed=int(system.failed.sum()),
        unanswered=int(unanswered.sum()),
        with_unanswered=scorer.with_unanswered(system, scored.best.estimate, unanswered) if unanswered.any() else None,
        unsampled=scorer.unsampled(system),
        severity=next(iter(scorer.raters.severities(system)), None),
        without_verdict={
            judge.name: int((judge.failed | judge.not_applicable)[system.answers].sum()) for judge in judges
        },
    )


def _figures(system: Responses, judges: Sequence[Verdicts], measure: Measure, scored: Scored) -> Figures:
    uncorrected = {judge.name: _mean(system, measure.face(judge, system.answers)) for judge in judges}
    corrected = scored.corrected
    return Figures(uncorrected, scored.human.estimate, corrected.estimate, corrected.provisional, scored.judges)


def _mean(system: Responses, by_own_answer: Floats | None) -> float | None:
    """Over the questions that have a verdict: a failure is neither a zero nor a wrong answer."""
    if by_own_answer is None:
        return None
    means = system.by_question(by_own_answer)
    given = ~np.isnan(means)
    weights = system.design.weights[given]
    return tidy(means[given] @ weights / weights.sum()) if len(weights) else None


def _raw(judge: Verdicts, system: Responses, top: Measure) -> Floats | None:
    """A metric's own score, or a judge's share of the best class."""
    scores = judge.numbers["score"]
    its_own = judge.gives == "parts" and judge.version.own_criterion
    if judge.gives == "score" or (its_own and not np.isnan(scores).all()):
        return scores[system.answers]
    return top.face(judge, system.answers)


def _labels_saved(system: Responses, scored: Scored) -> int | None:
    """How many more questions people alone would have to label for an interval as narrow as the corrected one."""
    width = scored.corrected.estimate.width
    plan = scored.human.plan(width / 2) if width and (~system.labelled & ~system.skipped).any() else None
    if plan is None:
        return None
    left = int((~system.labelled & ~system.skipped).sum())
    return left if plan.more is None else min(plan.more, left)


def _question_of(evidence: Evidence, answer_id: int | None) -> str | None:
    return (
        None
        if answer_id is None
        else evidence.data.questions[evidence.answer_questions[evidence.answer_rows[answer_id]]].name
    )
