"""The report's values on the questions that a system answers otherwise than the one before it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ChangedQuestion:
    question: str
    answer: str
    previous_answer: str
    score: float  # people's
    previous_score: float


@dataclass(frozen=True)
class ChangedQuestions:
    system: str
    previous: str
    changed: int
    labelled: int  # of the changed, in the difference's sample
    worse: int  # of the labelled
    better: int
    worse_examples: tuple[ChangedQuestion, ...]  # the largest changes first
    better_examples: tuple[ChangedQuestion, ...]
