"""How well people agree with each other, on the criterion's own values."""

from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np

from kappadesk.report.characters import among_raters, between_two, span_agreement
from kappadesk.report.evidence import SEED, Evidence, worth
from kappadesk.report.values import Dominance, Humans, RaterPair
from kappadesk.stats.agreement import agreement
from kappadesk.stats.arrays import Floats
from kappadesk.stats.characters import character_alpha
from kappadesk.stats.estimate import tidy
from kappadesk.stats.multi_rater import multi_rater_agreement
from kappadesk.stats.trust import trust

MAX_PAIRS = 190  # every pair of twenty people


def human_agreement(evidence: Evidence) -> Humans:
    items, values, project = evidence.items, evidence.scale.values, evidence.settings
    rows = np.flatnonzero(items.counted)
    scores = worth(evidence.scale, values)
    panel = multi_rater_agreement(
        items.counts[rows], len(values), questions=items.clusters[rows], scores=scores, seed=SEED
    )
    if evidence.scale.unit == "span":
        several = rows[items.counts[rows].sum(axis=1) > 1]
        alpha = character_alpha(among_raters(evidence, several), items.clusters[several], SEED)
        panel = replace(panel, alpha=alpha, alpha_ordinal=alpha, alpha_interval=alpha)
    shared: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row in rows.tolist():
        for pair in combinations(sorted(items.ratings[row]), 2):
            shared[pair].append(row)
    kept = sorted(shared, key=lambda pair: (-len(shared[pair]), pair))[:MAX_PAIRS]
    return Humans(
        raters=tuple(sorted({name for row in rows for name in items.ratings[row]})),
        alpha=panel.alpha,
        alpha_ordinal=panel.alpha_ordinal,
        alpha_interval=panel.alpha_interval,
        fleiss=panel.fleiss,
        ac1=panel.ac1,
        agreement=panel.raw,
        trust=trust(
            panel.alpha_ordinal if evidence.scale.ordered else panel.alpha,
            well=project.good_kappa,
            poorly=project.poor_kappa,
        ),
        pairs=tuple(_pair(evidence, pair, shared[pair]) for pair in sorted(kept)),
        pairs_left_out=len(shared) - len(kept),
        coincidences=panel.coincidences,
        dominant=dominance(values, panel.dominant_class, np.array(panel.coincidences)),
        ordinal=evidence.scale.ordered,
    )


def dominance(classes: tuple[str, ...], code: int | None, table: Floats) -> Dominance | None:
    if code is None:
        return None
    return Dominance(classes[code], tidy((table[code].sum() + table[:, code].sum()) / (2 * table.sum())))


def _pair(evidence: Evidence, names: tuple[str, str], rows: list[int]) -> RaterPair:
    items, values = evidence.items, evidence.scale.values
    first, second = ([items.ratings[row][name] for row in rows] for name in names)
    scores = worth(evidence.scale, values)
    found = agreement(first, second, len(values), questions=items.clusters[rows], scores=scores, seed=SEED)
    constant = tuple(name for name, same in zip(names, found.constant_sides, strict=True) if same and found.n > 1)
    if evidence.scale.unit == "span":
        kappa, spans = span_agreement(between_two(evidence, rows, names), items.clusters[rows], found.kappa)
        return RaterPair(*names, kappa, kappa, found.raw, constant, spans)
    return RaterPair(*names, found.kappa, found.weighted_kappa, found.raw, constant)
