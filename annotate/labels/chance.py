"""Who labels no better than chance. Two people who disagree do not show which, so it takes a third person or gold."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Literal

import numpy as np

from kappadesk.rubrics.scale import Scale
from kappadesk.stats.agreement import agreement
from kappadesk.stats.estimate import Estimate, Reason

GOLD = 0  # stands for the known labels, among the ids of raters
FEWEST_SHARED = 20
MOST_PARTNERS = 5  # that can show a person to be reliable, as a crowd has too many pairs to try
NEAR_CHANCE = 0.2  # a kappa below this is looked into
RELIABLE = 0.3  # a person is, once their interval with someone else starts here
POOR = 0.4

Item = tuple[int, int, str]  # question, answer and part
Ratings = Mapping[int, Mapping[Item, str]]  # by rater
Finding = Literal["", "at_chance", "unclear"]


def findings(ratings: Ratings, on_gold: Ratings, gold: Mapping[Item, str], scale: Scale) -> dict[int, Finding]:
    """By rater. `on_gold` has the ratings that were a test, and `gold` their known labels.

    Someone is at chance when they agree with gold and with reliable people hardly at all, and clearly less than
    those people agree with others. So a task that is hard for everybody blames nobody.
    """

    def pairs(rater: int, other: int) -> list[tuple[Item, str, str]]:
        mine, theirs = (on_gold.get(rater, {}), gold) if other == GOLD else (ratings[rater], ratings[other])
        return [(item, mine[item], theirs[item]) for item in mine.keys() & theirs.keys()]

    @cache
    def kappa(rater: int, *others: int) -> Estimate:
        return _kappa([pair for other in others for pair in pairs(rater, other)], scale)

    @cache
    def partners_of(rater: int) -> list[int]:
        """Those who share most with them come first."""
        shared = {other: len(ratings[rater].keys() & ratings[other].keys()) for other in ratings if other != rater}
        return sorted(filter(shared.get, shared), key=lambda other: -shared[other])

    def reliability(rater: int, without: int) -> float:
        others = (other for other in (GOLD, *partners_of(rater)[:MOST_PARTNERS]) if other != without)
        return max(kappa(rater, other).low or 0 for other in others)

    found: dict[int, Finding] = {}
    for rater in ratings:
        partners = partners_of(rater)
        overall = kappa(rater, GOLD, *partners)
        if overall.value is None or overall.value >= POOR:
            continue
        reliable = {other: low for other in partners if (low := reliability(other, without=rater)) >= RELIABLE}
        if _is_near_chance(kappa(rater, GOLD, *reliable), min([POOR, *reliable.values()])):
            found[rater] = "at_chance"
        elif not reliable and _is_near_chance(overall, POOR) and reliability(rater, without=rater) < RELIABLE:
            found[rater] = "unclear"
    blamed = {rater for rater, finding in found.items() if finding == "at_chance"}
    return {
        rater: finding
        for rater, finding in found.items()
        if finding == "at_chance" or blamed.isdisjoint(partners_of(rater))
    }


def _is_near_chance(kappa: Estimate, limit: float) -> bool:
    return kappa.value is not None and kappa.high is not None and kappa.value < NEAR_CHANCE and kappa.high < limit


def _kappa(pairs: list[tuple[Item, str, str]], scale: Scale) -> Estimate:
    """Each item counts once. On an ordered scale it is weighted, as a strict person is not a careless one."""
    mine, theirs = {}, defaultdict(list)
    for item, own, other in sorted(pairs):
        if own in scale.values and other in scale.values:
            mine[item] = scale.values.index(own)
            theirs[item].append(other)
    if len(mine) < FEWEST_SHARED:
        return Estimate.unknown(Reason.TOO_FEW_LABELS, len(mine))
    shares = np.array([[given.count(value) / len(given) for value in scale.values] for given in theirs.values()])
    scores = [scale.scores[value] for value in scale.values] if scale.ordered else None
    found = agreement(
        list(mine.values()), shares, len(scale.values), questions=[each[0] for each in mine], scores=scores
    )
    return found.weighted_kappa if scale.ordered else found.kappa
