"""Every pair of judges that give grades, on the answers that both have judged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from kappadesk.report.agreement import SIGNIFICANT
from kappadesk.report.evidence import SEED, Evidence
from kappadesk.report.kappas import distances
from kappadesk.report.values import JudgeDifference
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import ABSENT, Mask
from kappadesk.stats.characters import character_kappas, p_value_of
from kappadesk.stats.comparisons import accuracy_difference, holm, kappa_differences

Pair = tuple[Verdicts, Verdicts]


def judge_differences(evidence: Evidence, judges: Sequence[Verdicts]) -> tuple[JudgeDifference, ...]:
    """Which of them are real allows for their number, by Holm's method."""
    pairs = list(combinations((judge for judge in judges if judge.gives != "score"), 2))
    alike: dict[tuple[tuple[str, ...], bytes], list[Pair]] = defaultdict(list)  # these share their draws
    for a, b in pairs:
        classes = a.classes if a.classes == b.classes else evidence.scale.classes
        alike[classes, _judged_by_both(a, b).tobytes()].append((a, b))
    found = dict(chain.from_iterable(_on_the_same_items(evidence, some, key[0]) for key, some in alike.items()))
    return tuple(
        replace(found[pair], p_holm=adjusted, real=adjusted is not None and adjusted < SIGNIFICANT)
        for pair, adjusted in zip(pairs, holm([found[pair].p_value for pair in pairs]), strict=True)
    )


def _judged_by_both(a: Verdicts, b: Verdicts) -> Mask:
    return a.measurable & b.measurable & (a.item_codes != ABSENT) & (b.item_codes != ABSENT)


def _on_the_same_items(
    evidence: Evidence, pairs: Sequence[Pair], classes: tuple[str, ...]
) -> Iterator[tuple[Pair, JudgeDifference]]:
    scale, consensus = evidence.scale, evidence.consensus(classes)
    rows = np.flatnonzero(_judged_by_both(*pairs[0]) & consensus.any(axis=1))
    people, clusters = consensus[rows], evidence.items.clusters[rows]
    judges = list(dict.fromkeys(chain.from_iterable(pairs)))
    said = [judge.item_weights(scale, classes)[rows] for judge in judges]
    places = [(judges.index(a), judges.index(b)) for a, b in pairs]
    characters = [judge.characters[rows] for judge in judges if judge.characters is not None]
    if of_words := len(characters) == len(judges):  # then kappa is also what is tested
        kappas = [character_kappas(characters[a], characters[b], clusters, SEED).difference for a, b in places]
    else:
        apart = distances(scale, classes)
        kappas = kappa_differences(people, said, places, questions=clusters, seed=SEED, distances=apart)
    for (a, b), (first, second), kappa in zip(pairs, places, kappas, strict=True):
        found = accuracy_difference(people, said[first], said[second], len(classes), questions=clusters)
        p_value = p_value_of(kappa) if of_words else found.p_value
        yield (a, b), JudgeDifference(a.name, b.name, kappa, found.difference, p_value, None, False)
