"""What a judge's kappa leaves out, and the kappa that allows for each such thing."""

import numpy as np

from judges.report.evidence import Evidence
from judges.report.kappas import distances, headline_kappa
from judges.report.values import Doubt, DoubtKind
from judges.report.verdicts import Verdicts
from kappadesk.stats.agreement import as_disagreement, kappa_within
from kappadesk.stats.arrays import ABSENT
from kappadesk.stats.estimate import Estimate, Reason

WITHIN_GAP = 0.15  # this much lower within systems, and kappa owes much to telling them apart


def doubts(evidence: Evidence, verdicts: Verdicts, kappa: Estimate, within: Estimate) -> tuple[Doubt, ...]:
    if kappa.value is None:
        return ()
    found = [*_unmeasured(evidence, verdicts), *_by_model(evidence, verdicts)]
    lower = within.value is not None and within.value <= kappa.value - WITHIN_GAP and within.excludes(kappa.value)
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


def _unmeasured(evidence: Evidence, verdicts: Verdicts) -> list[Doubt]:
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
    stand_ins = np.repeat(skipped, max(1, round(len(answers) / max(len(set(answers.tolist())), 1))))
    said = np.eye(len(classes))[
        np.where(verdicts.shares.any(axis=1), verdicts.shares.argmax(axis=1), usual.argmax())[stand_ins]
    ]
    if not wrong.any() and not len(skipped):
        return []
    people, judge = np.vstack([people, as_disagreement(said, usual, apart)]), np.vstack([judge, said])
    kappa = headline_kappa(scale, people, judge, classes, evidence.answer_clusters[np.append(answers, stand_ins)])
    causes = {name: int(some.sum()) for name, some in counts.items()} | {"skipped": len(stand_ins)}
    return [Doubt(DoubtKind.UNMEASURED, kappa, causes={name: n for name, n in causes.items() if n})]


def _by_model(evidence: Evidence, verdicts: Verdicts) -> list[Doubt]:
    if len(verdicts.reported_models) < 2:
        return []
    scale, items, classes, found = evidence.scale, evidence.items, verdicts.classes, []
    for model, answers in verdicts.reported_models.items():
        rows = verdicts.measurable & answers[items.answers]
        sides = evidence.consensus(classes)[rows], verdicts.item_weights(scale, classes)[rows]
        found.append(Doubt(DoubtKind.MODEL, headline_kappa(scale, *sides, classes, items.clusters[rows]), model))
    return found
