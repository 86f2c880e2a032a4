"""How people's choices between two answers become a consensus, and a judge's two orders one verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

FIRST, SECOND, TIE = WINNERS = ("first", "second", "tie")
WORTH = {FIRST: 1.0, SECOND: 0.0, TIE: 0.5}  # to the first answer
IMPORT, RANDOM, ADJUDICATION = SOURCES = ("import", "random", "adjudication")

Pair = tuple[int, int]  # the ids of two answers


class PreferenceRow(NamedTuple):
    first: int
    second: int
    first_system: str
    second_system: str
    rater: str
    winner: str  # empty: a skip
    source: str = IMPORT
    blind: bool = True
    sampled: bool = False
    excluded: bool = False


class PairVerdictRow(NamedTuple):
    first: int
    second: int
    first_system: str
    second_system: str
    judge: str
    winner: str  # empty: it failed
    swapped: bool = False


def turned(winner: str, turn: bool) -> str:
    """The same choice, said of the answers the other way round if `turn`."""
    return {FIRST: SECOND, SECOND: FIRST}.get(winner, winner) if turn else winner


def unordered(first: int, second: int) -> Pair:
    return min(first, second), max(first, second)


@dataclass
class Opinions:
    """All that has been said of one pair. Winners are in its stored order: that of the first thing said."""

    first: int
    second: int
    systems: dict[tuple[str, str], None] = field(default_factory=dict)  # as they were named, in order of mention
    sample_of: set[frozenset[str]] = field(default_factory=set)  # declared a random sample of these systems' pairs
    ratings: dict[str, str] = field(default_factory=dict)  # by rater
    settled: str = ""
    sources: set[str] = field(default_factory=set)  # of the ratings
    skipped: bool = False
    excluded: int = 0
    shown: dict[str, dict[bool, str]] = field(default_factory=lambda: defaultdict(dict))  # by judge, and if swapped

    @property
    def consensus(self) -> list[str]:
        """The settled winner, or those that most people chose. A settlement of excluded ratings goes with them."""
        if self.settled and (self.ratings or not self.excluded):
            return [self.settled]
        votes = Counter(self.ratings.values())
        return [winner for winner in WINNERS if votes and votes[winner] == max(votes.values())]

    @property
    def disputed(self) -> bool:
        return not self.settled and len(set(self.ratings.values())) > 1

    def verdict(self, judge: str) -> str | None:
        """None if the judge has not seen the pair."""
        return verdict_of(self.shown[judge]) if judge in self.shown else None


def verdict_of(orders: Mapping[bool, str]) -> str:
    """A tie where the two orders differ, and empty where either failed."""
    said = set(orders.values())
    return "" if "" in said else TIE if len(said) > 1 else said.pop()


def gather(preferences: Iterable[PreferenceRow], verdicts: Iterable[PairVerdictRow] = ()) -> dict[Pair, Opinions]:
    """By `unordered` pair, from rows in the order of their storing. Identical answers are no pair.

    A person's last blind choice counts, and a judge's first that did not fail.
    """
    found: dict[Pair, Opinions] = {}

    def about(row: PreferenceRow | PairVerdictRow) -> tuple[Opinions, bool]:
        key = unordered(row.first, row.second)
        opinions = found.get(key) or found.setdefault(key, Opinions(row.first, row.second))
        opinions.systems[row.first_system, row.second_system] = None
        return opinions, row.first != opinions.first

    for row in preferences:
        opinions, turn = about(row)
        if row.sampled:
            opinions.sample_of.add(frozenset((row.first_system, row.second_system)))
        if row.excluded:
            opinions.excluded += bool(row.winner)
        elif not row.winner:
            opinions.skipped = True
        elif row.blind and row.source == ADJUDICATION:
            opinions.settled = turned(row.winner, turn)
        elif row.blind:
            opinions.ratings[row.rater] = turned(row.winner, turn)
            opinions.sources.add(row.source)
    for verdict in verdicts:
        opinions, turn = about(verdict)
        orders, swapped = opinions.shown[verdict.judge], verdict.swapped != turn
        orders[swapped] = orders.get(swapped) or turned(verdict.winner, turn)
    return {key: opinions for key, opinions in found.items() if opinions.first != opinions.second}
