"""Which part of the random sample counts for a failure tag. docs/methods.md gives the reasons."""

from collections import Counter
from collections.abc import Set
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from kappadesk.report.sample import Labels, Sample, SystemSample
from kappadesk.report.strata import Response, Stratum

FEWEST = 10  # a shorter run of checked answers can be an accident of which ones were labelled early


class TagSampler:
    """Narrows the sample of the project's first criterion to what was checked for a tag."""

    def __init__(self, sample: Sample, in_part: bool = False) -> None:
        """With `in_part`, as in `TagVotes`, the checked part of a declared sample is no random sample by itself."""
        self.sample, self.in_part = sample, in_part

    def narrowed(self, system: SystemSample, checked: Set[int]) -> SystemSample:
        strata = [self._stratum(stratum, checked) for stratum in system.strata]
        if sum(len(each.labelled) for each in strata) < min(FEWEST, len(system.labelled)):
            strata = [replace(each, labelled=[]) for each in strata]
        return SystemSample(system.system, strata, [self.narrowed(period, checked) for period in system.periods])

    def with_votes(self, votes: Labels) -> Sample:
        """The sample of the criterion of a tag's judge, whose `votes` these are."""
        checked, old = {pk for pk, parts in votes.items() if parts[""].consensus}, self.sample.progress
        kept = {name: getattr(old, name) & checked for name in ("labelled", "on_screen", "only_on_screen")}
        progress = replace(old, **kept, finished=old.finished - (old.labelled - checked))
        return Sample(votes, [self.narrowed(each, checked) for each in self.sample.systems], progress=progress)

    def _stratum(self, stratum: Stratum, checked: Set[int]) -> Stratum:
        """Its unbroken runs of checked answers, at the start and at the end of the random order.

        The answers in between were checked, or not, by when they were labelled. That can depend on what they say: a
        manager's queue takes the bad ones early, and an unchanged answer was labelled for an earlier release.
        """
        labelled = self.sample.progress.labelled

        def is_checked(response: Response) -> bool:
            return all(pk in checked for pk in response.answers if pk in labelled)

        unknown = [each for each in stratum.labelled if not is_checked(each)]
        if not unknown:
            return stratum
        kept = {*takewhile(is_checked, stratum.labelled), *takewhile(is_checked, reversed(stratum.labelled))}
        shared = any(self._givers[pk] > 1 for each in unknown for pk in each.answers)
        if not (shared or self.in_part) and len({each.arrival for each in stratum.responses}) == 1:
            kept.update(filter(is_checked, stratum.declared))  # each file was a random sample of the same answers
        waiting = next(pk for pk in unknown[-1].answers if pk in labelled and pk not in checked)
        return replace(stratum, labelled=[each for each in stratum.labelled if each in kept], held_up_by=waiting)

    @cached_property
    def _givers(self) -> Counter[int]:
        return Counter(row.answer_id for each in self.sample.systems for row in each.system.submissions)
