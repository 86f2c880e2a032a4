"""The difference between two systems, question by question."""

from dataclasses import replace

import numpy as np

from kappadesk.report.changes import Changes, sampled_among
from kappadesk.report.evidence import SEED, Responses, ratio
from kappadesk.report.measures import Measure
from kappadesk.report.scores import Rows, Scored, Scorer, skipped_answers
from kappadesk.report.unpaired import across_samples, across_sets, drawn_apart, on_other_questions
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.correction import Score, score_difference
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Reason
from kappadesk.stats.predictors import Predictor
from kappadesk.stats.raters import difference_noise, unbalanced


def difference(
    scorer: Scorer,
    a: Responses,
    b: Responses,
    *,
    skips: bool = False,
    unanswered: Mask | None = None,
    before: int | None = None,
) -> Scored:
    """a minus b, on the questions that both answered. Sets or samples that hardly overlap are compared unpaired.

    Two options count against a: `skips` sets its skipped answers to the worst score and b's to the best, and
    `unanswered` marks questions to take in with a's answer as missing. `before` ends the changed questions' sample
    at that question. With `skips`, read only `best`.
    """
    evidence, are_apart = scorer.evidence, on_other_questions(a, b)
    in_a, in_b = a.shared_with(b)
    same = np.abs(a.mean(evidence.fingerprints)[in_a] - b.mean(evidence.fingerprints)[in_b]) <= 1e-13
    changed = (~same).nonzero()[0]
    of_a, of_b = a, b
    if not are_apart:
        of_a = sampled_among(evidence, a, in_a[changed], before)
        of_b = sampled_among(evidence, b, in_b[changed], before)
        scorer = scorer.fit_for(*{of_a, of_b} - {a, b})
    helpers, measure = scorer.helping(a, b), _skips_against(of_a, of_b, scorer.measure) if skips else scorer.measure
    added = np.zeros(len(evidence.question_ids), bool) if unanswered is None else unanswered

    def rows_of(system: Responses, judges: list[Verdicts]) -> Rows:
        if not skips:
            return scorer.rows(system, judges)
        return Rows.of(replace(system, labelled=system.labelled | system.skipped), judges, measure)

    if are_apart:
        own = [rows_of(each, scorer.helping(each)) for each in (a, b)]
        return across_sets(scorer, a, b, own, int((added & a.failed).sum()))
    all_a, all_b, extra = rows_of(of_a, helpers), rows_of(of_b, helpers), added[b.questions]
    first = all_a if len(in_a) == len(a.questions) else all_a.take(in_a)
    second = all_b if len(in_b) == len(b.questions) else all_b.take(in_b)
    skipped = first.skipped | second.skipped

    def changes(used: Mask, unshared: int = 0) -> Changes:
        used, passed = used[changed], skipped[changed]
        of_first, of_second = (np.where(used, each.human[changed], np.nan) for each in (first, second))
        left = int(np.count_nonzero(~(used | passed)))
        return Changes(a.questions[in_a[changed]], of_first, of_second, left, int(np.count_nonzero(passed)), unshared)

    design = first.design.crossed(second.design)
    if drawn_apart(first.sampled[changed], second.sampled[changed]) and not scorer.raters.differ([a], [b]):
        found = across_samples(scorer, (a, b), (all_a, all_b), (in_a, in_b), same, extra)
        return replace(found, changes=changes(first.sampled & second.sampled))

    paired = changed[(first.sampled & second.sampled & ~skipped)[changed]]
    share_a, own_a = scorer.raters.by_question(a, in_a[paired])
    share_b, own_b = scorer.raters.by_question(b, in_b[paired])
    if different_raters := unbalanced(share_a, share_b, SEED):
        both = _labelled_both(own_a, own_b, design.take(paired))
        if not both.any():
            found = scorer.unknown(first, Reason.DIFFERENT_RATERS)
            return replace(found, different_raters=True, changes=changes(np.zeros(len(same), bool)))
        first, second = _only_these_labels(first, paired, own_a, both), _only_these_labels(second, paired, own_b, both)
    unshared = 0 if different_raters else int(np.isnan(own_a - own_b).all(axis=1).sum())
    used = changes(first.sampled & second.sampled, unshared)

    if extra.any():
        theirs = all_b.take(extra)
        first, second = _joined(first, _as_missing(theirs, evidence.scale.missing_score)), _joined(second, theirs)
        strata = np.append(design.strata, theirs.design.strata + design.strata.max(initial=0) + 1)
        design, same = replace(second.design, strata=strata), np.append(same, np.zeros(int(extra.sum()), bool))

    gaps, sampled = first.human - second.human, first.sampled & second.sampled
    noise = difference_noise(gaps[sampled & ~same], measure.bounds[1] - measure.bounds[0], scorer.raters.noise(a, b))
    design = replace(design, noise=design.noise + noise * ~same)
    rows = Rows(gaps, first.labelled & second.labelled, sampled, first.skipped, first.tuned | second.tuned, design, [])

    def fit(corrected: bool) -> Score:
        labels, drawn = rows.sample(corrected=corrected)
        judges = list(zip(first.predictors, second.predictors, strict=True)) if corrected else []
        known = None if drawn.unscored.any() else same  # an answer that both gave may have nothing to score
        labels_a = np.where(np.isnan(labels), np.nan, first.human)
        return score_difference(
            labels_a,
            second.human,
            measure.bounds,
            judges,
            target=scorer.target,
            tuned=rows.tuned,
            design=drawn,
            same=known,
        )

    has_figure = sampled.any() or (len(same) and same.all())
    found = scorer.estimate([a, b], rows, fit, only_best=skips) if has_figure else scorer.unknown(rows)
    return replace(found, different_raters=different_raters, changes=used)


def survives_skips(scorer: Scorer, ahead: Responses, behind: Responses) -> bool:
    """Whether a lead is left when every skipped answer counts against it."""
    worst = difference(scorer, ahead, behind, skips=True).best.estimate.value
    return worst is None or worst > 0


def _skips_against(a: Responses, b: Responses, measure: Measure) -> Measure:
    """An answer that both gave moves neither."""
    human, labelled = measure.human.copy(), measure.labelled.copy()
    for system, end in zip((a, b), measure.bounds, strict=True):
        skipped = system.answers[skipped_answers(system, measure)]
        human[skipped], labelled[skipped] = end, True
    return replace(measure, human=human, labelled=labelled)


def _labelled_both(own_a: Floats, own_b: Floats, design: Design) -> Mask:
    """By question and rater. If those questions were picked by their labels, only the start of the order counts."""
    both = ~np.isnan(own_a - own_b)
    overlap = np.asarray(both.any(axis=1))
    by_main_rater = (np.nan_to_num(own[:, (~np.isnan(own)).sum(axis=0).argmax()]) for own in (own_a, own_b))
    picked = any(design.drawn_unevenly(overlap, scores) for scores in by_main_rater)
    return both & np.cumprod(overlap, dtype=bool)[:, None] if picked else both


def _only_these_labels(rows: Rows, places: Integers, own: Floats, kept: Mask) -> Rows:
    human, sampled = rows.human.copy(), rows.sampled.copy()
    human[places], sampled[places] = ratio(np.where(kept, own, 0).sum(axis=1), kept.sum(axis=1)), kept.any(axis=1)
    return replace(rows, human=human, sampled=sampled, labelled=sampled)


def _as_missing(rows: Rows, score: float) -> Rows:
    """In the place of these answers: none, which needs neither a label nor a verdict."""
    scores = np.full(len(rows.human), score)
    return replace(rows, human=scores, predictors=[Predictor(scores, 0 * each.indicators) for each in rows.predictors])


def _joined(top: Rows, bottom: Rows) -> Rows:
    def stacked(one: object, other: object) -> dict[str, np.ndarray]:
        arrays = {name: own for name, own in vars(one).items() if isinstance(own, np.ndarray)}
        return {name: np.concatenate([own, vars(other)[name]]) for name, own in arrays.items()}

    predictors = [
        Predictor(np.append(a.face, b.face), np.vstack([a.indicators, b.indicators]))
        for a, b in zip(top.predictors, bottom.predictors, strict=True)
    ]
    return Rows(**stacked(top, bottom), design=Design(**stacked(top.design, bottom.design)), predictors=predictors)
