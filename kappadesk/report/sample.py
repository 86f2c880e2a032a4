"""Which labels are a random sample of each system's answers. docs/methods.md gives the reasons."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import NamedTuple

from kappadesk.pacing import give_way
from kappadesk.report.periods import MOST_RELEASES, Traffic
from kappadesk.report.strata import Progress, Response, Stratum, stratify
from kappadesk.rubrics.consensus import Votes

COVERED = 0.9  # a criterion with labels on this share of a declared sample was plainly part of it

Labels = dict[int, dict[str, Votes]]  # by answer id and part
Day = date  # for a class whose field `date` hides the type


class SubmissionRow(NamedTuple):
    question_id: int
    rank: int
    conversation: str
    answer_id: int
    wave: int
    sampled_in: int | None
    latency_ms: float | None
    times: int


@dataclass(frozen=True)
class SystemData:
    name: str
    model: str
    traffic: bool  # each request counts; otherwise each question counts once
    submissions: Sequence[SubmissionRow]
    date: "date | None" = None
    retired: bool = False
    late: Set[int] = frozenset()  # see `finished_while_retired`
    requests: Traffic = field(default_factory=dict)
    period: Day | None = None  # its first day, where this is only one period of the system's traffic

    def periods(self) -> list["SystemData"]:
        """The latest, each as a system of its own. A dated release within one period needs none."""
        if self.date and len(self.requests) < 2:
            return []
        by_answer = {row.answer_id: row for row in self.submissions}
        found = []
        for day, counts in list(self.requests.items())[-MOST_RELEASES:]:
            # An import that completes meanwhile may add requests for answers that were not loaded.
            rows = [by_answer[pk]._replace(times=times) for pk, times in counts.items() if pk in by_answer]
            found += [replace(self, submissions=rows, requests={}, date=day, period=day)] if rows else []
        return found


@dataclass(frozen=True)
class SystemSample:
    system: SystemData
    strata: list[Stratum]
    periods: Sequence["SystemSample"] = ()  # each is a population of its own, with its own sample

    @cached_property
    def responses(self) -> list[Response]:
        """In the random order."""
        return sorted((each for stratum in self.strata for each in stratum.responses), key=Response.place)

    @cached_property
    def labelled(self) -> list[Response]:
        return [response for stratum in self.strata for response in stratum.labelled]

    @cached_property
    def skipped(self) -> list[Response]:
        return [response for stratum in self.strata for response in stratum.skipped]

    @property
    def held_up_by(self) -> int | None:
        """The answer that would extend the sample where it is thinnest."""

        def weight_per_label(stratum: Stratum) -> float:
            return sum(response.weight for response in stratum.responses) / (len(stratum.labelled) + 0.1)

        unfinished = [stratum for stratum in self.strata if stratum.held_up_by]
        return max(unfinished, key=weight_per_label).held_up_by if unfinished else None

    @property
    def added_later(self) -> int:
        """Questions that came after the last sampled one, and have no sample yet."""
        last = max(
            (each.wave for stratum in self.strata if stratum.labelled for each in stratum.responses), default=None
        )
        return 0 if last is None else sum(response.wave > last for response in self.responses)


@dataclass(frozen=True)
class Sample:
    votes: Labels  # sampled or not
    systems: list[SystemSample]
    gaps: int = 0  # answers of a declared sample that have no label, because theirs are excluded
    progress: Progress = field(default_factory=lambda: Progress(set(), set(), set(), set(), {}))

    @cached_property
    def answer_ids(self) -> set[int]:
        """The distinct answers whose labels may feed estimates."""
        samples = (each for system in self.systems for each in (system, *system.periods))
        reached = {pk for sample in samples for response in sample.labelled for pk in response.answers}
        return {pk for pk in reached if any(part.labelled for part in self.votes.get(pk, {}).values())}


def sample_of(
    systems: Sequence[SystemData],
    votes: Labels,
    skipped: Iterable[int],
    wording: Mapping[int, str],
    lost: Set[int] = frozenset(),
) -> Sample:
    """`skipped` are answer ids, and `lost` those with excluded imported ratings. `wording` is as `Progress` has it.

    Who labelled which row of a declared sample was not drawn at random. So a lost answer stays in that sample: as
    non-response, like a skip, until it is labelled again.
    """
    declared = (row.answer_id for system in systems for row in system.submissions if row.sampled_in is not None)
    gaps = {pk for pk in declared if pk in lost} if lost else set()
    labelled = {pk for pk, parts in votes.items() if any(part.labelled for part in parts.values())}
    on_screen = {pk for pk in labelled if any(part.on_screen for part in votes[pk].values())}
    only_on_screen = {pk for pk in on_screen if not any(part.imported for part in votes[pk].values())}
    progress = Progress(labelled, on_screen, only_on_screen - gaps, labelled.union(skipped, gaps), wording, gaps)
    strata = stratify([_responses(system) for system in systems], progress)
    periods = [
        [SystemSample(each, stratify([_responses(each)], progress)[0]) for each in system.periods()]
        for system in systems
    ]
    samples = [SystemSample(*each) for each in zip(systems, strata, periods, strict=True)]
    return Sample(votes, samples, len(gaps - labelled), progress)


def finished_while_retired(
    retired_at: datetime, restored_at: datetime | None, given: Iterable[tuple[int, datetime, str]]
) -> set[int]:
    """The answers that a system's sample ends before. `given` are its labels and skips: answer, time and source.

    Once it is retired, only the answers that it shares are labelled, and those are no sample of all that it gave.
    They count again when it has been restored, and the random queue has taken it up.
    """
    early: set[int] = set()
    late: set[int] = set()
    for answer_id, time, source in given:
        if restored_at and time > restored_at and source == "random":
            return set()
        (late if time > retired_at else early).add(answer_id)
    return late - early


def _responses(system: SystemData) -> list[Response]:
    give_way()
    by_question: dict[int, Response] = {}
    latest_first = list(system.requests.values())[::-1]
    ages = {pk: min(age, MOST_RELEASES) for age, counts in enumerate(latest_first) for pk in counts}
    for question_id, rank, conversation, answer_id, wave, sampled_in, _latency, times in system.submissions:
        if (response := by_question.get(question_id)) is None:
            response = by_question[question_id] = Response(question_id, rank, conversation)
        response.wave = max(response.wave, wave)
        response.sampled_in = max(response.sampled_in, -1 if sampled_in is None else sampled_in)
        response.answers[answer_id] = times
        response.age = max(response.age, ages.get(answer_id, 0))
        response.late |= answer_id in system.late
        response.weight = sum(response.answers.values()) if system.traffic else 1
    return list(by_question.values())
