"""Divides a system's questions into strata, each with a random sample of its own. docs/methods.md gives the reasons."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import TypeVar

Key = TypeVar("Key")

KEPT_WHEN_JOINED = 0.9  # two waves are one stratum if their joint sample keeps this share of their labels
LOPSIDED_Z = 3.3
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
    answers: dict[int, int] = field(default_factory=dict)  # how often it gave each, by id

    @property
    def answer_ids(self) -> list[int]:
        return list(self.answers)

    def place(self) -> tuple[int, int]:
        return self.rank, self.question_id


@dataclass(frozen=True)
class Progress:
    """Sets of answer ids."""

    labelled: set[int]
    on_screen: set[int]
    only_on_screen: set[int]
    finished: set[int]  # labelled or skipped


@dataclass(frozen=True, eq=False)
class Stratum:
    responses: list[Response]  # in the random order
    declared: set[Response]  # imported as a random sample
    labelled: list[Response]  # the sample, less its non-response
    skipped: list[Response]
    held_up_by: int | None  # the answer that would extend the sample; None when the stratum is finished

    @classmethod
    def of(cls, responses: Iterable[Response], declared: set[Response], progress: Progress) -> "Stratum":
        """Its sample is what was declared, and then the finished start of the random order."""
        ordered = sorted(responses, key=Response.place)
        declared = {
            response
            for response in ordered
            if response in declared
            and progress.finished.issuperset(response.answers)
            and not progress.only_on_screen.issuperset(response.answers)
        }
        prefix, held_up_by = _prefix([response for response in ordered if response not in declared], progress)
        sample = [response for response in ordered if response in declared] + prefix
        by_label = _grouped(sample, lambda response: progress.labelled.issuperset(response.answers))
        return cls(ordered, declared, by_label[True], by_label[False], held_up_by)


def stratify(systems: Sequence[list[Response]], progress: Progress) -> list[list[Stratum]]:
    """The strata of each system. Systems come oldest first."""
    by_wave = [_by_wave(responses, progress) for responses in systems]
    givers: dict[int, list[tuple[int, Stratum, Response]]] = defaultdict(list)
    if len(systems) > 1 and any(each.declared and each.held_up_by for strata in by_wave for each in strata):
        for system, strata in enumerate(by_wave):
            for stratum in strata:
                for response in stratum.responses:
                    for answer_id in response.answers:
                        givers[answer_id].append((system, stratum, response))
    return [
        [
            piece
            for stratum in strata
            for part in _by_origin(system, stratum, givers, progress)
            for piece in _by_weight(part, progress)
        ]
        for system, strata in enumerate(by_wave)
    ]


def _by_wave(responses: list[Response], progress: Progress) -> list[Stratum]:
    """Added questions are a stratum of their own until one sample runs evenly through old and new."""
    latest: dict[str, int] = defaultdict(int)
    for response in responses:
        latest[response.conversation] = max(latest[response.conversation], response.wave)
    waves = _grouped(responses, lambda each: latest[each.conversation] if each.conversation else each.wave)
    strata: list[Stratum] = []
    for wave in sorted(waves):
        declared = {response for response in responses if response.sampled_in >= wave}
        new = Stratum.of(waves[wave], declared, progress)
        if strata:
            joint = Stratum.of(strata[-1].responses + new.responses, declared, progress)
            apart = len(strata[-1].labelled) + len(new.labelled)
            if len(joint.labelled) >= KEPT_WHEN_JOINED * apart and not _lopsided(joint, set(new.responses)):
                new = joint
                strata.pop()
        strata.append(new)
    return strata


def _by_origin(
    system: int, stratum: Stratum, givers: dict[int, list[tuple[int, Stratum, Response]]], progress: Progress
) -> list[Stratum]:
    """A sample of the changed answers says nothing of the unchanged, which take the sample of another system."""
    if not givers or not stratum.declared or stratum.held_up_by is None:
        return [stratum]
    origins = {
        response: next(giver for giver in givers[min(response.answers)] if giver[0] != system)
        for response in stratum.responses
        if all(len(givers[answer_id]) > 1 for answer_id in response.answers)
    }
    older = {response for response, (giver, _, _) in origins.items() if giver < system}
    shared = next((side for side in (older, set(origins)) if _lopsided(stratum, side)), None)
    if shared is None:
        return [stratum]
    inherited = {response for response in shared if origins[response][2] in origins[response][1].declared}
    parts = _grouped(stratum.responses, lambda each: origins[each][1] if each in shared else None).values()
    return [Stratum.of(part, inherited.intersection(part) or stratum.declared, progress) for part in parts]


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
    missed = (found == 0 and n * share >= 1) or (found == n and n * (1 - share) >= 1)
    return missed or abs(found - n * share) > LOPSIDED_Z * math.sqrt(n * share * (1 - share) * (1 - n / size)) + 0.5


def _prefix(responses: list[Response], progress: Progress) -> tuple[list[Response], int | None]:
    """The finished start of the order, and the answer at which it stops."""
    for place, response in enumerate(responses):
        waiting = next((pk for pk in response.answers if pk not in progress.finished), None)
        if waiting is not None:
            whole_conversations = [each for each in responses[:place] if each.rank != response.rank]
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
