"""Answers side by side: how well people and judges agree on them, and each win rate."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import numpy as np

from kappadesk.report.agreement import SIGNIFICANT
from kappadesk.report.evidence import SEED, Evidence
from kappadesk.report.humans import MAX_PAIRS
from kappadesk.report.matchups import Matchup
from kappadesk.report.preference_values import PairJudgeReport, PreferenceRaters, Preferences, TwoRaters, WinRate
from kappadesk.rubrics.preferences import FIRST, TIE, WINNERS, WORTH, Opinions, Pair, gather, turned
from kappadesk.stats.agreement import Agreement, agreement
from kappadesk.stats.arrays import Integers
from kappadesk.stats.comparisons import holm
from kappadesk.stats.correction import Target
from kappadesk.stats.estimate import Estimate, Reason
from kappadesk.stats.intervals import share
from kappadesk.stats.win_rates import EVEN


def opinions_of(evidence: Evidence) -> dict[Pair, Opinions]:
    """In the random order. Those of an import that completed after the answers were read are left out."""
    data, rows = evidence.data.pairs(), evidence.answer_rows
    found = gather(data.preferences, data.verdicts)
    known = [key for key in found if key[0] in rows and key[1] in rows]
    return {key: found[key] for key in sorted(known, key=lambda key: sorted((rows[key[0]], rows[key[1]])))}


def preference_report(evidence: Evidence, target: Target) -> Preferences:
    if not (said := opinions_of(evidence)):
        return Preferences()
    named: dict[frozenset[str], tuple[str, str]] = {}
    for a, b in (systems for opinions in said.values() for systems in opinions.systems):
        named.setdefault(frozenset((a, b)), (a, b))
    known = {each.system.name for each in evidence.data.sample.systems}
    matchups = [Matchup(evidence, said, a, b, target) for a, b in sorted(named.values()) if a != b and {a, b} <= known]
    sampled = {id(opinions) for matchup in matchups for opinions in matchup.sample}
    labelled = [opinions for opinions in said.values() if opinions.consensus]
    counted = [opinions for opinions in labelled if id(opinions) in sampled] or labelled
    judges = sorted({judge for opinions in said.values() for judge in opinions.shown})
    lengths = evidence.data.lengths_of({pk for each in counted if each.shown for pk in (each.first, each.second)})
    return Preferences(
        humans=PreferenceRaters(_raters(evidence, counted), sum(each.disputed for each in labelled)),
        judges=tuple(_judge(evidence, name, list(said.values()), counted, lengths) for name in judges),
        systems=_win_rates(matchups),
        random_sample=bool(sampled),
        pairs=len(labelled),
        outside_sample=len(labelled) - len(sampled),
        excluded=sum(each.excluded for each in said.values()),
    )


def _win_rates(matchups: Sequence[Matchup]) -> tuple[WinRate, ...]:
    found = []
    for matchup, p_value in zip(matchups, holm([each.best.p_value(EVEN) for each in matchups]), strict=True):
        rate = matchup.figures
        ends = filter(None, (rate.skips_as_losses, rate.skips_as_wins))
        holds = all(end.excludes(EVEN) and _is_ahead(end) == _is_ahead(rate.best) for end in ends)
        found.append(replace(rate, real=p_value is not None and p_value < SIGNIFICANT and holds))
    return tuple(found)


def _is_ahead(rate: Estimate) -> bool:
    return rate.value is not None and rate.value > EVEN


def _clusters(evidence: Evidence, pairs: Sequence[Opinions]) -> Integers:
    return evidence.answer_clusters[[evidence.answer_rows[each.first] for each in pairs]]


def _agreement(evidence: Evidence, pairs: Sequence[Opinions], *sides: Sequence[Sequence[str]]) -> Agreement:
    """Each side gives each pair's winners, which share its weight."""
    first, second = (
        np.array([[(winner in chosen) / len(chosen) for winner in WINNERS] for chosen in side]).reshape(-1, 3)
        for side in sides
    )
    return agreement(first, second, len(WINNERS), questions=_clusters(evidence, pairs), seed=SEED)


def _raters(evidence: Evidence, counted: Sequence[Opinions]) -> tuple[TwoRaters, ...]:
    shared: dict[tuple[str, str], list[Opinions]] = defaultdict(list)
    for opinions in counted:
        for names in combinations(sorted(opinions.ratings), 2):
            shared[names].append(opinions)
    found = []
    for names in sorted(sorted(shared, key=lambda names: (-len(shared[names]), names))[:MAX_PAIRS]):
        both = _agreement(
            evidence, shared[names], *([[each.ratings[name]] for each in shared[names]] for name in names)
        )
        found.append(TwoRaters(*names, both.kappa, both.raw))
    return tuple(found)


def _judge(
    evidence: Evidence, name: str, said: Sequence[Opinions], counted: Sequence[Opinions], lengths: Mapping[int, int]
) -> PairJudgeReport:
    scored = [each for each in said if each.verdict(name)]
    measured = [each for each in counted if each.verdict(name)]
    verdicts = [[each.verdict(name) or ""] for each in measured]
    found = _agreement(evidence, measured, [each.consensus for each in measured], verdicts)

    twice = [each for each in scored if len(each.shown[name]) == 2]
    places = [[turned(winner, swapped) for swapped, winner in each.shown[name].items()] for each in twice]
    same = [len(set(each.shown[name].values())) == 1 for each in twice]
    consistency = _mean(evidence, twice, same)
    decided = [2 - chosen.count(TIE) for chosen in places]
    first = share([chosen.count(FIRST) for chosen in places], decided, _clusters(evidence, twice))

    def for_longer(pair: Opinions, winners: Sequence[str]) -> float:
        return fmean(WORTH[turned(winner, lengths[pair.second] > lengths[pair.first])] for winner in winners)

    unequal = [each for each in measured if lengths[each.first] != lengths[each.second]]
    its = np.array([for_longer(each, [each.verdict(name) or ""]) for each in unequal])
    theirs = np.array([for_longer(each, each.consensus) for each in unequal])
    return PairJudgeReport(
        name=name,
        agreement=found.raw,
        kappa=found.kappa,
        swap_consistency=consistency,
        prefers_first=first if twice else consistency,
        prefers_longer=_mean(evidence, unequal, its.tolist()),
        people_prefer_longer=_mean(evidence, unequal, theirs.tolist()),
        length_bias=_mean(evidence, unequal, ((its - theirs + 1) / 2).tolist()).mapped(2, -1),
        scored=len(scored),
        failed=sum(each.verdict(name) == "" for each in said),
        unmeasured=len(counted) - len(measured),
    )


def _mean(evidence: Evidence, pairs: Sequence[Opinions], values: Sequence[float]) -> Estimate:
    """Of values from 0 to 1."""
    if not pairs:
        return Estimate.unknown(Reason.NO_PAIRS)
    return share(values, np.ones(len(pairs)), _clusters(evidence, pairs))
