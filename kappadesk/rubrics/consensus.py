"""Label aggregation: from append-only labels to each rater's current one, and the consensus label."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from kappadesk.rubrics.scale import NO_PARTS, Scale

ON_SCREEN = {"random", "queue", "gold", "comparison"}
CHOSEN_BY_A_MANAGER = {"queue", "gold"}
NOT_RATINGS = ("adjudication", "practice")  # the sources whose authors are shown what others think


class LabelRow(NamedTuple):
    answer_id: int
    criterion_id: int
    part: str
    rater_id: int
    value: str
    source: str
    blind: bool

    @property
    def is_rating(self) -> bool:
        """Whether it is a person's independent judgement. Only ratings fill a queue and measure agreement."""
        return self.blind and self.source not in NOT_RATINGS


@dataclass(slots=True)
class Votes:
    """The current labels of one answer, or one part of it, on one criterion. Ratings map rater ids to values."""

    ratings: dict[int, str] = field(default_factory=dict)  # blind, in the order first given
    sources: dict[int, str] = field(default_factory=dict)  # how each blind rating first came about
    assisted: dict[int, str] = field(default_factory=dict)  # count only after review
    adjudication: str = ""  # the latest made blind to verdicts
    reviewed: str = ""  # the latest made with a verdict in view, unless a blind one followed it

    def add(self, label: LabelRow) -> None:
        """Labels must come oldest first."""
        if label.source == "adjudication":
            self.reviewed = "" if label.blind else label.value
            if label.blind:
                self.adjudication = label.value
        elif label.is_rating:
            self.ratings[label.rater_id] = label.value
            self.sources.setdefault(label.rater_id, label.source)
        else:
            self.assisted[label.rater_id] = label.value

    @property
    def consensus(self) -> dict[str, float]:
        """The blind consensus label as weights that sum to 1. A tie is split, never broken. Empty: unlabelled."""
        return {self.adjudication: 1.0} if self.adjudication else _majority(self.ratings.values())

    reference = consensus  # its released name

    @property
    def after_review(self) -> dict[str, float]:
        settled = self.reviewed or self.adjudication
        return {settled: 1.0} if settled else _majority((self.ratings | self.assisted).values())

    def by_class(self, scale: Scale, *, reviewed: bool = False) -> dict[str, float]:
        """The same with the majority taken over merged classes, for comparison with a judge that speaks in those.

        Perfect, acceptable and incorrect are a tie between values, but two of the three say accurate.
        """
        if settled := (reviewed and self.reviewed) or self.adjudication:
            return {settled: 1.0}
        given = list((self.ratings | self.assisted if reviewed else self.ratings).values())
        return {
            value: weight * share
            for name, weight in _majority(map(scale.merge, given)).items()
            for value, share in _majority(each for each in given if scale.merge(each) == name).items()
        }

    @property
    def labelled(self) -> bool:
        """Whether it has a consensus label."""
        return bool(self.ratings or self.adjudication)

    @property
    def settled(self) -> bool:
        return bool(self.adjudication or self.reviewed)

    @property
    def on_screen(self) -> bool:
        return not ON_SCREEN.isdisjoint(self.sources.values())

    @property
    def imported(self) -> bool:
        return not ON_SCREEN.issuperset(self.sources.values())


def _majority(values: Iterable[str]) -> dict[str, float]:
    given = list(values)
    if len(unanimous := dict.fromkeys(given, 1.0)) < 2:  # as most are
        return unanimous
    counts = Counter(given)
    most = max(counts.values())
    leaders = sorted(value for value, count in counts.items() if count == most)
    return {value: 1 / len(leaders) for value in leaders}


def mean_score(weights: dict[str, float], scale: Scale) -> float | None:
    """The score of a consensus label: a tie scores the mean of its values. None where no value has a score."""
    scored = {value: weight for value, weight in weights.items() if value != NO_PARTS and value in scale.scores}
    if not scored:
        return None
    return sum(scale.scores[value] * weight for value, weight in scored.items()) / sum(scored.values())


def gather(labels: Iterable[LabelRow]) -> dict[tuple[int, int, str], Votes]:
    """Votes by (answer id, criterion id, part). Practice labels do not count."""
    found: dict[tuple[int, int, str], Votes] = defaultdict(Votes)
    for label in labels:
        if label.source != "practice":
            found[label.answer_id, label.criterion_id, label.part].add(label)
    return dict(found)
