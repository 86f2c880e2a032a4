"""The report's failure tags."""

from dataclasses import dataclass

from kappadesk.stats.estimate import Estimate


@dataclass(frozen=True)
class TagRate:
    name: str
    system: str
    rate: Estimate  # `corrected` where there is one, and otherwise `human`
    human: Estimate
    corrected: Estimate
    judges: tuple[str, ...]  # those in the corrected rate
    left_out: int  # labelled questions of the system's sample that do not count for this tag
    period: str | None = None
    provisional: bool = False


@dataclass(frozen=True)
class TagCoverage:
    """How many of a sample's failing answers the tags explain. The others count as free of every tagged failure."""

    system: str
    period: str | None
    failing: int  # answers that count in some rate, and were graded below the middle of the scale
    untagged: int  # those of them that count as having no tag


@dataclass(frozen=True)
class TagExample:
    question: str
    answer: str


@dataclass(frozen=True)
class TagDetail:
    name: str
    description: str
    criterion: str | None  # of its judge
    answers: int  # that anyone gave it
    uncounted: int  # those of them that are in no rate
    examples: tuple[TagExample, ...]
    never_tagged: tuple[str, ...] = ()  # people who count in its rates, and have never given any tag
    set_aside: tuple[str, ...] = ()  # people whose labels are taken as no checks, as they grade badly and never tag
