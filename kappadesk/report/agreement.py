"""A judge version against the reference label, and against another version."""

from dataclasses import replace

import numpy as np

from kappadesk.report.doubts import doubts, within_systems
from kappadesk.report.evidence import SEED, Evidence, worth
from kappadesk.report.humans import dominance
from kappadesk.report.kappas import distances, headline_kappa
from kappadesk.report.values import NOT_APPLICABLE, AfterReview, ClassRow, Doubt, JudgeAgreement, JudgeDifference
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.agreement import Agreement, agreement, class_figures
from kappadesk.stats.arrays import ABSENT, Floats, Mask
from kappadesk.stats.comparisons import accuracy_difference, kappa_difference
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.intervals import share
from kappadesk.stats.ranking import Roc, kendall, roc, spearman
from kappadesk.stats.trust import Level, Trust, trust

SIGNIFICANT = 0.05


def judge_agreement(evidence: Evidence, verdicts: Verdicts) -> JudgeAgreement:
    """On the counted labels; a tuned version on the sealed half of them."""
    scale, items, classes = evidence.scale, evidence.items, verdicts.classes
    rows = verdicts.measurable
    found = _agreement(evidence, verdicts, rows, classes)
    merged = found if classes == scale.classes else _agreement(evidence, verdicts, rows, scale.classes)
    people = evidence.consensus(classes)[rows]
    figures = class_figures(people, verdicts.item_codes[rows], len(classes), questions=items.clusters[rows])
    numbers, answers = judge_numbers(evidence, verdicts), evidence.answers_with(rows)
    if numbers is None:
        by_rank, by_pairs, curve = NOT_APPLICABLE, NOT_APPLICABLE, Roc(NOT_APPLICABLE)
    else:
        given, questions = numbers[answers], evidence.answer_clusters[answers]
        by_rank = spearman(given, evidence.mean_labels[answers], questions=questions)
        by_pairs = kendall(given, evidence.mean_labels[answers], questions=questions)
        curve = Roc(NOT_APPLICABLE)
        if scale.unit == "answer":
            curve = roc(given, top_shares(evidence)[answers], questions=questions)

    def stated(estimate: Estimate) -> Estimate:
        if verdicts.gives == "score":
            return NOT_APPLICABLE
        return estimate if items.counted.any() else Estimate.unknown(Reason.NO_LABELS)

    leading, within = (
        stated(found.weighted_kappa if scale.ordered else found.kappa),
        stated(within_systems(evidence, verdicts)),
    )
    in_doubt = doubts(evidence, verdicts, leading, within)
    sides = zip(("people", "judge"), found.constant_sides, strict=True)
    return JudgeAgreement(
        kappa=stated(found.kappa),
        trust=_trust(evidence, verdicts, leading, in_doubt),
        merged_kappa=stated(merged.kappa),
        merged_agreement=stated(merged.raw),
        weighted_kappa=stated(found.weighted_kappa),
        ac1=stated(found.ac1),
        agreement=stated(found.raw),
        classes=classes,
        confusion=found.table,
        per_class=tuple(
            ClassRow(name, each.support, each.precision, each.recall, each.f1)
            for name, each in zip(classes, figures, strict=True)
        ),
        lets_through=stated(_lets_through(evidence, verdicts, rows)),
        dominant=dominance(classes, found.dominant_class, np.array(found.table)),
        constant=tuple(side for side, same in sides if same and found.n > 1),
        after_review=_after_review(evidence, verdicts, rows),
        spearman=by_rank,
        kendall=by_pairs,
        auc=curve.auc,
        roc=curve.points,
        weighted=scale.ordered,
        within_systems=within,
        doubts=in_doubt,
    )


def headline_agreement(evidence: Evidence, verdicts: Verdicts, within: Mask | None = None) -> Estimate:
    """Only the kappa, or only Spearman for a judge that gives numbers."""
    rows = measured_items(evidence, verdicts, within)
    if verdicts.gives != "score":
        return _kappa(evidence, verdicts, rows, evidence.consensus(verdicts.classes))
    answers = evidence.answers_with(rows)
    return spearman(verdicts.face[answers], evidence.mean_labels[answers], questions=evidence.answer_clusters[answers])


def judge_difference(evidence: Evidence, a: Verdicts, b: Verdicts) -> JudgeDifference:
    """As if this were the only comparison made."""
    scale = evidence.scale
    classes, rows = a.classes if a.classes == b.classes else scale.classes, a.measurable & b.measurable
    sides = (
        evidence.consensus(classes)[rows],
        a.item_weights(scale, classes)[rows],
        b.item_weights(scale, classes)[rows],
    )
    clusters = evidence.items.clusters[rows]
    found = accuracy_difference(*sides, len(classes), questions=clusters)
    real = found.p_value is not None and found.p_value < SIGNIFICANT
    kappa = kappa_difference(
        *sides, len(classes), questions=clusters, seed=SEED, distances=distances(scale, classes)
    ).difference
    return JudgeDifference(a.name, b.name, kappa, found.difference, found.p_value, found.p_value, real)


def measured_items(evidence: Evidence, verdicts: Verdicts, within: Mask | None = None) -> Mask:
    return verdicts.measurable if within is None else verdicts.measurable & within[evidence.items.questions]


def judge_numbers(evidence: Evidence, verdicts: Verdicts) -> Floats | None:
    """By answer, from 0 to 1: its score, or the mean of its verdicts on the parts. None if it gives only values."""
    if verdicts.gives == "parts":
        low, high = evidence.scale.bounds
        return ((verdicts.face - low) / (high - low)).round(12)
    return None if np.isnan(verdicts.numbers["score"]).all() else verdicts.numbers["score"]


def top_shares(evidence: Evidence) -> Floats:
    """By answer: the reference label's weight on the best class."""
    scale = evidence.scale
    return (
        evidence.shares_of(evidence.items.merged)
        @ evidence.merging(scale.classes)[:, scale.classes.index(scale.top_class)]
    )


def _kappa(evidence: Evidence, verdicts: Verdicts, rows: Mask, people: Floats) -> Estimate:
    scale, classes = evidence.scale, verdicts.classes
    judge = verdicts.item_weights(scale, classes)
    return headline_kappa(scale, people[rows], judge[rows], classes, evidence.items.clusters[rows])


def _agreement(evidence: Evidence, verdicts: Verdicts, rows: Mask, classes: tuple[str, ...]) -> Agreement:
    scale, items = evidence.scale, evidence.items
    people = evidence.consensus(classes)[rows]
    judge = verdicts.item_weights(scale, classes)[rows]
    questions = items.clusters[rows]
    return agreement(people, judge, len(classes), questions=questions, scores=worth(scale, classes), seed=SEED)


def _trust(evidence: Evidence, verdicts: Verdicts, kappa: Estimate, in_doubt: tuple[Doubt, ...]) -> Trust:
    """Praise has to survive every serious doubt."""

    def trust_in(estimate: Estimate) -> Trust:
        return trust(estimate, well=evidence.settings.good_kappa, poorly=evidence.settings.poor_kappa)

    found = trust_in(kappa)
    if found.level != Level.POORLY and any(
        each.serious and trust_in(each.kappa).level != found.level for each in in_doubt
    ):
        return Trust(Level.NOT_YET_KNOWN)
    # Only every other new label falls in the sealed half.
    return Trust(found.level, 2 * found.more_labels) if verdicts.tuned and found.more_labels else found


def _lets_through(evidence: Evidence, verdicts: Verdicts, rows: Mask) -> Estimate:
    scale, items = evidence.scale, evidence.items
    rows = rows & (verdicts.item_codes != ABSENT)
    worst = evidence.consensus(scale.classes)[rows, scale.classes.index(scale.bottom_class)]
    passed = verdicts.item_weights(scale, scale.classes)[rows, scale.classes.index(scale.top_class)]
    return share(worst * passed, worst, items.clusters[rows])


def _after_review(evidence: Evidence, verdicts: Verdicts, rows: Mask) -> AfterReview | None:
    """On the same answers as the blind figure, so that the two differ only by what review changed."""
    items = evidence.items
    now, scale, classes = verdicts.renewed or verdicts, evidence.scale, verdicts.classes
    # A verdict that has yet to be renewed stands as it was.
    said = now.item_weights(scale, classes) if now.classes == classes else verdicts.item_weights(scale, classes)
    renewed = said.any(axis=1) & (said.argmax(axis=1) != verdicts.item_codes)
    reviewed = rows & (renewed | (items.reviewed & (verdicts.item_codes != ABSENT)))
    if not reviewed.any():
        return None
    people = evidence.consensus(classes, reviewed=True)
    changed = reviewed & (renewed | (np.abs(people - evidence.consensus(classes)) > 1e-9).any(axis=1))
    latest = replace(verdicts, item_codes=np.where(renewed, said.argmax(axis=1), verdicts.item_codes))
    return AfterReview(_kappa(evidence, latest, rows, people), int(reviewed.sum()), int(changed.sum()))
