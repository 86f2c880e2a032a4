"""A judge's two error rates by release, and whether they have changed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.kappas import Pairs
from kappadesk.report.raters import Raters
from kappadesk.report.releases import first_givers, period_of
from kappadesk.report.trend_values import ErrorRate, RateTest, ReleaseErrors
from kappadesk.report.verdicts import Verdicts
from kappadesk.stats.arrays import Floats, Mask
from kappadesk.stats.comparisons import holm
from kappadesk.stats.drift import Count, fisher, rise_that_would_show
from kappadesk.stats.estimate import Estimate, tidy
from kappadesk.stats.intervals import proportion, share

FALSE_ALARMS = 0.05  # the chance of any flag, over all of a criterion's judges, releases and rates


class _Rate(NamedTuple):
    """By item. A tied label is a fraction of a trial."""

    hits: Floats
    trials: Floats

    def of(self, evidence: Evidence, items: Mask) -> Estimate:
        return share(self.hits[items], self.trials[items], evidence.items.clusters[items])

    def tally(self, evidence: Evidence, items: Mask) -> Count:
        """One item from each question or conversation, since Fisher's test takes its trials to be independent."""
        among = items & (self.trials > 0)
        alone = len(np.unique(evidence.items.clusters[among])) == among.sum()
        rows = among if alone else evidence.one_item_per_cluster(among)
        return Count(round(self.hits[rows].sum()), round(self.trials[rows].sum()))


def errors_by_release(
    evidence: Evidence, verdicts: Verdicts, releases: Sequence[Responses]
) -> tuple[ReleaseErrors, ...]:
    """A judge that gives numbers has no error rates."""
    if not releases or verdicts.gives == "score" or not evidence.random_sample:
        return ()
    rates, answers = _rates(evidence, verdicts), evidence.items.answers
    tests = _tests(evidence, rates, releases)
    flags = [any(test.flagged for test in own) for own in tests]
    raters = Raters.of(evidence) if any(flags) else None
    return tuple(
        ReleaseErrors(
            system=release.name,
            period=period_of(release),
            lets_through=rates["lets_through"].of(evidence, np.isin(answers, release.reached)),
            wrongly_rejects=rates["wrongly_rejects"].of(evidence, np.isin(answers, release.reached)),
            flagged=flags[place],
            tests=tuple(tests[place]),
            different_raters=bool(raters and flags[place] and raters.differ([release], releases[:place])),
        )
        for place, release in enumerate(releases)
    )


def _rates(evidence: Evidence, verdicts: Verdicts) -> dict[ErrorRate, _Rate]:
    scale = evidence.scale
    pairs = Pairs.of(evidence, verdicts, np.arange(len(verdicts.measurable)), scale.classes)
    best, worst = map(scale.classes.index, (scale.top_class, scale.bottom_class))
    people = pairs.people * (verdicts.measurable & pairs.judge.any(axis=1))[:, None]
    passed = pairs.judge[:, best]
    return {
        "lets_through": _Rate(people[:, worst] * passed, people[:, worst]),
        "wrongly_rejects": _Rate(people[:, best] * (1 - passed), people[:, best]),
    }


def _tests(evidence: Evidence, rates: dict[ErrorRate, _Rate], releases: Sequence[Responses]) -> list[list[RateTest]]:
    """By release. Holm's correction runs over one judge's tests, and Bonferroni's over the judges."""
    givers, judges = first_givers(evidence, releases)[evidence.items.answers], max(evidence.data.judge_count, 1)
    tables: list[tuple[int, ErrorRate, Count, Count]] = []
    for name, rate in rates.items():
        before = Count(0, 0)
        for place in range(len(releases)):
            now = rate.tally(evidence, givers == place)
            if before.trials and now.trials:
                tables.append((place, name, before, now))
            before = Count(before.hits + now.hits, before.trials + now.trials)
    p_values = [fisher(before, now) for *_, before, now in tables]
    found: list[list[RateTest]] = [[] for _ in releases]
    for (place, name, before, now), p_value, within_judge in zip(tables, p_values, holm(p_values), strict=True):
        adjusted = min(1.0, judges * (within_judge or 0))
        shown = rise_that_would_show(before, now.trials, FALSE_ALARMS / judges / len(tables))
        figures = proportion(*before), proportion(*now), tidy(p_value), tidy(adjusted)
        found[place].append(RateTest(name, *figures, adjusted < FALSE_ALARMS, shown and tidy(shown)))
    return found
