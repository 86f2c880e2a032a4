"""All that a report is made from, as plain values. Ids need only be unique among their kind."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from kappadesk.formats.merging import RECORDED as RECORDED
from kappadesk.report.drafted import Drafted
from kappadesk.report.exclusions import Excluded, Guidelines
from kappadesk.report.sample import Labels, Sample
from kappadesk.rubrics.preferences import PairVerdictRow, PreferenceRow
from kappadesk.rubrics.scale import Scale
from kappadesk.rubrics.tags import TagVotes, Vocabulary
from kappadesk.text.spans import Span

if TYPE_CHECKING:  # it loads NumPy, which would slow the start of commands that make no report
    from kappadesk.report.marks import MarkedAnswer

QUESTION_SHOWN = 80  # characters
NUMBERS = ("score", "confidence", "cost", "latency_ms", "input_tokens", "output_tokens")
VERDICT_FIELDS = ("answer_id", "status", "value", "reported_model", *NUMBERS)

Texts = Callable[[Collection[int]], Mapping[int, tuple[str, str]]]  # the question and the answer, for a few answer ids


@dataclass(frozen=True)
class Settings:
    name: str = "report"
    description: str = ""
    seed: str = "0"
    good_kappa: float = 0.6
    poor_kappa: float = 0.4
    target_margin: float = 0.05
    alt_test_epsilon: float = 0.15
    period: str = "week"


class QuestionRow(NamedTuple):
    id: int
    digest: str
    sealed: bool
    conversation: str
    name: str  # the user's id, or the start of its text


class AnswerRow(NamedTuple):
    id: int
    question_id: int
    digest: str


@dataclass(frozen=True)
class PairData:
    """What has been said of answers side by side, in the order of its storing. It is about no one criterion."""

    preferences: Sequence[PreferenceRow] = ()
    verdicts: Sequence[PairVerdictRow] = ()


@dataclass(frozen=True)
class TagData:
    vocabulary: Vocabulary
    votes: TagVotes
    judged: Callable[[str], tuple[Any, Any]]  # loads the evidence and verdicts of a tag's criterion, by its name


@dataclass(frozen=True)
class Dataset:
    """What people have said on one criterion. Questions and answers are in the project's random order."""

    settings: Settings
    scale: Scale
    questions: Sequence[QuestionRow]
    answers: Sequence[AnswerRow]
    sample: Sample
    raters: Mapping[int, str]
    lengths: Mapping[int, int]  # of the labelled answers, in characters
    meta: Iterable[tuple[int, Mapping[str, Any]]]  # by question; read once
    failures: Mapping[str, Collection[int]] = field(default_factory=dict)  # the questions that each system failed on
    citations: Mapping[Scale, Labels] = field(default_factory=dict)  # on the two criteria of citation labelling
    rubric_version: int = 1
    judge_count: int = 1  # all of the criterion's, so that a flag does not depend on which of them are shown
    labels_on_older_rubric: int = 0
    labelled_after_verdicts: Mapping[str, int] = field(default_factory=dict)  # by rater
    excluded: Excluded = field(default_factory=Excluded)
    guidelines: Guidelines = field(default_factory=Guidelines)
    texts: Texts = field(default=lambda _answer_ids: {})
    marks: Mapping[int, "MarkedAnswer"] = field(default_factory=dict)  # by answer, on a criterion of marked words
    tags: Callable[[], TagData | None] = field(default=lambda: None)  # only the project's first criterion has them
    drafted: Drafted = field(default_factory=Drafted)
    pairs: Callable[[], PairData] = PairData
    lengths_of: Callable[[Collection[int]], Mapping[int, int]] = field(default=lambda _answer_ids: {})


@dataclass(frozen=True)
class JudgeData:
    """What one judge version has said."""

    name: str
    verdicts: Iterable[tuple[Any, ...]]  # the VERDICT_FIELDS of each one attempted; read once
    number: int = 1
    evaluator: str = RECORDED
    model: str = ""
    untried_model: str = ""  # its endpoint has been changed, and has given no verdict since
    own_criterion: bool = True
    parts: Mapping[int, Any] = field(default_factory=dict)  # by answer, criterion and part
    repeats: Sequence[tuple[Any, ...]] = ()  # answer, repeat, value and score, for the answers that were judged again
    before_review: Mapping[int, Any] = field(default_factory=dict)  # what it said before a reference was corrected
    corrected_questions: Collection[int] = ()  # it has only seen their references as review left them
    changed: Collection[int] = ()  # the answers on which imported verdicts differ from its previous version's
    tuned: bool = False
    tuned_on: Collection[str] = ()  # the digests of questions
    sealed_tests: int = 0
    sealed_answers_seen: int = 0
    reasons: Callable[[Collection[int]], Mapping[int, str]] = field(default=lambda _answer_ids: {})
    spans: Mapping[int, Sequence[Span] | None] = field(default_factory=dict)  # on the labelled answers at least


def changed_answers(old: Mapping[int, str], new: Mapping[int, str]) -> set[int]:
    """For `JudgeData.changed`, from two versions' values by answer."""
    return {pk for pk, value in new.items() if old.get(pk, value) != value}
