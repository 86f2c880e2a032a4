"""The report's few real answers that a judge or a system got wrong."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mistake:
    question: str
    answer: str
    label: str  # people's
    question_digest: str  # the two digests name the answer in any copy of the project
    answer_digest: str
    verdict: str = ""
    reason: str = ""  # the judge's


@dataclass(frozen=True)
class Mistakes:
    judge: str | None = None
    by_judge: tuple[Mistake, ...] = ()
    system: str | None = None
    by_system: tuple[Mistake, ...] = ()
    withheld: bool = False  # `by_judge` is left out, for a reader who labels and has seen no verdict yet
