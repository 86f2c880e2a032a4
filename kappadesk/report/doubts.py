"""What a judge's kappa leaves out, and the kappa that allows for each such thing."""

from dataclasses import replace

import numpy as np

from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.kappas import Pairs
from kappadesk.report.values import Doubt, DoubtKind
from kappadesk.report.verdicts import Verdicts
from kappadesk.rubrics.scale import UNMARKED
from kappadesk.stats.agreement import as_disagreement
from kappadesk.stats.arrays import ABSENT, Integers
from kappadesk.stats.characters import with_mistakes
from kappadesk.stats.estimate import Estimate, Reason

UNEVEN_GAP = 0.05
WITHIN_GAP = 0.15  # this much lower within systems, and kappa owes much to telling them apart


def doubts(
    evidence: Evidence, verdicts: Verdicts, kappa: Estimate, within: Estimate, *, every_system: bool = False
) -> tuple[Doubt, ...]:
    """`every_system` also doubts it on the systems that have no sample at all."""
    if kappa.value is None:
        return ()
    found = _unmeasured(evidence, verdicts, every_system) + _by_model(evidence, verdicts)
    found += _uneven(evidence, verdicts, kappa.value)
    suspect = min(kappa.value - WITHIN_GAP, evidence.settings.good_kappa)
    lower = within.value is not None and within.value <= suspect and within.excludes(kappa.value)
    if lower or within.reason == Reason.ONE_CLASS:
        found.insert(0, Doubt(DoubtKind.SYSTEMS, within))
    return tuple(found)


def within_systems(evidence: Evidence, verdicts: Verdicts) -> Estimate:
    """An answer that several systems gave is shared between them, so that it still counts once."""
    items = evidence.items
    judged = verdicts.measurable & (verdicts.item_codes != ABSENT)
    measured = _measured_systems(evidence, verdicts)
    own = [np.flatnonzero(judged & evidence.given_by(system)[items.answers]) for system in measured]
    if sum(len(rows) > 0 for rows in own) < 2:
        return Estimate.unknown(Reason.NOT_APPLICABLE)
    rows, systems = np.concatenate(own), np.repeat(np.arange(len(own)), [len(rows) for rows in own])
    found = Pairs.of(evidence, verdicts, rows).kappa_within(systems, 1 / np.bincount(rows)[rows])
    return replace(found, n=int(judged.sum()))


def _measured_systems(evidence: Evidence, verdicts: Verdicts) -> list[Responses]:
    return [system for system in evidence.systems if system.name not in verdicts.passed_over]


def _unmeasured(evidence: Evidence, verdicts: Verdicts, every_system: bool) -> list[Doubt]:
    """Skipped, failed and not applicable answers are often the hard ones, so each counts as a disagreement."""
    pairs, answers = Pairs.of(evidence, verdicts, verdicts.measurable), evidence.items.answers[verdicts.measurable]
    people, judge, usual = pairs.people, pairs.judge, pairs.people.sum(axis=0)
    silent = (people @ np.array([name in pairs.scale.scores for name in pairs.classes]) > 0) & ~judge.any(axis=1)
    unfair = {
        "failed": silent & verdicts.failed[answers],
        "not_applicable": silent & verdicts.not_applicable[answers],
        "corrected": verdicts.hindsight[answers] & ((people * judge).sum(axis=1) > 0),
    }
    # An answer without a label stands for as many parts as a labelled one has.
    measured = max(len(set(answers.tolist())), 1)
    parts = max(1, round(len(answers) / measured))
    skipped = evidence.skipped & verdicts.in_scope & verdicts.fair[evidence.answer_questions]
    unlabelled = {
        "skipped": np.flatnonzero(skipped).repeat(parts),
        "unsampled": _unsampled(evidence, verdicts, measured, every_system).repeat(parts),
    }
    causes = {name: int(some.sum()) for name, some in unfair.items() if some.any()}
    causes |= {name: len(some) for name, some in unlabelled.items() if len(some)}
    if not causes:
        return []
    wrong, added = np.any(list(unfair.values()), axis=0), np.concatenate(list(unlabelled.values()))
    judge[wrong] = as_disagreement(people[wrong], usual, pairs.distances)
    said = np.eye(len(usual))[(verdicts.shares[added] + 1e-9 * usual).argmax(axis=1)]
    sides = np.vstack([people, as_disagreement(said, usual, pairs.distances)]), np.vstack([judge, said])
    worst = Pairs(pairs.scale, pairs.classes, *sides, evidence.answer_clusters[np.append(answers, added)])
    if pairs.characters is not None:
        misses = said[:, pairs.classes.index(UNMARKED)] > 0
        worst = replace(worst, characters=with_mistakes(pairs.characters, wrong, misses))
    return [Doubt(DoubtKind.UNMEASURED, worst.kappa(), causes=causes)]


def _unsampled(evidence: Evidence, verdicts: Verdicts, measured: int, every_system: bool) -> Integers:
    """Of the live answers that no label speaks for, as many as a sample would have held."""
    spoken_for, given = np.zeros((2, evidence.answer_count), bool)
    for system in (each for each in _measured_systems(evidence, verdicts) if every_system or each.labelled.any()):
        given[system.answers] = True
        spoken_for[system.answers[~system.design.unsampled(system.labelled | system.skipped)[system.owners]]] = True
    rest = np.flatnonzero(given & ~spoken_for & ~evidence.retired)
    return rest[: len(rest) * measured // max(int(spoken_for.sum()), 1)]


def _uneven(evidence: Evidence, verdicts: Verdicts, kappa: float) -> list[Doubt]:
    """Kappa pools all labels. Here each stands for as many answers as its stratum has for each labelled one."""
    items, weights = evidence.items, np.zeros(evidence.answer_count)
    systems = _measured_systems(evidence, verdicts)
    givers = np.bincount(np.concatenate([np.zeros(0, np.intp), *(each.answers for each in systems)]))
    for system in systems:
        strata = system.design.strata
        stands_for = (np.bincount(strata) / np.maximum(np.bincount(strata, system.labelled), 1))[strata]
        weights[system.answers] += (stands_for * system.labelled)[system.owners] / givers[system.answers]
    rows = verdicts.measurable & (verdicts.item_codes != ABSENT) & (weights[items.answers] > 0)
    found = Pairs.of(evidence, verdicts, rows).kappa_within(np.zeros(rows.sum(), np.intp), weights[items.answers[rows]])
    return [Doubt(DoubtKind.UNEVEN, found)] if found.value is not None and found.value < kappa - UNEVEN_GAP else []


def _by_model(evidence: Evidence, verdicts: Verdicts) -> list[Doubt]:
    own = {
        model: verdicts.measurable & answers[evidence.items.answers]
        for model, answers in verdicts.reported_models.items()
    }
    return [
        Doubt(DoubtKind.MODEL, Pairs.of(evidence, verdicts, own[model]).kappa(), model) for model in own if len(own) > 1
    ]
