"""The difference between two systems, question by question."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kappadesk.report.evidence import SEED, Evidence, Responses, ratio
from kappadesk.report.measures import Measure, score_measure
from kappadesk.report.raters import Raters
from kappadesk.report.scores import Rows, Scored, helping_judges, skipped_answers, why_no_judge, with_correction
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import Floats, Mask
from kappadesk.stats.correction import Score, Target, score_difference
from kappadesk.stats.design import Design
from kappadesk.stats.estimate import Reason
from kappadesk.stats.predictors import Predictor
from kappadesk.stats.raters import difference_noise, unbalanced


@dataclass(frozen=True)
class Difference(Scored):
    different_raters: bool = False  # so it rests only on the questions where one person labelled both answers


@dataclass(frozen=True, eq=False)
class Comparer:
    evidence: Evidence
    judges: Sequence[Verdicts]
    target: Target

    @cached_property
    def raters(self) -> Raters:
        return Raters.of(self.evidence)

    def difference(
        self, a: Responses, b: Responses, *, skips: bool = False, unanswered: Mask | None = None
    ) -> Difference:
        """a minus b, on the questions that both answered.

        Against a: `skips` sets its skipped answers to the worst score and b's to the best, and `unanswered` marks
        questions to take in with a's answer as missing.
        """
        evidence, measure = self.evidence, score_measure(self.evidence)
        helpers = helping_judges(evidence, [a, b], self.judges)
        if skips:
            measure = _skips_against(a, b, measure)
            a, b = (replace(system, labelled=system.labelled | system.skipped) for system in (a, b))
        _, in_a, in_b = np.intersect1d(a.questions, b.questions, assume_unique=True, return_indices=True)
        all_of_b = Rows.of(b, helpers, measure)
        first, second = Rows.of(a, helpers, measure).take(in_a), all_of_b.take(in_b)
        same = np.isclose(a.mean(self._marks)[in_a], b.mean(self._marks)[in_b], rtol=0, atol=1e-13)
        paired = np.flatnonzero(first.sampled & second.sampled & ~first.skipped & ~second.skipped & ~same)
        (share_a, own_a), (share_b, own_b) = (
            self.raters.by_question(a, in_a[paired]),
            self.raters.by_question(b, in_b[paired]),
        )
        rated = share_a.any(axis=1) & share_b.any(axis=1)
        if different := unbalanced(share_a[rated], share_b[rated], SEED):
            both = ~np.isnan(own_a - own_b)
            overlap, drawn = np.asarray(both.any(axis=1)), first.design.split(second.design.strata).take(paired)
            # Each system's score by the person who labelled most of it, which the overlap has not changed.
            sides = [np.nan_to_num(own[:, (~np.isnan(own)).sum(axis=0).argmax()]) for own in (own_a, own_b)]
            if any(drawn.drawn_unevenly(overlap, side) for side in sides):  # picked by its labels
                both &= np.cumprod(overlap, dtype=bool)[:, None]
            if not both.any():
                return Difference(
                    **vars(Scored.unknown(Reason.DIFFERENT_RATERS, self.target, len(same))), different_raters=True
                )
            first, second = (_relabelled(rows, paired, own, both) for rows, own in ((first, own_a), (second, own_b)))
        design = replace(first.design.split(second.design.strata), weights=_shared_weights(first.design, second.design))
        if unanswered is not None and (extra := unanswered[b.questions]).any():
            theirs = all_of_b.take(extra)
            first, second = _joined(first, _as_missing(theirs, evidence.scale.missing_score)), _joined(second, theirs)
            strata = np.append(design.strata, theirs.design.strata + design.strata.max(initial=0) + 1)
            design, same = replace(second.design, strata=strata), np.append(same, np.zeros(int(extra.sum()), bool))
        found = self._estimate(
            first, second, design, same, self.raters.noise(a, b), helpers, why_no_judge([a, b], self.judges)
        )
        return Difference(**vars(found), different_raters=different)

    def _estimate(
        self,
        first: Rows,
        second: Rows,
        design: Design,
        same: Mask,
        noise: float | None,
        judges: Sequence[Verdicts],
        no_judge: Reason,
    ) -> Scored:
        bounds, gaps = self.evidence.scale.bounds, first.human - second.human
        both = replace(
            first,
            labelled=first.labelled & second.labelled,
            sampled=first.sampled & second.sampled,
            tuned=first.tuned | second.tuned,
        )
        if not both.sampled.any() and not (len(same) and same.all()):
            return Scored.unknown(
                Reason.NO_RANDOM_SAMPLE if both.labelled.any() else Reason.NO_LABELS, self.target, len(same)
            )
        variance = difference_noise(
            np.where(both.sampled, gaps, np.nan), design.weights, ~same, bounds[1] - bounds[0], noise
        )

        def fit(predictors: list[tuple[Predictor, Predictor]]) -> Score:
            used = both.used(corrected=bool(predictors))
            unscored = used & np.isnan(gaps)
            return score_difference(
                first.labels(used),
                second.human,
                bounds,
                predictors,
                target=self.target,
                tuned=both.tuned,
                design=design,
                unscored=unscored,
                same=None if unscored.any() else same,  # an answer that both gave may have nothing to score
                noise=variance + first.noise() + second.noise(),
            )

        pairs = list(zip(first.predictors, second.predictors, strict=True))
        return with_correction(fit([]), lambda: fit(pairs), both.sampled, judges, no_judge)

    @cached_property
    def _marks(self) -> Floats:
        """A random number for each answer: two systems have the same mean of them where they answered alike."""
        return np.random.default_rng(SEED).random(self.evidence.answer_count)


def _skips_against(a: Responses, b: Responses, measure: Measure) -> Measure:
    """An answer that both gave moves neither."""
    human, labelled = measure.human.copy(), measure.labelled.copy()
    for system, end in zip((a, b), measure.bounds, strict=True):
        skipped = system.answers[skipped_answers(system, measure)]
        human[skipped], labelled[skipped] = end, True
    return replace(measure, human=human, labelled=labelled)


def _relabelled(rows: Rows, places: np.ndarray, own: Floats, both: Mask) -> Rows:
    """Keeps only the labels of those who labelled both systems' answers to a question."""
    human, sampled = rows.human.copy(), rows.sampled.copy()
    human[places], sampled[places] = ratio(np.where(both, own, 0).sum(axis=1), both.sum(axis=1)), both.any(axis=1)
    return replace(rows, human=human, sampled=sampled, labelled=sampled)


def _shared_weights(a: Design, b: Design) -> Floats:
    return (a.weights + b.weights) / 2


def _as_missing(rows: Rows, score: float) -> Rows:
    """In the place of these answers: none, which needs neither a label nor a verdict."""
    size = len(rows.human)
    predictors = [Predictor(np.full(size, score), np.zeros_like(each.indicators)) for each in rows.predictors]
    return replace(rows, human=np.full(size, score), predictors=predictors)


def _joined(top: Rows, bottom: Rows) -> Rows:
    def stacked(one: object, other: object) -> dict[str, np.ndarray]:
        return {
            name: np.concatenate([own, vars(other)[name]])
            for name, own in vars(one).items()
            if isinstance(own, np.ndarray)
        }

    predictors = [Predictor(**stacked(*pair)) for pair in zip(top.predictors, bottom.predictors, strict=True)]
    return Rows(**stacked(top, bottom), design=Design(**stacked(top.design, bottom.design)), predictors=predictors)
