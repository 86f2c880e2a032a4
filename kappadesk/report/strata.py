"""Divides a system's questions into strata, each with a random sample of its own. docs/methods.md gives the reasons."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from statistics import median
from typing import TypeVar

from kappadesk.pacing import give_way
from kappadesk.stats.estimate import lopsided

Key = TypeVar("Key")

KEPT_WHEN_JOINED = 0.9  # two waves are one stratum if their joint sample keeps this share of their labels
SURELY_MISSED = 3  # a random sample that should hold this many of a kind holds none once in twenty times
TOO_FEW_TO_MISS = 10  # so many shared answers without a label are not an accident of sampling
WEIGHT_STEP = 3  # the weights within a stratum differ by less than this factor, above the median


@dataclass(slots=True, eq=False)
class Response:
    """What one system said to one question."""

    question_id: int
    rank: int
    conversation: str
    wave: int = 0  # the last that brought it an answer
    sampled_in: int = -1  # its labels were declared a random sample of the waves up to this
    weight: int = 1
    age: int = 0  # in traffic: how many periods have followed the first in which it was asked
    late: bool = False  # it was finished after the system's retirement, because another system shares it
    answers: dict[int, int] = field(default_factory=dict)  # how often it gave each, by id

    @property
    def answer_ids(self) -> list[int]:
        return list(self.answers)

    @property
    def arrival(self) -> tuple[int, int]:
        return self.wave, -self.age

    def place(self) -> tuple[int, int]:
        return self.rank, self.question_id


@dataclass(frozen=True)
class Progress:
    """Sets of answer ids."""

    labelled: set[int]
    on_screen: set[int]
    only_on_screen: set[int]
    finished: set[int]  # labelled or skipped
    wording: Mapping[int, str]  # a hash of the text of the answers that have contexts; empty for a blank answer
    gaps: Set[int] = frozenset()  # in a declared sample, whose imported labels are excluded


@dataclass(frozen=True, eq=False)
class Stratum:
    responses: list[Response]  # in the random order
    declared: set[Response]  # imported as a random sample
    labelled: list[Response]  # the sample, less its non-response
    skipped: list[Response]
    held_up_by: int | None  # the answer that would extend the sample; None when the stratum is finished

    @classmethod
    def of(cls, responses: Iterable[Response], declared: set[Response], progress: Progress) -> "Stratum":
        """Its sample is what was declared, and then the finished start of the random order.

        Where rows were drawn, a declared question may have labels on only some of its answers.
        """
        give_way()
        ordered = sorted(responses, key=Response.place)
        declared = {
            response
            for response in ordered
            if response in declared
            and not progress.finished.isdisjoint(response.answers)
            and not progress.only_on_screen.issuperset(response.answers)
        }
        prefix, held_up_by = _prefix([response for response in ordered if response not in declared], progress)
        sample = [response for response in ordered if response in declared] + prefix
        gaps = [response for response in declared if not progress.gaps.isdisjoint(response.answers)]
        # A retired system's gaps are mended only where it shares the answer, so they count all together or not at all.
        mended = all(progress.labelled.issuperset(each.answers) for each in gaps)
        selective = set() if mended else {each for each in gaps if each.late}
        by_label = _grouped(
            sample,
            lambda each: (
                progress.labelled.issuperset(progress.finished.intersection(each.answers)) and each not in selective
            ),
        )
        return cls(ordered, declared, by_label[True], by_label[False], held_up_by)


def stratify(systems: Sequence[list[Response]], progress: Progress) -> list[list[Stratum]]:
    """The strata of each system."""
    by_wave = [_by_wave(responses, progress) for responses in systems]
    sharing: dict[Hashable, dict[Stratum, Response]] = defaultdict(dict)
    for stratum in (each for strata in by_wave for each in strata if len(systems) > 1):
        give_way()
        for response in stratum.responses:
            sharing[_wording(response, progress)][stratum] = response
    return [
        [
            piece
            for stratum in strata
            for part in _by_origin(stratum, sharing, progress)
            for rest in _blanks_apart(part, progress)
            for piece in _by_weight(rest, progress)
        ]
        for strata in by_wave
    ]


def _by_wave(responses: list[Response], progress: Progress) -> list[Stratum]:
    """Added questions, or a period's, are a stratum of their own until one sample runs evenly through old and new."""
    latest: dict[str, tuple[int, int]] = {}
    for response in responses:
        latest[response.conversation] = max(latest.get(response.conversation, response.arrival), response.arrival)
    waves = _grouped(responses, lambda each: latest[each.conversation] if each.conversation else each.arrival)
    strata: list[Stratum] = []
    for (wave, _period), arrived in sorted(waves.items()):
        declared = {response for response in responses if response.sampled_in >= wave}
        new = Stratum.of(arrived, declared, progress)
        if strata:
            joint = Stratum.of(strata[-1].responses + new.responses, declared, progress)
            apart = len(strata[-1].labelled) + len(new.labelled)
            if len(joint.labelled) >= KEPT_WHEN_JOINED * apart and not _lopsided(joint, set(new.responses)):
                new = joint
                strata.pop()
        strata.append(new)
    return strata


def _by_origin(stratum: Stratum, sharing: dict[Hashable, dict[Stratum, Response]], progress: Progress) -> list[Stratum]:
    """Labels on changed answers say nothing of the unchanged, which take the sample of a system that shares them."""
    if not sharing or stratum.held_up_by is None:
        return [stratum]
    give_way()
    givers = {response: sharing[_wording(response, progress)] for response in stratum.responses}
    groups = _grouped(stratum.responses, lambda response: tuple(givers[response]))
    changed, others = groups.get((stratum,), []), {giver for key in groups for giver in key} - {stratum}
    sides = [changed, *([each for key in groups if other in key for each in groups[key]] for other in others)]
    all_changed = changed and all(progress.finished.issuperset(each.answers) for each in changed)
    if not (all_changed and not set(changed) <= set(stratum.labelled)) and not (
        stratum.declared and any(_lopsided(stratum, set(side)) for side in sides)
    ):
        return [stratum]
    parts: dict[Hashable, list[Response]] = defaultdict(list)
    declared: set[Response] = set()
    for key, group in groups.items():
        drawn = {giver: [each for each in group if givers[each][giver] in giver.declared] for giver in key}
        origin = max(drawn, key=lambda giver: len(drawn[giver]))
        parts[origin if drawn[origin] or len(group) < TOO_FEW_TO_MISS else key] += group
        declared.update(drawn[origin])
    return [Stratum.of(part, declared, progress) for part in parts.values()]


def _wording(response: Response, progress: Progress) -> Hashable:
    """Whoever labels "the changed answers" goes by their text, whatever their contexts."""
    return response.question_id, frozenset(progress.wording.get(pk, pk) for pk in response.answers)


def _blanks_apart(stratum: Stratum, progress: Progress) -> list[Stratum]:
    """People who label a sample in a spreadsheet pass over the rows where the system gave nothing."""
    if not stratum.declared or "" not in progress.wording.values():
        return [stratum]
    parts = _grouped(stratum.responses, lambda each: all(progress.wording.get(pk) == "" for pk in each.answers))
    if not _lopsided(stratum, set(parts[True])):
        return [stratum]
    return [Stratum.of(part, stratum.declared, progress) for part in parts.values()]


def _by_weight(stratum: Stratum, progress: Progress) -> list[Stratum]:
    """A few questions can be most of the traffic, and a sample that has missed them must not speak for them."""

    def cluster(response: Response) -> Hashable:
        return response.conversation or response.question_id

    totals: Counter[Hashable] = Counter()
    for response in stratum.responses:
        totals[cluster(response)] += response.weight
    usual = median(totals.values())
    if max(totals.values()) < WEIGHT_STEP * usual:
        return [stratum]
    parts = _grouped(stratum.responses, lambda each: max(0, int(math.log(totals[cluster(each)] / usual, WEIGHT_STEP))))
    return [Stratum.of(parts[step], stratum.declared, progress) for step in sorted(parts)]


def _lopsided(stratum: Stratum, side: set[Response]) -> bool:
    """Whether the declared sample holds too few or too many of `side` to have been drawn from the whole stratum."""
    n, size = len(stratum.declared), len(stratum.responses)
    share, found = len(side) / size, len(stratum.declared & side)
    missed = (found == 0 and n * share >= SURELY_MISSED) or (found == n and n * (1 - share) >= SURELY_MISSED)
    return missed or lopsided(found - n * share, n * share * (1 - share) * (1 - n / size))


def _prefix(responses: list[Response], progress: Progress) -> tuple[list[Response], int | None]:
    """The finished start of the order, and the answer at which it stops."""
    for place, response in enumerate(responses):
        waiting = next((pk for pk in response.answers if pk not in progress.finished), None)
        if waiting is not None:
            end = next((index for index in range(place) if responses[index].late), place)
            whole_conversations = [each for each in responses[:end] if each.rank != responses[end].rank]
            return _without_trailing_imports(whole_conversations, progress), waiting
    return responses, None


def _without_trailing_imports(prefix: list[Response], progress: Progress) -> list[Response]:
    """Undeclared imported labels may have been hand-picked, so they count only once the queue has gone past them."""
    end = len(prefix)
    for index in reversed(range(len(prefix))):
        if not progress.on_screen.isdisjoint(prefix[index].answers):
            break
        if not progress.labelled.isdisjoint(prefix[index].answers):
            end = index
    return prefix[:end]


def _grouped(responses: Iterable[Response], key: Callable[[Response], Key]) -> dict[Key, list[Response]]:
    groups = defaultdict(list)
    for response in responses:
        groups[key(response)].append(response)
    return groups
