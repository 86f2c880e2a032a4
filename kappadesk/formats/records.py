"""The native row as plain values. Every reader yields these, and only these are stored."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from kappadesk.formats.pairs import PreferenceRecord, Side


@dataclass(slots=True)
class LabelRecord:
    annotator: str
    value: str
    criterion: str = ""  # empty: the project's first
    part: str = ""  # "2" is statement or passage 2; "2:3" is citation [3] of statement 2
    note: str = ""
    source: str = "import"  # or random, queue, gold, practice, manual, adjudication
    blind: bool = True  # no verdict was in view
    seconds: float | None = None
    time: datetime | None = None
    rubric_version: int | None = None
    guidelines_version: int | None = None
    excluded: str = ""  # why it counts nowhere
    history: list["LabelRecord"] = field(default_factory=list)  # the labels that it replaced, oldest first
    spans: Any = None  # as given, until `merging.check_spans` has seen the answer and the criterion
    tags: list[str] = field(default_factory=list)  # failure tags, in order of name
    checked_for: list[str] | None = None  # the tags that it was checked for. None: those of its files
    has_tags_key: bool = field(default=False, compare=False)  # even an empty one shows that its file can carry tags


@dataclass(slots=True)
class SkipRecord:
    annotator: str = ""  # empty: nobody was asked
    reason: str = ""
    time: datetime | None = None
    criterion: str = ""  # empty: every criterion


@dataclass(slots=True)
class VerdictRecord:
    judge: str
    status: str = "scored"  # or failed, not_applicable, stale
    value: str = ""
    score: float | None = None  # from 0 to 1
    confidence: float | None = None
    reason: str = ""
    criterion: str = ""  # empty: the criterion of the judge's name, else the project's first
    version: int | None = None
    repeat: int = 0
    detail: dict[str, Any] = field(default_factory=dict)
    usage: dict[str, Any] = field(default_factory=dict)  # tokens, cost, latency, reported model and raw reply
    before_review: dict[str, Any] = field(default_factory=dict)  # what it said before its reference was corrected
    spans: Any = None  # as given; `merging.check_spans` moves them into `detail`


@dataclass(slots=True)
class Row:
    where: str  # how a message names it: "answers.csv, line 12"
    question: str  # empty only where `id` names a question that the project already has
    id: str = ""
    conversation: str = ""
    references: list[str] = field(default_factory=list)
    history: list[dict[str, str]] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)  # candidates for a system to answer from
    meta: dict[str, Any] = field(default_factory=dict)
    system: str = ""  # empty: the import's system
    model: str = ""  # the model that generates the system's answers
    answer: str | None = None  # None: no answer on this row. An empty answer is an answer.
    contexts: list[str] = field(default_factory=list)
    sources: list[dict[str, Any]] = field(default_factory=list)  # each context's url, title and score; or empty
    statements: list[dict[str, Any]] | None = None  # [{"text": ..., "citations": [1, 3]}], where already split
    latency_ms: float | None = None
    asked_at: datetime | None = None  # makes the row a request
    times: int = 1  # how many occurrences the row stands for
    requests: tuple[tuple[datetime, int], ...] = ()  # an export's traffic: each time, and its count
    labels: list[LabelRecord] = field(default_factory=list)
    blank_labels: tuple[LabelRecord, ...] = ()  # labels that the row was written for, but that are empty or left out
    skips: list[SkipRecord] = field(default_factory=list)
    verdicts: list[VerdictRecord] = field(default_factory=list)
    rank: int | None = None
    half: str = ""  # open or sealed
    sampled: bool = False
    wave: int | None = None  # how many earlier imports or runs gave this system answers
    sampled_in: int | None = None  # its labels were declared a random sample of waves 0 to this
    review: dict[str, Any] = field(default_factory=dict)  # an export's flags, gold values and reference history
    project: dict[str, Any] | None = None  # first row only: format version, seed, rubric ("criteria"), judges
    file: int = 0  # which of the import's files it is from
    drafted: dict[str, Any] = field(default_factory=dict)  # from documents: its kind, model, checked and evidence
    pair: tuple[Side, ...] = ()  # two answers, in place of one
    preferences: tuple[PreferenceRecord, ...] = ()  # between those

    def sides(self) -> list["Row"]:
        """A row for each answer of the pair. They keep `pair`, which says that they are no further occurrences."""
        return [
            replace(self, system=each.system, answer=each.answer, contexts=each.contexts, sources=each.sources)
            for each in self.pair
        ]


@dataclass(slots=True)
class InvalidRow:
    """A row that could not be read. Reading goes on, so that `--skip-invalid` can keep the rest."""

    where: str
    problem: str
    off_scale: bool = False  # a score is not from 0 to 1, so the file's other scores may not be either
