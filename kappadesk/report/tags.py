"""The rate of each failure tag, for each system and release."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from statistics import fmean

import numpy as np

from kappadesk.report.dataset import TagData
from kappadesk.report.evidence import Evidence, Responses
from kappadesk.report.measures import Measure, rate_measures, score_measure
from kappadesk.report.releases import period_of, timeline
from kappadesk.report.scores import Scorer
from kappadesk.report.tag_sample import TagSampler
from kappadesk.report.tag_values import TagCoverage, TagDetail, TagExample, TagRate
from kappadesk.report.values import Report
from kappadesk.rubrics.tags import YES, TagEntry, TagVotes
from kappadesk.stats.correction import Target
from kappadesk.stats.estimate import Estimate, Reason

SHOWN = 3
SURELY_SEEN = 5  # someone who should have met this many tagged answers meets none less than once in a hundred times


def with_tags(report: Report, evidence: Evidence) -> Report:
    """The most frequent tag comes first."""
    data = evidence.data.tags()
    if data is None or not data.vocabulary.current:
        return report
    sampler, releases = TagSampler(evidence.data.sample, data.votes.in_part), timeline(evidence)
    silent, in_use = _never_tagged(data.votes), [each for each in evidence.systems if not each.data.retired]
    found, populations = [], list(dict.fromkeys([*evidence.systems, *releases]))
    counted, tagged = set[int](), set[int]()
    for entry in data.vocabulary.current:
        tag = _Tag(evidence, sampler, data, entry, report.target)
        rates = {each: tag.rate(each) for each in populations}
        counted |= tag.counted
        tagged.update(pk for pk, share in tag.shares.items() if share)
        known = [value for each in in_use or evidence.systems if (value := rates[each].rate.value) is not None]
        detail = tag.detail(silent)
        found.append(((-fmean(known) if known else 1, -detail.answers, entry.name), detail, rates))
    found.sort(key=lambda each: each[0])
    return replace(
        report,
        tags=tuple(rates[each] for _rank, _detail, rates in found for each in evidence.systems),
        tag_trend=tuple(rates[each] for _rank, _detail, rates in found for each in releases),
        tag_details=tuple(detail for _rank, detail, _rates in found),
        tag_coverage=tuple(_coverage(evidence, each, counted, tagged) for each in populations),
    )


def _coverage(evidence: Evidence, system: Responses, counted: Set[int], tagged: Set[int]) -> TagCoverage:
    rows = system.reached[evidence.scores[system.reached] < fmean(score_measure(evidence).bounds)]
    failing = {evidence.answer_ids[row] for row in rows} & counted
    return TagCoverage(system.name, period_of(system), len(failing), len(failing - tagged))


class _Tag:
    """One with a judge is scored on that judge's criterion, where disputes about it can also be settled."""

    def __init__(self, evidence: Evidence, sampler: TagSampler, data: TagData, entry: TagEntry, aim: Target) -> None:
        self.evidence, self.sampler, self.entry, self.votes = evidence, sampler, entry, data.votes
        self.counted: set[int] = set()
        if entry.criterion:
            own, verdicts = data.judged(entry.criterion)
            self.scorer, self.measure = Scorer(own, verdicts, aim), rate_measures(own)[YES]
            rows = np.flatnonzero(self.measure.labelled)
            self.shares = {own.answer_ids[row]: float(self.measure.human[row]) for row in rows}
        else:
            self.scorer, self.shares = Scorer(evidence, (), aim), data.votes.shares(entry.name)
            self.measure = _measure(self.scorer, self.shares)

    def rate(self, whole: Responses) -> TagRate:
        system = self._checked_part(whole)
        self.counted.update(pk for each in system.sample.labelled for pk in each.answers)
        left_out = len(whole.sample.labelled) - len(system.sample.labelled)
        scored = self.scorer.score(system, self.measure)
        human, corrected = scored.human.estimate, scored.corrected.estimate
        if left_out and not system.labelled.any():
            human = corrected = Estimate.unknown(Reason.TOO_FEW_LABELS)
        rate = human if corrected.value is None else corrected
        about = scored.judges, left_out, period_of(whole), scored.corrected.provisional
        return TagRate(self.entry.name, whole.name, rate, human, corrected, *about)

    def detail(self, silent: Mapping[int, set[str]]) -> TagDetail:
        """Call after the rates."""
        entry, given, raters = self.entry, self.votes.given[self.entry.name], self.evidence.data.raters
        counted = {pk for pk in self.counted & given if any(self.votes.ratings[entry.name].get(pk, {}).values())}
        never = tuple(sorted(raters[pk] for pk, names in silent.items() if entry.name in names and pk in raters))
        aside = tuple(sorted({raters[pk] for _answer, pk in self.votes.set_aside if pk in raters}))
        found = len(given), len(given - counted), (*self._examples(),), never, aside
        return TagDetail(entry.name, entry.description, entry.criterion or None, *found)

    def _checked_part(self, whole: Responses) -> Responses:
        if self.entry.criterion:
            own = self.scorer.evidence.populations
            return next(each for each in own if (each.name, each.data.period) == (whole.name, whole.data.period))
        sample = self.sampler.narrowed(replace(whole.sample, periods=()), self.shares.keys())
        asked = self.evidence.question_ids[whole.questions]
        return replace(whole, sample=sample, labelled=np.isin(asked, [each.question_id for each in sample.labelled]))

    def _examples(self) -> Iterator[TagExample]:
        """The first in the random order, one to a question, and never from the sealed half."""
        evidence, first = self.evidence, dict[int, int]()
        agreed = (pk for pk in self.votes.given[self.entry.name] if self.shares.get(pk, 1) == 1)
        for row in sorted(evidence.answer_rows[pk] for pk in agreed if pk in evidence.answer_rows):
            if not evidence.sealed[question := evidence.answer_questions[row]]:
                first.setdefault(question, evidence.answer_ids[row])
        texts = evidence.data.texts(ids := list(first.values())[:SHOWN])
        return (TagExample(*texts[pk]) for pk in ids if pk in texts)


def _measure(scorer: Scorer, shares: Mapping[int, float]) -> Measure:
    rows, human = scorer.evidence.answer_rows, np.full(scorer.evidence.answer_count, np.nan)
    for pk in shares.keys() & rows.keys():
        human[rows[pk]] = shares[pk]
    return replace(scorer.measure, bounds=(0, 1), human=human, labelled=~np.isnan(human))


def _never_tagged(votes: TagVotes) -> dict[int, set[str]]:
    """The raters who gave no tag at all, though by the others' rates they should have; with the tags they count for."""
    checks = {name: [each for said in rated.values() for each in said.items()] for name, rated in votes.ratings.items()}
    tagging = {rater_id for said in checks.values() for rater_id, has_it in said if has_it}
    expected, names = defaultdict[int, float](float), defaultdict[int, set[str]](set)
    for name, said in checks.items():
        rate = fmean([has_it for rater_id, has_it in said if rater_id in tagging] or [0])
        for rater_id in (rater_id for rater_id, _has_it in said if rater_id not in tagging):
            expected[rater_id] += rate
            names[rater_id].add(name)
    return {pk: names[pk] for pk, n in expected.items() if n >= SURELY_SEEN}
