"""The difference between two systems that cannot be compared question by question."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kappadesk.report.evidence import Responses
from kappadesk.report.scores import Rows, Scored, Scorer
from kappadesk.stats.arrays import Floats, Integers, Mask
from kappadesk.stats.correction import unpaired_difference


def on_other_questions(a: Responses, b: Responses) -> bool:
    """Periods of traffic, or sets that share under half of the smaller one's questions."""
    common = len(a.shared_with(b)[0])
    return bool(a.data.period or b.data.period) or 2 * common < min(len(a.questions), len(b.questions))


def drawn_apart(first: Mask, second: Mask) -> bool:
    """Whether two samples share under half of the smaller one. The labels' values play no part."""
    return bool(2 * np.count_nonzero(first & second) < min(np.count_nonzero(first), np.count_nonzero(second)))


def across_sets(scorer: Scorer, a: Responses, b: Responses, rows: Sequence[Rows], failed: int) -> Scored:
    """All of a minus all of b, with this many failures of a counted as missing."""
    answered = a.design.weights.sum()
    share = answered / (answered + failed)
    found = _subtracted(scorer, a, b, rows, (share, 1), (1 - share) * scorer.evidence.scale.missing_score)
    return replace(found, questions=len(a.shared_with(b)[0]), different_raters=scorer.raters.differ([a], [b]))


def across_samples(
    scorer: Scorer,
    systems: tuple[Responses, Responses],
    rows: tuple[Rows, Rows],
    common: tuple[Integers, Integers],
    same: Mask,
    extra: Mask,
) -> Scored:
    """On the `common` questions, and the `extra` ones of b with a's answer as missing. The same answer adds zero."""
    (all_a, all_b), (in_a, in_b) = rows, common
    weights: Floats = all_b.design.weights.copy()
    weights[in_b] = (all_a.design.weights[in_a] + weights[in_b]) / 2
    unscored = any(each.sample(corrected=False)[1].unscored.any() for each in rows)
    changed = ~same | unscored  # an answer that both gave may have nothing to score
    of_b = np.union1d(in_b[changed], np.flatnonzero(extra))
    sides = [
        replace(each, design=replace(each.design, weights=weights[places]))
        for each, places in ((all_a.take(in_a[changed]), in_b[changed]), (all_b.take(of_b), of_b))
    ]
    own, missing = np.array([weights[in_b[changed]].sum(), weights[extra].sum()]) / (
        weights[in_b].sum() + weights[extra].sum()
    )
    found = _subtracted(scorer, *systems, sides, (own, own + missing), missing * scorer.evidence.scale.missing_score)
    return replace(found, questions=len(in_a))


def _subtracted(
    scorer: Scorer, a: Responses, b: Responses, rows: Sequence[Rows], shares: tuple[float, float], offset: float
) -> Scored:
    """Each side is estimated for questions like these, so that the luck of its questions and labels is allowed for."""
    first, second = (scorer.like_these.score_rows(*side, scorer.measure) for side in zip((a, b), rows, strict=True))
    bounds = scorer.measure.bounds
    human = unpaired_difference(first.human, second.human, bounds, shares, offset)
    corrected = first.corrected
    if judges := tuple(dict.fromkeys(first.judges + second.judges)):
        corrected = unpaired_difference(first.best, second.best, bounds, shares, offset)
    return Scored(human, corrected, judges, 0, paired=False)
