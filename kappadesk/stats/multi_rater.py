"""Agreement among any number of people. `counts` has a row per answer: how many of them gave each class."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from kappadesk.stats import coefficients
from kappadesk.stats.arrays import Floats, floats, subset
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.resampling import Patterns, Resamples, resample


@dataclass(frozen=True)
class MultiRaterAgreement:
    n: int  # answers with two or more ratings
    raw: Estimate  # the share of agreeing pairs
    alpha: Estimate  # nominal
    alpha_ordinal: Estimate
    alpha_interval: Estimate
    fleiss: Estimate
    ac1: Estimate
    coincidences: tuple[tuple[float, ...], ...]  # symmetric; off the diagonal are the classes that get confused
    dominant_class: int | None


def multi_rater_agreement(
    counts: ArrayLike,
    classes: int,
    *,
    questions: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    seed: int = 0,
) -> MultiRaterAgreement:
    """`scores`, one per class, orders and spaces the classes. Without them all, only nominal figures are given."""
    ratings = floats(counts).reshape(-1, classes)
    rated = ratings.any(axis=1)
    ratings, questions = ratings[rated], subset(questions, rated)
    features = _features(ratings)
    table = features[:, : classes**2].sum(axis=0).reshape(classes, classes)
    n = int(features[:, -1].sum())
    if n < 2:
        unknown = Estimate.unknown(Reason.TOO_FEW_LABELS if n else Reason.NO_PAIRS, n)
        raw = alpha = ordinal = interval = fleiss = ac1 = unknown
    else:
        two_ratings = (np.eye(classes)[:, None] + np.eye(classes)[None, :]).reshape(-1, classes)
        draws = resample(Patterns.of(features, questions), _features(two_ratings), n, seed)
        raw = draws.estimate(lambda totals: totals[:, -2] / totals[:, -1])
        nominal = coefficients.mismatch(classes)
        alpha = draws.estimate(lambda totals: coefficients.krippendorff(totals[:, : classes**2], nominal))
        ordinal, interval = _ordered_alphas(draws, classes, scores)
        # Chance comes from all answers and agreement from those with a pair. With few pairs, that can fall below -1.
        fleiss = draws.estimate(lambda totals: coefficients.fleiss(*_agreeing_and_shares(totals, classes)), (-1, 1))
        ac1 = draws.estimate(lambda totals: coefficients.gwet(*_agreeing_and_shares(totals, classes)))
    return MultiRaterAgreement(
        n=n,
        raw=raw,
        alpha=alpha,
        alpha_ordinal=ordinal,
        alpha_interval=interval,
        fleiss=fleiss,
        ac1=ac1,
        coincidences=tuple(map(tuple, table.round(9).tolist())),
        dominant_class=coefficients.dominant_class(table.sum(axis=0)),
    )


def _features(counts: Floats) -> Floats:
    """Per answer: its coincidences, its class shares, its share of agreeing pairs, and whether it has a pair."""
    raters = counts.sum(axis=1)
    agreeing = (counts * (counts - 1)).sum(axis=1) / np.maximum(raters * (raters - 1), 1)
    return np.column_stack([coefficients.coincidences(counts), counts / raters[:, None], agreeing, raters > 1])


def _agreeing_and_shares(totals: Floats, classes: int) -> tuple[Floats, Floats]:
    shares = totals[:, classes**2 : -2]
    return totals[:, -2] / totals[:, -1], shares / shares.sum(axis=1, keepdims=True)


def _ordered_alphas(draws: Resamples, classes: int, scores: ArrayLike | None) -> tuple[Estimate, Estimate]:
    if scores is None or np.isnan(floats(scores)).any():
        return (Estimate.unknown(Reason.NOT_APPLICABLE, draws.n),) * 2
    worth = floats(scores)
    below = (1 + np.sign(worth[None, :] - worth[:, None])) / 2

    def ordinal(totals: Floats) -> Floats:
        tables = totals[:, : classes**2]
        middle_ranks = tables.reshape(-1, classes, classes).sum(axis=2) @ below
        return coefficients.krippendorff(tables, coefficients.squared_gaps(middle_ranks))

    def interval(totals: Floats) -> Floats:
        return coefficients.krippendorff(totals[:, : classes**2], coefficients.squared_gaps(worth))

    return draws.estimate(ordinal), draws.estimate(interval)
