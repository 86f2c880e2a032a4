"""A judge version against the reference label, and against another version."""

import numpy as np

from judges.report.evidence import SEED, Evidence, Mask, worth
from judges.report.humans import dominance
from judges.report.values import AfterReview, ClassRow, JudgeAgreement, JudgeDifference
from judges.report.verdicts import Verdicts
from kappadesk.stats.agreement import Agreement, agreement, class_figures
from kappadesk.stats.arrays import ABSENT, Floats
from kappadesk.stats.comparisons import KappaDifference, accuracy_difference, kappa_difference
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.intervals import share
from kappadesk.stats.ranking import Roc, kendall, roc, spearman
from kappadesk.stats.trust import Trust, trust

NOT_APPLICABLE = Estimate.unknown(Reason.NOT_APPLICABLE)
SIGNIFICANT = 0.05


def judge_agreement(evidence: Evidence, verdicts: Verdicts, within: Mask | None = None) -> JudgeAgreement:
    """On the counted labels; a tuned version on the sealed half of them. `within` narrows it to some questions."""
    scale, items, classes = evidence.scale, evidence.items, verdicts.classes
    rows = measured_items(evidence, verdicts, within)
    found = _agreement(evidence, verdicts, rows, classes)
    merged = found if classes == scale.classes else _agreement(evidence, verdicts, rows, scale.classes)
    people = items.reference[rows] @ evidence.merging(classes)
    figures = class_figures(people, verdicts.item_codes[rows], len(classes), questions=items.questions[rows])
    numbers, answers = judge_numbers(evidence, verdicts), evidence.answers_with(rows)
    if numbers is None:
        by_rank, by_pairs, curve = NOT_APPLICABLE, NOT_APPLICABLE, Roc(NOT_APPLICABLE)
    else:
        given, questions = numbers[answers], evidence.answer_questions[answers]
        by_rank = spearman(given, evidence.mean_labels[answers], questions=questions)
        by_pairs = kendall(given, evidence.mean_labels[answers], questions=questions)
        curve = Roc(NOT_APPLICABLE)
        if scale.unit == "answer":
            curve = roc(given, top_shares(evidence)[answers], questions=questions)

    def stated(estimate: Estimate) -> Estimate:
        if verdicts.gives == "score":
            return NOT_APPLICABLE
        return estimate if items.counted.any() else Estimate.unknown(Reason.NO_LABELS)

    sides = zip(("people", "judge"), found.constant_sides, strict=True)
    return JudgeAgreement(
        kappa=stated(found.kappa),
        trust=_trust(evidence, verdicts, stated(found.kappa)),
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
    )


def headline_agreement(evidence: Evidence, verdicts: Verdicts, within: Mask | None = None) -> Estimate:
    """Only the kappa, or only Spearman for a judge that gives numbers."""
    rows = measured_items(evidence, verdicts, within)
    if verdicts.gives != "score":
        return _agreement(evidence, verdicts, rows, verdicts.classes).kappa
    answers = evidence.answers_with(rows)
    return spearman(verdicts.face[answers], evidence.mean_labels[answers], questions=evidence.answer_questions[answers])


def compare_kappas(evidence: Evidence, a: Verdicts, b: Verdicts, within: Mask | None = None) -> KappaDifference:
    """Paired, on the labels that are fair to both. Pass `within=evidence.sealed` for a sealed test."""
    people, first, second, rows = _both_sides(evidence, a, b, within)
    return kappa_difference(people, first, second, people.shape[1], questions=evidence.items.questions[rows], seed=SEED)


def judge_difference(evidence: Evidence, a: Verdicts, b: Verdicts) -> JudgeDifference:
    """As if this were the only comparison made."""
    people, first, second, rows = _both_sides(evidence, a, b, None)
    found = accuracy_difference(people, first, second, people.shape[1], questions=evidence.items.questions[rows])
    real = found.p_value is not None and found.p_value < SIGNIFICANT
    kappa = compare_kappas(evidence, a, b).difference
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
    return evidence.shares @ evidence.merging(scale.classes)[:, scale.classes.index(scale.top_class)]


def _agreement(
    evidence: Evidence, verdicts: Verdicts, rows: Mask, classes: tuple[str, ...], labels: Floats | None = None
) -> Agreement:
    scale, items = evidence.scale, evidence.items
    people = (items.reference if labels is None else labels)[rows] @ evidence.merging(classes)
    judge = verdicts.item_weights(scale, classes)[rows]
    questions = items.questions[rows]
    return agreement(people, judge, len(classes), questions=questions, scores=worth(scale, classes), seed=SEED)


def _trust(evidence: Evidence, verdicts: Verdicts, kappa: Estimate) -> Trust:
    found = trust(kappa, well=evidence.project.good_kappa, poorly=evidence.project.poor_kappa)
    # Only every other new label falls in the sealed half.
    return Trust(found.level, 2 * found.more_labels) if verdicts.tuned and found.more_labels else found


def _lets_through(evidence: Evidence, verdicts: Verdicts, rows: Mask) -> Estimate:
    scale, items = evidence.scale, evidence.items
    rows = rows & (verdicts.item_codes != ABSENT)
    worst = items.reference[rows] @ evidence.merging(scale.classes)[:, scale.classes.index(scale.bottom_class)]
    passed = verdicts.item_weights(scale, scale.classes)[rows, scale.classes.index(scale.top_class)]
    return share(worst * passed, worst, items.questions[rows])


def _after_review(evidence: Evidence, verdicts: Verdicts, rows: Mask) -> AfterReview | None:
    """On the same answers as the blind figure, so that the two differ only by what review changed."""
    items = evidence.items
    reviewed = rows & items.reviewed & (verdicts.item_codes != ABSENT)
    if not reviewed.any():
        return None
    moved = (items.after_review - items.reference) @ evidence.merging(verdicts.classes)
    changed = reviewed & (np.abs(moved) > 1e-9).any(axis=1)
    kappa = _agreement(evidence, verdicts, rows, verdicts.classes, items.after_review).kappa
    return AfterReview(kappa, int(reviewed.sum()), int(changed.sum()))


def _both_sides(
    evidence: Evidence, a: Verdicts, b: Verdicts, within: Mask | None
) -> tuple[Floats, Floats, Floats, Mask]:
    scale = evidence.scale
    classes = a.classes if a.classes == b.classes else scale.classes
    rows = measured_items(evidence, a, within) & b.measurable
    people = evidence.items.reference[rows] @ evidence.merging(classes)
    return people, a.item_weights(scale, classes)[rows], b.item_weights(scale, classes)[rows], rows
