"""What a judge's kappa leaves out, and the kappa that allows for each such thing."""

import numpy as np

from kappadesk.report.evidence import Evidence
from kappadesk.report.kappas import distances, headline_kappa
from kappadesk.report.values import Doubt, DoubtKind
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.agreement import as_disagreement, kappa_within
from kappadesk.stats.arrays import ABSENT, Integers
from kappadesk.stats.estimate import Estimate, Reason

UNEVEN_GAP = 0.05
WITHIN_GAP = 0.15  # this much lower within systems, and kappa owes much to telling them apart


def doubts(
    evidence: Evidence, verdicts: Verdicts, kappa: Estimate, within: Estimate, *, every_system: bool = False
) -> tuple[Doubt, ...]:
    """`every_system` also doubts it on the systems that have no sample at all."""
    if kappa.value is None:
        return ()
    found = [
        *_unmeasured(evidence, verdicts, every_system),
        *_by_model(evidence, verdicts),
        *_uneven(evidence, verdicts, kappa.value),
    ]
    lower = (
        within.value is not None
        and within.value <= min(kappa.value - WITHIN_GAP, evidence.settings.good_kappa)
        and within.excludes(kappa.value)
    )
    if lower or within.reason == Reason.ONE_CLASS:
        found.insert(0, Doubt(DoubtKind.SYSTEMS, within))
    return tuple(found)


def within_systems(evidence: Evidence, verdicts: Verdicts) -> Estimate:
    """An answer that several systems gave is shared between them, so that it still counts once."""
    items, classes = evidence.items, verdicts.classes
    judged = verdicts.measurable & (verdicts.item_codes != ABSENT)
    own = [np.flatnonzero(judged & np.isin(items.answers, system.answers)) for system in evidence.systems]
    if sum(len(rows) > 0 for rows in own) < 2:
        return Estimate.unknown(Reason.NOT_APPLICABLE)
    rows, systems = np.concatenate(own), np.repeat(np.arange(len(own)), [len(rows) for rows in own])
    people, judge = evidence.consensus(classes)[rows], verdicts.item_weights(evidence.scale, classes)[rows]
    weights = 1 / evidence.givers[items.answers[rows]]
    found = kappa_within(people, judge, systems, weights, distances(evidence.scale, classes), items.clusters[rows])
    return Estimate(found.value, found.low, found.high, int(judged.sum()), found.reason)


def _unmeasured(evidence: Evidence, verdicts: Verdicts, every_system: bool) -> list[Doubt]:
    """Skipped, failed and not applicable answers are often the hard ones, so each counts as a disagreement."""
    scale, items, classes, rows = evidence.scale, evidence.items, verdicts.classes, verdicts.measurable
    people, judge = evidence.consensus(classes)[rows], verdicts.item_weights(scale, classes)[rows]
    answers, apart, usual = items.answers[rows], distances(scale, classes), people.sum(axis=0)
    gradable = people @ np.array([name in scale.scores for name in classes]) > 0
    silent = gradable & ~judge.any(axis=1)
    counts = {
        "failed": silent & verdicts.failed[answers],
        "not_applicable": silent & verdicts.not_applicable[answers],
        "corrected": verdicts.hindsight[answers] & ((people * judge).sum(axis=1) > 0),
    }
    wrong = np.any(list(counts.values()), axis=0)
    judge[wrong] = as_disagreement(people[wrong], usual, apart)
    # A skipped answer stands for as many parts as a labelled one has.
    skipped = np.flatnonzero(evidence.skipped & verdicts.fair[evidence.answer_questions])
    parts = max(1, round(len(answers) / max(len(set(answers.tolist())), 1)))
    unsampled = _unsampled(evidence, len(set(answers.tolist())), every_system)
    stand_ins = np.repeat(np.append(skipped, unsampled), parts)
    said = np.eye(len(classes))[
        np.where(verdicts.shares.any(axis=1), verdicts.shares.argmax(axis=1), usual.argmax())[stand_ins]
    ]
    if not wrong.any() and not len(stand_ins):
        return []
    people, judge = np.vstack([people, as_disagreement(said, usual, apart)]), np.vstack([judge, said])
    kappa = headline_kappa(scale, people, judge, classes, evidence.answer_clusters[np.append(answers, stand_ins)])
    causes = {name: int(some.sum()) for name, some in counts.items()} | {
        "skipped": parts * len(skipped),
        "unsampled": parts * len(unsampled),
    }
    return [Doubt(DoubtKind.UNMEASURED, kappa, causes={name: n for name, n in causes.items() if n})]


def _unsampled(evidence: Evidence, measured: int, every_system: bool) -> Integers:
    """Of the answers that no label speaks for, as many as a sample would have held."""
    spoken_for, given = np.zeros((2, evidence.answer_count), bool)
    for system in (each for each in evidence.systems if every_system or each.labelled.any()):
        given[system.answers] = True
        spoken_for[system.answers[~system.design.unsampled(system.labelled | system.skipped)[system.owners]]] = True
    rest = np.flatnonzero(given & ~spoken_for)
    return rest[: len(rest) * measured // max(int(spoken_for.sum()), 1)]


def _uneven(evidence: Evidence, verdicts: Verdicts, kappa: float) -> list[Doubt]:
    """Kappa pools all labels. Here each stands for as many answers as its stratum has for each labelled one."""
    items, classes, weights = evidence.items, verdicts.classes, np.zeros(evidence.answer_count)
    for system in evidence.systems:
        strata = system.design.strata
        stands_for = (np.bincount(strata) / np.maximum(np.bincount(strata, system.labelled), 1))[strata]
        weights[system.answers] += (stands_for * system.labelled)[system.owners] / evidence.givers[system.answers]
    rows = verdicts.measurable & (verdicts.item_codes != ABSENT) & (weights[items.answers] > 0)
    sides = evidence.consensus(classes)[rows], verdicts.item_weights(evidence.scale, classes)[rows]
    apart, one_group = distances(evidence.scale, classes), np.zeros(int(rows.sum()), np.intp)
    found = kappa_within(*sides, one_group, weights[items.answers[rows]], apart, items.clusters[rows])
    return [Doubt(DoubtKind.UNEVEN, found)] if found.value is not None and found.value < kappa - UNEVEN_GAP else []


def _by_model(evidence: Evidence, verdicts: Verdicts) -> list[Doubt]:
    if len(verdicts.reported_models) < 2:
        return []
    scale, items, classes, found = evidence.scale, evidence.items, verdicts.classes, []
    for model, answers in verdicts.reported_models.items():
        rows = verdicts.measurable & answers[items.answers]
        sides = evidence.consensus(classes)[rows], verdicts.item_weights(scale, classes)[rows]
        found.append(Doubt(DoubtKind.MODEL, headline_kappa(scale, *sides, classes, items.clusters[rows]), model))
    return found
