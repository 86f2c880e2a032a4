"""A judge version against the consensus label."""

from dataclasses import replace

import numpy as np

from kappadesk.report.characters import against_consensus, span_agreement
from kappadesk.report.doubts import doubts, within_systems
from kappadesk.report.drift import errors_by_release
from kappadesk.report.evidence import Evidence
from kappadesk.report.humans import dominance
from kappadesk.report.kappas import Pairs
from kappadesk.report.releases import timeline
from kappadesk.report.values import NOT_APPLICABLE, AfterReview, ClassRow, Doubt, JudgeAgreement
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.agreement import class_figures
from kappadesk.stats.arrays import ABSENT, Floats, Mask
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.intervals import share
from kappadesk.stats.ranking import Roc, kendall, roc, spearman
from kappadesk.stats.trust import Level, Trust, trust

SIGNIFICANT = 0.05


def judge_agreement(evidence: Evidence, verdicts: Verdicts) -> JudgeAgreement:
    """On the counted labels; a tuned version on the sealed half of them."""
    scale, items, classes = evidence.scale, evidence.items, verdicts.classes
    rows = verdicts.measurable
    pairs, coarse = Pairs.of(evidence, verdicts, rows), Pairs.of(evidence, verdicts, rows, scale.classes)
    found, spans = pairs.agreement(), None
    if pairs.characters is not None and verdicts.gives != "score":
        kappa, spans = span_agreement(pairs.characters[pairs.both], pairs.clusters[pairs.both], found.kappa)
        found = replace(found, kappa=kappa, weighted_kappa=kappa)
    merged = found if classes == scale.classes else coarse.agreement()
    figures = class_figures(pairs.people, pairs.judge, len(classes), questions=pairs.clusters)
    numbers, answers = judge_numbers(evidence, verdicts), evidence.answers_with(rows)
    if numbers is None:
        by_rank, by_pairs, curve = NOT_APPLICABLE, NOT_APPLICABLE, Roc(NOT_APPLICABLE)
    else:
        given, questions = numbers[answers], evidence.answer_clusters[answers]
        by_rank = spearman(given, evidence.mean_labels[answers], questions=questions)
        by_pairs = kendall(given, evidence.mean_labels[answers], questions=questions)
        curve = Roc(NOT_APPLICABLE)
        if scale.whole:
            curve = roc(given, top_shares(evidence)[answers], questions=questions)

    def stated(estimate: Estimate) -> Estimate:
        if verdicts.gives == "score":
            return NOT_APPLICABLE
        return estimate if items.counted.any() else Estimate.unknown(Reason.NO_LABELS)

    leading = stated(found.weighted_kappa if scale.ordered else found.kappa)
    within = stated(within_systems(evidence, verdicts))
    in_doubt = doubts(evidence, verdicts, leading, within)
    by_release = errors_by_release(evidence, verdicts, timeline(evidence))
    sides = zip(("people", "judge"), found.constant_sides, strict=True)
    return JudgeAgreement(
        kappa=stated(found.kappa),
        trust=_trust(evidence, verdicts, leading, in_doubt, flagged=any(each.flagged for each in by_release)),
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
        lets_through=stated(_lets_through(coarse)),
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
        by_release=by_release,
        spans=spans,
    )


def headline_agreement(evidence: Evidence, verdicts: Verdicts, within: Mask | None = None) -> Estimate:
    """Only the kappa, or only Spearman for a judge that gives numbers."""
    rows = verdicts.measurable if within is None else verdicts.measurable & within[evidence.items.questions]
    if verdicts.gives != "score":
        return Pairs.of(evidence, verdicts, rows).kappa()
    answers = evidence.answers_with(rows)
    return spearman(verdicts.face[answers], evidence.mean_labels[answers], questions=evidence.answer_clusters[answers])


def judge_numbers(evidence: Evidence, verdicts: Verdicts) -> Floats | None:
    """By answer, from 0 to 1: its score, or the mean of its verdicts on the parts. None if it gives only values."""
    if verdicts.gives == "parts":
        low, high = evidence.scale.bounds
        return ((verdicts.face - low) / (high - low)).round(12)
    return None if np.isnan(verdicts.numbers["score"]).all() else verdicts.numbers["score"]


def top_shares(evidence: Evidence) -> Floats:
    """By answer: the consensus label's weight on the best class."""
    classes, shares = evidence.scale.classes, evidence.shares_of(evidence.items.merged)
    return shares @ evidence.merging(classes)[:, classes.index(evidence.scale.top_class)]


def _trust(
    evidence: Evidence, verdicts: Verdicts, kappa: Estimate, in_doubt: tuple[Doubt, ...], *, flagged: bool
) -> Trust:
    """Praise has to survive every serious doubt. A judge whose error rates have changed gets none."""

    def trust_in(estimate: Estimate) -> Trust:
        return trust(estimate, well=evidence.settings.good_kappa, poorly=evidence.settings.poor_kappa)

    found = trust_in(kappa)
    doubted = any(each.serious and trust_in(each.kappa).level != found.level for each in in_doubt)
    if found.level != Level.POORLY and (flagged or doubted):
        return Trust(Level.NOT_YET_KNOWN)
    # Only every other new label falls in the sealed half.
    return Trust(found.level, 2 * found.more_labels) if verdicts.tuned and found.more_labels else found


def _lets_through(pairs: Pairs) -> Estimate:
    worst = pairs.people[:, pairs.classes.index(pairs.scale.bottom_class)] * pairs.judge.any(axis=1)
    return share(worst * pairs.judge[:, pairs.classes.index(pairs.scale.top_class)], worst, pairs.clusters)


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
    if verdicts.characters is not None:
        spans = {**verdicts.version.spans, **now.version.spans}
        characters = against_consensus(evidence, spans, latest.marked, reviewed=True)
        latest = replace(latest, characters=characters)
        changed |= reviewed & (characters != verdicts.characters).any(axis=1)
    kappa = replace(Pairs.of(evidence, latest, rows), people=people[rows]).kappa()
    return AfterReview(kappa, int(reviewed.sum()), int(changed.sum()))
