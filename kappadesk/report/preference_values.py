"""The report's part on answers side by side."""

from dataclasses import dataclass, field

from kappadesk.stats.estimate import Estimate


@dataclass(frozen=True)
class TwoRaters:
    a: str
    b: str
    kappa: Estimate
    agreement: Estimate


@dataclass(frozen=True)
class PreferenceRaters:
    pairs: tuple[TwoRaters, ...] = ()
    disputed: int = 0  # pairs of answers on which they differ, and that nobody has settled


@dataclass(frozen=True)
class PairJudgeReport:
    name: str
    agreement: Estimate
    kappa: Estimate
    swap_consistency: Estimate
    prefers_first: Estimate  # of its choices that are no tie, on pairs that it saw in both orders
    prefers_longer: Estimate
    people_prefer_longer: Estimate  # on the same pairs
    length_bias: Estimate  # the first of those two minus the second
    scored: int  # pairs
    failed: int
    unmeasured: int = 0  # pairs that its agreement leaves out, since it failed on them or has not seen them


@dataclass(frozen=True)
class WinRate:
    """How often a's answer is preferred to b's, a tie counting half, on the questions that both answered."""

    a: str
    b: str
    human: Estimate
    corrected: Estimate
    provisional: bool
    corrected_by: tuple[str, ...]
    uncorrected: dict[str, float | None]  # by judge
    unjudged: dict[str, int]
    questions: int
    identical: int
    labelled: int  # differing pairs in the random sample
    skipped: int
    skips_as_losses: Estimate | None
    skips_as_wins: Estimate | None
    only_a: int  # questions that are left out, since only this one answered them
    only_b: int
    real: bool = False  # it differs from a half, allowing for the number of win rates, and for skips

    @property
    def best(self) -> Estimate:
        return self.human if self.corrected.value is None else self.corrected


@dataclass(frozen=True)
class Preferences:
    humans: PreferenceRaters = field(default_factory=PreferenceRaters)
    judges: tuple[PairJudgeReport, ...] = ()
    systems: tuple[WinRate, ...] = ()
    random_sample: bool = False  # otherwise agreement describes these preferences only
    pairs: int = 0  # those that have a consensus
    outside_sample: int = 0  # of those
    excluded: int = 0  # preferences

    def __bool__(self) -> bool:
        return bool(self.pairs or self.judges or self.systems)
